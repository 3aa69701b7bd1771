import click

from batonlog.cli.calls import WRITE, Call, example, takes
from batonlog.domain.commands import Record
from batonlog.domain.errors import BadInput
from batonlog.domain.events import HandoffRecorded


@click.command("handoff", epilog=example('handoff --notes "Two icons are missing" --next "Export the icons" --to 005'))
@click.option("--notes", metavar="TEXT", help="What the next agent should know.")
@click.option("--next", "next_steps", metavar="TEXT", multiple=True, help="A next step.")
@click.option("--to", "recipient", metavar="TASK", help="The task that it is meant for.")
@takes(*WRITE)
def command(call: Call, notes: str | None, next_steps: tuple[str, ...], recipient: str | None) -> None:
    """Leave notes and next steps for whoever carries on."""
    if not (notes or next_steps):
        raise BadInput("a handoff needs something to hand over", hint="give --notes or --next")
    call.record(Record(HandoffRecorded.parse({"notes": notes, "next_steps": next_steps, "recipient": recipient})))
