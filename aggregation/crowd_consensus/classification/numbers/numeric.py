"""Answers that are numbers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from crowd_consensus.aggregator import Inputs
from crowd_consensus.agreement import interval_alpha, pair_agreement
from crowd_consensus.arrays import Floats
from crowd_consensus.classification.answers import TIE, ClassAnswers
from crowd_consensus.classification.candidates import weigh_candidates
from crowd_consensus.classification.derived import Derived, Outcome, checked_weight
from crowd_consensus.classification.numbers.bias_noise import estimate_values, middle_values, spread
from crowd_consensus.classification.numbers.concordance import ordered_errors
from crowd_consensus.result import Consensus
from crowd_consensus.votes import Votes

LARGEST_NUMBER = 1e100
"""Beyond this, sums of squares could overflow."""
MIN_SHARED_TASKS = 10
"""With fewer, there is nothing to learn about annotators, and the median is best."""

# Numbers are exact if this share of pairs of answers is equal. A careless crowd has fewer, but no other
# difference comes close, while among estimates a difference of one step is as common as none.
_EXACT_SHARE, _MIN_EQUAL_SHARE, _PEAK_HEIGHT = 0.4, 0.1, 2
# With less support, it is open which of two far answers is the slip.
_SUPPORTED_FROM = 0.9
# Similarity falls to 0.61 at this share of the answers' spread.
_TOLERANCE = 0.5
# Logarithms are considered if the larger half of the tasks is at least this many times the smaller half.
_WIDE_RANGE = 2.5


class _Scale(NamedTuple):
    """The axis on which answers are compared."""

    tolerance: float
    """0 if only equal numbers are alike."""
    log_offset: float | None = None
    """If the axis is logarithmic, what is added so that 0 has a place on it."""

    def place(self, value: Floats) -> Floats:
        return value if self.log_offset is None else np.log(np.maximum(value, 0) + self.log_offset)

    def similarity(self, first: Floats, second: Floats) -> Floats:
        if not self.tolerance:
            return np.equal(first, second).astype(float)
        # The cap keeps the square finite; the similarity is 0 long before it.
        distance = np.minimum(np.abs(self.place(first) - self.place(second)), 100 * self.tolerance)
        return np.exp(-((distance / self.tolerance) ** 2) / 2)


_EXACT = _Scale(tolerance=0.0)


@dataclass(kw_only=True)
class Numeric(Derived[Any]):
    """Aggregate numbers, such as estimates, counts or dates.

    Where annotators mostly hit the very same number, the classifier chooses among the numbers given.
    Otherwise their bias, gain, noise and slips are learned and taken out. With `classifier="majority"` the
    consensus is the median. It always lies within the range of the task's answers. Features are not used.
    """

    step: float | None = None
    """The distance between valid answers, if there is one."""
    key: Callable[[Any], float] | None = None
    """The number that an answer such as a date stands for. The consensus is then one of the answers given."""
    unit: str = ""
    """For the reasons given to annotators, as in "is typically too high by 3 days"."""

    def _aggregate(self, inputs: Inputs[Any]) -> Consensus[Any]:
        if self.key is None:
            return self._aggregate_numbers(index_numbers(inputs))
        number = {answer: self.key(answer) for answer in sorted({*inputs.label, *inputs.gold.values()})}
        known = {task_id: number[answer] for task_id, answer in inputs.gold.items()}
        answers = index_numbers(
            replace(inputs, label=[number[answer] for answer in inputs.label], gold=known)
        )
        consensus, spelling = self._aggregate_numbers(answers), {value: key for key, value in number.items()}
        return replace(consensus, answers=[spelling[value] for value in consensus.answers])

    def _aggregate_numbers(self, answers: ClassAnswers) -> Consensus[float]:
        votes = answers.votes
        is_exact = _is_exact(answers)
        scale = _EXACT if is_exact else _find_scale(votes, answers.classes[answers.given])
        if self._counts_heads or (votes.overlap > 1).sum() < MIN_SHARED_TASKS:
            outcome = self._take_median(answers, scale)
        else:
            outcome = self._choose(answers) if is_exact else self._estimate(answers, scale)
        return self._conclude(answers, outcome)

    def _take_median(self, answers: ClassAnswers, scale: _Scale) -> Outcome[float]:
        low, high = middle_values(answers.votes, answers.classes[answers.given])
        if scale is _EXACT or self.key:
            # Halfway between two exact numbers lies one that nobody read.
            return replace(self._describe(answers, scale, low), tied=low != high)
        return self._describe(answers, scale, (low + high) / 2)

    def _choose(self, answers: ClassAnswers) -> Outcome[float]:
        classifier, n_tasks = self._new_classifier(), answers.votes.n_tasks
        everyone = np.ones(len(answers.given), bool)
        task, number, belief, given = weigh_candidates(
            classifier, answers, everyone, answers.given, answers.gold
        )
        share = (belief + TIE**2) / np.bincount(task, belief + TIE**2)[task]
        # The median of the beliefs is the likeliest number if that has a majority, and a safe one if not.
        chosen = np.searchsorted(share.cumsum(), np.arange(n_tasks) + 0.5 - TIE)
        outcome = self._describe(answers, _EXACT, answers.classes[number[chosen]])
        frequency = np.bincount(number, share) / n_tasks
        errors = outcome.errors._replace(
            made=1 - share[given],
            by_chance=1 - frequency[answers.given],
            weight=checked_weight(answers),
            is_circular=True,
        )
        return replace(
            outcome,
            confidence=belief[chosen],
            tied=share[chosen] < 0.5 + TIE,
            weight=classifier.result_.weight,
            errors=errors,
            method=classifier.result_.method,
        )

    def _estimate(self, answers: ClassAnswers, scale: _Scale) -> Outcome[float]:
        place = scale.place(answers.classes)
        gold = np.where(answers.has_gold, place[answers.gold], np.nan)
        estimate = estimate_values(answers.votes, place[answers.given], answers.weight, gold)
        value, sd = estimate.value, estimate.sd
        if scale.log_offset is not None:
            size = np.exp(np.minimum(value, place.max()))
            value, sd = size - scale.log_offset, sd * size
        return replace(
            self._describe(answers, scale, _drop_idle_digits(value, sd), estimate.precision),
            confidence=estimate.support * scale.tolerance / np.hypot(scale.tolerance, estimate.sd),
            tied=estimate.support < _SUPPORTED_FROM,
            weight=estimate.weight,
            method="bias-noise",
        )

    def _describe(
        self, answers: ClassAnswers, scale: _Scale, estimate: Floats, precision: Floats | None = None
    ) -> Outcome[float]:
        """The outcome for an estimate of each task, as if all answers counted alike."""
        votes, value = answers.votes, answers.classes[answers.given]
        consensus = np.where(
            answers.has_gold, answers.classes[answers.gold], self._snap(votes, value, estimate)
        )
        similarity = scale.similarity(value, consensus[votes.task])
        return Outcome(
            answers=consensus.tolist(),
            confidence=votes.sum_by_task(similarity) / np.diff(votes.bounds),
            tied=np.zeros(votes.n_tasks, bool),
            agreement=pair_agreement(votes, lambda one, other: scale.similarity(value[one], value[other])),
            weight=answers.weight,
            similarity=similarity,
            errors=ordered_errors(answers, precision, value - consensus[votes.task], self.unit),
            method="median",
            alpha=interval_alpha(votes, value),
        )

    def _snap(self, votes: Votes, value: Floats, estimate: Floats) -> Floats:
        """The valid answer nearest to each task's estimate, within the range of those given."""
        starts = votes.bounds[:-1]
        if self.key:
            return value[np.lexsort((value, np.abs(value - estimate[votes.task]), votes.task))[starts]]
        low, high = np.minimum.reduceat(value, starts), np.maximum.reduceat(value, starts)
        if self.step:
            n_steps = np.round((estimate - low) / self.step)
            on_grid = _drop_idle_digits(low + self.step * n_steps, np.full(len(low), self.step * TIE))
            estimate = np.where(n_steps == 0, low, on_grid)
        return np.clip(estimate, low, high)


