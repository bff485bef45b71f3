"""Answers that are any number of labels."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crowd_consensus.aggregator import Features, Inputs
from crowd_consensus.arrays import Mask
from crowd_consensus.classification.answers import TIE, ClassAnswers
from crowd_consensus.classification.derived import Derived, Outcome
from crowd_consensus.classification.features import ReusableFeatures
from crowd_consensus.classification.sets.questions import Beliefs, weigh_ticks
from crowd_consensus.classification.sets.ticks import Decided, Ticks
from crowd_consensus.result import Consensus

Labels: TypeAlias = tuple[Any, ...]
"""Sorted and without repeats. The empty answer says that no label applies."""


@dataclass(kw_only=True)
class MultipleChoice(Derived[Labels]):
    """Aggregate sets of labels. An unticked box is an answer too.

    A label that everybody ticked is kept, and one that nobody ticked is never added. The consensus is empty
    only if some answer was. Confidence is the probability that the whole set is right.
    """

    options: Mapping[Any, Collection[Any]] | None = None
    """The labels on offer, by task id, where they differ. A label that was not offered was not refused."""

    def similarity(self, first: Labels, second: Labels) -> float:
        """The F1 score of one answer against the other."""
        one, other = set(self._expand(first)), set(self._expand(second))
        return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1.0

    def _aggregate(self, inputs: Inputs[Labels]) -> Consensus[Labels]:
        known = {key: self._normalize(answer) for key, answer in inputs.gold.items()}
        answers = ClassAnswers.index(replace(inputs, label=[*map(self._normalize, inputs.label)], gold=known))
        options = None
        if self.options is not None:
            offers = map(self.options.get, answers.votes.tasks.tolist())
            options = [None if labels is None else self._expand(tuple(labels)) for labels in offers]
        ticks = Ticks(answers, self._expand, options)
        features = _key_by_task(inputs.features, answers.votes.tasks)
        return self._conclude(answers, self._decide(ticks, features))

    def _decide(self, ticks: Ticks[Labels], features: Features | None) -> Outcome[Labels]:
        answers, n_tasks = ticks.answers, ticks.answers.votes.n_tasks
        beliefs = weigh_ticks(ticks, self._new_classifier(), features)
        task, label, probability = beliefs.task, beliefs.label, beliefs.probability
        is_kept = self._keep(ticks, beliefs) if len(task) else np.zeros(0, bool)
        confidence = np.ones(n_tasks)
        np.multiply.at(confidence, task, np.where(is_kept, probability, 1 - probability))
        tied = np.bincount(task, np.abs(probability - 0.5) < TIE, n_tasks) > 0

        kept = [ticks.labels[column] for column in label[is_kept].tolist()]
        bounds = np.searchsorted(task[is_kept], np.arange(n_tasks + 1)).tolist()
        consensus = self._assemble(answers, [tuple(kept[start:end]) for start, end in pairwise(bounds)])
        for index in np.flatnonzero(answers.has_gold).tolist():
            consensus[index] = answers.classes[answers.gold[index]]
        belief = csr_array((probability, (task, label)), shape=ticks.tally.shape)
        return ticks.describe(consensus, Decided(belief, confidence, tied, beliefs.weight, beliefs.method))

    def _keep(self, ticks: Ticks[Labels], beliefs: Beliefs) -> Mask:
        """Which boxes the consensus ticks."""
        votes, task = ticks.answers.votes, beliefs.task
        share = ticks.tally[task, beliefs.label] / np.diff(votes.bounds)[task]
        is_kept: Mask = (share == 1) | self._is_likely(ticks, beliefs, share > 0.5)

        must_tick = votes.sum_by_task(np.diff(ticks.given.indptr) == 0) == 0
        lacking = np.flatnonzero(must_tick & (np.bincount(task, is_kept, votes.n_tasks) == 0))
        likeliest_first = np.lexsort((-beliefs.probability, task))
        is_kept[likeliest_first[np.searchsorted(task, lacking)]] = True
        return is_kept

    def _is_likely(self, ticks: Ticks[Labels], beliefs: Beliefs, has_majority: Mask) -> Mask:
        return beliefs.probability > 0.5 + TIE

    def _normalize(self, answer: Iterable[Any]) -> Labels:
        return tuple(sorted(set(self._check_collection(answer))))

    def _expand(self, answer: Labels) -> Collection[Hashable]:
        """The boxes that an answer ticks."""
        return answer

    def _assemble(self, answers: ClassAnswers, boxes: list[Labels]) -> list[Labels]:
        """Each task's answer that ticks these boxes."""
        return boxes

    @staticmethod
    def _check_collection(answer: Iterable[Any]) -> Iterable[Any]:
        if isinstance(answer, str) or not hasattr(answer, "__iter__"):
            raise ValueError(
                f"Expected a collection of labels but got {answer!r}. Pass ({answer!r},) for one."
            )
        return answer


def _key_by_task(features: Features | None, tasks: NDArray[Any]) -> ReusableFeatures:
    """Features that came as one row per task must also serve fits on some of the tasks."""
    sets = ReusableFeatures(features)
    for index, rows in enumerate(sets):
        if isinstance(rows, Sequence | np.ndarray) and len(rows) == len(tasks):
            sets[index] = dict(zip(tasks.tolist(), rows, strict=True))
    return sets
