"""Writing segments: rows go through NDJSON into Parquet, and small segments are merged now and then."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path
from typing import Any

import duckdb
from pydantic_core import to_json

from batonlog.domain import limits
from batonlog.projections.analytics import cache
from batonlog.projections.analytics.cache import Cache, CachedTable, Scope, Segment
from batonlog.projections.analytics.catalog import literal
from batonlog.projections.analytics.engine import connect_for_bulk, execute_bulk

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
