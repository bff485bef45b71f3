"""Boxes, upright or rotated, compared by intersection over union."""

from typing import NamedTuple

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.structured.marks import Shapes
from crowd_consensus.structured.regions import RegionKind


class Box(NamedTuple):
    """A rectangle in pixels, turned clockwise by `rotation` degrees about its corner at `x`, `y`."""

    x: float
    y: float
    width: float
    height: float
    rotation: float = 0.0


class BoxKind(RegionKind[Box]):
    """Answers made of boxes."""

    loose_fault = "loose boxes"

    def bounds(self, shapes: Shapes) -> tuple[Floats, Floats]:
        corners = _corners(shapes)
        return corners.min(axis=1), corners.max(axis=1)

    def overlaps(self, first: Shapes, second: Shapes) -> Floats:
        low = np.maximum(first[:, :2], second[:, :2])
        high = np.minimum(first[:, :2] + first[:, 2:4], second[:, :2] + second[:, 2:4])
        shared = np.maximum(high - low, 0).prod(axis=1)
        is_rotated = (first[:, 4] != 0) | (second[:, 4] != 0)
        if is_rotated.any():
            import shapely

            outlines = (shapely.polygons(_corners(side[is_rotated])) for side in (first, second))
            shared[is_rotated] = shapely.area(shapely.intersection(*outlines))
        either = first[:, 2] * first[:, 3] + second[:, 2] * second[:, 3] - shared
        return np.where((first == second).all(axis=1), 1.0, np.minimum(shared / np.maximum(either, 1e-12), 1))


def _corners(boxes: Shapes) -> Floats:
    """(n, 4, 2)"""
    x, y, width, height, rotation = boxes.T[:, :, None]
    along, across = width * [0, 1, 1, 0], height * [0, 0, 1, 1]
    cos, sin = np.cos(np.radians(rotation)), np.sin(np.radians(rotation))
    return np.stack([x + along * cos - across * sin, y + along * sin + across * cos], axis=-1)
