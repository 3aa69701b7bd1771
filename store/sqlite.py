"""The embedded back end: `log.db` in the store's folder, and the one connection to it."""

import errno
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from eventsourcing.persistence import Notification, StoredEvent
from eventsourcing.sqlite import SQLiteAggregateRecorder, SQLiteApplicationRecorder, SQLiteCursor, SQLiteDatastore

from batonlog.domain.errors import StoreError
from batonlog.store.backend import DAMAGED, Backend, Busy
from batonlog.store.form import FORMAT
from batonlog.store.landmarks import create_indexes
from batonlog.store.lock import free_lock, holder, take_lock

MOVE = "to keep the store elsewhere, make a .batonlog folder in the project or set BATONLOG_STORE"
FREE_SPACE = "free some disk space and try again"
_BUSY_SECONDS = 30.0
_HINTS = {
    sqlite3.SQLITE_FULL: FREE_SPACE,
    sqlite3.SQLITE_IOERR: "check the disk and its free space, then try again",
    sqlite3.SQLITE_BUSY: "close the program that has the database open, then try again",
    sqlite3.SQLITE_READONLY: MOVE,
    sqlite3.SQLITE_CANTOPEN: MOVE,
}
_CANNOT_SHARE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL)
_DURABLE = ("synchronous=FULL", "fullfsync=ON", "checkpoint_fullfsync=ON", "cell_size_check=ON")
_SHORT_WAL = "wal_autocheckpoint=256"
"""A commit syncs sooner where it overwrites the WAL than where it makes the file longer."""


