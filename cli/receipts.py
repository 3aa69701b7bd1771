"""What a write prints."""

from batonlog.app.writes.recording import Receipt
from batonlog.cli import output
from batonlog.projections.entries import describe, entry_json


def receipt_json(receipt: Receipt) -> dict[str, object]:
    return {
        "run": receipt.run,
        "task": receipt.task,
        "recorded": len(receipt.entries),
        "repeated": receipt.repeated,
        "position": receipt.entries[-1].position if receipt.entries else None,
        "events": [entry_json(entry) for entry in receipt.entries],
    }


def show_receipt(receipt: Receipt, *, as_json: bool) -> None:
    if as_json:
        output.as_json(receipt_json(receipt))
    elif not receipt.entries:
        output.say("Already recorded under this key." if receipt.repeated else "Nothing new to record.")
    else:
        for entry in receipt.entries:
            output.say(f"#{entry.position} {entry.task or entry.run}: {describe(entry.event)}")
