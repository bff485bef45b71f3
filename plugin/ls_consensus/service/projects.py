"""The projects that the store knows: each is one Label Studio project, or a named group of several."""

import json
import re
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ls_consensus import schedule
from ls_consensus.errors import ConsensusError, SettingError
from ls_consensus.options import Options
from ls_consensus.service.store import Store

_GROUP_NAME = re.compile(r"[^\W\d_][\w-]{0,63}")


@dataclass(frozen=True)
class StoredProject:
    serial: int
    """What runs, decisions and files refer to. A Label Studio that reuses the ids gets another one."""
    key: str
    """What users call it: the project's id, or the group's name."""
    members: Mapping[int, int]
    """By project id, the second in which that project was created. The two together identify it."""
    title: str
    options: Mapping[str, Any]
    """Only those that were set for this project."""
    is_connected: bool
    """Whether the service syncs it on annotation events and on a schedule."""
    extra_params: Mapping[str, Any]
    """By member, the value that the backend's `extra_params` last had."""
    mistake: str
    """What is wrong with that value, if anything."""
    schedule: str
    """The schedule that `scheduled_at` was worked out from."""
    scheduled_at: float | None

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Self:
        return cls(
            serial=row["serial"],
            key=row["key"],
            members={int(member): created for member, created in json.loads(row["members"]).items()},
            title=row["title"],
            options=json.loads(row["options"]),
            is_connected=bool(row["is_connected"]),
            extra_params=json.loads(row["extra_params"]),
            mistake=row["mistake"],
            schedule=row["schedule"],
            scheduled_at=row["scheduled_at"],
        )

    @property
    def is_group(self) -> bool:
        return not self.key.isdecimal()

    @property
    def label(self) -> str:
        return f"{'group' if self.is_group else 'project'} {self.key}"

    def is_same_as(self, members: Mapping[int, int]) -> bool:
        """Whether these are the projects that we know, rather than others with their ids."""
        shared = self.members.keys() & members.keys()
        return bool(shared) and all(self.members[member] == members[member] for member in shared)

    def folder(self, store: Store) -> Path:
        """For files that belong to this project alone."""
        return store.folder("projects", str(self.serial))


def listed(store: Store) -> list[StoredProject]:
    """Every project, oldest first. A group stands for its members."""
    rows = store.query("SELECT * FROM projects WHERE is_current ORDER BY serial")
    projects = [StoredProject.from_row(row) for row in rows]
    grouped = {member for project in projects if project.is_group for member in project.members}
    return [project for project in projects if project.is_group or grouped.isdisjoint(project.members)]


def find(store: Store, key: str | int) -> StoredProject | None:
    """The project with this id or name. The id of a member finds its group."""
    rows = store.query(
        "SELECT projects.* FROM projects, json_each(members) AS member "
        "WHERE is_current AND ? IN (projects.key, member.key) ORDER BY projects.key = member.key LIMIT 1",
        str(key),
    )
    return StoredProject.from_row(rows[0]) if rows else None


def get(store: Store, key: str | int) -> StoredProject:
    if project := find(store, key):
        return project
    known = ", ".join(project.key for project in listed(store)) or "none"
    raise ConsensusError(
        f"There is no project or group {key} in {store.home} (known: {known}). "
        "Run `ls-consensus sync PROJECT_ID` first."
    )


def register(store: Store, key: str, members: Mapping[int, int], title: str = "") -> StoredProject:
    """Store a project or a group, or change a group's members.

    If the key stood for other projects until now, their options, runs and decisions are set aside. They
    return when those projects are registered again.
    """
    if not key.isdecimal():
        _check_group(store, key, members)
    with store.transaction() as database:
        rows = database.execute("SELECT * FROM projects WHERE key = ? ORDER BY is_current DESC", (key,))
        known = next((each for each in map(StoredProject.from_row, rows) if each.is_same_as(members)), None)
        database.execute("UPDATE projects SET is_current = 0 WHERE key = ?", (key,))
        (row,) = database.execute(
            "INSERT INTO projects (serial, key, members, title) VALUES (?, ?, ?, ?) ON CONFLICT (serial) "
            "DO UPDATE SET is_current = 1, members = excluded.members, title = excluded.title RETURNING *",
            (known and known.serial, key, json.dumps(members), title or (known.title if known else "")),
        ).fetchall()
    return StoredProject.from_row(row)


def set_aside(store: Store, project: StoredProject) -> None:
    """Stop listing and syncing a project, and keep all that we know of it. A group's members go free."""
    store.query("UPDATE projects SET is_current = 0 WHERE serial = ?", project.serial)


def set_connected(store: Store, project: StoredProject) -> None:
    store.query("UPDATE projects SET is_connected = 1 WHERE serial = ?", project.serial)


def set_disconnected(store: Store, project: StoredProject) -> None:
    """Stop all that would sync the project unasked: events, its schedule and a queued run."""
    with store.transaction() as database:
        database.execute(
            "UPDATE projects SET is_connected = 0, extra_params = '{}', mistake = '', "
            "options = json_remove(options, '$.schedule') WHERE serial = ?",
            (project.serial,),
        )
        database.execute("DELETE FROM queue WHERE project = ?", (project.serial,))


def set_options(store: Store, project: StoredProject, changes: Mapping[str, Any]) -> None:
    """Check and store options by name. None takes an option back to its default."""
    Options.from_layers({name: value for name, value in changes.items() if value is not None})
    store.query(
        "UPDATE projects SET options = json_patch(options, ?) WHERE serial = ?",
        json.dumps(changes),
        project.serial,
    )


def next_scheduled(project: StoredProject, current: str) -> float | None:
    """When the schedule that the project has now, `current`, next calls for a run."""
    if not (project.is_connected or "schedule" in project.options):
        return None
    return project.scheduled_at if project.schedule == current else schedule.next_time(current, time.time())


def set_scheduled(store: Store, project: StoredProject, current: str, at: float | None) -> None:
    store.query(
        "UPDATE projects SET schedule = ?, scheduled_at = ? WHERE serial = ?", current, at, project.serial
    )


def _check_group(store: Store, name: str, members: Mapping[int, int]) -> None:
    if not _GROUP_NAME.fullmatch(name):
        raise SettingError(
            f"A group cannot be called {name!r}. Use up to 64 letters, digits, - and _, a letter first."
        )
    for member in members:
        other = find(store, member)
        if other and other.is_group and other.key != name and other.is_same_as(members):
            raise ConsensusError(
                f"Project {member} is already in the group {other.key}, and can publish only one consensus. "
                "Take it out of that group first."
            )
