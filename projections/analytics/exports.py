"""The views as files for other tools. Each function writes into a scratch folder, and returns what it made."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import duckdb

from batonlog.projections import cloudevents
from batonlog.projections.analytics.catalog import literal, of_run, statement, view
from batonlog.projections.analytics.engine import Bound, connect_for_bulk, execute_bulk


class Made(NamedTuple):
    events: int
    files: list[Path]


Connection = duckdb.DuckDBPyConnection
Export = Callable[[Connection, Path], list[Path]]


def make(export: Export, bound: Bound, run: str | None, folder: Path) -> Made:
    with connect_for_bulk(folder / "spill") as connection:
        for name, rows in bound.queries.items():
            connection.execute(f"CREATE VIEW {name} AS {of_run(rows, run)}")
        ((events,),) = connection.execute("SELECT count(*) FROM events").fetchall()
        return Made(events, export(connection, folder))


def parquet(connection: Connection, folder: Path) -> list[Path]:
    paths = [folder / f"{name}.parquet" for name in _views(connection)]
    for path in paths:
        execute_bulk(connection, f"COPY ({_in_order(path.stem)}) TO {literal(path)} (FORMAT parquet)")
    return paths


def database(connection: Connection, folder: Path) -> list[Path]:
    """Tables, not views, so that it needs no other file. DuckDB reads it from version 1.0 on."""
    path, names = folder / "views.duckdb", _views(connection)
    connection.execute(f"ATTACH {literal(path)} AS made (STORAGE_VERSION 'v1.0.0')")
    for name in names:
        execute_bulk(connection, f"CREATE TABLE made.{name} AS {_in_order(name)}")
        connection.execute(f"COMMENT ON TABLE made.{name} IS {literal(view(name).meaning)}")
    connection.execute("DETACH made")
    return [path]


def cloudevent_lines(connection: Connection, folder: Path) -> list[Path]:
    return _written(folder, cloudevents.lines(_events(connection)))


def cloudevent_batch(connection: Connection, folder: Path) -> list[Path]:
    return _written(folder, cloudevents.batch(_events(connection)))


def _views(connection: Connection) -> list[str]:
    return [name for (name,) in connection.execute("SHOW TABLES").fetchall()]


def _in_order(name: str) -> str:
    has_position = any(column.name == "position" for column in view(name).columns)
    return f"FROM {name} ORDER BY {'position' if has_position else 'ALL'}"


def _events(connection: Connection) -> Iterator[cloudevents.Logged]:
    result = execute_bulk(connection, statement("cloudevents"))
    while row := result.fetchone():
        yield cloudevents.Logged(*row)


def _written(folder: Path, pieces: Iterator[bytes]) -> list[Path]:
    path = folder / "events"
    with path.open("wb") as file:
        file.writelines(pieces)
    return [path]
