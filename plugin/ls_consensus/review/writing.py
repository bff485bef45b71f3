"""Writes the snapshot of a run, which must have kept its votes."""

import sqlite3
from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from msgspec import json

from ls_consensus.errors import ConsensusError
from ls_consensus.files.writing.rows import annotator_rows, rows_of
from ls_consensus.formats.tasks import TaskId
from ls_consensus.merging import Place
from ls_consensus.options import Options
from ls_consensus.pipeline import Outcome
from ls_consensus.review.annotators import annotator_records
from ls_consensus.review.control_rows import ControlRows
from ls_consensus.review.listings import listings, next_answers
from ls_consensus.review.overview import overview
from ls_consensus.review.pairs import compare_pairs
from ls_consensus.review.records import NextAnswer, TaskRecord
from ls_consensus.review.snapshot import FILE_NAME, NUMBER_TYPE, SCHEMA, Snapshot
from ls_consensus.review.timing import Timing

Places = Mapping[TaskId, tuple[Place, ...]]


def write_snapshot(folder: Path, outcome: Outcome, options: Options, places: Places | None = None) -> None:
    """Replace the snapshot in a project's folder. Only the run that holds the project's lock may do so."""
    draft = folder / f"{FILE_NAME}.new"
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(draft)) as database:
            database.execute("PRAGMA journal_mode = OFF")
            _fill(database, outcome, options, places or {})
        draft.replace(folder / FILE_NAME)
    except sqlite3.OperationalError as error:
        raise ConsensusError(f"{draft} cannot be written ({error}). Check the free space.") from None
    finally:
        draft.unlink(missing_ok=True)


def snapshot_in_memory(outcome: Outcome, options: Options) -> Snapshot:
    database = sqlite3.connect(":memory:")
    _fill(database, outcome, options, {})
    return Snapshot(database)


def _fill(database: sqlite3.Connection, outcome: Outcome, options: Options, places: Places) -> None:
    numbers = {task.id: number for number, task in enumerate(outcome.tasks)}
    controls = [ControlRows(control, numbers) for control in outcome.controls]
    timing = Timing(outcome.tasks)
    annotators = annotator_records(outcome, controls, timing)
    wanted = next_answers(controls, timing)
    facts = {
        "overview": overview(outcome, controls, options, timing.usual_seconds()),
        "config": outcome.project.config.root,
        "names": {str(annotator): user.name for annotator, user in outcome.project.users.items()},
        "pairs": {rows.control.name: compare_pairs(rows, options) for rows in controls},
        "annotator rows": list(annotator_rows(outcome)),
    }
    database.executescript(SCHEMA)
    with database:
        database.executemany(
            "INSERT INTO facts VALUES (?, ?)", ((name, json.encode(fact)) for name, fact in facts.items())
        )
        database.executemany(
            "INSERT OR REPLACE INTO listings VALUES (?, ?)",
            (
                (name, array(NUMBER_TYPE, listed).tobytes())
                for name, listed in listings(outcome, controls, annotators, wanted)
                if listed
            ),
        )
        database.executemany(
            "INSERT INTO annotators VALUES (?, ?, ?, ?)",
            (
                (number, str(each.id), each.name.casefold(), json.encode(each))
                for number, each in enumerate(annotators)
            ),
        )
        database.executemany(
            "INSERT INTO tasks VALUES (?, ?, ?, ?)", _tasks(outcome, controls, wanted, places)
        )


def _tasks(
    outcome: Outcome, controls: Sequence[ControlRows], wanted: Mapping[int, NextAnswer], places: Places
) -> Iterator[tuple[int, str, bytes, bytes]]:
    by_control = [rows.questions_by_task(len(outcome.tasks)) for rows in controls]
    for number, (task, row) in enumerate(zip(outcome.tasks, rows_of(outcome), strict=True)):
        questions = [question for each in by_control for question in next(each)]
        record = TaskRecord(row, questions, wanted.get(number), places.get(task.id, ()))
        yield number, str(task.id), json.encode(record), task.votes
