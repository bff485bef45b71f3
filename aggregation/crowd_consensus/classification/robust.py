"""Our default form of AEFN. docs/methods-classification.md has the equations and the reasons."""

from dataclasses import dataclass, replace

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.classification.cells import Cells, index_cells
from crowd_consensus.classification.confusion import ConfusionModel, skill_varies_by_group
from crowd_consensus.classification.em import (
    TINY,
    Fit,
    log,
    normalize,
    run_em,
    softmax,
    vote_shares,
    with_gold,
)
from crowd_consensus.classification.features import TaskFeatures
from crowd_consensus.classification.features.prior import feature_likelihood

# Later rounds mostly fit the mistakes that annotators share.
_MAX_ROUNDS = 18
_UNFILTERED_ROUNDS = 1
# EM starts close to the vote's winners. From its shares, a guesser's lone votes would define a rare class.
_START_POWER = 3
# What each answer to a task adds after the first, because answers to one task are not independent.
_FURTHER_ANSWER = 0.5
# The share of chance differences between class sizes that is taken out of the prior.
_CLASS_SHRINKAGE = 0.4
# Features tell which of two annotators errs if their log odds spread this much.
_TELLING_LOGIT = 0.5
# Otherwise either may be the careless one, and a task that splits them moves this far towards a tie.
_PAIR_DOUBT = 0.8

# Up to this effective number of annotators, the model leans on the plain vote with its full force.
_TEAM_SIZE = 10
# The log odds that a unanimous vote then adds.
_VOTE_LOGIT = 3.5
# The class shares go a little past the vote's, which its own errors have flattened.
_SHARE_PULL = 1.3
# The cap on that ratio bounds the harm of annotators who always give one label.
_MAX_SHARE_SHIFT = 1.5

# How the rate of shared mistakes scales to the chance that a task misled the crowd as a whole.
_MISLEADING = 0.75
# If some tasks mislead, the others are clearer than the mean task, by this much for each share that does.
_CLEARER = 3


def fit_robust(cells: Cells, features: TaskFeatures | None, novice_below: float) -> Fit:
    """Fit the answers alone, then add what the features say of each annotator and each task."""
    start = normalize(vote_shares(cells) ** _START_POWER)
    model = _Model(ConfusionModel(cells, novice_below))
    posterior = model.refine(start)
    if features is None:
        return model.conclude(posterior)

    if (components := features.components) is not None:
        by_component = index_cells(cells.answers, components.of_task, components.count)
        if skill_varies_by_group(by_component, posterior):
            model = _Model(ConfusionModel(by_component, novice_below))
            posterior = model.refine(start)
    likelihood = feature_likelihood(features, cells.expand(posterior))
    has_features = bool(np.log(likelihood).std() > _TELLING_LOGIT)
    model = _Model(replace(model.confusion, has_features=has_features), likelihood)
    return replace(model.conclude(model.refine(posterior)), components=components)


