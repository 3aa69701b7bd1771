"""Bringing the cache up to the end of the log, for just the views that are about to be read."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import duckdb
from pydantic_core import to_json

from batonlog.domain import limits
from batonlog.domain.errors import StoreError
from batonlog.domain.events import Entry, Event, GateEvaluated
from batonlog.domain.evolve import evolve
from batonlog.domain.history import History
from batonlog.domain.state import WHOLE, Run
from batonlog.projections.analytics import cache
from batonlog.projections.analytics.cache import Cache, CachedTable, CacheManifest, Scope, Segment
from batonlog.projections.analytics.catalog import literal, over, statement, view
from batonlog.projections.analytics.engine import connect_for_bulk, execute_bulk
from batonlog.projections.analytics.feed import LogFeed
from batonlog.projections.analytics.state_rows import STATE_TABLES, Changed, Rows

_CHUNK_BYTES = 48 * limits.MIB
_STORED = {
    "position": "BIGINT",
    "header": "STRUCT(id VARCHAR, type VARCHAR, run VARCHAR, task VARCHAR, actor VARCHAR, origin VARCHAR, "
    "clock BIGINT, key VARCHAR, recorded_at VARCHAR, occurred_at VARCHAR)",
    "body": "STRUCT(source VARCHAR, data JSON)",
}
_REVISIONS = {"position": "BIGINT", "source": "VARCHAR", "hidden": "VARCHAR", "counts": "BOOLEAN"}


def catch_up(source: LogFeed, cache: Cache, manifest: CacheManifest, views: Sequence[str], head: int) -> CacheManifest:
    """Returns a manifest in which `log` and the views are at one position: `head`, or a later one."""
    with SegmentWriter(cache, head) as writer:
        work = _CatchUp(source, writer, manifest)
        work.read_log(head)
        source.report_progress(0, len(views) + 1)
        if any(name in STATE_TABLES for name in views):
            # Other threads wait while the states are held, so the bulk of the work is done before and after.
            with source.states() as (position, run):
                work.read_log(position)
                jobs = [work.prepare(name, run) for name in views]
        else:
            jobs = [work.prepare(name, Run) for name in views]
        for done, job in enumerate(jobs, 1):
            source.report_progress(done, len(views) + 1)
            job()
    work.manifest.version = source.version
    cache.save(work.manifest)
    source.report_progress(1, 1)
    return work.manifest


class _CatchUp:
    def __init__(self, source: LogFeed, writer: "SegmentWriter", manifest: CacheManifest) -> None:
        self._source, self._writer, self._cache = source, writer, writer.cache
        self.manifest = manifest

    def read_log(self, head: int) -> None:
        log = self.manifest.log
        if (after := log.position) == head:
            return
        self._writer.position = head
        for chunk in self._chunks(after, head):
            self._writer.append(log, over(statement("log"), stored=read_lines(chunk, _STORED)), {})
        question = statement("runs_to_revise", clock=self.manifest.clock)
        last_redactions = dict(self._writer.select(over(question, log=self._log(), fresh=self._log_after(after))))
        redacted = max(last_redactions.values(), default=0)
        if redacted and after:  # The earlier segments may hold the erased text.
            self.manifest = CacheManifest()
            self.read_log(head)
            return
        if last_redactions:
            self._revise(list(last_redactions), head)
        self._writer.compact(log)
        if (mark := self._source.mark(head)) is None:
            raise StoreError(f"position {head} left the log while it was being read", hint="try again")
        log.position, self.manifest.leaf, self.manifest.clock = head, mark.leaf, mark.clock
        self.manifest.redacted = max(self.manifest.redacted, redacted)

    def prepare(self, name: str, run: Callable[[str], Run]) -> Callable[[], None]:
        """Takes what a view needs from the states, and returns the rest of the work."""
        table, state = self.manifest.table(name), STATE_TABLES.get(name)
        if table.position == self._writer.position:
            return lambda: None
        changed = self._changed_since(table.position, by_run=bool(state and state.by_run))
        if len(changed) > MOST_REPLACED and table.position:
            self._cache.retire(self.manifest.tables.pop(name).segments)
            return self.prepare(name, run)
        log = f"FROM ({self._log()}) WHERE {cache.condition(changed)}" if table.position else self._log()
        tables = {"log": log, "counted": statement("counted")}
        if state:
            rows = state.rows(Changed(changed, run, lambda query: self._writer.select(over(query, **tables))))
            columns = state.columns or {column.name: column.type for column in view(name).columns}
            tables["state"] = self._writer.spool(rows, columns)
        return partial(self._store, table, view(name).typed(over(view(name).sql, **tables)), changed)

    def _store(self, table: CachedTable, query: str, changed: Scope) -> None:
        self._writer.append(table, query, changed if table.position else {})
        self._writer.compact(table)
        table.position = self._writer.position

    def _log(self) -> str:
        return self._cache.rows(self.manifest.log.segments)

    def _log_after(self, position: int) -> str:
        return f"FROM ({self._cache.rows(self.manifest.log.segments_after(position))}) WHERE position > {position}"

    def _chunks(self, after: int, upto: int) -> Iterator[Path]:
        """The events as NDJSON. One scratch file is filled again and again, which bounds both disk and memory."""
        path, lines = self._writer.scratch_file(), self._source.lines(after, upto)
        while True:
            size = 0
            with path.open("wb", buffering=limits.MIB) as file:
                for line in lines:
                    if (size := size + file.write(line)) > _CHUNK_BYTES:
                        break
            if not size:
                return
            yield path

    def _revise(self, runs: list[str], head: int) -> None:
        """Stores the events of these runs again, with what their histories now say of each."""
        rows = (row for run in runs for row in _revisions(self._source.history(run, head)))
        query = over(statement("revised"), log=self._log(), revisions=self._writer.spool(rows, _REVISIONS))
        self._writer.append(self.manifest.log, query, dict.fromkeys(runs))
        self.manifest.revised.update(dict.fromkeys(runs, head))

    def _changed_since(self, position: int, *, by_run: bool) -> Scope:
        found: dict[str, list[Any]] = {}
        for run, task in self._writer.select(over(statement("changed"), fresh=self._log_after(position))):
            found.setdefault(run, []).append(task)
        changed: Scope = {
            run: None if by_run or None in tasks or self.manifest.revised.get(run, 0) > position else tasks
            for run, tasks in found.items()
        }
        return changed if cache.scope_size(changed) <= MOST_REPLACED else dict.fromkeys(changed)


def _revisions(history: History) -> Rows:
    run = Run(history.run_id)
    for entry in history.recorded:
        hidden = history.hidden.get(entry.id)
        if not hidden:
            evolve(run, entry)
        counts = not hidden and not _was_passed_over(run, entry)
        yield {"position": entry.position, "source": entry.source, "hidden": hidden, "counts": counts}


def _was_passed_over(run: Run, entry: Entry[Event]) -> bool:
    """The fold takes no notice of a skip once the failure that caused it is retracted."""
    event = entry.event
    if not (isinstance(event, GateEvaluated) and event.halted_by):
        return False
    gates = run.tasks[entry.task].gates if entry.task else run.phases[event.phase or WHOLE].gates
    return all(standing.position != entry.position for standing in gates.get(event.gate, {}).values())


MOST_SMALL_SEGMENTS = 8
MOST_REPLACED = 200
"""Runs and tasks. Each one lengthens the condition that every query of the table tests."""
_SMALL_BYTES = 2 * limits.MIB


class SegmentWriter(ExitStack):
    """Its scratch files go when it is closed."""

    def __init__(self, cache: Cache, position: int) -> None:
        super().__init__()
        self.cache = cache
        self.position = position
        """Of the log, as the files that it writes now show it."""
        self._connection = self.enter_context(connect_for_bulk(cache.new_file(position, "spill")))

    def select(self, query: str) -> Iterator[tuple[Any, ...]]:
        result = execute_bulk(self._connection, query)
        while rows := result.fetchmany(1000):
            yield from rows

    def spool(self, rows: Iterable[Mapping[str, object]], columns: Mapping[str, str]) -> str:
        """Writes the rows to a scratch file, and returns a query for them."""
        path = self.scratch_file()
        with path.open("wb") as file:
            file.writelines(to_json(row) + b"\n" for row in rows)
        return read_lines(path, columns)

    def scratch_file(self) -> Path:
        path = self.cache.new_file(self.position, "ndjson")
        self.callback(path.unlink, missing_ok=True)
        return path

    def append(self, table: CachedTable, query: str, replaces: Scope) -> None:
        table.segments.append(self._write(query, replaces))

    def compact(self, table: CachedTable) -> None:
        start = _first_to_merge(table.segments)
        if merging := table.segments[start:]:
            replaces = cache.joined_scopes(segment.replaces for segment in merging) if start else {}
            table.segments[start:] = [self._write(self.cache.rows(merging), replaces)]
            self.cache.retire(merging)

    def _write(self, query: str, replaces: Scope) -> Segment:
        path = self.cache.new_file(self.position, "parquet")
        try:
            execute_bulk(self._connection, f"COPY ({query}) TO {literal(path)} (FORMAT parquet, ROW_GROUP_SIZE 32768)")
        except duckdb.Error:
            path.unlink(missing_ok=True)
            raise
        return self.cache.segment(path, replaces)


def read_lines(path: Path, columns: Mapping[str, str]) -> str:
    """A query for an NDJSON file, given the types of its columns."""
    types = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in columns.items())
    options = f"columns = {{{types}}}, maximum_object_size = {limits.EVENT_BYTES + limits.MIB}"
    return f"FROM read_ndjson({literal(path)}, {options}, hive_partitioning = false)"


def _first_to_merge(segments: list[Segment]) -> int:
    """Merge all when many rows may be replaced; else the small ones at the end, once they are many; else none."""
    replacing = sum(segment.size for segment in segments if segment.replaces)
    if replacing > max(_SMALL_BYTES, sum(segment.size for segment in segments) / 2):
        return 0
    if cache.scope_size(cache.joined_scopes(segment.replaces for segment in segments)) > MOST_REPLACED:
        return 0
    small = len(list(takewhile(lambda segment: segment.size < _SMALL_BYTES, reversed(segments))))
    return len(segments) - small if small > MOST_SMALL_SEGMENTS else len(segments)
