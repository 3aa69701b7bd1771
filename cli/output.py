"""Printing. Data goes to stdout and messages to stderr, and no recorded text can drive the terminal."""

import errno
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from batonlog.domain.errors import BadInput
from batonlog.domain.wording import json_fields, printable

if TYPE_CHECKING:
    from rich.console import Console

_STYLES = {
    **dict.fromkeys(("PASS", "completed", "finished"), "green"),
    **dict.fromkeys(("WARN", "warning", "blocked", "interrupted"), "yellow"),
    **dict.fromkeys(("FAIL", "error", "failed", "abandoned"), "red"),
    **dict.fromkeys(("SKIPPED", "info", "pending"), "dim"),
    **dict.fromkeys(("in_progress", "open"), "cyan"),
}
_CI_COMMAND = re.compile(r"^[^\S\n]*+:(?=:[A-Za-z].*::)|#(?=#(?:vso)?\[)", re.MULTILINE)
"""GitHub Actions obeys `::name::` at the start of a line. It and Azure Pipelines obey `##[name]` anywhere."""
_READER_GONE = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)


def say(message: str) -> None:
    """Print to stderr. A message that cannot be shown is no reason to fail."""
    try:
        print(_inert(message), file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


def text(lines: str) -> bool:
    """Print to stdout. False if its reader has just gone away, as `head` does, which is not an error."""
    try:
        print(_inert(lines).removesuffix("\n"), flush=True)
    except OSError as error:
        stop_writing(error)
        return False
    return True


def ci_command(line: str, stream: TextIO) -> None:
    """One of our own commands to a CI runner, which `text` would make inert."""
    try:
        print(line[0] + _inert(line[1:]), file=stream, flush=True)
    except OSError:
        discard(stream)


def _inert(lines: str) -> str:
    """Like a control character, the first sign of a CI runner's command is spelled as JSON escapes it."""
    return _CI_COMMAND.sub(lambda found: f"{found[0][:-1]}\\u{ord(found[0][-1]):04x}", printable(lines))


def as_json(data: object, *, indent: int | None = 2) -> bool:
    """Like `text`. The value is unchanged, since `printable` writes control characters as JSON's own escapes."""
    return text(json.dumps(data, indent=indent, ensure_ascii=False, allow_nan=False, default=json_fields))


def stop_writing(error: OSError) -> None:
    """After a write to stdout failed. Raises BadInput, unless it is only that nobody reads it."""
    discard(sys.stdout)
    if error.errno not in _READER_GONE:
        raise BadInput(f"cannot be written ({error.strerror})", place="stdout") from None


def discard(stream: TextIO) -> None:
    """What is written to it from now on goes nowhere, so that flushing it at exit cannot fail."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def moment(when: str | None) -> str:
    """To the second. JSON keeps the fraction."""
    return re.sub(r"\.\d+", "", when or "")


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> bool:
    """A table on a terminal; otherwise a line a row, with tabs between the cells."""
    cells = [["" if value is None else printable(re.sub(r"[\t\n]+", " ", str(value))) for value in row] for row in rows]
    if not sys.stdout.isatty():
        return text("\n".join("\t".join(row) for row in [headers, *cells]))
    from rich import box
    from rich.table import Column, Table
    from rich.text import Text

    columns = [Column(Text(printable(header)), overflow="fold") for header in headers]
    drawn = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in cells:
        drawn.add_row(*(Text(cell, style=_STYLES.get(cell, "")) for cell in row))
    _console(sys.stdout).print(drawn)
    return True


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of (done, total). A bar appears on a terminal, once the work has taken half a second."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from threading import Timer

    from rich.progress import Progress

    bar = Progress(console=_console(sys.stderr), transient=True, redirect_stdout=False)
    job, delay = bar.add_task(label, total=None), Timer(0.5, bar.start)
    delay.start()
    try:
        yield lambda done, total: bar.update(job, completed=done, total=total)
    finally:
        delay.cancel()
        delay.join()
        if bar.live.is_started:
            bar.stop()


def _console(stream: TextIO) -> "Console":
    """Under NO_COLOR, rich by itself would still send the codes for bold and dim."""
    from rich.console import Console

    return Console(file=stream, highlight=False, color_system=None if os.environ.get("NO_COLOR") else "auto")
