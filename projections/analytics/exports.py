"""The views as files for other tools. Each function writes into a scratch folder, and returns the files."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from batonlog.projections import cloudevents
from batonlog.projections.analytics.catalog import literal, statement, view
from batonlog.projections.analytics.engine import Connection, Views, connect_for_bulk, execute_bulk


class ExportedFiles(NamedTuple):
    events: int
    files: list[Path]


Export = Callable[[Connection, Path], list[Path]]


def write(export: Export, views: Views, run: str | None, folder: Path) -> ExportedFiles:
    with connect_for_bulk(folder / "spill") as connection:
        views.create(connection, run)
        ((events,),) = connection.execute("SELECT count(*) FROM events").fetchall()
        return ExportedFiles(events, export(connection, folder))


def parquet(connection: Connection, folder: Path) -> list[Path]:
    paths = [folder / f"{name}.parquet" for name in _view_names(connection)]
    for path in paths:
        execute_bulk(connection, f"COPY ({_in_order(path.stem)}) TO {literal(path)} (FORMAT parquet)")
    return paths


def database(connection: Connection, folder: Path) -> list[Path]:
    """Tables, not views, so that it needs no other file. DuckDB reads it from version 1.0 on."""
    path, names = folder / "views.duckdb", _view_names(connection)
    connection.execute(f"ATTACH {literal(path)} AS exported (STORAGE_VERSION 'v1.0.0')")
    for name in names:
        execute_bulk(connection, f"CREATE TABLE exported.{name} AS {_in_order(name)}")
        connection.execute(f"COMMENT ON TABLE exported.{name} IS {literal(view(name).meaning)}")
    connection.execute("DETACH exported")
    return [path]


def cloudevent_lines(connection: Connection, folder: Path) -> list[Path]:
    return _written(folder, cloudevents.lines(_events(connection)))


def cloudevent_batch(connection: Connection, folder: Path) -> list[Path]:
    return _written(folder, cloudevents.batch(_events(connection)))


def _view_names(connection: Connection) -> list[str]:
    return [name for (name,) in connection.execute("SHOW TABLES").fetchall()]


def _in_order(name: str) -> str:
    has_position = any(column.name == "position" for column in view(name).columns)
    return f"FROM {name} ORDER BY {'position' if has_position else 'ALL'}"


def _events(connection: Connection) -> Iterator[cloudevents.EventRow]:
    result = execute_bulk(connection, statement("cloudevents"))
    while row := result.fetchone():
        yield cloudevents.EventRow(*row)


def _written(folder: Path, pieces: Iterator[bytes]) -> list[Path]:
    path = folder / "events"
    with path.open("wb") as file:
        file.writelines(pieces)
    return [path]
