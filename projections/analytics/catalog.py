"""The views, and the making of SQL text. Each view is a file in views/, whose opening comment declares its columns."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent
NAMES = (
    *("events", "runs", "tasks", "items", "gates", "checks", "waivers", "files", "commits", "notes", "handoffs"),
    *("metrics", "metric_totals", "usage", "conflicts", "imports", "requirements"),
)
"""Those that are made from the log alone, and cached."""
FINDINGS = "findings"
ALL_NAMES = (*NAMES, FINDINGS)
VIEWS_HINT = f"the views are {', '.join(ALL_NAMES)}"
_COLUMN = re.compile(r"^-- (\w+) ([A-Z]+(?:\[\])?)(?:: (.+))?$", re.MULTILINE)
_ASKS_FOR_ALL = re.compile(r"show|information_schema|(duckdb|sqlite|pg)_\w+")


class Column(NamedTuple):
    name: str
    type: str
    meaning: str


class View(NamedTuple):
    name: str
    meaning: str
    columns: tuple[Column, ...]
    sql: str

    def typed(self, rows: str) -> str:
        """A query for just its columns of `rows`, in their order and types."""
        columns = ", ".join(f'CAST("{name}" AS {kind}) AS "{name}"' for name, kind, _ in self.columns)
        return f"SELECT {columns} FROM ({rows})"

    def empty(self) -> str:
        return self.typed("SELECT " + ", ".join(f'NULL AS "{column.name}"' for column in self.columns) + " LIMIT 0")


@cache
def view(name: str) -> View:
    text = (FOLDER / "views" / f"{name}.sql").read_text(encoding="utf-8")
    columns = tuple(Column(*declared) for declared in _COLUMN.findall(text))
    return View(name, text.splitlines()[0].removeprefix("-- "), columns, text)


def named_in(query: str) -> list[str]:
    """The views that a query might read. One that looks at the list of tables gets them all."""
    words = set(re.findall(r"\w+", query.lower()))
    asks_for_all = any(map(_ASKS_FOR_ALL.fullmatch, words))
    return [name for name in ALL_NAMES if asks_for_all or name in words]


def statement(name: str, **numbers: int) -> str:
    """A file in sql/, with its `$name`s filled in. Binding them instead would make DuckDB import numpy."""
    text = (FOLDER / "sql" / f"{name}.sql").read_text(encoding="utf-8")
    return re.sub(r"\$(\w+)", lambda blank: str(numbers[blank[1]]), text)


def over(query: str, **tables: str) -> str:
    """A query with the tables that it reads defined in front of it."""
    definitions = ", ".join(f"{name} AS NOT MATERIALIZED (\n{rows}\n)" for name, rows in tables.items())
    return f"WITH {definitions} FROM (\n{query}\n)"


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def literals(texts: Iterable[object]) -> str:
    return ", ".join(map(literal, texts))


def of_runs(rows: str, runs: Iterable[str] | None) -> str:
    """A query for these runs' part of `rows`, or for them all."""
    return rows if runs is None else f"FROM ({rows}) WHERE run IN ({literals(runs) or 'NULL'})"
