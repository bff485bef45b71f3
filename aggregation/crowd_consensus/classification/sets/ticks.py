"""Answers as sets of labels, in sparse matrices. A path counts as the set of the nodes along it."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowd_consensus.agreement import agreement_alpha, pair_agreement
from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.classification.answers import TIE, ClassAnswers
from crowd_consensus.classification.derived import Errors, Outcome, checked_weight
from crowd_consensus.result import Answer
from crowd_consensus.votes import factorize

_CHANCE_PAIRS = 50_000
# A label's own frequency is trusted over that of all labels once this many tasks have offered it.
_FREQUENCY_PRIOR_TASKS = 10


class Decided(NamedTuple):
    """What the classifier made of the ticks."""

    belief: csr_array
    """(n_tasks, n_labels) the probability that a label applies."""
    confidence: Floats
    """(n_tasks,)"""
    tied: Mask
    """(n_tasks,)"""
    weight: Floats
    """(n_answers,)"""
    method: str


@dataclass(frozen=True)
class Ticks(Generic[Answer]):
    """Who ticked what. Every matrix has a column per label."""

    answers: ClassAnswers
    labels_of: Callable[[Answer], Collection[Hashable]]
    options: Sequence[Collection[Hashable] | None] | None = None
    """Per task, the labels that it offered. None stands for all."""

    @cached_property
    def labels(self) -> list[Any]:
        ticked = {label for answer in self.answers.classes.tolist() for label in self.labels_of(answer)}
        offered = (labels for labels in self.options or () if labels)
        return list(factorize(list(ticked.union(*offered)), "label")[0].tolist())

    @cached_property
    def given(self) -> csr_array:
        """A row per answer."""
        return self._distinct[self.answers.given]

    @cached_property
    def gold(self) -> csr_array:
        """A row per task, empty if it has no gold."""
        return _drop_zeros(self._distinct[self.answers.gold].multiply(self.answers.has_gold[:, None]))

    @cached_property
    def tally(self) -> csr_array:
        """A row per task: how many answers ticked each label."""
        return self._sum_by_task(np.ones(len(self.answers.given)))

    @cached_property
    def n_offers(self) -> tuple[Indices, Indices]:
        """How many labels each task offered, and how many tasks offered each label."""
        listed, offers_all = self._offers
        return (
            np.diff(listed.indptr) * ~offers_all + len(self.labels) * offers_all,
            listed[~offers_all].count_nonzero(axis=0) + offers_all.sum(),
        )

    def offering(self, label: int) -> Mask:
        """(n_tasks,): whether each task offered the label in this column."""
        listed, offers_all = self._offers
        return np.asarray(offers_all | (listed[:, [label]].toarray()[:, 0] > 0))

    def describe(self, consensus: list[Answer], decided: Decided) -> Outcome[Answer]:
        votes, given = self.answers.votes, self.given
        agreement = pair_agreement(votes, lambda first, second: _dice_by_row(given[first], given[second]))
        return Outcome(
            answers=consensus,
            confidence=decided.confidence,
            tied=decided.tied,
            agreement=agreement,
            weight=decided.weight,
            similarity=_dice_by_row(given, self._matrix([*map(self.labels_of, consensus)])[votes.task]),
            errors=self._errors(self._yardstick(decided.belief)),
            method=decided.method,
            alpha=agreement_alpha(agreement, votes.overlap, self._expected_disagreement()),
        )

    @cached_property
    def _distinct(self) -> csr_array:
        return self._matrix([*map(self.labels_of, self.answers.classes.tolist())])

    @cached_property
    def _offers(self) -> tuple[csr_array, Mask]:
        if self.options is None:
            return self.tally, np.ones(self.answers.votes.n_tasks, bool)
        listed = self._matrix([labels or () for labels in self.options]) + self.tally + self.gold
        return listed, np.array([labels is None for labels in self.options])

    def _matrix(self, sets: Sequence[Collection[Hashable]]) -> csr_array:
        position = {label: column for column, label in enumerate(self.labels)}
        rows = [sorted({position[label] for label in labels}) for labels in sets]
        columns = np.array([column for row in rows for column in row], np.intp)
        bounds = np.cumsum([0, *map(len, rows)])
        return csr_array((np.ones(len(columns)), columns, bounds), shape=(len(sets), len(self.labels)))

    def _sum_by_task(self, weight: Floats) -> csr_array:
        return csr_array((weight, np.arange(len(weight)), self.answers.votes.bounds)) @ self.given

    def _yardstick(self, belief: csr_array) -> csr_array:
        """What annotators are measured against: gold, or else halfway between `belief` and the majority.

        Against the belief alone, one of three equals can fall behind by chance, lose their say, and so seem
        much worse.
        """
        answers, votes = self.answers, self.answers.votes
        total = np.maximum(votes.sum_by_task(answers.weight), TIE)
        majority = self._sum_by_task(answers.weight / total[votes.task])
        majority.data = (1 + np.sign(np.round(majority.data - 0.5, 9))) / 2
        return csr_array((belief + majority).multiply(~answers.has_gold[:, None] / 2)) + self.gold

    def _errors(self, belief: csr_array) -> Errors:
        """Expected numbers of wrong boxes, which make skill a Cohen's kappa over all labels."""
        votes, weight, n_offers = self.answers.votes, checked_weight(self.answers), self.n_offers[1]
        ticked, due = self.given.sum(axis=1), belief.sum(axis=1)[votes.task]
        hits = self.given.multiply(belief[votes.task]).sum(axis=1)
        prior = _FREQUENCY_PRIOR_TASKS * belief.sum() / max(n_offers.sum(), 1)
        frequency = (belief.sum(axis=0) + prior) / (n_offers + _FREQUENCY_PRIOR_TASKS)
        n_ticked, n_due, n_hits = (votes.sum_by_annotator(weight * count) for count in (ticked, due, hits))

        def describe(annotator: int) -> str:
            if n_ticked[annotator] >= n_due[annotator]:
                return f"{1 - n_hits[annotator] / n_ticked[annotator]:.0%} of their labels do not apply"
            return f"misses {1 - n_hits[annotator] / n_due[annotator]:.0%} of the labels that apply"

        return Errors(ticked + due - 2 * hits, ticked + due - 2 * (self.given @ frequency), weight, describe)

    def _expected_disagreement(self) -> float:
        votes = self.answers.votes
        paired = np.flatnonzero(votes.overlap[votes.task] > 1)
        if not len(paired):
            return 0.0
        rng = np.random.default_rng(0)
        first = rng.integers(len(paired), size=_CHANCE_PAIRS)
        second = (first + rng.integers(1, len(paired), size=_CHANCE_PAIRS)) % len(paired)
        return float(1 - _dice_by_row(self.given[paired[first]], self.given[paired[second]]).mean())


def _drop_zeros(matrix: Any) -> csr_array:
    compact = csr_array(matrix)
    compact.eliminate_zeros()
    return compact


def _dice_by_row(first: csr_array, second: csr_array) -> Floats:
    size = first.sum(axis=1) + second.sum(axis=1)
    return np.where(size > 0, 2 * first.multiply(second).sum(axis=1) / np.maximum(size, 1), 1.0)
