"""An answer as text: CSV that is safe to open in a spreadsheet, and the cells of a table."""

import csv
import io
import json
import re

from batonlog.projections.analytics.answers import Answer

_FORMULA = re.compile(r"[\t\r]|\s*[=+@]|\s*-(?!\d+(\.\d+)?\Z)")


def cell(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def as_csv(answer: Answer) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in (answer.columns, *answer.rows))
    return text.getvalue()


def _inert(value: object) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe. A number is not text."""
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return cell(value)
