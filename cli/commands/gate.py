"""Commands for quality gates."""

import shutil
import sys
from datetime import timedelta
from functools import partial
from typing import Any, TextIO, get_args

import click

from batonlog.cli import output
from batonlog.cli.calls import WRITE, Call, example, takes
from batonlog.cli.parameters import AGE, NUMBER, TakesLists
from batonlog.domain.errors import BadInput
from batonlog.domain.events import Entry, Event, GateEvaluated
from batonlog.domain.values import GateStatus

_USAGE = "put `--` between the gate's name and the command: `batonlog gate run tests -- pytest -q`"
_item = click.option("--item", metavar="NAME", help="The item that it is about, if not the whole task.")
_phase = click.option("--phase", metavar="P", help="The phase that it is about, if not a task.")
_from = click.option(
    "--from",
    "reports",
    metavar="REPORT",
    multiple=True,
    help="Read the result from a JUnit, SARIF or axe report: a file or a glob.",
)


class _WrapsACommand(TakesLists):
    """Tells a forgotten `--` or gate name from a command that fails."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = list(args)
        try:
            rest = super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if "--" in given or error.possibilities:
                raise
            raise BadInput(
                f"there is no option {error.option_name}", hint=f"if it is the command's, {_USAGE}"
            ) from None
        except click.MissingParameter:
            raise BadInput("the gate has no name", hint=_USAGE) from None
        if ctx.resilient_parsing or not ctx.params["words"]:
            return rest
        gate, words = ctx.params["gate"], ctx.params["words"]
        is_after_dashes = "--" in given and len(given) - given.index("--") - 1 > len(words)
        # In `npm test`, the second word is a program too.
        is_argument = words[0] == "test" != gate or (is_after_dashes and not shutil.which(words[0]))
        is_program = shutil.which(gate) or words[0].startswith("-")
        if is_argument and is_program and (is_after_dashes or "--" not in given):
            raise BadInput(f"the gate has no name: {gate} begins the command", hint=_USAGE)
        if is_after_dashes and shutil.which(gate):
            output.say(f"Warning: {gate} is taken for the gate's name, and {words[0]} is run; {_USAGE}")
        return rest


@click.group("gate")
def gate_command() -> None:
    """Run, record and waive gates. A gate is a named check, such as the tests or a linter."""


@gate_command.command(
    cls=_WrapsACommand,
    epilog=example("gate run tests --from junit.xml --timeout 10m -- pytest --junitxml=junit.xml", "gate run tests"),
)
@click.argument("gate")
@click.argument("words", metavar="[-- COMMAND...]", nargs=-1, type=click.UNPROCESSED)
@_from
@click.option(
    "--timeout", metavar="DURATION", type=AGE, help="End it after this long, such as 90s or 10m, and exit 124."
)
@_item
@_phase
@takes(*WRITE)
def run(call: Call, words: tuple[str, ...], reports: tuple[str, ...], timeout: timedelta | None, **fields: Any) -> None:
    """Run a command, and record the result that batonlog saw.

    It passes the command's output through, and exits as the command did. Without a command, it runs the one that
    batonlog.toml gives for the gate.
    """
    sinks = (partial(_relay, sys.stderr if call.as_json else sys.stdout), partial(_relay, sys.stderr))
    recorded, exit_status, refusals, _ = call.writer.run_gate(words, reports, timeout, sinks, **fields)
    call.show_recorded(recorded, exit_status=exit_status)
    if refusals and not exit_status:
        raise refusals[0]
    _say_why([recorded.earlier] if recorded.earlier else recorded.entries)
    click.get_current_context().exit(exit_status)


@gate_command.command(
    cls=TakesLists,
    epilog=example("gate record tests --from junit.xml", "gate record responsive --passed 375px --failed 1440px"),
)
@click.argument("gate")
@_from
@click.option(
    "--status",
    type=click.Choice(get_args(GateStatus), case_sensitive=False),
    help="The result. It overrides --score and the checks, but cannot improve on --from.",
)
@click.option("--score", type=NUMBER, help="From 0 to 100.")
@_item
@_phase
@click.option("--duration-ms", type=NUMBER, help="How long it took.")
@click.option("--passed", metavar="CHECK", multiple=True, help="A check that passed.")
@click.option("--failed", metavar="CHECK", multiple=True, help="A check that failed.")
@click.option(
    "--match",
    "matches",
    metavar="PCT",
    type=NUMBER,
    multiple=True,
    help="For the gate `visual`: how well each iteration matched the design.",
)
@click.option("--aborted", is_flag=True, help="For the gate `visual`: the user stopped the iterations early.")
@takes(*WRITE)
def record(call: Call, **fields: Any) -> None:
    """Record a result that you state, or that a report gives.

    batonlog did not see it happen, so it does not satisfy `batonlog check`. Exits 0 whatever the status.
    """
    recorded = call.writer.record_gate(**fields)
    call.show_recorded(recorded)
    if fields["reports"]:
        _say_why(recorded.entries, claimed=fields["status"])


@gate_command.command(epilog=example('gate waive visual --reason "the mock-up is out of date"'))
@click.argument("gate")
@click.option("--reason", metavar="TEXT", required=True, help="Why work may go on without it.")
@_item
@_phase
@takes(*WRITE)
def waive(call: Call, **fields: Any) -> None:
    """Let work go on although a gate has not passed. It then counts as WARN."""
    call.show_recorded(call.writer.waive_gate(**fields))


def _say_why(entries: list[Entry[Event]], claimed: GateStatus | None = None) -> None:
    for event in (entry.event for entry in entries):
        if isinstance(event, GateEvaluated) and not event.halted_by:
            if event.message:
                output.say(f"{event.gate} is {event.status}: {event.message}")
            if claimed not in (None, event.status):
                output.say(f"Warning: --status {claimed} does not overrule the report; `batonlog gate waive` can")


def _relay(stream: TextIO, chunk: bytes) -> None:
    """A reader that goes away, as `head` does, must not cost the result."""
    try:
        stream.buffer.write(chunk)
        stream.buffer.flush()
    except OSError:
        output.discard(stream)
