"""Spans and transcripts beside crowd-kit."""

import gzip
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from crowdkit.aggregation import DawidSkene

from benchmarks.peers.sequences import Tasks, fit_rover, tag_table, text_table
from benchmarks.speed.measure import Row, best_seconds
from crowd_consensus.structured import Auto
from crowd_consensus.structured.kind import Region, Regions
from crowd_consensus.structured.spans import Span, SpanKind
from crowd_consensus.structured.text import Text, TextKind


def rows(data: Path) -> Iterator[Row]:
    yield _transcripts(_read(data, "speech-clean"))
    yield from _entities(_read(data, "ner"))


def _transcripts(tasks: Tasks) -> Row:
    columns, table = _columns(tasks, _text), text_table(tasks)
    ours = best_seconds(lambda: Auto(kind=TextKind()).fit(*columns))
    return Row("speech-clean", "crowd-kit ROVER", ours, best_seconds(lambda: fit_rover(table), 2), target=20)


def _entities(tasks: Tasks) -> Iterator[Row]:
    columns, table = _columns(tasks, _spans), tag_table(tasks)
    texts = {task["id"]: task["data"]["text"] for task in tasks}
    ours = best_seconds(lambda: Auto(kind=SpanKind()).fit(*columns, texts))
    theirs = best_seconds(lambda: DawidSkene().fit(table))
    peer = "crowd-kit DawidSkene on tokens"
    yield Row(
        "ner, fit alone",
        peer,
        ours,
        theirs,
        target=2,
        note="ours cuts the texts into words, theirs is handed a table of tags",
    )
    ours = best_seconds(lambda: Auto(kind=SpanKind()).fit(*_columns(tasks, _spans), texts))
    theirs = best_seconds(lambda: DawidSkene().fit(tag_table(tasks)))
    yield Row("ner, from the same tasks", peer, ours, theirs, target=2)


def _read(data: Path, name: str) -> Tasks:
    return json.loads(gzip.decompress((data / "structured/dev" / name / "tasks.json.gz").read_bytes()))


def _columns(tasks: Tasks, decode: Callable[[list[dict[str, Any]]], Any]) -> list[tuple[Any, ...]]:
    answers = [
        (task["id"], annotation["completed_by"], decode([result["value"] for result in annotation["result"]]))
        for task in tasks
        for annotation in task["annotations"]
    ]
    return list(zip(*answers, strict=True))


def _text(values: list[dict[str, Any]]) -> Text:
    return tuple(entry for value in values for entry in value["text"])


def _spans(values: list[dict[str, Any]]) -> Regions[Span]:
    return tuple(Region(Span(value["start"], value["end"]), tuple(value["labels"])) for value in values)
