"""What a classifier may learn from in a task's data."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from crowd_consensus.aggregator import FeatureSet
from ls_consensus.errors import SettingError
from ls_consensus.formats.config import LabelingConfig, look_up
from ls_consensus.formats.tasks import Json

_TEXT_TAGS = {"text", "hypertext", "paragraphs", "header", "markdown", "table", "list", "dialog", "chat"}


def find_features(config: LabelingConfig, data: Mapping[Any, Json], named: Sequence[str]) -> list[FeatureSet]:
    """The displayed text, each list of numbers, and the fields named, for the data of each task.

    No other field is used, since one that annotators cannot see may hold the answer.
    """
    shown = [
        tag for tag in config.displayed if tag.tag in _TEXT_TAGS and tag.attributes.get("valuetype") != "url"
    ]
    texts: dict[Any, str] = {}
    vectors: dict[str, dict[Any, Sequence[float]]] = {}
    for task, fields in data.items():
        values = [tag.value_in(fields) for tag in shown]
        for name in named:
            value = look_up(fields, name)
            if isinstance(value, int | float):
                vectors.setdefault(name, {})[task] = [value]
            elif _is_vector(value):
                vectors.setdefault(name, {})[task] = value
            else:
                values.append(value)
        for name, value in fields.items():
            if _is_vector(value):
                vectors.setdefault(name, {})[task] = value
        if text := "\n".join(_texts(values)):
            texts[task] = text
    for name in named:
        if all(look_up(fields, name) is None for fields in data.values()):
            raise SettingError(f"No task has the field {name!r}. Correct the option `features`.")
    found: list[FeatureSet] = [texts, *(vectors[name] for name in sorted(vectors))]
    return [each for each in found if each]


def _is_vector(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and set(map(type, value)) <= {int, float}


def _texts(values: Any) -> Iterator[str]:
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | dict):
            yield from _texts(value.values() if isinstance(value, dict) else value)
