"""Work that is called done without proof, and work that is not done."""

import re
from collections import defaultdict
from collections.abc import Iterator

from batonlog.domain.events import GateEvaluated
from batonlog.domain.state import WHOLE, Run, Task, gate_status
from batonlog.domain.wording import counted
from batonlog.projections.audit import open_plans, verifying
from batonlog.projections.audit.backing import loose_ends
from batonlog.projections.audit.case import Case
from batonlog.projections.audit.finding import Place, Remark, Severity, quoted, some
from batonlog.projections.subjects import Subject

_MOST_APART = 5
"""A project with more unverified phases than this does not verify, which needs saying only once."""


def unproven_completion(case: Case) -> Iterator[Remark]:
    """A summary may merge or renumber the steps of its plan, so steps that are not shown as done are only `info`."""
    if case.run.is_session:
        yield from loose_ends(case)
        return
    archived = []
    for task in case.completed:
        if task.carried_from and not task.gates:
            continue
        failures, doubts, undone = _failures(task), _doubts(task), _undone(case, task)
        if task.is_list and undone and not (failures or doubts or task.live_clock):
            archived.append(task)
            continue
        noun = "step" if task.folder else "item"
        gaps = [f"{len(undone)} of {counted(task.total or len(task.items), noun)} not shown as done"] if undone else []
        if faults := [*failures, *doubts, *gaps]:
            severity: Severity = "error" if failures else "warning" if doubts or not task.folder else "info"
            message = f"Task {task.id} is completed with {' and '.join(faults)}."
            yield Remark(severity, case.place_of(task), message, undone)
    yield from open_plans.archived_lists(case, archived)


def unfinished(case: Case) -> Iterator[Remark]:
    tasks = (task for task in case.tasks if task.status != "completed")
    summed_up = []
    for task in (task for task in tasks if not (task.is_automatic and task.status == "in_progress")):
        if open_plans.is_summed_up(case, task):
            summed_up.append(task)
            continue
        change = task.last_change
        progress = f" after {len(task.done)} of {counted(task.total, 'item')}" if task.done and task.total else ""
        severity, context = _weigh_unfinished(case, task)
        message = f"Task {task.id} {_state(task)}{progress}{context}{quoted(change.reason if change else None)}."
        yield Remark(severity, case.place_of(task), message, task.pending)
    yield from open_plans.unfinished(case, summed_up)


def unverified_phase(case: Case) -> Iterator[Remark]:
    """Only planning folders and the phases of a run's plan are expected to be checked as a whole."""
    for subject, task, result, place in case.last_results.values():
        if task is None and result.status != "PASS" and not place.source:
            yield _not_passed(subject, result, place)
    yield from verifying.open_points(case)
    yield from verifying.outgrown_verifications(case)
    run = case.run
    shipped: dict[str, Place] = {}
    unverified: dict[str, Remark] = {}
    for phase in filter(None, run.phase_order()):
        for folder, tasks in tasks_by_folder(run, phase).items():
            place = case.place_of(tasks[-1])._replace(task=None)
            member = case.hindsight.roadmaps.of_task(tasks[-1])
            if is_unverified(run, phase, folder, tasks) and member.is_shipped:
                shipped |= {} if case.hindsight.is_accepted(member) else {folder: place}
            elif is_unverified(run, phase, folder, tasks):
                message = f"Phase {folder} has {counted(len(tasks), 'completed task')} and no verification."
                unverified[folder] = Remark("info", place, message)
            elif not folder and run.finish and run.planned_phases and _is_done_unchecked(run, phase, folder, tasks):
                yield Remark("info", place, f"Phase {phase} was never closed, so its criteria were not checked.")
    if len(unverified) > _MOST_APART:
        message = f"{len(unverified):,} completed phases have no verification: {some([*unverified])}."
        yield Remark("info", [*unverified.values()][-1].place, message, [*unverified])
    else:
        yield from unverified.values()
    if shipped:
        message = (
            f"{counted(len(shipped), 'phase was', 'phases were')} shipped with no verification: {some([*shipped])}."
        )
        yield Remark("info", [*shipped.values()][-1], message, [*shipped])


def tasks_by_folder(run: Run, phase: str) -> dict[str, list[Task]]:
    """Planning folders that share a number are separate phases. Other tasks are under WHOLE."""
    tasks = defaultdict(list)
    for task in run.tasks_of(phase):
        tasks[(task.folder or WHOLE) if phase else WHOLE].append(task)
    return dict(tasks)


def is_numbered(phase: str | None) -> bool:
    """A planning folder without a phase number, such as a quick task's, is not a phase to its owner."""
    return any(map(str.isdigit, phase or ""))


