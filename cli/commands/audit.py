import sys
from collections import Counter

import click

from batonlog.app.questions import auditing
from batonlog.cli import output
from batonlog.cli.calls import Call, example, takes
from batonlog.domain.errors import Refused, counted
from batonlog.projections.audit import FINDINGS, SEVERITIES, AuditFinding, Severity, finding_json

_NOUNS = {"error": "error", "warning": "warning", "info": "note"}


def _known(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    return [name for name in FINDINGS if name.startswith(start)]


@click.command("audit", epilog=example("audit", "audit false-pass stale-gate", "audit --run latest --fail-on error"))
@click.argument("names", metavar="[FINDING]...", nargs=-1, shell_complete=_known)
@click.option(
    "--fail-on", type=click.Choice(SEVERITIES, case_sensitive=False), help="Exit 1 at this severity or worse."
)
@takes("run")
def command(call: Call, names: tuple[str, ...], fail_on: Severity | None) -> None:
    """List what should worry you, in every run or in one."""
    with output.progress("Auditing") as progress:
        findings = auditing.audit(call.workspace, names, call.run, progress)
    if call.as_json:
        output.as_json([finding_json(finding) for finding in findings])
    elif findings:
        _show(findings)
        output.say(_summary(findings))
    else:
        output.say("No findings." if call.workspace.exists else "No findings: nothing is recorded yet.")
    if fail_on and (grave := [f for f in findings if SEVERITIES.index(f.severity) <= SEVERITIES.index(fail_on)]):
        raise Refused(f"the audit found {_tally(grave)}")


def _show(findings: list[AuditFinding]) -> None:
    """A terminal has room for one wide column, and a script wants each field by itself."""
    if sys.stdout.isatty():
        rows = (
            (f.severity, f.finding, f"{f.message} [{', '.join(filter(None, [f.run, _where(f)]))}]") for f in findings
        )
        output.table(("severity", "finding", "message"), rows)
    else:
        cells = ((f.severity, f.finding, f.run, f.message, _where(f)) for f in findings)
        output.table(("severity", "finding", "run", "message", "where"), cells)


def _where(finding: AuditFinding) -> str:
    return "" if finding.members else finding.source or f"position {finding.position}"


def _summary(findings: list[AuditFinding]) -> str:
    group = next((finding.finding for finding in findings if finding.members), None)
    return f"{_tally(findings)}." + (f" Name a finding to open its group: `batonlog audit {group}`." if group else "")


def _tally(findings: list[AuditFinding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(counted(number, _NOUNS[severity]) for severity, number in counts.items())
