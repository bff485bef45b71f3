"""Free text: transcripts, translations and summaries."""

from crowd_consensus.structured.text.kind import TextKind
from crowd_consensus.structured.text.wording import Text

__all__ = ["Text", "TextKind"]
