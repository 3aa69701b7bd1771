"""One entry of the log, as JSON and as a line of words."""

from collections.abc import Callable
from typing import Any, NamedTuple

from batonlog.domain import events as e
from batonlog.domain.events import Entry
from batonlog.domain.wording import counted, listed, one_line


class Logged(NamedTuple):
    entry: Entry[e.Event]
    hidden: str | None = None
    """Why it does not count, if it does not."""
    is_redacted: bool = False

    @property
    def mark(self) -> str | None:
        return self.hidden or ("redacted" if self.is_redacted else None)


def entry_json(entry: Entry[e.Event]) -> dict[str, Any]:
    return {
        "position": entry.position,
        "id": entry.id,
        "type": entry.event.type,
        "run": entry.run,
        "task": entry.task,
        "actor": entry.actor,
        "source": entry.source,
        "recorded_at": entry.recorded_at,
        "occurred_at": entry.occurred_at,
        "data": _event_json(entry.event),
    }


def _event_json(event: e.Event) -> dict[str, Any]:
    """Without the fields that say nothing: those that are null, false or an empty list."""
    fields = event.model_dump(mode="json", exclude_none=True)
    return {name: value for name, value in fields.items() if value is not False and value != []}


def describe(event: e.Event) -> str:
    return one_line(_DESCRIPTIONS[type(event)](event))


def _joined(*parts: object) -> str:
    return ", ".join(str(part) for part in parts if part)


def _score(score: float | None) -> str:
    return "" if score is None else f"score {score}"


def _because(text: str, reason: str | None) -> str:
    return f"{text}: {reason}" if reason else text


def _declared(event: e.TaskDeclared) -> str:
    items = len(event.items or ()) + len(event.more_items)
    gates = event.gates and f"gates {listed(event.gates)}"
    return _joined(
        "declared", event.title, event.phase and f"phase {event.phase}", items and counted(items, "item"), gates
    )


def _status(event: e.TaskStatusChanged) -> str:
    word = "interrupted" if event.interrupted else "started" if event.status == "in_progress" else event.status
    attempt = event.attempt > 1 and f"attempt {event.attempt}"
    # The results of a task that stopped short may all have passed, and the task has not.
    verdict = event.verdict if event.status == "completed" or event.verdict == "FAIL" else None
    return _because(_joined(word, attempt, verdict, _score(event.score), event.forced and "forced"), event.reason)


def _batch(event: e.BatchCompleted) -> str:
    ticked = f" in commit {event.git_commit[:7]}" if event.git_commit else ""
    names = (f"{item.name} ({item.status})" if item.status else item.name for item in event.items)
    return f"{f'batch {event.number} ' if event.number else ''}completed {listed(names, most=4)}{ticked}"


def _subject(event: e.GateEvaluated | e.GateWaived) -> str:
    about = event.item or event.folder or (event.phase and f"phase {event.phase}")
    return f"gate {event.gate}" + (f" for {about}" if about else "")


def _gate(event: e.GateEvaluated) -> str:
    if event.halted_by:
        return f"{_subject(event)} SKIPPED after {event.halted_by}"
    checks = event.tally()
    tally = _joined(*(f"{number} {outcome}" for outcome, number in checks if number))
    loop = _joined(event.stalled and "stalled", event.aborted and "aborted")
    return _joined(f"{_subject(event)} {event.status}", _score(event.score), tally, loop, event.evidence)


def _handoff(event: e.HandoffRecorded) -> str:
    upcoming = f"next: {listed(event.next_steps, most=2)}" if event.next_steps else None
    said = "; ".join(filter(None, [event.notes or event.current_step, upcoming]))
    return _because(f"handoff to {event.recipient}" if event.recipient else "handoff", said)


def _files(event: e.FilesChanged) -> str:
    changes = (
        f"{change} {listed(paths, most=3)}"
        for change, paths in event
        if paths and change not in ("commits", "only_comments")
    )
    return _joined(*changes, event.commits and counted(len(event.commits), "commit")) or "no files changed"


def _conflict(event: e.ConflictRecorded) -> str:
    what = f"conflict over {event.file} between {listed(event.tasks)}"
    return f"{what} resolved: {event.resolution}" if event.resolution else what


def _closed(event: e.PhaseClosed) -> str:
    waived = [criterion.name for criterion in event.criteria if criterion.outcome == "waived"]
    return _because(_joined(f"phase {event.phase} closed", waived and f"waiving {listed(waived)}"), event.reason)


def _roadmap(event: e.RoadmapStated) -> str:
    milestones = event.milestones and counted(len(event.milestones), "milestone")
    phases = event.phases and counted(len(event.phases), "phase")
    now = _joined(event.current_milestone, event.current_phase and f"phase {event.current_phase}")
    return _because("roadmap", _joined(milestones, phases, now and f"now at {now}"))


def _matched(event: e.CommitsMatched) -> str:
    return f"matched {listed((each.sha[:7] for each in event.commits), most=4)}" if event.commits else "found in git"


_DESCRIPTIONS: dict[type[e.Event], Callable[[Any], str]] = {
    e.RunStarted: lambda event: _joined(
        "run started",
        event.forked_from and f"forked from {event.forked_from}",
        event.git_commit and f"commit {event.git_commit[:7]}",
    ),
    e.RunFinished: lambda event: _because(
        _joined(f"run {event.status}", event.verdict, _score(event.score)), event.reason
    ),
    e.TaskDeclared: _declared,
    e.TaskStatusChanged: _status,
    e.BatchCompleted: _batch,
    e.GateEvaluated: _gate,
    e.GateWaived: lambda event: _because(f"{_subject(event)} waived", event.reason),
    e.HandoffRecorded: _handoff,
    e.FilesChanged: _files,
    e.MetricsRecorded: lambda event: f"metrics {listed(f'{name}={value}' for name, value in event.metrics.items())}",
    e.NoteRecorded: lambda event: _because(event.kind, event.text),
    e.ClaimRecorded: lambda event: _because(f"claim about {event.gate}", event.sentence),
    e.UsageRecorded: lambda event: f"{event.model} wrote {counted(event.output_tokens, 'token')}",
    e.ConflictRecorded: _conflict,
    e.PhaseClosed: _closed,
    e.RoadmapStated: _roadmap,
    e.RequirementsStated: lambda event: f"{event.role} {counted(len(event.requirements), 'requirement')}",
    e.MilestoneAudited: lambda event: _because(f"audited {event.milestone or 'a milestone'}", event.status),
    e.FailuresAdmitted: lambda event: f"admitted {counted(event.count, 'failing test')}",
    e.CommitsMatched: _matched,
    e.FileImported: lambda event: _joined(f"imported {event.path}", event.version > 1 and f"version {event.version}"),
    e.CheckpointExpired: lambda event: _because("expired", event.reason),
    e.FindingAccepted: lambda event: _because(f"accepted {event.finding} {event.id}", event.reason),
    e.EventRetracted: lambda event: _because(f"retracted event {event.event[:8]}", event.reason),
    e.ContentRedacted: lambda event: _because(f"redacted event {event.event[:8]}", event.reason),
}
