"""Running somebody's query: one SELECT, which reaches the views and nothing else, in bounded time and memory."""

import json
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import duckdb

from batonlog.domain.errors import BadInput, BatonlogError, StoreError
from batonlog.domain.limits import MIB
from batonlog.projections.analytics import answers, catalog
from batonlog.projections.analytics.answers import Answer
from batonlog.projections.analytics.catalog import VIEWS_HINT, literal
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
            return _fetch(connection, vetted_select(connection, query), parameters, limits)


def explained(error: duckdb.Error, query: str, limits: Limits) -> BatonlogError:
    """DuckDB's error as ours, with the views or the columns that the query could have named."""
    if isinstance(error, duckdb.OutOfMemoryException):
        return _too_large(limits)
    if isinstance(error, duckdb.PermissionException):
        return BadInput(NO_FILES, hint=catalog.VIEWS_HINT)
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


NO_FILES = "a query cannot read or write files, or load extensions"
_READING_NODES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE")
_TABLE_FUNCTIONS = re.compile(
    r"range|generate_series|unnest|repeat|json_each|json_tree|pragma_table_info"
    r"|duckdb_(columns|functions|keywords|tables|types|views)"
)
_BINDS_TEXT = "json_serialize_plan"
"""A scalar function that binds SQL which it is given as a string, where the tree does not show it."""
_KNOWN_QUERY = "FROM range(1)"


def vetted_select(connection: Connection, query: str) -> str:
    """The query in a form that can be a subquery. Raises BadInput, or DuckDB's error for bad syntax.

    Closing off files is not enough, as DuckDB may also write the segments that it may read. Nor is the type of the
    statement, as a SELECT can hold a COPY in its WITH, or call a table function that writes. So its tree is checked.
    """
    statements = connection.extract_statements(query)
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        pivots = re.search(r"\bpivot\b", query, re.IGNORECASE)
        raise _not_a_select("a PIVOT must list its values with IN" if pivots else VIEWS_HINT)
    select = _without_semicolons(statements[0].query)
    trees = f"SELECT json_serialize_sql({literal(select)}), json_serialize_sql({literal(_KNOWN_QUERY)})"
    ((tree, known_tree),) = connection.execute(trees).fetchall()
    _check_tree_format(known_tree)
    try:
        if json.loads(tree, object_hook=_checked)["error"]:
            raise _not_a_select(VIEWS_HINT)
    except RecursionError:
        raise BadInput("the query is nested too deeply", hint="split it up with WITH") from None
    return select


def _check_tree_format(tree: str) -> None:
    """If a later DuckDB names its nodes differently, `_checked` would find nothing to refuse."""
    if not all(name in tree for name in ('"SELECT_NODE"', '"TABLE_FUNCTION"', '"function_name"')):
        cause = f"queries cannot be checked with DuckDB {duckdb.__version__}"
        raise StoreError(cause, hint="upgrade batonlog, or install DuckDB 2.0")


def _checked(node: dict[str, Any]) -> dict[str, Any]:
    kind = node.get("type")
    if isinstance(kind, str) and kind.endswith("_NODE") and kind not in _READING_NODES:
        raise _not_a_select(VIEWS_HINT)
    if kind == "TABLE_FUNCTION" and not _TABLE_FUNCTIONS.fullmatch(name := node["function"]["function_name"].lower()):
        raise _may_not_call(name)
    if kind == "FUNCTION" and node["function_name"].lower() == _BINDS_TEXT:
        raise _may_not_call(_BINDS_TEXT)
    return node


def _not_a_select(hint: str) -> BadInput:
    return BadInput("give exactly one SELECT", hint=hint)


def _may_not_call(function: str) -> BadInput:
    return BadInput(f"{NO_FILES}, and {function}() is not among the functions that it may call", hint=VIEWS_HINT)


def _without_semicolons(query: str) -> str:
    """Those in strings and comments stay. The tokens' offsets count bytes."""
    text = bytearray(query.encode())
    for start, _ in duckdb.tokenize(query):
        if text[start : start + 1] == b";":
            text[start] = ord(" ")
    return text.decode()
