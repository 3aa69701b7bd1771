"""The top of a report: the verdict, and all that a reader must know before trusting it."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from batonlog.domain.errors import counted, listed
from batonlog.projections.report import wording
from batonlog.projections.report.model import GateResult, PhaseResult, Report, TaskResult

_EVIDENCE = ("witnessed", "parsed", "claimed")


class Statement(NamedTuple):
    topic: str
    text: str


class Answer(NamedTuple):
    verdict: str
    qualifier: str
    """What follows the verdict wherever it is shown: ` so far, on claims alone`."""
    statements: tuple[Statement, ...]


def answer(report: Report) -> Answer:
    said = {
        "Work": _work(report),
        "Gates": _gates(report),
        "Evidence": _evidence(report),
        "Audit": _audit(report),
        "Time": _time(report),
    }
    statements = (Statement(topic, " ".join(sentences)) for topic, sentences in said.items())
    return Answer(report.verdict or "No verdict", _qualifier(report), tuple(each for each in statements if each.text))


def state_of(task: TaskResult) -> str:
    return "interrupted" if task.interrupted else task.status


def is_unverified(phase: PhaseResult) -> bool:
    """Only the phases of a planning tree are expected to have a gate of their own, once their tasks are done."""
    return bool(phase.folder) and not (phase.gates or _is_aside(phase)) and phase.effort.completed == phase.effort.tasks


def subject_of(gate: GateResult) -> str:
    if gate.task:
        task = wording.name(gate.task).text
        return f"{gate.item} in {task}" if gate.item else task
    return wording.shortened(gate.folder or "", 48) or (f"phase {gate.phase}" if gate.phase else "the run")


def _qualifier(report: Report) -> str:
    is_running = report.status == "open" and report.kind != "imported"
    doubts = ["abandoned"] if report.status == "abandoned" else []
    if unfinished := report.effort.tasks - report.effort.completed:
        doubts.append(f"{counted(unfinished, 'task')} unfinished")
    if report.verdict in ("PASS", "WARN"):
        doubts += _unproven(report)
    if report.verdict != "FAIL" and (errors := sum(finding.severity == "error" for finding in report.findings)):
        doubts.append(counted(errors, "audit error"))
    return (" so far" if is_running and report.verdict else "") + "".join(f", {doubt}" for doubt in doubts)


def _unproven(report: Report) -> Iterator[str]:
    """A PASS never stands alone while any of it is open, unchecked or merely claimed."""
    if items := sum(len(task.items_pending) for task in report.tasks if task.status == "completed"):
        yield f"{counted(items, 'item')} open"
    if unchecked := _unchecked(report):
        yield f"{counted(unchecked, 'task')} unchecked"
    if unverified := sum(map(is_unverified, report.phases)):
        yield f"{counted(unverified, 'phase')} unverified"
    evidence = {gate.evidence for gate in report.gates if gate.evidence}
    if evidence <= {"claimed"}:
        yield "on claims alone"
    elif "claimed" in evidence:
        yield "partly on claims"


def _unchecked(report: Report) -> int:
    return sum(task.status == "completed" and not task.checked for task in report.tasks)


def _work(report: Report) -> Iterator[str]:
    effort = report.effort
    if report.status == "abandoned":
        yield f"The run was abandoned: {report.reason.rstrip('.')}." if report.reason else "The run was abandoned."
    if not effort.tasks:
        yield "No task is recorded."
        return
    others = wording.tally(Counter(state_of(task) for task in report.tasks if task.status != "completed").most_common())
    completed = f"{effort.completed:,} of {counted(effort.tasks, 'task')} completed{_across(report)}"
    yield f"{completed}; {others}." if others else f"{completed}."
    if left := [task for task in report.tasks if task.status == "completed" and task.items_pending]:
        items = sum(len(task.items_pending) for task in left)
        yield f"In {counted(len(left), 'completed task')}, {counted(items, 'item is', 'items are')} not shown as done."
    if paused := sum(handoff.waiting for handoff in report.handoffs):
        yield f"{counted(paused, 'handoff says', 'handoffs say')} that work is paused."


def _across(report: Report) -> str:
    others = sum(map(_is_aside, report.phases))
    phases = sum(bool(phase.phase) for phase in report.phases) - others
    if phases < 2:
        return ""
    return f" in {phases:,} phases" + (f" and {counted(others, 'other folder')}" if others else "")


def _is_aside(phase: PhaseResult) -> bool:
    """A planning folder without a number, such as a quick task's, is not a phase to its owner."""
    return bool(phase.folder) and not any(map(str.isdigit, phase.phase or ""))


def _gates(report: Report) -> Iterator[str]:
    statuses: Counter[str] = Counter(gate.status for gate in report.gates)
    if statuses:
        yield f"{wording.tally(statuses.items())}."
    for status, verb in (("FAIL", "Failed"), ("WARN", "Warned")):
        if statuses[status]:
            names = (f"{gate.gate} of {subject_of(gate)}" for gate in report.gates if gate.status == status)
            yield f"{verb}: {listed(names, most=3)}."
            break
    if waived := sum(gate.waiver is not None for gate in report.gates):
        yield f"{waived:,} waived."
    if due := sum(len(task.gates_pending) for task in report.tasks):
        yield f"{counted(due, 'declared gate has', 'declared gates have')} no result."
    if judged := wording.tally(Counter(item.status for item in report.items if item.status).most_common()):
        yield f"Items: {judged}."


def _evidence(report: Report) -> Iterator[str]:
    evidence: Counter[str] = Counter(gate.evidence for gate in report.gates if gate.evidence)
    if set(evidence) == {"claimed"}:
        yield "Every gate result is claimed: somebody said so, and batonlog saw no check run and read no test report."
    elif evidence:
        yield f"{wording.tally((word, evidence[word]) for word in _EVIDENCE)}."
    elif report.tasks:
        yield "No gate has a result."
    if evidence and (unchecked := _unchecked(report)):
        yield f"{counted(unchecked, 'completed task is', 'completed tasks are')} covered by no gate."
    if unverified := sum(map(is_unverified, report.phases)):
        yield f"{counted(unverified, 'completed phase has', 'completed phases have')} no verification."
    if forced := sum(task.forced for task in report.tasks):
        yield f"{counted(forced, 'task was', 'tasks were')} finished by force."


def _audit(report: Report) -> Iterator[str]:
    found: Counter[str] = Counter(finding.severity for finding in report.findings)
    nouns = {"error": "error", "warning": "warning", "info": "remark"}
    counts = [counted(found[severity], noun) for severity, noun in nouns.items() if found[severity]]
    yield f"{', '.join(counts)}." if counts else "No findings."


def _time(report: Report) -> Iterator[str]:
    effort = report.effort
    if when := wording.period(effort.first, effort.last).text:
        yield f"{when}{' UTC' if ':' in when else ''}."
    if effort.timed == effort.tasks > 0:
        yield f"The tasks took {wording.length(effort.duration_ms)} in all."
    elif effort.timed:
        known = f"{effort.timed:,} of {effort.tasks:,} tasks whose duration is known"
        yield f"{wording.length(effort.duration_ms)} summed over the {known}."