class Connection(SQLiteDatastore):
    """One durable connection in place of the pool, so that what the recorders do joins our transaction.

    Even a reader must make files beside the database to take part in SQLite's locking. In a read-only folder or on a
    full disk it reads without locks instead, and watches that the files stand still meanwhile.
    """

    def __init__(self, path: Path, mode: str = "rw") -> None:
        super().__init__(str(path), originator_id_type="text")
        self._path, self._name, self._mode = path, str(path), mode
        self.reconnections = 0
        self._unlocked_at: object = None
        """How the files stood when they were opened without locks."""
        self._inode: int | None = None
        try:
            self._open(write=mode != "rw")
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._failure(error) from error

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        try:
            if self._unlocked_at is None:
                return self._connection.execute(sql, parameters).fetchall()
            with self.transaction(commit=False):
                return self._connection.execute(sql, parameters).fetchall()
        except (sqlite3.Error, UnicodeDecodeError) as error:  # The driver decodes messages that quote damaged bytes.
            raise self._failure(error) from error

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        try:
            self._connection.executemany(sql, rows)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._failure(error) from error

    @contextmanager
    def transaction(self, *, commit: bool) -> Iterator[SQLiteCursor]:
        try:
            if self._connection.in_transaction:
                yield SQLiteCursor(self._connection.cursor())
                return
            if self._unlocked_at and (commit or self._has_changed()):
                self._reopen(write=commit)
            if commit and self._inode != _inode(self._name):
                # SQLite would go on committing to the file that it has open, where nobody will look again.
                cause = "the store was moved, replaced or deleted while this program had it open"
                raise StoreError(cause, place=str(self._path), hint="start the program again")
            with self._connection:
                yield SQLiteCursor(self._connection.execute("BEGIN IMMEDIATE" if commit else "BEGIN"))
        except sqlite3.Error as error:
            raise self._failure(error) from error
        if self._has_changed():
            raise self._overtaken()

    def close(self) -> None:
        self._connection.close()

    def __del__(self) -> None:
        """Overrides the library's, which would call `close` even if the connection was never made."""

    def _open(self, *, write: bool) -> None:
        try:
            self._connection, self._unlocked_at = self._connect(f"mode={self._mode}", *_DURABLE, _SHORT_WAL), None
        except sqlite3.Error as error:
            if write or _code(error) not in _CANNOT_SHARE:
                raise
            stamps = self._stamps()
            if not stamps[1]:
                self._connection = self._connect("mode=ro&immutable=1")
            elif os.name == "posix" and not os.access(self._path.parent, os.W_OK):
                # The WAL's index is then kept in memory. Where it could, this would delete the WAL on closing.
                self._connection = self._connect("mode=ro&vfs=unix-none", "locking_mode=EXCLUSIVE")
            else:
                raise
            self._unlocked_at = stamps
        self._inode = _inode(self._name)

    def _reopen(self, *, write: bool) -> None:
        """Closing a file drops all of a process's locks on it, so the old connection must go first."""
        self._connection.close()
        try:
            self._open(write=write)
        except sqlite3.Error:
            self._open(write=False)
            raise
        finally:
            self.reconnections += 1

    def _connect(self, query: str, *pragmas: str) -> sqlite3.Connection:
        # SQLite refuses a host name, so a Windows share is written as a path that begins with two slashes.
        uri = re.sub("^file://(?!/)", "file:////", f"{self._path.absolute().as_uri()}?{query}")
        made = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            made.row_factory = sqlite3.Row
            for pragma in (*pragmas, "schema_version"):
                made.execute(f"PRAGMA {pragma}").fetchall()
        except BaseException:
            made.close()
            raise
        return made

    def _stamps(self) -> tuple[object, object]:
        return _stamp(str(self._path)), _stamp(f"{self._path}-wal")

    def _has_changed(self) -> bool:
        return self._unlocked_at is not None and self._unlocked_at != self._stamps()

    def _overtaken(self) -> StoreError:
        cause = "the store changed while it was being read without locks"
        return StoreError(cause, place=str(self._path), hint="try again")

    def _failure(self, error: Exception) -> StoreError:
        if _code(error) not in _HINTS and self._has_changed():
            return self._overtaken()
        reason = str(error) if isinstance(error, sqlite3.Error) else "malformed database schema"
        hint = _HINTS.get(_code(error), DAMAGED)
        return StoreError(f"the store cannot be used ({reason[:100]})", place=str(self._path), hint=hint)


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def _stamp(path: str) -> tuple[int, int, int] | None:
    """None for a file that is missing or empty."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns) if status.st_size else None


DATABASE = "log.db"
_LOCK = "write.lock"
_OURS = (_LOCK, "cache", "inbox", "kept", "orphaned-", "postgresql-")
_TABLES = (
    "CREATE TABLE leaves (position INTEGER PRIMARY KEY, hash BLOB NOT NULL, clock INTEGER NOT NULL)",
    "CREATE TABLE keys (key TEXT PRIMARY KEY, position INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    f"INSERT INTO meta VALUES ('format', '{FORMAT}')",
)


class SQLiteBackend(Backend):
    position_column = "rowid"

    def __init__(self, folder: Path) -> None:
        """Opens a store that exists."""
        self.path = folder / DATABASE
        self.location = str(folder)
        self._connection = Connection(self.path)
        self.events = _EventRecorder(self._connection)
        self.snapshots = SQLiteAggregateRecorder(self._connection, "stored_snapshots")
        try:
            self.check_format()
            self._check_columns()
        except StoreError:
            self._connection.close()
            raise

    @staticmethod
    def create(folder: Path, timeout: float) -> bool:
        """False if somebody else did. The database gets its name only when it is whole."""
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with _WriteLock(folder, timeout):
                if (folder / DATABASE).exists():
                    return False
                draft = folder / f"{DATABASE}.new"
                for leftover in folder.glob(f"{draft.name}*"):
                    leftover.unlink()
                _set_aside_wal(folder)
                _build(draft)
                _hide_from_git(folder)
                draft.replace(folder / DATABASE)
                _sync_folders(folder, folder.parent)
                return True
        except OSError as error:
            raise _unwritable("cannot create the store", folder, error) from None

    def lock(self, timeout: float) -> AbstractContextManager[None]:
        return _WriteLock(self.location, timeout)

    def lock_holder(self) -> str | None:
        return _holder(self.location)

    def transaction(self, *, write: bool) -> AbstractContextManager[object]:
        return self._connection.transaction(commit=write)

    def execute(self, sql: str, *parameters: object) -> Sequence[Sequence[Any]]:
        return self._connection.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.execute_many(sql, rows)

    @property
    def reconnections(self) -> int:
        return self._connection.reconnections

    def identity(self) -> str:
        host = os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME", "")
        return f"{host}:{self.path.resolve()}:{self.path.stat().st_ino}"

    def add_indexes(self) -> None:
        create_indexes(self)

    def flaws(self) -> list[str]:
        lines = (line for (found,) in self.execute("PRAGMA integrity_check(10)") for line in found.splitlines())
        return [line for line in lines if line != "ok" and not line.startswith("***")]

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
            self._connection.close()

    def _check_columns(self) -> None:
        """The recorders read columns by name, and would take one that damage renamed for a fault of ours."""
        for table in ("stored_events", "stored_snapshots"):
            self.execute(f"SELECT originator_id, originator_version, topic, state FROM {table} LIMIT 0")


class ScratchBackend(SQLiteBackend):
    """An empty log in memory."""

    def __init__(self) -> None:
        self.location = "memory"
        self._connection = Connection(Path("scratch"), mode="memory")
        self.events = _EventRecorder(self._connection)
        self.snapshots = SQLiteAggregateRecorder(self._connection, "stored_snapshots")
        _create_tables(self._connection)

    def lock(self, timeout: float) -> AbstractContextManager[None]:
        return nullcontext()

    def identity(self) -> str:
        return self.location


class _EventRecorder(SQLiteApplicationRecorder):
    datastore: Connection

    def select_notifications(
        self,
        start: int | None,
        limit: int,
        stop: int | None = None,
        topics: Sequence[str] = (),
        *,
        inclusive_of_start: bool = True,
    ) -> Sequence[Notification]:
        page = super().select_notifications(start, limit, stop, topics, inclusive_of_start=inclusive_of_start)
        self._check_order([row.id for row in page], after=None if start is None else start - 1)
        return page

    def select_events(
        self,
        originator_id: UUID | str,
        *,
        gt: int | None = None,
        lte: int | None = None,
        desc: bool = False,
        limit: int | None = None,
    ) -> Sequence[StoredEvent]:
        page = super().select_events(originator_id, gt=gt, lte=lte, desc=desc, limit=limit)
        self._check_order([row.originator_version for row in (page[::-1] if desc else page)], after=gt)
        return page

    def _check_order(self, positions: list[int], after: int | None) -> None:
        """Damage can give rows out of order, and whoever pages through them would go round for ever."""
        series = positions if after is None else [after, *positions]
        if not all(isinstance(position, int) for position in series) or series != sorted(set(series)):
            raise StoreError("the events are out of order", place=self.datastore.pool.db_name, hint=DAMAGED)

    def insert_events(self, stored_events: Sequence[StoredEvent], **_: Any) -> None:
        """Within a transaction. The row id, which is the library's notification id, is the position."""
        self.datastore.execute_many(
            "INSERT INTO stored_events (rowid, originator_id, originator_version, topic, state) VALUES (?, ?, ?, ?, ?)",
            [(s.originator_version, s.originator_id, s.originator_version, s.topic, s.state) for s in stored_events],
        )


