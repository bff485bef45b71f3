"""Choices, Taxonomy and Pairwise: controls that pick from a list or a tree of options."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from crowd_consensus import Hierarchy, MultipleChoice
from crowd_consensus.aggregator import Aggregator
from crowd_consensus.classification.sets.hierarchy import Path
from crowd_consensus.classification.sets.multiple import Labels
from ls_consensus.formats.codecs.base import ValueCodec, classifier
from ls_consensus.formats.codecs.derived import derived
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result
from ls_consensus.options import Options

# Options from task data are taken for each task's own if an option is given fewer times than this on average.
_ANSWERS_PER_SHARED_OPTION = 10
_MIN_OWN_OPTIONS = 20


class SingleChoice(ValueCodec[str]):
    def decode(self, result: Result, data: Json) -> str | None:
        match result.value.get("choices"):
            case [str() as label]:
                # A million answers then share a few strings.
                return sys.intern(label)
        choices = set(_entries(result, "choices", str))
        if len(choices) > 1:
            raise ValueError('it has several choices, but the control lacks choice="multiple"')
        return choices.pop() if choices else None

    def encode(self, answer: str, data: Json) -> Json:
        return {"choices": [answer]}

    def aggregator(self, options: Options) -> Aggregator[str]:
        return classifier(options)

    def specialised(self, answers: Sequence[str]) -> ValueCodec[Any] | None:
        is_varied = len(set(answers)) > max(_MIN_OWN_OPTIONS, len(answers) / _ANSWERS_PER_SHARED_OPTION)
        return OwnChoice(self.control) if is_varied and "value" in self.control.attributes else None


class PairwiseChoice(ValueCodec[str]):
    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self.to_name = control.name

    def decode(self, result: Result, data: Json) -> str | None:
        side = result.value.get("selected")
        if side not in ("left", "right", "none"):
            raise ValueError('its `selected` is neither "left" nor "right"')
        return None if side == "none" else str(side)

    def encode(self, answer: str, data: Json) -> Json:
        return {"selected": answer}

    def aggregator(self, options: Options) -> Aggregator[str]:
        return classifier(options)


class MultipleChoices(ValueCodec[Labels]):
    nothing: Labels | None = ()
    _method: type[MultipleChoice] = MultipleChoice
    _offered: Mapping[Any, Labels] | None = None

    def decode(self, result: Result, data: Json) -> Labels | None:
        return tuple(sorted(set(_entries(result, "choices", str)))) or None

    def encode(self, answer: Labels, data: Json) -> Json | None:
        return {"choices": list(answer)} if answer else None

    def see_tasks(self, data: Mapping[Any, Json]) -> None:
        if "value" in self.control.attributes:
            self._offered = {question: self._options_in(fields) for question, fields in data.items()}

    def aggregator(self, options: Options) -> Aggregator[Labels]:
        return derived(self._method, options, options=self._offered)

    def similarity(self, first: Labels, second: Labels) -> float:
        return self._method().similarity(first, second)

    def describe(self, answer: Labels) -> str:
        return ", ".join(answer) or "nothing"

    def _options_in(self, data: Json) -> Labels:
        return (*self.control.labels, *(path[-1] for path in _option_paths(self.control.value_in(data))))


class Paths(MultipleChoices):
    """A Taxonomy, or nested Choices of which several may be ticked."""

    _method = Hierarchy

    def decode(self, result: Result, data: Json) -> Labels | None:
        entries = _entries(result, self.control.tag, tuple[str, ...] | str)
        # A result from before the control was nested holds plain labels.
        paths = {(entry,) if isinstance(entry, str) else entry for entry in entries if entry}
        return tuple(sorted(paths)) or None

    def encode(self, answer: Labels, data: Json) -> Json | None:
        return {self.control.tag: [list(path) for path in answer]} if answer else None

    def describe(self, answer: Labels) -> str:
        return super().describe(tuple(map(" / ".join, answer)))

    def _options_in(self, data: Json) -> Labels:
        return tuple(_option_paths(self.control.value_in(data)))


class SinglePath(Paths):
    """Nested Choices of which one is picked."""

    nothing = None

    def decode(self, result: Result, data: Json) -> Labels | None:
        if not (paths := super().decode(result, data)):
            return None
        # Picking a parent ticks all below it too, and picking an only child ticks its parent.
        ends = [
            path for path, after in zip(paths, [*paths[1:], ()], strict=True) if after[: len(path)] != path
        ]
        above_all = [path for path in paths if all(end[: len(path)] == path for end in ends)]
        if not above_all:
            raise ValueError('it has several choices, but the control lacks choice="multiple"')
        return (above_all[-1],)


class OwnChoice(SinglePath):
    """One choice where each task brings its own options, so that they are no classes to learn about."""

    def encode(self, answer: Labels, data: Json) -> Json:
        return {"choices": list(answer[0])}

    def _options_in(self, data: Json) -> Labels:
        return (*((label,) for label in self.control.labels), *super()._options_in(data))


def codec_for(control: Control) -> ValueCodec[Any]:
    if control.tag == "pairwise":
        return PairwiseChoice(control)
    if control.tag == "taxonomy":
        return Paths(control)
    if control.is_set("allownested"):
        return Paths(control) if control.is_multiple else SinglePath(control)
    return MultipleChoices(control) if control.is_multiple else SingleChoice(control)


def _entries(result: Result, key: str, entry: Any) -> list[Any]:
    try:
        return msgspec.convert(result.value.get(key), list[entry])
    except msgspec.ValidationError:
        raise ValueError(f"its `{key}` is not a list of options") from None


def _option_paths(options: Any, parent: Path = ()) -> Iterator[Path]:
    """The options in a task's data, as results store them."""
    for option in options if isinstance(options, list) else ():
        if isinstance(option, dict):
            path = (*parent, str(option.get("alias") or option.get("value")))
            yield path
            yield from _option_paths(option.get("children"), path)
