"""Who answered which task, as dense indices in an order that does not depend on the input's."""

from collections.abc import Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from crowd_consensus.arrays import Column, Floats, Indices
from crowd_consensus.groups import sum_by

Scalar = TypeVar("Scalar", bound=np.generic)


def factorize(values: Column, name: str) -> tuple[NDArray[Any], Indices]:
    """Return the distinct values, sorted, and the position of each value among them."""
    if getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{name} has {np.ndim(values)} dimensions. Pass a single column.")
    if getattr(values, "dtype", np.dtype(object)).kind in "biuf":
        distinct, codes = _factorize_numbers(np.asarray(values))
        is_missing = (distinct != distinct).any()
    else:
        items = values.tolist() if hasattr(values, "tolist") else values
        try:
            plain = (value.item() if isinstance(value, np.generic) else value for value in set(items))
        except TypeError as error:
            raise ValueError(f"{name} must hold single values such as texts or numbers: {error}.") from None
        ordered = sorted(plain, key=_sort_key)
        position = {value: index for index, value in enumerate(ordered)}
        codes = np.fromiter(map(position.__getitem__, items), np.intp, len(items))
        # NumPy would round integers beyond 64 signed bits, such as hashes, to floats.
        types = {type(value) for value in ordered}
        is_plain = types in ({float}, {bool}) or (types == {int} and ordered[-1] < 2**63)
        distinct = np.array(ordered) if is_plain else np.fromiter(ordered, object, len(ordered))
        # NaN is unequal to itself, and pandas' NA will not say.
        is_missing = any(value is None or (value == value) is not True for value in ordered)
    if is_missing:
        raise ValueError(f"{name} has missing values. Drop those rows before fitting.")
    return distinct, codes


def _sort_key(value: Any) -> tuple[str, Any]:
    """Ids of mixed types have no common order, so each type is sorted on its own, also within tuples."""
    return type(value).__name__, tuple(map(_sort_key, value)) if isinstance(value, tuple) else value


def _factorize_numbers(values: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """Integers in a narrow range, as most ids are, need a table and no sorting."""
    if values.dtype.kind == "i" and len(values) and int(values.max()) - int(values.min()) < 4 * len(values):
        offsets = np.subtract(values, values.min(), dtype=np.intp)
        occurs = np.zeros(offsets.max() + 1, bool)
        occurs[offsets] = True
        distinct = (np.flatnonzero(occurs) + values.min()).astype(values.dtype)
        return distinct, offsets if occurs.all() else (occurs.cumsum() - 1)[offsets]
    return np.unique(values, return_inverse=True)


def _sort_pairs(first: Indices, second: Indices) -> tuple[Indices, Indices, Indices]:
    """Both arrays sorted by `first` and then `second`, and the stable order that does it."""
    first_bits, second_bits, row_bits = (
        int(top).bit_length() for top in (first.max(), second.max(), len(first))
    )
    if first_bits + second_bits + row_bits > 63:
        order = np.lexsort((second, first))
        return first[order], second[order], order
    # Sorting values is several times faster than sorting indices, so the row rides in the low bits.
    keys = first << second_bits
    keys |= second
    keys <<= row_bits
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & ((1 << row_bits) - 1)
    keys >>= row_bits
    return keys >> second_bits, keys & ((1 << second_bits) - 1), order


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
        return cls(tasks, annotators, *_sort_pairs(task_codes, annotator_codes))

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
    def repeats(self) -> Indices:
        """The entries that have the task and annotator of the entry before them."""
        return 1 + np.flatnonzero(
            (self.task[1:] == self.task[:-1]) & (self.annotator[1:] == self.annotator[:-1])
        )

    @cached_property
    def overlap(self) -> Indices:
        """(n_tasks,): how many different annotators answered each task."""
        return np.diff(self.bounds) - np.bincount(self.task[self.repeats], minlength=self.n_tasks)

    def weights(self, sample_weight: Column | None) -> Floats:
        """(n_answers,): the caller's sample weights, checked and sorted. They are 1 by default."""
        if sample_weight is None:
            return np.ones(len(self.row))
        weight = np.asarray(sample_weight, float)
        if weight.shape != self.row.shape or not ((weight >= 0) & (weight <= 1)).all():
            raise ValueError(f"sample_weight must hold {len(self.row)} numbers from 0 to 1, one per answer.")
        return weight[self.row]

    def sum_by_task(self, values: NDArray[Any]) -> Floats:
        return sum_by(self.task, values, self.n_tasks)

    def sum_by_annotator(self, values: NDArray[Any]) -> Floats:
        return sum_by(self.annotator, values, self.n_annotators)

    def in_input_order(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        """Undo the sorting of a per-answer array."""
        restored = np.empty_like(values)
        restored[self.row] = values
        return restored
