"""Reads a snapshot: one SQLite file with all that the pages show of a project's last run.

It is only a cache. A run replaces it whole, and a reader keeps seeing the one that it opened.
"""

import sqlite3
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar

from msgspec import json

from ls_consensus.errors import ConsensusError
from ls_consensus.files.writing.rows import AnnotatorRow, Row
from ls_consensus.formats.config import LabelingConfig, Tag
from ls_consensus.pipeline.votes import KeptVotes
from ls_consensus.review.records import AnnotatorRecord, Overview, Pairs, TaskRecord

FILE_NAME = "snapshot.sqlite3"
FORMAT = 1
"""Raise it when a record changes. A snapshot of another format counts as missing until the next run."""
NUMBER_TYPE = "i"
SCHEMA = f"""
    PRAGMA page_size = 32768;
    PRAGMA user_version = {FORMAT};
    CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB);
    CREATE TABLE listings (name TEXT PRIMARY KEY, numbers BLOB);
    CREATE TABLE annotators (number INTEGER PRIMARY KEY, id TEXT, name TEXT, record BLOB);
    CREATE TABLE tasks (number INTEGER PRIMARY KEY, id TEXT, record BLOB, votes BLOB);
    CREATE INDEX annotators_by_id ON annotators (id);
    CREATE INDEX tasks_by_id ON tasks (id);
"""

Fact = TypeVar("Fact")


class UnknownError(ConsensusError):
    """No such task, annotator or decision is known."""


class Snapshot:
    """Tasks and annotators have numbers, which listings refer to and which change from run to run."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    @classmethod
    def open(cls, folder: Path) -> Self | None:
        """The snapshot in a project's folder, or None if a run has yet to write a readable one."""
        try:
            database = sqlite3.connect(
                f"{(folder / FILE_NAME).absolute().as_uri()}?immutable=1&mode=ro", uri=True
            )
        except sqlite3.OperationalError:
            return None
        try:
            if database.execute("PRAGMA user_version").fetchone() == (FORMAT,):
                return cls(database)
        except sqlite3.DatabaseError:
            pass
        database.close()
        return None

    def close(self) -> None:
        self._database.close()

    @cached_property
    def overview(self) -> Overview:
        return self._fact("overview", Overview)

    @cached_property
    def config(self) -> LabelingConfig:
        return LabelingConfig(self._fact("config", Tag))

    @cached_property
    def names(self) -> dict[str, str]:
        """By annotator id as text."""
        return self._fact("names", dict[str, str])

    def pairs(self, control: str) -> Pairs:
        return self._fact("pairs", dict[str, Pairs])[control]

    def listing(self, name: str) -> Sequence[int]:
        """The numbers in a `Listing`."""
        found = self._database.execute("SELECT numbers FROM listings WHERE name = ?", (name,)).fetchone()
        return array(NUMBER_TYPE, found[0] if found else b"")

    def annotators(self, numbers: Iterable[int]) -> list[AnnotatorRecord]:
        query = "SELECT record FROM annotators WHERE number = ?"
        return [json.decode(self._value(query, number), type=AnnotatorRecord) for number in numbers]

    def annotator(self, annotator_id: object) -> AnnotatorRecord | None:
        query = "SELECT record FROM annotators WHERE id = ?"
        found = self._database.execute(query, (str(annotator_id),)).fetchone()
        return json.decode(found[0], type=AnnotatorRecord) if found else None

    def annotators_called(self, text: str) -> set[int]:
        """The numbers of those with this id, or with this text in their name."""
        query = "SELECT number FROM annotators WHERE id = ? OR instr(name, ?)"
        return {number for (number,) in self._database.execute(query, (text, text.casefold()))}

    def number_of(self, task_id: object) -> int:
        found = self._database.execute("SELECT number FROM tasks WHERE id = ?", (str(task_id),)).fetchone()
        if found is None:
            raise UnknownError(
                f"The last run found no task {task_id} in this project. If it is new, start a run."
            )
        return int(found[0])

    def task(self, number: int) -> TaskRecord:
        return json.decode(self._value("SELECT record FROM tasks WHERE number = ?", number), type=TaskRecord)

    def votes(self, number: int) -> KeptVotes:
        return json.decode(self._value("SELECT votes FROM tasks WHERE number = ?", number), type=KeptVotes)

    def task_rows(self) -> Iterator[Row]:
        """Every task, for an export."""
        decode = json.Decoder(TaskRecord).decode
        for (record,) in self._database.execute("SELECT record FROM tasks ORDER BY number"):
            yield decode(record).row

    def annotator_rows(self) -> list[AnnotatorRow]:
        return self._fact("annotator rows", list[AnnotatorRow])

    def _fact(self, name: str, shape: type[Fact]) -> Fact:
        return json.decode(self._value("SELECT value FROM facts WHERE name = ?", name), type=shape)

    def _value(self, query: str, key: str | int) -> bytes:
        value: bytes = self._database.execute(query, (key,)).fetchone()[0]
        return value
