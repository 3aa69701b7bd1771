"""What a version of a file adds to the log, and which earlier events it supersedes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from batonlog.app.importing.ledger import KnownFile, Placement, fingerprint, fingerprint_of, folded, unrecorded
from batonlog.app.importing.live import LiveWork
from batonlog.domain import events as e
from batonlog.domain import scoring
from batonlog.domain.events import Entry, Fact
from batonlog.domain.history import entries_of
from batonlog.domain.rules import tasks as task_rules
from batonlog.domain.state import Task
from batonlog.domain.values import ENDED, GateStatus
from batonlog.formats.reading import Reading

Entries = Sequence[Entry[e.Event]]


@dataclass
class Additions:
    new: list[Fact] = field(default_factory=list)
    superseded: list[str] = field(default_factory=list)
    """The idempotency keys of those events."""
    warnings: list[str] = field(default_factory=list)


def additions(reading: Reading, placement: Placement) -> Additions:
    """The status is the last of the new facts, since the task's verdict is decided from the others."""
    known, task_id = placement.known or KnownFile(), reading.task or ""
    void = dict.fromkeys(_void(known, reading, starts_over=placement.starts_over))
    of_file = [entry for entry in known.facts if entry.key not in void]
    of_task = [entry for entry in placement.run.entries_of(task_id) if entry.key not in void]
    live, task = LiveWork(of_task), folded(task_id, of_task)

    stated = list(reading.facts)
    if not placement.is_rewritten and _is_of_earlier_attempt(of_file, task):
        stated = [fact for fact in stated if not isinstance(fact.event, e.TaskStatusChanged)]
    facts = live.not_overruled(stated)
    status = next((fact for fact in facts if isinstance(fact.event, e.TaskStatusChanged)), None)
    agreed = next((fact for fact in stated if live.agrees_with(fact.event)), None)
    work = [fact for fact in facts if fact is not status]
    if reading.format == e.GSD_PLAN:
        work = [_yielding_to_summary(fact, of_task) for fact in work]
    elif reading.format == e.GSD_SUMMARY and _completes(status or agreed) and (steps := live.steps_as_planned()):
        work.append(Fact(e.TaskDeclared(items=steps), reading.task))
    is_retry = status is not None and placement.is_rewritten and _awaits_retry(task, reading)
    attempt = max(task.attempt + is_retry, 1)

    is_reread = not placement.is_rewritten and reading.is_from_gsd
    found = _compare(work, of_file, is_retry=is_retry, is_reread=is_reread)
    if status and is_retry and _is_start(status.event):
        found.new.insert(0, _judged(status, task, attempt))
    elif status:
        if is_retry:
            found.new.insert(0, Fact(e.TaskStatusChanged(status="in_progress", attempt=attempt), reading.task))
        status = _judged(status, _after(found, task_id, of_task, reading.path), attempt)
        _restate_status(found, status, _last_status(of_file, attempt), live)
    elif agreed and live.last_change:
        ending = _ending_again(live.last_change, agreed, _after(found, task_id, of_task, reading.path))
        if ending.event != task.last_change:
            _restate_status(found, ending, _last_status(of_file, attempt), live)
    return Additions(found.new, [*void, *found.superseded], live.warnings)


def _is_of_earlier_attempt(of_file: Entries, task: Task) -> bool:
    """Whether the task has started again since the file gave its status."""
    attempts = [entry.event.attempt for entry in entries_of(of_file, e.TaskStatusChanged)]
    return bool(attempts) and max(attempts) < task.attempt


def _completes(status: Fact | None) -> bool:
    return status is not None and isinstance(status.event, e.TaskStatusChanged) and status.event.status == "completed"


def _void(known: KnownFile, reading: Reading, *, starts_over: bool) -> list[str]:
    """The keys of the earlier events that are superseded whatever this version states.

    If a file turns out to be about another task or folder, all its old events must go, or its work would count twice.
    """
    if starts_over:
        return [entry.key for entry in (*known.versions, *known.facts) if entry.key]
    folders = {fact.event.folder for fact in reading.facts if isinstance(fact.event, e.GateEvaluated)}

    def is_elsewhere(entry: Entry[e.Event]) -> bool:
        if entry.task != reading.task:
            return True
        return entry.task is None and isinstance(entry.event, e.GateEvaluated) and entry.event.folder not in folders

    # A handoff file is reused for one task after another, so its earlier versions were not mistaken.
    versions = [] if reading.format == e.GSD_HANDOFF else known.versions
    entries: list[Entry[e.Event]] = [*versions, *known.facts]
    return [entry.key for entry in entries if entry.key and is_elsewhere(entry)]


def _yielding_to_summary(fact: Fact, of_task: Entries) -> Fact:
    """A GSD plan's fact, without the title if the summary has one. The summary wins, whichever is imported first."""
    if not isinstance(fact.event, e.TaskDeclared) or fingerprint(fact) in map(fingerprint_of, of_task):
        return fact
    summaries = {each.source for each in entries_of(of_task, e.FileImported) if each.event.format == e.GSD_SUMMARY}
    is_titled = any(each.source in summaries and each.event.title for each in entries_of(of_task, e.TaskDeclared))
    return fact._replace(event=fact.event.model_copy(update={"title": None})) if is_titled else fact


