"""Free text: transcripts, translations and summaries."""

from crowd_consensus.structured.text.kind import Text, TextKind

__all__ = ["Text", "TextKind"]
