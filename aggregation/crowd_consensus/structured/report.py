"""From each task's outcome to the full result: confidence, statuses and annotators."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crowd_consensus.agreement import agreement_alpha
from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.flags import judge_annotators
from crowd_consensus.result import AnnotatorResult, AnnotatorStatus, Answer, Consensus, Support
from crowd_consensus.structured.crowd import Crowd
from crowd_consensus.structured.kind import ROUNDING, Panel
from crowd_consensus.structured.outcome import Outcome
from crowd_consensus.structured.skill import estimate_skills
from crowd_consensus.task_status import judge_tasks


def report(
    crowd: Crowd[Answer],
    panels: Sequence[Panel[Answer]],
    outcomes: Sequence[Outcome[Answer]],
    *,
    method: str,
    novice_below: float,
    disputed_below: float,
) -> Consensus[Answer]:
    votes = crowd.votes
    answers = [outcome.answer for outcome in outcomes]
    weight = np.concatenate([panel.weight for panel in panels])
    similarity = np.concatenate([outcome.similarity for outcome in outcomes])
    similarity = np.where(similarity < 1 - ROUNDING, similarity, 1.0)
    has_gold = np.isin(np.arange(votes.n_tasks), list(crowd.gold))
    confidence = np.where(has_gold, 1.0, np.clip(votes.sum_by_task(weight * similarity), 0, 1))
    doubted = (confidence < disputed_below) | np.array([outcome.is_tied for outcome in outcomes])
    agreement = _agreement(crowd)
    annotators, warnings = _judge_annotators(crowd, panels, answers, weight, has_gold, novice_below)
    return Consensus(
        tasks=votes.tasks,
        answers=answers,
        confidence=confidence,
        agreement=agreement,
        status=judge_tasks(overlap=votes.overlap, unanimous=crowd.unanimous, doubted=doubted, gold=has_gold),
        weight=votes.in_input_order(weight),
        similarity=votes.in_input_order(similarity),
        annotators=annotators,
        method=method,
        alpha=agreement_alpha(agreement, votes.overlap, 1 - crowd.chance),
        warnings=warnings,
        supports=_supports(crowd, panels, outcomes),
    )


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
    has_gold: Mask,
    novice_below: float,
) -> tuple[list[AnnotatorResult], tuple[str, ...]]:
    votes, skills = crowd.votes, estimate_skills(crowd, weight)
    flags = judge_annotators(votes, skills.mean, skills.sd, novice_below=novice_below, gold=has_gold)
    faults = crowd.kind.faults(panels, answers)
    counts, ids = np.bincount(votes.annotator).tolist(), votes.annotators.tolist()
    annotators = []
    for index, (status, interval, reason) in enumerate(flags.verdicts):
        default = "answers are far from the consensus" if status is AnnotatorStatus.NOVICE else ""
        reason = reason or faults.get(index, default)
        annotators.append(
            AnnotatorResult(ids[index], counts[index], float(skills.mean[index]), interval, status, reason)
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
    return [
        [_in_input_rows(support, crowd.votes.row[rows], task in crowd.gold) for support in supports or ()]
        for task, (supports, rows) in enumerate(zip(found, crowd.slices, strict=True))
    ]


def _in_input_rows(support: Support, rows: Indices, is_gold: bool) -> Support:
    drawn = tuple((int(rows[answer]), position) for answer, position in support.drawn)
    return Support(1.0 if is_gold else support.confidence, drawn)
