"""Commands that keep the store and its files in order."""

from datetime import timedelta
from pathlib import Path

import click

from batonlog.api.full_log import FullLog
from batonlog.cli import output
from batonlog.cli.calls import ONLY_RUN, Call, example, takes
from batonlog.cli.parameters import AGE
from batonlog.domain.errors import BadInput, Refused, StoreError
from batonlog.domain.wording import counted, listed
from batonlog.projections.schemas import SCHEMAS

_DONE = {"missing": "wrote", "changed": "replaced", "extra": "removed", "unwritable": "unwritable"}


@click.command("rebuild", epilog=example("rebuild", "rebuild --check", "rebuild --run previous --out last-night"))
@click.option("--check", is_flag=True, help="Change nothing, and exit 1 if a file differs from the log.")
@click.option(
    "--at", "point", metavar="POINT", help="As they stood at an event's number, an ISO time or an age. Needs --out."
)
@click.option("--out", metavar="DIR", type=click.Path(path_type=Path), help="Write them here, not in the project.")
@takes("run", run_help="Write this run's files; an earlier run needs --out.  [env: BATONLOG_RUN]")
def rebuild_command(call: Call, check: bool, point: str | None, out: Path | None) -> None:
    """Write the checkpoint files and their final reports again from the log."""
    with call.progress("Rebuilding"):
        outcome = call.log.rebuild(check=check, run=call.run, point=point, out=out)
    lines = [
        f"{state if check else _DONE[state]} {path}" + (f" ({reason})" if reason else "")
        for path, state, reason in outcome.differences
    ]
    call.show(
        {"files": outcome.files, "differences": [each._asdict() for each in outcome.differences]}, "\n".join(lines)
    )
    if check and outcome.differences:
        raise Refused(
            f"{counted(len(outcome.differences), 'file differs', 'files differ')} from the log",
            hint="without --check, `batonlog rebuild` puts that right",
        )
    if failed := [difference for difference in outcome.differences if difference.state == "unwritable"]:
        error = BadInput if out else StoreError
        raise error(f"cannot be written ({failed[0].reason})", place=failed[0].path, hint="fix that, and rebuild again")
    matching = f"{counted(len(outcome.files), 'file matches', 'files match')} the log"
    output.say(matching if call.log.exists() else "Nothing is recorded yet, so there is nothing to rebuild")


@click.command("validate", epilog=example("validate .qa/checkpoint-*.json progress/*.json"))
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(readable=False))
@takes()
def validate_command(call: Call, files: tuple[str, ...]) -> None:
    """Check checkpoint files against their formats, and list every problem."""
    results = FullLog.validate(files)
    call.show(
        [{"path": r.file, "format": r.format, "valid": not r.breaches, "breaches": r.breaches} for r in results],
        "\n".join(line for r in results for line in r.breaches or [f"{r.file}: a valid {r.format} checkpoint file"]),
    )
    if unread := [result.file for result in results if not result.readable]:
        raise BadInput(f"{listed(unread)} cannot be read")
    if invalid := [result for result in results if result.breaches]:
        total = sum(len(result.breaches) for result in invalid)
        raise Refused(f"{counted(total, 'problem')} in {listed(result.file for result in invalid)}")


@click.command("cleanup", epilog=example("cleanup", "cleanup --older-than 7d --unfinished --dry-run"))
@click.option(
    "--older-than",
    type=AGE,
    help="Such as 12h or 7d.  [default: 48h for checkpoint files and 24h for saved plans, unless set otherwise]",
)
@click.option("--unfinished", is_flag=True, help="Those of unfinished work too.")
@click.option("--dry-run", is_flag=True, help="Only say what would expire.")
@takes("run", "key", "actor", run_help=ONLY_RUN)
def cleanup_command(call: Call, older_than: timedelta | None, unfinished: bool, dry_run: bool) -> None:
    """Remove old checkpoint files, and stop listing old saved plans. The log keeps both."""
    expiries = call.log.cleanup(older_than, run=call.run, unfinished=unfinished, dry_run=dry_run, key=call.key)
    rows = [expiry._asdict() for expiry in expiries]
    if call.as_json:
        output.as_json({"dry_run": dry_run, "expired": rows})
        return
    call.show_rows(rows, ("run", "task", "profile", "path"), empty="Nothing to expire.")
    if expiries:
        count = counted(len(expiries), "checkpoint file or saved plan", "checkpoint files or saved plans")
        output.say(f"{'Would expire' if dry_run else 'Expired'} {count}")


@click.command("doctor", epilog=example("doctor", "doctor --json"))
@takes()
def doctor_command(call: Call) -> None:
    """Look for problems in the store, the checkpoint files and the setup, and say how to fix each."""
    checks, unusable = call.log.doctor()
    problems = [check for check in checks if check.status == "problem"]
    lines = [
        f"{check.status:8} {check.name:10} {check.message}" + (f"\n{'':20}Next: {check.next}" if check.next else "")
        for check in checks
    ]
    call.show({"ok": not problems, "checks": [check._asdict() for check in checks]}, "\n".join(lines))
    if unusable:
        raise unusable
    if problems:
        raise Refused(f"found {counted(len(problems), 'problem')}")


@click.command("schema", epilog=example("schema record"))
@click.argument("name", type=click.Choice(list(SCHEMAS)), required=False)
@takes()
def schema_command(_: Call, name: str | None) -> None:
    """Print the JSON Schema of one of batonlog's formats, or of all of them."""
    output.as_json(SCHEMAS[name]() if name else {name: build() for name, build in SCHEMAS.items()})
