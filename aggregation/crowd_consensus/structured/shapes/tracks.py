"""Boxes that move through a video. They are selected whole."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from crowd_consensus.arrays import Floats, Mask
from crowd_consensus.structured.marks import Shapes
from crowd_consensus.structured.regions import RegionKind
from crowd_consensus.structured.shapes.boxes import Box, box_bounds, box_overlaps

_SAMPLES = 8
"""Frames compared between one key frame and the next, so that the cost ignores the video's length."""


class KeyFrame(NamedTuple):
    frame: int
    box: Box
    continues: bool = True
    """Whether the box moves on to the next key frame, or is gone after this one."""


Track: TypeAlias = tuple[KeyFrame, ...]
"""At least one key frame, in order. The track ends at the last."""


class TrackKind(RegionKind[Track]):
    """Answers made of tracks. Overlap is the mean intersection over union on frames that show either box."""

    loose_fault = "loose boxes"

    def as_shapes(self, geometries: Sequence[Track]) -> Shapes:
        return np.fromiter(map(_Motion, geometries), object)

    def bounds(self, shapes: Shapes) -> tuple[Floats, Floats]:
        low, high = zip(*(motion.bounds() for motion in shapes), strict=True)
        return np.array(low), np.array(high)

    def overlaps(self, first: Shapes, second: Shapes) -> Floats:
        return np.fromiter(map(_overlap, first, second), float)


class _Motion:
    def __init__(self, track: Track) -> None:
        self.frames = np.array([key.frame for key in track], float)
        self.boxes = np.array([key.box for key in track], float)
        # A box turns the short way round.
        self.boxes[:, 4] = np.unwrap(self.boxes[:, 4], period=360)
        self.continues = np.array([*(key.continues for key in track[:-1]), False])

    def bounds(self) -> tuple[Floats, Floats]:
        low, high = box_bounds(self.boxes)
        return np.append(self.frames[0], low.min(axis=0)), np.append(self.frames[-1], high.max(axis=0))

    def is_shown(self, frames: Floats) -> Mask:
        key = np.searchsorted(self.frames, frames, side="right") - 1
        is_shown: Mask = (key >= 0) & (self.continues[key] | (self.frames[key] == frames))
        return is_shown

    def boxes_at(self, frames: Floats) -> Floats:
        return np.column_stack([np.interp(frames, self.frames, field) for field in self.boxes.T])


def _overlap(first: _Motion, second: _Motion) -> float:
    keys = np.concatenate([first.frames, second.frames])
    edges = np.union1d(keys, keys + 1)
    lengths = np.diff(edges)
    frames = np.floor(edges[:-1, None] + lengths[:, None] * (np.arange(_SAMPLES) + 0.5) / _SAMPLES).ravel()
    weight = np.repeat(lengths, _SAMPLES)
    shown = first.is_shown(frames), second.is_shown(frames)
    both, either = shown[0] & shown[1], shown[0] | shown[1]
    overlaps = box_overlaps(first.boxes_at(frames[both]), second.boxes_at(frames[both]))
    return float(weight[both] @ overlaps / weight[either].sum())
