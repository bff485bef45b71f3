"""Text as a sparse table of words and pairs of words, in any script."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
from scipy import sparse

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.votes import factorize

MAX_CHARACTERS = 10_000
"""Only this much of a task's text is read. The opening says enough about a long document."""

# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words, so each character is a token.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
# Accents and the vowel signs of Hebrew, Arabic and Indic scripts belong to a word, but `\w` omits them.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0971-\u0dff"
_LETTER = f"[^\\W\\d_{_UNSPACED}]"
_TOKEN = re.compile(f"{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*|\\d+|[{_UNSPACED}{_EMOJI}]")


@dataclass(frozen=True)
class Terms:
    words: list[str]
    word_counts: sparse.csr_array
    """(n_tasks, n_words)"""
    pair_counts: sparse.csr_array
    """(n_tasks, n_pairs) of adjacent words."""
    pairs: Indices
    """(n_pairs,): first word * n_words + second word."""

    def names(self, columns: Indices) -> list[str]:
        """The names of columns of `topical`."""
        if not self._is_unspaced:
            return [self.words[column] for column in columns.tolist()]
        first, second = np.divmod(self.pairs[columns], len(self.words))
        joined = [
            (self.words[a], self.words[b]) for a, b in zip(first.tolist(), second.tolist(), strict=True)
        ]
        return [("" if len(a) == len(b) == 1 else " ").join((a, b)) for a, b in joined]

    @property
    def topical(self) -> sparse.csr_array:
        """Counts of the terms that can name a topic: words, or pairs where tokens are single characters."""
        return self.pair_counts if self._is_unspaced else self.word_counts

    @property
    def _is_unspaced(self) -> bool:
        is_character = np.array([len(word) == 1 and not word.isascii() for word in self.words])
        return bool(self.word_counts.sum(axis=0) @ is_character > self.word_counts.sum() / 2)

    def shape_of_texts(self) -> Floats:
        """(n_tasks, 5): length, and how much of the text repeats itself.

        Where a task shows two texts to compare, the rare words that they share say more than any one word.
        """
        counts = self.word_counts
        rarity = inverse_document_frequency(counts)
        repeated, once = (counts > 1).astype(float), (counts == 1).astype(float)
        shares = [repeated @ rarity**power / ((repeated + once) @ rarity**power + 1) for power in (1, 3)]
        rarest = [part.multiply(rarity).max(axis=1).toarray().ravel() for part in (repeated, once)]
        return np.column_stack([np.log1p(counts.sum(axis=1)), *shares, *rarest])


def count_terms(texts: list[str]) -> Terms | None:
    """Return None if there are no words."""
    codes: dict[str, int] = defaultdict(count().__next__)
    tokens = [list(map(codes.__getitem__, _TOKEN.findall(text[:MAX_CHARACTERS].lower()))) for text in texts]
    if not codes:
        return None
    word = np.fromiter(chain.from_iterable(tokens), np.intp)
    task = np.repeat(np.arange(len(texts)), list(map(len, tokens)))
    is_pair = task[1:] == task[:-1]
    pairs, pair = factorize((word[:-1] * len(codes) + word[1:])[is_pair], "text")
    return Terms(
        list(codes),
        _tabulate(task, word, (len(texts), len(codes))),
        _tabulate(task[1:][is_pair], pair, (len(texts), len(pairs))),
        pairs,
    )


def document_frequency(counts: sparse.csr_array) -> Indices:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def inverse_document_frequency(counts: sparse.csr_array) -> Floats:
    return np.asarray(np.log((counts.shape[0] + 1) / (document_frequency(counts) + 0.5)))


def tf_idf(counts: sparse.csr_array) -> sparse.csr_array:
    """Rows of unit length over the terms that occur in more than one task. Repeats do not add."""
    weight = inverse_document_frequency(counts) * (document_frequency(counts) > 1)
    table = sparse.csr_array((weight[counts.indices], counts.indices, counts.indptr), counts.shape, copy=True)
    table.eliminate_zeros()
    table.data /= np.sqrt(table.power(2).sum(axis=1)).repeat(np.diff(table.indptr))
    return table


def _tabulate(task: Indices, term: Indices, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(task), np.float32), (task, term)), shape)
