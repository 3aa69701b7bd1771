"""A summary is exactly one task: what was done, decided and left for the next."""

import re
from collections.abc import Iterator, Sequence

from batonlog.domain.entries import Fact
from batonlog.domain.events import (
    BatchCompleted,
    Event,
    FilesChanged,
    HandoffRecorded,
    MetricsRecorded,
    NoteRecorded,
    TaskDeclared,
    TaskStatusChanged,
)
from batonlog.domain.results import ItemResult
from batonlog.domain.values import TaskStatus
from batonlog.formats.planning import changes, commits, durations, markdown, notes, progress, titles, verifications
from batonlog.formats.planning.document import Document
from batonlog.formats.planning.fields import distinct, field, plain_key, sentences, text_of
from batonlog.formats.planning.layout import File, Folder

_STATUSES: dict[TaskStatus, str] = {
    "completed": r"complete[d]?|done|pass(?:ed)?|success(?:ful)?|verified|approved|shipped|finished|resolved|"
    r"checkpoint (?:approved|resolved|passed|cleared)|not needed",
    "failed": r"fail(?:ed|ure)?|aborted|abandoned|cancell?ed|reverted|rolled back",
    "blocked": r"blocked|halted|deferred|skipped|superseded|on hold",
    "pending": r"not started|planned|todo|pending$",
    "in_progress": r"in progress|partial(?:ly)?|incomplete|paused|checkpoint|awaiting|waiting|pending|reopened|draft|"
    r"wip|not|needs?|needed|gaps found",
}
_DECISIONS = r"(?:[\w/-]+ ){0,3}decisions\b(?! needed| required| pending)|decisions?$"
_NEXT = r"next\b|what'?s next|what comes next|follow.?ups?\b|ready for\b|remaining work"
_COMPLETION = (
    *("completed_at", "completed", "completed_date", "completed_on", "date_completed", "completion_date"),
    *("finished", "finished_at", "end_time", "date"),
)
_DECISION_KEY = re.compile(r"(?!open|pending|deferred|unresolved)(?:[a-z]+_){0,2}decisions(?:_made|_taken)?")


def read(document: Document, file: File, folder: Folder, steps: Sequence[str], warnings: list[str]) -> list[Fact]:
    """`steps` are those of its plan."""
    task = folder.task(file)
    declared = TaskDeclared(
        phase=folder.phase_of(file, text_of(document.fields, "phase")),
        folder=folder.name,
        title=_title(document, has_plan=file in folder.plan_of) or None,
        profile="plan",
    )
    if not document.fields and not any(line.strip() for line in document.lines):
        warnings.append("is empty, so its task is not taken as completed")
        return [Fact(declared, task)]
    status = _status(document, warnings)
    self_check = verifications.self_check(document)
    if status.status == "completed":
        is_doubted = self_check is not None and self_check.status == "FAIL"
        done = progress.of_completed(document, steps, _step_count(document), is_doubted=is_doubted)
    else:
        done = progress.of_unfinished(document, steps, _step_count(document))
    files, cited = changes.files_changed(document), commits.cited_in(document)
    metrics = _metrics(document)
    events: list[Event | None] = [
        BatchCompleted(items=tuple(ItemResult(name=step) for step in done)) if done else None,
        files if files != FilesChanged() else None,
        FilesChanged(commits=cited) if cited else None,
        *_notes(document),
        MetricsRecorded(metrics=metrics) if metrics else None,
        self_check,
        _handoff(document),
        status,
    ]
    completed = _when(document, _COMPLETION, "completed(?: at| on)?|finished|ended|end(?: time)?|date(?: completed)?")
    return [Fact(declared, task), *(Fact(event, task, completed) for event in events if event)]


def _title(document: Document, *, has_plan: bool) -> str:
    stated = titles.from_heading(document.heading) or titles.from_heading(text_of(document.fields, "title", "name"))
    if stated or has_plan:
        return stated
    return titles.from_prose(_one_liner(document))


def _one_liner(document: Document) -> str:
    opening = [block for block in markdown.blocks(document.opening) if block.kind in ("bold", "paragraph")]
    is_label = re.compile(r"[\w -]{1,25}:").match
    return (
        text_of(document.fields, "one_liner", "oneliner", "summary")
        or next(markdown.labelled(document.opening, "one.?liner?(?: summary)?|summary"), "")
        or next((block.text for block in opening[:1] if block.kind == "bold" or not is_label(block.text)), "")
        or notes.prose(document.section("one.?liner|(?:executive )?summary$|overview|outcome|objective"))
        or notes.prose(document.section("what (?:was|changed|shipped)|accomplishments|completed$"))
    )


