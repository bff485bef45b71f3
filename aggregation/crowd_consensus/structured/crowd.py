"""A project's answers, grouped by task and compared once."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Generic, Self
from zlib import crc32

import numpy as np

from crowd_consensus.arrays import Column, Floats, Indices, Mask
from crowd_consensus.result import Answer
from crowd_consensus.structured.blocks import BlockDiagonal
from crowd_consensus.structured.kind import ROUNDING, Kind, Panel
from crowd_consensus.votes import Votes

CHANCE_TASKS = 256
CHANCE_GROUP = 4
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
    ) -> Self:
        """Group the answers by task and work out their similarities."""
        given = list(answer)
        votes = Votes.index(task, annotator, given)
        answers = [[given[row] for row in rows] for rows in np.split(votes.row, votes.bounds[1:-1])]
        kind = kind.adapted_to(answers)
        ids = votes.tasks.tolist()
        gold, texts = gold or {}, texts or {}
        return cls(
            kind,
            votes,
            answers,
            [kind.similarities(panel) for panel in answers],
            np.ones(len(given)) if sample_weight is None else np.asarray(sample_weight, float)[votes.row],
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
        return BlockDiagonal.of(self.matrices)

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
        return self.votes.sum_by_task(differing @ np.ones(len(self.seat))) == 0

    @cached_property
    def gold_similarity(self) -> Floats:
        """(n_answers,) similarity to the task's gold; NaN where there is none."""
        similarity = np.full(len(self.seat), np.nan)
        for task, gold in self.gold.items():
            similarity[self.slices[task]] = self.kind.similarities_to(gold, self.answers[task])
        return similarity

    @cached_property
    def chance(self) -> float:
        """The similarity of unrelated answers, from a sample that goes by a hash of the task id."""
        hashes = [crc32(str(task).encode()) for task in self.votes.tasks.tolist()]
        drawn = [
            self.answers[task][hashes[task] % len(self.answers[task])]
            for task in np.argsort(hashes, kind="stable")[:CHANCE_TASKS]
        ]
        starts = range(0, len(drawn) - 1, CHANCE_GROUP)
        return self.kind.chance([drawn[start : start + CHANCE_GROUP] for start in starts])

    def task_total(self, values: Floats) -> Floats:
        """(n_answers,): for each answer, the sum of `values` over its task."""
        return self.votes.sum_by_task(values)[self.votes.task]

    def seat_total(self, values: Floats) -> Floats:
        """(n_answers,): for each answer, the sum of `values` over its annotator's answers to its task."""
        return np.bincount(self.seat, values)[self.seat].astype(float, copy=False)

    def shares(self, values: Floats) -> Floats:
        """Scale (n_answers,) positive values to sum to 1 on each task."""
        return values / self.task_total(values)
