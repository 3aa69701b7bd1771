"""The result of a query: every DuckDB type as a value that JSON can hold, and as a cell of a table or of CSV."""

import json
import math
import re
from collections.abc import Callable
from decimal import Decimal
from itertools import count
from typing import Any, NamedTuple

_INTEGERS = [f"{sign}{size}" for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint", "hugeint")]
_NESTED = ("list", "array", "struct", "tuple", "map", "union", "variant")
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d) ([\d:.]+)(?:\+00)?")


class Answer(NamedTuple):
    columns: list[str]
    """No two are the same."""
    rows: list[tuple[Any, ...]]
    truncated: bool = False
    """Whether there were more rows than the limit."""

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


class Conversion(NamedTuple):
    """How to fetch a column: SQL around it, and then a function of each value that is not null."""

    sql: str
    convert: Callable[[Any], object] | None = None


def conversion(type_id: str, type_name: str) -> Conversion:
    if type_name == "JSON" or type_id in _NESTED:
        return Conversion("to_json({})", _json)
    if type_id in ("boolean", "varchar", *_INTEGERS):
        return Conversion("{}")
    if type_id in ("float", "double"):
        return Conversion("{}", _float)
    if type_id == "decimal":
        return Conversion("{}", _decimal)
    return Conversion("CAST({} AS VARCHAR)", _moment if type_id.startswith("timestamp") else None)


def distinct_names(names: list[str]) -> list[str]:
    """A name that is taken gets a number, so that no column is lost from a record."""
    chosen: list[str] = []
    for name in names:
        numbered = (f"{name}_{number}" for number in count(1))
        chosen.append(next(n for n in numbered if n not in (*names, *chosen)) if name in chosen else name)
    return chosen


def _float(number: float) -> int | float | str:
    if not math.isfinite(number):
        return json.dumps(number)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _decimal(number: Decimal) -> int | float | str:
    """As text if a float would lose digits."""
    if number == number.to_integral_value():
        return int(number)
    return float(number) if Decimal(repr(float(number))) == number else str(number)


def _json(text: str) -> object:
    try:
        return json.loads(text, parse_constant=str, parse_float=lambda digits: _float(float(digits)))
    except (ValueError, RecursionError):
        return text


def _moment(text: str) -> str:
    """A moment whose time of day is unknown lies at the start of its date, and must not be shown as midnight."""
    if not (parts := _TIMESTAMP.fullmatch(text)):
        return text
    time = parts[2].ljust(len("00:00:00.000000"), "0") if "." in parts[2] else parts[2]  # As `log` spells it.
    return parts[1] if time == "00:00:00" else f"{parts[1]}T{time}Z"


_FORMULA = re.compile(r"[\t\r]|\s*[=+@]|\s*-(?!\d+(\.\d+)?\Z)")


def cell(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def as_csv(answer: Answer) -> str:
    rows = (",".join(_quoted(_inert(value)) for value in row) for row in (answer.columns, *answer.rows))
    return "".join((row or '""') + "\n" for row in rows)


def _quoted(text: str) -> str:
    """Also for a semicolon or a tab, at which many spreadsheets would begin a cell. `csv` cannot be told that."""
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def _inert(value: object) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe. A number is not text."""
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return cell(value)
