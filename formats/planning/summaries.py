"""`SUMMARY.md`: how one task ended, and what it did, decided and left for the next."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from batonlog.domain.events import (
    BatchCompleted,
    Event,
    Fact,
    FailuresAdmitted,
    FilesChanged,
    GateEvaluated,
    HandoffRecorded,
    MetricsRecorded,
    NoteRecorded,
    TaskDeclared,
    TaskStatusChanged,
)
from batonlog.domain.results import ItemResult
from batonlog.formats.planning import (
    admissions,
    cited_changes,
    commits,
    markdown_parts,
    moments,
    notes,
    requirements,
    steps_done,
    titles,
    verifications,
    vocabulary,
)
from batonlog.formats.planning.document import PlanningDocument
from batonlog.formats.planning.field_shapes import distinct, field, plain_key, sentence, sentences, text_of
from batonlog.formats.planning.layout import Folder, PlanningFile

_NEXT = r"next\b|what'?s next|what comes next|follow.?(?:ups?|on)\b|ready for\b|remaining work"
_COMPLETION_KEYS = (
    *("completed_at", "completed", "completed_date", "completed_on", "date_completed", "completion_date"),
    *("finished", "finished_at", "end_time", "date"),
)
_COMPLETION_LABELS = "completed(?: at| on)?|finished|ended|end(?: time)?|date(?: completed)?|executed"
_DECISION_KEY = re.compile(r"(?!open|pending|deferred|unresolved)(?:[a-z]+_){0,2}decisions(?:_made|_taken)?")


def read(
    document: PlanningDocument, file: PlanningFile, folder: Folder, steps: Sequence[str], warnings: list[str]
) -> list[Fact]:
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
        done = steps_done.of_completed(document, steps, _step_count(document), is_doubted=is_doubted)
    else:
        done = steps_done.of_unfinished(document, steps, _step_count(document))
    files, cited = cited_changes.files_changed(document), commits.cited_in(document)
    metrics = _metrics(document)
    events: list[Event | None] = [
        BatchCompleted(items=tuple(ItemResult(name=step) for step in done)) if done else None,
        files if files != FilesChanged() else None,
        FilesChanged(commits=cited) if cited else None,
        *_notes(document),
        MetricsRecorded(metrics=metrics) if metrics else None,
        self_check,
        requirements.taken_on(document),
        admissions.admitted(document),
        _handoff(document, is_completed=status.status == "completed"),
        status,
    ]
    completed = _when(document, _COMPLETION_KEYS, _COMPLETION_LABELS)
    return [Fact(declared, task), *(Fact(event, task, completed) for event in events if event)]


def not_repeated(facts: Sequence[Fact], first: Sequence[Fact]) -> list[Fact]:
    """What a second summary of a task adds to the first. The first one decides the task's status."""
    known = [fact.event for fact in first]
    texts = [event.text for event in known if isinstance(event, NoteRecorded)]

    def is_new(event: Event) -> bool:
        if isinstance(event, NoteRecorded):
            return bool(notes.not_among([event.text], texts))
        if isinstance(event, GateEvaluated):
            return event.status == "FAIL" or not any(isinstance(each, GateEvaluated) for each in known)
        return isinstance(event, FilesChanged | FailuresAdmitted)

    declared = facts[0]._replace(event=facts[0].event.model_copy(update={"title": None}))
    return [declared, *(fact for fact in facts if fact.event not in known and is_new(fact.event))]


def _title(document: PlanningDocument, *, has_plan: bool) -> str:
    stated = titles.from_heading(document.heading) or titles.from_heading(text_of(document.fields, "title", "name"))
    if stated or has_plan:
        return stated
    return titles.from_prose(_one_liner(document))


def _one_liner(document: PlanningDocument) -> str:
    return (
        text_of(document.fields, "one_liner", "oneliner", "summary", "description")
        or next(markdown_parts.labelled(document.below_title, "one.?liner?(?: summary)?|summary"), "")
        or _first_words(markdown_parts.blocks(document.below_title))
        or notes.prose(document.section("one.?liner|(?:executive )?summary$|overview|outcome|objective"))
        or notes.prose(document.section("what (?:was|changed|shipped)|accomplishments|(?:work )?completed$"))
    )


def _first_words(blocks: Sequence[markdown_parts.Block]) -> str:
    """The paragraph or the list that a summary opens with, unless that gives figures such as `Date: …`."""
    is_figure = re.compile(r"[\w -]{1,25}:").match
    items = [block.text for block in takewhile(lambda block: block.kind == "item", blocks)]
    if items and not any(map(is_figure, items)):
        return sentence([*items])
    first = next((block for block in blocks if block.kind in ("bold", "paragraph")), None)
    return first.text if first and (first.kind == "bold" or not is_figure(first.text)) else ""


def _figures(document: PlanningDocument) -> list[str]:
    """The lines that speak of the task as a whole: a `Status:` or `Duration:` elsewhere may be any part's."""
    sections = document.titled(r"(?:performance|(?:\w+ )?metrics|metadata|execution \w+|timing|timeline|stats)$")
    footer = [line for line in document.lines[-12:] if line.startswith(("*", "_"))]
    return [*document.opening, *(line for section in sections for line in section.lines), *footer]


