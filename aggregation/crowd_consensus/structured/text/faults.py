"""What is wrong with an annotator's texts, in words."""

from collections.abc import Sequence

import numpy as np

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.groups import expand, sum_by
from crowd_consensus.structured.faults import name_main_faults
from crowd_consensus.structured.text.alignment import Words, find_edits

_UNRELATED = 0.8
"""An answer that needs this share of its words edited is no attempt at the same text."""
_NOTABLE_EDITS = 0.05
_NOTABLE_LENGTH = 1.4
"""Free texts vary in length, so only a ratio beyond this is worth naming."""


def copying_faults(
    annotator: Indices, answers: Sequence[Words], consensus: Sequence[Words]
) -> dict[int, str]:
    """Each annotator's commonest kind of edit. The arguments have one entry per answer."""
    edits = find_edits(consensus, answers)
    answer = expand(_sizes(answers))[0]
    counts = np.array(
        [
            np.bincount(where, minlength=len(answers))
            for where in (edits.deleted, answer[edits.inserted], answer[edits.replaced])
        ],
        float,
    )
    longest = np.maximum(_sizes(answers), _sizes(consensus))
    is_unrelated = (counts.sum(axis=0) > _UNRELATED * longest) & (counts[2] > 0)
    n_words = sum_by(annotator, 1.0 * ~is_unrelated * _sizes(consensus)).clip(1)
    shares = np.array(
        [
            *(sum_by(annotator, count * ~is_unrelated) / n_words for count in counts),
            _mean(annotator, 1.0 * is_unrelated),
        ]
    )
    phrases = (
        "leaves out {:.0%} of words",
        "adds {:.0%} more words",
        "gets {:.0%} of words wrong",
        "{:.0%} of their answers are unlike anyone else's",
    )
    return name_main_faults(phrases, shares, notable=_NOTABLE_EDITS)


def writing_faults(
    annotator: Indices, answers: Sequence[Words], consensus: Sequence[Words]
) -> dict[int, str]:
    """Who writes far less or far more than the consensus. The arguments have one entry per answer."""
    ratio = np.exp(_mean(annotator, np.log(_sizes(answers).clip(1) / _sizes(consensus).clip(1))))
    return {
        position: f"writes {ratio[position]:.0%} as many words as the consensus"
        for position in np.flatnonzero(np.maximum(ratio, 1 / ratio) > _NOTABLE_LENGTH).tolist()
    }


def _sizes(texts: Sequence[Words]) -> Indices:
    return np.array([len(words) for words in texts])


def _mean(annotator: Indices, values: Floats) -> Floats:
    mean: Floats = sum_by(annotator, values) / np.bincount(annotator).clip(1)
    return mean
