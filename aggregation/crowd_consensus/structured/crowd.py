"""A project's answers, grouped by task and compared once."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Generic, Self

import numpy as np

from crowd_consensus.arrays import Column, Floats, Indices, Mask
from crowd_consensus.folds import hash_tasks
from crowd_consensus.groups import sum_by
from crowd_consensus.result import Answer
from crowd_consensus.structured.blocks import BlockDiagonal
from crowd_consensus.structured.kind import ROUNDING, Kind, Panel
from crowd_consensus.structured.parallel import compare_tasks
from crowd_consensus.votes import Votes

_LEAST_WEIGHT = 1e-6
"""A task whose answers all weigh nothing still needs a consensus."""
_CHANCE_TASKS = 256
_COSTLY_CHANCE_TASKS = 16
_CHANCE_GROUP = 4
"""Small groups see many answers for few comparisons."""


@dataclass(frozen=True)
class Crowd(Generic[Answer]):
    """Arrays of shape (n_answers,) follow the order of `votes`."""

    kind: Kind[Answer]
    votes: Votes
    answers: Sequence[Sequence[Answer]]
    """Per task."""
    matrices: Sequence[Floats]
    """Per task: (n, n) similarities."""
    sample_weight: Floats
    texts: Sequence[str | None]
    gold: Mapping[int, Answer]
    """By task position."""

    @classmethod
    def compare(
        cls,
        kind: Kind[Answer],
        task: Column,
        annotator: Column,
        answer: Column,
        texts: Mapping[Any, str] | None = None,
        *,
        gold: Mapping[Hashable, Answer] | None = None,
        sample_weight: Column | None = None,
        memory: str | Path | None = None,
    ) -> Self:
        """Group the answers by task and work out their similarities."""
        given = list(answer)
        votes = _order_repeats(Votes.index(task, annotator, given), given)
        ordered = [given[row] for row in votes.row.tolist()]
        answers = [ordered[start:stop] for start, stop in pairwise(votes.bounds.tolist())]
        kind = kind.adapted_to(answers)
        ids = votes.tasks.tolist()
        gold, texts = gold or {}, texts or {}
        return cls(
            kind,
            votes,
            answers,
            compare_tasks(kind, answers, memory),
            np.maximum(votes.weights(sample_weight), _LEAST_WEIGHT),
            [texts.get(task_id) for task_id in ids],
            {index: gold[task_id] for index, task_id in enumerate(ids) if task_id in gold},
        )

    def panels(self, weight: Floats) -> list[Panel[Answer]]:
        """One panel per task, with the given (n_answers,) vote weights."""
        return [
            Panel(answers, self.votes.annotator[rows], matrix, weight[rows], self.evidence[rows], text)
            for answers, matrix, rows, text in zip(
                self.answers, self.matrices, self.slices, self.texts, strict=True
            )
        ]

    @cached_property
    def slices(self) -> list[slice]:
        """Where each task's answers are in a per-answer array."""
        return [slice(start, stop) for start, stop in pairwise(self.votes.bounds.tolist())]

    @cached_property
    def similarity(self) -> BlockDiagonal:
        return BlockDiagonal.of(self.matrices).map(_within_bounds)

    @cached_property
    def seat(self) -> Indices:
        """(n_answers,) numbers that are equal for one annotator's several answers to one task."""
        is_new = (np.diff(self.votes.task) != 0) | (np.diff(self.votes.annotator) != 0)
        return np.concatenate([[0], is_new.cumsum()])

    @cached_property
    def evidence(self) -> Floats:
        """(n_answers,) sample weights, shared among one annotator's several answers to one task."""
        evidence: Floats = self.sample_weight / np.bincount(self.seat)[self.seat]
        return evidence

    @cached_property
    def unanimous(self) -> Mask:
        """(n_tasks,): whether all answers are equal."""
        differing = self.similarity.map(lambda block: 1.0 * (block < 1 - ROUNDING))
        return ~self.votes.sum_by_task(differing @ np.ones(len(self.seat))).astype(bool)

    @cached_property
    def has_gold(self) -> Mask:
        """(n_tasks,)"""
        return np.isin(np.arange(self.votes.n_tasks), list(self.gold))

    @cached_property
    def gold_similarity(self) -> Floats:
        """(n_answers,) similarity to the task's gold; NaN where there is none."""
        similarity = np.full(len(self.seat), np.nan)
        if self.gold:
            tasks = [self.answers[task] for task in self.gold]
            rows = self.kind.similarities_to_by_task(list(self.gold.values()), tasks)
            similarity[self.has_gold[self.votes.task]] = np.concatenate(rows)
        return similarity

    @cached_property
    def peer_similarity(self) -> Floats:
        """(n_answers,) mean similarity to other annotators' answers; 0 where there are none."""
        colleagues = np.maximum(self.colleagues_total(self.evidence), _LEAST_WEIGHT**2)
        return self.similarity.between(self.seat) @ self.evidence / colleagues

    @cached_property
    def chance(self) -> float:
        """The similarity of unrelated answers, from a sample that goes by a hash of the task id."""
        hashes = hash_tasks(self.votes.tasks)
        size = _COSTLY_CHANCE_TASKS if self.kind.is_costly else _CHANCE_TASKS
        drawn = [
            self.answers[task][int(hashes[task]) % len(self.answers[task])]
            for task in np.argsort(hashes, kind="stable")[:size].tolist()
        ]
        samples = [drawn[start : start + _CHANCE_GROUP] for start in range(0, len(drawn) - 1, _CHANCE_GROUP)]
        return self.kind.chance(samples) if samples else 0.0

    def task_total(self, values: Floats) -> Floats:
        """(n_answers,): for each answer, the sum of `values` over its task."""
        return self.votes.sum_by_task(values)[self.votes.task]

    def seat_total(self, values: Floats) -> Floats:
        """(n_answers,): for each answer, the sum of `values` over its annotator's answers to its task."""
        return sum_by(self.seat, values)[self.seat]

    def colleagues_total(self, values: Floats) -> Floats:
        """(n_answers,): for each answer, the sum of `values` over other annotators' answers to its task."""
        return self.task_total(values) - self.seat_total(values)

    def colleague_pairs_total(self, row_sums: Floats) -> Floats:
        """(n_answers,): a symmetric quantity summed over the ordered pairs of each answer's colleagues.

        `row_sums` holds, for each answer, its sum over the pairs that the answer forms with its colleagues.
        """
        return self.task_total(row_sums) - 2 * self.seat_total(row_sums)

    def shares(self, values: Floats) -> Floats:
        """Scale (n_answers,) positive values to sum to 1 on each task."""
        return values / self.task_total(values)


def _within_bounds(similarities: Floats) -> Floats:
    if not (np.abs(similarities - 0.5) <= 0.5 + ROUNDING).all():
        raise ValueError("A similarity is missing or out of range. Scale it to lie between 0 and 1.")
    return similarities.astype(float).clip(0, 1)


def _order_repeats(votes: Votes, answers: Sequence[Any]) -> Votes:
    """Sort one annotator's several answers to a task by content, so that the input's order breaks no tie."""
    has_repeats = np.diff(votes.bounds) > votes.overlap
    if not has_repeats.any():
        return votes
    import joblib

    content = [
        joblib.hash(answers[row]) if is_needed else ""
        for row, is_needed in zip(votes.row.tolist(), has_repeats[votes.task].tolist(), strict=True)
    ]
    return replace(votes, row=votes.row[np.lexsort((np.array(content), votes.annotator, votes.task))])
