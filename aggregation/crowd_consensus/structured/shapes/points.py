"""Key points, compared by their distance against how far apart this project's clicks usually fall."""

from collections.abc import Sequence
from copy import copy
from itertools import pairwise
from math import inf
from typing import NamedTuple, Self

import numpy as np

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.structured.kind import Regions
from crowd_consensus.structured.marks import Shapes
from crowd_consensus.structured.shapes.clusters import Clusters
from crowd_consensus.structured.shapes.fusion import ShapeKind
from crowd_consensus.structured.shapes.placement import fuse_coordinates

REACH_IN_GAPS = 5.0
"""Clicks this many usual gaps apart have nothing in common. It leaves room for a shaky annotator."""
_DEFAULT_REACH = 10.0
"""Pixels, for when no two annotators' clicks can be compared."""
_MIN_REACH = 1.0
_MAX_SAMPLED_TASKS = 200
_MAX_SAMPLED_CLICKS = 1000
"""Per answer. The gaps are found by comparing all pairs."""


class Point(NamedTuple):
    """A position in pixels."""

    x: float
    y: float


class PointKind(ShapeKind[Point]):
    """Answers made of key points. Clicks more than `max_reach` pixels apart never mean the same point."""

    loose_fault = "imprecise clicks"
    reach = _DEFAULT_REACH
    """The distance at which the overlap of two clicks falls to 0."""

    def __init__(self, max_reach: float = inf) -> None:
        self.max_reach = max_reach

    def adapted_to(self, answers: Sequence[Sequence[Regions[Point]]]) -> Self:
        scaled = copy(self)
        if gap := usual_gap(answers):
            scaled.reach = max(min(REACH_IN_GAPS * gap, self.max_reach), _MIN_REACH)
        return super(PointKind, scaled).adapted_to(answers)

    def bounds(self, shapes: Shapes) -> tuple[Floats, Floats]:
        return shapes - self.reach / 2, shapes + self.reach / 2

    def overlaps(self, first: Shapes, second: Shapes) -> Floats:
        overlap: Floats = np.maximum(1 - np.hypot(*(first - second).T) / self.reach, 0)
        return overlap

    def merge(self, shapes: Shapes, clusters: Clusters, kept: Indices) -> list[Point]:
        return list(map(Point._make, fuse_coordinates(clusters, shapes)[kept].tolist()))


def usual_gap(tasks: Sequence[Sequence[Regions[Point]]]) -> float | None:
    """The median distance between two annotators' clicks that are each other's nearest, and not equal."""
    shared = [drawn for answers in tasks if len(drawn := list(filter(None, answers))) > 1]
    sample = shared[:: len(shared) // _MAX_SAMPLED_TASKS + 1]
    gaps = [_gaps(first, second) for answers in sample for first, second in pairwise(map(_clicks, answers))]
    found = np.concatenate([[], *gaps])
    return float(np.median(found)) if len(found) else None


def _clicks(answer: Regions[Point]) -> Floats:
    """(n, 3): x, y and item. Of too many clicks, the leftmost."""
    return np.array(sorted((*region.geometry, region.item) for region in answer)[:_MAX_SAMPLED_CLICKS])


def _gaps(first: Floats, second: Floats) -> Floats:
    across, down, other_item = first.T[:, :, None] - second.T[:, None, :]
    distance = np.where(other_item, np.inf, np.hypot(across, down))
    nearest = distance.argmin(axis=1)
    gaps: Floats = distance.min(axis=1)[distance.argmin(axis=0)[nearest] == np.arange(len(first))]
    return gaps[(gaps > 0) & np.isfinite(gaps)]
