import click

from batonlog.cli.calls import WRITE, Call, example, takes
from batonlog.domain.commands import Record
from batonlog.domain.events import NoteRecorded


@click.command("note", epilog=example('note "Keep SQLite until there is a second machine" --kind decision'))
@click.argument("text")
@click.option(
    "--kind", type=click.Choice(["note", "decision", "deviation", "blocker"]), default="note", help="What it is."
)
@takes(*WRITE)
def command(call: Call, text: str, kind: str) -> None:
    """Record a decision, a deviation, a blocker or a plain note."""
    call.record(Record(NoteRecorded.parse({"kind": kind, "text": text})))
