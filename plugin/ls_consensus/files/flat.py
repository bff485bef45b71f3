"""Label Studio's JSON_MIN, CSV and TSV exports: a record for each annotation, with its task's data."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import Any, TypeAlias
from zlib import crc32

import msgspec
from msgspec import structs

from ls_consensus.errors import ConsensusError
from ls_consensus.files import names, values
from ls_consensus.files.source import Source
from ls_consensus.files.tables.grids import Grid
from ls_consensus.files.tables.layout import listed
from ls_consensus.formats.config import Control, LabelingConfig
from ls_consensus.formats.tasks import Annotation, Json, Result, Task, TaskId
from ls_consensus.merging.key import ROW_NUMBER
from ls_consensus.printing import counted

_CellReader: TypeAlias = Callable[[Any], list[Result]]

_OWN_COLUMNS = {
    *("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"),
    *("agreement", "history", "reviews"),
}
_DATA_PREFIX = "_data_"
"""Marks a field of the data that has the name of a control."""
_BESIDE_VALUE = ("original_width", "original_height")
# The export drops each result's type. The first of these keys that its value has gives it away.
_TYPES = {
    "sequence": "videorectangle",
    **{key: key for key in ("choices", "taxonomy", "rating", "number", "datetime", "ranker", "labels")},
    "selected": "pairwise",
    "rle": "brush",
    "imageDataURL": "bitmask",
    "vertices": "vector",
    "points": "polygon",
    "radiusX": "ellipse",
    "height": "rectangle",
    "x": "keypoint",
}
_ANSWER_KEYS = ("choices", "taxonomy", "rating", "number", "datetime", "text", *_BESIDE_VALUE)
_WHOLE = re.compile(r"(0|[1-9]\d{0,17})(?:\.0+)?", re.ASCII)


def is_flat(columns: Collection[str]) -> bool:
    found = set(_respelled(columns))
    return found >= {"id", "annotator", "annotation_id"} and not found.isdisjoint(("lead_time", "updated_at"))


def records_of(grid: Grid) -> list[Json]:
    header = _respelled(grid.header)
    # Equal cells share their memory: a task's data repeats on each of its rows.
    seen: dict[str, str] = {}
    return [
        {name: seen.setdefault(cell, cell) for name, cell in zip(header, cells, strict=True) if cell}
        for _, cells in grid.rows(whole=True)
    ]


class FlatExport:
    def __init__(self, place: str, records: Sequence[Json], *, is_json: bool) -> None:
        self._place, self._is_json = place, is_json
        self._records = [record for record in records if record.get("id") not in (None, "")]
        self._n_nameless = len(records) - len(self._records)
        found = dict.fromkeys(name for record in records for name in record)
        self._columns = [
            name for name in found if name not in _OWN_COLUMNS and not ROW_NUMBER.fullmatch(name)
        ]

    def source(self, name: str, config: LabelingConfig | None, named: Sequence[str]) -> Source:
        """Without a config, the controls are the columns that are `named`, or else those that look it."""
        known = {control.name: control for control in config.controls} if config else {}
        answers = [
            column
            for column in self._columns
            if (column in (known or named) if known or named else self._is_control(column))
        ]
        if self._annotated and not answers:
            raise ConsensusError(
                f"{self._place} has no column that is known to hold answers, among {listed(self._columns)}. "
                "Give the project's config with --config, or the column with --label-column."
            )
        lost = [column for column in answers if self._has_lost_its_place(column, known.get(column))]
        controls = {
            column: known.get(column) or self._guess_control(column)
            for column in answers
            if column not in lost
        }
        fields = [column for column in self._columns if column not in answers]
        unknown = [
            column
            for column in fields
            if known and self._is_control(column) and self._varies_within_tasks(column)
        ]
        notes = [
            "JSON_MIN, CSV and TSV exports hold no relations, and do not show which annotations are copies. "
            "The JSON export does.",
            *(
                f'Control "{column}" was left out: this format does not say which region or item each answer '
                "is about. Export as JSON."
                for column in lost
            ),
            *(f'The column "{column}" was left out: the config has no such control.' for column in unknown),
        ]
        if self._n_nameless:
            notes.append(f"{self._place}: left out {counted(self._n_nameless, 'row')} with no task id.")
        shown = config.fields if config else ()
        content = [field for field in fields if field in shown or names.plain(field) in names.CONTENT]
        return Source(name, list(self._tasks(fields, content, controls)).copy, notes)

    @cached_property
    def _annotated(self) -> list[Json]:
        return list(filter(_is_annotation, self._records))

    @cached_property
    def _has_overlap(self) -> bool:
        return len({str(record.get("id")) for record in self._annotated}) < len(self._annotated)

    def _cells(self, column: str) -> list[Any]:
        return [record[column] for record in self._annotated if record.get(column) not in (None, "")]

    def _is_control(self, column: str) -> bool:
        cells = self._cells(column)
        if not cells or column.startswith(_DATA_PREFIX):
            return False
        if _DATA_PREFIX + column in self._columns:
            return True
        if any(column in record for record in self._records if not _is_annotation(record)):
            return False
        if any(_holds_results(values.unpacked(cell)) for cell in cells):
            return True
        if names.plain(column) in names.CONTENT or values.is_address(cells[0]):
            return False
        return self._varies_within_tasks(column) or self._looks_like_labels(column, cells)

    def _looks_like_labels(self, column: str, cells: Sequence[Any]) -> bool:
        """For a column on which a task's rows agree, as in one annotator's own export."""
        if names.is_verdict(column) or names.is_id(column) or not isinstance(cells[0], str):
            return False
        order = list(next(record for record in self._annotated if column in record))
        if self._is_json and order[0] != "id":
            # The data comes first, then the id, then the controls.
            return "id" in order and order.index(column) > order.index("id")
        has_usual_name = names.plain(column) in names.LABEL
        if self._has_overlap:
            return has_usual_name and not any(map(self._varies_within_tasks, self._columns))
        return has_usual_name or 1 < len(set(map(str, cells))) <= len(cells) / 2

    def _varies_within_tasks(self, column: str) -> bool:
        first: dict[str, Any] = {}
        return any(
            first.setdefault(str(record.get("id")), record.get(column)) != record.get(column)
            for record in self._annotated
        )

    def _guess_control(self, column: str) -> Control:
        """Only a bare text needs this: it is either a choice or what was typed."""
        by_task = {str(record.get("id")): record[column] for record in self._annotated if column in record}
        cells = [values.unpacked(cell) for cell in by_task.values()]
        objects = [cell for cell in cells if isinstance(cell, dict)]
        is_typed = "text" in objects[0] if objects else values.is_typed(list(map(str, cells)))
        return Control("textarea" if is_typed else "choices", {"name": column})

    def _has_lost_its_place(self, column: str, control: Control | None) -> bool:
        if control and (control.per_item or "valuelist" in control.target.attributes):
            return True
        if control:
            return control.per_region and control.tag in ("choices", "textarea")
        cells = map(values.unpacked, self._cells(column))
        return any(isinstance(cell, list) and str in map(type, cell) for cell in cells)

    def _tasks(
        self, fields: Sequence[str], content: Sequence[str], controls: dict[str, Control]
    ) -> Iterator[Task]:
        # In CSV, a field `id` of the data replaces the task's, and need not be unique.
        groups: dict[tuple[TaskId, tuple[Any, ...]], list[Json]] = {}
        for record in self._records:
            shown = () if self._is_json else tuple(record.get(name) for name in content)
            groups.setdefault((_identifier(record["id"]) or 0, shown), []).append(record)
        seen: Counter[TaskId] = Counter()
        readers = {name: _reader(control) for name, control in controls.items()}
        for (task_id, _), records in groups.items():
            seen[task_id] += 1
            data = {
                name.removeprefix(_DATA_PREFIX): records[0][name] for name in fields if name in records[0]
            }
            task = Task(
                id=task_id if seen[task_id] == 1 else f"{task_id} ({seen[task_id]})",
                data=data if self._is_json else {name: values.unpacked(cell) for name, cell in data.items()},
            )
            try:
                task.annotations = [_annotation(each, readers) for each in records if _is_annotation(each)]
            except ValueError as error:
                task.unreadable = str(error)
            yield task


def _is_annotation(record: Json) -> bool:
    return bool(record.get("annotation_id") or record.get("annotator"))


def _reader(control: Control) -> _CellReader:
    """The same few labels fill most cells, so their results are made once."""
    read_text = lru_cache(partial(_results, control=control))
    return lambda cell: read_text(cell) if isinstance(cell, str) else _results(cell, control)


def _annotation(record: Json, readers: dict[str, _CellReader]) -> Annotation:
    annotation = Annotation(
        id=_identifier(record.get("annotation_id")),
        completed_by=_identifier(record.get("annotator")),
        result=[
            result
            for name, read in readers.items()
            if record.get(name) not in (None, "")
            for result in read(record[name])
        ],
        created_at=_moment(record.get("created_at")),
        updated_at=_moment(record.get("updated_at")),
    )
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        annotation.lead_time = float(record["lead_time"])
    return annotation


def _results(cell: Any, control: Control) -> list[Result]:
    content = values.unpacked(cell)
    if _holds_results(content):
        return [_result(value, control) for value in (content if isinstance(content, list) else [content])]
    if control.tag == "textarea":
        value = {"text": [str(cell)]}
    elif control.tag == "choices" and not str(cell).startswith(('[{"', '{"')):
        value = {"choices": [content if control.is_set("allownested") else str(cell)]}
    else:
        raise ValueError(f'its cell for "{control.name}" is not the JSON that Label Studio writes')
    return [Result(from_name=control.name, type=control.tag, value=value)]


def _result(value: Json, control: Control) -> Result:
    inside = {key: entry for key, entry in value.items() if key not in _BESIDE_VALUE}
    result = msgspec.convert({key: value.get(key) for key in _BESIDE_VALUE}, Result)
    # Region ids are gone too, but the results of one region repeat its geometry.
    geometry = {
        key: entry for key, entry in value.items() if key not in _ANSWER_KEYS and not key.endswith("labels")
    }
    region = f"{crc32(msgspec.json.encode(geometry, order='sorted')):08x}" if geometry else None
    return structs.replace(
        result, id=region, from_name=control.name, type=_type_of(value) or "", value=inside
    )


def _holds_results(content: Any) -> bool:
    entries = content if isinstance(content, list) else [content]
    return bool(entries) and all(isinstance(entry, dict) and _type_of(entry) for entry in entries)


def _type_of(value: Json) -> str | None:
    if own := next((key for key in value if key.endswith("labels") and key != "labels"), None):
        return own
    kind = next((kind for key, kind in _TYPES.items() if key in value), None)
    return kind or ("textarea" if isinstance(value.get("text"), list) else None)


def _identifier(cell: Any) -> int | str | None:
    """A pass through pandas turns 12 into 12.0."""
    if cell is None or isinstance(cell, int):
        return cell
    text = str(cell).strip()
    return int(whole[1]) if (whole := _WHOLE.fullmatch(text)) else text or None


def _moment(cell: Any) -> str | None:
    """Both `2024-01-02T03:04:05Z` and `2024-01-02 03:04:05+00:00` occur, even in one file."""
    return str(cell).replace(" ", "T", 1).replace("+00:00", "Z") if cell else None


def _respelled(columns: Collection[str]) -> list[str]:
    """With Label Studio's own columns under its names, if someone has changed them to "Lead Time"."""
    own = {names.plain(name): name for name in _OWN_COLUMNS if name not in columns}
    return [own.get(names.plain(column), column) for column in columns]
