"""How alike two texts are: by edits if they are meant to be copies, by shared phrases if they are not."""

from collections import Counter
from collections.abc import Hashable

import regex
from rapidfuzz.distance import Levenshtein

from crowd_consensus.structured.text.alignment import LIKELY_DISTANCE, Words
from crowd_consensus.structured.text.wording import Text
from crowd_consensus.structured.words import WORD

_LETTERS_UP_TO = 3
"""Words. In an answer this short, such as a name on a form, a near miss must count for more than nothing."""
_LONGEST_PHRASE = 4
"""Words, as in BLEU and GLEU."""
_TOKEN = regex.compile(rf"{WORD}|\S", regex.VERSION1)


def edit_similarity(first: Words, second: Words) -> float:
    """The share of words that need no edit."""
    longest = max(len(first), len(second))
    if longest <= _LETTERS_UP_TO:
        # Squared, as unrelated words share some letters and one wrong letter makes a wrong word.
        return Levenshtein.normalized_similarity(" ".join(first), " ".join(second)) ** 2
    return 1 - Levenshtein.distance(first, second, score_hint=LIKELY_DISTANCE) / longest


def phrases(answer: Text) -> frozenset[Hashable]:
    """The words and signs of each entry, and their short runs. A repeat counts as another phrase.

    Runs keep their case and punctuation, which are part of an answer that is selected whole.
    """
    counts: Counter[tuple[str, ...]] = Counter()
    for entry in answer:
        tokens = _TOKEN.findall(entry)
        counts.update((token.casefold(),) for token in tokens)
        for length in range(2, _LONGEST_PHRASE + 1):
            counts.update(zip(*(tokens[start:] for start in range(length)), strict=False))
    return frozenset((phrase, repeat) for phrase, count in counts.items() for repeat in range(count))


def phrase_similarity(first: frozenset[Hashable], second: frozenset[Hashable]) -> float:
    """The lesser of precision and recall, which is GLEU (Wu et al., 2016)."""
    return len(first & second) / max(len(first), len(second), 1)
