"""Running somebody's query: one SELECT, which reaches the views and nothing else, in bounded time and memory."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import duckdb

from batonlog.domain.errors import BadInput, BatonlogError
from batonlog.domain.limits import MIB
from batonlog.projections.analytics import answers, catalog, vetting
from batonlog.projections.analytics.answers import Answer
from batonlog.projections.analytics.engine import Connection, Views, connect

_PAGE = 2048
_CELL_BYTES = 48
"""About what Python needs for a value, apart from its text."""


class Limits(NamedTuple):
    seconds: float
    memory_mib: int
    """For the work, and as much again for the rows."""
    rows: int | None


def ask(views: Views, query: str, parameters: Sequence[object], limits: Limits) -> Answer:
    """Raises DuckDB's errors as they are, since only the caller can tell a bad query from a bad segment."""
    with connect(memory_limit=f"{limits.memory_mib}MiB", temp_directory="") as connection:
        views.create(connection)
        connection.execute(
            f"SET TimeZone = 'UTC'; SET allowed_paths = [{catalog.literals(views.files)}];"
            "SET enable_external_access = false; SET lock_configuration = true"
        )
        with _deadline(connection, limits.seconds):
            return _fetch(connection, vetting.vetted_select(connection, query), parameters, limits)


def explained(error: duckdb.Error, query: str, limits: Limits) -> BatonlogError:
    """DuckDB's error as ours, with the views or the columns that the query could have named."""
    if isinstance(error, duckdb.OutOfMemoryException):
        return _too_large(limits)
    if isinstance(error, duckdb.PermissionException):
        return BadInput(vetting.NO_FILES, hint=catalog.VIEWS_HINT)
    cause = re.split(r"\n\s*\n|\nDid you mean|\nCandidate bindings|\n\tCandidate", str(error))[0].strip().rstrip("!.")
    named = catalog.named_in(query)
    if isinstance(error, duckdb.BinderException) and named:
        columns = (f"{name} has {', '.join(column.name for column in catalog.view(name).columns)}" for name in named)
        return BadInput(cause, hint="; ".join(columns))
    is_about_names = isinstance(error, duckdb.CatalogException | duckdb.ParserException | duckdb.BinderException)
    return BadInput(cause, hint=catalog.VIEWS_HINT if is_about_names else None)


@contextmanager
def _deadline(connection: Connection, seconds: float) -> Iterator[None]:
    ended, late = threading.Event(), threading.Event()

    def watch() -> None:
        # An interruption that falls between two steps is lost, so it is repeated.
        while not ended.wait(0.05 if late.is_set() else min(seconds, threading.TIMEOUT_MAX)):
            late.set()
            connection.interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except duckdb.Error:
        if late.is_set():
            raise BadInput(
                f"the query took over {seconds:g} s", hint="narrow it, or raise --timeout", in_python="narrow it"
            ) from None
        raise
    except RuntimeError as error:
        if isinstance(error.__cause__, KeyboardInterrupt):  # DuckDB wraps it.
            raise KeyboardInterrupt from None
        raise
    finally:
        ended.set()
        watcher.join()


def _fetch(connection: Connection, select: str, parameters: Sequence[object], limits: Limits) -> Answer:
    relation = connection.sql(f"FROM ({select}\n) LIMIT 0", params=parameters) if parameters else connection.sql(select)
    columns = answers.distinct_names(relation.columns)
    conversions = [answers.conversion(kind.id, str(kind)) for kind in relation.types]
    fetched = ", ".join(f"{how.sql.format(f'#{number}')} AS c{number}" for number, how in enumerate(conversions, 1))
    most = "ALL" if limits.rows is None else limits.rows + 1

    rows: list[tuple[Any, ...]] = []
    room = limits.memory_mib * MIB
    result = connection.execute(f"SELECT {fetched} FROM ({select}\n) LIMIT {most}", parameters)
    while page := result.fetchmany(_PAGE):
        room -= sum(_CELL_BYTES + (len(value) if type(value) is str else 0) for row in page for value in row)
        if room < 0:
            raise _too_large(limits)
        by_column = (
            [None if value is None else how.convert(value) for value in values] if how.convert else values
            for how, values in zip(conversions, zip(*page, strict=True), strict=True)
        )
        rows.extend(zip(*by_column, strict=True))
    return Answer(columns, rows[: limits.rows], limits.rows is not None and len(rows) > limits.rows)


def _too_large(limits: Limits) -> BadInput:
    hint = "narrow it, raise --memory, or `batonlog export` the views"
    return BadInput(
        f"the query needs more than {limits.memory_mib} MiB of memory",
        hint=hint,
        in_python="narrow it, or `log.export` the views",
    )
