"""How each event changes a run. `evolve` never refuses: what is recorded, happened.

It changes the run in place, which keeps a fold linear, and touches no task but the event's own.
"""

from collections.abc import Iterable
from typing import TypeVar

from batonlog.domain import events as e
from batonlog.domain.events import Entry
from batonlog.domain.paths import relative_path
from batonlog.domain.state import WHOLE, Attempt, Document, FileChange, Gates, InGit, Phase, Run, Standing, Task
from batonlog.domain.values import ENDED, Change

CHECKPOINT_FORMATS = ("compliance", "stage", "agent")
IMPORTED_PROGRESS = ("gates_completed", "static_checks_complete", "unnamed_results")
"""Settings in which an imported checkpoint says how far one attempt got."""
TASK_ONLY = {
    kind.type
    for kind in (e.BatchCompleted, e.GateEvaluated, e.GateWaived, e.HandoffRecorded, e.MetricsRecorded, e.NoteRecorded)
}
"""The types that, for a task that exists, change nothing else but the run's position and its reports."""
_NO_WORK = (e.EventRetracted, e.ContentRedacted, e.CommitsMatched)
_OnCode = TypeVar("_OnCode", e.GateEvaluated, e.TaskStatusChanged)
_DECLARED = ("title", "agent", "folder", "wave")
_CHANGES: tuple[Change, ...] = ("touched", "created", "modified", "deleted")


def fold(run_id: str, entries: Iterable[Entry[e.Event]]) -> Run:
    """The entries are those that count, in order: see `History`."""
    run = Run(run_id)
    for entry in entries:
        evolve(run, entry)
    return run


def evolve(run: Run, entry: Entry[e.Event]) -> None:
    run.started_clock = run.started_clock or entry.clock
    run.position = max(run.position, entry.position)
    event = entry.event
    # On pydantic's classes `isinstance` is slow, and every event of every fold passes here.
    if type(event) is e.EventRetracted:
        _note_retraction(run, event, entry)
    elif type(event) is e.CommitsMatched:
        _note_commits(run, event, entry)
    elif type(event) is e.ConflictRecorded:
        _note_conflict(run, event, entry)
    elif type(event) is e.GateEvaluated and event.reports:
        run.reports.update(dict.fromkeys(report.path for report in event.reports))
    if type(event) in _NO_WORK:
        return
    if entry.task is None:
        _evolve_run(run, entry)
        return
    if entry.task not in run.tasks:
        run.tasks[entry.task] = Task(entry.task)
        _phase(run, WHOLE).tasks[entry.task] = None
    task = run.tasks[entry.task]
    task.position = max(task.position, entry.position)
    if not (type(event) is e.FileImported and event.format in e.PLAN_FORMATS):
        task.expired = type(event) is e.CheckpointExpired  # A plan's version revives it by superseding this.
    if not task.expired:
        task.updated_at, task.clock = entry.occurred_at or entry.recorded_at, entry.clock
        if entry.source is None and type(event) is not e.FileImported:
            _note_live_work(task, entry.clock)
        _evolve_task(run, task, entry)


def _note_retraction(run: Run, retracted: e.EventRetracted, entry: Entry[e.Event]) -> None:
    run.retracted[retracted.event] = None
    if entry.task is not None and entry.task in run.tasks:
        _note_live_work(run.tasks[entry.task], entry.clock)


def _note_commits(run: Run, matched: e.CommitsMatched, entry: Entry[e.Event]) -> None:
    """It is no work of the task's, so it neither makes a task nor brings back one that was dropped."""
    commits = [f"{commit.sha[:7]} {commit.message or ''}".strip() for commit in matched.commits]
    last = max((commit.depth for commit in matched.commits), default=0)
    in_git = InGit(matched.added, matched.changed, commits, last, matched.left_behind)
    if entry.task is None:
        run.files_in_git[entry.source or ""] = in_git
    elif entry.task in run.tasks:
        run.tasks[entry.task].in_git = in_git


def _note_live_work(task: Task, clock: int) -> None:
    task.live_clock = clock
    if task.document:
        task.document.outdated = True


def _evolve_run(run: Run, entry: Entry[e.Event]) -> None:
    match event := entry.event:
        case e.RunStarted() if run.start is None:
            run.start, run.started_at = event, entry.occurred_at
            for planned in run.planned_phases:
                _phase(run, planned)
        case e.RunFinished():
            run.finish, run.finished_at = event, entry.occurred_at
        case e.GateEvaluated() | e.GateWaived():
            gates = _phase(run, event.phase or WHOLE).gates
            apply_gate(gates, event.folder or WHOLE, event, entry.position, entry.source)
        case e.PhaseClosed():
            phase = _phase(run, event.phase)
            phase.closure, phase.closed_at = event, entry.occurred_at or entry.recorded_at
            phase.closed_clock = entry.clock
        case e.RoadmapStated():
            run.roadmaps[entry.source or ""] = event
        case e.FileImported(format="consolidation"):
            run.documents[event.path] = _document(event, entry.clock)


