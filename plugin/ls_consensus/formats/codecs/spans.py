"""Labels on Text, HyperText and Paragraphs, and a Taxonomy that labels spans."""

import json
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Annotated, Any, NamedTuple

import msgspec

from crowd_consensus.structured.spans import Span, SpanKind
from ls_consensus.formats.codecs.regions import Drawn, RegionCodec
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result

_MAX_OFFSET = 10**9
_MAX_PARAGRAPHS = 10**6

Offset = Annotated[int, msgspec.Meta(ge=0, lt=_MAX_OFFSET)]
ParagraphIndex = Annotated[int, msgspec.Meta(ge=0, le=_MAX_PARAGRAPHS)]


class _Offsets(msgspec.Struct):
    start: Offset
    end: Offset


class _ParagraphOffsets(msgspec.Struct, rename="camel"):
    start: ParagraphIndex
    end: ParagraphIndex
    start_offset: Offset
    end_offset: Offset


class _Spans(RegionCodec[Span]):
    def kind(self) -> SpanKind:
        return SpanKind()

    @property
    def labels_key(self) -> str:
        return "taxonomy" if self._has_paths else super().labels_key

    def decode_labels(self, result: Result) -> list[str]:
        if not self._has_paths:
            return super().decode_labels(result)
        paths = msgspec.convert(result.value.get("taxonomy") or [], list[list[str]])
        return [json.dumps(path, ensure_ascii=False) for path in paths]

    def encode_labels(self, labels: Sequence[str]) -> list[Any]:
        return [json.loads(path) for path in labels] if self._has_paths else list(labels)

    @property
    def _has_paths(self) -> bool:
        return self.control.tag == "taxonomy"

    def _content(self, data: Json) -> Any:
        """What the object shows, or None if the task holds only its address."""
        target = self.control.target
        return None if target.attributes.get("valuetype") == "url" else target.value_in(data)

    def _quoting(self, value: Json, quote: str | None) -> Json:
        """The value with its text, unless the config keeps the text out of results."""
        is_wanted = self.control.target.attributes.get("savetextresult") != "no"
        return {**value, "text": quote} if is_wanted and quote is not None else value


class TextSpans(_Spans):
    """Offsets count code points. Where a result's own `text` differs from its slice, the offsets rule."""

    def decode(self, result: Result, data: Json) -> Span:
        span, text = _span(result.value), self.text(data)
        return _trim_by_quote(span, result) if text is None else _trim_in(span, text)

    def encode(self, geometry: Span, drawn: Sequence[Drawn[Span]], data: Json) -> Json:
        text, closest = self.text(data), _closest(geometry, drawn)
        quote = text[geometry.start : geometry.end] if text else _quote(closest.result)
        return self._quoting(geometry._asdict(), quote and (quote.strip() or quote))

    def text(self, data: Json) -> str | None:
        text = self._content(data)
        return text if isinstance(text, str) and text else None


class HyperTextSpans(_Spans):
    """Compared by their offsets in the page's text. The XPaths come from someone who drew the span."""

    def decode(self, result: Result, data: Json) -> Span:
        if not result.value.get("globalOffsets"):
            raise ValueError(
                "it has no globalOffsets, which Label Studio adds when the annotation is updated"
            )
        return _trim_by_quote(_span(result.value["globalOffsets"]), result)

    def encode(self, geometry: Span, drawn: Sequence[Drawn[Span]], data: Json) -> Json:
        result = _closest(geometry, drawn).result
        fields = ("start", "end", "startOffset", "endOffset", "globalOffsets")
        return self._quoting(
            {field: result.value[field] for field in fields if field in result.value}, _quote(result)
        )


