"""JSON files: Label Studio's full export, and what its storage sync writes for each task or annotation."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw

from ls_consensus.errors import ConsensusError
from ls_consensus.formats.tasks import Json, Task, TaskId, decode_task

_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:(\[)\s*[\[{\]]|\{\s*["}])')
# Python writes NaN, and a browser half an emoji, though JSON allows neither. Texts are matched to skip them.
_TEXT_OR_NAN = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity')
_ESCAPE = re.compile(rb"\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)|\\.", re.IGNORECASE)


def is_json(path: Path, content: bytes) -> bool:
    return bool(_START.match(content)) or path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl"))


def read_entries(path: Path, content: bytes) -> list[Raw]:
    """The entries of a list, the lines of JSON Lines, or the file's one object."""
    content = content.removeprefix(codecs.BOM_UTF8)
    with suppress(msgspec.DecodeError):
        return _split(content)
    content = _TEXT_OR_NAN.sub(lambda match: match[1] or b"null", content) if _has_nan(content) else content
    content = _ESCAPE.sub(lambda match: rb"\ufffd" if match[1] else match[0], content)
    try:
        return _split(content)
    except msgspec.DecodeError as error:
        byte = re.search(r"byte (\d+)", str(error))
        line = content.count(b"\n", 0, int(byte[1]) if byte else len(content)) + 1
        place = "" if byte else f", at byte {len(content):,}"
        raise ConsensusError(
            f"{path}, line {line:,} is not valid JSON in UTF-8 ({error}{place}). Export or copy it again."
        ) from None


def decode_entry(path: Path, entry: Raw, position: int) -> Json:
    try:
        return msgspec.json.decode(entry, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ConsensusError(
            f"{path}, entry {position:,} is not a task in UTF-8 ({error}). Export the project as JSON."
        ) from None


def is_task(entry: Json) -> bool:
    return "annotations" in entry or "completions" in entry or isinstance(entry.get("data"), dict)


def is_stored_annotation(entry: Json) -> bool:
    return "result" in entry and isinstance(entry.get("task"), dict)


def decode_tasks(path: Path, entries: Sequence[Raw], first: Json) -> Iterator[Task]:
    is_current = "data" in first and "completions" not in first
    for position, entry in enumerate(entries, 1):
        try:
            task = decode_task(entry) if is_current else None
        except (msgspec.DecodeError, UnicodeDecodeError):
            task = None
        yield task or _task(decode_entry(path, entry, position), position)


def decode_stored(entry: Json, position: int) -> Task:
    """Storage sync writes either a task, or one annotation with its task inside."""
    return _task(
        {**entry["task"], "annotations": [entry]} if is_stored_annotation(entry) else entry, position
    )


def join_stored(parts: Iterable[Task]) -> list[Task]:
    """Gathers each task's annotations. Its data may have been edited between them."""
    tasks: dict[TaskId, Task] = {}
    for part in parts:
        if (task := tasks.setdefault(part.id, part)) is not part:
            task.annotations += part.annotations
            task.unreadable = task.unreadable or part.unreadable
    return list(tasks.values())


def _split(content: bytes) -> list[Raw]:
    if re.match(rb"\s*\{", content):
        return msgspec.json.Decoder(Raw).decode_lines(content)
    return msgspec.json.decode(content, type=list[Raw])


def _has_nan(content: bytes) -> bool:
    return b"NaN" in content or b"Infinity" in content


def _task(fields: Json, position: int) -> Task:
    """A file made for import may lack ids, and early versions said `completions`."""
    has_id = type(fields.get("id")) in (int, str)
    annotations = fields.get("annotations") or fields.get("completions") or []
    current = {**fields, "id": fields["id"] if has_id else position, "annotations": annotations}
    return decode_task(msgspec.json.encode(current))