def is_unverified(run: Run, phase: str, folder: str, tasks: list[Task]) -> bool:
    """Whether it is a planning folder whose tasks are done, and which lacks the verification that should follow."""
    return is_numbered(folder) and is_numbered(phase) and _is_done_unchecked(run, phase, folder, tasks)


def is_checked(run: Run, task: Task) -> bool:
    of_phase = run.phases[task.phase or WHOLE].gates.values()
    return bool(task.verdict_so_far() or (task.carried_from and task.verdict)) or any(
        task.folder in folders or WHOLE in folders for folders in of_phase
    )


def _is_done_unchecked(run: Run, phase: str, folder: str, tasks: list[Task]) -> bool:
    record = run.phases[phase]
    is_checked = record.closure or any(folder in gate or WHOLE in gate for gate in record.gates.values())
    return not is_checked and all(task.status == "completed" for task in tasks)


def _state(task: Task) -> str:
    if task.last_change is None:
        return open_plans.unwritten(task) if task.folder else "has not started"
    if task.last_change.interrupted:
        return "was interrupted"
    return "failed" if task.status == "failed" else f"is {task.status.replace('_', ' ')}"


def _failures(task: Task) -> list[str]:
    failed = [_with_failed_checks(gate, task) for gate in task.gates if gate_status(task.gates[gate]) == "FAIL"]
    tests = task.gates.get("tests", {}).get(WHOLE)
    if tests and tests.result and tests.status != "FAIL" and not tests.waiver:
        failing: float = tests.result.tally().failed
    else:
        failing = 0 if tests else task.metrics.get("tests_failed", 0)
    return [*_named(failed, "failed gate"), *([counted(int(failing), "failed test")] if failing >= 1 else [])]


def _doubts(task: Task) -> list[str]:
    skipped = [gate for gate, subjects in task.gates.items() if any(s.status == "SKIPPED" for s in subjects.values())]
    missing = [gate for gate in task.declared_gates if gate not in task.gates or gate in task.gates_pending]
    failed = [name for name, item in task.done.items() if item.status == "FAIL"]
    named = [*_named(skipped, "skipped gate"), *_named(missing, "missing gate"), *_named(failed, "failed item")]
    unnamed = task.unnamed_results.get("FAIL")
    return [*named, counted(unnamed, "unnamed failed item")] if unnamed else named


def _undone(case: Case, task: Task) -> list[str]:
    """Work that fail-fast ended is explained by its gate, and a summary that miscounts its steps by their commits.

    How the summaries of a shipped milestone counted their steps no longer matters.
    """
    if not task.is_list and task.verdict != "FAIL" and case.hindsight.roadmaps.of_task(task).is_shipped:
        return []
    if task.pending and not task.is_list and len(case.commits_of(task)) >= len(task.items) and task.verdict != "FAIL":
        return [item for item in task.pending if re.search("(?i)checkpoint|human|manual", item)]
    return [] if task.halted_by() else [item for item in task.pending if not task.halted_by(item)]


def _named(names: list[str], noun: str) -> list[str]:
    return [f"the {noun}{'s' if len(names) > 1 else ''} {some(names)}"] if names else []


def _with_failed_checks(gate: str, task: Task) -> str:
    results = [standing.result for standing in task.gates[gate].values() if standing.result]
    failed = sum(result.tally().failed for result in results)
    return f"{gate} ({counted(failed, 'failed check')})" if failed else gate


def _weigh_unfinished(case: Case, task: Task) -> tuple[Severity, str]:
    """Open work is normal, until something says that it is over."""
    if case.run.status == "abandoned":
        return "info", " in an abandoned run"
    if overtaken := case.overtaking.of_task(task):
        return "info", f", and {overtaken.reason}"
    if task.status in ("failed", "blocked"):
        return "warning", ""
    if case.run.finish:
        return "warning", ", though its run is finished"
    if case.run.phases[task.phase or WHOLE].closure:
        return "warning", ", though its phase is closed"
    return "info", ""


def _not_passed(subject: Subject, result: GateEvaluated, place: Place) -> Remark:
    checks = result.tally()
    share = f" at {checks.passed}/{checks.passed + checks.failed}" if checks.failed else ""
    word = f" ({result.stated})" if result.stated and result.stated != result.status else ""
    severity: Severity = "error" if result.status == "FAIL" else "warning" if checks.failed else "info"
    message = f"The last {result.gate} of {subject.owner} is {result.status}{word}{share}."
    return Remark(severity, place, message, [finding.issue for finding in result.findings])
