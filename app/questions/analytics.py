"""Joins the store to the SQL views."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from batonlog import __version__
from batonlog.app.workspace import Workspace
from batonlog.domain.events import EVENT_TYPES
from batonlog.domain.history import History
from batonlog.domain.state import Run
from batonlog.projections.analytics import binding
from batonlog.projections.analytics.engine import Bound
from batonlog.projections.analytics.source import Mark
from batonlog.store import form, snapshots
from batonlog.store.store import Store

T = TypeVar("T")
Progress = Callable[[int, int], None]
"""Is told (done, total) while events are read into the views."""
_READING_PERCENT = 40
"""About how much of the time goes on reading the log, and not on making the views from it."""


def with_views(
    workspace: Workspace, names: Sequence[str], use: Callable[[Bound], T], progress: Progress | None = None
) -> T:
    """`use` may be called more than once. With no store, the views are empty."""
    if not workspace.exists:
        return use(binding.empty(names))
    source = _StoreSource(workspace.store, progress)
    try:
        return binding.with_views(source, workspace.project.cache / "analytics", names, use)
    except binding.CacheFailed as failure:
        from tempfile import TemporaryDirectory

        source.check()
        with TemporaryDirectory(prefix="batonlog-") as folder:
            result = binding.with_views(source, Path(folder), names, use)
        workspace.say(f"{failure}, so they were made in a temporary folder, which is slower")
        return result


class _StoreSource:
    edition = f"{__version__} {snapshots.SHAPE}"

    def __init__(self, store: Store, progress: Progress | None) -> None:
        self._store, self._progress = store, progress
        self._percent = 0

    def head(self) -> int:
        return self._store.head().position

    def mark(self, position: int) -> Mark | None:
        with self._store.guard:
            rows = self._store.backend.execute("SELECT hash, clock FROM leaves WHERE position = ?", position)
        return Mark(position, bytes(rows[0][0]).hex(), rows[0][1]) if rows else None

    def lines(self, after: int, upto: int) -> Iterator[bytes]:
        """An event that lies as it would be written today is passed on unparsed."""
        current = {name: b'"version":%d,"run":' % kind.schema_version() for name, kind in EVENT_TYPES.items()}
        start = after
        for row in self._store.rows(after, upto):
            if row.position != after + 1:
                break
            after, state = row.position, row.state
            if not (row.type in current and current[row.type] in state and b'","body":' in state):
                entry = self._store.decode(row)
                state = bytes(form.encode(entry, form.event_data(entry.event)))
            self._reach(_READING_PERCENT * (after - start) // (upto - start))
            yield b'{"position":%d,%b\n' % (after, state[1:])
        if after != upto:
            raise self._store.damaged(after + 1)

    def advance(self, done: int, total: int) -> None:
        self._reach(_READING_PERCENT + 1 + (99 - _READING_PERCENT) * done // total)

    def _reach(self, percent: int) -> None:
        if self._progress and percent > self._percent:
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

    def check(self) -> None:
        """Names the damaged event, if that is why the views could not be made."""
        for _ in self._store.entries():
            pass
