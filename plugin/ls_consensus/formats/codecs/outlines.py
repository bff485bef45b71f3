"""Polygons, ellipses and vector paths on images."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import shapely
from msgspec import Meta, Struct, convert

from crowd_consensus.structured.shapes.ellipses import Ellipse, EllipseKind
from crowd_consensus.structured.shapes.paths import Path, PathKind
from crowd_consensus.structured.shapes.polygons import Polygon, PolygonKind
from ls_consensus.formats.codecs.geometry import (
    Degrees,
    ImageCodec,
    Percent,
    Size,
    degrees,
    percent,
    without_labels,
)
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result

_MAX_VERTICES = 100_000
_MAX_RADIUS = 50.0
"""Percent. Label Studio's bulk import drops a larger ellipse."""
_CURVE_STEPS = 8


class _PolygonValue(Struct):
    points: Annotated[list[tuple[Percent, Percent]], Meta(max_length=_MAX_VERTICES)]


class _EllipseValue(Struct, rename="camel"):
    x: Percent
    y: Percent
    radius_x: Percent
    radius_y: Percent
    rotation: Degrees | None = None


class _Position(Struct):
    x: Percent
    y: Percent


class _Vertex(_Position, rename="camel"):
    id: str | None = None
    prev_point_id: str | None = None
    is_bezier: bool | None = False
    control_point1: _Position | None = None
    """Shapes the curve that arrives here."""
    control_point2: _Position | None = None
    """Shapes the curve that leaves here."""


class _VectorValue(Struct):
    vertices: Annotated[list[_Vertex], Meta(min_length=1, max_length=_MAX_VERTICES)]
    closed: bool | None = False


class Polygons(ImageCodec[Polygon]):
    def kind(self) -> PolygonKind:
        return PolygonKind()

    def decode(self, result: Result, data: Json) -> Polygon:
        points = convert(result.value, _PolygonValue, strict=False).points
        if len(points) < 3 or not shapely.convex_hull(shapely.linestrings(points)).area:
            raise ValueError("the polygon has no area")
        return _in_pixels(points, self.image_size(result, data))

    def spell(self, geometry: Polygon, like: Result, data: Json) -> Json:
        across, down = self.image_size(like, data)
        return {"points": [[percent(x, across), percent(y, down)] for x, y in geometry], "closed": True}


class Ellipses(ImageCodec[Ellipse]):
    def kind(self) -> EllipseKind:
        return EllipseKind()

    def decode(self, result: Result, data: Json) -> Ellipse:
        value = convert(result.value, _EllipseValue, strict=False)
        pairs = [(value.x, value.y), (abs(value.radius_x), abs(value.radius_y))]
        centre, radii = _in_pixels(pairs, self.image_size(result, data))
        if not radii[0] * radii[1]:
            raise ValueError("the ellipse has no area")
        return Ellipse(*centre, *radii, value.rotation or 0.0)

    def spell(self, geometry: Ellipse, like: Result, data: Json) -> Json:
        across, down = self.image_size(like, data)
        given = convert(like.value, _EllipseValue, strict=False)
        # Only an ellipse that was drawn within the limit is cut back to it.
        limit = _MAX_RADIUS if max(given.radius_x, given.radius_y) <= _MAX_RADIUS else np.inf
        return {
            "x": percent(geometry.x, across),
            "y": percent(geometry.y, down),
            "radiusX": percent(geometry.radius_x, across, high=limit),
            "radiusY": percent(geometry.radius_y, down, high=limit),
            "rotation": degrees(geometry.rotation),
        }


class Vectors(ImageCodec[Path]):
    def kind(self) -> PathKind:
        return PathKind()

    def decode(self, result: Result, data: Json) -> Path:
        value = convert(result.value, _VectorValue, strict=False)
        size, vertices = self.image_size(result, data), value.vertices
        if value.closed and len(vertices) > 2:
            edges = map(_curve, vertices, [*vertices[1:], vertices[0]])
            return Path((_in_pixels([point for edge in edges for point in edge[:-1]], size),), closed=True)
        # Each vertex names the one before it, so a skeleton can branch. Imported paths may only be in order.
        by_id = {vertex.id: vertex for vertex in vertices if vertex.id}
        before = [by_id.get(vertex.prev_point_id or "", vertex) for vertex in vertices]
        if not any(vertex.prev_point_id for vertex in vertices):
            before = [vertices[0], *vertices[:-1]]
        return Path(tuple(_in_pixels(edge, size) for edge in map(_curve, before, vertices)))

    def spell(self, geometry: Path, like: Result, data: Json) -> Json:
        """Paths are selected, so one that nobody drew comes from a reviewer, whose result is `like`."""
        return without_labels(like)


def _curve(start: _Vertex, end: _Vertex) -> list[tuple[float, float]]:
    """Points along an edge, with both its ends."""
    leaving = (start.is_bezier and start.control_point2) or start
    arriving = (end.is_bezier and end.control_point1) or end
    if start is end or (leaving is start and arriving is end):
        return [(start.x, start.y), (end.x, end.y)]
    done = np.linspace(0, 1, _CURVE_STEPS + 1)[:, None]
    cubic = np.array([1, 3, 3, 1]) * done ** np.arange(4) * (1 - done) ** np.arange(3, -1, -1)
    return list(map(tuple, (cubic @ [(each.x, each.y) for each in (start, leaving, arriving, end)]).tolist()))


def _in_pixels(points: Sequence[tuple[float, float]], size: Size) -> Polygon:
    return tuple((x * size[0] / 100, y * size[1] / 100) for x, y in points)


def codec_for(control: Control) -> ImageCodec[Any]:
    codecs: dict[str, type[ImageCodec[Any]]] = {"polygon": Polygons, "ellipse": Ellipses, "vector": Vectors}
    return codecs[control.tag.removesuffix("labels")](control)
