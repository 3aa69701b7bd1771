"""Commands that prove the log, and erase secrets from it."""

from pathlib import Path

import click

from batonlog.cli import output
from batonlog.cli.calls import Call, example, takes
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.wording import counted, listed
from batonlog.project.saving import saving

_UNSEALED = (
    "Without a seal, this cannot prove that the tail was not cut or the whole log rewritten. "
    "Keep the output of `batonlog seal` elsewhere, and give it to --head."
)
_OTHER_LOG = "ask for a new seal and a whole export of the store that it was made from"
_RESTORE = "keep a copy of the store, and restore it from a backup or bundle"
_REDACTED = (
    "Anything in a redacted event but its header may have been replaced: not only text, but declared gates, "
    "--force, or what a retraction names. Ask for a new seal."
)
_UNSIGNED = "The signature was not checked, so anybody could have made this file. Give its signer's --public-key."


@click.command(
    "verify",
    epilog=example(
        "verify",
        "verify --head release.seal",
        "verify ci.bundle --head ci.seal --public-key team.pub",
        "verify --proof tests.json --public-key team.pub",
    ),
)
@click.argument("bundle", metavar="[BUNDLE]", required=False, type=click.Path(readable=False, path_type=Path))
@click.option("--head", metavar="FILE", help="A file from `seal`: check that the log has only grown since.")
@click.option("--proof", metavar="FILE", help="A receipt from `prove`: check it, without any store.")
@click.option("--public-key", metavar="KEY", help="The key that must have signed it, or a file that holds the key.")
@takes()
def verify_command(
    call: Call, bundle: Path | None, head: str | None, proof: str | None, public_key: str | None
) -> None:
    """Check that no event was changed, removed, moved or inserted.

    With a BUNDLE, a file from `batonlog export`, it checks that and leaves your own store alone.
    """
    if bundle is not None and proof is not None:
        raise BadInput("a receipt is checked without a bundle", hint="give one at a time")
    if head is not None and proof is not None:
        raise BadInput("--head checks the log and --proof checks a receipt", hint="give one at a time")
    if proof is not None:
        _verify_receipt(call, proof, public_key)
        return
    found = call.log.verify(bundle, head=head, public_key=public_key)
    if not found.ok:
        is_checked = found.size is not None
        call.show(found, "\n".join(map(str, found.problems)) if is_checked else "")
        failure = Refused(
            f"the {'bundle' if bundle else 'log'} does not verify", hint=_OTHER_LOG if bundle else _RESTORE
        )
        raise failure if is_checked else Refused(found.problems[0].message)
    size, sealed, by = found.size or 0, found.sealed_size, _by(found.signed_by)
    redacted = f" ({found.redacted:,} redacted)" if found.redacted else ""
    lines = [f"Verified {counted(size, 'event')}{redacted}, root {found.root}"]
    if sealed == size:
        lines.append(f"The seal covers the whole log{by}")
    elif sealed is not None:
        lines.append(f"The log has only grown since the seal of {counted(sealed, 'event')}{by}")
    call.show(found, "\n".join(lines))
    if sealed not in (None, size):
        output.say(
            f"What follows position {sealed} is not sealed, and can change any verdict. "
            f"`batonlog report --at {sealed}` leaves it out."
        )
    if redactions := found.redactions_since_seal:
        output.say(f"Warning: there is a redaction after the seal, at position {listed(redactions)}. {_REDACTED}")
    if found.signed_by is None:
        output.say(_UNSEALED if sealed is None else _UNSIGNED)


