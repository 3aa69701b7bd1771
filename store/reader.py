"""Reading the log: stored bytes, entries and the history of a run."""

import threading
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from batonlog.domain.errors import StoreError
from batonlog.domain.events import ContentRedacted, Entry, Event
from batonlog.domain.history import History, fold_plain
from batonlog.domain.state import Run
from batonlog.store import form
from batonlog.store.backend import Backend
from batonlog.store.merkle import HASH_BYTES

_PAGE = 500


class Head(NamedTuple):
    position: int
    clock: int
    """The highest in the log."""


class Row(NamedTuple):
    """A row of `stored_events`."""

    position: int
    run: str
    type: str
    state: bytes

    @property
    def parts(self) -> form.Parts:
        try:
            return form.Parts.of(self.state)
        except form.Flaw:
            raise damaged(self.position) from None


class Reader:
    """Reads come in pages, so a long one keeps nobody waiting. Threads can share it."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.guard = threading.RLock()
        self._masked_as_of: object = None
        self._masked: dict[str, dict[str, Any]] = {}

    def head(self) -> Head:
        with self.guard:
            rows = self.backend.execute("SELECT position, clock FROM leaves ORDER BY position DESC LIMIT 1")
        return Head(*rows[0]) if rows else Head(0, 0)

    def position_at(self, clock: int) -> int:
        """The last position up to which no event is later than `clock`."""

        def highest_clock(position: int) -> int:
            with self.guard:
                rows = self.backend.execute("SELECT clock FROM leaves WHERE position = ?", position)
            if not rows:
                raise self.damaged(position)
            return int(rows[0][0])

        return bisect_right(range(1, self.head().position + 1), clock, key=highest_clock)

    def rows(self, after: int = 0, upto: int | None = None, types: Sequence[str] = ()) -> Iterator[Row]:
        """In order of position; of every type, unless some are named."""
        while True:
            with self.guard:
                page = self.backend.events.select_notifications(after + 1, _PAGE, stop=upto, topics=types)
            yield from (Row(n.originator_version, str(n.originator_id), n.topic, as_bytes(n.state)) for n in page)
            if len(page) < _PAGE:
                return
            after = page[-1].id

    def bare_rows(self, after: int, upto: int) -> Iterator[Sequence[Any]]:
        """The fields of `rows`, as the database gives them and in half the time. The caller must look for gaps."""
        at = self.backend.position_column
        query = (
            "SELECT originator_version, originator_id, topic, state FROM stored_events"
            f" WHERE {at} > ? AND {at} <= ? ORDER BY {at}"
        )
        for start in range(after, upto, _PAGE):
            with self.guard:
                page = self.backend.execute(query, start, min(start + _PAGE, upto))
            yield from page

    def row(self, position: int) -> Row:
        """The caller knows that the log has this position."""
        if row := next(self.rows(position - 1, position), None):
            return row
        raise self.damaged(position)

    def run_rows(self, run: str, upto: int | None = None) -> Iterator[Row]:
        after = 0
        while True:
            with self.guard:
                page = self.backend.events.select_events(run, gt=after, lte=upto, limit=_PAGE)
            yield from (Row(s.originator_version, run, s.topic, as_bytes(s.state)) for s in page)
            if len(page) < _PAGE:
                return
            after = page[-1].originator_version

    def run_rows_of_types(self, run: str, types: Collection[str]) -> list[Row]:
        query = (
            "SELECT originator_version, topic, state FROM stored_events"
            f" WHERE originator_id = ? AND topic IN ({', '.join('?' * len(types))})"
        )
        with self.guard:
            rows = self.backend.execute(query, run, *types)
        return [Row(position, run, topic, as_bytes(state)) for position, topic, state in rows]

    def leaves(self, after: int = 0, upto: int | None = None) -> Iterator[tuple[int, bytes]]:
        """(position, leaf hash), in order."""
        upto = self.head().position if upto is None else upto
        query = (
            f"SELECT position, hash FROM leaves WHERE position > ? AND position <= ? ORDER BY position LIMIT {_PAGE}"
        )
        while True:
            with self.guard:
                page = self.backend.execute(query, after, upto)
            yield from ((position, as_bytes(leaf)) for position, leaf in page)
            if len(page) < _PAGE:
                return
            after = page[-1][0]

    def leaf_hashes(self, start: int, stop: int) -> Iterator[bytes]:
        """A `merkle.Leaves`. A leaf that is missing is a StoreError."""
        stored = self.leaves(start, stop)
        for expected in range(start + 1, stop + 1):
            position, leaf = next(stored, (0, b""))
            if position != expected or len(leaf) != HASH_BYTES:
                raise self.damaged(expected)
            yield leaf

    def entries(self, after: int = 0, upto: int | None = None) -> Iterator[Entry[Event]]:
        """In order of position, whether they count or not."""
        return map(self.decode, self.rows(after, upto))

    def entry(self, position: int) -> Entry[Event] | None:
        return next(self.entries(position - 1, position), None) if 0 < position < 2**62 else None

    def history(self, run: str, at: int | None = None) -> History:
        """The run as it stood when `at` was the last position."""
        return History.of(run, map(self.decode, self.run_rows(run, at)))

    def folded(self, run: str, at: int | None = None) -> Run:
        """`history(run, at).run`, without holding the events in memory if the run was never corrected or merged."""
        return fold_plain(run, map(self.decode, self.run_rows(run, at))) or self.history(run, at).run

    def run_ids(self) -> list[str]:
        """From the events themselves, which is slower than `States.catalog`."""
        with self.guard:
            return [
                run for (run,) in self.backend.execute("SELECT DISTINCT originator_id FROM stored_events ORDER BY 1")
            ]

    def decode(self, row: Row) -> Entry[Event]:
        try:
            parts = form.Parts.of(row.state)
            header = form.parse(parts.header)
            body = form.parse(parts.body) if parts.body else self.masked_bodies(row.run)[header["id"]]
            return form.decode(row.position, header, body)
        except form.Unknown as unknown:
            raise too_new(row.position, unknown) from None
        except (ValueError, KeyError, TypeError) as error:
            raise self.damaged(row.position) from error

    def task_of(self, row: Row) -> str | None:
        """Without the cost of decoding its body."""
        try:
            task = form.parse(row.parts.header)["task"]
        except (ValueError, KeyError) as error:
            raise self.damaged(row.position) from error
        return task if isinstance(task, str) else None

    def damaged(self, position: int) -> StoreError:
        return damaged(position, self.backend.location)

    def masked_bodies(self, run: str) -> dict[str, dict[str, Any]]:
        """What stands in for each erased event of a run, by event id. The last redaction counts."""
        with self.guard:
            # Cached by the last leaf, since a transaction that is rolled back gives its positions to other events.
            as_of = (run, *self.leaves(self.head().position - 1))
            if as_of != self._masked_as_of:
                redactions = self.run_rows_of_types(run, [ContentRedacted.type])
                self._masked, self._masked_as_of = _masked_bodies([row.parts for row in redactions]), as_of
            return self._masked


def damaged(position: int, place: str | None = None) -> StoreError:
    hint = "`batonlog verify` says how; restore the store from a backup or a bundle"
    return StoreError(f"the event at position {position} is damaged or missing", place=place, hint=hint)


def too_new(position: int, unknown: form.Unknown) -> StoreError:
    hint = f"{form.UPGRADE}, unless `batonlog verify` finds that the event was changed"
    return StoreError(f"the event at position {position} {unknown}", hint=hint)


def _masked_bodies(redactions: list[form.Parts]) -> dict[str, dict[str, Any]]:
    """A redaction that held a second secret is itself erased, and a later one has taken its place."""
    headed = [(form.parse(parts.header), parts.body) for parts in redactions if parts.body]
    headed.sort(key=lambda pair: (pair[0]["clock"], pair[0]["origin"], pair[0]["id"]))
    stated = (form.parse(body)["data"] for _, body in headed)
    return {redaction["event"]: redaction["masked"] for redaction in stated}


def as_bytes(value: object) -> bytes:
    """SQLite hands back whatever type an outside edit left in a column."""
    return bytes(value) if isinstance(value, bytes | memoryview) else str(value).encode()
