"""The shared back end: five tables in one schema of a PostgreSQL database."""

import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from eventsourcing.persistence import StoredEvent
from eventsourcing.postgres import PostgresAggregateRecorder, PostgresApplicationRecorder
from psycopg.errors import LockNotAvailable
from psycopg.rows import tuple_row

from batonlog.domain.errors import StoreError
from batonlog.domain.wording import listed
from batonlog.store.backend import Backend, Busy
from batonlog.store.form import FORMAT
from batonlog.store.landmarks import create_indexes
from batonlog.store.postgres_session import ServerSession

_NAMES = ["stored_events", "stored_snapshots", "leaves", "keys", "meta"]
_WITH_BODIES = _NAMES[:2]
_TABLES = (
    "CREATE TABLE leaves (position bigint PRIMARY KEY, hash bytea NOT NULL, clock bigint NOT NULL)",
    'CREATE TABLE keys (key text COLLATE "C" PRIMARY KEY, position bigint NOT NULL)',
    "CREATE TABLE meta (name text PRIMARY KEY, value text NOT NULL)",
    f"INSERT INTO meta VALUES ('format', '{FORMAT}')",
    # Runs sort by their bytes, as on SQLite, and the planner keeps no sample of a body where `scrub` cannot reach it.
    *(f'ALTER TABLE {name} ALTER originator_id TYPE text COLLATE "C"' for name in _WITH_BODIES),
    *(f"ALTER TABLE {name} ALTER state SET NOT NULL, ALTER state SET STATISTICS 0" for name in _WITH_BODIES),
    # The library all but turns vacuuming off, for rows that never change. Snapshots are replaced all the time.
    "ALTER TABLE stored_snapshots RESET (autovacuum_vacuum_threshold, autovacuum_vacuum_scale_factor)",
)
_LOCK_CLASS = int.from_bytes(b"bato")
_LONGEST_WAIT = 2.0
"""A session that waits for the lock keeps old rows alive, so it lets go this often, or no `scrub` could end."""
SCRUB_WAIT = 30.0
_HOLDER = """
    SELECT pid, application_name FROM pg_locks LEFT JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND classid = ? AND objid = ? AND objsubid = 2
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""
_SEES_OLD_ROWS = """
    SELECT 1 FROM (
        SELECT backend_xmin FROM pg_stat_activity WHERE datname = current_database() OR datname IS NULL
        UNION ALL SELECT xmin FROM pg_replication_slots
    ) AS horizons (oldest) WHERE age(oldest) > age(?::xid)