def _figures(document: Document) -> list[str]:
    """The lines that speak of the task as a whole: a `Status:` or `Duration:` elsewhere may be any part's."""
    sections = document.titled(r"(?:performance|(?:\w+ )?metrics|metadata|execution \w+|timing|timeline|stats)$")
    footer = [line for line in document.lines[-12:] if line.startswith(("*", "_"))]
    return [*document.opening, *(line for section in sections for line in section.lines), *footer]


def _stated(document: Document, *names: str) -> list[str]:
    groups = ("", "metrics.", "actuals.", "execution.", "performance.")
    return [text for name in names for group in groups if (text := text_of(document.fields, group + name))]


def _when(document: Document, names: Sequence[str], labels: str) -> str | None:
    return durations.most_exact([*_stated(document, *names), *markdown.labelled(_figures(document), labels)])


def _status(document: Document, warnings: list[str]) -> TaskStatusChanged:
    stated = text_of(document.fields, "status") or next(markdown.labelled(document.opening, "status"), "")
    words = " ".join(re.findall(r"[a-z]+", stated.lower()))
    found = [
        (said.start(), rank, status)
        for rank, (status, pattern) in enumerate(_STATUSES.items())
        if (said := re.search(rf"\b(?:{pattern})\b", words))
    ]
    status = min(found)[2] if found else "completed"
    is_plain = status == "completed" and bool(found) and not re.search(r"\b(?:with|pending|awaiting|but)\b", words)
    return TaskStatusChanged(
        status=status,
        reason=None if is_plain else stated or None,
        started_at=_when(document, ("started_at", "started", "start_time"), "started(?: at)?|start(?: time)?"),
        duration_ms=_duration(document, warnings),
    )


def _duration(document: Document, warnings: list[str]) -> int | None:
    spellings = _stated(document, "duration", "total_duration", "execution_time", "elapsed")
    for unit in ("seconds", "sec", "s", "minutes", "mins", "min", "hours", "ms"):
        spellings += [f"{amount} {unit}" for amount in _stated(document, f"duration_{unit}")]
    spellings += markdown.labelled(_figures(document), "(?:total )?duration|(?:total|execution) time")
    spellings += markdown.labelled([line for line in document.lines if "**Duration" in line], "duration")
    spellings += [notes.prose(section.lines) for section in document.titled("duration$")]
    for spelling in spellings:
        if (length := durations.milliseconds(spelling)) is not None:
            return length
    if spellings and re.fullmatch(r"~?[\d.]+", spellings[0]):
        warnings.append(f"the duration {spellings[0]} has no unit, so it is left unknown")
    elif spellings and re.match(r"\W*\d(?!\d* ?sessions?)", spellings[0]):
        warnings.append(f'the duration "{spellings[0]:.60}" is no single length of time, so it is left unknown')
    return None


def _step_count(document: Document) -> int | None:
    counts = _stated(document, "tasks_completed", "tasks", "task_count")
    counts += markdown.labelled(_figures(document), "tasks(?: completed)?")
    return next((int(found[0]) for text in counts if (found := re.match(r"\d{1,4}", text))), None)


def _notes(document: Document) -> Iterator[NoteRecorded]:
    fields = document.fields
    lists = (value for key, value in fields.items() if _DECISION_KEY.fullmatch(plain_key(key)))
    decisions = distinct(text for value in lists for text in sentences(value))
    for text in (*decisions, *notes.not_among(notes.points(document.section(_DECISIONS)), decisions)):
        yield NoteRecorded(kind="decision", text=text)
    for text in notes.points(document.section(r"(?:plan )?deviations?\b")) or sentences(field(fields, "deviations")):
        yield NoteRecorded(kind="deviation", text=text)
    for text in notes.points(document.section(r"issues encountered")):
        yield NoteRecorded(kind="note", text=text)


def _metrics(document: Document) -> dict[str, int | float]:
    stated = field(document.fields, "metrics", "actuals")
    metrics: dict[str, int | float] = {}
    for key, value in stated.items() if isinstance(stated, dict) else ():
        number = re.fullmatch(r"-?\d{1,15}(\.\d{1,15})?", value) if isinstance(value, str) else None
        if number and key.strip() and not re.match("duration|completed$|date|commit$", plain_key(key)):
            metrics[plain_key(key)] = float(number[0]) if number[1] else int(number[0])
    return metrics


def _handoff(document: Document) -> HandoffRecorded | None:
    provides = sentences(field(document.fields, "provides", "dependency_graph.provides", "dependencies.provides"))
    said = [_one_liner(document), f"Provides: {'; '.join(provides)}" if provides else ""]
    steps, blockers = next(map(notes.outlook, document.titled(_NEXT)), ((), ()))
    handoff = HandoffRecorded(
        notes="\n".join(filter(None, said)) or None,
        next_steps=distinct((*sentences(field(document.fields, "next_steps", "next")), *steps)),
        blockers=distinct((*sentences(field(document.fields, "blockers")), *blockers)),
    )
    return handoff if handoff.notes or handoff.next_steps or handoff.blockers else None
