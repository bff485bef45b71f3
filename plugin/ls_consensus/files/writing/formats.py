"""The output formats. Each gives its content in pieces, for a file or a download."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import msgspec
from msgspec import Struct, structs

from ls_consensus.files.writing.rows import AnnotatorRow, Row
from ls_consensus.files.writing.sheets import Lines, batches, sheet
from ls_consensus.formats.tasks import CONSENSUS_VERSION, Json, Prediction, TaskId

Rows: TypeAlias = Callable[[], Iterable[Row]]
"""Gives the rows afresh at each call. A table needs them twice: for its columns, and for its cells."""

FIGURES = ("confidence", "agreement", "status", "annotators")
"""What is said of each task beside its consensus."""
_encoder = msgspec.json.Encoder()


@dataclass(frozen=True)
class Format:
    suffix: str
    media_type: str
    write: Callable[[Rows], Iterator[bytes]]
    has_columns: bool = True
    """Whether it shows each row's `consensus` and `probabilities`."""


def annotator_table(rows: Iterable[AnnotatorRow], format_name: str) -> Iterator[bytes]:
    if format_name == "json":
        return _json_list(rows)
    if format_name == "jsonl":
        return map(_encoder.encode_lines, batches(rows))
    return sheet([AnnotatorRow.__struct_fields__, *map(structs.astuple, rows)], format_name)


class _Predicted(Struct, gc=False):
    id: TaskId
    data: Json
    predictions: list[Prediction]


def _predictions(rows: Rows) -> Iterator[bytes]:
    def task(row: Row) -> _Predicted:
        prediction = Prediction(model_version=CONSENSUS_VERSION, score=row.confidence, result=row.result)
        return _Predicted(row.id, row.data, [prediction] if row.status else [])

    return _json_list(map(task, rows()))


def _annotations(rows: Rows) -> Iterator[bytes]:
    def task(row: Row) -> Json:
        # Without the key, Label Studio marks an imported annotation as ground truth.
        annotations = [{"result": row.result, "ground_truth": False}] if row.status else []
        meta = {name: getattr(row, name) for name in FIGURES}
        return {"id": row.id, "data": row.data, "annotations": annotations, "meta": meta}

    return _json_list(map(task, rows()))


def _json_lines(rows: Rows) -> Iterator[bytes]:
    def line(row: Row) -> Json:
        fields = structs.asdict(row)
        return {"task": fields.pop("id"), **fields}

    return map(_encoder.encode_lines, batches(map(line, rows())))


def _json_list(entries: Iterable[Any]) -> Iterator[bytes]:
    yield b"["
    for position, batch in enumerate(batches(entries)):
        yield (b",\n" if position else b"") + _encoder.encode(batch)[1:-1]
    yield b"]\n"


def _table(format_name: str, rows: Rows) -> Iterator[bytes]:
    return sheet(_lines(rows), format_name)


def _lines(rows: Rows) -> Lines:
    fields: dict[str, Any] = {}
    answered: dict[str, Any] = {}
    likely: dict[str, dict[str, float]] = {}
    repeats_task = True
    for row in rows():
        fields |= row.data
        answered |= row.consensus
        repeats_task &= row.data.get("task") == row.id
        for control, probabilities in row.probabilities.items():
            likely.setdefault(control, {}).update(probabilities)
    if repeats_task:
        fields.pop("task", None)
    controls = list(dict.fromkeys([*answered, *likely]))
    classes = [(control, label) for control, labels in likely.items() for label in sorted(labels)]

    is_one = len(controls) == 1
    ours = [
        *("consensus" if is_one else f"consensus:{control}" for control in controls),
        *FIGURES,
        *(f"p:{label}" if is_one else f"p:{control}:{label}" for control, label in classes),
    ]
    taken = {"task", *ours}
    yield ["task", *(f"data:{name}" if name in taken else name for name in fields), *ours]
    for row in rows():
        yield [
            row.id,
            *map(row.data.get, fields),
            *map(row.consensus.get, controls),
            *(getattr(row, name) for name in FIGURES),
            *(row.probabilities.get(control, {}).get(label) for control, label in classes),
        ]


FORMATS = {
    "csv": Format(".csv", "text/csv; charset=utf-8", partial(_table, "csv")),
    "tsv": Format(".tsv", "text/tab-separated-values; charset=utf-8", partial(_table, "tsv")),
    "xlsx": Format(
        ".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", partial(_table, "xlsx")
    ),
    "jsonl": Format(".jsonl", "application/jsonl", _json_lines),
    "json": Format(".json", "application/json", _predictions, has_columns=False),
    "annotations": Format(".json", "application/json", _annotations, has_columns=False),
}
