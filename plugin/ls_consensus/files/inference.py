"""Works out a labeling config from results, since exports come without theirs."""

import re
from collections.abc import Sequence
from typing import Any

from ls_consensus.files import names, values
from ls_consensus.files.survey import ControlUse, Survey
from ls_consensus.files.tables.layout import listed
from ls_consensus.formats.config import Control, LabelingConfig, Tag
from ls_consensus.formats.tasks import Json, Result

_VALUE_KEYS = {
    **{tag: tag for tag in ("choices", "taxonomy", "rating", "number", "datetime", "ranker")},
    "textarea": "text",
    "pairwise": "selected",
}
_OBJECTS = {
    **dict.fromkeys(("rectangle", "polygon", "ellipse", "keypoint", "vector"), "image"),
    **dict.fromkeys(("brush", "magicwand", "bitmask"), "image"),
    "videorectangle": "video",
    "timeline": "video",
    "timeseries": "timeseries",
    "ranker": "list",
    "hypertext": "hypertext",
    "paragraph": "paragraphs",
}
_GEOMETRY_KEYS = {"x", "points", "rle", "imageDataURL", "vertices", "start", "sequence"}
_USUAL_MAX_RATING = 5
_TIME_OF_DAY = re.compile(r"\d\d:\d\d(:\d\d)?")


def infer_config(survey: Survey) -> LabelingConfig:
    """It displays what the controls point at, media and prose. Any other field may hold the answer."""
    fields = _fields(survey.data)
    shown = {name: tag for name, cells in fields.items() if (tag := _shown_as(name, cells))}
    objects: dict[str, Tag] = {}
    controls = []
    # Regions come first, since they tell what kind of object it is.
    for name, use in sorted(survey.controls.items(), key=lambda entry: entry[1].tag in _VALUE_KEYS):
        example = use.examples[0][0]
        kind = _object_kind(use)
        field = _field_for(use, kind, fields, shown)
        target = example.to_name or (kind if kind and kind != "text" else field) or "data"
        # Pairwise names itself, and in a CSV a control can have the name of its field.
        target = f"{target} data" if target in survey.controls else target
        is_drawn_on = target in objects
        if not is_drawn_on:
            objects[target] = _object(target, kind or shown.get(field or "", "text"), field, fields)
        attributes = {"name": name, "toname": target, **_attributes(use, is_drawn_on=is_drawn_on)}
        option = "choice" if use.tag in _VALUE_KEYS else "label"
        options = tuple(Tag(option, {"value": label}) for label in sorted(use.labels))
        controls.append(Tag(use.tag, attributes, options))

    pointed_at = {value for tag in objects.values() for value in tag.attributes.values()}
    others = [
        _object(f"${name}", tag, name, fields) for name, tag in shown.items() if f"${name}" not in pointed_at
    ]
    order = list(survey.controls)
    controls.sort(key=lambda tag: order.index(tag.name))
    return LabelingConfig(Tag("", children=(*objects.values(), *others, *controls)), is_inferred=True)


def describe_inferred(config: LabelingConfig) -> list[str]:
    fields = [tag.attributes.get("value") or tag.attributes.get("valuelist") for tag in config.displayed]
    shown = listed([field.removeprefix("$") for field in dict.fromkeys(fields) if field]) or "no field"
    return [
        f"No config was given, so one was inferred, which displays {shown}. To replace it, pass --config.",
        *map(_describe, config.controls),
    ]


def _describe(control: Control) -> str:
    settings = "".join(
        f' {name}="{value}"' for name, value in control.attributes.items() if name not in ("name", "toname")
    )
    labels = f", with the labels {listed(control.labels)}" if control.labels else ""
    return f'Inferred "{control.name}": <{control.tag}{settings}> on <{control.target.tag}>{labels}.'


def _fields(data: Sequence[Json]) -> dict[str, list[Any]]:
    fields: dict[str, list[Any]] = {}
    for each in data:
        for name, value in each.items():
            if value not in (None, "", []):
                fields.setdefault(name, []).append(value)
    return fields


