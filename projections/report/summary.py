"""The top of a report: the verdict, and all that a reader must know before trusting it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from batonlog.domain.milestones import QUICK
from batonlog.domain.wording import counted, listed
from batonlog.projections.audit.completion import is_checked
from batonlog.projections.audit.finding import errors_in, tally
from batonlog.projections.diff import in_doubt
from batonlog.projections.report import phrases
from batonlog.projections.report.blocks import Bar
from batonlog.projections.report.model import MilestoneResult, Report


class Summary(NamedTuple):
    verdict: str
    qualifier: str
    """What follows the verdict wherever it is shown: ` so far, on claims alone`."""
    statements: dict[str, str]
    """By topic."""
    tone: str | None

    @property
    def headline(self) -> str:
        return self.verdict + self.qualifier


def summary(report: Report) -> Summary:
    said = {
        "As of": _as_of(report),
        "Score": [] if report.run.score is None else [str(report.run.score)],
        "Work": _work(report),
        "Gates": _gates(report),
        "Evidence": _evidence(report),
        "Audit": [f"{tally(report.findings) or 'No findings'}."],
        "Time": _time(report),
    }
    statements = {topic: text for topic, sentences in said.items() if (text := " ".join(sentences))}
    verdict, errors, qualifier = report.verdict, errors_in(report.findings), _qualifier(report)
    if len(report.milestones) > 1:
        current, *others = report.milestones
        narrowed = _narrowed(report, current)
        verdict = current.verdict
        qualifier = _qualifier(narrowed, f" in {current.milestone}") + _elsewhere(report, others)
        if report.verdict == "FAIL":  # The errors that come with another milestone's FAIL cast no doubt on this one.
            own = {task.id for task in narrowed.tasks}
            errors = errors_in(finding for finding in report.findings if finding.task in own)
    lead, colon, doubt = in_doubt(verdict, errors).partition(":")
    return Summary(lead, colon + doubt + qualifier, statements, lead)


def _as_of(report: Report) -> Iterator[str]:
    if report.is_past:
        last = phrases.moment(max(entry.recorded_at for entry in report.history.recorded)).text
        then = f"position {report.head.size}, when its last event had been recorded at {last} UTC"
        yield f"This shows the past: the run as it stood at {then}."


def _narrowed(report: Report, milestone: MilestoneResult) -> Report:
    """As far as the headline goes."""
    folders = {(phase.phase, phase.folder) for phase in milestone.phases}
    tasks = [task for task in report.tasks if (task.phase, task.folder) in folders or (task.phase, None) in folders]
    return replace(
        report,
        verdict=milestone.verdict,
        effort=report.effort._replace(tasks=milestone.tasks, completed=milestone.completed),
        phases=milestone.phases,
        tasks=tasks,
        unchecked=sum(not is_checked(report.run, task) for task in tasks if task.status == "completed"),
        findings=[],
        unplanned=report.unplanned if milestone.state == "open" else 0,
    )


def _elsewhere(report: Report, others: Sequence[MilestoneResult]) -> str:
    """A pass in the current milestone never hides what is worse, or still open, outside it."""
    said = [
        f"{verdict} in {listed(names, most=3)}"
        for verdict in ("FAIL", "WARN")
        if (names := [each.milestone for each in others if each.verdict == verdict])
    ]
    if unfinished := sum(each.tasks - each.completed for each in others if each.state != "parked"):
        said.append(f"{counted(unfinished, 'other task')} unfinished")
    if report.unplanned and report.milestones[0].state != "open":
        said.append(f"{counted(report.unplanned, 'later phase')} not planned yet")
    return f"; {', '.join(said)}" if said else ""


def _qualifier(report: Report, where: str = "") -> str:
    run = report.run
    doubts = ["abandoned"] if run.status == "abandoned" else []
    if unfinished := report.effort.tasks - report.effort.completed:
        doubts.append(f"{counted(unfinished, 'task')} unfinished")
    if report.unplanned:
        doubts.append(f"{counted(report.unplanned, 'phase')} not planned yet")
    if report.verdict in ("PASS", "WARN"):
        doubts += _unproven(report)
    if carried := sum(bool(task.carried_from) for task in report.tasks):
        doubts.append(f"{counted(carried, 'task')} carried over")
    if report.is_past:
        doubts.append(f"as it stood at position {report.head.size}")
    is_unbuilt = run.status == "open" and (report.unplanned or any(task.status == "pending" for task in report.tasks))
    so_far = " so far" if report.verdict and (phrases.is_running(run.status, run.kind) or is_unbuilt) else ""
    return so_far + where + "".join(f", {doubt}" for doubt in doubts)


def _unproven(report: Report) -> Iterator[str]:
    """A PASS never stands alone while any of it is open, unchecked or merely claimed."""
    if items := sum(_items_left(report)):
        yield f"{counted(items, 'item')} open"
    if report.unchecked:
        yield f"{counted(report.unchecked, 'task')} unchecked"
    if unverified := sum(phase.unverified for phase in report.phases):
        yield f"{counted(unverified, 'phase')} unverified"
    evidence = {gate.evidence for gate in report.gates if gate.evidence}
    if not evidence and any(task.carried_from for task in report.tasks):
        yield "nothing run again"
    elif evidence <= {"claimed"}:
        yield "on claims alone"
    elif "claimed" in evidence:
        yield "partly on claims"


def _items_left(report: Report) -> list[int]:
    """For each completed task that has items which are not shown as done, how many."""
    return [len(task.pending) for task in report.tasks if task.status == "completed" and task.pending]


def _work(report: Report) -> Iterator[str]:
    effort, finish = report.effort, report.run.finish
    if finish and finish.status == "abandoned":
        yield f"The run was abandoned: {finish.reason.rstrip('.')}." if finish.reason else "The run was abandoned."
    if not effort.tasks:
        yield "No task is recorded."
        return
    states = Counter(phrases.state_of(task) for task in report.tasks if task.status != "completed")
    completed = f"{effort.completed:,} of {counted(effort.tasks, 'task')} completed{_across(report)}"
    yield f"{completed}; {phrases.tally(states.most_common())}." if states else f"{completed}."
    if report.run.forked_from:
        yield f"It is a fork of run {report.run.forked_from}, and what it carried over was not checked again."
    if left := _items_left(report):
        items = counted(sum(left), "item is", "items are")
        yield f"In {counted(len(left), 'completed task')}, {items} not shown as done."
    if paused := sum(handoff.waiting for handoff in report.handoffs):
        yield f"{counted(paused, 'handoff says', 'handoffs say')} that work is paused."


def _across(report: Report) -> str:
    quick = sum(task.phase == QUICK and bool(task.folder) for task in report.tasks)
    phases = sum(bool(phase.phase) for phase in report.phases) - bool(quick)
    if phases < 2:
        return ""
    return f" in {phases:,} phases" + (f" and {counted(quick, 'quick task')}" if quick else "")


def _gates(report: Report) -> Iterator[str]:
    statuses: Counter[str] = Counter(gate.last.status for gate in report.gates)
    if statuses:
        yield f"{phrases.tally(statuses.items())}."
    for status, verb in (("FAIL", "Failed"), ("WARN", "Warned")):
        if subjects := [gate.subject for gate in report.gates if gate.last.status == status]:
            yield f"{verb}: {listed((f'{each.gate} of {phrases.owner(each).text}' for each in subjects), most=3)}."
            break
    if waived := sum(gate.last.waiver is not None for gate in report.gates):
        yield f"{waived:,} waived."
    if due := sum(len(task.gates_pending) for task in report.tasks):
        yield f"{counted(due, 'declared gate has', 'declared gates have')} no result."
    if judged := phrases.tally(Counter(item.status for item in report.items if item.status).most_common()):
        yield f"Items: {judged}."


def _evidence(report: Report) -> Iterator[str]:
    evidence: Counter[str] = Counter(gate.evidence for gate in report.gates if gate.evidence)
    if set(evidence) == {"claimed"}:
        yield "Every gate result is claimed: somebody said so, and batonlog did not see it happen."
    elif evidence:
        yield f"{phrases.tally((word, evidence[word]) for word in phrases.EVIDENCE)}."
    elif report.tasks:
        yield "No gate has a result."
    if evidence and report.unchecked:
        yield f"{counted(report.unchecked, 'completed task is', 'completed tasks are')} covered by no gate."
    if unverified := sum(phase.unverified for phase in report.phases):
        yield f"{counted(unverified, 'completed phase has', 'completed phases have')} no verification."
    if forced := sum(bool(task.ending and task.ending.forced) for task in report.tasks):
        yield f"{counted(forced, 'task was', 'tasks were')} finished by force."


def _time(report: Report) -> Iterator[str]:
    effort = report.effort
    if when := phrases.period(effort.first, effort.last).text:
        yield f"{when}{' UTC' if ':' in when else ''}."
    if effort.timed == effort.tasks > 0:
        yield f"The tasks took {phrases.length(effort.duration_ms)} in all."
    elif effort.timed:
        known = f"{effort.timed:,} of {effort.tasks:,} tasks whose duration is known"
        yield f"{phrases.length(effort.duration_ms)} summed over the {known}."


_STATES = ("completed", "carried_over", "in_progress", "interrupted", "blocked", "failed", "pending")


class Meter(NamedTuple):
    title: str
    legend: str
    bars: tuple[Bar, ...]


def meters(report: Report) -> list[Meter]:
    every = (
        _meter("Tasks", _STATES, map(phrases.state_of, report.tasks)),
        _meter("Gates", ("PASS", "WARN", "FAIL", "SKIPPED"), (gate.last.status for gate in report.gates)),
        _meter("Evidence", list(phrases.EVIDENCE), (gate.evidence for gate in report.gates)),
    )
    return [meter for meter in every if meter.bars]


def _meter(title: str, order: Sequence[str], words: Iterable[str | None]) -> Meter:
    counts = Counter(word for word in words if word)
    bars, start = [], 0.0
    for word in filter(counts.get, order):
        width = 100 * counts[word] / counts.total()
        bars.append(Bar(round(start, 2), round(width, 2), word))
        start += width
    return Meter(title, phrases.tally((word, counts[word]) for word in order), tuple(bars))
