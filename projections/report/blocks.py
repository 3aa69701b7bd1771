"""The parts of a page, which the Markdown and the HTML each draw in their own way. Empty ones are dropped here."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple


@dataclass(frozen=True, slots=True)
class Span:
    """Text that is never markup, whoever wrote it."""

    text: str
    kind: Literal["text", "code", "badge", "date"] = "text"
    link: str | None = None
    """An address of our own making, for the live view."""


Line = tuple[Span, ...]
Part = Span | Line | str | float | None
Cells = dict[str, Part]
"""A row, by column."""


class Bar(NamedTuple):
    """A stretch of a scale, in per cent. Only the HTML draws it."""

    start: float
    width: float
    tone: str | None
    vague: bool = False
    """It covers a whole day for want of a time."""


class TableRow(NamedTuple):
    cells: tuple[Line, ...]
    bar: Bar | None


@dataclass(frozen=True)
class Table:
    shape: ClassVar[str] = "table"
    columns: tuple[str, ...]
    rows: tuple[TableRow, ...]
    scale: str | None
    """The heading of the bars, if there are any."""


class Point(NamedTuple):
    """A statement, where it comes from, and labelled details."""

    text: Line
    badge: str | None = None
    origin: Line = ()
    details: tuple[tuple[str, str], ...] = ()
    members: tuple[str, ...] = ()
    """What the statement sums up. Only the HTML lists it."""


@dataclass(frozen=True)
class Points:
    shape: ClassVar[str] = "points"
    rows: tuple[Point, ...]


@dataclass(frozen=True)
class Section:
    title: str
    body: Table | Points
    lead: str | None = None
    most: int = 10
    """How many rows show before the reader asks for the rest."""
    rest: str | None = None
    """The command that lists every row, if one does so better than the HTML report."""
    folded: bool = False
    """For reference: the Markdown folds it."""

    @property
    def anchor(self) -> str:
        return self.title.lower().replace(" ", "-")


def line(*parts: Part) -> Line:
    """The parts that say something, to be shown with spaces between them."""
    spans: list[Span] = []
    for part in parts:
        if isinstance(part, Span):
            spans.append(part)
        elif isinstance(part, tuple):
            spans += part
        elif part is not None:
            spans.append(Span(part if isinstance(part, str) else f"{part:,}"))
    return tuple(span for span in spans if span.text.strip())


def code(text: str | None) -> Span:
    return Span(text or "", "code")


def badge(word: str | None) -> Span:
    return Span((word or "").replace("_", " "), "badge")


def table(rows: Iterable[Cells], bars: Iterable[Bar | None] = (), scale: str | None = None) -> Table:
    """Every row has the same keys. A column in which no row has anything is left out."""
    lines = [{column: line(part) for column, part in row.items()} for row in rows]
    columns = tuple(column for column in (lines[0] if lines else ()) if any(row[column] for row in lines))
    drawn = list(bars) or [None] * len(lines)
    cells = (tuple(row[column] for column in columns) for row in lines)
    return Table(columns, tuple(map(TableRow, cells, drawn)), scale if any(drawn) else None)


def details(*labelled: tuple[str, str | None]) -> tuple[tuple[str, str], ...]:
    return tuple((label, text) for label, text in labelled if text)
