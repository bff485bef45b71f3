"""Exemplar-based clustering with shared abilities: Algorithm 1 of Peng, Liu, Ihler and Berger.

From "Crowdsourcing for structured labeling with applications to protein folding". The objective, and where
it departs from the paper's, is in docs/methods-structured.md.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.structured.crowd import Crowd

_MAX_ROUNDS = 1000
_TOLERANCE = 1e-7
"""The gain in the objective, per task, under which the fit has converged."""
_MAX_HALVINGS = 20
_TINY = 1e-200


class ExemplarFit(NamedTuple):
    weight: Floats
    """(n_answers,), summing to 1 on each task."""
    objective: list[float]
    """Its value at the start and after each round."""


def fit_exemplars(crowd: Crowd[Any], alpha: float) -> ExemplarFit:
    """Maximise the objective by turns in the weights and in the abilities. Neither step can lower it."""
    model = _Model(crowd, alpha)
    weight = crowd.shares(crowd.evidence)
    log_ability: Floats = np.zeros(crowd.votes.n_annotators)
    objective = [model.objective(weight, log_ability)]
    for _ in range(_MAX_ROUNDS):
        weight = model.improve_weights(weight, log_ability)
        log_ability = model.improve_abilities(weight, log_ability)
        objective.append(model.objective(weight, log_ability))
        if objective[-1] - objective[-2] < _TOLERANCE * crowd.votes.n_tasks:
            break
    return ExemplarFit(weight, objective)


@dataclass(frozen=True)
class _Model:
    crowd: Crowd[Any]
    alpha: float

    def objective(self, weight: Floats, log_ability: Floats) -> float:
        likelihood = self.crowd.shares(self.crowd.evidence) @ np.log(self.crowd.similarity @ weight + _TINY)
        return float(likelihood - self.alpha * self._penalty(weight, log_ability))

    def improve_weights(self, weight: Floats, log_ability: Floats) -> Floats:
        """One EM step. An annotator's prior share goes to their answers in proportion to their weights."""
        crowd = self.crowd
        pull = crowd.similarity @ (crowd.shares(crowd.evidence) / (crowd.similarity @ weight + _TINY))
        prior = crowd.seat_total(self._prior(log_ability)) / crowd.seat_total(weight)
        return crowd.shares(weight * (pull + self.alpha * prior) + _TINY)

    def improve_abilities(self, weight: Floats, log_ability: Floats) -> Floats:
        """A step towards the geometric mean of an annotator's weights, halved until it does no harm."""
        votes, prior = self.crowd.votes, self._prior(log_ability)
        excess = self._log_excess(prior, weight)
        gradient = votes.sum_by_annotator(prior * (excess - self.crowd.task_total(prior * excess)))
        step = (gradient + log_ability) / (votes.sum_by_annotator(prior) + 1)
        before = self._penalty(weight, log_ability)
        for halvings in range(_MAX_HALVINGS):
            candidate: Floats = log_ability - step / 2**halvings
            if self._penalty(weight, candidate) <= before:
                return candidate
        return log_ability

    def _prior(self, log_ability: Floats) -> Floats:
        """Abilities renormalised over those who answered each task, so that workload does not count."""
        return self.crowd.shares(self.crowd.evidence * np.exp(log_ability)[self.crowd.votes.annotator])

    def _log_excess(self, prior: Floats, weight: Floats) -> Floats:
        return np.log(self.crowd.seat_total(prior) / self.crowd.seat_total(weight))

    def _penalty(self, weight: Floats, log_ability: Floats) -> float:
        """The divergence of the weights from the abilities, and a standard normal prior on their logs."""
        prior = self._prior(log_ability)
        return float(prior @ self._log_excess(prior, weight) + log_ability @ log_ability / 2)
