"""What the codecs of geometric regions share."""

from abc import abstractmethod
from collections.abc import Sequence
from math import hypot
from typing import Annotated, TypeAlias

from msgspec import Meta

from crowd_consensus.structured.kind import Geometry
from ls_consensus.formats.codecs.regions import Drawn, RegionCodec
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result

Percent: TypeAlias = Annotated[float, Meta(ge=-10_000, le=10_000)]
"""Of an image's side. Shapes can hang over the edge, but one a hundred images away is a mistake."""
Degrees: TypeAlias = Annotated[float, Meta(ge=-1e6, le=1e6)]
Size: TypeAlias = tuple[int, int]

DECIMALS = 4
"""Of a percentage: finer than a pixel on any image."""
_MAX_ITEM = 10**6
_MAX_SIDE = 10**7
UNKNOWN_SIZE = (1000, 1000)


class GeometryCodec(RegionCodec[Geometry]):
    """A geometry that somebody drew is written exactly as they drew it, and only a new one is spelled out."""

    @abstractmethod
    def spell(self, geometry: Geometry, like: Result, data: Json) -> Json:
        """The `value` for a fused geometry. `like` is the closest result that an annotator gave."""

    def encode(self, geometry: Geometry, drawn: Sequence[Drawn[Geometry]], data: Json) -> Json:
        for each in drawn:
            if each.geometry == geometry and self.can_repeat(each.result, drawn[0].result):
                return without_labels(each.result)
        return self.spell(geometry, drawn[0].result, data)

    def item(self, result: Result) -> int:
        if not 0 <= (item := super().item(result)) <= _MAX_ITEM:
            raise ValueError(f"its item_index is not between 0 and {_MAX_ITEM:,}")
        return item

    def can_repeat(self, result: Result, like: Result) -> bool:
        """Whether a result's value may be written as it is, beside the other fields of `like`."""
        return True


class ImageCodec(GeometryCodec[Geometry]):
    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._sizes: dict[tuple[int, int], tuple[Json, Size]] = {}
        self.largest_diagonal = 0.0
        """In pixels, of the images seen so far."""

    def image_size(self, result: Result, data: Json) -> Size:
        """Pixels across and down: one size for each image, or equal percentages would not meet.

        Results disagree on it when they were imported without one, or saved before the image had loaded.
        """
        key = (id(data), self.item(result))
        if key not in self._sizes:
            # Holding the data keeps its id from being used again.
            self._sizes[key] = (data, size := self.stated_size(result))
            self.largest_diagonal = max(self.largest_diagonal, hypot(*size))
        return self._sizes[key][1]

    def stated_size(self, result: Result) -> Size:
        """The image's size according to this result."""
        width, height = result.original_width or 0, result.original_height or 0
        return (
            (round(width), round(height))
            if 1 < width <= _MAX_SIDE and 1 < height <= _MAX_SIDE
            else UNKNOWN_SIZE
        )


def without_labels(result: Result) -> Json:
    return {key: value for key, value in result.value.items() if not key.endswith("labels")}


def percent(pixels: float, side: float, *, low: float = 0.0, high: float = 100.0) -> float:
    """Within the limits, because Label Studio's bulk import drops a prediction that passes them."""
    return round(min(max(100 * pixels / side, low), high), DECIMALS)


def degrees(rotation: float) -> float:
    return round(rotation, DECIMALS) % 360