def _stated(document: PlanningDocument, *names: str) -> list[str]:
    groups = ("", "metrics.", "actuals.", "execution.", "performance.")
    return [text for name in names for group in groups if (text := text_of(document.fields, group + name))]


def _when(document: PlanningDocument, names: Sequence[str], labels: str) -> str | None:
    return moments.most_exact([*_stated(document, *names), *markdown_parts.labelled(_figures(document), labels)])


def _status(document: PlanningDocument, warnings: list[str]) -> TaskStatusChanged:
    stated = next(_status_lines(document), "")
    status = vocabulary.status_named_in(stated) or ("failed" if stated.startswith(("❌", "✗")) else None)
    if stated and not status and not stated.startswith(("✅", "✓")):
        warnings.append(f'the status "{stated:.60}" is not a known one, so the task is taken as completed')
    return TaskStatusChanged(
        status=status or "completed",
        reason=None if vocabulary.is_plainly_completed(stated) else stated or None,
        started_at=_when(document, ("started_at", "started", "start_time"), "started(?: at)?|start(?: time)?"),
        duration_ms=_duration(document, warnings),
    )


def _status_lines(document: PlanningDocument) -> Iterator[str]:
    """The statuses that it states for the whole task. A `Status:` inside some section may be about any part."""
    yield from filter(None, [text_of(document.fields, "status")])
    yield from markdown_parts.labelled([*document.opening, *document.main_headings], "status")
    if "## Status" in document.main_headings:
        yield from filter(vocabulary.begins_with_status, [notes.prose(document.section("status$"))])


def _duration(document: PlanningDocument, warnings: list[str]) -> int | None:
    spellings = _stated(document, "duration", "total_duration", "execution_time", "elapsed")
    for unit in ("seconds", "sec", "s", "minutes", "mins", "min", "hours", "ms"):
        spellings += [f"{amount} {unit}" for amount in _stated(document, f"duration_{unit}")]
    spellings += markdown_parts.labelled(_figures(document), "(?:total )?duration|(?:total|execution) time")
    spellings += markdown_parts.labelled([line for line in document.lines if "**Duration" in line], "duration")
    spellings += [notes.prose(section.lines) for section in document.titled("duration$")]
    for spelling in spellings:
        if (length := moments.milliseconds(spelling)) is not None:
            return length
    if spellings and re.fullmatch(r"~?[\d.]+", spellings[0]):
        warnings.append(f"the duration {spellings[0]} has no unit, so it is left unknown")
    elif spellings and re.match(r"\W*\d(?!\d* ?sessions?)", spellings[0]):
        warnings.append(f'the duration "{spellings[0]:.60}" is no single length of time, so it is left unknown')
    return None


def _step_count(document: PlanningDocument) -> int | None:
    counts = _stated(document, "tasks_completed", "tasks", "task_count")
    counts += markdown_parts.labelled(_figures(document), "tasks(?: completed)?")
    return next((int(found[0]) for text in counts if (found := re.match(r"\d{1,4}", text))), None)


def _notes(document: PlanningDocument) -> Iterator[NoteRecorded]:
    fields = document.fields
    lists = (value for key, value in fields.items() if _DECISION_KEY.fullmatch(plain_key(key)))
    decisions = distinct(text for value in lists for text in sentences(value))
    decided, deviated = notes.decisions_and_deviations(document.sections)
    for text in (*decisions, *notes.not_among(decided, decisions)):
        yield NoteRecorded(kind="decision", text=text)
    for text in deviated or sentences(field(fields, "deviations")):
        yield NoteRecorded(kind="deviation", text=text)
    for text in notes.points(document.section(r"issues encountered")):
        yield NoteRecorded(kind="note", text=text)


def _metrics(document: PlanningDocument) -> dict[str, int | float]:
    metrics: dict[str, int | float] = {}
    for stated in (field(document.fields, "actuals"), field(document.fields, "metrics")):
        for key, value in stated.items() if isinstance(stated, dict) else ():
            number = re.fullmatch(r"-?\d{1,15}(\.\d{1,15})?", value) if isinstance(value, str) else None
            if number and key.strip() and not re.match("duration|completed$|date|commit$", plain_key(key)):
                metrics[plain_key(key)] = float(number[0]) if number[1] else int(number[0])
    return metrics


def _handoff(document: PlanningDocument, *, is_completed: bool) -> HandoffRecorded | None:
    """The `Blockers` section of a completed task tells what it overcame, so that is left out."""
    provides = sentences(field(document.fields, "provides", "dependency_graph.provides", "dependencies.provides"))
    said = [_one_liner(document), f"Provides: {'; '.join(provides)}" if provides else ""]
    outlook = next(map(notes.outlook, document.titled(_NEXT)), notes.Outlook())
    standing = () if is_completed or outlook.blockers else notes.blockers(document.section(r"blockers?\b"))
    handoff = HandoffRecorded(
        notes="\n".join(filter(None, said)) or None,
        next_steps=distinct((*sentences(field(document.fields, "next_steps", "next")), *outlook.steps)),
        blockers=distinct((*sentences(field(document.fields, "blockers")), *outlook.blockers, *standing)),
    )
    return handoff if handoff.notes or handoff.next_steps or handoff.blockers else None
