"""The difference between the predictions that Label Studio holds and those that it should hold."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import repeat
from math import isclose
from typing import Any, Self

from msgspec import structs

from ls_consensus.formats.tasks import CONSENSUS_VERSION, Prediction, Result, TaskId

SCORE_TOLERANCE = 0.05
"""Each update costs a request, so a score that moved by less is no change."""
_SHAPE_KEYS = {"x", "y", "width", "height", "radiusX", "radiusY", "points", "rotation"}
_SHAPE_TOLERANCE = 0.05
"""In percent of the image, or degrees: under one pixel in 2,000."""
_RANGE_TOLERANCE = 0.005
"""As a share of a time range's length."""


@dataclass
class Plan:
    create: list[Prediction] = field(default_factory=list)
    update: list[Prediction] = field(default_factory=list)
    """The new content, with the id of the prediction that it replaces."""
    withdraw: list[Prediction] = field(default_factory=list)
    unchanged: int = 0

    @classmethod
    def between(
        cls, wanted: Mapping[TaskId, Prediction], held: Iterable[Prediction], leave: Collection[TaskId] = ()
    ) -> Self:
        """Other models' predictions, and the tasks in `leave`, are never part of a plan."""
        ours: defaultdict[TaskId, list[Prediction]] = defaultdict(list)
        for prediction in sorted(held, key=lambda each: each.id or 0):
            if prediction.model_version == CONSENSUS_VERSION and prediction.task is not None:
                ours[prediction.task].append(prediction)

        plan = cls()
        for task, prediction in wanted.items():
            if task in leave:
                continue
            # The oldest stays: annotations that were copied from it point at its id.
            if task not in ours:
                plan.create.append(structs.replace(prediction, task=task))
            elif _is_same(prediction, ours[task][0]):
                plan.unchanged += 1
            else:
                plan.update.append(structs.replace(prediction, task=task, id=ours[task][0].id))
        for task, predictions in ours.items():
            if task not in leave:
                plan.withdraw += predictions[1:] if task in wanted else predictions
        return plan

    def __len__(self) -> int:
        return len(self.create) + len(self.update) + len(self.withdraw)


def _is_same(wanted: Prediction, held: Prediction) -> bool:
    if held.result is None or len(wanted.result or ()) != len(held.result):
        return False
    return _is_near(wanted.score, held.score) and all(map(_is_same_result, wanted.result or (), held.result))


def _is_same_result(wanted: Result, held: Result) -> bool:
    return (
        _is_near(wanted.score, held.score)
        and _without_wording(wanted.meta) == _without_wording(held.meta)
        and wanted.value.keys() == held.value.keys()
        and all(
            _is_same_value(value, held.value[key], _tolerance(key, wanted))
            for key, value in wanted.value.items()
        )
        and structs.replace(wanted, score=held.score, meta=held.meta, value=held.value) == held
    )


def _is_near(wanted: float | None, held: float | None) -> bool:
    return wanted == held or (
        wanted is not None and held is not None and abs(wanted - held) < SCORE_TOLERANCE
    )


def _tolerance(key: str, result: Result) -> float:
    """Merged geometry shifts a little with every new annotation. A shift that nobody can see is no change."""
    if key in _SHAPE_KEYS:
        return _SHAPE_TOLERANCE
    start, end = result.value.get("start"), result.value.get("end")
    is_time = key in ("start", "end") and isinstance(start, float) and isinstance(end, float)
    return _RANGE_TOLERANCE * abs(result.value["end"] - result.value["start"]) if is_time else 0.0


def _is_same_value(wanted: Any, held: Any, tolerance: float) -> bool:
    """Equal as JSON, where a tuple is a list and the last digits of a float depend on the database."""
    if wanted == held:
        return True
    if isinstance(wanted, dict) and isinstance(held, dict):
        return wanted.keys() == held.keys() and all(
            _is_same_value(wanted[key], held[key], tolerance) for key in wanted
        )
    if isinstance(wanted, list | tuple) and isinstance(held, list):
        return len(wanted) == len(held) and all(map(_is_same_value, wanted, held, repeat(tolerance)))
    are_numbers = isinstance(wanted, int | float) and isinstance(held, int | float)
    return (
        are_numbers
        and float in (type(wanted), type(held))
        and isclose(wanted, held, rel_tol=1e-15, abs_tol=tolerance)
    )


def _without_wording(meta: Any) -> Any:
    return {key: value for key, value in meta.items() if key != "text"} if isinstance(meta, dict) else meta
