"""Commands that record what a task did, or take it back."""

import click

from batonlog.cli.calls import WRITE, Call, example, takes
from batonlog.domain import limits
from batonlog.domain.wording import counted


@click.command("batch", epilog=example("batch Header Footer Sidebar", "batch --results scores.json --key batch-3"))
@click.argument("names", metavar="[ITEM]...", nargs=-1)
@click.option(
    "--results",
    metavar="FILE|-",
    help='Items with their results, as a JSON array or JSON Lines: [{"name": "Menu", "score": 97}].',
)
@takes(*WRITE)
def batch_command(call: Call, names: tuple[str, ...], results: str | None) -> None:
    """Record that some of a task's items are done, so that `resume` starts after them."""
    scored = []
    if results:
        from batonlog.formats.items import read_results

        source = call.read(results)
        scored = read_results(source.text, place=source.place)
    described = {item.name for item in scored}
    call.show_recorded(call.writer.complete_batch([*(name for name in names if name not in described), *scored]))


@click.command("handoff", epilog=example('handoff --notes "Two icons are missing" --next "Export the icons" --to 005'))
@click.option("--notes", metavar="TEXT", help="What the next agent should know.")
@click.option("--next", "next_steps", metavar="TEXT", multiple=True, help="A next step.")
@click.option("--to", "recipient", metavar="TASK", help="The task that it is meant for.")
@takes(*WRITE)
def handoff_command(call: Call, notes: str | None, next_steps: tuple[str, ...], recipient: str | None) -> None:
    """Leave notes and next steps for whoever carries on."""
    call.show_recorded(call.writer.hand_off(notes, next_steps, recipient))


@click.command("note", epilog=example('note "Keep SQLite until there is a second machine" --kind decision'))
@click.argument("text")
@click.option(
    "--kind", type=click.Choice(["note", "decision", "deviation", "blocker"]), default="note", help="What it is."
)
@takes(*WRITE)
def note_command(call: Call, text: str, kind: str) -> None:
    """Record a decision, a deviation, a blocker or a plain note."""
    call.show_recorded(call.writer.note(text, kind))


@click.command("record", epilog=example("record events.jsonl"))
@click.argument("file", metavar="[FILE|-]", default="-")
@takes(*WRITE)
def record_command(call: Call, file: str) -> None:
    """Record many events from JSON Lines, all or none.

    Each line is {"type": …, "run": …, "task": …, "data": {…}}, and obeys the same rules as the commands.
    `batonlog schema record` prints the schema.
    """
    source = call.read(file, limit=limits.RECORD_BYTES)
    with call.progress("Recording"):
        totals = call.writer.record_lines(*source)
    repeats = f"; {counted(totals.repeated_lines, 'line')} had been recorded already" if totals.repeated_lines else ""
    call.show(totals._asdict(), "", empty=f"Recorded {counted(totals.recorded, 'event')}{repeats}.")


@click.command("retract", epilog=example('retract 42 --reason "recorded for the wrong task"'))
@click.argument("position", type=click.IntRange(min=1))
@click.option("--reason", metavar="TEXT", required=True, help="Why it should not count.")
@takes("key", "actor")
def retract_command(call: Call, position: int, reason: str) -> None:
    """Take back an event that was recorded by mistake. It stays in the log, but no longer counts.

    POSITION is the event's number, as `batonlog log` shows it.
    """
    call.show_recorded(call.writer.retract(position, reason))
