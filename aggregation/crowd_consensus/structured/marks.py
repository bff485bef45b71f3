"""The regions of many answers as flat arrays, and the search for those that correspond."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.structured.kind import Geometry, Regions

Shapes: TypeAlias = NDArray[Any]
"""Geometries along the first axis: rows of numbers, or objects."""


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
        geometries, labels, items = zip(*regions, strict=True) if regions else ((), (), ())
        codes = {label_set: code for code, label_set in enumerate(sorted(set(labels)))}
        answer, position = expand(sizes)
        return Marks(
            geometries=geometries,
            task=expand(n_answers)[0][answer],
            answer=answer,
            position=position,
            item=np.array(items, np.intp),
            label=np.array([codes[label_set] for label_set in labels], np.intp),
            label_sets=list(codes),
            answer_starts=np.concatenate([[0], np.cumsum(n_answers)]),
            answer_sizes=sizes,
        )

    def __len__(self) -> int:
        return len(self.answer)

    def label_agreement(self, first: Indices, second: Indices) -> Floats:
        """For each pair of marks, the Dice coefficient of their labels; 1 if neither has any."""
        agreement = (self.label[first] == self.label[second]).astype(float)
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


def expand(counts: Indices) -> tuple[Indices, Indices]:
    """For runs of the given lengths laid end to end, each element's run and its place in that run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]


def touching_pairs(marks: Marks[Any], low: Floats, high: Floats) -> tuple[Indices, Indices]:
    """Marks of different answers on one item whose bounds, each (n_marks, n_axes), touch.

    A sweep along the first axis, so the cost follows the number of neighbours and not of all pairs.
    The pairs come in an order set by geometry, which makes ties independent of the order of answers.
    """
    sheet = marks.task * (marks.item.max(initial=0) + 1) + marks.item
    order = np.lexsort((marks.label, *high.T, *low.T[::-1], sheet))
    low, high, sheet, answer = low[order], high[order], sheet[order], marks.answer[order]
    # Complex numbers sort by their real part first, which keeps the search within a sheet.
    reach = np.searchsorted(sheet + 1j * low[:, 0], sheet + 1j * high[:, 0], side="right")
    first, step = expand(np.maximum(reach - np.arange(len(order)) - 1, 0))
    second = first + step + 1
    is_touching = answer[first] != answer[second]
    for start, end in zip(low.T[1:], high.T[1:], strict=True):
        is_touching &= (start[first] <= end[second]) & (start[second] <= end[first])
    return order[first[is_touching]], order[second[is_touching]]


def match_answers(marks: Marks[Any], links: Links, gain: Floats) -> Indices:
    """The links that pair the marks of every two answers one to one, taking the highest gain first."""
    row = marks.answer - marks.answer_starts[marks.task]
    n_rows = row.max(initial=0) + 1
    return match_greedily(
        links.first * n_rows + row[links.second], links.second * n_rows + row[links.first], gain
    )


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