def _evolve_task(run: Run, task: Task, entry: Entry[e.Event]) -> None:
    match event := entry.event:
        case e.TaskDeclared():
            _declare(run, task, event)
            _note_source(task, event, entry)
            if entry.source is None and (event.items or event.more_items):
                _leave_pause(task, event.items or event.more_items)
        case e.TaskStatusChanged():
            _change_status(run, task, event, entry)
        case e.BatchCompleted():
            _complete(task, event, imported=entry.source is not None)
        case e.GateEvaluated(overtaken=False) | e.GateWaived():
            apply_gate(task.gates, event.item or WHOLE, event, entry.position, entry.source)
        case e.HandoffRecorded():
            _hand_off(task, event, entry.source)
        case e.FilesChanged():
            _change_files(run, task, event, imported=entry.source is not None)
        case e.MetricsRecorded():
            task.metrics.update(event.metrics)
        case e.NoteRecorded(kind="decision"):
            task.decisions.append(event.text)
        case e.FileImported() if event.format in CHECKPOINT_FORMATS:
            task.document = _document(event, entry.clock)


def _complete(task: Task, batch: e.BatchCompleted, *, imported: bool) -> None:
    results = {item.name: item for item in batch.items}
    if task.done.keys().isdisjoint(results):
        task.done.update(results)
    else:
        task.done = task.done | results
    task.batches = max(task.batches, batch.number or 0)
    if not imported:
        _leave_pause(task, results)


def _note_source(task: Task, declared: e.TaskDeclared, entry: Entry[e.Event]) -> None:
    task.source = task.source if task.last_change else entry.source
    if entry.source and declared.profile == "plan" and (task.declared_in is None or declared.items):
        task.declared_in, task.declared_clock = entry.source, entry.clock


def is_summary(task: Task, handoff: e.HandoffRecorded, source: str | None) -> bool:
    """Whether it is from a plan's summary, whose next steps replace earlier ones even if it has none."""
    return source is not None and task.profile == "plan" and not handoff.paused


def _hand_off(task: Task, handoff: e.HandoffRecorded, source: str | None) -> None:
    task.handoff = handoff
    task.handoff_notes = handoff.notes or task.handoff_notes
    if handoff.next_steps or is_summary(task, handoff, source):
        task.next_steps = list(handoff.next_steps)
    if handoff.paused:
        task.pause = None if task.batches else handoff


def _leave_pause(task: Task, steps: Iterable[str]) -> None:
    if task.pause and not {*task.pause.done_steps, *task.pause.open_steps}.issuperset(steps):
        task.pause = None


def _phase(run: Run, phase: str) -> Phase:
    if phase not in run.phases:
        run.phases[phase] = Phase()
    return run.phases[phase]


def _document(imported: e.FileImported, clock: int) -> Document:
    text = imported.document or imported.content.lstrip("\ufeff")
    return Document(imported.path, text, sha256=imported.sha256, clock=clock)


def _note_conflict(run: Run, conflict: e.ConflictRecorded, entry: Entry[e.Event]) -> None:
    conflict = conflict.model_copy(update={"file": relative_path(conflict.file, run.root)})
    if entry.source is None:
        run.conflict_clocks.update(dict.fromkeys(conflict.tasks, entry.clock))
    elif conflict.resolution:  # One entry of a file both declares and resolves it.
        run.conflicts.append(conflict.model_copy(update={"resolution": None}))
    run.conflicts.append(conflict)


def _declare(run: Run, task: Task, declared: e.TaskDeclared) -> None:
    for name in _DECLARED:
        if (value := getattr(declared, name)) is not None:
            setattr(task, name, value)
    if declared.phase is not None and declared.phase != task.phase:
        _move(run, task, declared.phase)
    if declared.profile is not None and declared.profile != task.profile:
        if task.profile:
            del run.profiles[task.profile][task.id]
        task.profile = declared.profile
        run.profiles.setdefault(declared.profile, {})[task.id] = None
    if declared.items is not None:
        task.items, task.elided = dict.fromkeys(declared.items), declared.elided
    task.items.update(dict.fromkeys(declared.more_items))
    if declared.gates is not None:
        task.declared_gates = list(dict.fromkeys(declared.gates))
    if declared.needs is not None:
        task.needs = list(dict.fromkeys(declared.needs))
    task.settings.update(declared.settings or {})
    if "agent_id" in task.settings:
        run.agent_ids[task.id] = task.agent_id
    if task.profile == "compliance" and (report := run.report_named_by(task, default="")).endswith(".md"):
        run.reports[relative_path(report, run.root)] = None


