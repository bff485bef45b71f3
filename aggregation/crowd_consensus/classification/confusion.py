"""AEFN's model of the annotators: shrunken confusion matrices, and the novice filter."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.classification.answers import ClassAnswers
from crowd_consensus.classification.cells import Cells
from crowd_consensus.classification.em import TINY, normalize, vote_shares
from crowd_consensus.classification.skill import vote_weight
from crowd_consensus.flags import find_colleagues

# What a crowd is taken for until its answers say otherwise.
_PRESUMED_SKILL = 0.8
# How many answers each level is worth to the one below it.
_PRESUMPTION_TO_CROWD = 2.0
_CROWD_TO_ANNOTATOR = 6.0
_ANNOTATOR_TO_GROUP = 10.0
_HABIT_TO_CELL = 0.4

# The filter starts at this share of the useful annotators' skill, if that is under the threshold.
_RELATIVE_THRESHOLD = 0.85
_FADING_POWER = 2.5
# Novices are half spared when the squared skill that the filter would cost a task reaches this.
_FILTER_BUDGET = 0.25

# Equal annotators' hit rates against their own vote scatter by about this share of the binomial variance.
_CHANCE_SPREAD = 0.3
# Skill per group must exceed the binomial variance by this factor, and by this gap in accuracy.
_GROUP_NOISE = 1.5
_GROUP_GAP = 0.07
# Keeps the odds of a right answer above zero for someone who is always wrong.
_LEAST_ODDS = 1e-3


class Estimate(NamedTuple):
    evidence: Floats
    """(n_cells,): what one answer adds to the logit of a true class."""
    hearing: Floats
    """(n_matrices,): the factor by which the filter scales that evidence."""
    weight: Floats
    """(n_matrices,): the typical size of that evidence."""


@dataclass(frozen=True)
class ConfusionModel:
    """The M-step. A matrix shrinks towards its owner's habit, and that towards the crowd's.

    A habit is to know the true class with probability `skill`, and otherwise to guess with a personal bias.
    """

    cells: Cells
    novice_below: float
    has_features: bool = False
    """Whether features that predict something give their opinion too."""

    def estimate(self, posterior: Floats) -> Estimate:
        cells, n_classes = self.cells, self.cells.answers.n_classes
        counts = cells.count_checked(posterior)
        size = cells.sum_rows(counts)
        n_answers = size.sum(axis=1)
        errors = cells.sum_columns(counts * ~cells.is_right)
        guess_rate = self._guess_rate(errors, n_answers[:, None] - size)
        skill = 1 - guess_rate.sum(axis=1)

        guess = cells.at_column(guess_rate)
        habit = np.maximum(guess + cells.is_right * skill[cells.matrix], _LEAST_ODDS * guess)
        rate = _shrink(counts, cells.at_row(size), habit, _HABIT_TO_CELL * n_classes)
        log_ratio = np.log(np.where(cells.is_named, rate, habit) / guess)

        # As far as annotators are not shown to differ, they all get the crowd's weight.
        error_rate = _shrink(errors.sum(), n_answers.sum(), 1 - _PRESUMED_SKILL, _PRESUMPTION_TO_CROWD)
        crowd_skill = max(1 - error_rate / (1 - 1 / max(n_classes, 2)), _LEAST_ODDS)
        common = (1 - self._individuality) * vote_weight(np.array(crowd_skill), n_classes)
        own = self._individuality * self._hearing(skill, n_answers)
        return Estimate(
            evidence=own[cells.matrix] * log_ratio + common * cells.is_right,
            hearing=own + 1 - self._individuality,
            weight=own * vote_weight(skill, n_classes) + common,
        )

    @cached_property
    def unexplained_difference(self) -> float:
        """From 0 to 1: how far two annotators differ, where nothing shows which of them errs."""
        return self._difference if not self.has_features and _is_unchecked_pair(self.cells.answers) else 0.0

    @cached_property
    def _frequency(self) -> Floats:
        answers = self.cells.answers
        return normalize(np.bincount(answers.given, answers.weight, self.cells.n_classes) + TINY)

    @cached_property
    def _difference(self) -> float:
        return _individuality(self.cells, self.cells.count_checked(vote_shares(self.cells)))

    @property
    def _individuality(self) -> float:
        return self._difference - self.unexplained_difference

    def _guess_rate(self, errors: Floats, chances: Floats) -> Floats:
        """(n_matrices, n_classes): how often each class is given when it is not the true one."""
        cells = self.cells
        presumed = (1 - _PRESUMED_SKILL) * self._frequency
        crowd = _shrink(errors.sum(axis=0), chances.sum(axis=0), presumed, _PRESUMPTION_TO_CROWD)
        if cells.n_groups == 1:
            return _shrink(errors, chances, crowd, _CROWD_TO_ANNOTATOR)
        whole = _shrink(cells.sum_groups(errors), cells.sum_groups(chances), crowd, _CROWD_TO_ANNOTATOR)
        return _shrink(errors, chances, whole.repeat(cells.n_groups, axis=0), _ANNOTATOR_TO_GROUP)

    def _hearing(self, skill: Floats, n_answers: Floats) -> Floats:
        """Hand the novices' say to the others, unless between them the novices know too much to lose."""
        positive = np.maximum(skill, 0)
        useful = n_answers * positive**2 + TINY
        threshold = min(self.novice_below, _RELATIVE_THRESHOLD * np.average(positive, weights=useful))
        hearing = np.minimum((np.abs(skill) + TINY) / max(threshold, TINY), 1) ** _FADING_POWER
        lost = (n_answers * (1 - hearing)) @ skill**2 / max(self.cells.answers.is_checked.sum(), 1)
        spared = lost**2 / (lost**2 + _FILTER_BUDGET**2)
        hearing = spared + (1 - spared) * hearing
        return np.asarray(hearing / np.average(hearing, weights=useful))


