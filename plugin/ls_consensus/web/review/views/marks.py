"""The regions of a section's candidates, decoded and given a colour."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ls_consensus.formats.codecs import codec_for
from ls_consensus.formats.codecs.regions import RegionCodec
from ls_consensus.formats.tasks import Json, Result
from ls_consensus.review.candidates import Candidate
from ls_consensus.review.sections import Section

_COLOURS = 8
"""As many as the style sheet has."""


class Mark(NamedTuple):
    geometry: Any
    label: str
    colour: int
    result: Result
    codec: RegionCodec[Any]

    @property
    def item(self) -> int:
        return self.codec.item(self.result)


def region_codecs(section: Section) -> dict[str, RegionCodec[Any]]:
    codecs = {control.name: codec_for(control) for control in section.controls}
    return {name: codec for name, codec in codecs.items() if isinstance(codec, RegionCodec)}


def colours_of(section: Section) -> dict[str, int]:
    """For the labels in use. One that the control lists has the same colour on every task."""
    listed = (label for control in section.controls for label in control.labels)
    used = {label for candidate in section.candidates for label in candidate.labels}
    labels = dict.fromkeys((*listed, *sorted(used)))
    return {label: position % _COLOURS for position, label in enumerate(labels) if label in used}


def marks_of(section: Section, data: Json) -> list[list[Mark]]:
    """For each candidate."""
    codecs, colours = region_codecs(section), colours_of(section)

    def marks(candidate: Candidate) -> Iterator[Mark]:
        for (drawn, *_), label in zip(candidate.regions.values(), candidate.labels, strict=True):
            if codec := codecs.get(drawn.from_name):
                # The run has already reported any region that cannot be read.
                with suppress(ValueError):
                    yield Mark(codec.decode(drawn, data), label, colours[label], drawn, codec)

    return [list(marks(candidate)) for candidate in section.candidates]
