"""Times, lengths, shares and names in words. None of them says more than is known."""

import re
from collections.abc import Iterable

from batonlog.domain import times
from batonlog.domain.state import Task
from batonlog.projections.diff import in_doubt
from batonlog.projections.report.blocks import Line, Ref, Span, badge, code, line
from batonlog.projections.subjects import Subject, short_folder

EVIDENCE = {
    "witnessed": "Witnessed: batonlog saw the command end.",
    "parsed": "Parsed: read from a report whose hash is in the log, or from a transcript.",
    "claimed": "Claimed: somebody said so.",
}
"""The strongest first."""
TOKENS = {
    "input_tokens": "Input",
    "output_tokens": "Output",
    "cache_read_tokens": "Cache read",
    "cache_write_tokens": "Cache write",
}
_DATE = len("2026-02-05")
_POSITION = re.compile(r"(?<!\S)(position ([0-9]{1,18})[.,;:]?)(?!\S)")


def moment(when: str | None) -> Span:
    """A bare date stays a date."""
    return Span((when or "")[: len("2026-02-05T14:32:15")].replace("T", " "), "date")


def period(first: str | None, last: str | None, *, in_days: bool = False) -> Span:
    """Days, if it spans several or either end is a bare date; else the day and both times."""
    if not (first and last):
        return moment(first or last)
    days = first[:_DATE], last[:_DATE]
    if days[0] != days[1]:
        return Span(f"{days[0]} to {days[1]}", "date")
    if in_days or not (times.has_time(first) and times.has_time(last)):
        return moment(days[0])
    start, end = moment(first).text, moment(last).text
    return Span(start if start == end else f"{start} to {end[_DATE + 1 :]}", "date")


def length(milliseconds: float | None) -> str | None:
    if milliseconds is None:
        return None
    if milliseconds < 999.5:
        return f"{milliseconds:.0f}ms"
    if milliseconds < 59_950:
        return f"{round(milliseconds / 1000, 1):g}s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    if minutes < 60:
        return f"{minutes}m {seconds}s".removesuffix(" 0s")
    hours, minutes = divmod(round(milliseconds / 60_000), 60)
    return f"{hours:,}h {minutes}m".removesuffix(" 0m")


def share(part: int, whole: int | None) -> str | None:
    if whole:
        return f"{part:,}/{whole:,}"
    return f"{part:,}" if part else None


def tally(counts: Iterable[tuple[str, int]]) -> str:
    """`2 failed, 1 in progress`, without the zeros."""
    return ", ".join(f"{number:,} {word.replace('_', ' ')}" for word, number in counts if number)


def shortened(text: str, longest: int) -> str:
    if len(text) <= longest:
        return text
    whole_words = text[:longest].rpartition(" ")[0]
    return f"{whole_words if len(whole_words) > longest // 2 else text[:longest]}…"


def name(text: str | None) -> Span:
    """An id, which may be `<folder>/<stem>`."""
    folder, slash, stem = (text or "").partition("/")
    return code(f"{short_folder(folder)}/{stem}" if slash else folder)


def task(id: str | None, run: str | None = None) -> Span:
    return name(id).to(Ref("task", id, run) if id else None)


def run(id: str) -> Span:
    return code(id).to(Ref("run", id))


def file(path: str | None) -> Span:
    return code(path).to(Ref("file", path) if path else None)


def test(name: str) -> Span:
    return code(name).to(Ref("test", name))


def event(position: int, text: str | None = None, run: str | None = None) -> Span:
    return Span(text or f"position {position}", link=Ref("event", str(position), run))


def with_positions(message: str) -> Line:
    """Each position that it names is a link, into whichever run."""
    first, *rest = _POSITION.split(message)
    named = zip(rest[::3], rest[1::3], rest[2::3], strict=True)
    return line(first.strip(), *(line(event(int(at), words, ""), after.strip()) for words, at, after in named))


def verdict(word: str | None, errors: int, *, so_far: bool = False) -> Line:
    """A verdict that the audit contradicts is not a badge, which would be taken in before the doubt."""
    if errors and word != "FAIL":
        return line(badge("in doubt"), in_doubt(word, errors).partition(": ")[2])
    return line(badge(word), "so far" if word and so_far else None)


def owner(subject: Subject, run: str | None = None) -> Span:
    """What a gate or an issue is about."""
    whole = name(subject.task).text or short_folder(subject.folder or "") or subject.owner
    return code(f"{subject.item} in {whole}" if subject.item else whole).to(task(subject.task, run).link)


def state_of(task: Task) -> str:
    if task.carried_from:
        return "carried_over"
    return "interrupted" if task.last_change and task.last_change.interrupted else task.status


def is_running(status: str, kind: str) -> bool:
    """Whether a run's verdict holds only "so far". An imported run stays open, though no work goes on in it."""
    return status == "open" and kind != "imported"