def skill_varies_by_group(cells: Cells, posterior: Floats) -> bool:
    """Whether annotators are good at different groups, beyond chance and each group's own difficulty."""
    counts = cells.count_checked(posterior)
    size, hits = cells.sum_rows(counts), cells.sum_rows(counts * cells.is_right)
    rate = (cells.sum_groups(hits) / (cells.sum_groups(size) + TINY)).repeat(cells.n_groups, axis=0)
    excess = (hits - rate * size).sum(axis=1).reshape(-1, cells.n_groups)
    n_answers = size.sum(axis=1).reshape(excess.shape)
    excess -= n_answers * excess.sum(axis=0) / (n_answers.sum(axis=0) + TINY)
    noise = (size * rate * (1 - rate)).sum()
    return bool(np.square(excess).sum() > _GROUP_NOISE * noise + np.square(_GROUP_GAP * n_answers).sum())


def _is_unchecked_pair(answers: ClassAnswers) -> bool:
    """Whether nothing shows which of two annotators errs, as gold, a third or a constant answer would.

    EM would side with the one who gives a rare class more often, though that is just what noise does.
    """
    votes = answers.votes
    if answers.has_gold.any() or votes.overlap.max() != 2 or find_colleagues(votes)[1].any():
        return False
    some_class = np.zeros(votes.n_annotators, np.intp)
    some_class[votes.annotator] = answers.given
    return bool(votes.sum_by_annotator(answers.given != some_class[votes.annotator]).all())


def _individuality(cells: Cells, counts: Floats) -> float:
    """From 0 to 1: how far annotators' hit rates differ by more than chance, by class or overall."""
    size, hits = cells.sum_rows(counts), cells.sum_rows(counts * cells.is_right)
    accuracy = (hits.sum(axis=0) + 1) / (size.sum(axis=0) + 2)
    excess = hits - accuracy * size
    spread = max(np.square(excess).sum(), np.square(excess.sum(axis=1)).sum())
    noise = (accuracy * (1 - accuracy)) @ size.sum(axis=0)
    # Among few annotators, the spread that chance gives is itself a matter of chance.
    chance = _CHANCE_SPREAD * noise * (1 + 1 / np.sqrt(cells.n_matrices))
    return float(max(0, 1 - (chance / (spread + TINY)) ** 2))


def _shrink(count: Floats, size: Floats, prior: Floats | float, strength: float) -> Floats:
    return np.asarray((count + strength * prior) / (size + strength))
