"""The embedded back end: `log.db` in the store's folder."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from eventsourcing.persistence import StoredEvent
from eventsourcing.sqlite import SQLiteAggregateRecorder, SQLiteApplicationRecorder, SQLiteCursor, SQLiteDatastore

from batonlog.domain.errors import StoreError
from batonlog.store.backend import Backend, Busy
from batonlog.store.form import FORMAT
from batonlog.store.lock import file_lock

DATABASE = "log.db"
_TABLES = (
    "CREATE TABLE leaves (position INTEGER PRIMARY KEY, hash BLOB NOT NULL, clock INTEGER NOT NULL)",
    "CREATE TABLE keys (key TEXT PRIMARY KEY, position INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    f"INSERT INTO meta VALUES ('format', '{FORMAT}')",
)
_MOVE = "to keep the store elsewhere, make a .batonlog folder in the project or set BATONLOG_STORE"


class SQLiteBackend(Backend):
    def __init__(self, folder: Path) -> None:
        """Opens a store that exists."""
        self.path = folder / DATABASE
        self.location = str(folder)
        self._datastore = _Datastore(self.path)
        self.events = _EventRecorder(self._datastore)
        self.snapshots = SQLiteAggregateRecorder(self._datastore, "stored_snapshots")
        try:
            self.check_format()
        except StoreError:
            self._datastore.connection.close()
            raise

    @staticmethod
    def create(folder: Path, timeout: float) -> bool:
        """False if somebody else did. The database gets its name only when it is whole."""
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with _locked(folder, timeout):
                if (folder / DATABASE).exists():
                    return False
                draft = folder / f"{DATABASE}.new"
                for leftover in folder.glob(f"{draft.name}*"):
                    leftover.unlink()
                _build(draft)
                (folder / ".gitignore").write_text("*\n")
                draft.replace(folder / DATABASE)
                _sync_folders(folder, folder.parent)
                return True
        except OSError as error:
            raise StoreError(f"cannot create the store ({error.strerror})", place=str(folder), hint=_MOVE) from None

    def lock(self, timeout: float) -> AbstractContextManager[None]:
        return _locked(self.location, timeout)

    def transaction(self, *, write: bool) -> AbstractContextManager[object]:
        return self._datastore.transaction(commit=write)

    def execute(self, sql: str, *parameters: object) -> Sequence[Sequence[Any]]:
        try:
            return self._datastore.connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise _failure(error, self.path) from error

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        try:
            self._datastore.connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise _failure(error, self.path) from error

    def identity(self) -> str:
        host = os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME", "")
        return f"{host}:{self.path.resolve()}:{self.path.stat().st_ino}"

    def scrub(self) -> None:
        """Positions have no gaps, so they are the same row ids even if VACUUM numbers the rows again."""
        self.execute("VACUUM")
        ((is_blocked, _, _),) = self.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if is_blocked:
            raise StoreError(
                "another program is still reading the old pages, so they cannot be wiped yet",
                place=str(self.path),
                hint="let it finish or close it, then run this command again",
            )

    def close(self) -> None:
        """The last connection to close checkpoints the WAL, which older SQLites must not do beside a write.

        If the lock is taken, its holder has a connection, so this one is not the last.
        """
        with ExitStack() as held:
            with suppress(StoreError):
                held.enter_context(self.lock(timeout=0))
            self._datastore.connection.close()


class _Datastore(SQLiteDatastore):
    """One durable connection in place of the pool, so that what the recorders do joins our transaction."""

    def __init__(self, path: Path, mode: str = "rw") -> None:
        super().__init__(str(path), originator_id_type="text")
        self.path = path
        try:
            uri = f"{path.absolute().as_uri()}?mode={mode}"
            self.connection = sqlite3.connect(uri, uri=True, timeout=30, isolation_level=None, check_same_thread=False)
            self.connection.row_factory = sqlite3.Row
            for pragma in ("synchronous=FULL", "fullfsync=ON", "checkpoint_fullfsync=ON"):
                self.connection.execute(f"PRAGMA {pragma}")
        except sqlite3.Error as error:
            raise _failure(error, path) from error

    @contextmanager
    def transaction(self, *, commit: bool) -> Iterator[SQLiteCursor]:
        connection = self.connection
        try:
            if connection.in_transaction:
                yield SQLiteCursor(connection.cursor())
                return
            with connection:
                yield SQLiteCursor(connection.execute("BEGIN IMMEDIATE" if commit else "BEGIN"))
        except sqlite3.Error as error:
            raise _failure(error, self.path) from error


class _EventRecorder(SQLiteApplicationRecorder):
    def _insert_events(self, c: SQLiteCursor, stored_events: Sequence[StoredEvent], **_: Any) -> None:
        """The row id, which is the library's notification id, is the position."""
        c.executemany(
            "INSERT INTO stored_events (rowid, originator_id, originator_version, topic, state) VALUES (?, ?, ?, ?, ?)",
            [(s.originator_version, s.originator_id, s.originator_version, s.topic, s.state) for s in stored_events],
        )


def _build(path: Path) -> None:
    datastore = _Datastore(path, mode="rwc")
    with closing(datastore.connection):
        with datastore.transaction(commit=True) as cursor:
            _EventRecorder(datastore).create_table()
            SQLiteAggregateRecorder(datastore, "stored_snapshots").create_table()
            for statement in _TABLES:
                cursor.execute(statement)
        try:
            datastore.connection.execute("PRAGMA journal_mode=WAL")
        except sqlite3.Error as error:
            raise _failure(error, path) from error


@contextmanager
def _locked(folder: str | Path, timeout: float) -> Iterator[None]:
    path = os.path.join(folder, "write.lock")
    with ExitStack() as held:
        try:
            held.enter_context(file_lock(path, timeout))
        except TimeoutError:
            cause = f"another process has held the write lock for {timeout:g} s"
            raise Busy(cause, place=path, hint="end it if it is stuck, then try again") from None
        except OSError as error:
            raise StoreError(f"cannot write to the store ({error.strerror})", place=str(folder), hint=_MOVE) from None
        yield


def _sync_folders(*folders: Path) -> None:
    """Make new names durable. Windows cannot open a folder, and does not need to."""
    for folder in folders if os.name == "posix" else ():
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _failure(error: sqlite3.Error, path: Path) -> StoreError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    hints = {
        sqlite3.SQLITE_FULL: "free some disk space and try again",
        sqlite3.SQLITE_IOERR: "check the disk and its free space, then try again",
        sqlite3.SQLITE_BUSY: "close the program that has the database open, then try again",
        sqlite3.SQLITE_READONLY: _MOVE,
        sqlite3.SQLITE_CANTOPEN: _MOVE,
    }
    hint = hints.get(
        code, "it is damaged or not a batonlog store: keep a copy, and restore it from a backup or a bundle"
    )
    return StoreError(f"the store cannot be used ({error})", place=str(path), hint=hint)
