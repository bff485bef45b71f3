"""How alike two texts are: by edits if they are meant to be copies, by shared phrases if they are not."""

from collections import Counter
from collections.abc import Hashable

import regex
from rapidfuzz.distance import Indel, Levenshtein

from crowd_consensus.structured.text.wording import Text, Wording
from crowd_consensus.structured.words import WORD

LETTERS_UP_TO = 3
"""Words. In an answer this short, such as a name on a form, a near miss must count for more than nothing."""
LONGEST_PHRASE = 4
"""Words, as in BLEU and GLEU."""
TOKEN = regex.compile(rf"{WORD}|\S", regex.VERSION1)


def edit_similarity(first: Wording, second: Wording) -> float:
    """The share of words that need no edit, whatever their case and punctuation."""
    by_words = Levenshtein.normalized_similarity(first.words, second.words)
    if len(first.words) > LETTERS_UP_TO or len(second.words) > LETTERS_UP_TO:
        return by_words
    return (by_words + Indel.normalized_similarity(" ".join(first.words), " ".join(second.words))) / 2


def phrases(answer: Text) -> frozenset[Hashable]:
    """The short runs of words and signs in each entry, as written. A repeat counts as another phrase."""
    counts: Counter[tuple[str, ...]] = Counter()
    for entry in answer:
        tokens = TOKEN.findall(entry)
        for length in range(1, LONGEST_PHRASE + 1):
            counts.update(zip(*(tokens[start:] for start in range(length)), strict=False))
    return frozenset((phrase, repeat) for phrase, count in counts.items() for repeat in range(count))


def phrase_similarity(first: frozenset[Hashable], second: frozenset[Hashable]) -> float:
    """The lesser of precision and recall, which is GLEU (Wu et al., 2016)."""
    return len(first & second) / max(len(first), len(second), 1)