def index_numbers(inputs: Inputs[Any]) -> ClassAnswers:
    """The answers with each distinct number as a class, in rising order."""
    try:
        value = np.asarray(inputs.label, float)
        known = {key: float(number) for key, number in inputs.gold.items()}
    except (TypeError, ValueError) as error:
        raise ValueError(f"Every answer must be a number: {error}.") from error
    if not (np.abs(np.append(value, list(known.values()))) <= LARGEST_NUMBER).all():
        raise ValueError(
            f"Some answers are missing or beyond ±{LARGEST_NUMBER}. Drop those rows before fitting."
        )
    return ClassAnswers.index(replace(inputs, label=value, gold=known))


def _is_exact(answers: ClassAnswers) -> bool:
    """Whether people hit the very same number, as they do when they count or copy and do not estimate."""
    given = answers.given
    # Agreeing on the commonest answer, such as 0 for "none", is no sign of it.
    is_usual = given == np.bincount(given).argmax()
    is_telling = (np.diff(answers.votes.task) == 0) & ~(is_usual[1:] & is_usual[:-1])
    difference = np.abs(np.diff(answers.classes[given]))[is_telling]
    n_equal = (difference == 0).sum()
    if n_equal <= _MIN_EQUAL_SHARE * len(difference):
        return False
    # Single precision makes 0.3 - 0.2 the same difference as 0.2 - 0.1.
    others = (difference[difference > 0] / np.ptp(answers.classes)).astype(np.float32)
    commonest = np.unique(others, return_counts=True)[1].max(initial=0)
    return bool(n_equal > min(_EXACT_SHARE * len(difference), _PEAK_HEIGHT * commonest))


def _find_scale(votes: Votes, value: Floats) -> _Scale:
    is_logarithmic = value.min() >= 0 and _errors_grow_with_size(votes, value)
    scale = _Scale(0.0, value[value > 0].min() if is_logarithmic else None)
    place = scale.place(value)
    return scale._replace(tolerance=_TOLERANCE * spread(place - np.median(place)))


def _errors_grow_with_size(votes: Votes, value: Floats) -> bool:
    """Whether errors are closer to a fixed share of the truth than to a fixed amount, as with crowd sizes."""
    level = middle_values(votes, value)[0][votes.task]
    is_telling = (value != level) & (level > 0)
    size, error = level[is_telling], np.abs(value - level)[is_telling]
    if len(size) < MIN_SHARED_TASKS or not (is_large := size > np.median(size)).any():
        return False
    size_growth, error_growth = (
        np.log(np.median(each[is_large])) - np.log(np.median(each[~is_large])) for each in (size, error)
    )
    return bool(size_growth >= np.log(_WIDE_RANGE) and error_growth > size_growth / 2)


def _drop_idle_digits(value: Floats, sd: Floats) -> Floats:
    """Round away the digits far below the uncertainty, which would change with every new answer."""
    decimals = -np.floor(np.log10(np.clip(sd / 4, 1 / LARGEST_NUMBER, LARGEST_NUMBER))).astype(int)
    rounded = np.empty_like(value)
    for places in np.unique(decimals).tolist():
        rounded[decimals == places] = np.round(value[decimals == places], places)
    return rounded
