"""Ellipses, compared by intersection over union, and merged like the boxes around them."""

from typing import NamedTuple

import numpy as np
import shapely

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.structured.marks import Shapes
from crowd_consensus.structured.shapes.boxes import box_bounds, merge_boxes, turned
from crowd_consensus.structured.shapes.clusters import Clusters
from crowd_consensus.structured.shapes.fusion import ShapeKind
from crowd_consensus.structured.shapes.polygons import area_overlaps

_N_SIDES = 32
"""A polygon with this many sides has 99.4% of the ellipse's area."""


class Ellipse(NamedTuple):
    """In pixels, turned clockwise by `rotation` degrees about its centre at `x`, `y`."""

    x: float
    y: float
    radius_x: float
    radius_y: float
    rotation: float = 0.0


class EllipseKind(ShapeKind[Ellipse]):
    """Answers made of ellipses."""

    loose_fault = "loose ellipses"

    def bounds(self, shapes: Shapes) -> tuple[Floats, Floats]:
        return box_bounds(_boxes(shapes))

    def overlaps(self, first: Shapes, second: Shapes) -> Floats:
        return area_overlaps(_areas(first), _areas(second))

    def merge(self, shapes: Shapes, clusters: Clusters, kept: Indices) -> list[Ellipse]:
        boxes = merge_boxes(_boxes(shapes), clusters)[kept]
        radii, rotation = boxes[:, 2:4] / 2, boxes[:, 4]
        ellipses = np.column_stack([boxes[:, :2] + turned(radii, rotation), radii, rotation])
        return list(map(Ellipse._make, ellipses.tolist()))


def _boxes(ellipses: Floats) -> Floats:
    radii, rotation = ellipses[:, 2:4], ellipses[:, 4]
    return np.column_stack([ellipses[:, :2] - turned(radii, rotation), 2 * radii, rotation])


def _areas(ellipses: Floats) -> Shapes:
    angles = np.linspace(0, 2 * np.pi, _N_SIDES, endpoint=False)
    upright = ellipses[:, None, 2:4] * np.column_stack([np.cos(angles), np.sin(angles)])
    areas: Shapes = shapely.polygons(ellipses[:, None, :2] + turned(upright, ellipses[:, 4:]))
    return areas
