"""Sets of pixels, stored compactly and unpacked only within the window that the work needs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from crowd_consensus.arrays import Mask


class Window(NamedTuple):
    """A rectangle of pixels. `right` and `bottom` lie just outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, windows: Iterable["Window"]) -> Self:
        left, top, right, bottom = zip(*windows, strict=True)
        return cls(min(left), min(top), max(right), max(bottom))

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def slices_in(self, outer: "Window") -> tuple[slice, slice]:
        """Where this window is in an array that covers the outer one."""
        rows = slice(self.top - outer.top, self.bottom - outer.top)
        return rows, slice(self.left - outer.left, self.right - outer.left)

    def shared_with(self, other: "Window") -> "Window | None":
        shared = Window(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))
        return shared if min(shared.shape) > 0 else None


class Bitmap(NamedTuple):
    """At least one painted pixel. Make one with `Bitmap.of`."""

    window: Window
    """The tightest around the paint."""
    area: int
    runs: bytes
    """32-bit lengths of blank and painted stretches in turn, row by row through the window."""

    @classmethod
    def of(cls, pixels: Mask, left: int = 0, top: int = 0) -> Self:
        """From a (height, width) array whose corner is at `left`, `top`."""
        rows = np.flatnonzero(pixels.any(axis=1)).tolist()
        if not rows:
            raise ValueError("the mask is empty")
        band = pixels[rows[0] : rows[-1] + 1]
        columns = np.flatnonzero(band.any(axis=0)).tolist()
        flat = band[:, columns[0] : columns[-1] + 1].ravel()
        runs = np.diff(np.flatnonzero(np.diff(flat, prepend=False)), prepend=0, append=len(flat))
        window = Window(left + columns[0], top + rows[0], left + columns[-1] + 1, top + rows[-1] + 1)
        return cls(window, int(runs[1::2].sum()), runs.astype(np.uint32).tobytes())

    @classmethod
    def union(cls, bitmaps: Sequence["Bitmap"]) -> "Bitmap":
        if len(bitmaps) == 1:
            return bitmaps[0]
        window = Window.around(bitmap.window for bitmap in bitmaps)
        return cls.of(paint(bitmaps, window), window.left, window.top)

    def pixels(self) -> Mask:
        """An array of its window's shape."""
        runs = np.frombuffer(self.runs, np.uint32)
        return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(self.window.shape)

    def shared_area(self, other: "Bitmap") -> int:
        shared = self.window.shared_with(other.window)
        if shared is None:
            return 0
        ours, theirs = (each.pixels()[shared.slices_in(each.window)] for each in (self, other))
        return int(np.count_nonzero(ours & theirs))


def paint(bitmaps: Iterable[Bitmap], window: Window) -> Mask:
    """What the bitmaps cover of a window, as an array of its shape."""
    pixels = np.zeros(window.shape, bool)
    for bitmap in bitmaps:
        if shared := bitmap.window.shared_with(window):
            pixels[shared.slices_in(window)] |= bitmap.pixels()[shared.slices_in(bitmap.window)]
    return pixels
