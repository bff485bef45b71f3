"""Lays out a task's data and answers for its page. Views hold plain values; the templates draw them."""

from importlib import import_module
from typing import Any, NamedTuple

from ls_consensus.formats.tasks import Json
from ls_consensus.review.sections import Section
from ls_consensus.web.review.views.marks import colours_of

# By the tag that regions are drawn on. Each module has a `draw(section, data)`, and is imported only when
# a task needs it, like the codecs.
_REGION_VIEWS = {
    "text": "spans",
    "hypertext": "spans",
    "paragraphs": "spans",
    "image": "shapes",
    "audio": "ranges",
    "audioplus": "ranges",
    "video": "ranges",
    "timeseries": "ranges",
}


class View(NamedTuple):
    name: str
    """Of the macro that draws it."""
    drawings: list[Any]
    """One for each candidate of the section."""
    colours: dict[str, int]
    """By label of a region."""

    @property
    def drawn_on(self) -> set[str]:
        """The texts and images that it shows whole, so that the page need not show them again."""
        if self.name == "spans":
            return {"".join(piece.text for piece in self.drawings[0].pieces)}
        return {picture.address for picture in self.drawings[0]} if self.name == "shapes" else set()


def view_of(section: Section, data: Json) -> View:
    """The richest view that suits a section. Any answer can at least be shown in its codec's words."""
    control = section.controls[0]
    name = _REGION_VIEWS.get(control.target.tag) if section.draws_regions else None
    if control.tag == "textarea":
        name = "transcripts"
    if name and (drawings := import_module(f"{__name__}.{name}").draw(section, data)):
        return View(name, drawings, colours_of(section))
    return View("words", [candidate.text for candidate in section.candidates], {})
