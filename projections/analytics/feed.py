"""The log as the SQL cache takes it in."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from batonlog.domain.events import EVENT_TYPES
from batonlog.domain.history import History
from batonlog.domain.state import Run
from batonlog.store import form, snapshots
from batonlog.store.reader import Row, as_bytes
from batonlog.store.store import Store
from batonlog.version import VERSION

_READING_PERCENT = 40
"""About how much of the time goes on reading the log, and not on making the views from it."""
_REPORT_EVERY = 1000
_END_WITH_BODY = b"}}}"
"""Closes the data, the body and the event. An erased event ends with its header's last string instead."""


class Mark(NamedTuple):
    """What the log holds at one position."""

    leaf: str
    """The leaf hash, which tells this log from another that has as many events."""
    clock: int
    """The highest up to there."""


class LogFeed:
    version = f"{VERSION} {snapshots.SHAPE}"
    """Changes whenever the same events might fold differently."""

    def __init__(self, store: Store, progress: Callable[[int, int], None]) -> None:
        self._store, self._progress = store, progress
        self._percent = 0

    def head(self) -> int:
        return self._store.head().position

    def mark(self, position: int) -> Mark | None:
        with self._store.guard:
            rows = self._store.backend.execute("SELECT hash, clock FROM leaves WHERE position = ?", position)
        return Mark(bytes(rows[0][0]).hex(), rows[0][1]) if rows else None

    def lines(self, after: int, upto: int) -> Iterator[bytes]:
        """NDJSON of `position`, `header` and `body`. A whole event in the current schema is not parsed."""
        current = {name: b'"version":%d,"run":' % kind.schema_version() for name, kind in EVENT_TYPES.items()}
        start = after
        for position, run, kind, stored in self._store.bare_rows(after, upto):
            if position != after + 1:
                break
            state = stored if type(stored) is bytes else as_bytes(stored)
            # On bytes, `find` is quicker than `in`.
            if not (kind in current and state.find(current[kind]) >= 0 and state.endswith(_END_WITH_BODY)):
                entry = self._store.decode(Row(position, str(run), kind, state))
                state = bytes(form.encode(entry, form.event_data(entry.event)))
            if not position % _REPORT_EVERY:
                self._reach(_READING_PERCENT * (position - start) // (upto - start))
            yield b'{"position":%d,%b\n' % (position, state[1:])
            after = position
        if after != upto:
            raise self._store.damaged(after + 1)

    def report_progress(self, done: int, total: int) -> None:
        """Of the steps of making the views, once the lines are read."""
        self._reach(_READING_PERCENT + 1 + (99 - _READING_PERCENT) * done // total)

    def _reach(self, percent: int) -> None:
        if percent > self._percent:
            self._percent = percent
            self._progress(percent, 100)

    def history(self, run: str, at: int) -> History:
        return self._store.history(run, at)

    @contextmanager
    def states(self) -> Iterator[tuple[int, Callable[[str], Run]]]:
        with self._store.reading() as states:
            last = ""

            def one_at_a_time(run: str) -> Run:
                nonlocal last
                if run != last:
                    states.release(last)
                    last = run
                return states.run(run)

            yield states.position, one_at_a_time
