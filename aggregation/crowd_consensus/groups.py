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


def paired(first: Indices, second: Indices) -> Indices:
    """Small numbers that are equal where both of two arrays of numbers are."""
    pair = first * (second.max(initial=0) + 1) + second
    return pair if pair.max(initial=0) < len(pair) else np.unique(pair, return_inverse=True)[1]


def sum_by(group: Indices, values: Floats, n_groups: int = 0) -> Floats:
    """Sum (n,) or (n, k) values within each group."""
    if values.ndim > 1:
        return np.array([np.bincount(group, column, n_groups) for column in values.T], float).T
    return np.bincount(group, values, n_groups).astype(float, copy=False)


def best_of_each(group: Indices, score: Floats) -> Indices:
    """The position of the highest score in each group that occurs, in order. The first wins a tie."""
    order = np.argsort(group, kind="stable")
    group, score = group[order], score[order].round(9)
    starts = np.flatnonzero(np.diff(group, prepend=-1))
    best = np.flatnonzero(
        score == np.repeat(np.maximum.reduceat(score, starts), np.diff(starts, append=len(group)))
    )
    return order[best[np.flatnonzero(np.diff(group[best], prepend=-1))]]


def expand(counts: Indices) -> tuple[Indices, Indices]:
    """For runs of the given lengths laid end to end, each element's run and its place in that run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]
