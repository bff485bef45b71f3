"""A model of annotators who estimate a number, each with a bias, a gain, a noise level and some slips.

    answer = bias + gain * truth + noise, or with the annotator's slip rate any number at all

It is fitted by expectation-maximisation on standardised values. The gain is what keeps a timid annotator,
who always stays near the middle, from passing for a precise one.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from crowd_consensus.arrays import Floats, sigmoid
from crowd_consensus.votes import Votes

_ROUNDS = 20
_MAD_TO_SD = 1.5
# Each annotator starts as a typical one. These say how many answers it takes to move away from that.
_NOISE_PRIOR_ANSWERS = 10
_SLIP_PRIOR_ANSWERS = 20
_GOLD_PRIOR_TASKS = 5
_DIFFICULTY_PRIOR_ANSWERS = 2
_SLIP_RATE = 0.02
_GAIN_SD = 0.3
# A slip follows a Cauchy distribution this many times as wide as the answers.
_SLIP_WIDTH = 5
# True values are taken as normal up to this many standard units out, so a few far tasks do not set the scale.
_USUAL_RANGE = 4
# Keeps squares finite and variances positive, in standard units.
_FARTHEST, _SMALLEST, _MAX_RESCALING = 1e6, 1e-12, 2


class Estimate(NamedTuple):
    """The fit, in the units of the answers."""

    value: Floats
    """(n_tasks,)"""
    sd: Floats
    """(n_tasks,)"""
    support: Floats
    """(n_tasks,) the chance that the answers that were kept, and not the others, are the sound ones."""
    weight: Floats
    """(n_answers,) on any scale."""
    precision: Floats
    """(n_annotators,) the ratio of signal to noise in an answer; 0 for one who runs against the truth."""


def estimate_values(votes: Votes, value: Floats, evidence: Floats, gold: Floats) -> Estimate:
    """Fit the model to `value` and `evidence`, both (n_answers,). `gold` is (n_tasks,), NaN if unknown."""
    centre = np.median(value)
    unit = spread(value - centre)
    value, gold = (
        np.clip(each - centre, -_FARTHEST * unit, _FARTHEST * unit) / unit for each in (value, gold)
    )
    model = _Model.start(votes, value, evidence)
    for _ in range(_ROUNDS):
        model.find_slips()
        model.update_truth(gold)
        model.update_annotators()
    model.update_truth(gold)

    log_odds_sound = np.log((1 - model.slip_rate) / model.slip_rate)[votes.annotator]
    lead = votes.sum_by_task((2 * model.sound - 1) * evidence * np.maximum(log_odds_sound, 0))
    precision = np.maximum(model.gain, 0) ** 2 / model.noise
    heaviest = np.maximum.reduceat(evidence, votes.bounds[:-1])
    is_lost = votes.sum_by_task(model.sound * evidence) < 0.5 * heaviest
    return Estimate(
        # Where every answer looks like a slip, the model has nothing to add to their median.
        value=centre + unit * np.where(is_lost, np.mean(middle_values(votes, value), axis=0), model.truth),
        sd=unit * np.sqrt(model.doubt * model.difficulty()),
        support=sigmoid(lead),
        weight=model.sound * evidence * precision[votes.annotator],
        precision=precision * (1 - model.slip_rate) * model.truth_variance,
    )


def spread(deviation: Floats) -> float:
    """A standard deviation that neither outliers nor a majority of exact zeros can upset."""
    size = np.abs(deviation[deviation != 0])
    return _MAD_TO_SD * float(np.median(size)) if len(size) else 1.0


def middle_values(votes: Votes, value: Floats) -> tuple[Floats, Floats]:
    """The lower and the upper median of each task's answers."""
    ordered = value[np.lexsort((value, votes.task))]
    twice_middle = votes.bounds[:-1] + votes.bounds[1:] - 1
    return ordered[twice_middle // 2], ordered[(twice_middle + 1) // 2]


@dataclass(kw_only=True)
class _Model:
    votes: Votes
    # Per answer.
    value: Floats
    evidence: Floats
    slip_density: Floats
    sound: Floats
    """The probability that the answer is no slip."""
    # Per task.
    truth: Floats
    doubt: Floats
    """The variance of `truth`."""
    # Per annotator.
    bias: Floats
    gain: Floats
    noise: Floats
    """A variance."""
    slip_rate: Floats
    # For the crowd.
    typical_noise: float
    truth_variance: float = 1.0

    @classmethod
    def start(cls, votes: Votes, value: Floats, evidence: Floats) -> Self:
        low, high = middle_values(votes, value)
        # Halfway between a sound answer and a slip, both would look like slips.
        truth = np.where(np.abs(low) < np.abs(high), low, high)
        noise = max(spread(value - truth[votes.task]) ** 2, _SMALLEST)
        return cls(
            votes=votes,
            value=value,
            evidence=evidence,
            slip_density=1 / (np.pi * _SLIP_WIDTH * (1 + (value / _SLIP_WIDTH) ** 2)),
            sound=np.ones(len(value)),
            truth=truth,
            doubt=noise / votes.overlap,
            bias=np.zeros(votes.n_annotators),
            gain=np.ones(votes.n_annotators),
            noise=np.full(votes.n_annotators, noise),
            slip_rate=np.full(votes.n_annotators, _SLIP_RATE),
            typical_noise=noise,
        )

    def find_slips(self) -> None:
        who = self.votes.annotator
        peak = (1 - self.slip_rate) / self.slip_rate / np.sqrt(2 * np.pi * self.noise)
        odds = peak[who] * np.exp(self._residual() ** 2 / (-2 * self.noise)[who]) / self.slip_density
        self.sound = odds / (1 + odds)
        slips, answers = map(self.votes.sum_by_annotator, (self.evidence * (1 - self.sound), self.evidence))
        self.slip_rate = (slips + _SLIP_PRIOR_ANSWERS * _SLIP_RATE) / (answers + _SLIP_PRIOR_ANSWERS)

    def update_truth(self, gold: Floats) -> None:
        votes, who = self.votes, self.votes.annotator
        usual = np.clip(self.truth, -_USUAL_RANGE, _USUAL_RANGE)
        truth_mean = usual.mean()
        self.truth_variance = float(np.clip(usual.var() + self.doubt.mean(), _SMALLEST, _USUAL_RANGE**2))
        prior = 1 / (self.truth_variance + (self.truth - usual) ** 2)

        pull = self.sound * self.evidence * (self.gain / self.noise)[who]
        self.doubt = 1 / (votes.sum_by_task(pull * self.gain[who]) + prior)
        self.truth = self.doubt * (
            votes.sum_by_task(pull * (self.value - self.bias[who])) + prior * truth_mean
        )
        self._fix_scale(gold)

    def update_annotators(self) -> None:
        total, who = self.votes.sum_by_annotator, self.votes.annotator
        truth, doubt = self.truth[self.votes.task], self.doubt[self.votes.task]
        weight = self.sound * self.evidence
        weighted_truth, kept = weight * truth, total(weight)

        # A ridge regression of each annotator's answers on the truth, towards no bias and a gain of 1.
        bias_prior, gain_prior = self.noise / self.typical_noise, self.noise / _GAIN_SD**2
        count = kept + bias_prior
        mean_truth, mean_value = total(weighted_truth) / count, total(weight * self.value) / count
        variance = total(weighted_truth * truth + weight * doubt) - count * mean_truth**2
        covariance = total(weighted_truth * self.value) - count * mean_truth * mean_value
        self.gain = (covariance + gain_prior) / (variance + gain_prior)
        self.bias = mean_value - self.gain * mean_truth

        squares = total(weight * (self._residual() ** 2 + self.gain[who] ** 2 * doubt))
        log_noise = np.log((squares + self.typical_noise) / (kept + 1))
        self.typical_noise = max(float(np.exp(np.average(log_noise, weights=kept + _SMALLEST))), _SMALLEST)
        self.noise = (squares + _NOISE_PRIOR_ANSWERS * self.typical_noise) / (kept + _NOISE_PRIOR_ANSWERS)

    def difficulty(self) -> Floats:
        """(n_tasks,): the variance of a task's answers, as a multiple of what is usual for its annotators."""
        total, weight = self.votes.sum_by_task, self.sound * self.evidence
        squares = total(weight * self._residual() ** 2 / self.noise[self.votes.annotator])
        freedom = np.maximum(total(weight) - 1, 0)
        return np.asarray((squares + _DIFFICULTY_PRIOR_ANSWERS) / (freedom + _DIFFICULTY_PRIOR_ANSWERS))

    def _fix_scale(self, gold: Floats) -> None:
        """Answers alone leave the truth's zero and unit open. Take the good annotators', moved by gold."""
        signal = np.maximum(self.gain, 0) ** 2 * self.truth_variance
        kept = self.votes.sum_by_annotator(self.sound * self.evidence)
        say = kept * signal / (signal + self.noise) + _SMALLEST
        unit = np.clip(np.average(self.gain, weights=say), 1 / _MAX_RESCALING, _MAX_RESCALING)
        zero = np.average(self.bias, weights=say)
        known = ~np.isnan(gold)
        if known.any():
            offset = np.median(gold[known] - (zero + unit * self.truth[known]))
            zero += offset * known.sum() / (known.sum() + _GOLD_PRIOR_TASKS)
        self.truth = np.where(known, gold, zero + unit * self.truth)
        self.doubt = np.where(known, 0.0, unit**2 * self.doubt)
        self.gain = self.gain / unit
        self.bias = self.bias - self.gain * zero

    def _residual(self) -> Floats:
        who = self.votes.annotator
        return self.value - self.bias[who] - self.gain[who] * self.truth[self.votes.task]
