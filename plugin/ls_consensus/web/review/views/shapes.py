"""Shapes and masks as SVG paths over their image, in the image's pixels."""

from collections.abc import Iterable
from typing import Any, NamedTuple, cast

import numpy as np

from crowd_consensus.structured.shapes.bitmaps import Bitmap
from crowd_consensus.structured.shapes.boxes import Box
from crowd_consensus.structured.shapes.ellipses import Ellipse
from crowd_consensus.structured.shapes.paths import Path
from crowd_consensus.structured.shapes.points import Point
from ls_consensus.formats.codecs.geometry import ImageCodec, Size
from ls_consensus.formats.tasks import Json
from ls_consensus.review.sections import Section
from ls_consensus.web.review.views.data import addresses_of
from ls_consensus.web.review.views.marks import Mark, marks_of

# A mask is drawn with at most this many rows and columns, which bounds the page however ragged it is.
_MASK_STEPS = 160


class Shape(NamedTuple):
    path: str
    style: str
    """`area`, `line`, `point` or `mask`."""
    transform: str
    label: str
    colour: int


class Picture(NamedTuple):
    """One image with one candidate's shapes."""

    address: str
    width: int
    height: int
    shapes: list[Shape]


def draw(section: Section, data: Json) -> list[list[Picture]]:
    """For each candidate, a picture of every image on which anybody drew."""
    marks = marks_of(section, data)
    addresses = dict(enumerate(addresses_of(section.controls[0].target, data)))
    sizes = {mark.item: _size(mark, data) for each in reversed(marks) for mark in each}
    if not sizes:
        return []
    return [
        [
            Picture(
                addresses.get(item, ""),
                *size,
                [_shape(mark, size, data) for mark in each if mark.item == item],
            )
            for item, size in sorted(sizes.items())
        ]
        for each in marks
    ]


def _size(mark: Mark, data: Json) -> Size:
    """Of the image in whose pixels the mark was decoded."""
    return cast(ImageCodec[Any], mark.codec).image_size(mark.result, data)


def _shape(mark: Mark, size: Size, data: Json) -> Shape:
    path, style, transform = _outline(mark.geometry)
    if (own := _size(mark, data)) != size:
        transform = f"scale({size[0] / own[0]:g} {size[1] / own[1]:g}) {transform}"
    return Shape(path, style, transform, mark.label, mark.colour)


def _outline(geometry: object) -> tuple[str, str, str]:
    match geometry:
        case Box(x, y, width, height, rotation):
            return f"M{x:g} {y:g}h{width:g}v{height:g}h{-width:g}z", "area", _turned(rotation, x, y)
        case Ellipse(x, y, across, down, rotation):
            half = f"a{across:g} {down:g} 0 1 0 "
            path = f"M{x - across:g} {y:g}{half}{2 * across:g} 0{half}{-2 * across:g} 0z"
            return path, "area", _turned(rotation, x, y)
        case Point(x, y):
            return f"M{x:g} {y:g}h0.01", "point", ""
        case Path(lines, closed):
            return "".join(map(_line, lines)) + "z" * closed, "area" if closed else "line", ""
        case Bitmap():
            return _painted(geometry)
        case tuple():
            return f"{_line(geometry)}z", "area", ""
    raise TypeError(f"There is no outline for {type(geometry).__name__}.")


def _turned(degrees: float, x: float, y: float) -> str:
    return f"rotate({degrees:g} {x:g} {y:g})" if degrees else ""


def _line(points: Iterable[tuple[float, float]]) -> str:
    return "M" + " ".join(f"{x:g} {y:g}" for x, y in points)


def _painted(bitmap: Bitmap) -> tuple[str, str, str]:
    """A strip for each painted stretch of each row. A cell is painted if any of its pixels is."""
    window = bitmap.window
    step = -(-max(window.shape) // _MASK_STEPS)
    cells = bitmap.pixels()
    for axis, length in enumerate(window.shape):
        cells = np.logical_or.reduceat(cells, np.arange(0, length, step), axis)
    rows, edges = np.nonzero(np.diff(cells, axis=1, prepend=False, append=False))
    strips = zip(rows[::2].tolist(), edges[::2].tolist(), edges[1::2].tolist(), strict=True)
    path = "".join(f"M{start} {row}H{end}v1H{start}z" for row, start, end in strips)
    return path, "mask", f"translate({window.left} {window.top}) scale({step})"
