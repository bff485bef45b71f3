"""What annotators were shown of a task. HTML stays text."""

from collections.abc import Container
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from ls_consensus.formats.config import LabelingConfig, Tag
from ls_consensus.formats.tasks import AnnotatorId, Json
from ls_consensus.pipeline.votes import KeptVotes
from ls_consensus.review.words import shortened, texts_in

_MEDIA = {"image": "image", "audio": "audio", "audioplus": "audio", "video": "video"}
_LONGEST = 20_000
_EXCERPT = 110


class Shown(NamedTuple):
    name: str
    kind: str
    """`text`, or the HTML element for a medium: `image`, `audio` or `video`."""
    value: str
    """The text, or the medium's address."""


def shown_in(data: Json, config: LabelingConfig) -> list[Shown]:
    """What the config displays or, if that is nothing, every field."""
    shown = [each for tag in config.displayed for each in _shown_by(tag, data)]
    return shown or [Shown(name, "text", _as_text(value)) for name, value in data.items()]


def excerpt(data: Json, config: LabelingConfig) -> str:
    """One line by which to know a task in a list."""
    shown = shown_in(data, config)
    if texts := [each.value for each in shown if each.kind == "text" and each.value]:
        return shortened(" · ".join(texts), _EXCERPT)
    if not shown or shown[0].value.startswith("data:"):
        return shown[0].kind.capitalize() if shown else ""
    return shortened(PurePosixPath(shown[0].value.replace("?d=", "/").partition("?")[0]).name)


def remarks_in(votes: KeptVotes, aggregated: Container[str]) -> list[tuple[AnnotatorId, str]]:
    """What annotators wrote into notes fields, which often explains a dispute."""
    written = (
        (vote.annotator, _as_text(result.value.get("text")))
        for vote in votes.latest
        for control, results in vote.results.items()
        for result in results
        if result.type == "textarea" and control not in aggregated
    )
    return [(annotator, text) for annotator, text in written if text.strip()]


def addresses_of(tag: Tag, data: Json) -> list[str]:
    """One for each item of a media tag."""
    value = tag.value_in(data, "valuelist" if "valuelist" in tag.attributes else "value")
    return [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str) and each
    ]


def _shown_by(tag: Tag, data: Json) -> list[Shown]:
    if tag.tag in _MEDIA:
        addresses = addresses_of(tag, data)
        return [
            Shown(f"{tag.name}, item {item}" if len(addresses) > 1 else tag.name, _MEDIA[tag.tag], address)
            for item, address in enumerate(addresses, 1)
        ]
    text = _as_text(tag.value_in(data))
    return [Shown(tag.name, "text", text)] if text else []


def _as_text(value: Any) -> str:
    """A line for each entry of a list, such as the turns of a dialogue, or for each cell of a table."""
    if isinstance(value, dict):
        value = [[name, cell] for name, cell in value.items()]
    text = "\n".join(": ".join(texts_in(entry)) for entry in (value if isinstance(value, list) else [value]))
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}… (the rest is in Label Studio)"
