"""Polygons, compared by intersection over union, and merged by pulling one outline towards the others."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np
import shapely

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.groups import expand
from crowd_consensus.structured.marks import Shapes
from crowd_consensus.structured.parallel import map_tasks
from crowd_consensus.structured.shapes.boxes import share_of_union
from crowd_consensus.structured.shapes.clusters import Clusters
from crowd_consensus.structured.shapes.fusion import ShapeKind, coarse_weights

Polygon: TypeAlias = tuple[tuple[float, float], ...]
"""Vertices in pixels, without repeating the first. The outline may cross itself."""

_OUTLINE_STEPS = 120
"""The outline is moved at about this many points, besides its own vertices."""
_STRAY_GAPS = 2.0
"""Where an outline is this many usual gaps away, it is following another edge and its pull levels off."""
_SIMPLIFY_GAPS = 0.1
"""Vertices that matter less than this share of the usual gap are dropped, to keep the result editable."""
_MAX_LOST_AREA = 0.05
"""A result is one ring. If its holes and islands are more than this share, an outline is selected instead."""


class PolygonKind(ShapeKind[Polygon]):
    """Answers made of polygons."""

    loose_fault = "loose outlines"

    def as_shapes(self, geometries: Sequence[Polygon]) -> Shapes:
        return areas_within(geometries)

    def bounds(self, shapes: Shapes) -> tuple[Floats, Floats]:
        return area_bounds(shapes)

    def overlaps(self, first: Shapes, second: Shapes) -> Floats:
        return area_overlaps(first, second)

    def merge(self, shapes: Shapes, clusters: Clusters, kept: Indices) -> list[Polygon]:
        leads = clusters.lead[kept].tolist()
        members = [clusters.members[cluster] for cluster in kept]
        jobs = [
            _Outlines(clusters.marks.geometries[lead], shapes[lead], shapes[marks], clusters.weight[marks])
            for lead, marks in zip(leads, members, strict=True)
        ]
        return map_tasks(_merge_outlines, jobs)


def areas_within(outlines: Sequence[Polygon]) -> Shapes:
    """Valid shapely areas. An outline that encloses nothing is thickened, so that it equals itself."""
    ring, _ = expand(np.array([len(outline) + 1 for outline in outlines]))
    vertices = np.array(list(chain.from_iterable((*outline, outline[0]) for outline in outlines)), float)
    drawn = shapely.polygons(shapely.linearrings(vertices, indices=ring))
    areas: Shapes = shapely.make_valid(drawn, method="structure", keep_collapsed=False)
    is_flat = shapely.is_empty(areas)
    areas[is_flat] = shapely.buffer(shapely.convex_hull(drawn[is_flat]), 0.5)
    return areas


def area_bounds(areas: Shapes) -> tuple[Floats, Floats]:
    """The low and high corners, each (n, 2), of shapely areas."""
    bounds = shapely.bounds(areas)
    return bounds[:, :2], bounds[:, 2:]


def area_overlaps(first: Shapes, second: Shapes) -> Floats:
    """(n,) intersections over unions of shapely areas."""
    shared = shapely.area(shapely.intersection(first, second))
    return share_of_union(shared, shapely.area(first), shapely.area(second))


class _Outlines(NamedTuple):
    lead: Polygon
    lead_area: shapely.Geometry
    areas: Shapes
    weight: Floats


def _merge_outlines(outlines: _Outlines) -> Polygon:
    """Move each point of the lead's outline to a robust mean of the nearest points on all outlines."""
    ring = _one_ring(outlines.lead_area)
    if ring is None or len(outlines.areas) == 1:
        return outlines.lead
    points = shapely.get_coordinates(shapely.segmentize(ring, ring.length / _OUTLINE_STEPS))[:-1]
    lines = shapely.shortest_line(shapely.points(points)[:, None], shapely.boundary(outlines.areas))
    pull = shapely.get_coordinates(lines)[1::2].reshape(len(points), -1, 2) - points[:, None]
    distance = np.hypot(pull[..., 0], pull[..., 1])
    gaps = distance[distance > 1e-9 * ring.length]
    if not len(gaps):
        return outlines.lead
    usual_gap = np.median(gaps)
    strength = coarse_weights(outlines.weight) / np.hypot(1, distance / (_STRAY_GAPS * usual_gap))
    moved = points + (strength[..., None] * pull).sum(axis=1) / strength.sum(axis=1, keepdims=True)
    area = shapely.make_valid(shapely.Polygon(moved), method="structure", keep_collapsed=False)
    merged = _one_ring(shapely.simplify(area, _SIMPLIFY_GAPS * usual_gap))
    return (
        outlines.lead if merged is None else tuple(map(tuple, shapely.get_coordinates(merged)[:-1].tolist()))
    )


def _one_ring(area: shapely.Geometry) -> shapely.LinearRing | None:
    """The outline of the largest part, or None if that is a poor likeness of the whole."""
    if area.is_empty:
        return None
    largest = max(shapely.get_parts(area), key=shapely.area)
    lost = (area.area - largest.area) + (shapely.Polygon(largest.exterior).area - largest.area)
    return largest.exterior if lost <= _MAX_LOST_AREA * area.area else None