class ParagraphSpans(_Spans):
    """Compared within the paragraphs joined by newlines. Results count UTF-16 units within a paragraph."""

    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._latest: tuple[Json, _Paragraphs | None] | None = None

    def decode(self, result: Result, data: Json) -> Span:
        value = msgspec.convert(result.value, _ParagraphOffsets, strict=False)
        ends = ((value.start, value.start_offset), (value.end, value.end_offset))
        if paragraphs := self._paragraphs(data):
            return _trim_in(_checked(*(paragraphs.position(*end) for end in ends)), paragraphs.text)
        return _trim_by_quote(_checked(*(index * _MAX_OFFSET + offset for index, offset in ends)), result)

    def encode(self, geometry: Span, drawn: Sequence[Drawn[Span]], data: Json) -> Json:
        if paragraphs := self._paragraphs(data):
            (first, start), (last, end) = map(paragraphs.place, geometry)
            quote: str | None = paragraphs.text[geometry.start : geometry.end]
        else:
            (first, start), (last, end) = (divmod(position, _MAX_OFFSET) for position in geometry)
            quote = _quote(_closest(geometry, drawn).result)
        value = {"start": str(first), "end": str(last), "startOffset": start, "endOffset": end}
        return self._quoting(value, quote and (quote.strip() or quote))

    def text(self, data: Json) -> str | None:
        paragraphs = self._paragraphs(data)
        return paragraphs.text if paragraphs else None

    def _paragraphs(self, data: Json) -> "_Paragraphs | None":
        # A task's results come one after another, so a long dialogue is joined once and not for each.
        if self._latest is None or self._latest[0] is not data:
            key = self.control.target.attributes.get("textkey", "text")
            self._latest = data, _Paragraphs.of(self._content(data), key)
        return self._latest[1]


def codec_for(control: Control) -> _Spans | None:
    match control.target.tag:
        case "text":
            return TextSpans(control)
        case "hypertext":
            return HyperTextSpans(control)
        case "paragraphs":
            return ParagraphSpans(control)
    return None


class _Paragraphs(NamedTuple):
    text: str
    starts: list[int]
    """Where each paragraph starts in `text`, and where one more would."""

    @staticmethod
    def of(content: Any, key: str) -> "_Paragraphs | None":
        if not isinstance(content, list) or not all(
            isinstance(each, dict) and key in each for each in content
        ):
            return None
        texts = [str(paragraph[key]) for paragraph in content]
        return _Paragraphs("\n".join(texts), [0, *accumulate(len(text) + 1 for text in texts)])

    def position(self, index: int, units: int) -> int:
        """The code point that lies so many UTF-16 units into a paragraph."""
        if index + 1 >= len(self.starts):
            raise ValueError("it lies in a paragraph that the task does not have")
        encoded = _utf16(self.text[self.starts[index] : self.starts[index + 1] - 1])
        return self.starts[index] + len(encoded[: 2 * units].decode("utf-16-le", "surrogatepass"))

    def place(self, position: int) -> tuple[int, int]:
        """The inverse of `position`."""
        index = bisect_right(self.starts, position) - 1
        return index, len(_utf16(self.text[self.starts[index] : position])) // 2


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _span(value: Json) -> Span:
    offsets = msgspec.convert(value, _Offsets, strict=False)
    return _checked(offsets.start, offsets.end)


def _checked(start: int, end: int) -> Span:
    if end <= start:
        raise ValueError("it has no length")
    return Span(start, end)


def _trim_in(span: Span, text: str) -> Span:
    if span.start >= len(text):
        raise ValueError("it starts beyond the end of the task's text")
    return _trimmed(span.start, text[span.start : span.end])


def _trim_by_quote(span: Span, result: Result) -> Span:
    """Trim a span of an unknown text by the result's own copy of it, if that fits the offsets."""
    quote = _quote(result) or ""
    # The editor writes a line break as a backslash and an n.
    fitting = [each for each in (quote, quote.replace("\\n", "\n")) if len(each) == span.end - span.start]
    return _trimmed(span.start, fitting[0]) if fitting else span


def _trimmed(start: int, covered: str) -> Span:
    """Without whitespace at its edges, unless whitespace is all that was marked."""
    core = covered.strip() or covered
    start += covered.index(core)
    return Span(start, start + len(core))


def _quote(result: Result) -> str | None:
    quote = result.value.get("text")
    return quote if isinstance(quote, str) else None


def _closest(span: Span, drawn: Sequence[Drawn[Span]]) -> Drawn[Span]:
    """Of the regions that stand for this span, the one with the least whitespace around it."""
    return min(drawn, key=lambda each: (each.geometry != span, len(_quote(each.result) or "")))
