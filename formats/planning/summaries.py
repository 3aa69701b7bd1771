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
from batonlog.formats.planning import changes, commits, durations, markdown, notes, titles, verifications
from batonlog.formats.planning.document import Document
from batonlog.formats.planning.fields import distinct, field, plain_key, sentences, text_of
from batonlog.formats.planning.layout import File, Folder

_STATUSES: dict[TaskStatus, str] = {
    "completed": r"complete[d]?|done|pass(?:ed)?|success(?:ful)?|verified|approved|shipped|finished|resolved",
    "failed": r"fail(?:ed|ure)?|aborted|abandoned|cancell?ed|reverted|rolled back",
    "blocked": r"blocked|halted|deferred|skipped|superseded|on hold",
    "pending": r"not started|planned|todo|pending$",
    "in_progress": r"in progress|partial(?:ly)?|incomplete|paused|checkpoint|awaiting|waiting|pending|reopened|draft|"
    r"wip|not|needs?|needed|gaps found",
}
_DECISIONS = r"(?:[\w/-]+ ){0,3}decisions\b(?! needed| required| pending)|decisions?$"
_NEXT = r"next\b|what'?s next|what comes next|follow.?ups?\b|ready for\b|remaining work"
_COMPLETION = ("completed_at", "completed", "completed_date", "date_completed", "completion_date", "finished", "date")
_UNDONE = re.compile(
    r"\W*(?:(?:skipped|deferred|pending|blocked|partial|incomplete)(?:\W*$|[.,;:)]| (?:[-—(]|to|by|per|until|on)\W)|"
    r"awaiting\b|partially complete|not (?:yet )?(?:done|run|started|executed|completed))"
)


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
    is_doubted = self_check is not None and self_check.status == "FAIL"
    done = _done_steps(document, steps, is_doubted=is_doubted) if status.status == "completed" else []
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
    is_plain = status == "completed" and bool(found)
    return TaskStatusChanged(
        status=status,
        reason=None if is_plain else stated or None,
        started_at=_when(document, ("started_at", "started", "start_time"), "started(?: at)?|start(?: time)?"),
        duration_ms=_duration(document, warnings),
    )


def _duration(document: Document, warnings: list[str]) -> int | None:
    spellings = _stated(document, "duration")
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
    return None


def _done_steps(document: Document, steps: Sequence[str], *, is_doubted: bool) -> list[str]:
    """All of the plan's steps but those marked as not done. If it counts fewer or is doubted, those that it names."""
    counts = _stated(document, "tasks_completed", "tasks", "task_count")
    counts += markdown.labelled(_figures(document), "tasks(?: completed)?")
    count = next((int(found[0]) for text in counts if (found := re.match(r"\d{1,4}", text))), len(steps))
    named: set[int] = set()
    undone: set[int] = set()
    for line in document.lines:
        if found := re.match(r"[\W\d]{0,12}Tasks? (\d{1,3})(?: ?([-+&,]|and) ?(\d{1,3})\b)?", line):
            first, last = int(found[1]), int(found[3] or found[1])
            remark = re.split(r"^:| [-—] |\(|\*\*:? |\|", line[found.end() :].lower())
            is_undone = any(_UNDONE.match(part) for part in remark)
            (undone if is_undone else named).update(range(first, last + 1) if found[2] == "-" else (first, last))
    numbers = _step_numbers(steps)
    done = set(numbers) if count >= len(steps) and not is_doubted else named
    return [step for number, step in zip(numbers, steps, strict=True) if number in done - undone]


def _step_numbers(steps: Sequence[str]) -> list[int]:
    """A step goes by the number in its name. A checkpoint between numbered steps has none, so it gets -1."""
    own = [int(found[1]) if (found := re.match(r"Task (\d{1,3})\b", step)) else None for step in steps]
    return [(-1 if place in own else place) if number is None else number for place, number in enumerate(own, 1)]


def _notes(document: Document) -> Iterator[NoteRecorded]:
    fields = document.fields
    decisions = distinct(
        text for name in ("key_decisions", "decisions", "decisions_made") for text in sentences(field(fields, name))
    )
    for text in (*decisions, *notes.not_among(notes.points(document.section(_DECISIONS)), decisions)):
        yield NoteRecorded(kind="decision", text=text)
    listed = [text for text in sentences(field(fields, "deviations")) if not text.isdigit()]
    for text in notes.points(document.section(r"(?:plan )?deviations?\b")) or listed:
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
