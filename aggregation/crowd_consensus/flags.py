"""The rule that gives an annotator their status, for every kind of answer."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.result import AnnotatorStatus
from crowd_consensus.votes import Votes

GUIDELINES_WARNING = (
    "Most annotators have a low skill. The guidelines, or the question itself, may be at fault."
)

_quantile = NormalDist().inv_cdf
_INTERVAL = _quantile(0.975)
# The chance that anybody in a crowd of equals seems credibly worse than a colleague.
_FALSE_ALARM = 0.01
# Standard deviations. Once the crowd is known to be unequal, this gap to its best member is credible.
_CREDIBLE_GAP = 2.0
# A handful of answers has longer tails than a normal curve, so as in Student's t it counts this many fewer.
_LONG_TAIL_ANSWERS = 2
# With a standard deviation under this, a skill close to the threshold is known, and is not a fault.
_SETTLED_SD = 0.05
# However bad they are, fewer answers than this may be a lapse.
_LEAST_ANSWERS = 5


class Verdict(NamedTuple):
    """What the evidence says of one annotator."""

    status: AnnotatorStatus
    interval: tuple[float, float]
    reason: str
    """Why they are `unproven`. Otherwise empty: what a novice does wrong depends on the kind of answer."""


class Flags(NamedTuple):
    verdicts: list[Verdict]
    """Aligned with `Votes.annotators`."""
    warnings: tuple[str, ...]


def judge_annotators(
    votes: Votes,
    skill: Floats,
    sd: Floats,
    *,
    novice_below: float,
    gold: Mask | None = None,
    certainty: float = 0.8,
) -> Flags:
    """Judge annotators by the mean and standard deviation of their skill, both (n_annotators,).

    A novice is shown to be under the threshold, and credibly worse than a colleague who is above it.
    `gold` (n_tasks,) marks the tasks whose answer is known. Skill counts as shown to lie on one side of the
    threshold when it does so with probability `certainty`.
    """
    has_gold = np.zeros(votes.n_annotators, bool) if gold is None else _answered_any(votes, gold)
    has_colleague, has_third_opinion = find_colleagues(votes)
    is_checked, is_comparable = has_colleague | has_gold, has_third_opinion | has_gold
    doubt = _quantile(certainty) * sd
    n_answers = np.bincount(votes.annotator)
    is_weak = is_checked & (n_answers >= _LEAST_ANSWERS) & (skill + doubt < novice_below)
    is_good = (skill - doubt >= novice_below) | ((skill + doubt >= novice_below) & (sd < _SETTLED_SD))
    is_outdone = _is_outdone(skill, sd, is_comparable & (skill >= novice_below))
    is_outdone &= _is_unequal(skill[is_checked], sd[is_checked], n_answers[is_checked])

    cases = [
        (~is_checked, AnnotatorStatus.UNPROVEN, "shares no task with another annotator"),
        (is_good, AnnotatorStatus.OK, ""),
        (~is_weak, AnnotatorStatus.UNPROVEN, "too few shared tasks to judge"),
        (
            ~is_comparable,
            AnnotatorStatus.UNPROVEN,
            "disagrees with their only colleague; gold would settle it",
        ),
        (~is_outdone, AnnotatorStatus.UNPROVEN, "seems weak, but nobody is shown to be both good and better"),
        (is_weak, AnnotatorStatus.NOVICE, ""),
    ]
    first_that_holds = np.argmax([holds for holds, _, _ in cases], axis=0)
    bounds = np.clip([skill - _INTERVAL * sd, skill + _INTERVAL * sd], np.minimum(skill, -1), 1)
    verdicts = [
        Verdict(cases[case][1], (low, high), cases[case][2])
        for case, low, high in zip(first_that_holds.tolist(), *bounds.tolist(), strict=True)
    ]
    is_mostly_weak = is_weak.sum() > (is_checked & is_good).sum() and is_weak.sum() > 1
    return Flags(verdicts, (GUIDELINES_WARNING,) if is_mostly_weak else ())


def find_colleagues(votes: Votes) -> tuple[Mask, Mask]:
    """Whether each annotator shares tasks with anybody, and whether such links reach two others."""
    has_several = _answered_any(votes, votes.overlap > 2)
    pairs = np.flatnonzero(votes.overlap == 2)
    first, last = votes.annotator[votes.bounds[pairs]], votes.annotator[votes.bounds[pairs + 1] - 1]
    annotator, colleague = np.concatenate([first, last]), np.concatenate([last, first])
    oneself = np.arange(votes.n_annotators)
    some_colleague = oneself.copy()
    some_colleague[annotator] = colleague
    has_several[annotator[colleague != some_colleague[annotator]]] = True
    return has_several | (some_colleague != oneself), has_several | has_several[some_colleague]


def _is_outdone(skill: Floats, sd: Floats, is_reference: Mask) -> Mask:
    """Whether the best-proven reference annotator is credibly better than each annotator."""
    if not is_reference.any():
        return np.zeros(len(skill), bool)
    margin = _quantile(1 - _FALSE_ALARM / len(skill))
    best = np.argmax(np.where(is_reference, skill - margin * sd, -np.inf))
    gap = (skill[best] - skill) / np.maximum(np.hypot(sd, sd[best]), np.finfo(float).eps)
    return np.asarray((gap > _CREDIBLE_GAP) & (gap.max() > margin))


def _is_unequal(skill: Floats, sd: Floats, n_answers: Indices) -> bool:
    """Whether anybody lies further from the rest than chance allows.

    Among many equals, the luckiest and the unluckiest are far apart, and a flawless run seems very certain.
    So each is held against the mean of all others, with no less than the usual spread for their workload.
    """
    if len(skill) < 2:
        return False
    usual = np.median(sd**2 * n_answers) / np.maximum(n_answers - _LONG_TAIL_ANSWERS, 1)
    variance = np.maximum(sd**2, usual) + np.finfo(float).eps
    others = np.maximum((1 / variance).sum() - 1 / variance, np.finfo(float).eps)
    others_skill = ((skill / variance).sum() - skill / variance) / others
    distance = np.abs(skill - others_skill) / np.sqrt(variance + 1 / others)
    return bool(distance.max() > _quantile(1 - _FALSE_ALARM / len(skill)))


def _answered_any(votes: Votes, tasks: Mask) -> Mask:
    answered = np.zeros(votes.n_annotators, bool)
    if tasks.any():
        answered[votes.annotator[tasks[votes.task]]] = True
    return answered
