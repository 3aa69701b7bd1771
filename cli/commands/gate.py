from typing import Any, get_args

import click

from batonlog.cli.calls import WRITE, Call, example, takes
from batonlog.cli.parameters import NUMBER
from batonlog.domain.commands import RecordGate, WaiveGate
from batonlog.domain.events import GateWaived
from batonlog.domain.results import GateReport
from batonlog.domain.values import GateStatus

_item = click.option("--item", metavar="NAME", help="The item that it is about, if not the whole task.")
_phase = click.option("--phase", metavar="P", help="The phase that it is about, if not a task.")


@click.group("gate")
def command() -> None:
    """Run, record and waive quality gates."""


@command.command(
    epilog=example("gate record tests --from junit.xml", "gate record responsive --passed 375px --failed 1440px")
)
@click.argument("gate")
@click.option("--status", type=click.Choice(get_args(GateStatus), case_sensitive=False), help="Overrules the rest.")
@click.option("--score", type=NUMBER, help="From 0 to 100.")
@_item
@_phase
@click.option("--duration-ms", type=NUMBER, help="How long it took.")
@click.option("--passed", metavar="CHECK", multiple=True, help="A check that passed.")
@click.option("--failed", metavar="CHECK", multiple=True, help="A check that failed.")
@click.option("--match", "matches", metavar="PCT", type=NUMBER, multiple=True, help="A visual iteration's match.")
@click.option("--aborted", is_flag=True, help="The user stopped the visual loop.")
@takes(*WRITE)
def record(call: Call, passed: tuple[str, ...], failed: tuple[str, ...], **fields: Any) -> None:
    """Record how a gate came out. Exits 0 whatever the status."""
    checks = [{"name": name, "outcome": "passed"} for name in passed]
    checks += [{"name": name, "outcome": "failed"} for name in failed]
    call.record(RecordGate(GateReport.parse({**fields, "checks": checks})))


@command.command(epilog=example('gate waive visual --reason "the mock-up is out of date"'))
@click.argument("gate")
@click.option("--reason", metavar="TEXT", required=True, help="Why it may be passed over.")
@_item
@_phase
@takes(*WRITE)
def waive(call: Call, **fields: Any) -> None:
    """Let work go on past a gate. It then counts as WARN."""
    call.record(WaiveGate(GateWaived.parse(fields)))
