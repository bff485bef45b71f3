"""Spans as a kind of answer."""

from collections.abc import Sequence

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.result import Support
from crowd_consensus.structured.kind import Fused, FusibleKind, Panel, Regions
from crowd_consensus.structured.marks import Shapes
from crowd_consensus.structured.regions import RegionKind
from crowd_consensus.structured.spans.fusion import fuse_spans
from crowd_consensus.structured.spans.span import Span, shared_part

_INEXACT = 0.7
"""Caps the overlap of spans whose ends differ: in text, a boundary is right or wrong."""


class SpanKind(RegionKind[Span], FusibleKind[Regions[Span]]):
    """Labelled spans of a text, which may nest and overlap."""

    same_region_above = 0.1
    loose_fault = "starts or ends spans at other words than colleagues do"

    def bounds(self, shapes: Shapes) -> tuple[Floats, Floats]:
        return shapes[:, :1], shapes[:, 1:]

    def overlaps(self, first: Shapes, second: Shapes) -> Floats:
        return np.where((first == second).all(axis=1), 1, _INEXACT * shared_part(first, second))

    def fuse(self, panels: Sequence[Panel[Regions[Span]]], n_annotators: int) -> list[Fused[Regions[Span]]]:
        confidences = fuse_spans(panels)
        answers = [tuple(regions) for regions in confidences]
        matches = self.supports_by_task(answers, panels)
        fused = []
        for answer, confidence, matched in zip(answers, confidences, matches, strict=True):
            drawn = (support.drawn for support in matched)
            fused.append(Fused(answer, list(map(Support, confidence.values(), drawn))))
        return fused
