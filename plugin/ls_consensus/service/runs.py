"""The history of runs, the progress of the current one, and the lock that keeps it the only one."""

import sqlite3
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import msgspec

from ls_consensus.pipeline.summary import Summary
from ls_consensus.service import queue
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.store import Store

_KEPT = 200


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


def state(store: Store, project: StoredProject) -> State:
    # In this order, a run that moves from the queue to the history meanwhile is not missed.
    is_queued, run = queue.due_at(store, project) is not None, latest(store, project)
    if run and run.finished_at is None:
        return State.RUNNING
    if is_queued:
        return State.QUEUED
    if run is None:
        return State.NEW
    return State.FAILED if run.error else State.DONE
