"""An outcome as plain rows, from which every output format is written."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from crowd_consensus import AnnotatorStatus, TaskStatus
from ls_consensus.formats.tasks import AnnotatorId, Json, Result, TaskId
from ls_consensus.pipeline.outcome import ControlOutcome, Outcome

LABEL_SEPARATOR = "|"
"""Joins the labels of a multiple choice in a table's cell."""
DIGITS = 4
# With 1,000 classes, the probabilities of all would outweigh everything else.
_LIKELIEST_CLASSES = 20


class Row(Struct, gc=False):
    """One task. If it has no answer, it has no status, confidence or agreement."""

    id: TaskId
    data: Json
    result: list[Result]
    consensus: dict[str, str]
    """By control: a label, a number or a text as it reads, and anything else as JSON."""
    confidence: float | None
    agreement: float | None
    status: TaskStatus | None
    annotators: int
    probabilities: dict[str, dict[str, float]]
    """By control and class."""


class AnnotatorRow(Struct):
    """One annotator on one control. `low` and `high` bound the skill."""

    annotator: AnnotatorId
    control: str
    answers: int
    skill: float
    status: AnnotatorStatus
    low: float
    high: float
    reason: str
    name: str


@dataclass(frozen=True)
class Selection:
    """Which tasks to write. By default all, even those without an answer."""

    min_confidence: float | None = None
    statuses: Collection[str] = ()

    def keeps(self, row: Row) -> bool:
        if self.min_confidence and (row.confidence or 0) < self.min_confidence:
            return False
        return not self.statuses or row.status in self.statuses


def rows_of(outcome: Outcome, *, with_columns: bool = True) -> Iterator[Row]:
    """A row for each task. Label Studio's own formats have no columns, and need not wait for them."""
    classified = [
        _Probabilities(control)
        for control in outcome.controls
        if with_columns and control.consensus.probabilities is not None
    ]
    for task in outcome.tasks:
        consensus = _by_control(task.result) if with_columns else {}
        yield Row(
            task.id,
            task.data,
            task.result,
            consensus,
            round(task.confidence, DIGITS) if task.status else None,
            round(task.agreement, DIGITS) if task.status else None,
            task.status,
            task.annotators,
            {each.name: found for each in classified if (found := each.of(task.id))},
        )


def annotator_rows(outcome: Outcome) -> Iterator[AnnotatorRow]:
    """Control by control, worst first."""
    for control in outcome.controls:
        for found in control.annotators:
            annotator: Any = found.annotator
            skill, low, high = (round(float(value), 3) for value in (found.skill, *found.interval))
            name = outcome.name_of(annotator)
            yield AnnotatorRow(
                annotator, control.name, found.answers, skill, found.status, low, high, found.reason, name
            )


class _Probabilities:
    def __init__(self, control: ControlOutcome) -> None:
        self.name = control.name
        self._classes = list(map(_option_text, control.consensus.classes))
        self._table = np.asarray(control.consensus.probabilities)
        self._position = {task: index for index, task in enumerate(control.consensus.tasks.tolist())}

    def of(self, task: TaskId) -> dict[str, float]:
        if task not in self._position:
            return {}
        values = self._table[self._position[task]].astype(float).round(DIGITS)
        if len(values) <= _LIKELIEST_CLASSES:
            return dict(zip(self._classes, values.tolist(), strict=True))
        likeliest = np.argsort(-values, kind="stable")[:_LIKELIEST_CLASSES].tolist()
        return {self._classes[index]: float(values[index]) for index in likeliest if values[index]}


def _by_control(results: Sequence[Result]) -> dict[str, str]:
    grouped: dict[str, list[Result]] = {}
    for result in results:
        grouped.setdefault(result.from_name or "relations", []).append(result)
    return {control: _text(its_results) for control, its_results in grouped.items()}


def _text(results: Sequence[Result]) -> str:
    if len(results) == 1 and results[0].item_index is None:
        match list(results[0].value.items()):
            case [("choices" | "taxonomy", list(options))]:
                return LABEL_SEPARATOR.join(map(_option_text, options))
            case [("text", list(entries))]:
                return "\n".join(entries)
            case [("rating" | "number" | "datetime" | "selected", value)]:
                return str(value)
    return msgspec.json.encode(list(map(_region, results))).decode()


def _region(result: Result) -> Json:
    """The value with the fields that place it, much as in Label Studio's own CSV."""
    fields = msgspec.to_builtins(result)
    unwanted = ("value", "from_name", "to_name", "type", "meta")
    return {**result.value, **{name: value for name, value in fields.items() if name not in unwanted}}


def _option_text(option: Any) -> str:
    return " / ".join(map(str, option)) if isinstance(option, list | tuple) else str(option)
