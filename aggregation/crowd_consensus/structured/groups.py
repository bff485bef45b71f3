"""Array operations on values that fall into numbered groups."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import count
from typing import TypeVar

import numpy as np

from crowd_consensus.arrays import Floats, Indices

Value = TypeVar("Value", bound=Hashable)


def numbered(values: Iterable[Value]) -> tuple[list[Value], Indices]:
    """The distinct values in order of appearance, and the position of each value among them."""
    numbers: dict[Value, int] = defaultdict(count().__next__)
    positions = np.fromiter(map(numbers.__getitem__, values), np.intp)
    return list(numbers), positions


def distinct(*columns: Indices) -> tuple[Indices, Indices]:
    """Number the distinct rows in sorted order. Returns a row for each number, and each row's number."""
    order = np.lexsort(columns[::-1])
    is_new = np.ones(len(order), bool)
    is_new[1:] = np.any([np.diff(column[order]) != 0 for column in columns], axis=0)
    number = np.empty_like(order)
    number[order] = is_new.cumsum() - 1
    return order[is_new], number


def sum_by(group: Indices, values: Floats, n_groups: int = 0) -> Floats:
    return np.bincount(group, values, n_groups).astype(float, copy=False)


def best_of_each(group: Indices, score: Floats) -> Indices:
    """The position of the highest score in each run of equal groups. The first wins a tie."""
    starts = np.flatnonzero(np.diff(group, prepend=-1))
    score = score.round(9)
    best = np.flatnonzero(
        score == np.repeat(np.maximum.reduceat(score, starts), np.diff(starts, append=len(group)))
    )
    return best[np.flatnonzero(np.diff(group[best], prepend=-1))]
