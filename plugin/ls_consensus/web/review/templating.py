"""The templates' environment. It needs no Flask, so that the offline report can use it too."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, floor
from operator import getitem
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ls_consensus.printing import counted
from ls_consensus.review import words
from ls_consensus.review.records import Listing
from ls_consensus.web.review import wording
from ls_consensus.web.review.views.data import excerpt

STATIC = Path(__file__).with_name("static")


def _skill_floor(skills: Iterable[float]) -> float:
    """Where a chart's axis starts: at guessing, or in steps of a quarter below it."""
    return min(floor(4 * min(skills, default=0)) / 4, 0)


templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters.update(
    at=getitem,
    counted=counted,
    date=words.date,
    day=words.day,
    duration=wording.duration,
    number="{:,}".format,
    percent=wording.percent,
    person=wording.person,
    relative=wording.relative,
    sentence=wording.sentence,
    shortened=words.shortened,
    signed=wording.signed,
    skill_floor=_skill_floor,
)
templates.globals.update(Listing=Listing, excerpt=excerpt, name_region=words.name_region, wording=wording)


@dataclass(frozen=True)
class Paging:
    """One page of a long list."""

    total: int
    asked: int = 1
    size: int = 50

    @property
    def last(self) -> int:
        return max(ceil(self.total / self.size), 1)

    @property
    def page(self) -> int:
        return min(max(self.asked, 1), self.last)

    @property
    def start(self) -> int:
        return (self.page - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.start + self.size, self.total)

    def of(self, numbers: Sequence[int]) -> Sequence[int]:
        return numbers[self.start : self.end]
