"""Whether a query only reads.

Closing off files is not enough, as DuckDB may also write those that it may read: the segments. Nor is the type of the
statement, as a SELECT can hold a COPY in its WITH, or call a table function that writes. So its syntax tree is checked.
"""

import json
import re
from typing import Any

import duckdb

from batonlog.domain.errors import BadInput
from batonlog.projections.analytics.catalog import LISTED, literal

NO_FILES = "a query cannot read or write files, or load extensions"
_READING_NODES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE")
_TABLE_FUNCTIONS = re.compile(
    r"range|generate_series|unnest|repeat|json_each|json_tree|pragma_table_info"
    r"|duckdb_(columns|functions|keywords|tables|types|views)"
)


def the_select(connection: duckdb.DuckDBPyConnection, query: str) -> str:
    """The query in a form that can be a subquery. Raises BadInput, or DuckDB's error for bad syntax."""
    statements = connection.extract_statements(query)
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        pivots = re.search(r"\bpivot\b", query, re.IGNORECASE)
        raise _not_a_select("a PIVOT must list its values with IN" if pivots else LISTED)
    select = _without_semicolons(statements[0].query)
    ((tree,),) = connection.execute(f"SELECT json_serialize_sql({literal(select)})").fetchall()
    try:
        if json.loads(tree, object_hook=_checked)["error"]:
            raise _not_a_select(LISTED)
    except RecursionError:
        raise BadInput("the query is nested too deeply", hint="split it up with WITH") from None
    return select


def _checked(node: dict[str, Any]) -> dict[str, Any]:
    kind = node.get("type")
    if isinstance(kind, str) and kind.endswith("_NODE") and kind not in _READING_NODES:
        raise _not_a_select(LISTED)
    if kind == "TABLE_FUNCTION" and not _TABLE_FUNCTIONS.fullmatch(name := node["function"]["function_name"].lower()):
        raise BadInput(f"{NO_FILES}, and {name}() is not among the table functions that it may call", hint=LISTED)
    return node


def _not_a_select(hint: str) -> BadInput:
    return BadInput("give exactly one SELECT", hint=hint)


def _without_semicolons(query: str) -> str:
    text = bytearray(query.encode())
    for start, _ in duckdb.tokenize(query):
        if text[start : start + 1] == b";":
            text[start] = ord(" ")
    return text.decode()
