"""Rectangles and key points on images."""

from math import cos, inf, radians, sin

from msgspec import Struct, convert

from crowd_consensus.structured.shapes.boxes import Box, BoxKind
from crowd_consensus.structured.shapes.points import Point, PointKind
from ls_consensus.formats.codecs.geometry import Degrees, ImageCodec, Percent, Size, degrees, percent
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result

_DEFAULT_MARKER_WIDTH = 0.5
_MAX_REACH = 0.15
"""Of the image's diagonal. In a small project, the only gaps to learn from may be those to stray clicks."""


class RectangleValue(Struct):
    x: Percent
    y: Percent
    width: Percent
    height: Percent
    rotation: Degrees | None = None

    def box(self, size: Size) -> Box:
        """In pixels. A box with a negative side, dragged up or left, gets the opposite corner."""
        across, down = size[0] / 100, size[1] / 100
        x, y, width, height = self.x * across, self.y * down, self.width * across, self.height * down
        rotation = self.rotation or 0.0
        if width < 0 or height < 0:
            back, up, turn = min(width, 0), min(height, 0), radians(rotation)
            x, y = x + back * cos(turn) - up * sin(turn), y + back * sin(turn) + up * cos(turn)
        return Box(x, y, abs(width), abs(height), rotation)


class _PointValue(Struct):
    x: Percent
    y: Percent


class Rectangles(ImageCodec[Box]):
    def kind(self) -> BoxKind:
        return BoxKind()

    def decode(self, result: Result, data: Json) -> Box:
        box = convert(result.value, RectangleValue, strict=False).box(self.image_size(result, data))
        if not box.width * box.height:
            raise ValueError("the rectangle has no area")
        return box

    def spell(self, geometry: Box, like: Result, data: Json) -> Json:
        across, down = self.image_size(like, data)
        x, y, width, height, rotation = geometry
        if not rotation:
            x, width = _within(x, width, across)
            y, height = _within(y, height, down)
        return {
            "x": percent(x, across, low=-inf),
            "y": percent(y, down, low=-inf),
            "width": percent(width, across),
            "height": percent(height, down),
            "rotation": degrees(rotation),
        }

    def can_repeat(self, result: Result, like: Result) -> bool:
        value = convert(result.value, RectangleValue, strict=False)
        return min(value.width, value.height) > 0 and max(value.x, value.y, value.width, value.height) <= 100


class KeyPoints(ImageCodec[Point]):
    def kind(self) -> PointKind:
        return PointKind(max_reach=_MAX_REACH * self.largest_diagonal)

    def decode(self, result: Result, data: Json) -> Point:
        value = convert(result.value, _PointValue, strict=False)
        across, down = self.image_size(result, data)
        return Point(value.x * across / 100, value.y * down / 100)

    def spell(self, geometry: Point, like: Result, data: Json) -> Json:
        across, down = self.image_size(like, data)
        marker_width = like.value.get("width", _DEFAULT_MARKER_WIDTH)
        return {"x": percent(geometry.x, across), "y": percent(geometry.y, down), "width": marker_width}


def _within(start: float, length: float, side: float) -> tuple[float, float]:
    """The part of a stretch that is on the image, or all of it if none is."""
    low, high = max(start, 0), min(start + length, side)
    return (low, high - low) if low < high else (start, length)


def codec_for(control: Control) -> Rectangles | KeyPoints:
    return KeyPoints(control) if control.tag.startswith("keypoint") else Rectangles(control)
