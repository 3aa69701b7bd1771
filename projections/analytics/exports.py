"""The views as files for other tools: Parquet, a DuckDB database, and the JSON format of CloudEvents 1.0."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from pydantic_core import to_json

from batonlog.projections.analytics.catalog import literal, statement, view
from batonlog.projections.analytics.engine import Connection, Views, connect_for_bulk, execute_bulk

_NONCHARACTERS = "".join(chr(plane << 16 | last) for plane in range(17) for last in (0xFFFE, 0xFFFF))
_DISALLOWED = re.compile(f"[\x00-\x1f\x7f-\x9f\ufdd0-\ufdef{_NONCHARACTERS}]")


class EventRow(NamedTuple):
    """A row of the `events` view, with its times as text."""

    position: int
    id: str
    type: str
    run: str
    task: str | None
    actor: str
    origin: str
    clock: int
    source: str | None
    hidden: str | None
    recorded_at: str
    time: str | None
    date: str | None
    """When it occurred, if the time of day is not known."""
    data: str
    """As JSON."""


def cloudevent(event: EventRow) -> bytes:
    """Its `source` and `id` are the same from every store, so a consumer can drop what it has seen."""
    attributes = {
        "specversion": "1.0",
        "id": event.id,
        "source": f"/batonlog/{quote(event.origin, safe='')}",
        "type": f"batonlog.{event.type}",
        "subject": _allowed(event.task),
        "time": event.time,
        "datacontenttype": "application/json",
        "run": _allowed(event.run),
        "actor": _allowed(event.actor),
        "position": event.position,
        # An attribute's integer has 32 bits, too few for a clock.
        "sequence": f"{event.clock:020}",
        "recordedtime": event.recorded_at,
        "occurreddate": event.date,
        "importedfrom": _allowed(event.source),
        "hidden": event.hidden,
    }
    envelope = to_json({name: value for name, value in attributes.items() if value is not None})
    return b'%b,"data":%b}' % (envelope[:-1], event.data.encode())


def _lines(events: Iterable[EventRow]) -> Iterator[bytes]:
    return (cloudevent(event) + b"\n" for event in events)


def _batch(events: Iterable[EventRow]) -> Iterator[bytes]:
    """One JSON array."""
    yield b"["
    for number, event in enumerate(events):
        yield (b",\n" if number else b"\n") + cloudevent(event)
    yield b"\n]\n"


def _allowed(text: str | None) -> str | None:
    """What an attribute's string may not hold is percent-encoded."""
    return _DISALLOWED.sub(lambda sign: quote(sign[0]), text) if text else None


class ExportedFiles(NamedTuple):
    events: int
    files: list[Path]


Export = Callable[[Connection, Path], list[Path]]


def write(export: Export, views: Views, runs: Sequence[str] | None, folder: Path) -> ExportedFiles:
    with connect_for_bulk(folder / "spill") as connection:
        views.create(connection, runs)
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
    return _written(folder, _lines(_events(connection)))


def cloudevent_batch(connection: Connection, folder: Path) -> list[Path]:
    return _written(folder, _batch(_events(connection)))


def _view_names(connection: Connection) -> list[str]:
    return [name for (name,) in connection.execute("SHOW TABLES").fetchall()]


def _in_order(name: str) -> str:
    has_position = any(column.name == "position" for column in view(name).columns)
    return f"FROM {name} ORDER BY {'position' if has_position else 'ALL'}"


def _events(connection: Connection) -> Iterator[EventRow]:
    result = execute_bulk(connection, statement("cloudevents"))
    while row := result.fetchone():
        yield EventRow(*row)


def _written(folder: Path, pieces: Iterator[bytes]) -> list[Path]:
    path = folder / "events"
    with path.open("wb") as file:
        file.writelines(pieces)
    return [path]
