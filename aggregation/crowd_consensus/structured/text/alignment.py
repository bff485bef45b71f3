"""Line up the words of each task's answers in slots."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np
from rapidfuzz.distance import Levenshtein

from crowd_consensus.arrays import Indices
from crowd_consensus.groups import expand

Words: TypeAlias = Sequence[str]

LIKELY_DISTANCE = 32
"""With a hint, rapidfuzz searches a band that widens as needed, not the square of a long transcript."""


class Edits(NamedTuple):
    """What turns guides into answers. Positions count the words of all answers, one answer after another."""

    inserted: Indices
    replaced: Indices
    deleted: Indices
    """The answer from which each word of a guide is missing."""
    deleted_before: Indices


def find_edits(guides: Sequence[Words], answers: Sequence[Words]) -> Edits:
    """The fewest edits from each guide to its answer."""
    scripts = [
        Levenshtein.editops(guide, answer, score_hint=LIKELY_DISTANCE).as_list()
        for guide, answer in zip(guides, answers, strict=True)
    ]
    answer = expand(np.array([len(script) for script in scripts]))[0]
    sizes = np.array([len(words) for words in answers])
    is_inserted, is_deleted = (
        np.array([edit[0] == tag for edit in chain(*scripts)], bool) for tag in ("insert", "delete")
    )
    is_replaced = ~(is_inserted | is_deleted)
    position = np.array([edit[2] for edit in chain(*scripts)], np.intp) + (sizes.cumsum() - sizes)[answer]
    return Edits(position[is_inserted], position[is_replaced], answer[is_deleted], position[is_deleted])


def align(guides: Sequence[Words], tasks: Sequence[Sequence[Words]]) -> Indices:
    """The slot of every word of every answer. Slots are numbered in reading order, one task after another.

    Each word of a task's guide has a slot, and words that answers add get slots in between.
    """
    task = expand(np.array([len(answers) for answers in tasks]))[0]
    answers = list(chain(*tasks))
    edits = find_edits([guides[index] for index in task.tolist()], answers)
    answer = expand(np.array([len(words) for words in answers]))[0]

    # Walk along the guides: every word but an inserted one takes a step, and so does every deletion.
    step = np.ones(len(answer), np.intp)
    step[edits.inserted] = 0
    skipped = np.bincount(edits.deleted_before, minlength=len(answer) + 1)[:-1]
    guide_sizes = np.array([len(guide) for guide in guides])
    walked = (guide_sizes[task].cumsum() - guide_sizes[task])[answer]
    guide_starts = (guide_sizes + 1).cumsum() - guide_sizes - 1
    position = (step + skipped).cumsum() - step - walked + guide_starts[task[answer]]

    # Before each position stand as many slots as the longest insertion there needs.
    run = answer[edits.inserted] * (guide_sizes.sum() + len(guides)) + position[edits.inserted]
    rank = expand(np.unique(run, return_counts=True)[1])[1]
    room = np.zeros(guide_sizes.sum() + len(guides), np.intp)
    np.maximum.at(room, position[edits.inserted], rank + 1)
    slot: Indices = ((room + 1).cumsum() - 1)[position]
    slot[edits.inserted] += rank - room[position[edits.inserted]]
    return slot