@dataclass(frozen=True)
class _Model:
    confusion: ConfusionModel
    likelihood: Floats | None = None
    """(n_tasks, n_classes): how much likelier each task's features make each class."""

    def refine(self, posterior: Floats) -> Floats:
        return run_em(self.confusion.cells, posterior, self._step, max_rounds=_MAX_ROUNDS)

    def conclude(self, posterior: Floats) -> Fit:
        """One last E-step, which allows for the mistakes that annotators share."""
        cells = self.confusion.cells
        answers, votes = cells.answers, cells.answers.votes
        estimate = self.confusion.estimate(posterior)
        n_heard = cells.presence @ estimate.hearing
        discount = (_FURTHER_ANSWER + (1 - _FURTHER_ANSWER) / np.maximum(n_heard, 1))[:, None]
        caution = _caution(cells)
        vote = caution * _VOTE_LOGIT * answers.is_checked / np.maximum(answers.task_weight, 1)

        logits = discount * cells.sum_evidence(estimate.evidence) + vote[:, None] * cells.tally
        logits += self._log_prior(_hedged_class_shares(cells, posterior, caution), discount)
        final = _allow_for_misleading_tasks(cells, softmax(logits))
        if doubt := _PAIR_DOUBT * self.confusion.unexplained_difference:
            is_split = np.count_nonzero(cells.tally, axis=1, keepdims=True) > 1
            final += doubt * is_split * (vote_shares(cells) - final)
        weight = estimate.weight[cells.matrix_of_answer] + (vote / discount[:, 0])[votes.task]
        return Fit(with_gold(cells, final), weight, self._without_filter(posterior))

    def _without_filter(self, posterior: Floats) -> Floats:
        """Measured against a posterior that they were left out of, novices would seem worse than they are."""
        unfiltered = replace(self, confusion=replace(self.confusion, novice_below=0))
        return run_em(self.confusion.cells, posterior, unfiltered._step, max_rounds=_UNFILTERED_ROUNDS)

    def _step(self, posterior: Floats) -> Floats:
        cells = self.confusion.cells
        logits = cells.sum_evidence(self.confusion.estimate(posterior).evidence)
        logits += self._log_prior(_class_shares(cells.sum_by_class(posterior)))
        return logits

    def _log_prior(self, shares: Floats, discount: Floats | None = None) -> Floats:
        if self.likelihood is None:
            return log(self.confusion.cells.restrict(shares))
        likelihood = self.likelihood if discount is None else self.likelihood ** discount.astype(np.float32)
        return log(self.confusion.cells.restrict(normalize(likelihood * shares.astype(np.float32))))


def _class_shares(sizes: Floats) -> Floats:
    """Shares pulled towards equal ones as far as chance explains their differences (James-Stein)."""
    chi_square = np.square(sizes - sizes.mean()).sum() / (sizes.mean() + TINY)
    return normalize((sizes + 1) ** max(0, 1 - _CLASS_SHRINKAGE * (len(sizes) - 1) / (chi_square + TINY)))


def _caution(cells: Cells) -> float:
    """From 0 for a large crowd to 1 for a team, whose members' shared mistakes do not average out."""
    load = normalize(cells.answers.votes.sum_by_annotator(cells.answers.weight) + TINY)
    return min(1, _TEAM_SIZE * float(load @ load)) ** 2


def _hedged_class_shares(cells: Cells, posterior: Floats, caution: float) -> Floats:
    """Move towards the shares of the vote's winners: two annotators' common false alarms inflate a class."""
    shares = _class_shares(cells.sum_by_class(posterior))
    has_most_votes = cells.tally >= cells.tally.max(axis=1, keepdims=True) - TINY
    voted = _class_shares(cells.sum_by_class(normalize(has_most_votes.astype(float))))
    shift = np.clip(voted / shares, 1 / _MAX_SHARE_SHIFT, _MAX_SHARE_SHIFT)
    return normalize(shares * shift ** (caution * _SHARE_PULL))


def _allow_for_misleading_tasks(cells: Cells, posterior: Floats) -> Floats:
    """Mix in even odds, the more so the more often two annotators give the same wrong answer.

    A task that misleads everybody looks like an easy one, so only this rate can reveal that there are any.
    """
    answers = cells.answers
    wrong_pairs = np.einsum("ij,ij,ij->i", cells.tally, np.maximum(cells.tally - 1, 0), 1 - posterior)
    shared_mistakes = wrong_pairs @ (1 / np.maximum(answers.task_weight - 1, 1))
    misleading = _MISLEADING * np.sqrt(shared_mistakes / (answers.task_weight @ answers.is_checked + 1))
    even = cells.restrict(np.full(answers.n_classes, 1 / answers.n_classes))
    return np.asarray(
        (1 - misleading) * normalize(posterior ** (1 + _CLEARER * misleading)) + misleading * even
    )
