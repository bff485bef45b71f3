"""From a method's posterior to the result that users read."""

from typing import Any

import numpy as np

from crowd_consensus.agreement import agreement_alpha, class_agreement
from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.classification.annotators import report_annotators
from crowd_consensus.classification.answers import TIE, ClassAnswers
from crowd_consensus.classification.cells import Cells
from crowd_consensus.classification.em import Fit
from crowd_consensus.result import Component, Consensus
from crowd_consensus.task_status import judge_tasks


def report(
    cells: Cells,
    fit: Fit,
    components: list[Component],
    *,
    method: str,
    novice_below: float,
    disputed_below: float,
) -> Consensus[Any]:
    answers, votes = cells.answers, cells.answers.votes
    best, confidence, is_contested = _choose(cells, fit.posterior)
    doubted = is_contested | (confidence < disputed_below)
    agreement = class_agreement(votes, answers.given)
    annotators, warnings = report_annotators(cells, fit, novice_below)
    return Consensus(
        tasks=votes.tasks,
        answers=answers.classes[best].tolist(),
        confidence=confidence,
        agreement=agreement,
        status=judge_tasks(
            overlap=votes.overlap, unanimous=answers.is_unanimous, doubted=doubted, gold=answers.has_gold
        ),
        weight=votes.in_input_order(_shares_of_vote(answers, fit.weight)),
        similarity=votes.in_input_order(answers.given == best[votes.task]).astype(float),
        annotators=annotators,
        method=method,
        alpha=agreement_alpha(agreement, votes.overlap, _expected_disagreement(answers)),
        warnings=warnings,
        classes=answers.classes.tolist(),
        probabilities=cells.expand(fit.posterior),
        components=components,
    )


def _choose(cells: Cells, posterior: Floats) -> tuple[Indices, Floats, Mask]:
    """Each task's class, its probability, and whether another is as likely."""
    answers, votes = cells.answers, cells.answers.votes
    first = answers.given[votes.bounds[:-1]]

    # The last candidate may stand for all other classes at once, and so cannot be the consensus.
    named = posterior[:, :-1] if cells.n_classes > answers.n_classes else posterior
    place = named.argmax(axis=1)
    kept = np.flatnonzero(answers.is_unanimous & ~answers.has_gold)
    place[kept] = (cells.candidates[kept] == first[kept, None]).argmax(axis=1)
    tasks = np.arange(votes.n_tasks)
    confidence = posterior[tasks, place]
    n_as_likely = sum(column >= confidence - TIE for column in named.T)
    return cells.candidates[tasks, place], confidence, np.greater(n_as_likely, 1)


def _shares_of_vote(answers: ClassAnswers, weight: Floats) -> Floats:
    weight = weight * answers.weight
    total = answers.votes.sum_by_task(weight)
    weight /= np.where(total > 0, total, 1)[answers.votes.task]
    return weight


def _expected_disagreement(answers: ClassAnswers) -> float:
    """The chance that two answers differ, if drawn from any of the tasks that have several annotators."""
    is_paired = answers.votes.overlap > 1
    count = np.bincount(answers.given if is_paired.all() else answers.given[is_paired[answers.votes.task]])
    total = int(count.sum())
    return (total**2 - int(count @ count)) / max(total * (total - 1), 1)
