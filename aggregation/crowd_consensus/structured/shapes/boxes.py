"""Boxes, upright or rotated, compared by intersection over union."""

from typing import NamedTuple

import numpy as np

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.structured.marks import Shapes
from crowd_consensus.structured.shapes.clusters import Clusters
from crowd_consensus.structured.shapes.fusion import ShapeKind
from crowd_consensus.structured.shapes.placement import fuse_coordinates


class Box(NamedTuple):
    """A rectangle in pixels, turned clockwise by `rotation` degrees about its corner at `x`, `y`."""

    x: float
    y: float
    width: float
    height: float
    rotation: float = 0.0


class BoxKind(ShapeKind[Box]):
    """Answers made of boxes."""

    loose_fault = "loose boxes"

    def bounds(self, shapes: Shapes) -> tuple[Floats, Floats]:
        return box_bounds(shapes)

    def overlaps(self, first: Shapes, second: Shapes) -> Floats:
        return box_overlaps(first, second)

    def merge(self, shapes: Shapes, clusters: Clusters, kept: Indices) -> list[Box]:
        return list(map(Box._make, merge_boxes(shapes, clusters)[kept].tolist()))


def box_bounds(boxes: Floats) -> tuple[Floats, Floats]:
    """The low and high corners, each (n, 2), of upright boxes around (n, 5) boxes."""
    if not boxes[:, 4].any():
        return boxes[:, :2], boxes[:, :2] + boxes[:, 2:4]
    corners = _corners(boxes)
    return corners.min(axis=1), corners.max(axis=1)


def box_overlaps(first: Floats, second: Floats) -> Floats:
    """(n,) intersections over unions of (n, 5) boxes."""
    x, y, width, height, rotation = first.T
    other_x, other_y, other_width, other_height, other_rotation = second.T
    right, down = other_x - x, other_y - y
    across = np.minimum(width, right + other_width) - np.maximum(right, 0)
    along = np.minimum(height, down + other_height) - np.maximum(down, 0)
    shared = np.maximum(across, 0) * np.maximum(along, 0)
    is_rotated = (rotation != 0) | (other_rotation != 0)
    if is_rotated.any():
        import shapely

        outlines = (shapely.polygons(_corners(side[is_rotated])) for side in (first, second))
        shared[is_rotated] = shapely.area(shapely.intersection(*outlines))
    return share_of_union(shared, width * height, other_width * other_height)


def share_of_union(shared: Floats, first: Floats, second: Floats) -> Floats:
    """Intersection over union from the three areas, with rounding kept from spoiling a perfect match."""
    ratio = shared / np.maximum(first + second - shared, np.finfo(float).tiny)
    return np.where(ratio > 1 - 1e-9, 1.0, ratio)


def merge_boxes(boxes: Floats, clusters: Clusters) -> Floats:
    """(n_clusters, 5) from the marks' (n_marks, 5) boxes, fused edge by edge in the lead mark's frame."""
    lead = boxes[clusters.lead]
    frame = lead[clusters.of_mark]
    centre = turned(boxes[:, :2] - frame[:, :2] + turned(boxes[:, 2:4] / 2, boxes[:, 4]), -frame[:, 4])
    # One rectangle has four spellings, a quarter turn apart. Take the one closest to the lead's.
    quarters, tilt = np.divmod(boxes[:, 4] - frame[:, 4] + 45, 90)
    sides = np.where(quarters[:, None] % 2 == 1, boxes[:, [3, 2]], boxes[:, 2:4])
    edges = fuse_coordinates(clusters, np.hstack([centre - sides / 2, centre + sides / 2]), np.tile(sides, 2))
    rotation = lead[:, 4]
    if (tilt != 45).any():
        rotation = rotation + fuse_coordinates(clusters, tilt[:, None] - 45)[:, 0] * (clusters.size > 1)
    sides = edges[:, 2:] - edges[:, :2]
    corner = lead[:, :2] + turned(edges[:, :2] + sides / 2, lead[:, 4]) - turned(sides / 2, rotation)
    return np.where((sides > 0).all(axis=1, keepdims=True), np.column_stack([corner, sides, rotation]), lead)


def turned(vectors: Floats, degrees: Floats) -> Floats:
    """(..., 2) vectors turned clockwise on a screen, where y points down."""
    if not degrees.any():
        return vectors
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    x, y = vectors[..., 0], vectors[..., 1]
    return np.stack([x * cos - y * sin, x * sin + y * cos], axis=-1)


def _corners(boxes: Floats) -> Floats:
    """(n, 4, 2)"""
    upright = boxes[:, None, 2:4] * [(0, 0), (1, 0), (1, 1), (0, 1)]
    return boxes[:, None, :2] + turned(upright, boxes[:, 4:])