def _build(path: Path) -> None:
    with closing(Connection(path, mode="rwc")) as connection:
        _create_tables(connection)
        connection.execute("PRAGMA journal_mode=WAL")


def _create_tables(connection: Connection) -> None:
    with connection.transaction(commit=True) as cursor:
        _EventRecorder(connection).create_table()
        SQLiteAggregateRecorder(connection, "stored_snapshots").create_table()
        for statement in _TABLES:
            cursor.execute(statement)


def _hide_from_git(folder: Path) -> None:
    """Unless the folder also holds files of the user's, as with `--store .`."""
    if all(entry.name.startswith((DATABASE, *_OURS)) for entry in folder.iterdir()):
        (folder / ".gitignore").write_text("*\n", encoding="utf-8")


def _set_aside_wal(folder: Path) -> None:
    """SQLite would replay onto a new database the WAL of one that was moved away. It may hold the last events."""
    wal = folder / f"{DATABASE}-wal"
    if wal.exists() and wal.stat().st_size:
        wal.rename(folder / f"orphaned-{os.urandom(4).hex()}.wal")
    (folder / f"{DATABASE}-shm").unlink(missing_ok=True)


class _WriteLock(AbstractContextManager[None]):
    def __init__(self, folder: str | Path, timeout: float) -> None:
        self._folder, self._timeout = folder, timeout

    def __enter__(self) -> None:
        path = f"{self._folder}{os.sep}{_LOCK}"
        try:
            self._descriptor = take_lock(path, self._timeout)
        except TimeoutError:
            raise Busy.after(self._timeout, _holder(self._folder), place=path) from None
        except OSError as error:
            raise _unwritable("cannot write to the store", self._folder, error) from None

    def __exit__(self, *_: object) -> None:
        free_lock(self._descriptor)


def _unwritable(cause: str, folder: str | Path, error: OSError) -> StoreError:
    hint = FREE_SPACE if error.errno in (errno.ENOSPC, errno.EDQUOT) else MOVE
    return StoreError(f"{cause} ({error.strerror})", place=str(folder), hint=hint)


def _holder(folder: str | Path) -> str | None:
    pid = holder(os.path.join(folder, _LOCK))
    return f"process {pid}" if pid else None


def _sync_folders(*folders: Path) -> None:
    """Make new names durable. Windows cannot open a folder, and does not need to."""
    for folder in folders if os.name == "posix" else ():
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
