"""Align the features that a caller passes with the tasks of a fit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowd_consensus.aggregator import Features
from crowd_consensus.arrays import Floats
from crowd_consensus.classification.features.task_features import TaskFeatures
from crowd_consensus.classification.features.terms import count_terms

# Standard deviations. One wild value must not decide every distance.
_OUTLIER = 5


class ReusableFeatures(list[Any]):
    """Features for several fits in a row. Fits on the same tasks share the work of preparing them."""

    def __init__(self, features: Features | None) -> None:
        super().__init__(_as_sets(features))
        self._last: tuple[NDArray[Any], TaskFeatures | None] | None = None

    def read(self, tasks: NDArray[Any]) -> TaskFeatures | None:
        if self._last is None or not np.array_equal(self._last[0], tasks):
            self._last = tasks, _read_sets(self, tasks)
        return self._last[1]


def read_features(features: Features | None, tasks: NDArray[Any]) -> TaskFeatures | None:
    """Return None if nothing in the features tells one task from another."""
    return (features if isinstance(features, ReusableFeatures) else ReusableFeatures(features)).read(tasks)


def _as_sets(features: Features | None) -> list[Any]:
    if features is None:
        return []
    if isinstance(features, list | tuple) and all(map(_is_keyed, features)):
        return list(features)
    return [features]


def _is_keyed(features: object) -> bool:
    return isinstance(features, Mapping) or hasattr(features, "reindex")


def _read_sets(sets: list[Any], tasks: NDArray[Any]) -> TaskFeatures | None:
    columns = [column for features in sets for column in _align(features, tasks)]
    texts = [column for column in columns if _holds_text(column)]
    try:
        matrices = [_as_matrix(column) for column in columns if not _holds_text(column)]
    except (TypeError, ValueError) as error:
        raise ValueError(f"Each task's features must be a text or a vector of numbers: {error}") from error
    vectors = [matrix for matrix in map(_standardize, matrices) if matrix.size]
    joined = [" ".join(part for part in parts if isinstance(part, str)) for parts in zip(*texts, strict=True)]
    terms = count_terms(joined) if len(set(joined)) > 1 else None
    return TaskFeatures(tasks, terms, vectors) if terms or vectors else None


def _align(features: Any, tasks: NDArray[Any]) -> list[Any]:
    """One or more columns with an entry per task."""
    if isinstance(features, Mapping):
        return [[features.get(task) for task in tasks.tolist()]]
    if hasattr(features, "reindex"):
        return _align_table(features, tasks)
    aligned = features.toarray() if hasattr(features, "toarray") else features
    if len(aligned) != len(tasks):
        raise ValueError(
            f"Got features for {len(aligned)} tasks, but {len(tasks)} were answered. "
            "Pass one entry per task, in the order of the sorted ids, or a mapping from task id."
        )
    return [aligned]


def _align_table(features: Any, tasks: NDArray[Any]) -> list[Any]:
    """The columns of a pandas Series or DataFrame. Its numbers together are one vector."""
    index = features.index
    if not index.is_unique:
        raise ValueError("The index of features repeats a task. Pass one row per task.")
    n_found = index.isin(tasks).sum()
    counts_rows = index.tolist() == list(range(len(tasks)))
    if n_found == 0 or (counts_rows and n_found < len(tasks)):
        raise ValueError("The index of features does not hold the task ids. Index it by task.")
    table = features.reindex(tasks)
    if table.ndim == 1:
        return [table.tolist()]
    numbers = table.select_dtypes(["number", "bool"])
    others = table.drop(columns=numbers.columns)
    return [numbers.to_numpy(float, na_value=np.nan), *(column.tolist() for _, column in others.items())]


def _holds_text(column: Sequence[Any]) -> bool:
    return any(isinstance(entry, str) for entry in column)


def _as_matrix(column: Any) -> Floats:
    """(n_tasks, n_dimensions), with NaN for vectors that are missing or not of the usual length."""
    if isinstance(column, np.ndarray) and column.dtype != object:
        return column.reshape(len(column), -1).astype(float)
    rows = [[entry] if isinstance(entry, Number) else () if entry is None else entry for entry in column]
    lengths = Counter(len(row) for row in rows if len(row))
    matrix = np.full((len(rows), max(lengths, key=lengths.__getitem__, default=0)), np.nan)
    for index, row in enumerate(rows):
        if len(row) == matrix.shape[1]:
            matrix[index] = row
    return matrix


def _standardize(matrix: Floats) -> Floats:
    """Drop the columns that do not vary, and put the mean in place of what is missing."""
    is_known = np.isfinite(matrix)
    values = np.where(is_known, matrix, 0)
    values /= np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)
    n_known = np.maximum(is_known.sum(axis=0), 1)
    values -= values.sum(axis=0) / n_known
    values *= is_known
    sd = np.sqrt(np.einsum("ij,ij->j", values, values) / n_known)
    varies = sd > np.finfo(np.float32).eps
    return np.asarray(np.clip(values[:, varies] / sd[varies], -_OUTLIER, _OUTLIER))
