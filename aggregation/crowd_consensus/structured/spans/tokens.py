"""The words and signs of the tasks' texts."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import regex

from crowd_consensus.arrays import Indices
from crowd_consensus.groups import expand, numbered
from crowd_consensus.structured.words import WORD

_TOKEN = regex.compile(rf"(?:{WORD}|\S)\s*|\s+", regex.VERSION1)
"""A word or a sign, with the space after it."""
_TEXT_END = " "
"""A blank token closes each text, so that every span has a token before and after it."""


class Tokens(NamedTuple):
    """One text after another. Positions count the characters of all texts."""

    task: Indices
    start: Indices
    end: Indices
    word: Indices
    plain_word: Indices
    """Whatever its case, and one number for all numerals."""
    shape: Indices
    text_starts: Indices
    """(n_tasks + 1,)"""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        by_text = [[*_TOKEN.findall(text), _TEXT_END] for text in texts]
        spaced, token = numbered(chain.from_iterable(by_text))
        words, word = numbered(map(str.rstrip, spaced))
        word = word[token]
        width = np.array(list(map(len, spaced)))[token]
        start = width.cumsum() - width
        return cls(
            task=expand(np.array(list(map(len, by_text))))[0],
            start=start,
            end=start + np.array(list(map(len, words)))[word],
            word=word,
            plain_word=numbered("0" if each.isdigit() else each.lower() for each in words)[1][word],
            shape=numbered(map(_shape, words))[1][word],
            text_starts=np.cumsum([0, *(len(text) + len(_TEXT_END) for text in texts)]),
        )

    def covered_by(self, task: Indices, bounds: Indices) -> tuple[Indices, Indices]:
        """For (n, 2) spans, the first token of each and the token after its last."""
        closing = self.text_starts[task + 1] - len(_TEXT_END)
        start, end = np.minimum(bounds.T + self.text_starts[task], closing)
        stop = np.searchsorted(self.start, end)
        return np.minimum(np.searchsorted(self.end, start, side="right"), stop), stop


def _shape(word: str) -> str:
    if word.isalpha():
        return "A" if word.isupper() else "Aa" if word[0].isupper() else "a"
    return "0" if word.isdigit() else "a0" if word.isalnum() else "." if word else ""
