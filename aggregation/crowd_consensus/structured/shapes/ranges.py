"""Ranges of time, compared by intersection over union. An instant is compared with others like a click."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from itertools import compress, pairwise
from typing import NamedTuple, Self

import numpy as np

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.structured.kind import Fused, Panel, Region, Regions
from crowd_consensus.structured.marks import Shapes
from crowd_consensus.structured.shapes.boxes import share_of_union
from crowd_consensus.structured.shapes.clusters import Clusters
from crowd_consensus.structured.shapes.fusion import ShapeKind
from crowd_consensus.structured.shapes.placement import fuse_coordinates
from crowd_consensus.structured.shapes.points import REACH_IN_GAPS, Point, usual_gap


class Range(NamedTuple):
    """In any unit of time. It is an instant if `start` equals `end`."""

    start: float
    end: float


class RangeKind(ShapeKind[Range]):
    """Answers made of ranges in audio, video or a time series."""

    reach = 1.0
    """The time at which the overlap of two instants falls to 0."""

    def adapted_to(self, answers: Sequence[Sequence[Regions[Range]]]) -> Self:
        scaled = copy(self)
        if gap := usual_gap([list(map(_instants, task)) for task in answers]):
            scaled.reach = REACH_IN_GAPS * gap
        return super(RangeKind, scaled).adapted_to(answers)

    def bounds(self, shapes: Shapes) -> tuple[Floats, Floats]:
        start, end = shapes[:, :1], shapes[:, 1:]
        margin = (start == end) * self.reach / 2
        return start - margin, end + margin

    def overlaps(self, first: Shapes, second: Shapes) -> Floats:
        lengths = first[:, 1] - first[:, 0], second[:, 1] - second[:, 0]
        shared = np.minimum(first[:, 1], second[:, 1]) - np.maximum(first[:, 0], second[:, 0])
        nearness = np.maximum(1 - np.abs(first[:, 0] - second[:, 0]) / self.reach, 0)
        return np.where(sum(lengths) == 0, nearness, share_of_union(np.maximum(shared, 0), *lengths))

    def merge(self, shapes: Shapes, clusters: Clusters, kept: Indices) -> list[Range]:
        length = np.diff(shapes)
        fused = fuse_coordinates(clusters, shapes, np.tile(np.where(length > 0, length, self.reach), 2))
        fused = np.where(length[clusters.lead] == 0, fused.mean(axis=1, keepdims=True), fused)
        fused = np.where(np.diff(fused) < 0, shapes[clusters.lead], fused)
        return list(map(Range._make, fused[kept].tolist()))

    def fuse(self, panels: Sequence[Panel[Regions[Range]]], n_annotators: int) -> list[Fused[Regions[Range]]]:
        return [
            fused if any(map(_nested_pairs, panel.answers)) else _without_nesting(fused)
            for panel, fused in zip(panels, super().fuse(panels, n_annotators), strict=True)
        ]


def _instants(answer: Regions[Range]) -> Regions[Point]:
    return tuple(
        Region(Point(start, 0), labels, item) for (start, end), labels, item in answer if start == end
    )


def _without_nesting(fused: Fused[Regions[Range]]) -> Fused[Regions[Range]]:
    """Where some people split what others mark as one, keep the more confident of the whole and a part."""
    while pairs := _nested_pairs(fused.answer):
        losers = {min(pair, key=lambda position: fused.supports[position].confidence) for pair in pairs}
        is_kept = [position not in losers for position in range(len(fused.answer))]
        fused = Fused(tuple(compress(fused.answer, is_kept)), list(compress(fused.supports, is_kept)))
    return fused


def _nested_pairs(answer: Regions[Range]) -> list[tuple[int, int]]:
    """Positions of neighbours with the same labels, of which one lies mostly within the other."""
    lanes = defaultdict(list)
    for position, (geometry, labels, item) in enumerate(answer):
        if geometry.start < geometry.end:
            lanes[labels, item].append((geometry, position))
    return [
        (position, next_position)
        for lane in lanes.values()
        for (first, position), (second, next_position) in pairwise(sorted(lane))
        if 2 * (min(first.end, second.end) - second.start)
        > min(first.end - first.start, second.end - second.start)
    ]
