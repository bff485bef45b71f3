"""Stretches of audio, video or a time series, as bars on one time line for all candidates."""

from typing import NamedTuple

from crowd_consensus.structured.shapes.ranges import Range
from ls_consensus.formats.tasks import Json
from ls_consensus.review.sections import Section
from ls_consensus.web.review.views.marks import Mark, marks_of

# In percent. An instant has no length, and must still be seen.
_THINNEST = 0.4


class Bar(NamedTuple):
    left: float
    width: float
    """Both in percent of the time line."""
    lane: int
    label: str
    colour: int
    when: str


class TimeLine(NamedTuple):
    bars: list[Bar]
    lanes: int


def draw(section: Section, data: Json) -> list[TimeLine]:
    timed = [
        sorted(((_range(mark), mark) for mark in marks), key=lambda each: each[0])
        for marks in marks_of(section, data)
    ]
    times = [time for marks in timed for stretch, _ in marks for time in stretch]
    if not times:
        return []
    # Audio and video start at 0. A time series may start in any year.
    first = min(times) if section.controls[0].target.tag == "timeseries" else 0
    last = max(*times, *(mark.result.original_length or 0 for marks in timed for _, mark in marks))
    return [_time_line(marks, first, (last - first) or 1) for marks in timed]


def _range(mark: Mark) -> Range:
    """A track lasts from its first key frame to its last."""
    geometry = mark.geometry
    return geometry if isinstance(geometry, Range) else Range(geometry[0].frame, geometry[-1].frame)


def _time_line(marks: list[tuple[Range, Mark]], first: float, length: float) -> TimeLine:
    lane_ends: list[float] = []
    bars = []
    for stretch, mark in marks:
        lane = next((lane for lane, end in enumerate(lane_ends) if end <= stretch.start), len(lane_ends))
        lane_ends[lane : lane + 1] = [stretch.end]
        width = max(100 * (stretch.end - stretch.start) / length, _THINNEST)
        left = min(100 * (stretch.start - first) / length, 100 - width)
        bars.append(Bar(round(left, 2), round(width, 2), lane, mark.label, mark.colour, _when(stretch, mark)))
    return TimeLine(bars, max(len(lane_ends), 1))


def _when(stretch: Range, mark: Mark) -> str:
    """As the result spells it, where it does: a time series may have dates, and frames include their end."""
    value = mark.result.value["ranges"][0] if "ranges" in mark.result.value else mark.result.value
    written = (value.get("start", stretch.start), value.get("end", stretch.end))
    times = (time if isinstance(time, str) else f"{round(time, 2):.12g}" for time in written)
    return " to ".join(dict.fromkeys(times))
