"""What a store needs of a database: eventsourcing's two recorders, and three small tables beside them.

stored_events     a stream for each run; an event's version is its position
stored_snapshots  one row for each run and task; disposable
leaves            (position, hash, clock), where clock is the highest seen up to that position
keys              (key, position) of the first event under each idempotency key
meta              (name, value): the format number, the origin, how far the snapshots reach, and whether to scrub
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from eventsourcing.persistence import AggregateRecorder, ApplicationRecorder

from batonlog.domain.errors import StoreError
from batonlog.store.form import FORMAT, UPGRADE

DAMAGED = "it is damaged or not a batonlog store: keep a copy, and restore it from a backup or a bundle"


class Backend(ABC):
    """One connection, used by one thread at a time. Every failure of the database is a StoreError."""

    location: str
    """For messages; never holds a password."""
    events: ApplicationRecorder
    """Its notification ids are positions."""
    snapshots: AggregateRecorder
    holds = "instr(state, CAST({} AS BLOB)) > 0"
    """The condition that an event's stored bytes hold some others."""
    position_column = "notification_id"
    """The column of `stored_events` that holds the position and has an index."""

    @abstractmethod
    def lock(self, timeout: float) -> AbstractContextManager[None]:
        """Excludes other writers, in any process. Raises Busy after `timeout` seconds."""

    @abstractmethod
    def lock_holder(self) -> str | None:
        """Who has the lock, in words, if the system can tell."""

    @abstractmethod
    def transaction(self, *, write: bool) -> AbstractContextManager[object]:
        """One view of the database, durable when it ends. The recorders and inner transactions join it."""

    @abstractmethod
    def execute(self, sql: str, *parameters: object) -> Sequence[Sequence[Any]]:
        """Run a statement with `?` placeholders, and return its rows."""

    @abstractmethod
    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Within a write transaction."""

    @abstractmethod
    def identity(self) -> str:
        """Changes when the database is copied."""

    @abstractmethod
    def flaws(self) -> list[str]:
        """Damage to the database's own structure, whatever its rows say."""

    def add_indexes(self) -> None:
        """Those that an earlier release did not make, if any writer may add them. Call it in a write transaction."""
        return

    def unsafe_settings(self) -> list[str]:
        """The server's settings that are off, and so would let a power cut lose a commit."""
        return []

    @property
    def reconnections(self) -> int:
        """When it changes, the database may have been replaced, so what was read before no longer holds."""
        return 0

    @abstractmethod
    def scrub(self) -> None:
        """Leave no trace of changed or deleted rows in the database's files. Hold the lock, and no transaction."""

    @abstractmethod
    def close(self) -> None: ...

    def meta(self, name: str) -> str | None:
        rows = self.execute("SELECT value FROM meta WHERE name = ?", name)
        return str(rows[0][0]) if rows else None

    def set_meta(self, name: str, value: str) -> None:
        self.execute(
            "INSERT INTO meta VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value", name, value
        )

    def check_format(self) -> None:
        found = self.meta("format")
        if found != str(FORMAT):
            is_newer = found is not None and found.isdecimal() and int(found) > FORMAT
            raise StoreError(
                f"the store has format {found}, and this batonlog reads format {FORMAT}",
                place=self.location,
                hint=UPGRADE if is_newer else "restore it from a backup or a bundle",
            )


class Unreachable(StoreError):
    """The server is down, or the connection to it was lost. It may come back."""


class Busy(StoreError):
    """Another writer kept the lock for too long."""

    @classmethod
    def after(cls, timeout: float, holder: str | None, *, place: str) -> "Busy":
        cause = f"the write lock was not free within {timeout:g} s, and {holder or 'another process'} holds it"
        return cls(cause, place=place, hint="end it if it is stuck, then try again")
