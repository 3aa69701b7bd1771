"""The parts of a page, which the Markdown and the HTML each draw in their own way. Empty ones are dropped here."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import ClassVar, Literal, NamedTuple

_PLAIN_NAME = re.compile(r"[A-Za-z0-9]+(?:[-_.][A-Za-z0-9]+)*")


class Ref(NamedTuple):
    """Something that a link can lead to. The one-file report and the live view each have their own address for it."""

    kind: Literal["run", "task", "event", "file", "test"]
    name: str
    run: str | None = None
    """None for the run that the page is about; empty if it is not known."""

    @property
    def anchor(self) -> str:
        """It never holds two hyphens in a row, which set off the parts of a view."""
        is_plain = len(self.name) <= 80 and _PLAIN_NAME.fullmatch(self.name)
        return f"{self.kind}-{self.name if is_plain else '_' + sha256(self.name.encode()).hexdigest()[:12]}"


@dataclass(frozen=True, slots=True)
class Span:
    """Text that is never markup, whoever wrote it."""

    text: str
    kind: Literal["text", "code", "badge", "date", "block"] = "text"
    link: Ref | None = None

    def to(self, link: Ref | None) -> "Span":
        return Span(self.text, self.kind, link)


Line = tuple[Span, ...]
Part = Span | Line | str | float | None
Cells = dict[str, Part]
"""A row, by column."""


class Bar(NamedTuple):
    """A part of a scale, in per cent. Only the HTML draws it."""

    start: float
    width: float
    tone: str | None
    vague: bool = False
    """It covers a whole day for want of a time."""


class TableRow(NamedTuple):
    cells: tuple[Line, ...]
    bar: Bar | None
    anchor: str | None = None

    @property
    def key(self) -> str:
        """What it is about, as against how that stands. The live view knows a row again by it."""
        names = [span.text for cell in self.cells[:3] for span in cell if span.link and span.kind != "badge"]
        return " ".join(names or (span.text for span in self.cells[0]))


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
    members: tuple[Line, ...] = ()
    """What the statement sums up. Like all that follows, it is only in the HTML."""
    members_are: str = "Details"
    command: str | None = None
    output: str | None = None
    is_open: bool = False
    """Whether the members and the output show without a click."""
    anchor: str | None = None

    @property
    def key(self) -> str:
        return sha256(" ".join(span.text for span in self.text).encode()).hexdigest()[:8]


@dataclass(frozen=True)
class Points:
    shape: ClassVar[str] = "points"
    rows: tuple[Point, ...]


class ChartPoint(NamedTuple):
    """A point of a chart, in per cent from the left and from the foot."""

    x: float
    y: float
    when: str
    value: str


class Chart(NamedTuple):
    """A value over time, on a scale from zero."""

    title: str
    caption: str
    top: str
    marks: tuple[ChartPoint, ...]
    tone: str | None = None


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
    charts: tuple[Chart, ...] = ()
    within: str | None = None
    """The anchor of its view."""

    @property
    def anchor(self) -> str:
        own = "-".join(re.findall(r"\w+", self.title.lower()))
        return f"{self.within}--{own}" if self.within else own


class EvidencePage(NamedTuple):
    """A page behind the report, to which its links lead."""

    anchor: str
    heading: Line
    tone: str | None
    facts: tuple[tuple[str, Line], ...]
    sections: tuple[Section, ...]


def view(anchor: str, heading: Line, tone: str | None, facts: Cells, sections: Iterable[Section]) -> EvidencePage:
    said = tuple((label, spans) for label, part in facts.items() if (spans := line(part)))
    return EvidencePage(
        anchor, heading, tone, said, tuple(replace(part, within=anchor) for part in sections if part.body.rows)
    )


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
    return tuple([span for span in spans if span.text.strip()])


def code(text: str | None) -> Span:
    return Span(text or "", "code")


def badge(word: str | None) -> Span:
    return Span((word or "").replace("_", " "), "badge")


def table(
    rows: Iterable[Cells],
    bars: Iterable[Bar | None] = (),
    scale: str | None = None,
    *,
    anchors: Iterable[str | None] = (),
) -> Table:
    """Every row has the same keys. A column in which no row has anything is left out."""
    lines = [{column: line(part) for column, part in row.items()} for row in rows]
    columns = tuple(column for column in (lines[0] if lines else ()) if any(row[column] for row in lines))
    drawn = list(bars) or [None] * len(lines)
    cells = (tuple(row[column] for column in columns) for row in lines)
    return Table(
        columns, tuple(map(TableRow, cells, drawn, list(anchors) or [None] * len(lines))), scale if any(drawn) else None
    )


def details(*labelled: tuple[str, str | None]) -> tuple[tuple[str, str], ...]:
    return tuple((label, text) for label, text in labelled if text)