"""


class PostgresBackend(Backend):
    holds = "position({}::bytea IN state) > 0"

    def __init__(self, url: str) -> None:
        """Connects, and creates nothing."""
        self._session = ServerSession(url)
        self.location = self._session.location
        self.events: _EventRecorder = _EventRecorder(self._session)
        self.snapshots: _SnapshotRecorder = _SnapshotRecorder(self._session, events_table_name="stored_snapshots")
        self._lock_key = (_LOCK_CLASS, zlib.crc32(self._session.schema.encode()) >> 1)

    def exists(self) -> bool:
        query = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename = ANY(?)"
        found = {name for (name,) in self.execute(query, _NAMES)}
        if found and (missing := [name for name in _NAMES if name not in found]):
            raise StoreError(
                f"the schema has {listed(sorted(found))} but not {listed(missing)}, so it is no whole batonlog store",
                place=self.location,
                hint="restore it, or give batonlog a schema of its own with ?options=-csearch_path%3DNAME",
            )
        return bool(found)

    def create(self, timeout: float) -> bool:
        """False if somebody else did. Others see all of the tables or none."""
        if not self._session.schema:
            cause = "no schema on the search_path exists, or this role may use none"
            raise StoreError(cause, place=self.location, hint="make it with CREATE SCHEMA, then try again")
        with self.lock(timeout), self._session.transaction(commit=True) as cursor:
            if self.exists():
                return False
            for statement in (*self.events.sql_create_statements, *self.snapshots.sql_create_statements):
                if statement.as_string().startswith(("CREATE TABLE", "CREATE UNIQUE INDEX")):
                    cursor.execute(statement)
            cursor.execute(";".join(_TABLES))
            create_indexes(self)
            return True

    @contextmanager
    def lock(self, timeout: float) -> Iterator[None]:
        """The lock belongs to the connection, so a writer that loses it has lost its transaction too."""
        with self._session.get_connection():
            try:
                deadline = time.monotonic() + timeout
                while not self._take_lock(min(deadline - time.monotonic(), _LONGEST_WAIT)):
                    if time.monotonic() >= deadline:
                        raise Busy.after(timeout, self.lock_holder(), place=self.location)
                yield
            finally:
                self._session.release("SELECT pg_advisory_unlock_all()")

    def lock_holder(self) -> str | None:
        rows = self.execute(_HOLDER, *self._lock_key)
        return next((f"server process {pid}" + (f" ({client})" if client else "") for pid, client in rows), None)

    def transaction(self, *, write: bool) -> AbstractContextManager[object]:
        return self._session.transaction(commit=write)

    def execute(self, sql: str, *parameters: object) -> Sequence[Sequence[Any]]:
        with self._session.get_connection() as connection, connection.cursor(row_factory=tuple_row) as cursor:
            cursor.execute(_with_placeholders(sql), parameters)
            return cursor.fetchall() if cursor.description else []

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._session.transaction(commit=True) as cursor:
            cursor.executemany(_with_placeholders(sql), rows)

    @property
    def reconnections(self) -> int:
        return self._session.reconnections

    def identity(self) -> str:
        """The same from every machine, so the store has one origin however it is reached."""
        ((database, table, may_ask),) = self.execute(
            "SELECT oid, 'meta'::regclass::oid, has_function_privilege('pg_control_system()', 'EXECUTE') "
            "FROM pg_database WHERE datname = current_database()"
        )
        cluster = self.execute("SELECT system_identifier FROM pg_control_system()")[0][0] if may_ask else ""
        return f"{cluster}:{database}:{table}"

    def flaws(self) -> list[str]:
        unkeyed = self.execute(
            "SELECT name FROM unnest(?::text[]) AS name WHERE NOT EXISTS "
            "(SELECT FROM pg_index WHERE indrelid = name::regclass AND indisprimary AND indisvalid)",
            _NAMES,
        )
        return [f"the table {name} has lost its primary key" for (name,) in unkeyed]

    def unsafe_settings(self) -> list[str]:
        query = "SELECT name FROM pg_settings WHERE name IN ('fsync', 'full_page_writes') AND setting = 'off'"
        return [name for (name,) in self.execute(query)]

    def scrub(self) -> None:
        """Rewrites the tables. The server's write-ahead log and its backups are beyond a client's reach."""
        self._outwait_readers()
        files = "SELECT pg_relation_filenode(name::regclass) FROM unnest(?::text[]) AS name"
        before = set(self.execute(files, _WITH_BODIES))
        self.execute(f"SET lock_timeout = {round(SCRUB_WAIT * 1000)}")
        try:
            self.execute(f"VACUUM FULL {', '.join(_WITH_BODIES)}")
        finally:
            self._session.release("RESET lock_timeout")
        if before.intersection(self.execute(files, _WITH_BODIES)):  # The server only warns that it skipped them.
            raise StoreError(
                "this role may not rewrite the tables, so their old rows cannot be wiped",
                place=self.location,
                hint="run this command again as their owner",
            )

    def close(self) -> None:
        self._session.close()

    def _take_lock(self, seconds: float) -> bool:
        with self._session.get_connection() as connection, suppress(LockNotAvailable):
            if seconds <= 0:
                return bool(self.execute("SELECT pg_try_advisory_lock(?, ?)", *self._lock_key)[0][0])
            wait = f"SET LOCAL lock_timeout = {int(seconds * 1000) + 1}; SET LOCAL statement_timeout = 0"
            connection.execute(f"{wait}; SELECT pg_advisory_lock{self._lock_key}")
            return True
        return False

    def _outwait_readers(self) -> None:
        """VACUUM keeps, without a word, every row that an older transaction could still see."""
        ((now,),) = self.execute("SELECT xid(pg_snapshot_xmax(pg_current_snapshot()))::text")
        deadline = time.monotonic() + SCRUB_WAIT
        while self.execute(_SEES_OLD_ROWS, now):
            if time.monotonic() > deadline:
                raise StoreError(
                    "an older transaction or a replica can still see the old rows, so they cannot be wiped yet",
                    place=self.location,
                    hint="let it finish or end it, then run this command again",
                )
            time.sleep(0.05)


class _EventRecorder(PostgresApplicationRecorder):
    def insert_events(self, stored_events: Sequence[StoredEvent], **_: Any) -> None:
        """The notification id is the position; the library's sequence would leave gaps."""
        with self.datastore.transaction(commit=True) as cursor:
            cursor.executemany(
                "INSERT INTO stored_events (originator_id, originator_version, topic, state, notification_id) "
                "VALUES (%s, %s, %s, %s, %s)",
                [
                    (s.originator_id, s.originator_version, s.topic, s.state, s.originator_version)
                    for s in stored_events
                ],
            )


class _SnapshotRecorder(PostgresAggregateRecorder):
    def insert_events(self, stored_events: Sequence[StoredEvent], **_: Any) -> None:
        """Plain rows: the library's own statement needs a composite type, which the store does not create."""
        with self.datastore.transaction(commit=True) as cursor:
            cursor.executemany(
                "INSERT INTO stored_snapshots VALUES (%s, %s, %s, %s)",
                [(s.originator_id, s.originator_version, s.topic, s.state) for s in stored_events],
            )


def _with_placeholders(sql: str) -> str:
    return sql.replace("%", "%%").replace("?", "%s")
