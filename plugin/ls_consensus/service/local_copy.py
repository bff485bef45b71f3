"""A copy of one project's tasks, so that a sync fetches only what changed. It can always be read anew."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from msgspec import Raw

from ls_consensus.errors import ConsensusError
from ls_consensus.formats.tasks import Task, decode_task
from ls_consensus.progress import Progress
from ls_consensus.service.store import create_privately
from ls_consensus.studio import changes
from ls_consensus.studio.changes import Stamp, Totals
from ls_consensus.studio.client import Client
from ls_consensus.studio.reading import TASK_FIELDS, ProjectInfo

# Asking only for recent changes trusts Label Studio's clock, so this often every stamp is compared.
_COMPARE_ALL_SECONDS = 600
# Label Studio's bulk renaming of labels moves no stamp, so this often everything is read again.
_READ_ALL_SECONDS = 86_400
_TASKS_PER_COMMIT = 1000
_BUSY_SECONDS = 600
_SCHEMA = """
CREATE TABLE IF NOT EXISTS tasks (id INTEGER PRIMARY KEY, updated_at TEXT, annotations INTEGER, json BLOB);
CREATE TABLE IF NOT EXISTS state (basis TEXT, read_at REAL, compared_at REAL, complete_until TEXT);
"""


class LocalCopy:
    """Each task is stored with its own stamp, so the copy stays usable wherever a refresh is killed."""

    def __init__(self, database: sqlite3.Connection, client: Client, info: ProjectInfo) -> None:
        self._database = database
        self._client = client
        self._info = info
        database.executescript(_SCHEMA)

    def tasks(self) -> Iterator[Task]:
        return (decode_task(text) for (text,) in self._database.execute("SELECT json FROM tasks ORDER BY id"))

    def refresh(self, progress: Progress, *, in_full: bool = False) -> None:
        """Bring the copy up to date, or raise: a part of a project must never pass for the whole."""
        progress("Looking for changes")
        self._clear_if_outdated(in_full)
        compared_at, complete_until = self._database.execute(
            "SELECT compared_at, complete_until FROM state"
        ).fetchone()
        # Asked first, so that whatever changes during the refresh counts as recent next time.
        newest = changes.read_newest(self._client, self._info.id)
        stored = {
            Stamp(*row) for row in self._database.execute("SELECT id, updated_at, annotations FROM tasks")
        }

        trusts_clock = complete_until and _is_within(compared_at, _COMPARE_ALL_SECONDS)
        current = self._stamps_from_recent(stored, complete_until, progress) if trusts_clock else None
        if current is None:
            compared_at = time.time()
            current = changes.read_stamps(self._client, self._info.id, progress) if stored else set()
        with self._database:
            self._database.execute("UPDATE state SET complete_until = NULL")
            self._database.executemany(
                "DELETE FROM tasks WHERE id = ?", [(old.id,) for old in stored - current]
            )
        changed = sorted(stamp.id for stamp in current - stored) if stored else None
        self._store(changes.read_stamped_tasks(self._client, self._info.id, progress, changed))
        with self._database:
            self._database.execute(
                "UPDATE state SET compared_at = ?, complete_until = ?", (compared_at, newest)
            )

    def _clear_if_outdated(self, in_full: bool) -> None:
        # The config decides under which key Label Studio serves the data of an uploaded file.
        basis = "\n".join((self._info.created_at, TASK_FIELDS, self._info.label_config))
        row = self._database.execute("SELECT read_at FROM state WHERE basis = ?", (basis,)).fetchone()
        if in_full or not row or not _is_within(row[0], _READ_ALL_SECONDS):
            with self._database:
                self._database.execute("DELETE FROM tasks")
                self._database.execute("DELETE FROM state")
                self._database.execute("INSERT INTO state VALUES (?, ?, 0, NULL)", (basis, time.time()))

    def _stamps_from_recent(self, stored: set[Stamp], since: str, progress: Progress) -> set[Stamp] | None:
        """Every task's stamp from a list of the recent ones, or None if the rest no longer adds up."""
        recent = changes.read_stamps(self._client, self._info.id, progress, since)
        recent_ids = {stamp.id for stamp in recent}
        older = {stamp for stamp in stored if stamp.id not in recent_ids}
        expected = Totals(len(older), sum(stamp.total_annotations for stamp in older))
        # The latest change that we know of is itself recent, unless the database went back to a backup.
        if recent and changes.read_totals(self._client, self._info.id, before=since) == expected:
            return older | recent
        return None

    def _store(self, tasks: Iterable[Raw]) -> None:
        stamped = ((changes.stamp_of(task), bytes(task)) for task in tasks)
        rows = ((stamp.id, stamp.updated_at, stamp.total_annotations, text) for stamp, text in stamped)
        while batch := list(islice(rows, _TASKS_PER_COMMIT)):
            with self._database:
                self._database.executemany("INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?)", batch)


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """The database of a copy. The caller holds the project's lock."""
    if not _is_sound(path):
        path.unlink(missing_ok=True)
        create_privately(path)
    with _connected(path) as database:
        yield database


@contextmanager
def scratch(path: Path | None) -> Iterator[sqlite3.Connection]:
    """A temporary database that starts as the copy at `path`, and leaves that as it is."""
    with _connected("") as database:
        if path and _is_sound(path):
            with _connected(path) as original:
                original.backup(database)
        yield database


@contextmanager
def _connected(path: Path | str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise ConsensusError(
            f"The copy of the tasks in {path or 'the temporary folder'} cannot be used ({error}). "
            "Check the permissions and the free space."
        ) from None


def _is_sound(path: Path) -> bool:
    if path.exists():
        with (
            suppress(sqlite3.DatabaseError),
            closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as database,
        ):
            return bool(database.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))
    return False


def _is_within(then: float, seconds: float) -> bool:
    return 0 <= time.time() - then < seconds
