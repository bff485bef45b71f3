"""What a fit says of each annotator: skill, status, confusions, and what a novice does wrong."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.classification.cells import Cells, index_cells
from crowd_consensus.classification.em import TINY, Fit
from crowd_consensus.classification.skill import LEAST_ANSWERS, Skill, estimate_skill
from crowd_consensus.flags import judge_annotators
from crowd_consensus.result import AnnotatorResult, AnnotatorStatus
from crowd_consensus.votes import factorize

# Everybody has a say in the posterior that they are measured against, so a low skill is rarely too low.
_CERTAINTY = 0.7
_LEAST_COUNT_SHOWN = 0.005
# What counts, in the wording of a reason, as nearly always and as hardly any skill.
_NEARLY_ALWAYS = 0.9
_GUESSING_SKILL = 0.2


def report_annotators(
    cells: Cells, fit: Fit, novice_below: float
) -> tuple[list[AnnotatorResult], tuple[str, ...]]:
    """Return each annotator's result, and the warnings about the crowd."""
    answers, votes = cells.answers, cells.answers.votes
    skill = estimate_skill(cells, fit.working_posterior)
    verdicts, warnings = judge_annotators(
        votes, skill.mean, skill.sd, novice_below=novice_below, gold=answers.has_gold, certainty=_CERTAINTY
    )
    columns = zip(
        votes.annotators.tolist(),
        np.bincount(votes.annotator).tolist(),
        skill.mean.tolist(),
        verdicts,
        _faults(cells, skill),
        _confusions(cells, skill.counts),
        _component_skills(cells, fit),
        strict=True,
    )
    results = []
    for name, n_answers, mean, (status, interval, doubt), fault, confusion, by_component in columns:
        reason = fault if status is AnnotatorStatus.NOVICE else doubt
        results.append(
            AnnotatorResult(name, n_answers, mean, interval, status, reason, confusion, by_component)
        )
    return results, warnings


def _confusions(cells: Cells, counts: Floats) -> Iterator[dict[tuple[Any, Any], float]]:
    shown = np.flatnonzero((counts >= _LEAST_COUNT_SHOWN) & cells.is_named)
    classes = cells.answers.classes
    # Annotators share the keys of their dictionaries, which saves most of the time and memory.
    pairs, pair = factorize(cells.true[shown] * len(classes) + cells.given[shown], "label")
    true, given = (classes[codes].tolist() for codes in np.divmod(pairs, len(classes)))
    keys = np.fromiter(zip(true, given, strict=True), object, len(pairs))[pair].tolist()
    values = counts[shown].tolist()
    bounds = np.searchsorted(cells.matrix[shown], np.arange(cells.n_matrices + 1)).tolist()
    for start, end in pairwise(bounds):
        yield dict(zip(keys[start:end], values[start:end], strict=True))


def _component_skills(cells: Cells, fit: Fit) -> list[dict[int, float]]:
    skills: list[dict[int, float]] = [{} for _ in range(cells.n_matrices)]
    if fit.components is not None:
        split = index_cells(cells.answers, fit.components.of_task, fit.components.count)
        skill = estimate_skill(split, fit.working_posterior)
        n_answers = np.bincount(split.matrix, skill.counts)
        for matrix in np.flatnonzero(n_answers >= LEAST_ANSWERS).tolist():
            annotator, component = divmod(matrix, split.n_groups)
            skills[annotator][component] = float(skill.mean[matrix])
    return skills


def _faults(cells: Cells, skill: Skill) -> Iterator[str]:
    """Each annotator's main fault, in words that are apt if they are a novice."""
    classes, everyone = cells.answers.classes.tolist(), np.arange(cells.n_matrices)
    size, given = cells.sum_rows(skill.counts) + TINY, cells.sum_columns(skill.counts)
    favourite = given.argmax(axis=1)
    favourite_share = given[everyone, favourite] / size.sum(axis=1)
    is_constant = (favourite_share >= _NEARLY_ALWAYS) & (given > size)[everyone, favourite]

    mistakes = skill.counts * (cells.is_named & ~cells.is_right)
    starts = np.searchsorted(cells.matrix, everyone)
    largest = np.flatnonzero(mistakes == np.maximum.reduceat(mistakes, starts)[cells.matrix])
    worst = largest[np.searchsorted(largest, starts)]
    rate = mistakes[worst] / cells.at_row(size)[worst]
    rate_when_right = cells.at_column(cells.sum_rows(skill.counts * cells.is_right) / size)[worst]
    is_systematic = (skill.mean + 2 * skill.sd < 0) | (rate > np.maximum(0.5, 2 * rate_when_right))

    for index, cell in enumerate(worst.tolist()):
        if is_constant[index]:
            label = classes[favourite[index]]
            yield f"nearly always gives one label: {label!r} in {favourite_share[index]:.0%} of answers"
        elif rate[index] == 0 or (skill.mean[index] < _GUESSING_SKILL and not is_systematic[index]):
            yield "answers are close to guessing"
        else:
            how = "systematically" if is_systematic[index] else "often"
            yield (
                f"{how} wrong: gives {classes[cells.given[cell]]!r} "
                f"for {rate[index]:.0%} of the tasks that are {classes[cells.true[cell]]!r}"
            )
