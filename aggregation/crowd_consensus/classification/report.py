"""From a method's posterior to the result that users read."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from crowd_consensus.agreement import class_agreement, nominal_alpha
from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.classification.cells import Cells, index_cells
from crowd_consensus.classification.em import TINY, Fit
from crowd_consensus.classification.skill import estimate_skill
from crowd_consensus.flags import judge_annotators
from crowd_consensus.result import AnnotatorResult, AnnotatorStatus, Component, Consensus
from crowd_consensus.task_status import judge_tasks

Confusion = dict[tuple[Any, Any], float]

_TIE = 1e-6
# Everybody has a say in the posterior that they are measured against, so a low skill is rarely too low.
_CERTAINTY = 0.7
_LEAST_COUNT_SHOWN = 0.005
_LEAST_ANSWERS_FOR_COMPONENT_SKILL = 5
# What counts, when we word a reason, as nearly always and as a skill close to none.
_NEARLY_ALWAYS = 0.9
_GUESSING_SKILL = 0.15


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
    first = answers.given[votes.bounds[:-1]]
    is_unanimous = np.logical_and.reduceat(answers.given == first[votes.task], votes.bounds[:-1])
    best, confidence, is_contested = _choose(cells, fit.posterior, first, is_unanimous & ~answers.has_gold)
    doubted = is_contested | (confidence < disputed_below)

    weight = fit.weight * answers.weight
    weight /= np.maximum(votes.sum_by_task(weight), TINY)[votes.task]
    annotators, warnings = _report_annotators(cells, fit, novice_below)
    return Consensus(
        tasks=votes.tasks,
        answers=answers.classes[best].tolist(),
        confidence=confidence,
        agreement=class_agreement(votes, answers.given),
        status=judge_tasks(
            overlap=votes.overlap, unanimous=is_unanimous, doubted=doubted, gold=answers.has_gold
        ),
        weight=votes.in_input_order(weight),
        similarity=votes.in_input_order(answers.given == best[votes.task]).astype(float),
        annotators=annotators,
        method=method,
        alpha=nominal_alpha(votes, answers.given),
        warnings=warnings,
        classes=answers.classes.tolist(),
        probabilities=cells.expand(fit.posterior),
        components=components,
    )


def _choose(cells: Cells, posterior: Floats, first: Indices, must_keep: Mask) -> tuple[Indices, Floats, Mask]:
    """Each task's class, its probability, and whether another class is at least as likely."""
    tasks = np.arange(len(posterior))
    named = np.where(cells.candidates < cells.answers.n_classes, posterior, -1)
    place = named.argmax(axis=1)
    place[must_keep] = (cells.candidates[must_keep] == first[must_keep, None]).argmax(axis=1)
    confidence = posterior[tasks, place]
    n_as_likely = (named >= confidence[:, None] - _TIE) @ np.ones(named.shape[1])
    return cells.candidates[tasks, place], confidence, n_as_likely > 1


def _report_annotators(
    cells: Cells, fit: Fit, novice_below: float
) -> tuple[list[AnnotatorResult], tuple[str, ...]]:
    answers, votes = cells.answers, cells.answers.votes
    skill = estimate_skill(cells, fit.working_posterior)
    flags = judge_annotators(
        votes, skill.mean, skill.sd, novice_below=novice_below, gold=answers.has_gold, certainty=_CERTAINTY
    )
    rows = zip(
        votes.annotators.tolist(),
        np.bincount(votes.annotator).tolist(),
        skill.mean.tolist(),
        flags.verdicts,
        _confusions(cells, skill.counts),
        _component_skills(cells, fit),
        strict=True,
    )
    results = []
    for name, n_answers, mean, (status, interval, reason), confusion, by_component in rows:
        if status is AnnotatorStatus.NOVICE:
            reason = _describe_fault(confusion, mean, interval)
        results.append(
            AnnotatorResult(name, n_answers, mean, interval, status, reason, confusion, by_component)
        )
    return results, flags.warnings


def _confusions(cells: Cells, counts: Floats) -> Iterator[Confusion]:
    shown = np.flatnonzero((counts >= _LEAST_COUNT_SHOWN) & cells.is_named)
    classes = cells.answers.classes
    pairs = list(zip(classes[cells.true[shown]].tolist(), classes[cells.given[shown]].tolist(), strict=True))
    values = counts[shown].tolist()
    for start, end in pairwise(
        np.searchsorted(cells.matrix[shown], np.arange(cells.n_matrices + 1)).tolist()
    ):
        yield dict(zip(pairs[start:end], values[start:end], strict=True))


def _component_skills(cells: Cells, fit: Fit) -> list[dict[int, float]]:
    skills: list[dict[int, float]] = [{} for _ in range(cells.n_matrices)]
    if fit.components is not None:
        split = index_cells(cells.answers, fit.components.of_task, fit.components.count)
        skill = estimate_skill(split, fit.working_posterior)
        n_answers = np.bincount(split.matrix, skill.counts)
        for matrix in np.flatnonzero(n_answers >= _LEAST_ANSWERS_FOR_COMPONENT_SKILL).tolist():
            annotator, component = divmod(matrix, split.n_groups)
            skills[annotator][component] = float(skill.mean[matrix])
    return skills


def _describe_fault(confusion: Confusion, skill: float, interval: tuple[float, float]) -> str:
    by_true: dict[Any, float] = defaultdict(float)
    by_given: dict[Any, float] = defaultdict(float)
    for (true, given), count in confusion.items():
        by_true[true] += count
        by_given[given] += count
    mistakes = {(true, given): count for (true, given), count in confusion.items() if true != given}
    if not mistakes:
        return "gives classes that no colleague gives"
    favourite, total = max(by_given, key=by_given.__getitem__), sum(by_given.values())
    n_favourite = by_given[favourite]
    if n_favourite >= _NEARLY_ALWAYS * total and n_favourite > by_true[favourite]:
        return f"nearly always gives one label: {favourite!r} in {n_favourite / total:.0%} of answers"

    true, given = max(mistakes, key=mistakes.__getitem__)
    rate = mistakes[true, given] / by_true[true]
    rate_when_true = confusion.get((given, given), 0) / (by_true[given] + TINY)
    worst = f"gives {given!r} for {rate:.0%} of the tasks that are {true!r}"
    if interval[1] < 0 or (rate > 0.5 and rate_when_true < rate / 2):
        return f"systematically wrong: {worst}"
    return "answers are close to guessing" if skill < _GUESSING_SKILL else f"often wrong: {worst}"
