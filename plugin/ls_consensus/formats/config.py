"""The labeling config: which controls there are, what they point at and when they are asked."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ls_consensus.errors import ConsensusError
from ls_consensus.formats.tasks import Json

MAX_CONFIG_CHARACTERS = 10_000_000
MAX_CONFIG_DEPTH = 100

_VARIABLE = re.compile(r"\$([\w\[\].{}]+)")
_OPTION_TAGS = {"choice", "label"}
# These have a `toName`, but they only help to find a label and write no result.
_AIDS = {"filter"}


@dataclass(frozen=True)
class Tag:
    """An element of the config. As in Label Studio's editor, tags and attribute names are in lower case."""

    tag: str
    attributes: Mapping[str, str] = field(default_factory=dict)
    children: tuple["Tag", ...] = ()

    @cached_property
    def name(self) -> str:
        return self.attributes.get("name", "")

    @property
    def stored_value(self) -> str:
        """What a result holds when this option is picked."""
        return self.attributes.get("alias") or self.attributes.get("value", "")

    def is_set(self, attribute: str) -> bool:
        return self.attributes.get(attribute, "").lower() == "true"

    def descendants(self) -> Iterator["Tag"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def value_in(self, data: Json, attribute: str = "value") -> Any:
        """An attribute with its `$variables` filled in from a task's data."""
        template = self.attributes.get(attribute, "")
        if template.startswith("$") and template[1:] in data:
            return data[template[1:]]
        if whole := _VARIABLE.fullmatch(template):
            return look_up(data, whole[1])
        return _VARIABLE.sub(lambda match: str(look_up(data, match[1]) or ""), template)


@dataclass(frozen=True)
class Condition:
    """A `visibleWhen` rule on what was chosen in another control, or in any if that is None."""

    control: str | None
    values: frozenset[str]
    """Any one of these satisfies it; if there are none, any choice does."""
    selected: bool


@dataclass(frozen=True)
class Control(Tag):
    target: Tag = field(default_factory=lambda: Tag(""))
    """The object that is labelled: a text, an image and so on."""
    conditions: tuple[Condition, ...] = ()

    @cached_property
    def to_name(self) -> str:
        return self.attributes.get("toname", "")

    @cached_property
    def per_region(self) -> bool:
        return self.is_set("perregion")

    @cached_property
    def per_item(self) -> bool:
        return self.is_set("peritem")

    @property
    def is_multiple(self) -> bool:
        """Whether several choices may be ticked."""
        return self.attributes.get("choice") == "multiple"

    @cached_property
    def when_labels(self) -> frozenset[str]:
        """If there are any, a per-region control is asked only of regions with one of these labels."""
        return _split(self.attributes.get("whenlabelvalue", ""))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The options that the config lists, nested ones included, as results store them."""
        stored = (option.stored_value for option in self.descendants() if option.tag in _OPTION_TAGS)
        return tuple(dict.fromkeys(stored))

    @property
    def lists_all_labels(self) -> bool:
        """False if options can also come from the task, from a URL or from the annotator."""
        return bool(self.labels) and not self.attributes.keys() & {"value", "apiurl", "allowaddlabels"}


@dataclass(frozen=True)
class LabelingConfig:
    root: Tag
    is_inferred: bool = False
    """Whether it was worked out from results. Annotators may then have seen more than it displays."""

    @cached_property
    def controls(self) -> tuple[Control, ...]:
        named = {tag.name: tag for tag in self.root.descendants() if tag.name}
        return tuple(_find_controls(self.root, (), named))

    @cached_property
    def displayed(self) -> tuple[Tag, ...]:
        """The tags that show something from a task's data."""
        tags = (tag for tag in self.root.descendants() if "toname" not in tag.attributes)
        return tuple(tag for tag in tags if any("$" in value for value in tag.attributes.values()))

    @cached_property
    def fields(self) -> tuple[str, ...]:
        """The paths into a task's data that any tag refers to."""
        values = (value for tag in self.root.descendants() for value in tag.attributes.values())
        return tuple(dict.fromkeys(path for value in values for path in _VARIABLE.findall(value)))


def parse_config(xml: str | bytes) -> LabelingConfig:
    remedy = "Copy it from the project's Settings, Labeling Interface, Code."
    if len(xml) > MAX_CONFIG_CHARACTERS:
        raise ConsensusError(f"The labeling config is over {MAX_CONFIG_CHARACTERS:,} characters. {remedy}")
    try:
        root = ElementTree.fromstring(xml.strip(), forbid_dtd=True)
    except (ParseError, DefusedXmlException, ValueError, LookupError) as error:
        raise ConsensusError(f"The labeling config is not valid XML ({error}). {remedy}") from None
    return LabelingConfig(Tag("", children=(_to_tag(root, depth=1),)))


def look_up(data: Json, path: str) -> Any:
    """The value at a path such as `post.replies[0]`, or None."""
    if path in data:
        return data[path]
    value: Any = data
    for step in re.findall(r"[^.\[\]]+", path):
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _to_tag(element: Element, depth: int) -> Tag:
    if depth > MAX_CONFIG_DEPTH:
        raise ConsensusError(f"The labeling config is nested over {MAX_CONFIG_DEPTH} deep. Flatten it.")
    attributes = {name.lower(): value for name, value in element.attrib.items()}
    return Tag(element.tag.lower(), attributes, tuple(_to_tag(child, depth + 1) for child in element))


def _find_controls(
    tag: Tag, conditions: tuple[Condition, ...], named: Mapping[str, Tag]
) -> Iterator[Control]:
    if condition := _condition(tag, named):
        conditions = (*conditions, condition)
    if tag.name and "toname" in tag.attributes and tag.tag not in _AIDS:
        target = named.get(tag.attributes["toname"].split(",")[0], Tag(""))
        yield Control(tag.tag, tag.attributes, tag.children, target, conditions)
    for child in tag.children:
        yield from _find_controls(child, conditions, named)


def _condition(tag: Tag, named: Mapping[str, Tag]) -> Condition | None:
    """Rules on which region is selected hide a control only for the moment, so they are no condition."""
    values = _split(tag.attributes.get("whenchoicevalue", ""))
    rule = tag.attributes.get("visiblewhen", "choice-selected" if values else "")
    if rule not in ("choice-selected", "choice-unselected"):
        return None
    control = tag.attributes.get("whentagname")
    options = named[control].descendants() if control and control in named else ()
    aliases = {option.stored_value for option in options if option.attributes.get("value") in values}
    return Condition(control, values | aliases, selected=rule == "choice-selected")


def _split(values: str) -> frozenset[str]:
    return frozenset(filter(None, values.split(",")))
