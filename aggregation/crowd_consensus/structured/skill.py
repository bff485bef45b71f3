"""Annotators' skill from similarities alone: 0 for unrelated answers, 1 for this project's best.

Above chance, two answers are taken to be as similar as the product of their authors' abilities and the ease
of the task. An answer is thus measured against what its colleagues achieve among themselves, so hard tasks,
weak colleagues and a large workload count for nothing.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.structured.blocks import BlockDiagonal
from crowd_consensus.structured.crowd import Crowd
from crowd_consensus.structured.testimony import testimony
from crowd_consensus.votes import Votes

_ROUNDS = 8
_STEP = 0.6
"""Of the way to the new abilities. With whole steps, a team of three swings back and forth."""
_EASE_PRIOR_TASKS = 20
"""The ease of an annotator's tasks is shrunk to the project's, as if by this many tasks. That is done only
at the end: round after round it would add up, until a team with hard tasks of its own seemed a weak team."""
_LEAST_EASE = 0.1
"""Agreement this close to chance is noise, and must not be stretched into skill."""
_LEAST_ABILITY = 1e-6
"""Next to nothing is expected of agreement with a colleague who guesses."""
_ABILITY_PRIOR_SD = 1.0
"""Abilities are scaled to average 1; this prior is wide, because weak annotators lie far out."""
_VARIANCE_PRIOR_TASKS = 10
"""The spread of an annotator's answers is shrunk to everybody's, as if by this many tasks."""
_LEAST_VARIANCE = 1e-4
_HABIT_TASKS = 5
"""From this many tasks on, an unusual record is a habit and not a lapse."""
_HALF_SKILL = 0.82
"""Skill is 0.5 at this share of the median annotator's ability, if that is above half of the best."""
_TINY = 1e-12


@dataclass(frozen=True)
class Abilities:
    """Abilities as a share of the best, and their translation into skill."""

    mean: Floats
    """(n_annotators,)"""
    sd: Floats
    midpoint: float
    """The ability whose skill is 0.5. Even careless answers share most of their parts with careful ones, so a
    straight scale would crowd everybody near the top."""

    def to_skill(self, ability: Floats) -> Floats:
        return np.interp(ability, [-1, 0, self.midpoint, 1], [-1, 0, 0.5, 1])

    def from_skill(self, skill: float) -> float:
        return float(np.interp(skill, [-1, 0, 0.5, 1], [-1, 0, self.midpoint, 1]))


def estimate_abilities(crowd: Crowd[Any], weight: Floats) -> Abilities:
    """`weight` (n_answers,) says how much each answer counts as a yardstick for its colleagues'."""
    votes, count = crowd.votes, testimony(crowd)
    ability: Floats = np.ones(votes.n_annotators)
    if not count.any() or crowd.chance > 1 - _TINY:
        return Abilities(ability, np.full(votes.n_annotators, _ABILITY_PRIOR_SD), 0.5)
    pairs = crowd.similarity.map(lambda block: (block - crowd.chance) / (1 - crowd.chance)).between(
        crowd.seat
    )
    for _ in range(_ROUNDS):
        unshrunk, _sd = _posterior(votes, count, *_compare(crowd, weight, pairs, ability, 1))
        ability += _STEP * (np.maximum(unshrunk, _LEAST_ABILITY) - ability)
        ability /= np.average(ability, weights=votes.sum_by_annotator(count))
    mean, sd = _posterior(votes, count, *_compare(crowd, weight, pairs, ability, _EASE_PRIOR_TASKS))
    # What the shrinking takes from someone may yet be the hardness of their tasks.
    sd = np.hypot(sd, np.maximum(unshrunk - mean, 0))
    is_checked = votes.sum_by_annotator(count) > 0
    # The best is taken at a cautious estimate, so that one lucky newcomer does not lower everybody else.
    best = max(float((mean - sd)[is_checked].max()), 1.0)
    median = min(float(np.median(mean[is_checked])) / best, 1.0)
    return Abilities(mean / best, sd / best, max(_HALF_SKILL * median, 0.5))


