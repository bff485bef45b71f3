"""The difference between the predictions that Label Studio holds and those that it should hold."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from math import isclose
from typing import Any, Self

from msgspec import structs

from ls_consensus.formats.tasks import CONSENSUS_VERSION, Prediction, Result, TaskId

SCORE_TOLERANCE = 0.05
"""Each update costs a request, so a score that moved by less is no change."""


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
        and _is_same_value(wanted.value, held.value)
        and structs.replace(wanted, score=held.score, meta=held.meta, value=held.value) == held
    )


def _is_near(wanted: float | None, held: float | None) -> bool:
    return wanted == held or (
        wanted is not None and held is not None and abs(wanted - held) < SCORE_TOLERANCE
    )


def _is_same_value(wanted: Any, held: Any) -> bool:
    """Equal as JSON, where a tuple is a list and the last digits of a float depend on the database."""
    if wanted == held:
        return True
    if isinstance(wanted, dict) and isinstance(held, dict):
        return wanted.keys() == held.keys() and all(_is_same_value(wanted[key], held[key]) for key in wanted)
    if isinstance(wanted, list | tuple) and isinstance(held, list):
        return len(wanted) == len(held) and all(map(_is_same_value, wanted, held))
    return isinstance(wanted, float) and isinstance(held, float) and isclose(wanted, held)


def _without_wording(meta: Any) -> Any:
    return {key: value for key, value in meta.items() if key != "text"} if isinstance(meta, dict) else meta
