"""The Markdown report that a compliance task leaves at its `output_file`."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from functools import cache
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template

from batonlog.domain.results import PARTS, Finding
from batonlog.domain.state import Run, Task
from batonlog.domain.wording import counted, listed
from batonlog.projections.checkpoints import qa_files
from batonlog.projections.checkpoints.documents import Object, once
from batonlog.projections.checkpoints.qa_files import findings_of, results_of

_UNRATED = "unrated"
_MARKUP = re.compile(r"[\\`*\[\]<|]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def final_report(run: Run, task: Task) -> str:
    checkpoint = qa_files.checkpoint(run, task)
    components, gates = checkpoint["component_scores"], checkpoint["gate_results"]
    findings = list(_findings(task))
    policy = {name: value for name, value in asdict(run.policy(task)).items() if name != "plan_retention_hours"}
    return _template().render(
        run=run,
        task=task,
        name=(run.settings | task.settings).get("file_key", task.id),
        checkpoint=checkpoint,
        gates={name: {**gate, "remarks": "; ".join(_remarks(task, name, gate))} for name, gate in gates.items()},
        parts=PARTS,
        disputed=[item for item in task.done.values() if item.computed_score not in (None, item.score)],
        findings=_by_severity(findings),
        files=once(item.file_path for item in task.done.values() if item.file_path),
        settings=policy | checkpoint["config_used"],
        actions=once(_actions(task, components, gates, findings)),
    )


@cache
def _template() -> Template:
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True, finalize=_inline
    )
    return environment.from_string(Path(__file__).with_name("final_report.md.j2").read_text(encoding="utf-8"))


def _inline(value: object) -> str:
    """Recorded text is shown as it is: it cannot end a cell or a line, or become markup."""
    if value is None or isinstance(value, bool):
        return {None: "-", True: "true", False: "false"}[value]
    return _MARKUP.sub(r"\\\g<0>", _BREAKS.sub(" ", str(value)).strip())


def _findings(task: Task) -> Iterator[Finding]:
    for item in task.done.values():
        yield from (finding.model_copy(update={"item": finding.item or item.name}) for finding in item.findings)
    for gate, subjects in task.gates.items():
        for result in results_of(subjects):
            for finding in findings_of(result):
                issue = f"{finding.rule} failed" if finding.issue == finding.rule else finding.issue
                rule = "" if not finding.rule or finding.rule in issue else f" ({finding.rule})"
                yield finding.model_copy(
                    update={"item": finding.item or result.item, "issue": f"{gate}: {issue}{rule}"}
                )


def _by_severity(findings: list[Finding]) -> dict[str, list[Finding]]:
    """The worst first, and those that nobody rated last."""
    groups: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: (not finding.severity, finding.rank)):
        groups.setdefault((finding.severity or _UNRATED).lower(), []).append(finding)
    return groups


def _remarks(task: Task, name: str, gate: Object) -> Iterator[str]:
    results = [standing.result for standing in task.gates.get(name, {}).values() if standing.result]
    if isinstance(violations := gate.get("violations"), list) and violations:
        yield counted(len(violations), "violation")
    if gate.get("breakpoints_tested"):
        passing, failing = gate.get("passing_breakpoints", "?"), gate.get("failing_breakpoints", "?")
        yield f"breakpoints: {passing} passing, {failing} failing"
    if isinstance(gate.get("iterations"), int):
        yield counted(gate["iterations"], "iteration")
    yield from (
        word for key, word in (("stalled", "stalled"), ("user_aborted", "aborted by the user")) if gate.get(key)
    )
    yield from once(f"skipped after {result.halted_by}" for result in results if result.halted_by)
    if "waived" in gate:
        yield f"waived: {gate['waived']}"
    if name not in task.gates:
        yield gate.get("note", "not run")
    yield from once(f"evidence: {result.evidence}" for result in results if not result.halted_by)


def _actions(task: Task, components: list[Object], gates: dict[str, Object], findings: list[Finding]) -> Iterator[str]:
    """What failed comes first, then what was not checked, then what only warns."""

    def having(status: str | None) -> tuple[str, str]:
        return (
            listed(name for name, gate in gates.items() if gate["status"] == status),
            listed((component["name"] for component in components if component["status"] == status), most=20),
        )

    (failed_gates, failed), (warned_gates, warned) = having("FAIL"), having("WARN")
    for advice, names in (
        ("Fix what failed these gates, and run them again", failed_gates),
        ("Fix the components that failed", failed),
        ("Run the gates that have no result", having("SKIPPED")[0]),
        ("Check the components that were not reached", listed(task.pending, most=20)),
        ("Score the components that have no result", having(None)[1]),
        ("Review the gates that warn or were waived", warned_gates),
        ("Review the components that warn", warned),
    ):
        if names:
            yield f"{advice}: {names}."
    yield from (
        f"{finding.item}: {finding.fix}" if finding.item else finding.fix for finding in findings if finding.fix
    )
    yield from task.next_steps
