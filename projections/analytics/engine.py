"""The in-memory DuckDB that every use starts from."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb

from batonlog.projections.analytics.catalog import of_runs

Connection = duckdb.DuckDBPyConnection
_CLOSED = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "allow_community_extensions": "false",
    "allow_persistent_secrets": "false",
    "python_enable_replacements": "false",
}


class Views(NamedTuple):
    """Some of the views, at one position of the log."""

    queries: Mapping[str, str]
    """By name."""
    files: list[str]
    """The segments that the queries read."""

    def create(self, connection: Connection, runs: Sequence[str] | None = None) -> None:
        for name, rows in self.queries.items():
            connection.execute(f"CREATE VIEW {name} AS {of_runs(rows, runs)}")


def connect(**settings: str) -> Connection:
    """It loads no extension, and sees no Python variable."""
    connection = duckdb.connect(":memory:", config={**_CLOSED, **settings})
    connection.execute("SET enable_progress_bar = false")
    return connection


def connect_for_bulk(spill: Path) -> Connection:
    """For our own work on a log of any size. Each thread needs its share of the memory, so there are few."""
    return connect(memory_limit="256MB", threads="2", temp_directory=str(spill))


def execute_bulk(connection: Connection, query: str) -> Connection:
    """Tries again with more memory if the usual amount is too little, as it is for very large events."""
    try:
        return connection.execute(query)
    except duckdb.OutOfMemoryException:
        connection.execute("SET memory_limit = '2GB'; SET threads = 1")
        return connection.execute(query)
