"""The history of runs, and the progress of the current one."""

import sqlite3
import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import msgspec

from ls_consensus.errors import ConsensusError
from ls_consensus.pipeline.summary import Summary
from ls_consensus.progress import Progress
from ls_consensus.service import locks, queue
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.queue import Trigger
from ls_consensus.service.store import Store

INTERRUPTED = "The run was interrupted. The next one carries on from where it stopped."
_KEPT = 200
_REPORT_SECONDS = 0.25
_RETRY_SECONDS = (10, 60, 300, 900, 3600)
"""The wait after each failure in a row. After the last, only a trigger or the schedule starts a run."""


class State(StrEnum):
    NEW = "new"
    QUEUED = "queued"
    RUNNING = "running"
    FAILED = "failed"
    DONE = "done"


@dataclass(frozen=True)
class Run:
    id: int
    trigger: str
    started_at: float
    finished_at: float | None
    """None while it runs."""
    reported_at: float
    """When `stage`, `done` and `total` were last written."""
    stage: str
    done: int
    total: int | None
    summary: Summary | None
    error: str
    """Empty unless the run failed. A run that could not write everything has a summary too."""

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Self:
        fields = {name: row[name] for name in cls.__dataclass_fields__}
        return cls(
            **{**fields, "summary": row["summary"] and msgspec.json.decode(row["summary"], type=Summary)}
        )


def history(store: Store, project: StoredProject, limit: int = _KEPT) -> list[Run]:
    """The newest first."""
    rows = store.query("SELECT * FROM runs WHERE project = ? ORDER BY id DESC LIMIT ?", project.serial, limit)
    return [Run.from_row(row) for row in rows]


def latest(store: Store, project: StoredProject) -> Run | None:
    return next(iter(history(store, project, 1)), None)


def last_start(store: Store, project: StoredProject) -> float:
    """When the latest run began, or 0."""
    return float(store.query("SELECT max(started_at) FROM runs WHERE project = ?", project.serial)[0][0] or 0)


def state(store: Store, project: StoredProject) -> State:
    # In this order, a run that moves from the queue to the history meanwhile is not missed.
    is_queued, run = queue.due_at(store, project) is not None, latest(store, project)
    if run and run.finished_at is None:
        was_killed = not locks.is_held(store, project.members) and latest(store, project) == run
        return State.FAILED if was_killed else State.RUNNING
    if is_queued:
        return State.QUEUED
    if run is None:
        return State.NEW
    return State.FAILED if run.error else State.DONE


class Recorder:
    """Keeps the history's row of one run. Whoever makes one holds the project's lock."""

    def __init__(self, store: Store, project: StoredProject, trigger: Trigger | None = None) -> None:
        """With no trigger, this is the run that is in the queue. Any run stands in for that one."""
        self._store, self._project = store, project
        self._stage, self._reported_at, self._last_words = "", 0.0, ""
        self.summary: Summary | None = None
        close_abandoned(store, project)
        self.previous = latest(store, project)
        with store.transaction() as database:
            queued = queue.take(database, project)
            self._was_queued = queued is not None
            self.trigger = trigger or queued or Trigger.RETRY
            self._id = database.execute(
                "INSERT INTO runs (project, trigger, started_at, reported_at) VALUES (?, ?, ?, ?)",
                (project.serial, self.trigger, time.time(), time.time()),
            ).lastrowid
            database.execute(
                "DELETE FROM runs WHERE id IN "
                "(SELECT id FROM runs WHERE project = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
                (project.serial, _KEPT),
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            failed = self.summary.failed if self.summary else []
            self.finish(self.summary, f"Not written: {'; '.join(failed)}" if failed else self._last_words)
        elif isinstance(error, ConsensusError):
            self.finish(None, str(error))
        elif isinstance(error, Exception):
            self.finish(None, f"An unexpected {type(error).__name__}: {error}. The log has the details.")
        else:
            self.finish(None, INTERRUPTED)

    def reporting(self, shown: Progress) -> Progress:
        """Progress that goes into the history as well."""

        def report(stage: str, done: int = 0, total: int | None = None) -> None:
            shown(stage, done, total)
            now = time.time()
            if stage != self._stage or now - self._reported_at >= _REPORT_SECONDS:
                self._stage, self._reported_at = stage, now
                self._store.query(
                    "UPDATE runs SET stage = ?, done = ?, total = ?, reported_at = ? WHERE id = ?",
                    *(stage, done, total, now, self._id),
                )

        return report

    def give_up(self, reason: str) -> None:
        """End as failed, with no retry."""
        self._last_words, self._was_queued = reason, False

    def finish(self, summary: Summary | None, error: str = "") -> None:
        # The retry comes first, so that being killed in between loses nothing.
        if error and self._was_queued:
            _retry(self._store, self._project, at_once=error == INTERRUPTED)
        self._store.query(
            "UPDATE runs SET finished_at = ?, summary = ?, error = ? WHERE id = ?",
            *(time.time(), summary and msgspec.json.encode(summary), error, self._id),
        )


def close_abandoned(store: Store, project: StoredProject) -> None:
    """Mark a run whose process was killed, and queue another. The caller holds the project's lock."""
    run = latest(store, project)
    if run and run.finished_at is None:
        if project.is_connected or run.trigger != Trigger.COMMAND:
            _retry(store, project)
        store.query("UPDATE runs SET finished_at = reported_at, error = ? WHERE id = ?", INTERRUPTED, run.id)


def unfinished(store: Store) -> list[int]:
    """The serials of the projects that have a run under way, or one that was killed."""
    return [row["project"] for row in store.query("SELECT project FROM runs WHERE finished_at IS NULL")]


def _retry(store: Store, project: StoredProject, *, at_once: bool = False) -> None:
    earlier = history(store, project, len(_RETRY_SECONDS) + 1)[1:]
    failures = next((count for count, run in enumerate(earlier) if not run.error), len(earlier))
    if at_once:
        queue.request_run(store, project, Trigger.RETRY)
    elif failures < len(_RETRY_SECONDS):
        queue.request_run(store, project, Trigger.RETRY, quiet=_RETRY_SECONDS[failures])