class _Comparison(NamedTuple):
    seen: Floats
    """(n_answers,) similarity above chance to gold or, without it, to colleagues."""
    expected: Floats
    """(n_answers,) the same for an annotator of ability 1."""


def _compare(
    crowd: Crowd[Any], weight: Floats, pairs: BlockDiagonal, ability: Floats, prior_tasks: int
) -> _Comparison:
    """`pairs` holds the similarities above chance between different annotators' answers."""
    own = ability[crowd.votes.annotator]
    # Agreement with someone who guesses is noise, and would decide which of two good colleagues is better.
    weight = weight * np.minimum(own, 1)
    above_chance = pairs @ weight
    colleagues = np.maximum(crowd.colleagues_total(weight), _TINY)
    their_ability = crowd.colleagues_total(weight * own)
    pairs_seen, pairs_due = weight * above_chance, weight * own * their_ability
    ease = _ease(
        crowd,
        crowd.colleague_pairs_total(pairs_seen),
        crowd.colleague_pairs_total(pairs_due),
        pairs_seen.sum() / max(float(pairs_due.sum()), _TINY),
        prior_tasks,
    )
    seen, expected = above_chance / colleagues, ease * their_ability / colleagues
    if not crowd.gold:
        return _Comparison(seen, expected)
    is_gold = crowd.has_gold[crowd.votes.task]
    gold_seen = np.nan_to_num(crowd.gold_similarity - crowd.chance) / (1 - crowd.chance)
    gold_due = weight * own * is_gold
    gold_ease = _ease(
        crowd,
        crowd.colleagues_total(weight * gold_seen),
        crowd.colleagues_total(gold_due),
        weight @ gold_seen / gold_due.sum(),
        prior_tasks,
    )
    return _Comparison(np.where(is_gold, gold_seen, seen), np.where(is_gold, gold_ease, expected))


def _ease(crowd: Crowd[Any], seen: Floats, due: Floats, overall: float, prior_tasks: int) -> Floats:
    """(n_answers,) what colleagues achieve on this annotator's tasks, for each unit of their ability."""
    votes, evidence = crowd.votes, crowd.evidence
    prior = prior_tasks * (due @ evidence) / max(float((due > _TINY) @ evidence), 1) + _TINY
    ease: Floats = (votes.sum_by_annotator(seen * evidence) + prior * overall) / (
        votes.sum_by_annotator(due * evidence) + prior
    )
    return np.maximum(ease, _LEAST_EASE)[votes.annotator]


def _posterior(votes: Votes, count: Floats, seen: Floats, expected: Floats) -> tuple[Floats, Floats]:
    """(n_annotators,) mean and standard deviation of the ratio of seen to expected."""
    tasks = votes.sum_by_annotator(count)
    due = np.maximum(votes.sum_by_annotator(count * expected), _TINY)
    ratio = votes.sum_by_annotator(count * seen) / due
    squares = votes.sum_by_annotator(count * (seen - ratio[votes.annotator] * expected) ** 2)
    freedom = np.maximum(tasks - 1, 0)
    # One answer's worth of a wide spread keeps a tiny project from seeming certain.
    pooled = (squares.sum() + (np.average(expected, weights=count) / 2) ** 2) / (freedom.sum() + 1)
    variance = (squares + _VARIANCE_PRIOR_TASKS * pooled) / (
        freedom + _VARIANCE_PRIOR_TASKS
    ) + _LEAST_VARIANCE
    typical = (count @ seen) / max(float(count @ expected), _TINY)
    # However steady the crowd, anybody can have a lapse or a stroke of luck, so few answers settle nothing.
    lapse = np.minimum(np.abs(ratio - typical), 1) * due * np.maximum(1 - tasks / _HABIT_TASKS, 0)
    precision = due**2 / np.maximum(tasks * variance + lapse**2, _TINY)
    total = precision + _ABILITY_PRIOR_SD**-2
    return (precision * ratio + typical * _ABILITY_PRIOR_SD**-2) / total, total**-0.5
