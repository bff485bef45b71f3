"""Who answered which task, as dense indices in an order that does not depend on the input's."""

from collections.abc import Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from crowd_consensus.arrays import Column, Floats, Indices

Scalar = TypeVar("Scalar", bound=np.generic)


def factorize(values: Column, name: str) -> tuple[NDArray[Any], Indices]:
    """Return the distinct values, sorted, and the position of each value among them."""
    if getattr(values, "dtype", np.dtype(object)).kind in "biuf":
        distinct, codes = np.unique(np.asarray(values), return_inverse=True)
    else:
        items = values.tolist() if hasattr(values, "tolist") else values
        # Ids of mixed types have no common order, so each type is sorted on its own.
        ordered = sorted(set(items), key=lambda value: (type(value).__name__, value))
        position = {value: index for index, value in enumerate(ordered)}
        codes = np.fromiter(map(position.__getitem__, items), np.intp, len(items))
        is_plain = {type(value) for value in ordered} in ({int}, {float}, {bool})
        distinct = np.array(ordered) if is_plain else np.fromiter(ordered, object, len(ordered))
    if any(value is None or value != value for value in distinct.tolist()):
        raise ValueError(f"{name} has missing values. Drop those rows before fitting.")
    return distinct, codes


@dataclass(frozen=True)
class Votes:
    """One entry per answer, sorted by task and then annotator."""

    tasks: NDArray[Any]
    """(n_tasks,) ids, sorted."""
    annotators: NDArray[Any]
    """(n_annotators,) ids, sorted."""
    task: Indices
    """(n_answers,) positions in `tasks`."""
    annotator: Indices
    """(n_answers,) positions in `annotators`."""
    row: Indices
    """(n_answers,) rows of the caller's sequences."""

    @classmethod
    def index(cls, task: Column, annotator: Column, answer: Sized) -> Self:
        if not len(task) == len(annotator) == len(answer):
            raise ValueError(
                f"Got {len(task)} tasks, {len(annotator)} annotators and {len(answer)} answers. "
                "Pass three sequences of equal length, with one entry per answer."
            )
        if not len(task):
            raise ValueError("There are no answers to aggregate. Pass at least one.")
        tasks, task_codes = factorize(task, "task")
        annotators, annotator_codes = factorize(annotator, "annotator")
        row = np.argsort(task_codes * len(annotators) + annotator_codes, kind="stable")
        return cls(tasks, annotators, task_codes[row], annotator_codes[row], row)

    @property
    def n_tasks(self) -> int:
        return len(self.tasks)

    @property
    def n_annotators(self) -> int:
        return len(self.annotators)

    @cached_property
    def bounds(self) -> Indices:
        """(n_tasks + 1,): task `i` has the entries `bounds[i]:bounds[i + 1]`."""
        return np.concatenate([[0], np.bincount(self.task, minlength=self.n_tasks).cumsum()])

    @cached_property
    def overlap(self) -> Indices:
        """(n_tasks,): how many different annotators answered each task."""
        is_first = np.ones(len(self.task), bool)
        is_first[1:] = (np.diff(self.task) != 0) | (np.diff(self.annotator) != 0)
        return np.bincount(self.task[is_first], minlength=self.n_tasks)

    def sum_by_task(self, values: NDArray[Any]) -> Floats:
        return np.bincount(self.task, values, self.n_tasks).astype(float, copy=False)

    def sum_by_annotator(self, values: NDArray[Any]) -> Floats:
        return np.bincount(self.annotator, values, self.n_annotators).astype(float, copy=False)

    def in_input_order(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        """Undo the sorting of a per-answer array."""
        restored = np.empty_like(values)
        restored[self.row] = values
        return restored
