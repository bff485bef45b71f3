"""Spans as a kind of answer."""

from collections.abc import Sequence

from crowd_consensus.arrays import Floats
from crowd_consensus.structured.kind import Kind, Regions
from crowd_consensus.structured.spans.span import Span, span_similarities


class SpanKind(Kind[Regions[Span]]):
    """Labelled spans of a text, which may nest and overlap."""

    def similarities(self, answers: Sequence[Regions[Span]]) -> Floats:
        return span_similarities(answers)
