"""The report as Markdown, for a terminal or a pull request."""

from collections.abc import Callable, Sequence

from batonlog.projections.report import phrases, templating
from batonlog.projections.report.blocks import Chart, Line, Span, Table
from batonlog.projections.report.contents import Contents
from batonlog.projections.report.templating import environment

COMMENT_LIMIT = 65_536
"""The most characters that GitHub takes in a comment."""
_LONGEST_TEXT = 300
_WIDEST_PADDING = 44
_STRESSED = ("FAIL", "error", "failed", "in doubt")
_HEIGHTS = "▁▂▃▄▅▆▇█"


def render(contents: Contents) -> str:
    """Lists are cut shorter until it fits a comment."""
    filters: dict[str, Callable[..., str]] = {
        "line": _line,
        "text": _text,
        "code": templating.code,
        "grid": _grid,
        "sparkline": _sparkline,
    }
    template = environment(autoescape=False, **filters).get_template("report.md.jinja")
    for divisor in (1, 2, 4, 8, 16, 64):
        if len(page := template.render(contents._asdict(), divisor=divisor)) <= COMMENT_LIMIT:
            break
    return page


def _sparkline(chart: Chart) -> str:
    return "".join(_HEIGHTS[round(mark.y / 100 * (len(_HEIGHTS) - 1))] for mark in chart.marks)


def _text(text: str, longest: int = _LONGEST_TEXT) -> str:
    lines = [each.strip() for each in text.splitlines() if each.strip()]
    ended = (each if each.endswith(tuple(".:;!?")) else f"{each};" for each in lines[:-1])
    return templating.plain(phrases.shortened(" ".join([*ended, *lines[-1:]]), longest))


def _line(line: Line, longest: int = _LONGEST_TEXT) -> str:
    return " ".join(_span(span, longest) for span in line)


def _span(span: Span, longest: int) -> str:
    if span.kind == "code":
        return templating.code(phrases.shortened(span.text, _LONGEST_TEXT))
    return f"**{span.text}**" if span.kind == "badge" and span.text in _STRESSED else _text(span.text, longest)


def _grid(table: Table, most: int) -> str:
    """Padded, so that it lines up in a terminal. A column that is empty in the rows shown is left out."""
    rows = [[templating.cell(_line(cell, 100)) for cell in row.cells] for row in table.rows[:most]]
    named = zip((templating.cell(_text(name)) for name in table.columns), *rows, strict=True)
    columns = [_padded(column) for column in named if any(column[1:])]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True))


def _padded(column: Sequence[str]) -> list[str]:
    width = max(3, min(max(map(len, column)), _WIDEST_PADDING))
    return [cell.ljust(width) for cell in (column[0], "-" * width, *column[1:])]
