"""The regions of many answers as flat arrays, and the search for those that correspond."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.groups import expand
from crowd_consensus.structured.kind import Geometry, Regions

Shapes: TypeAlias = NDArray[Any]
"""Geometries along the first axis: rows of numbers, or objects."""

_SWEEP_BATCH = 2**15
"""Candidate pairs are sifted this many at a time, which bounds the memory and stays in the CPU's cache."""


@dataclass(frozen=True)
class Marks(Generic[Geometry]):
    """Every region that was drawn in a batch of tasks, in the order given."""

    geometries: Sequence[Geometry]
    task: Indices
    answer: Indices
    """Positions among the answers of all tasks."""
    position: Indices
    """Positions within the answer."""
    item: Indices
    label: Indices
    """Positions in `label_sets`."""
    label_sets: Sequence[tuple[str, ...]]
    """Sorted."""
    answer_starts: Indices
    """(n_tasks + 1,) where each task's answers begin."""
    answer_sizes: Indices
    """(n_answers,) numbers of regions."""

    @staticmethod
    def of(tasks: Sequence[Sequence[Regions[Geometry]]]) -> "Marks[Geometry]":
        """Flatten the answers of each task."""
        n_answers = np.array([len(answers) for answers in tasks], np.intp)
        sizes = np.array([len(answer) for answers in tasks for answer in answers], np.intp)
        regions = [region for answers in tasks for answer in answers for region in answer]
        labels = [region.labels for region in regions]
        codes = {label_set: code for code, label_set in enumerate(sorted(set(labels)))}
        answer, position = expand(sizes)
        return Marks(
            geometries=[region.geometry for region in regions],
            task=expand(n_answers)[0][answer],
            answer=answer,
            position=position,
            item=np.array([region.item for region in regions], np.intp),
            label=np.array([codes[label_set] for label_set in labels], np.intp),
            label_sets=list(codes),
            answer_starts=np.concatenate([[0], np.cumsum(n_answers)]),
            answer_sizes=sizes,
        )

    def __len__(self) -> int:
        return len(self.answer)

    @cached_property
    def row(self) -> Indices:
        """The position of each mark's answer within its task."""
        return self.answer - self.answer_starts[self.task]

    def label_agreement(self, first: Indices, second: Indices) -> Floats:
        """For each pair of marks, the Dice coefficient of their labels; 1 if neither has any."""
        agreement: Floats = (self.label[first] == self.label[second]).astype(float)
        is_multiple = np.array([len(labels) > 1 for labels in self.label_sets], bool)[self.label]
        for pair in np.flatnonzero((agreement == 0) & (is_multiple[first] | is_multiple[second])):
            ours, theirs = (set(self.label_sets[self.label[side[pair]]]) for side in (first, second))
            agreement[pair] = 2 * len(ours & theirs) / (len(ours) + len(theirs))
        return agreement


class Links(NamedTuple):
    """Pairs of marks from different answers to one task."""

    first: Indices
    second: Indices
    overlap: Floats

    def take(self, which: Indices | Mask) -> "Links":
        """The chosen links."""
        return Links(self.first[which], self.second[which], self.overlap[which])


class Scene(NamedTuple, Generic[Geometry]):
    """The marks of a batch of tasks, with their shapes and the links between those that overlap."""

    marks: Marks[Geometry]
    shapes: Shapes
    links: Links


def touching_pairs(marks: Marks[Any], low: Floats, high: Floats, side: Indices) -> tuple[Indices, Indices]:
    """Marks on one item, and on different sides, whose (n_marks, n_axes) bounds touch.

    A sweep along the first axis, so the cost follows the number of neighbours and not of all pairs.
    The pairs come in an order set by geometry, which makes ties independent of the order of answers.
    """
    sheet = marks.task * (marks.item.max() - marks.item.min() + 1) + marks.item
    order = np.lexsort((marks.label, *high.T, *low.T[::-1], sheet))
    starts, ends, sheet, side = low[order].T.copy(), high[order].T.copy(), sheet[order], side[order]
    # Complex numbers sort by their real part first, which keeps the search within a sheet.
    reach = np.searchsorted(sheet + 1j * starts[0], sheet + 1j * ends[0], side="right")
    n_ahead = np.maximum(reach - np.arange(len(order)) - 1, 0)
    batch_starts = np.flatnonzero(np.diff(np.cumsum(n_ahead) // _SWEEP_BATCH)) + 1
    firsts, seconds = [], []
    for batch in np.split(np.arange(len(order)), batch_starts):
        counts = n_ahead[batch]
        second = np.arange(counts.sum()) + np.repeat(batch + 1 - (np.cumsum(counts) - counts), counts)
        # The last axis rules out most pairs, so it goes first and in the quickest way.
        is_near = np.repeat(starts[-1, batch], counts) <= ends[-1].take(second)
        is_near &= np.repeat(ends[-1, batch], counts) >= starts[-1].take(second)
        near = np.flatnonzero(is_near)
        first, second = np.repeat(batch, counts).take(near), second.take(near)
        is_touching = side[first] != side[second]
        for start, end in zip(starts[1:-1], ends[1:-1], strict=True):
            is_touching &= (start[first] <= end[second]) & (start[second] <= end[first])
        firsts.append(order.take(first.compress(is_touching)))
        seconds.append(order.take(second.compress(is_touching)))
    return np.concatenate(firsts), np.concatenate(seconds)


def match_answers(marks: Marks[Any], links: Links, gain: Floats) -> Indices:
    """The links that pair the marks of every two answers one to one, taking the highest gain first."""
    # A mark has one node for each answer to its task.
    n_nodes = np.diff(marks.answer_starts)[marks.task]
    node, first, second = np.cumsum(n_nodes) - n_nodes, links.first, links.second
    return match_greedily(node[first] + marks.row[second], node[second] + marks.row[first], gain)


def match_greedily(first: Indices, second: Indices, gain: Floats) -> Indices:
    """Positions of the pairs of nodes that a greedy matching takes. The earlier pair wins a tie.

    Each round takes all pairs that are the best of both their nodes, which is what taking them one by
    one would give.
    """
    n_nodes = max(first.max(initial=0), second.max(initial=0)) + 1
    best_gain, best_pair = np.zeros(n_nodes), np.zeros(n_nodes, np.intp)
    is_taken = np.zeros(n_nodes, bool)
    pairs = np.flatnonzero(gain > 0)
    taken = [pairs[:0]]
    while len(pairs):
        nodes, gains = np.concatenate([first[pairs], second[pairs]]), np.tile(gain[pairs], 2)
        best_gain[nodes], best_pair[nodes] = 0, len(gain)
        np.maximum.at(best_gain, nodes, gains)
        np.minimum.at(best_pair, nodes, np.where(gains == best_gain[nodes], np.tile(pairs, 2), len(gain)))
        winners = pairs[(best_pair[first[pairs]] == pairs) & (best_pair[second[pairs]] == pairs)]
        is_taken[first[winners]] = is_taken[second[winners]] = True
        taken.append(winners)
        pairs = pairs[~(is_taken[first[pairs]] | is_taken[second[pairs]])]
    return np.concatenate(taken)
