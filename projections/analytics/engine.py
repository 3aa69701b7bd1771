"""The in-memory DuckDB that every use starts from."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import duckdb

_CLOSED = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "allow_community_extensions": "false",
    "allow_persistent_secrets": "false",
    "python_enable_replacements": "false",
}


class Bound(NamedTuple):
    """Views at one position of the log."""

    queries: Mapping[str, str]
    """By name."""
    files: list[str]
    """All that they read."""


def connect(**settings: str) -> duckdb.DuckDBPyConnection:
    """It loads no extension, and sees no Python variable."""
    connection = duckdb.connect(":memory:", config={**_CLOSED, **settings})
    connection.execute("SET enable_progress_bar = false")
    return connection


def connect_for_bulk(spill: Path) -> duckdb.DuckDBPyConnection:
    """For our own work on a log of any size. Each thread needs its share of the memory, so there are few."""
    return connect(memory_limit="256MB", threads="2", temp_directory=str(spill))


def execute_bulk(connection: duckdb.DuckDBPyConnection, query: str) -> duckdb.DuckDBPyConnection:
    """Very large events do not fit the usual memory, and then get more."""
    try:
        return connection.execute(query)
    except duckdb.OutOfMemoryException:
        connection.execute("SET memory_limit = '2GB'; SET threads = 1")
        return connection.execute(query)