def _shown_as(name: str, cells: Sequence[Any]) -> str | None:
    if medium := values.medium_of(cells[0]):
        return medium
    if names.may_hold_answer(name) or names.is_id(name):
        return None
    is_content = names.plain(name) in names.TEXT and isinstance(cells[0], str)
    return "text" if is_content or values.is_prose(cells) else None


def _object_kind(use: ControlUse) -> str | None:
    """The tag of the object that these results were made on, if they show it."""
    if kind := _OBJECTS.get(use.tag.removesuffix("labels")):
        return kind
    results = [result for result, _ in use.examples]
    value = results[0].value
    if "sequence" in value:
        return "video"
    if "startOffset" in value:
        return "paragraphs" if str(value.get("start")).isdecimal() else "hypertext"
    if "start" in value:
        is_heard = any(values.medium_of(cell) == "audio" for cell in use.examples[0][1].values())
        return (
            "audio"
            if any(map(_is_in_seconds, results)) or (is_heard and results[0].to_name == "audio")
            else "text"
        )
    return "image" if not _GEOMETRY_KEYS.isdisjoint(value) else None


def _is_in_seconds(result: Result) -> bool:
    ends = (result.value.get("start"), result.value.get("end"))
    has_fraction = any(isinstance(end, float) and not end.is_integer() for end in ends)
    return has_fraction or result.original_length is not None or "channel" in result.value


def _field_for(
    use: ControlUse, kind: str | None, fields: dict[str, list[Any]], shown: dict[str, str]
) -> str | None:
    """The field of the data that the control's object displays."""
    to_name = use.examples[0][0].to_name
    texts = [name for name, cells in fields.items() if isinstance(cells[0], str)]
    if kind == "text":
        quoted = {
            name: sum(_quotes(result, data.get(name)) for result, data in use.examples) for name in texts
        }
        if any(quoted.values()):
            return max(texts, key=lambda name: (quoted[name], name == to_name))
    if to_name in fields:
        return to_name
    if kind in ("paragraphs", "list") or use.has_items:
        return next((name for name, cells in fields.items() if isinstance(cells[0], list)), None)
    wanted = "text" if kind == "hypertext" else kind
    fitting = [name for name, tag in shown.items() if wanted in (None, tag)]
    fitting.sort(key=lambda name: (shown[name] != "text", name))
    # Spans are checked against their text, so between several, none is better than the wrong one.
    return fitting[0] if len(fitting) == 1 or (fitting and wanted != "text") else None


def _quotes(result: Result, text: Any) -> bool:
    start, end = result.value.get("start"), result.value.get("end")
    if not (isinstance(text, str) and isinstance(start, int) and isinstance(end, int)):
        return False
    return text[start:end] == result.value.get("text")


def _object(name: str, tag: str, field: str | None, fields: dict[str, list[Any]]) -> Tag:
    attributes = {"name": name}
    if field:
        first = fields[field][0]
        is_gallery = isinstance(first, list) and (tag == "image" or values.medium_of(first[0]) == "image")
        tag = "image" if is_gallery else tag
        attributes["valuelist" if is_gallery else "value"] = f"${field}"
        if values.is_address(first):
            attributes["valuetype"] = "url"
    return Tag(tag, attributes)


def _attributes(use: ControlUse, *, is_drawn_on: bool) -> dict[str, str]:
    if use.tag not in _VALUE_KEYS:
        return {}
    examples = [result.value for result, _ in use.examples]
    has_geometry = any(not _GEOMETRY_KEYS.isdisjoint(value) for value in examples)
    is_labeling = has_geometry and use.tag == "taxonomy" and not is_drawn_on
    is_time = all(_TIME_OF_DAY.fullmatch(str(value.get("datetime"))) for value in examples)
    settings = {
        "labeling": is_labeling and "true",
        "perregion": has_geometry and not is_labeling and "true",
        "peritem": use.has_items and not has_geometry and "true",
        "choice": use.tag == "choices" and use.has_several and "multiple",
        "allownested": use.tag == "choices" and use.has_paths and "true",
        "maxrating": use.highest_rating > _USUAL_MAX_RATING and str(int(use.highest_rating)),
        "only": is_time and "time",
    }
    return {name: value for name, value in settings.items() if isinstance(value, str)}
