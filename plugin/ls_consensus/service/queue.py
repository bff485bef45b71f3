"""The one queue that every trigger feeds. It is in the store, so it is shared and survives a restart."""

import sqlite3
import time
from enum import StrEnum

from ls_consensus.service.projects import StoredProject
from ls_consensus.service.store import Store


class Trigger(StrEnum):
    """Why a run takes place, as the history words it."""

    COMMAND = "command line"
    RUN_NOW = "Run now"
    DECISION = "decision"
    CONNECTED = "connected"
    OPTIONS = "changed options"
    START_TRAINING = "Start Training"
    RETRIEVE = "Retrieve Predictions"
    EVENT = "project changed"
    SCHEDULE = "schedule"
    RETRY = "retry"


def request_run(
    store: Store, project: StoredProject, trigger: Trigger, *, quiet: float = 0, at_most: float = 0
) -> None:
    """Have `serve` sync a project: at once, or when `quiet` seconds pass without another request.

    A project is in the queue once, however often this is called. No later request puts the run off by more
    than `at_most` seconds from now. A request during a run leads to one more run.
    """
    now = time.time()
    store.query(
        "INSERT INTO queue VALUES (?, ?, ?, ?) ON CONFLICT (project) DO UPDATE SET "
        "trigger = iif(excluded.deadline < deadline, excluded.trigger, trigger), "
        "due_at = min(excluded.due_at, deadline), deadline = min(excluded.deadline, deadline)",
        project.serial,
        trigger,
        now + quiet,
        now + max(quiet, at_most),
    )


def take(database: sqlite3.Connection, project: StoredProject) -> Trigger | None:
    """Empty the project's place in the queue, before a run reads anything. Returns what was in it."""
    rows = database.execute(
        "DELETE FROM queue WHERE project = ? RETURNING trigger", (project.serial,)
    ).fetchall()
    return Trigger(rows[0]["trigger"]) if rows else None


def due(store: Store) -> list[int]:
    """The serials of the projects whose run may start, the one that has waited longest first."""
    rows = store.query("SELECT project FROM queue WHERE due_at <= ? ORDER BY due_at", time.time())
    return [row["project"] for row in rows]


def due_at(store: Store, project: StoredProject) -> float | None:
    """When the queued run may start, or None if there is none."""
    rows = store.query("SELECT due_at FROM queue WHERE project = ?", project.serial)
    return float(rows[0]["due_at"]) if rows else None
