"""Commands that say whether code may merge."""

import os
import sys

import click

from batonlog.cli import output
from batonlog.cli.calls import Call, example, takes
from batonlog.domain.errors import Refused
from batonlog.domain.wording import counted, listed, one_line
from batonlog.projections.audit.finding import MergeCheck, evidence_of


@click.command("check", epilog=example("check", "check tests lint", "check --commit HEAD --base origin/main"))
@click.argument("gates", metavar="[GATE]...", nargs=-1)
@click.option("--commit", metavar="REV", help="Check this commit, not the working tree.")
@click.option(
    "--base", metavar="REV", help="The branch to merge into: use its batonlog.toml, and look for tests lost since."
)
@takes()
def check_command(call: Call, gates: tuple[str, ...], commit: str | None, base: str | None) -> None:
    """Say whether this code may merge.

    Exits 0 only if `batonlog gate run` saw each gate pass on exactly this code, and no test was deleted, skipped or
    weakened to get there. It requires the gates that you name, or else those in batonlog.toml.
    """
    checked = call.log.check(gates, commit=commit, base=base)
    call.show(checked, "\n".join(_lines(checked)))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        top = os.environ.get("GITHUB_WORKSPACE") or call.project.worktree
        folder = call.project.worktree.relative_to(top) if call.project.worktree.is_relative_to(top) else ""
        # The runner reads both streams, and stdout may be JSON.
        for annotation in _annotations(checked, f"{folder}/".removeprefix("./").lstrip("/")):
            output.ci_command(annotation, sys.stderr if call.as_json else sys.stdout)
    if not checked.ok:
        unproven = [gate.gate for gate in checked.gates if not gate.ok]
        causes = [f"{listed(unproven)} did not pass on it"] if unproven else []
        causes += [f"it has {counted(len(checked.findings), 'finding')}"] if checked.findings else []
        how = "`batonlog accept ID --reason TEXT`" + (
            " or a commit trailer `Accept-Finding: ID reason`" if base else ""
        )
        hint = f"undo each change and run the gate again, or accept it with {how}" if checked.findings else None
        raise Refused(f"this code may not merge: {', and '.join(causes)}", hint=hint)
    output.say("This code may merge.")


@click.command("accept", epilog=example('accept 3fa85f64 --reason "the test had the old tax rate"'))
@click.argument("finding", metavar="ID")
@click.option("--reason", metavar="TEXT", required=True, help="Why it is no problem.")
@click.option("--base", metavar="REV", help="If `check --base` found it, the same base.")
@takes("actor")
def accept_command(call: Call, finding: str, reason: str, base: str | None) -> None:
    """Accept a finding, so that it no longer fails `check` or `audit --fail-on`.

    The ID is the one that those commands print. The finding stays in the audit, with who accepted it and why.
    """
    call.show_recorded(call.writer.accept(finding, reason, base))


def _lines(checked: MergeCheck) -> list[str]:
    lines = []
    for gate in checked.gates:
        lines.append(f"{'ok' if gate.ok else 'no'}  {gate.gate} {one_line(gate.message)}")
        lines += [f"      run: {gate.command}"] if gate.command else []
    for found in checked.findings:
        lines.append(f"no  {found.finding} {found.id}: {found.message}")
        lines += [f"      {detail}" for detail in evidence_of(found.details)]
    for found in checked.accepted:
        lines += [f"ok  {found.finding} {found.id}: {found.message}", f"      {found.accepted}"]
    return lines


def _annotations(checked: MergeCheck, folder: str) -> list[str]:
    """GitHub's workflow commands."""

    def command(level: str, text: str, **properties: object) -> str:
        given = (f"{name}={_escaped(str(value), ':,')}" for name, value in properties.items() if value)
        return f"::{level} {','.join(given)}::{_escaped(text)}"

    lines = [
        command("error", f"{gate.gate} {gate.message}", title="batonlog check") for gate in checked.gates if not gate.ok
    ]
    for found in (*checked.findings, *checked.accepted):
        last = str(found.accepted or f"To accept it, add the commit trailer: Accept-Finding: {found.id} REASON")
        text, title = "\n".join([found.message, *evidence_of(found.details), last]), f"{found.finding} {found.id}"
        level, file = "notice" if found.accepted else "error", found.path and folder + found.path
        lines.append(command(level, text, file=file, line=found.line, title=title))
    return lines


def _escaped(text: str, signs: str = "") -> str:
    return text.translate({ord(sign): f"%{ord(sign):02X}" for sign in f"%\r\n{signs}"})
