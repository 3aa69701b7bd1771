"""From a run's history to its report. Nothing is judged here: outcomes are copied, counted and put in order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TypeVar

from batonlog.domain import scoring, times
from batonlog.domain.events import Entry, Event, GateEvaluated, HandoffRecorded, NoteRecorded
from batonlog.domain.history import History
from batonlog.domain.milestones import QUICK, Membership, Roadmaps
from batonlog.domain.overtaking import Overtaking
from batonlog.domain.results import Finding
from batonlog.domain.state import WHOLE, Run, Standing, Task
from batonlog.domain.unfinished import standing_pauses
from batonlog.domain.wording import natural_order
from batonlog.projections.audit.completion import is_checked, is_unverified, tasks_by_folder
from batonlog.projections.audit.finding import AuditFinding, errors_in
from batonlog.projections.report import model as m
from batonlog.projections.report.model import GateResult, Issue
from batonlog.projections.report.planning_sections import by_milestone
from batonlog.projections.requirement_traces import traces_in
from batonlog.projections.subjects import Subject, standings, subject_of

E = TypeVar("E", bound=Event)


def build(
    history: History,
    findings: list[AuditFinding],
    earlier: Sequence[m.PastRun],
    head: m.LogHead,
    *,
    is_past: bool = False,
) -> m.Report:
    """`earlier` are the runs to compare it with, oldest first."""
    run = history.run
    tasks = list(run.tasks_in_order())
    roadmaps = Roadmaps(run)
    phases = [result for phase in run.phase_order() for result in _phases(run, phase, roadmaps)]
    milestones = by_milestone(phases, roadmaps)
    return m.Report(
        run=run,
        verdict=run.worst_verdict,
        effort=_effort(tasks),
        findings=findings,
        phases=[phase for milestone in milestones for phase in milestone.phases] or phases,
        tasks=tasks,
        unchecked=sum(task.status == "completed" and not is_checked(run, task) for task in tasks),
        gates=gate_results(history),
        issues=issues(run),
        items=[item for task in tasks for item in _judged_items(task)],
        settings={task.id: _settings(run, task) for task in tasks if task.profile == "compliance"},
        trend=[*earlier, past_run(run, errors_in(findings))] if earlier else [],
        hot_files=_hot_files(tasks),
        notes=_latest_first(history, NoteRecorded),
        handoffs=_handoffs(history),
        head=head,
        milestones=milestones,
        unplanned=sum(1 for _ in roadmaps.unplanned_phases()),
        requirements=traces_in(history),
        history=history,
        is_past=is_past,
    )


def past_run(run: Run, errors: int) -> m.PastRun:
    effort = _effort(list(run.tasks_in_order()))
    duration_ms = times.milliseconds_between(run.started_at, run.finished_at)
    started_at = run.started_at or effort.first
    return m.PastRun(run.id, run.status, run.worst_verdict, run.score, effort, started_at, duration_ms, run, errors)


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


def _phases(run: Run, phase: str, roadmaps: Roadmaps) -> Iterator[m.PhaseResult]:
    by_folder, planned = tasks_by_folder(run, phase), run.planned_phases.get(phase)
    judged = {folder for folders in run.phases[phase].gates.values() for folder in folders if phase and folder}
    if run.phases[phase].tasks and not (by_folder or run.phases[phase].gates):
        return  # All its plans were dropped.
    if phase == QUICK and any(by_folder):
        by_folder, judged = {WHOLE: run.tasks_of(phase)}, set()
    for folder in sorted({*by_folder, *judged} or {WHOLE}, key=natural_order):
        tasks, standings = by_folder.get(folder, []), _phase_gates(run, phase, folder)
        of_tasks = ("FAIL" if task.status == "failed" else task.verdict for task in tasks)
        sources = [*(task.declared_in for task in tasks), *(last.source for last in standings.values())]
        source = next(filter(None, sources), None) if folder else None
        yield m.PhaseResult(
            phase=phase or None,
            folder=folder or None,
            title=planned.title if planned else "Quick tasks" if phase == QUICK and tasks and tasks[0].folder else None,
            closed=run.phases[phase].closure is not None,
            unverified=is_unverified(run, phase, folder, tasks),
            verdict=scoring.verdict([*(last.status for last in standings.values()), *of_tasks]),
            gates=standings,
            effort=_effort(tasks),
            member=roadmaps.of_file(source, phase) if source else Membership(),
        )


def _phase_gates(run: Run, phase: str, folder: str) -> dict[str, Standing]:
    """For each gate, the worse of the folder's and the whole phase's. Quick and phaseless tasks are not split."""
    found = {}
    for gate, folders in run.phases[phase].gates.items():
        if standings := [
            last
            for name, last in folders.items()
            if name in (folder, WHOLE) or (phase in (WHOLE, QUICK) and not folder)
        ]:
            found[gate] = max(standings, key=lambda last: scoring.SEVERITY[last.status])
    return found


def _judged_items(task: Task) -> Iterator[m.JudgedItem]:
    for name, item in task.done.items():
        if (status := task.item_status(name)) or item.score is not None or item.scores:
            yield m.JudgedItem(task.id, item, status)


def _settings(run: Run, task: Task) -> dict[str, object]:
    """Those that the run or the task recorded: what an imported file left out is not filled in with defaults."""
    stated = {*run.settings, *task.settings}
    policy = asdict(run.policy(task))
    return {name: value for name, value in policy.items() if name in stated and "retention" not in name}


def _hot_files(tasks: Sequence[Task]) -> dict[str, int]:
    changed = sorted(path for task in tasks for path, file in task.files.items() if file.change != "touched")
    return {path: changers for path, changers in Counter(changed).most_common() if changers > 1}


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


def _handoffs(history: History) -> list[m.LastHandoff]:
    """For each task, the last that paused it and the last that did not."""
    last: dict[tuple[str | None, bool], m.LastHandoff] = {}
    last_words = {entry.task: entry.id for entry in history.events(HandoffRecorded) if not entry.event.paused}
    standing = {name or pause.source for name, pause in standing_pauses(history, Overtaking(history.run)).items()}
    for entry in _latest_first(history, HandoffRecorded):
        task, paused = history.run.tasks.get(entry.task or ""), entry.event.paused
        if paused or task is None or entry.id == last_words[task.id]:
            subject = entry.task or entry.source
            is_over = task is not None and (task.status == "completed" or task.is_dropped)
            last.setdefault(
                (subject, paused), m.LastHandoff(entry, waiting=paused and subject in standing and not is_over)
            )
    return list(last.values())


def gate_results(history: History) -> list[GateResult]:
    tries = Counter(subject_of(entry) for entry in history.events(GateEvaluated) if not entry.event.halted_by)
    return sorted((GateResult(subject, last, tries[subject]) for subject, last in standings(history.run)), key=_concern)


def issues(run: Run) -> list[Issue]:
    """A finding that a reporter repeats is listed once."""
    distinct = {(issue.subject, issue.finding.model_dump_json(exclude={"details"})): issue for issue in _reported(run)}
    return sorted(distinct.values(), key=lambda issue: issue.finding.rank)


def _concern(gate: GateResult) -> tuple[int, float, bool]:
    """Of two with one status, the lower score comes first, and then a phase's before a task's."""
    score = gate.last.score
    return -scoring.SEVERITY[gate.last.status], 100 if score is None else score, gate.subject.task is not None


def _reported(run: Run) -> Iterator[Issue]:
    for subject, last in standings(run):
        for finding in _findings_of(last.result) if last.result else ():
            yield Issue(subject._replace(item=finding.item or subject.item), finding)
    for task in run.tasks_in_order():
        for item in task.done.values():
            yield from (Issue(Subject(task.id, finding.item or item.name), finding) for finding in item.findings)


def _findings_of(result: GateEvaluated) -> list[Finding]:
    """Findings say more than the failed checks that they repeat, so those are listed only where there are none."""
    failed = (check for check in result.checks if check.outcome == "failed")
    return list(result.findings) or [
        Finding(issue=check.name, severity="failed", found=check.message) for check in failed
    ]
