"""Painted masks. What counts is which pixels got which labels, not how many strokes it took."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.result import Support
from crowd_consensus.structured.kind import Fused, FusibleKind, Panel, Region, Regions
from crowd_consensus.structured.marks import Shapes
from crowd_consensus.structured.parallel import map_tasks
from crowd_consensus.structured.regions import RegionKind
from crowd_consensus.structured.shapes.bitmaps import Bitmap, paint
from crowd_consensus.structured.shapes.boxes import share_of_union
from crowd_consensus.structured.shapes.pixel_vote import vote_pixels


class MaskKind(RegionKind[Bitmap], FusibleKind[Regions[Bitmap]]):
    """Answers made of masks. All paint with the same labels on one item is compared as one region."""

    is_costly = True
    loose_fault = "paints other pixels than colleagues do"

    def as_shapes(self, geometries: Sequence[Bitmap]) -> Shapes:
        return np.fromiter(geometries, object)

    def bounds(self, shapes: Shapes) -> tuple[Floats, Floats]:
        windows = np.array([bitmap.window for bitmap in shapes], float)
        return windows[:, :2], windows[:, 2:]

    def overlaps(self, first: Shapes, second: Shapes) -> Floats:
        shared = np.fromiter(map(Bitmap.shared_area, first, second), float)
        return share_of_union(shared, *(np.array([each.area for each in side]) for side in (first, second)))

    def comparable(self, answer: Regions[Bitmap]) -> Regions[Bitmap]:
        strokes = defaultdict(list)
        for bitmap, labels, item in answer:
            strokes[labels, item].append(bitmap)
        return tuple(Region(Bitmap.union(bitmaps), *layer) for layer, bitmaps in strokes.items())

    def supports_by_task(
        self, consensus: Sequence[Regions[Bitmap]], panels: Sequence[Panel[Regions[Bitmap]]]
    ) -> Sequence[Sequence[Support]]:
        return [
            [_support(region, panel) for region in answer]
            for answer, panel in zip(consensus, panels, strict=True)
        ]

    def fuse(
        self, panels: Sequence[Panel[Regions[Bitmap]]], n_annotators: int
    ) -> list[Fused[Regions[Bitmap]]]:
        return map_tasks(_fuse, panels)


def _fuse(panel: Panel[Regions[Bitmap]]) -> Fused[Regions[Bitmap]]:
    answer = vote_pixels(panel.answers, panel.weight)
    return Fused(answer, [_support(region, panel) for region in answer])


def _support(region: Region[Bitmap], panel: Panel[Regions[Bitmap]]) -> Support:
    """Each answer backs a region as far as its paint matches within the region's window."""
    bitmap, confidence, drawn = region.geometry, 0.0, []
    pixels = bitmap.pixels()
    for row, (answer, weight) in enumerate(zip(panel.answers, panel.weight.tolist(), strict=True)):
        alike = paint((each.geometry for each in answer if each[1:] == region[1:]), bitmap.window)
        confidence += weight * np.count_nonzero(alike & pixels) / np.count_nonzero(alike | pixels)
        strokes = [
            (
                each.labels == region.labels,
                shared / (bitmap.area + each.geometry.area - shared),
                row,
                position,
            )
            for position, each in enumerate(answer)
            if each.item == region.item
            and 2 * (shared := bitmap.shared_area(each.geometry)) > min(bitmap.area, each.geometry.area)
        ]
        drawn += sorted(strokes)[-1:]
    closest_first = sorted(drawn, key=lambda stroke: -stroke[1])
    return Support(min(float(confidence), 1.0), tuple(stroke[2:] for stroke in closest_first))
