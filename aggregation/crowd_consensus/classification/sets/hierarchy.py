"""Answers that are paths in a tree of labels."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from crowd_consensus.aggregator import Features
from crowd_consensus.arrays import Indices, Mask
from crowd_consensus.classification.answers import TIE, ClassAnswers
from crowd_consensus.classification.candidates import weigh_candidates
from crowd_consensus.classification.derived import Outcome
from crowd_consensus.classification.estimators import Classifier
from crowd_consensus.classification.sets.multiple import Labels, MultipleChoice
from crowd_consensus.classification.sets.questions import Beliefs
from crowd_consensus.classification.sets.ticks import Decided, Ticks

Path: TypeAlias = tuple[Any, ...]
"""Labels from the top of the tree down to a node, which need not be a leaf."""

# A child that lacks a majority of heads must be this likely. Otherwise its parent is the safer answer.
_DESCEND_FROM = 0.7


@dataclass(kw_only=True)
class Hierarchy(MultipleChoice):
    """Aggregate answers that are sorted tuples of paths, falling back to the ancestor on which people agree.

    If no answer has more than one path, the classifier picks a child level by level, among those who chose
    its parent. Otherwise every node is a box of a multiple choice. A task that fell back is disputed.
    """

    def _decide(self, ticks: Ticks[Labels], features: Features | None) -> Outcome[Labels]:
        if max(map(len, ticks.answers.classes)) > 1 or not ticks.labels:
            outcome = super()._decide(ticks, features)
            return replace(outcome, tied=outcome.tied | _has_new_path(ticks.answers, outcome.answers))
        return _Descent(ticks, self._new_classifier(), features).run()

    def _is_likely(self, ticks: Ticks[Labels], beliefs: Beliefs, has_majority: Mask) -> Mask:
        is_top = np.array([len(path) == 1 for path in ticks.labels])[beliefs.label]
        is_safe: Mask = is_top | has_majority | (beliefs.probability >= _DESCEND_FROM)
        return super()._is_likely(ticks, beliefs, has_majority) & is_safe

    def _normalize(self, answer: Iterable[Any]) -> Labels:
        paths = (tuple(self._check_collection(path)) for path in self._check_collection(answer))
        return tuple(sorted(set(paths) - {()}))

    def _expand(self, answer: Labels) -> Collection[Hashable]:
        return frozenset(tuple(path[: depth + 1]) for path in answer for depth in range(len(path)))

    def _assemble(self, answers: ClassAnswers, boxes: list[Labels]) -> list[Labels]:
        # An answer may or may not list a parent beside its child, so one that was given is kept as it was.
        distinct = answers.classes.tolist()
        nodes_of = [*map(self._expand, distinct)]
        given, bounds = answers.given.tolist(), answers.votes.bounds.tolist()
        consensus = []
        for task, paths in enumerate(boxes):
            nodes = self._expand(paths)
            same = [index for index in given[bounds[task] : bounds[task + 1]] if nodes_of[index] == nodes]
            consensus.append(distinct[max(same, key=same.count)] if same else self._deepest(paths))
        return consensus

    def _deepest(self, paths: Labels) -> Labels:
        ancestors = self._expand(tuple(path[:-1] for path in paths))
        return tuple(path for path in paths if path not in ancestors)


def _has_new_path(answers: ClassAnswers, consensus: Sequence[Labels]) -> Mask:
    """(n_tasks,): whether the consensus ends at a node at which no answer to the task does."""
    given = answers.classes[answers.given].tolist()
    per_task = (given[start:end] for start, end in pairwise(answers.votes.bounds.tolist()))
    return np.array(
        [bool(set(paths).difference(*own)) for paths, own in zip(consensus, per_task, strict=True)]
    )


class _Descent:
    """Every task's way down the tree. A node is 1 + its position in `ticks.labels`, and 0 is the root."""

    def __init__(self, ticks: Ticks[Labels], classifier: Classifier, features: Features | None) -> None:
        self._ticks, self._classifier, self._features = ticks, classifier, features
        n_tasks = ticks.answers.votes.n_tasks
        self._node, self._confidence = np.zeros(n_tasks, np.intp), np.ones(n_tasks)
        self._tied, self._is_open = np.zeros(n_tasks, bool), np.ones(n_tasks, bool)
        self._belief = csr_array(ticks.tally.shape)

    def run(self) -> Outcome[Labels]:
        ticks, answers, votes = self._ticks, self._ticks.answers, self._ticks.answers.votes
        lineage = self._lineage()
        self._step(np.ones(len(votes.task), bool), lineage[:, 1])
        top = self._classifier.result_
        for parent, child in pairwise(lineage.T[1:]):
            here = self._node[votes.task]
            is_asked = self._is_open[votes.task] & (parent[answers.given] == here)
            is_asked &= (votes.sum_by_task(is_asked & (child[answers.given] != here)) > 0)[votes.task]
            if is_asked.any():
                self._step(is_asked, child)

        node = np.where(answers.has_gold, lineage[answers.gold, -1], self._node)
        consensus = [(ticks.labels[index - 1],) if index else () for index in node.tolist()]
        return ticks.describe(
            consensus, Decided(self._belief, self._confidence, self._tied, top.weight, top.method)
        )

    def _lineage(self) -> Indices:
        """(n_distinct_answers, 1 + depth): each path's node at each depth, the last one past its end."""
        node = {path: index for index, path in enumerate([(), *self._ticks.labels])}
        paths = [answer[0] if answer else () for answer in self._ticks.answers.classes.tolist()]
        depths = range(max(map(len, paths)) + 1)
        return np.array([[node[path[:depth]] for depth in depths] for path in paths])

    def _step(self, is_asked: Mask, child_of: Indices) -> None:
        """Move the tasks of these answers down to the best child, where that is safe."""
        answers = self._ticks.answers
        task, child, probability, given = weigh_candidates(
            self._classifier,
            answers,
            is_asked,
            child_of[answers.given],
            child_of[answers.gold],
            self._features,
        )
        is_deeper, reach = child != self._node[task], probability * self._confidence[task]
        self._belief += csr_array(
            (reach[is_deeper], (task[is_deeper], child[is_deeper] - 1)), self._belief.shape
        )

        tasks, first, row = np.unique(task, return_index=True, return_inverse=True)
        best = np.lexsort((-probability, task))[first]
        heads = np.bincount(given, minlength=len(task))
        has_majority = 2 * heads[best] > np.bincount(row, heads)
        is_safe = (self._node[tasks] == 0) | has_majority | (probability[best] >= _DESCEND_FROM)
        self._tied[tasks] |= ~is_safe | (np.bincount(row, probability > probability[best][row] - TIE) > 1)

        taken = best[is_safe]
        self._is_open[:] = False
        self._is_open[task[taken]] = is_deeper[taken]
        self._node[task[taken]], self._confidence[task[taken]] = child[taken], reach[taken]
