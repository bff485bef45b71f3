"""Shapes on images."""

from collections.abc import Sequence

import msgspec

from crowd_consensus.structured.shapes.boxes import Box, BoxKind
from ls_consensus.formats.codecs.regions import Drawn, RegionCodec
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result


class _Value(msgspec.Struct):
    x: float
    y: float
    width: float
    height: float
    rotation: float = 0.0


class Rectangles(RegionCodec[Box]):
    def decode(self, result: Result, data: Json) -> Box:
        value = msgspec.convert(result.value, _Value)
        across, down = _pixels_per_percent(result)
        return Box(
            value.x * across, value.y * down, value.width * across, value.height * down, value.rotation
        )

    def encode(self, geometry: Box, drawn: Sequence[Drawn[Box]], data: Json) -> Json:
        across, down = _pixels_per_percent(drawn[0].result)
        x, y, width, height, rotation = geometry
        return msgspec.structs.asdict(_Value(x / across, y / down, width / across, height / down, rotation))

    def kind(self) -> BoxKind:
        return BoxKind()


def _pixels_per_percent(result: Result) -> tuple[float, float]:
    return (result.original_width or 100) / 100, (result.original_height or 100) / 100


def codec_for(control: Control) -> Rectangles:
    return Rectangles(control)
