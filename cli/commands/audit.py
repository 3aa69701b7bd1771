"""Commands that judge the work."""

import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

import click

from batonlog.cli import output
from batonlog.cli.calls import AT, ONLY_RUN, PERIOD, Call, example, takes
from batonlog.domain.errors import BadInput, Refused
from batonlog.project.saving import saving
from batonlog.projections.audit.finding import SEVERITIES, AuditFinding, Severity, evidence_of, tally
from batonlog.projections.audit.shortcuts import SHORTCUTS
from batonlog.projections.audit.table import FINDINGS, Group, grouped

_NAMES = textwrap.fill(", ".join(FINDINGS), 76, break_on_hyphens=False)


def _known(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    return [name for name in FINDINGS if name.startswith(start)]


@click.command(
    "audit",
    help="List what should worry you, worst first: false claims, deleted tests, unfinished work and more.\n\n"
    f"It covers every run and every kind of finding, unless you name some.\n\n\b\nThe kinds of finding:\n{_NAMES}",
    epilog=example("audit", "audit false-pass stale-gate", "audit latest --fail-on error"),
)
@click.argument("names", metavar="[RUN] [FINDING]...", nargs=-1, shell_complete=_known)
@click.option(
    "--fail-on",
    type=click.Choice(SEVERITIES, case_sensitive=False),
    help="Exit 1 if a finding is this severe or worse.",
)
@PERIOD
@takes("run", run_help=ONLY_RUN)
def audit_command(call: Call, names: tuple[str, ...], fail_on: Severity | None, **period: str | None) -> None:
    if others := [name for name in names if name not in FINDINGS]:
        runs = {"latest", "previous", *call.log.run_ids()}
        for run in filter(runs.__contains__, others):
            call.take("run", run)
        names = tuple(name for name in names if name in FINDINGS or name not in runs)
    if fail_on:
        call.log.head()  # A store that is missing does not pass.
    with call.progress("Auditing"):
        findings = call.log.audit(call.run, findings=names, **period)
    if call.as_json:
        output.as_json(findings)
    elif findings:
        lines = findings if names else list(grouped(findings))
        _show_findings(lines)
        group = next((line.finding for line in lines if isinstance(line, Group)), None)
        hint = f" Similar ones share a line; `batonlog audit {group}` lists each." if group else ""
        output.say(f"{tally(findings)}.{hint}")
    else:
        output.say("No findings." if call.log.exists() else "No findings: nothing is recorded yet.")
    counting = [finding for finding in findings if not finding.accepted]
    if fail_on and (grave := [f for f in counting if SEVERITIES.index(f.severity) <= SEVERITIES.index(fail_on)]):
        raise Refused(f"the audit found {tally(grave)}")


def _show_findings(lines: Sequence[AuditFinding | Group]) -> None:
    """A terminal has room for one wide column, and a script wants each field by itself."""
    if not sys.stdout.isatty():
        cells = (
            (_severity(f), f.finding, f.run, f.message, _where(f), _id(f), " | ".join(_evidence(f))) for f in lines
        )
        output.table(("severity", "finding", "run", "message", "where", "id", "evidence"), cells)
        return
    rows = []
    for f in lines:
        rows.append((_severity(f), f.finding, _id(f), f"{f.message} [{', '.join(filter(None, [f.run, _where(f)]))}]"))
        rows += [("", "", "", evidence) for evidence in _evidence(f)]
    output.table(("severity", "finding", "id", "message"), rows)


def _severity(line: AuditFinding | Group) -> str:
    return "accepted" if isinstance(line, AuditFinding) and line.accepted else line.severity


def _id(line: AuditFinding | Group) -> str:
    return "" if isinstance(line, Group) else line.id


def _evidence(line: AuditFinding | Group) -> list[str]:
    if isinstance(line, Group):
        return []
    return [str(line.accepted)] if line.accepted else evidence_of(line.details) if line.finding in SHORTCUTS else []


def _where(line: AuditFinding | Group) -> str:
    return "" if isinstance(line, Group) else line.source or f"position {line.position}"


_EXTENSIONS = {".md": "md", ".markdown": "md", ".html": "html", ".htm": "html", ".json": "json"}


@click.command(
    "report",
    epilog=example("report", "report --out report.html", "report previous --format json", "report --since 30d"),
)
@click.argument("name", metavar="[RUN]", required=False)
@click.option(
    "--format",
    "chosen",
    type=click.Choice(["md", "html", "json"], case_sensitive=False),
    help="Without this, the extension of --out decides, or else it is md.",
)
@click.option("--out", metavar="FILE", type=click.Path(path_type=Path), help="Write it here, not to stdout.")
@AT
@PERIOD
@takes("run")
def report_command(
    call: Call, name: str | None, chosen: str | None, out: Path | None, point: str | None, **period: str | None
) -> None:
    """Write the report of a run, or of all the runs of a period, as Markdown, HTML or JSON."""
    to_file = out is not None and str(out) != "-"
    if call.as_json and not to_file and chosen not in (None, "json"):
        raise BadInput(f"--json and --format {chosen} both ask for stdout", hint="drop one, or add --out")
    format = chosen or _EXTENSIONS.get(out.suffix.lower() if out else "") or ("json" if call.as_json else "md")
    call.take("run", name)
    if any(period.values()) and "run" in call.ambient:
        call.run = None
    with call.progress("Reading the log"):
        run, verdict, page = call.log.written_report(call.run, format, point, **period)
    if not (out and to_file):
        output.text(page)
        return
    with saving(out) as stream:
        stream.write(page.encode())
    data = {"run": run, "verdict": verdict, "format": format, "out": str(out)}
    call.show(data, "", empty=f"Wrote the report of {f'run {run}' if run else 'the period'} to {out}")
