"""Which marks of different annotators stand for the same region."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.groups import best_of_each, sum_by
from crowd_consensus.structured.marks import Links, Marks, match_greedily

_OTHER_LABEL_PULL = 0.25
"""How strongly a mark with another label attracts: enough to join it, unless its own label is close by."""
_PASSES = 2
"""In the second pass every answer is placed again, now knowing all the others."""


@dataclass(frozen=True)
class Answers:
    """(n_answers,) facts about the answers of all tasks."""

    task: Indices
    annotator: Indices
    weight: Floats
    evidence: Floats
    n_tasks: int
    n_annotators: int

    def by_annotator(self, values: Floats) -> Floats:
        """Sum (n_answers,) values for each annotator."""
        return sum_by(self.annotator, values, self.n_annotators)


@dataclass(frozen=True)
class Clusters:
    """Groups of marks, at most one from each answer. They are numbered in the order of their tasks."""

    marks: Marks[Any]
    answers: Answers
    of_mark: Indices
    lead: Indices
    """(n_clusters,) the mark with the most weight behind it: its own, and that of the marks it overlaps."""
    closeness: Floats
    """(n_marks,) mean overlap with the other marks of the cluster; 0 for a lone mark."""

    def __len__(self) -> int:
        return len(self.lead)

    @cached_property
    def task(self) -> Indices:
        return self.marks.task[self.lead]

    @cached_property
    def size(self) -> Indices:
        return np.bincount(self.of_mark)

    @cached_property
    def annotator(self) -> Indices:
        """(n_marks,)"""
        return self.answers.annotator[self.marks.answer]

    @cached_property
    def weight(self) -> Floats:
        """(n_marks,) vote weights."""
        return self.answers.weight[self.marks.answer]

    @cached_property
    def evidence(self) -> Floats:
        """(n_marks,)"""
        return self.answers.evidence[self.marks.answer]

    @cached_property
    def members(self) -> list[Indices]:
        """The marks of each cluster."""
        return np.split(np.argsort(self.of_mark, kind="stable"), np.cumsum(self.size)[:-1])

    def total(self, values: Floats) -> Floats:
        """Sum (n_marks, ...) values within each cluster."""
        return sum_by(self.of_mark, values, len(self))

    def by_annotator(self, values: Floats) -> Floats:
        """Sum (n_marks, ...) values for each annotator."""
        return sum_by(self.annotator, values, self.answers.n_annotators)


def cluster_marks(marks: Marks[Any], links: Links, answers: Answers, same_region_above: float) -> Clusters:
    """Place the answers one by one, most trusted first, each matched one to one with the clusters so far.

    The first answers of all tasks are placed together, then the second ones, and so on.
    """
    rank = np.empty(len(answers.task), np.intp)
    rank[np.lexsort((-answers.weight, answers.task))] = np.arange(len(rank))
    rank = rank[marks.answer] - marks.answer_starts[marks.task]
    weight = answers.weight[marks.answer]
    source, target = np.concatenate(links[:2]), np.concatenate(links[1::-1])
    overlap = np.tile(links.overlap, 2)
    affinity = _OTHER_LABEL_PULL + (1 - _OTHER_LABEL_PULL) * np.tile(marks.label_agreement(*links[:2]), 2)
    support = overlap * weight[target]

    by_rank = np.argsort(rank[source].astype(np.min_scalar_type(rank.max())), kind="stable")
    turns = list(pairwise(np.searchsorted(rank[source[by_rank]], np.arange(rank.max() + 2))))
    n_marks = len(marks)
    cluster = np.arange(n_marks)
    for done in range(_PASSES):
        n_ids = n_marks * (done + 2)
        for turn, (start, stop) in enumerate(turns):
            moving = np.flatnonzero(rank == turn)
            cluster[moving] = moving + n_marks * (done + 1)
            edges = by_rank[start:stop]
            if not done:
                edges = edges[rank[target[edges]] < turn]
            keys, option = np.unique(source[edges] * n_ids + cluster[target[edges]], return_inverse=True)
            mark, joined = np.divmod(keys, n_ids)
            cluster_weight = np.bincount(cluster, weight)[joined]
            is_close = np.bincount(option, support[edges]) > same_region_above * cluster_weight
            pull = np.bincount(option, support[edges] * affinity[edges]) / cluster_weight
            # Of two clusters that fit alike, the larger is more likely to be a real region.
            taken = match_greedily(
                mark, joined + n_marks, is_close * pull * np.bincount(cluster)[joined] ** 0.5
            )
            cluster[mark[taken]] = joined[taken]

    of_mark = np.unique(marks.task * (cluster.max() + 1) + cluster, return_inverse=True)[1]
    is_inner = of_mark[source] == of_mark[target]
    closeness = (
        np.bincount(source, overlap * is_inner, n_marks) / np.maximum(np.bincount(of_mark) - 1, 1)[of_mark]
    )
    lead = best_of_each(of_mark, weight + np.bincount(source, support * is_inner, n_marks))
    return Clusters(marks, answers, of_mark, lead, closeness)