def _move(run: Run, task: Task, phase: str) -> None:
    left = run.phases[task.phase or WHOLE]
    del left.tasks[task.id]
    if not (left.tasks or left.gates or left.closure):
        del run.phases[task.phase or WHOLE]
    task.phase = phase
    _phase(run, phase).tasks[task.id] = None


def _change_status(run: Run, task: Task, change: e.TaskStatusChanged, entry: Entry[e.Event]) -> None:
    is_new_attempt = change.attempt > task.attempt
    if is_new_attempt and task.attempt:
        _begin_again(task)
    if change.status == "in_progress":
        run.active[task.id] = None
        task.finished_at = None
        if entry.source is None and is_new_attempt:
            task.attempts.append(Attempt(change.attempt, entry.clock, code=change.code))
            task.started_at = entry.occurred_at
    else:
        run.active.pop(task.id, None)
        is_new_ending = is_new_attempt or change.status != task.status or entry.source
        if change.status in ENDED and is_new_ending:
            task.finished_at = entry.occurred_at
        if task.attempts and task.attempts[-1].ended is None:
            task.attempts[-1].ended = entry.clock
    if task.id in run.writers:
        run.writers[task.id] = _last_ended(task)
    task.started_at = change.started_at or task.started_at
    task.last_change, task.source = _lightened(change), entry.source


def _last_ended(task: Task) -> int | None:
    """None while any attempt is open. An earlier one is, if its ending was retracted."""
    return task.attempts[-1].ended if all(attempt.ended for attempt in task.attempts) else None


def _begin_again(task: Task) -> None:
    """After completion an attempt starts empty. After a failure or a block it keeps all but the failed items."""
    task.started_at = task.finished_at = None
    if task.status == "completed":
        task.done, task.gates, task.metrics, task.batches = {}, {}, {}, 0
        task.handoff, task.handoff_notes, task.next_steps, task.pause = None, None, [], None
        for progress in IMPORTED_PROGRESS:
            task.settings.pop(progress, None)
        return
    failed = [item for item in task.done if task.item_status(item) == "FAIL"]
    task.done = dict(task.done)
    for item in failed:
        del task.done[item]
        _forget(task.gates, item, list(task.gates))


def apply_gate(
    gates: Gates, subject: str, event: e.GateEvaluated | e.GateWaived, position: int, source: str | None = None
) -> None:
    """The last result counts. One that does not halt, or a waiver, opens the gates that the gate had skipped."""
    tried = gates.get(event.gate, {}).get(subject)
    if isinstance(event, e.GateWaived):
        standing = Standing(position, tried.result if tried else None, event.reason, source)
    else:
        cause = gates.get(event.halted_by or "", {}).get(subject)
        if event.halted_by and not (cause and cause.halts):
            return  # The failure that skipped it is retracted.
        standing = Standing(position, _lightened(event), source=source)
    gates.setdefault(event.gate, {})[subject] = standing
    if tried and tried.halts and not standing.halts:
        _forget(gates, subject, [gate for gate in gates if _skipped_by(gates[gate].get(subject)) == event.gate])


def _lightened(event: _OnCode) -> _OnCode:
    """Without what was read from the code: every write loads the state, and no rule needs that."""
    if event.code is None or not (event.code.edits or event.reading):
        return event
    return event.model_copy(update={"reading": None, "code": event.code.model_copy(update={"edits": ()})})


def _skipped_by(standing: Standing | None) -> str | None:
    return standing.result.halted_by if standing and standing.result and not standing.waiver else None


def _forget(gates: Gates, subject: str, names: Iterable[str]) -> None:
    for name in names:
        gates[name].pop(subject, None)
        if not gates[name]:
            del gates[name]


def _change_files(run: Run, task: Task, changed: e.FilesChanged, *, imported: bool) -> None:
    attempt = task.attempts[-1] if task.attempts and not imported else None
    for change in _CHANGES:
        for path in getattr(changed, change):
            file = task.files.setdefault(relative_path(path, run.root), FileChange(change))
            file.change = _net_change(file.change, change)
            if imported:
                file.imported_as = path
            if attempt and change != "touched":
                run.writers[task.id] = _last_ended(task)
                if attempt.number not in file.attempts:
                    file.attempts.append(attempt.number)


def _net_change(before: Change, now: Change) -> Change:
    """A file that a task created and then edited is still one that it created."""
    return before if now == "touched" or (before, now) == ("created", "modified") else now
