"""Ranges of time: Labels on Audio, TimeSeriesLabels and TimelineLabels."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct, convert

from crowd_consensus.structured.shapes.ranges import Range, RangeKind
from ls_consensus.formats.codecs.d3_time import DIRECTIVE, python_format
from ls_consensus.formats.codecs.geometry import DECIMALS, GeometryCodec, without_labels
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result

Time: TypeAlias = Annotated[float, Meta(ge=-1e20, le=1e20)]
"""Wide enough for nanoseconds since 1970."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class _Stretch(Struct):
    start: Time
    end: Time


class _AudioValue(_Stretch):
    channel: Annotated[int, Meta(ge=0, le=1000)] | None = None


class _TimelineValue(Struct):
    ranges: list[_Stretch]


class _Ranges(GeometryCodec[Range]):
    def kind(self) -> RangeKind:
        return RangeKind()


class AudioRanges(_Ranges):
    """In seconds."""

    def decode(self, result: Result, data: Json) -> Range:
        value = convert(result.value, _AudioValue, strict=False)
        return Range(*sorted((value.start, value.end)))

    def item(self, result: Result) -> int:
        return convert(result.value, _AudioValue, strict=False).channel or 0

    def spell(self, geometry: Range, like: Result, data: Json) -> Json:
        length = like.original_length or geometry.end
        start, end = (min(max(round(time, DECIMALS), 0.0), length) for time in geometry)
        return {**without_labels(like), "start": start, "end": end}


class TimelineRanges(_Ranges):
    """In frames, which count from 1. A result includes its last frame, and a `Range` ends just after it."""

    def decode(self, result: Result, data: Json) -> Range:
        stretches = convert(result.value, _TimelineValue, strict=False).ranges
        if len(stretches) != 1:
            raise ValueError("it must hold exactly one range")
        first, last = sorted((stretches[0].start, stretches[0].end))
        return Range(first, last + 1)

    def spell(self, geometry: Range, like: Result, data: Json) -> Json:
        first = max(round(geometry.start), 1)
        return {"ranges": [{"start": first, "end": max(round(geometry.end) - 1, first)}]}


class TimeSeriesRanges(_Ranges):
    """In the series' own numbers or, where times are text, in seconds since 1970."""

    def decode(self, result: Result, data: Json) -> Range:
        return Range(*sorted(self._read(result.value.get(key)) for key in ("start", "end")))

    def spell(self, geometry: Range, like: Result, data: Json) -> Json:
        given = [like.value["start"], like.value["end"]]
        # Series that count in whole steps stay on them.
        is_whole = all(self._read(time).is_integer() for time in given)
        times = [round(time) if is_whole else time for time in geometry]
        start, end = map(self._write, times) if isinstance(given[0], str) else times
        return {"start": start, "end": end, "instant": start == end}

    @property
    def _format(self) -> str:
        return self.control.target.attributes.get("timeformat", "")

    def _read(self, time: object) -> float:
        if not isinstance(time, str):
            return float(convert(time, Time))
        if self._format in ("%Q", "%s"):
            return float(convert(time, Time, strict=False))
        pattern = python_format(self._format)
        try:
            parsed = datetime.strptime(time, pattern) if pattern else datetime.fromisoformat(time)
        except (ValueError, re.error):
            raise ValueError("its times do not follow the TimeSeries' timeFormat") from None
        return (parsed.replace(tzinfo=parsed.tzinfo or UTC) - _EPOCH).total_seconds()

    def _write(self, time: float) -> str:
        if self._format in ("%Q", "%s"):
            return str(round(time))
        moment = _EPOCH + timedelta(seconds=round(time, 3))

        def spelled(found: re.Match[str]) -> str:
            text = moment.strftime(python_format(found[0]))
            return text[:3] if found[1] == "L" else text

        return DIRECTIVE.sub(spelled, self._format) or moment.isoformat()


def codec_for(control: Control) -> _Ranges:
    if control.tag == "labels":
        return AudioRanges(control)
    return TimelineRanges(control) if control.tag == "timelinelabels" else TimeSeriesRanges(control)
