"""Times, lengths, shares and names in words. None of them says more than is known."""

from collections.abc import Iterable

from batonlog.domain import times
from batonlog.domain.state import Task
from batonlog.projections.report.blocks import Span, code
from batonlog.projections.subjects import Subject, short_folder

EVIDENCE = {
    "witnessed": "Witnessed: batonlog saw the command end.",
    "parsed": "Parsed: read from a report whose hash is in the log.",
    "claimed": "Claimed: somebody said so.",
}
"""The strongest first."""
_DATE = len("2026-02-05")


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


def owner(subject: Subject) -> Span:
    """What a gate or an issue is about."""
    whole = name(subject.task).text or short_folder(subject.folder or "") or subject.owner
    return code(f"{subject.item} in {whole}" if subject.item else whole)


def state_of(task: Task) -> str:
    return "interrupted" if task.last_change and task.last_change.interrupted else task.status


def is_running(status: str, kind: str) -> bool:
    """Whether a run's verdict holds only "so far". An imported run stays open, though no work goes on in it."""
    return status == "open" and kind != "imported"
