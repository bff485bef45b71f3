"""Labelled stretches of a text."""

from crowd_consensus.structured.spans.kind import SpanKind
from crowd_consensus.structured.spans.span import Span

__all__ = ["Span", "SpanKind"]
