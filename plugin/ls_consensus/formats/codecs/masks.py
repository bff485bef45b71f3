"""Brush, MagicWand and Bitmask."""

from abc import abstractmethod
from base64 import b64decode, b64encode
from io import BytesIO
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct, convert, field
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from crowd_consensus.arrays import Mask
from crowd_consensus.structured.shapes.bitmaps import Bitmap, Window, paint
from crowd_consensus.structured.shapes.masks import MaskKind
from ls_consensus.formats.codecs.geometry import ImageCodec, Size
from ls_consensus.formats.config import Control
from ls_consensus.formats.rle import decode_rle, encode_rle
from ls_consensus.formats.tasks import Json, Result

_MAX_PIXELS = 80_000_000
"""More than a 10,000 x 8,000 image is refused before anything is unpacked."""


class _BrushValue(Struct):
    rle: list[Annotated[int, Meta(ge=0, le=255)]]


class _BitmaskValue(Struct):
    url: str = field(name="imageDataURL")


class _Masks(ImageCodec[Bitmap]):
    def kind(self) -> MaskKind:
        return MaskKind()

    def decode(self, result: Result, data: Json) -> Bitmap:
        pixels = self._unpack(result)
        return Bitmap.of(_resized(pixels, self.image_size(result, data)))

    def spell(self, geometry: Bitmap, like: Result, data: Json) -> Json:
        canvas = self.image_size(like, data)
        return self._pack(_resized(paint([geometry], Window(0, 0, *canvas)), self.stated_size(like)))

    def can_repeat(self, result: Result, like: Result) -> bool:
        return self.stated_size(result) == self.stated_size(like)

    @abstractmethod
    def _unpack(self, result: Result) -> Mask: ...

    @abstractmethod
    def _pack(self, pixels: Mask) -> Json: ...


class Brushes(_Masks):
    family = "brush"

    def stated_size(self, result: Result) -> Size:
        if not (result.original_width and result.original_height):
            raise ValueError("the mask has no original_width and original_height")
        return _checked(int(result.original_width), int(result.original_height))

    def _unpack(self, result: Result) -> Mask:
        return decode_rle(bytes(convert(result.value, _BrushValue).rle), *self.stated_size(result))

    def _pack(self, pixels: Mask) -> Json:
        return {"format": "rle", "rle": list(encode_rle(pixels))}


class Bitmasks(_Masks):
    def stated_size(self, result: Result) -> Size:
        return _checked(*_open_png(result).size)

    def _unpack(self, result: Result) -> Mask:
        image = _open_png(result)
        _checked(*image.size)
        try:
            # The editor paints on a transparent canvas; an imported mask may be white on black.
            layer = (
                image.convert("RGBA").getchannel("A") if image.has_transparency_data else image.convert("L")
            )
        except (OSError, SyntaxError) as error:
            raise ValueError("the mask's image is damaged") from error
        opacity = np.asarray(layer)
        is_painted: Mask = opacity > opacity.max() // 2
        return is_painted

    def _pack(self, pixels: Mask) -> Json:
        image, png = Image.new("LA", pixels.shape[::-1]), BytesIO()
        image.putalpha(Image.fromarray(pixels))
        image.save(png, "PNG")
        return {"imageDataURL": f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"}


def _open_png(result: Result) -> Image.Image:
    """Reads only the header."""
    content = b64decode(convert(result.value, _BitmaskValue).url.partition(";base64,")[2])
    try:
        return PngImageFile(BytesIO(content))
    except (OSError, SyntaxError) as error:
        raise ValueError("the mask is not a PNG in a data URL") from error


def _checked(width: int, height: int) -> Size:
    if min(width, height) < 1 or width * height > _MAX_PIXELS:
        raise ValueError(f"the mask's size is not between 1 and {_MAX_PIXELS:,} pixels")
    return width, height


def _resized(pixels: Mask, size: Size) -> Mask:
    if pixels.shape[::-1] == size:
        return pixels
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST)) > 0


def codec_for(control: Control) -> _Masks:
    return Bitmasks(control) if control.tag.startswith("bitmask") else Brushes(control)
