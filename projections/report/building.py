"""From a run's history to its report. Nothing is judged here: outcomes are copied, counted and put in order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TypeVar

from batonlog.domain import scoring, times
from batonlog.domain.entries import Entry
from batonlog.domain.events import Event, HandoffRecorded, NoteRecorded
from batonlog.domain.history import History
from batonlog.domain.naming import natural_order
from batonlog.domain.state import WHOLE, Run, Task, gate_status
from batonlog.domain.values import GateStatus, Verdict
from batonlog.projections.audit import AuditFinding
from batonlog.projections.report import gates
from batonlog.projections.report import model as m

E = TypeVar("E", bound=Event)


def build(
    history: History, findings: Sequence[AuditFinding], earlier: Sequence[m.PastRun], head: m.LogHead
) -> m.Report:
    """`earlier` are the runs to compare it with, oldest first."""
    run = history.run
    tasks = list(run.tasks_in_order())
    return m.Report(
        run=run.id,
        status=run.status,
        kind=run.kind,
        reason=run.finish.reason if run.finish else None,
        verdict=_verdict(run),
        score=run.score,
        started_at=run.started_at,
        finished_at=run.finished_at,
        git_commit=run.start.git_commit if run.start else None,
        effort=_effort(tasks),
        findings=tuple(findings),
        phases=tuple(result for phase in run.phase_order() for result in _phases(run, phase)),
        tasks=tuple(_task(run, task) for task in tasks),
        gates=gates.gate_results(history),
        issues=gates.issues(run),
        items=tuple(item for task in tasks for item in _items(task)),
        settings={task.id: _settings(run, task) for task in tasks if task.profile == "compliance"},
        trend=(*earlier, past_run(run)) if earlier else (),
        hot_files=_hot_files(tasks),
        notes=tuple(
            m.Note(entry.event.kind, entry.task, entry.event.text, entry.source)
            for entry in _latest_first(history, NoteRecorded)
        ),
        handoffs=_handoffs(history),
        position=run.position,
        head=head,
    )


def past_run(run: Run) -> m.PastRun:
    effort = _effort(list(run.tasks.values()))
    return m.PastRun(
        run=run.id,
        status=run.status,
        verdict=_verdict(run),
        score=run.score,
        tasks=effort.tasks,
        completed=effort.completed,
        started_at=run.started_at or effort.first,
        duration_ms=times.milliseconds_between(run.started_at, run.finished_at),
    )


def _verdict(run: Run) -> Verdict | None:
    """A failure that was merged in after the run finished still shows."""
    return scoring.worst([run.verdict, run.verdict_so_far()])


def _effort(tasks: Sequence[Task]) -> m.Effort:
    durations = [duration for task in tasks if (duration := task.duration_ms) is not None]
    moments = sorted(
        (when for task in tasks for when in (task.started_at, task.finished_at) if when), key=times.to_datetime
    )
    return m.Effort(
        tasks=len(tasks),
        completed=sum(task.status == "completed" for task in tasks),
        timed=len(durations),
        duration_ms=sum(durations) if durations else None,
        first=moments[0] if moments else None,
        last=moments[-1] if moments else None,
    )


def _phases(run: Run, phase: str) -> Iterator[m.PhaseResult]:
    folders: dict[str, list[Task]] = defaultdict(list)
    for task in run.tasks_of(phase):
        folders[(task.folder or WHOLE) if phase else WHOLE].append(task)
    judged = {folder for subjects in run.phases[phase].gates.values() for folder in subjects if phase and folder}
    planned = run.start.plan.phases if run.start and run.start.plan else ()
    for folder in sorted({*folders, *judged} or {WHOLE}, key=natural_order):
        tasks = folders[folder]
        statuses = _phase_gates(run, phase, folder) if phase else _all_phase_gates(run, phase)
        of_tasks = ("FAIL" if task.status == "failed" else task.verdict for task in tasks)
        yield m.PhaseResult(
            phase=phase or None,
            folder=folder or None,
            title=next((each.title for each in planned if each.id == phase), None),
            closed=run.phases[phase].closure is not None,
            verdict=scoring.verdict([*statuses.values(), *of_tasks]),
            gates=statuses,
            effort=_effort(tasks),
        )


def _all_phase_gates(run: Run, phase: str) -> dict[str, GateStatus]:
    return {gate: status for gate, subjects in run.phases[phase].gates.items() if (status := gate_status(subjects))}


def _phase_gates(run: Run, phase: str, folder: str) -> dict[str, GateStatus]:
    """Those of one folder, and those of the phase as a whole."""
    return {
        gate: status
        for gate, subjects in run.phases[phase].gates.items()
        if (status := scoring.worst(subjects[name].status for name in (folder, WHOLE) if name in subjects))
    }


def _task(run: Run, task: Task) -> m.TaskResult:
    change = task.last_change
    return m.TaskResult(
        task=task.id,
        phase=task.phase,
        title=task.title,
        agent=task.agent,
        status=task.status,
        interrupted=bool(change and change.interrupted),
        forced=bool(change and change.forced),
        reason=change.reason if change else None,
        attempt=task.attempt,
        verdict=task.verdict,
        score=task.score,
        done=len(task.done),
        total=task.total,
        items_pending=tuple(task.pending),
        gates_pending=tuple(task.gates_pending),
        checked=bool(task.verdict_so_far() or _phase_gates(run, task.phase or WHOLE, task.folder or WHOLE)),
        started_at=task.started_at,
        finished_at=task.finished_at,
        duration_ms=task.duration_ms,
        metrics=dict(task.metrics),
        source=task.source,
    )


def _items(task: Task) -> Iterator[m.ItemScore]:
    for name, item in task.done.items():
        if (status := task.item_status(name)) or item.score is not None or item.scores:
            yield m.ItemScore(task.id, name, status, item.score, item.computed_score, item.scores or {}, item.file_path)


def _settings(run: Run, task: Task) -> dict[str, object]:
    """Those that the run or the task recorded: what an imported file left out is not filled in with defaults."""
    stated = {*run.settings, *task.settings}
    policy = asdict(run.policy(task))
    return {name: value for name, value in policy.items() if name in stated and "retention" not in name}


def _hot_files(tasks: Sequence[Task]) -> tuple[m.HotFile, ...]:
    changers = defaultdict(list)
    for task in tasks:
        for path, file in task.files.items():
            if file.change != "touched":
                changers[path].append(task.id)
    hot = (m.HotFile(path, tuple(names)) for path, names in changers.items() if len(names) > 1)
    return tuple(sorted(hot, key=lambda file: (-len(file.tasks), file.path)))


def _latest_first(history: History, kind: type[E]) -> list[Entry[E]]:
    """The order of importing says nothing of the order of work, so imports go by their date and then their task."""
    entries = list(history.events(kind))
    rank = {task.id: number for number, task in enumerate(history.run.tasks_in_order())}
    imported = sorted(
        (entry for entry in entries if entry.source),
        key=lambda entry: ((entry.occurred_at or "")[: len("2026-02-05")], rank.get(entry.task or "", len(rank))),
        reverse=True,
    )
    return [*(entry for entry in reversed(entries) if not entry.source), *imported]


def _handoffs(history: History) -> tuple[m.Handoff, ...]:
    """The last of each task, and its last pause beside that."""
    last: dict[tuple[str | None, bool], m.Handoff] = {}
    for entry in _latest_first(history, HandoffRecorded):
        is_done = entry.task is not None and history.run.tasks[entry.task].status == "completed"
        handoff = m.Handoff(
            entry.task, entry.occurred_at, entry.source, entry.event.paused and not is_done, entry.event
        )
        last.setdefault((entry.task or entry.source, entry.event.paused), handoff)
    return tuple(last.values())
