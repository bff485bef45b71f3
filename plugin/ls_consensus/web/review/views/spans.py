"""Spans highlighted in their text, with each answer's differences from the consensus."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice, pairwise
from typing import NamedTuple

from ls_consensus.formats.tasks import Json
from ls_consensus.review.sections import Section
from ls_consensus.web.review.views.marks import marks_of, region_codecs

_WHOLE_UP_TO = 700
"""In a longer text, only the surroundings of the spans are shown."""
_CONTEXT = 50
_MOST_PIECES = 600
_ELLIPSIS = " … "


class Piece(NamedTuple):
    """A stretch of text in which no span starts or ends."""

    text: str
    colour: int | None = None
    difference: str = ""
    """`extra` in a span that the consensus lacks, `missed` where only the consensus has one."""
    label: str = ""
    """Of the spans that end here."""


class Highlighted(NamedTuple):
    pieces: list[Piece]
    is_cut: bool


class _Span(NamedTuple):
    start: int
    end: int
    label: str
    colour: int
    difference: str = ""


def draw(section: Section, data: Json) -> list[Highlighted]:
    text = next(iter(region_codecs(section).values())).text(data)
    marks = marks_of(section, data)
    quotes = {mark.geometry: str(mark.result.value.get("text", "…")) for each in marks for mark in each}
    consensus, *answers = (
        {_Span(mark.geometry.start, mark.geometry.end, mark.label, mark.colour) for mark in each}
        for each in marks
    )
    compared = [
        {span._replace(difference="extra") for span in spans - consensus}
        | {span._replace(difference="missed") for span in consensus - spans}
        | (spans & consensus)
        for spans in answers
    ]
    laid_out = (_pieces(text, spans) if text else _quoted(quotes, spans) for spans in (consensus, *compared))
    shown = (list(islice(pieces, _MOST_PIECES + 1)) for pieces in laid_out)
    return [Highlighted(pieces[:_MOST_PIECES], len(pieces) > _MOST_PIECES) for pieces in shown]


def _quoted(quotes: Mapping[tuple[int, int], str], spans: set[_Span]) -> Iterator[Piece]:
    """For HTML, or a text that the task only points to: the spans alone, as their results quote them."""
    yield Piece(_ELLIPSIS.lstrip())
    for span in sorted(spans):
        yield Piece(quotes[span.start, span.end], span.colour, span.difference, span.label)
        yield Piece(_ELLIPSIS)


def _pieces(text: str, spans: set[_Span]) -> Iterator[Piece]:
    starting = defaultdict(list)
    for span in sorted(spans):
        starting[span.start].append(span)
    edges = sorted({0, len(text), *starting, *(span.end for span in spans)})
    active: list[_Span] = []
    for start, end in pairwise(edges):
        active = [span for span in (*active, *starting[start]) if span.end > start]
        own = [span for span in active if span.difference != "missed"]
        if not active:
            yield Piece(_between(text, start, end))
            continue
        innermost = (own or active)[-1]
        ending = [span.label for span in own or active if span.end == end and span.label]
        yield Piece(text[start:end], innermost.colour, innermost.difference, ", ".join(ending))


def _between(text: str, start: int, end: int) -> str:
    if len(text) <= _WHOLE_UP_TO or end - start <= 3 * _CONTEXT:
        return text[start:end]
    after_span = text[start : start + _CONTEXT].rsplit(" ", 1)[0] if start else ""
    before_span = text[end - _CONTEXT : end].split(" ", 1)[-1] if end < len(text) else ""
    return after_span + _ELLIPSIS + before_span
