"""Compares annotators pair by pair, which shows cliques and copying."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.folds import hash_tasks
from crowd_consensus.structured.kind import Kind, Pairwise
from ls_consensus.formats.codecs.base import StructuredCodec
from ls_consensus.options import Options
from ls_consensus.pipeline.run import DIFFERS_BELOW
from ls_consensus.review.control_rows import ControlRows
from ls_consensus.review.records import Pair, Pairs

_MATRIX_SIZE = 16
_ALIKE_KEPT = 4
# Independent annotators also stumble on the same hard tasks, but not on nearly all of them.
_ALIKE_SHARE = 0.75
_LEAST_SAME_MISTAKES = 10
# How many pairs of answers are compared at most. Each limit is about a second's work.
_PLAIN_BUDGET = 2_000_000
_STRUCTURED_BUDGET = 30_000
_COSTLY_BUDGET = 500


def compare_pairs(rows: ControlRows, options: Options) -> Pairs:
    kind, budget = _kind_and_budget(rows, options)
    questions, is_sample = _sample(rows, budget)
    if not len(questions):
        return Pairs()
    first, second, similarity = map(np.concatenate, zip(*_compare(rows, questions, kind), strict=True))
    table = _PairTable(rows, first, second, similarity)
    alike = table.alike()
    shown = table.side_by_side(list(dict.fromkeys([*chain(*alike), *table.busiest()]))[:_MATRIX_SIZE])
    ids = rows.votes.annotators.tolist()
    return Pairs(
        annotators=[ids[each] for each in shown],
        matrix=[[table.pair(one, other) for other in shown] for one in shown],
        alike=[(ids[one], ids[other], pair) for (one, other), pair in alike.items()],
        is_sample=is_sample,
    )


class _PairTable:
    """Totals for each pair of annotators who met. Annotators are positions in `Votes.annotators`."""

    def __init__(self, rows: ControlRows, first: Indices, second: Indices, similarity: Floats) -> None:
        self._n_annotators = rows.votes.n_annotators
        named = {found.annotator for found in rows.control.annotators}
        is_named = np.array([annotator in named for annotator in rows.votes.annotators.tolist()])
        one, other = rows.votes.annotator[first], rows.votes.annotator[second]
        counts = (one != other) & is_named[one] & is_named[other]
        first, second, similarity = first[counts], second[counts], similarity[counts]

        self._keys, pair = np.unique((one * self._n_annotators + other)[counts], return_inverse=True)
        both_differ = rows.differs[first] & rows.differs[second]
        self._shared = np.bincount(pair)
        self._agreement = np.bincount(pair, similarity) / self._shared
        self._either_differs = np.bincount(pair, rows.differs[first] | rows.differs[second])
        self._same_mistake = np.bincount(pair, both_differ & (similarity >= DIFFERS_BELOW))

    def pair(self, one: int, other: int) -> Pair | None:
        key = min(one, other) * self._n_annotators + max(one, other)
        index = int(np.searchsorted(self._keys, key))
        return self._at(index) if index < len(self._keys) and self._keys[index] == key else None

    def alike(self) -> dict[tuple[int, int], Pair]:
        needed = np.maximum(_ALIKE_SHARE * self._either_differs, _LEAST_SAME_MISTAKES)
        found = np.flatnonzero(self._same_mistake >= needed)
        clearest = found[np.argsort(-self._same_mistake[found], kind="stable")][:_ALIKE_KEPT]
        return {divmod(int(self._keys[index]), self._n_annotators): self._at(index) for index in clearest}

    def busiest(self) -> list[int]:
        """The members of the pairs that met most often, so that few cells of the matrix stay empty."""
        keys = self._keys[np.argsort(-self._shared, kind="stable")[: _MATRIX_SIZE**2]]
        members: list[int] = np.stack(np.divmod(keys, self._n_annotators), axis=1).ravel().tolist()
        return members

    def side_by_side(self, annotators: list[int]) -> list[int]:
        """Follow each annotator with the most alike of the rest, so that a clique shows as a block."""

        def agreement(one: int, other: int) -> float:
            return pair.agreement if (pair := self.pair(one, other)) else 0.0

        rest = sorted(annotators, key=lambda one: -max(agreement(one, other) for other in annotators))
        ordered = []
        while rest:
            ordered.append(rest.pop(0))
            rest.sort(key=lambda other: -agreement(ordered[-1], other))
        return ordered

    def _at(self, index: int) -> Pair:
        return Pair(
            int(self._shared[index]),
            float(self._agreement[index]),
            int(self._either_differs[index]),
            int(self._same_mistake[index]),
        )


def _kind_and_budget(rows: ControlRows, options: Options) -> tuple[Kind[Any] | None, int]:
    codec = rows.control.codec
    if not isinstance(codec, StructuredCodec):
        return None, _PLAIN_BUDGET
    if own := options.similarity_for(rows.control.name):
        return Pairwise(own), _COSTLY_BUDGET
    return codec.kind(), _COSTLY_BUDGET if codec.kind().is_costly else _STRUCTURED_BUDGET


def _sample(rows: ControlRows, budget: int) -> tuple[Indices, bool]:
    """The questions to compare on, and whether those are fewer than all with several annotators."""
    sizes = np.diff(rows.votes.bounds)
    cost, shared = sizes * (sizes - 1) // 2, np.flatnonzero(rows.votes.overlap > 1)
    if cost[shared].sum() <= budget:
        return shared, False
    shuffled = shared[np.argsort(hash_tasks(rows.votes.tasks[shared].tolist()), kind="stable")]
    affordable = shuffled[cost[shuffled] <= budget]
    return affordable[cost[affordable].cumsum() <= budget], True


def _compare(
    rows: ControlRows, questions: Indices, kind: Kind[Any] | None
) -> Iterator[tuple[Indices, Indices, Floats]]:
    """In batches, the positions of two answers to one question, and their similarity."""
    starts = rows.votes.bounds[questions]
    sizes = rows.votes.bounds[questions + 1] - starts
    if kind:
        panels = [rows.answers[start : start + size] for start, size in zip(starts, sizes, strict=True)]
        kind = kind.adapted_to(panels)
    for size in np.unique(sizes).tolist():
        batch = np.flatnonzero(sizes == size)
        left, right = np.triu_indices(size, 1)
        first, second = (np.add.outer(starts[batch], offsets).ravel() for offsets in (left, right))
        if kind:
            matrices = np.stack(kind.similarities_by_task([panels[index] for index in batch]))
            yield first, second, matrices[:, left, right].ravel()
        else:
            yield first, second, _plain_similarities(rows, first, second)


def _plain_similarities(rows: ControlRows, first: Indices, second: Indices) -> Floats:
    """The codec is asked once for each distinct pair of answers."""
    answers, codes = rows.coded
    distinct, pair = np.unique(codes[first] * len(answers) + codes[second], return_inverse=True)
    ones, others = (each.tolist() for each in np.divmod(distinct, len(answers)))
    similarity = rows.control.codec.similarity
    values = [similarity(answers[one], answers[other]) for one, other in zip(ones, others, strict=True)]
    return np.array(values, float)[pair]
