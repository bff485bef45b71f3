"""Vector paths, open, closed or branching. They are selected whole."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from crowd_consensus.arrays import Floats
from crowd_consensus.structured.marks import Shapes
from crowd_consensus.structured.regions import RegionKind
from crowd_consensus.structured.shapes.polygons import Polygon, area_bounds, area_overlaps, areas_within

_BAND = 0.05
"""An open path is compared as a band that reaches this share of its diameter to either side."""
_MIN_BAND = 3.0
"""Pixels, for a path that is hardly more than a point."""


class Path(NamedTuple):
    """Lines through vertices in pixels. A closed path has one, its outline."""

    lines: tuple[Polygon, ...]
    closed: bool = False


class PathKind(RegionKind[Path]):
    """Answers made of paths, compared by the intersection over union of what they cover."""

    loose_fault = "loose paths"

    def as_shapes(self, geometries: Sequence[Path]) -> Shapes:
        return np.array([_area(path) for path in geometries], object)

    def bounds(self, shapes: Shapes) -> tuple[Floats, Floats]:
        return area_bounds(shapes)

    def overlaps(self, first: Shapes, second: Shapes) -> Floats:
        return area_overlaps(first, second)


def _area(path: Path) -> shapely.Geometry:
    if path.closed:
        return areas_within(path.lines)[0]
    # Repeating the last vertex makes a line even of a single one.
    lines = shapely.MultiLineString([(*line, line[-1]) for line in path.lines])
    return lines.buffer(max(2 * _BAND * shapely.minimum_bounding_radius(lines), _MIN_BAND), quad_segs=4)
