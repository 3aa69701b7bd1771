"""Printing. Data goes to stdout and messages to stderr, and no recorded text can drive the terminal."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_STYLES = {
    **dict.fromkeys(("PASS", "completed", "finished"), "green"),
    **dict.fromkeys(("WARN", "warning", "blocked", "interrupted"), "yellow"),
    **dict.fromkeys(("FAIL", "error", "failed", "abandoned"), "red"),
    **dict.fromkeys(("SKIPPED", "info", "pending"), "dim"),
    **dict.fromkeys(("in_progress", "open"), "cyan"),
}


def printable(text: str) -> str:
    """Control characters, but for tabs and line ends, are shown as escapes."""
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def text(lines: str) -> None:
    print(printable(lines).removesuffix("\n"), flush=True)


def as_json(data: object, *, indent: int | None = 2) -> None:
    """Inside a JSON string, the escapes that `printable` writes mean the same characters."""
    text(json.dumps(data, indent=indent, ensure_ascii=False, allow_nan=False))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table on a terminal; otherwise a line a row, with tabs between the cells."""
    cells = [["" if value is None else printable(re.sub(r"[\t\n]+", " ", str(value))) for value in row] for row in rows]
    if not sys.stdout.isatty():
        text("\n".join("\t".join(row) for row in [headers, *cells]))
        return
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [Column(Text(printable(header)), overflow="fold") for header in headers]
    drawn = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in cells:
        drawn.add_row(*(Text(cell, style=_STYLES.get(cell, "")) for cell in row))
    Console(highlight=False, color_system=None if os.environ.get("NO_COLOR") else "auto").print(drawn)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of (done, total). A bar appears on a terminal, once the work has taken half a second."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from time import monotonic

    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True, color_system=None if os.environ.get("NO_COLOR") else "auto")
    bar, started = Progress(console=console, transient=True, redirect_stdout=False), monotonic()
    job = bar.add_task(label)

    def advance(done: int, total: int) -> None:
        if monotonic() - started > 0.5:
            bar.start()
            bar.update(job, completed=done, total=total)

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
