"""The state that commands, the service and the pages share: one SQLite file that only its owner can read."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock

from ls_consensus.errors import ConsensusError
from ls_consensus.settings import PREFIX

_FILE_NAME = "store.sqlite3"
_MIGRATIONS = sorted(Path(__file__).with_name("schema").glob("*.sql"), key=lambda path: int(path.stem))
"""`N.sql` takes a store from format N - 1 to format N."""
_BUSY_SECONDS = 30


class Store:
    """Every call has a connection of its own, so threads and processes can share a store."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.path = home / _FILE_NAME
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        create_privately(self.path)
        self._migrate()

    @classmethod
    def if_exists(cls, home: Path) -> Self | None:
        return cls(home) if (home / _FILE_NAME).exists() else None

    def query(self, sql: str, *parameters: Any) -> list[sqlite3.Row]:
        """Run one statement, which may also be a write."""
        with self.connection() as database:
            return database.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, with no other writer in between. Keep it short: requests wait for it."""
        with self.connection() as database, database:
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)) as database:
                database.row_factory = sqlite3.Row
                database.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL")
                yield database
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise ConsensusError(
                f"The store {self.path} cannot be used ({error}). Check its permissions and the free space, "
                f"restore it from a backup, or name another folder in {PREFIX}HOME."
            ) from None

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """Spares each call in the block the flush to disk that closing the last connection brings."""
        with self.connection() as database:
            database.execute("PRAGMA user_version").fetchall()
            yield

    def folder(self, *names: str) -> Path:
        """A private folder under the home, made on first use."""
        path = self.home
        for name in names:
            path /= name
            path.mkdir(mode=0o700, exist_ok=True)
        return path

    def _migrate(self) -> None:
        if self._format() == len(_MIGRATIONS):
            return
        with FileLock(self.folder("locks") / "migration"), self.connection() as database:
            # With a write-ahead log, reading never waits for a run that is writing.
            database.execute("PRAGMA journal_mode = WAL")
            for path in _MIGRATIONS[self._format() :]:
                script = path.read_text(encoding="utf-8")
                database.executescript(f"BEGIN; {script}; PRAGMA user_version = {path.stem}; COMMIT")

    def _format(self) -> int:
        found: int = self.query("PRAGMA user_version")[0][0]
        if found > len(_MIGRATIONS):
            raise ConsensusError(
                f"The store {self.path} has format {found}, and this version reads up to format "
                f"{len(_MIGRATIONS)}. Upgrade label-studio-consensus, or name another folder in {PREFIX}HOME."
            )
        return found


def create_privately(path: Path) -> None:
    """SQLite gives a database's journal the same mode as the database."""
    if not path.exists():
        path.touch(mode=0o600)
