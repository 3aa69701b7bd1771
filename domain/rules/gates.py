"""Recording and waiving gates, with fail-fast."""

import shlex
from typing import TypeVar
from unicodedata import normalize

from batonlog.domain.commands import RecordGate
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.events import GateEvaluated, GateWaived
from batonlog.domain.policy import Policy
from batonlog.domain.results import GateReport
from batonlog.domain.rules import batches, phases
from batonlog.domain.scoring import SEVERITY, Judgement, judge_gate_report
from batonlog.domain.state import WHOLE, Run, Standing, Task
from batonlog.domain.wording import listed

_AboutGate = TypeVar("_AboutGate", GateReport, GateWaived)


def record(run: Run, task: Task, command: RecordGate) -> list[GateEvaluated]:
    """A halting result skips the later declared gates, for its item alone if it has one."""
    report = _in_words_of(task, command.report)
    if task.status == "pending":
        raise Refused(
            f"{task.id} has not started",
            hint=f"`batonlog task start {task.id}` begins it",
            in_python=f"`run.task({task.id!r})` begins it",
        )
    if report.item:
        batches.require_declared(task, [report.item])
    order = task.declared_gates
    place = order.index(report.gate) if report.gate in order else None
    halting = {*task.halted_by(), *task.halted_by(report.item or WHOLE)} if place else set()
    if earlier := [gate for gate in order[: place or 0] if gate in halting]:
        item = None if earlier[0] in task.halted_by() else report.item
        waiver = f"{earlier[0]} --item {shlex.quote(item)}" if item else earlier[0]
        arguments = f"{earlier[0]!r}, reason" + (f", item={item!r}" if item else "")
        raise Refused(
            f"{report.gate} is skipped because {earlier[0]} halted {item or task.id}",
            hint=f"pass {earlier[0]} first, or `batonlog gate waive {waiver} --reason …`",
            in_python=f"pass {earlier[0]} first, or `task.waive({arguments})`",
        )
    if (report := _with_aborted_loop(task, report)) is not command.report:
        command = command._replace(report=report)
    command, judgement = _judged(command, run.policy(task), compliance=task.profile == "compliance")
    later = order[place + 1 :] if judgement.halts and place is not None else []
    skipped = [GateEvaluated(gate=gate, status="SKIPPED", item=report.item, halted_by=report.gate) for gate in later]
    return [_evaluated(command, judgement), *skipped]


def record_for_phase(run: Run, command: RecordGate) -> GateEvaluated:
    if command.report.item:
        raise BadInput("a phase's gate cannot be about an item", hint="leave out --phase or --item")
    phases.require_known(run, command.report.phase or WHOLE)
    command, judgement = _judged(command, run.policy(), compliance=False)
    return _evaluated(command, judgement._replace(halts=False))


def waive(task: Task, waiver: GateWaived) -> GateWaived:
    waiver = _in_words_of(task, waiver)
    subjects = task.gates.get(waiver.gate, {})
    if not subjects and waiver.gate not in task.declared_gates:
        known = [*dict.fromkeys([*task.declared_gates, *task.gates])]
        raise Refused(f"{task.id} has no gate {waiver.gate}", hint=f"it has {listed(known)}" if known else None)
    if waiver.item:
        batches.require_declared(task, [waiver.item])
    elif WHOLE not in subjects and (failed := [item for item in subjects if subjects[item].status == "FAIL"]):
        raise Refused(
            f"{waiver.gate} failed for single items: {listed(failed)}",
            hint="waive each with --item",
            in_python="waive each with `item`",
        )
    _require_waivable(waiver, subjects.get(waiver.item or WHOLE))
    return waiver


def waive_for_phase(run: Run, waiver: GateWaived) -> GateWaived:
    """Where folders share the phase's number, the waiver is for the one whose gate did not pass."""
    subjects = phases.require_known(run, waiver.phase or WHOLE).gates.get(waiver.gate)
    if not subjects:
        raise Refused(f"phase {waiver.phase} has no gate {waiver.gate}")
    unpassed = [folder for folder, standing in subjects.items() if standing.status != "PASS" and not standing.waiver]
    folder = waiver.folder or (unpassed or list(subjects))[0]
    if folder not in subjects:
        raise Refused(f"phase {waiver.phase} has no gate {waiver.gate} in {folder}")
    _require_waivable(waiver, subjects[folder])
    return waiver.model_copy(update={"folder": folder or None})


def _in_words_of(task: Task, said: _AboutGate) -> _AboutGate:
    """With the gate and the item spelled as the task declares them."""
    gate, item = said.gate, said.item and batches.known_name(task, said.item)
    if not gate.isascii() and gate not in task.declared_gates:
        gate = next((each for each in task.declared_gates if normalize("NFC", each) == normalize("NFC", gate)), gate)
    return said if (gate, item) == (said.gate, said.item) else said.model_copy(update={"gate": gate, "item": item})


def _with_aborted_loop(task: Task, report: GateReport) -> GateReport:
    """An abort that states no result is of the loop that was tried last, so giving up cannot hide a poor match."""
    standing = task.gates.get(report.gate, {}).get(report.item or WHOLE)
    has_result = report.matches or report.status or report.checks or report.score is not None
    if not report.aborted or has_result or not (standing and standing.result):
        return report
    return report.model_copy(update={"matches": standing.result.matches, "score": standing.result.score})


def _require_waivable(waiver: GateWaived, standing: Standing | None) -> None:
    if standing and (standing.waiver or standing.status == "PASS"):
        raise Refused(
            f"{waiver.gate} {'is already waived' if standing.waiver else 'passed'}: there is nothing to waive"
        )


def _judged(command: RecordGate, policy: Policy, *, compliance: bool) -> tuple[RecordGate, Judgement]:
    """Beside evidence, a stated status counts only if it is no better than what the checks and the score say."""
    report = command.report
    stated = judge_gate_report(report, policy, compliance=compliance)
    if command.evidence == "claimed" or report.status is None or not any(number for _, number in report.tally()):
        return command, stated
    bare = report.model_copy(update={"status": None})
    shown = judge_gate_report(bare, policy, compliance=compliance)
    knows_no_warning = compliance and (report.gate, stated.status) == ("accessibility", "WARN")
    if knows_no_warning or SEVERITY[shown.status] > SEVERITY[stated.status] or shown.halts > stated.halts:
        return command._replace(report=bare), shown
    return command, stated


def _evaluated(command: RecordGate, judgement: Judgement) -> GateEvaluated:
    return GateEvaluated(
        **{**vars(command.report), **judgement._asdict()},
        stated=command.report.status,
        evidence=command.evidence,
        reports=command.reports,
        execution=command.execution,
        code=command.code,
        reading=command.reading,
    )
