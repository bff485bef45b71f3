"""From each task's outcome to the full result: confidence, statuses and annotators."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crowd_consensus.agreement import agreement_alpha
from crowd_consensus.arrays import Floats
from crowd_consensus.flags import GUIDELINES_WARNING, judge_annotators
from crowd_consensus.result import AnnotatorResult, AnnotatorStatus, Answer, Consensus, Support
from crowd_consensus.structured.crowd import Crowd
from crowd_consensus.structured.kind import ROUNDING, Panel
from crowd_consensus.structured.outcome import Outcome
from crowd_consensus.structured.skill import estimate_abilities
from crowd_consensus.structured.testimony import testimony
from crowd_consensus.task_status import judge_tasks

_GENERAL_FAULT = "answers are further from the consensus than their colleagues'"
_NEAR_CHANCE = 0.05
"""Skill is relative to the best, so only an alpha under this shows that even they are guessing."""
_DISPUTED_SHARE = 0.75
"""By default a disputed task is also under this share of the usual confidence: good translations differ."""
_CERTAIN_TASKS = 5
_TRUTH_EXPONENT = 0.75
"""Answers are closer to the truth than to one another: by the square root if their mistakes are independent,
and not at all if they are shared. Real crowds lie between."""
_PRIOR_TASKS = 2
"""An annotator's mean similarity is shrunk to the project's, as if by this many tasks."""
_PRESUMED_RECORD = 0.8
"""The similarity that is expected of annotators where no answer can be checked at all."""


def report(
    crowd: Crowd[Answer],
    panels: Sequence[Panel[Answer]],
    outcomes: Sequence[Outcome[Answer]],
    *,
    method: str,
    novice_below: float,
    disputed_below: float | None,
) -> Consensus[Answer]:
    votes = crowd.votes
    answers = [outcome.answer for outcome in outcomes]
    weight = np.concatenate([panel.weight for panel in panels])
    similarity = np.concatenate([outcome.similarity for outcome in outcomes])
    similarity = np.where(similarity < 1 - ROUNDING, np.maximum(similarity, 0), 1.0)
    confidence = _confidence(crowd, weight, similarity)
    agreement = _agreement(crowd)
    alpha = agreement_alpha(agreement, votes.overlap, 1 - crowd.chance)
    if disputed_below is None:
        disputed_below = crowd.kind.disputed_below
        if not alpha < _NEAR_CHANCE:
            disputed_below = min(disputed_below, _DISPUTED_SHARE * _usual_confidence(crowd, confidence))
    doubted = (confidence < disputed_below) | np.array([outcome.is_tied for outcome in outcomes])
    annotators, warnings = _judge_annotators(crowd, panels, answers, weight, novice_below)
    return Consensus(
        tasks=votes.tasks,
        answers=answers,
        confidence=confidence,
        agreement=agreement,
        status=judge_tasks(
            overlap=votes.overlap, unanimous=crowd.unanimous, doubted=doubted, gold=crowd.has_gold
        ),
        weight=votes.in_input_order(weight),
        similarity=votes.in_input_order(similarity),
        annotators=annotators,
        method=method,
        alpha=alpha,
        warnings=(GUIDELINES_WARNING,) if alpha < _NEAR_CHANCE else warnings,
        supports=_supports(crowd, panels, outcomes),
    )


def _confidence(crowd: Crowd[Any], weight: Floats, similarity: Floats) -> Floats:
    """(n_tasks,) expected similarity to the truth, for which the weighted answers stand in.

    An answer's agreement with its own share of the consensus proves nothing. That share is valued at how well
    the annotators do on other tasks instead, which is all there is to go by for a single answer. Copies of
    one suggestion are one answer, whose share is all of theirs.
    """
    votes, count = crowd.votes, testimony(crowd)
    score = np.where(crowd.has_gold[votes.task], crowd.gold_similarity, crowd.peer_similarity)
    typical = count @ score / count.sum() if count.any() else _PRESUMED_RECORD
    record = (votes.sum_by_annotator(count * score) + _PRIOR_TASKS * typical) / (
        votes.sum_by_annotator(count) + _PRIOR_TASKS
    )
    own_share = np.minimum(crowd.seat_total(weight) / crowd.sample_weight, 1)
    unproven = weight * own_share * (1 - record[votes.annotator])
    support = np.clip(votes.sum_by_task(weight * similarity - unproven), 0, 1)
    return np.where(crowd.has_gold, 1.0, support**_TRUTH_EXPONENT)


def _usual_confidence(crowd: Crowd[Any], confidence: Floats) -> float:
    """The median. It says little in a small project, so a few certain tasks are thrown in."""
    return float(np.median(np.concatenate([confidence[~crowd.has_gold], np.ones(_CERTAIN_TASKS)])))


def _agreement(crowd: Crowd[Any]) -> Floats:
    """(n_tasks,) mean similarity between different annotators, each counting once."""
    votes, share = crowd.votes, 1 / crowd.seat_total(np.ones(len(crowd.seat)))
    total = votes.sum_by_task(share * (crowd.similarity.between(crowd.seat) @ share))
    pairs = votes.overlap * (votes.overlap - 1)
    return np.where(pairs > 0, np.minimum(total / np.maximum(pairs, 1), 1), 1.0)


def _judge_annotators(
    crowd: Crowd[Answer],
    panels: Sequence[Panel[Answer]],
    answers: Sequence[Answer],
    weight: Floats,
    novice_below: float,
) -> tuple[list[AnnotatorResult], tuple[str, ...]]:
    votes, abilities = crowd.votes, estimate_abilities(crowd, weight)
    threshold = abilities.from_skill(novice_below)
    flags = judge_annotators(
        votes, np.minimum(abilities.mean, 1), abilities.sd, novice_below=threshold, gold=crowd.has_gold
    )
    skills = abilities.to_skill(abilities.mean).tolist()
    intervals = abilities.to_skill(np.array([verdict.interval for verdict in flags.verdicts])).tolist()
    faults = crowd.kind.faults(panels, answers)
    counts, ids = np.bincount(votes.annotator).tolist(), votes.annotators.tolist()
    annotators = []
    for index, (status, _, reason) in enumerate(flags.verdicts):
        fault = faults.get(index, _GENERAL_FAULT if status is AnnotatorStatus.NOVICE else "")
        interval = tuple(intervals[index])
        annotators.append(
            AnnotatorResult(ids[index], counts[index], skills[index], interval, status, reason or fault)
        )
    return annotators, flags.warnings


def _supports(
    crowd: Crowd[Answer], panels: Sequence[Panel[Answer]], outcomes: Sequence[Outcome[Answer]]
) -> list[list[Support]] | None:
    found = [outcome.supports for outcome in outcomes]
    if whole := [task for task, supports in enumerate(found) if supports is None]:
        matched = crowd.kind.supports_by_task(
            [outcomes[task].answer for task in whole], [panels[task] for task in whole]
        )
        for task, supports in zip(whole, matched, strict=True):
            found[task] = supports
    if all(supports is None for supports in found):
        return None
    input_rows = crowd.votes.row.tolist()
    return [
        _in_input_rows(supports or (), input_rows[rows], task in crowd.gold)
        for task, (supports, rows) in enumerate(zip(found, crowd.slices, strict=True))
    ]


def _in_input_rows(supports: Sequence[Support], rows: Sequence[int], is_gold: bool) -> list[Support]:
    return [
        Support(1.0 if is_gold else confidence, tuple([(rows[answer], place) for answer, place in drawn]))
        for confidence, drawn in supports
    ]
