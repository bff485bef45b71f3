"""How alike the answers are: per task, and over all tasks as Krippendorff's alpha.

Alpha is 1 minus the disagreement within tasks over the disagreement of any two answers. Tasks with one
annotator do not count. It is NaN where no task has two annotators or no two answers differ. Per-answer arrays
are in the order of `Votes`, and nothing here needs much more memory than the answers do.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.votes import Votes

_PairSums: TypeAlias = Callable[[Indices, NDArray[Any]], Floats]
"""Given each answer's group and value, each group's disagreement summed over its ordered pairs."""


def class_agreement(votes: Votes, label: Indices) -> Floats:
    """(n_tasks,): the share of pairs of annotators who gave the same class; 1 where there is one."""
    return 1 - _disagreement_by_task(votes, label, _count_unequal_pairs)


def pair_agreement(votes: Votes, similarity: Callable[[Indices, Indices], Floats]) -> Floats:
    """(n_tasks,): the mean similarity between annotators; 1 where there is one.

    `similarity` compares the answers at two equally long arrays of positions, pair by pair.
    """
    total, pairs = np.zeros((2, votes.n_tasks))
    first, end = np.arange(len(votes.task)), votes.bounds[votes.task + 1]
    for gap in range(1, np.diff(votes.bounds).max()):
        first = first[first + gap < end[first]]
        pair = first[votes.annotator[first] != votes.annotator[first + gap]]
        np.add.at(total, votes.task[pair], similarity(pair, pair + gap))
        np.add.at(pairs, votes.task[pair], 1.0)
    return np.where(pairs > 0, total / np.maximum(pairs, 1), 1.0)


def nominal_alpha(votes: Votes, label: Indices) -> float:
    """Alpha for classes without an order, given as non-negative codes."""
    return _alpha(votes, label, _count_unequal_pairs)


def ordinal_alpha(votes: Votes, value: NDArray[Any]) -> float:
    """Alpha for values of which only the order matters."""
    _, level = np.unique(value, return_inverse=True)
    count = np.bincount(level, votes.overlap[votes.task] > 1)
    # Krippendorff's ordinal distance is the squared difference of mid-ranks.
    return interval_alpha(votes, (count.cumsum() - count / 2)[level])


def interval_alpha(votes: Votes, value: NDArray[Any]) -> float:
    """Alpha for numbers, by squared differences."""
    return _alpha(votes, (value - np.median(value)) / (np.ptp(value) or 1), _sum_squared_differences)


def agreement_alpha(agreement: Floats, overlap: NDArray[Any], expected_disagreement: float) -> float:
    """Alpha for any kind of answer, from each task's mean similarity between annotators and their number.

    `expected_disagreement` is the mean of 1 - similarity over pairs of answers drawn regardless of task; a
    sample of such pairs will do.
    """
    return _from_disagreement(1 - agreement, overlap, expected_disagreement)


def _from_disagreement(observed: Floats, overlap: NDArray[Any], expected: float) -> float:
    paired = overlap > 1
    if not paired.any() or not expected > 0:
        return float("nan")
    return float(1 - np.average(observed[paired], weights=overlap[paired]) / expected)


def _alpha(votes: Votes, value: NDArray[Any], pair_sums: _PairSums) -> float:
    paired = value[votes.overlap[votes.task] > 1]
    if not len(paired) or paired.min() == paired.max():
        return float("nan")
    expected = pair_sums(np.zeros(len(paired), np.intp), paired)[0] / (len(paired) * (len(paired) - 1))
    return _from_disagreement(_disagreement_by_task(votes, value, pair_sums), votes.overlap, expected)


def _disagreement_by_task(votes: Votes, value: NDArray[Any], pair_sums: _PairSums) -> Floats:
    """(n_tasks,): the mean over pairs of answers by different annotators; 0 where there is no such pair."""
    total = pair_sums(votes.task, value)
    size = np.diff(votes.bounds)
    pairs = size * (size - 1.0)
    if len(votes.repeats):
        # A seat is one annotator on one task. Pairs within a seat do not count.
        shared = np.union1d(votes.repeats - 1, votes.repeats)
        opens_seat = np.isin(shared, votes.repeats, invert=True)
        seat, task_of_seat = opens_seat.cumsum() - 1, votes.task[shared[opens_seat]]
        seat_size = np.bincount(seat)
        pairs -= np.bincount(task_of_seat, seat_size * (seat_size - 1), votes.n_tasks)
        total -= np.bincount(task_of_seat, pair_sums(seat, value[shared]), votes.n_tasks)
    return np.where(pairs > 0, total / np.maximum(pairs, 1), 0.0)


def _count_unequal_pairs(group: Indices, label: NDArray[Any]) -> Floats:
    n_classes = int(label.max()) + 1
    cell, n_groups = group * n_classes + label, int(group.max()) + 1
    if n_groups * n_classes <= 2 * len(cell):
        # A table no larger than the answers is faster to fill than they are to sort.
        table = np.bincount(cell, minlength=n_groups * n_classes).reshape(n_groups, n_classes)
        return np.asarray(np.einsum("ij->i", table) ** 2 - np.einsum("ij,ij->i", table, table), float)
    cells, count = np.unique(cell, return_counts=True)
    equal_pairs = np.bincount(cells // n_classes, np.square(count, dtype=float))
    return np.asarray(np.square(np.bincount(group), dtype=float) - equal_pairs)


def _sum_squared_differences(group: Indices, value: NDArray[Any]) -> Floats:
    size = np.bincount(group)
    deviation = value - (np.bincount(group, value) / size)[group]
    return np.asarray(2 * size * np.bincount(group, deviation**2))
