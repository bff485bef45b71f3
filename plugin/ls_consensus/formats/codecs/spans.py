"""Labels on text."""

from collections.abc import Sequence

import msgspec

from crowd_consensus.structured.spans import Span, SpanKind
from ls_consensus.formats.codecs.regions import Drawn, RegionCodec
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result


class _Value(msgspec.Struct):
    start: int
    end: int


class TextSpans(RegionCodec[Span]):
    def decode(self, result: Result, data: Json) -> Span:
        value = msgspec.convert(result.value, _Value)
        return Span(value.start, value.end)

    def encode(self, geometry: Span, drawn: Sequence[Drawn[Span]], data: Json) -> Json:
        text = self.text(data) or ""
        return {"start": geometry.start, "end": geometry.end, "text": text[geometry.start : geometry.end]}

    def kind(self) -> SpanKind:
        return SpanKind()

    def text(self, data: Json) -> str | None:
        text = self.control.target.value_in(data)
        return text if isinstance(text, str) else None


def codec_for(control: Control) -> TextSpans:
    return TextSpans(control)