def _awaits_retry(task: Task, reading: Reading) -> bool:
    """Whether a rewritten checkpoint file begins a new attempt, because the task failed or a command blocked it."""
    is_stopped = task.status == "failed" or (task.status == "blocked" and task.source is None)
    return is_stopped and reading.is_checkpoint_file


def _compare(work: list[Fact], of_file: Entries, *, is_retry: bool, is_reread: bool) -> Additions:
    """What the file states for the first time, and what it no longer states.

    Earlier gate results stay in the log as earlier attempts. If the bytes are unchanged and only read differently
    (`is_reread`), nothing was attempted again, so the new result replaces the old.
    """
    last_results = {(each.event.gate, each.event.item): each for each in entries_of(of_file, e.GateEvaluated)}
    others = [entry for entry in of_file if not isinstance(entry.event, e.GateEvaluated | e.TaskStatusChanged)]
    unmatched: dict[str, list[Entry[e.Event]]] = {}
    for entry in (*last_results.values(), *others):
        unmatched.setdefault(fingerprint_of(entry), []).append(entry)
    new: list[Fact] = []
    for fact in work:
        same = unmatched.get(fingerprint(fact))
        if same and not _must_be_repeated(fact.event, new, is_retry=is_retry):
            same.pop(0)
        else:
            new.append(fact)
    gone = (entry for entries in unmatched.values() for entry in entries)
    replaced = {fact.event.gate for fact in new if is_reread and isinstance(fact.event, e.GateEvaluated)}
    void = (entry for entry in gone if not isinstance(entry.event, e.GateEvaluated) or entry.event.gate in replaced)
    return Additions(new, [entry.key for entry in void if entry.key])


def _must_be_repeated(event: e.Event, new: list[Fact], *, is_retry: bool) -> bool:
    """Whether to record an event again although the file's last version stated it too.

    A retry needs its own results, and a new failure its own SKIPPED gates. An expiry must follow any new work, which
    would otherwise cancel it.
    """
    if isinstance(event, e.CheckpointExpired):
        return bool(new)
    if isinstance(event, e.GateEvaluated) and event.halted_by:
        new_results = (fact.event.gate for fact in new if isinstance(fact.event, e.GateEvaluated))
        return is_retry or event.halted_by in new_results
    return is_retry and isinstance(event, e.GateEvaluated | e.BatchCompleted)


def _after(found: Additions, task: str, of_task: Entries, source: str) -> Task:
    """The task as it will be once `found` is recorded."""
    kept = (entry for entry in of_task if entry.key not in found.superseded)
    return folded(task, [*kept, *(unrecorded(fact, source) for fact in found.new)])


def _judged(status: Fact, task: Task, attempt: int) -> Fact:
    """The status with its attempt and, if the task has ended, a verdict and a score from its items and gates."""
    stated = status.event
    assert isinstance(stated, e.TaskStatusChanged)
    decided: dict[str, object] = {"attempt": attempt}
    if stated.status in ENDED:
        decided["verdict"] = scoring.verdict([stated.verdict or task.verdict_so_far(), *_live_statuses(task)])
        if stated.score is None:
            decided["score"] = task.score_so_far()
        elif stated.computed_score is None:
            decided["computed_score"] = task.score_so_far()
    return status._replace(event=stated.model_copy(update=decided))


def _ending_again(live: Entry[e.TaskStatusChanged], agreed: Fact, task: Task) -> Fact:
    """The ending that a command recorded, restated with a verdict that includes the file's results.

    A saved plan also takes the summary's times, since its own events tell only when it was saved.
    """
    stated = agreed.event
    assert isinstance(stated, e.TaskStatusChanged)
    ending = task_rules.ending_again(replace(task, last_change=live.event), live.event)
    added: dict[str, object] = {"verdict": scoring.verdict([ending.verdict, stated.verdict])}
    if task.profile != "plan" or stated.duration_ms is None:
        return Fact(ending.model_copy(update=added), task.id, task.finished_at)
    added |= {"started_at": stated.started_at, "duration_ms": stated.duration_ms}
    return Fact(ending.model_copy(update=added), task.id, agreed.occurred_at or task.finished_at)


def _live_statuses(task: Task) -> list[GateStatus]:
    """A file's verdict cannot improve on a gate that a command recorded."""
    return [last.status for subjects in task.gates.values() for last in subjects.values() if last.source is None]


def _last_status(of_file: Entries, attempt: int) -> Entry[e.TaskStatusChanged] | None:
    changes = [entry for entry in entries_of(of_file, e.TaskStatusChanged) if entry.event.attempt == attempt]
    return changes[-1] if changes else None


def _restate_status(found: Additions, status: Fact, last: Entry[e.TaskStatusChanged] | None, live: LiveWork) -> None:
    """When a file's status changes, replace the old status event.

    Keep it if it started a retry, or if a command has changed the status too: later events depend on it.
    """
    if last and fingerprint_of(last) == fingerprint(status):
        return
    found.new.append(status)
    if last and last.key and not (_is_start(last.event) and last.event.attempt > 1) and live.last_change is None:
        found.superseded.append(last.key)


def _is_start(event: e.Event) -> bool:
    return isinstance(event, e.TaskStatusChanged) and event.status == "in_progress"