def _verify_receipt(call: Call, proof: str, key: str | None) -> None:
    try:
        position, header, body, (_, head, signer) = call.log.check_receipt(proof, key)
    except Refused as refusal:
        call.show({"ok": False, "problems": [{"position": None, "message": str(refusal)}]}, "")
        raise
    signed_by = str(signer) if signer else None
    event = {"header": header.model_dump(), "body": body}
    subject = f"run {header.run}" + (f", task {header.task}" if header.task else "")
    outcome = ", ".join(f"{name} {value}" for name, value in header.outcome.items() if name != "items")
    lines = [
        f"Verified position {position} of a log of {counted(head.size, 'event')}{_by(signed_by)}",
        f"{header.type} in {subject}, by {header.actor} at {header.recorded_at}" + (f": {outcome}" if outcome else ""),
        *([] if body else ["The receipt holds the event's header alone, and proves nothing about its body."]),
    ]
    data = {"ok": True, "position": position, "event": event, "problems": []}
    call.show({**data, "sealed_size": head.size, "signed_by": signed_by}, "\n".join(lines))
    if signer is None:
        output.say(_UNSIGNED)


def _by(public_key: str | None) -> str:
    return f", signed by {public_key.partition('+')[0]}" if public_key else ""


@click.command("seal", epilog=example("seal --out release.seal"))
@click.option(
    "--out", metavar="FILE", type=click.Path(path_type=Path), help="A file, or - for stdout, which is the default."
)
@takes()
def seal_command(call: Call, out: Path | None) -> None:
    """Sign the log as it stands, so that `verify --head` can catch any later rewrite."""
    note, checkpoint, signer = call.log.seal()
    to_file = out is not None and str(out) != "-"
    if out and to_file:
        with saving(out) as stream:
            stream.write(str(note).encode())
    data = {"public_key": str(signer), "size": checkpoint.size, "root": checkpoint.root.hex(), "seal": str(note)}
    sealed = f"Sealed {counted(checkpoint.size, 'event')} in {out}\nPublic key: {signer}"
    call.show(data, "" if to_file else str(note), empty=sealed)


@click.command("prove", epilog=example("prove 42 --out tests.json"))
@click.argument("position", type=click.IntRange(min=1))
@click.option("--out", metavar="FILE", type=click.Path(path_type=Path), required=True, help="A file, or - for stdout.")
@takes()
def prove_command(call: Call, position: int, out: Path) -> None:
    """Write a receipt for one event, which `verify --proof` checks without the log.

    POSITION is the event's number, as `batonlog log` shows it.
    """
    receipt, (_, checkpoint, signer) = call.log.prove(position)
    if str(out) == "-":
        output.text(receipt)  # It is JSON, with or without --json.
        return
    with saving(out) as stream:
        stream.write(receipt.encode())
    data = {"position": position, "public_key": str(signer), "size": checkpoint.size, "root": checkpoint.root.hex()}
    call.show(data, "", empty=f"Wrote the receipt for position {position} to {out}\nPublic key: {signer}")


@click.command("redact", epilog=example('redact --text-from /tmp/leaked.txt --reason "staging password"'))
@click.option(
    "--text-from", metavar="FILE|-", required=True, help="The text to erase. A file keeps it out of shell history."
)
@click.option("--reason", metavar="TEXT", required=True, help="Why, for the record. It must not hold the text.")
@takes("key", "actor")
def redact_command(call: Call, text_from: str, reason: str) -> None:
    """Erase a secret from the log and from every file made from it."""
    positions, ids, files = call.log.redact(call.read(text_from).text, reason, call.key)
    summary = f"Erased it from {counted(len(positions), 'event')}, at position {listed(positions)}"
    call.show(
        {"redacted": len(positions), "positions": positions, "ids": [each._asdict() for each in ids], "files": files},
        summary if positions else "",
        empty="No event's body holds that text",
    )
    for kind, name in ids:
        output.say(f"Warning: it is still in the {kind} id {name}, and an id can never be erased")
    for name in files:
        output.say(f"Warning: it is still in {name}, which is yours to edit or delete")
    if positions:
        output.say("Git history, and bundles, receipts or exports made earlier, may still hold it: change the secret.")
    if positions and call.project.url:
        output.say("So may the server's write-ahead log and backups, and other machines until their next command.")
