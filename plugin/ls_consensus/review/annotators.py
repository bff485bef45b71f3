"""Works out the evidence on each annotator."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from crowd_consensus.arrays import Floats
from ls_consensus.pipeline import Outcome
from ls_consensus.pipeline.summary import ControlSummary
from ls_consensus.review.control_rows import ControlRows
from ls_consensus.review.records import AnnotatorRecord, Confusion, Period, SkillRecord
from ls_consensus.review.timing import Timing

_CLASSES_SHOWN = 10
_FEWEST_PERIODS, _MOST_PERIODS = 3, 12
# With fewer answers, a period's skill is mostly noise.
_LEAST_PER_PERIOD = 15
# Where one class dominates, unrelated answers seldom differ, and a single slip would look like a collapse.
_LEAST_ROOM = 0.25


def annotator_records(
    outcome: Outcome, controls: Sequence[ControlRows], timing: Timing
) -> list[AnnotatorRecord]:
    skills: defaultdict[Any, dict[str, SkillRecord]] = defaultdict(dict)
    for rows in controls:
        for annotator, skill in _skills(rows, timing):
            skills[annotator][rows.control.name] = skill
    flagged = set(outcome.flagged)
    return [
        AnnotatorRecord(
            id=annotator,
            name=outcome.name_of(annotator),
            tasks=timing.tasks_by(annotator),
            median_seconds=timing.median_seconds(annotator),
            is_flagged=annotator in flagged,
            skills=by_control,
        )
        for annotator, by_control in skills.items()
    ]


def _skills(rows: ControlRows, timing: Timing) -> Iterator[tuple[Any, SkillRecord]]:
    tasks = rows.task_number[rows.votes.task]
    compared = rows.by_annotator(rows.is_compared, tasks)
    room = _room(ControlSummary.of(rows.control))
    for found in rows.control.annotators:
        annotator: Any = found.annotator
        own = compared[annotator]
        record = SkillRecord(
            answers=int(found.answers),
            skill=float(found.skill),
            interval=(float(found.interval[0]), float(found.interval[1])),
            status=found.status,
            reason=found.reason,
            confusion=_confusion(found.confusion, rows),
            component_skills={int(index): float(skill) for index, skill in found.component_skills.items()},
            periods=_periods(timing.moments(annotator, tasks[own]), rows.similarity[own], found.skill, room),
        )
        yield annotator, record


def _room(summary: ControlSummary) -> float:
    """How much unrelated answers differ, which is what separates a skill of 0 from one of 1."""
    if summary.agreement is None or summary.alpha is None or summary.alpha >= 1:
        return 1.0
    return min(max((1 - summary.agreement) / (1 - summary.alpha), _LEAST_ROOM), 1.0)


def _periods(moments: Floats, matches: Floats, skill: float, room: float) -> list[Period]:
    """The overall skill, moved in each period by how much better or worse it matched the consensus."""
    known = np.argsort(moments, kind="stable")[: np.isfinite(moments).sum()]
    moments, matches = moments[known], matches[known]
    n_periods = min(len(known) // _LEAST_PER_PERIOD, _MOST_PERIODS)
    if n_periods < _FEWEST_PERIODS or moments[0] == moments[-1]:
        return []
    edges = np.linspace(0, len(known), n_periods + 1).astype(int)
    sizes = np.diff(edges)
    change = np.add.reduceat(matches, edges[:-1]) / sizes - matches.mean()
    starts, ends, skills = moments[edges[:-1]], moments[edges[1:] - 1], np.clip(skill + change / room, -1, 1)
    return list(map(Period, starts.tolist(), ends.tolist(), sizes.tolist(), skills.tolist()))


def _confusion(expected: Mapping[tuple[Any, Any], float], rows: ControlRows) -> Confusion | None:
    """The matrix over all classes or, where there are many, over those most often mistaken."""
    if not expected:
        return None
    mistakes: Counter[Any] = Counter()
    for (true, given), answers in expected.items():
        for label in (true, given):
            mistakes[label] += round(answers) * (true != given)
    shown = sorted((label for label, _ in mistakes.most_common(_CLASSES_SHOWN)), key=_natural_order)
    position = {label: index for index, label in enumerate(shown)}
    matrix = [[0.0] * (len(shown) + 1) for _ in shown]
    for (true, given), answers in expected.items():
        if true in position:
            matrix[position[true]][position.get(given, -1)] += float(answers)
    return Confusion(list(map(rows.name_class, shown)), matrix)


def _natural_order(label: Any) -> tuple[float, str]:
    return (label if isinstance(label, int | float) else 0, str(label))
