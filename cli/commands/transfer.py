"""Commands that bring work into the log, and take it out."""

import shutil
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from batonlog.cli import output
from batonlog.cli.calls import PERIOD, Call, example, takes
from batonlog.domain.agents import AGENTS
from batonlog.domain.errors import BadInput
from batonlog.domain.wording import counted
from batonlog.projections.import_outcome import FileOutcome, Imported

_RECORDED = ("new", "changed", "moved", "deleted")
_MOST_LISTED = 10
_NOUNS = {
    "planning-plan": ("plan", "plans"),
    "planning-summary": ("summary", "summaries"),
    "planning-verification": ("verification", "verifications"),
    "planning-uat": ("acceptance test", "acceptance tests"),
    "planning-handoff": ("handoff", "handoffs"),
    "planning-roadmap": ("roadmap", "roadmaps"),
    "planning-state": ("state file", "state files"),
    "planning-requirements": ("list of requirements", "lists of requirements"),
    "planning-audit": ("milestone audit", "milestone audits"),
    "task-list": ("task list", "task lists"),
    "consolidation": ("consolidation", "consolidations"),
    "bundle": ("bundle", "bundles"),
    **{f"{name}-transcript": (f"{each.title} session", f"{each.title} sessions") for name, each in AGENTS.items()},
    **{f"{name}-subagent": ("subagent", "subagents") for name in AGENTS},
}


@click.command(
    "import", epilog=example("import", "import --sessions", "import --history .qa", "import ../shop --store audit")
)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@click.option("--sessions", is_flag=True, help="Import this project's sessions of Claude Code, Codex and Gemini CLI.")
@click.option("--history", is_flag=True, help="Also import every version that git holds, deleted files too.")
@click.option("--dry-run", is_flag=True, help="Say what would be recorded, and record nothing.")
@takes("key", "actor")
def import_command(call: Call, paths: tuple[str, ...], sessions: bool, history: bool, dry_run: bool) -> None:
    """Read existing work into the log: GSD plans, task lists, checkpoint files, agents' sessions and bundles.

    With no PATH, it reads .planning/ and .continue-here.md (GSD), the tasks.md files of Spec Kit, Kiro and OpenSpec,
    and the checkpoint files in .qa/ and progress/. In git, it matches each GSD plan and task list to its commits.
    For agents' sessions, give --sessions. A bundle is a file from `batonlog export`.

    It records only what is new, so it is safe to repeat, and --key is ignored. Another project's files get runs of
    their own, and are not copied into this project. If a file cannot be read, it names that file, imports the rest
    and exits 2.
    """
    with call.progress("Importing"):
        outcome = call.log.import_files(paths, history=history, dry_run=dry_run, sessions=sessions)
    call.show(outcome, "\n".join(_account(outcome)))
    if sessions and not (paths or outcome.files):
        output.say("No agent has a session of this project on record. `batonlog import FILE` reads one from elsewhere.")
    elif outcome.skipped == len(outcome.files) and (paths or not sessions):
        output.say(f"Nothing to import in {', '.join(paths) or '.planning, specs, .kiro, openspec, .qa or progress'}.")
    if not (paths or sessions) and (outcome.skipped == len(outcome.files) or call.log.may_have_transcripts()):
        output.say("`batonlog import --sessions` reads the transcripts of this project's agents.")
    elif outcome.recorded and not dry_run and any((file.format or "").endswith("transcript") for file in outcome.files):
        output.say("`batonlog audit` shows what should worry you, and `batonlog stats` what was run and spent.")
    if outcome.errors:
        click.get_current_context().exit(BadInput.exit_status)


def _account(outcome: Imported) -> Iterator[str]:
    read = [file for file in outcome.files if file.result in (*_RECORDED, "unchanged")]
    recorded = [file for file in read if file.result in _RECORDED]
    if not read:
        return
    yield f"Read {_kinds(read) or 'no files'}."
    if len(recorded) <= _MOST_LISTED:
        yield from (f"  {file.result:8}{file}" for file in recorded)
    if not outcome.recorded:
        yield "Nothing is new."
        return
    results = ", ".join(counted(n, f"{result} file") for result, n in Counter(file.result for file in read).items())
    runs = list(dict.fromkeys(file.run for file in recorded if file.run))
    where = f" in run{'s' if len(runs) > 1 else ''} {', '.join(runs)}" if runs else ""
    where = f" in {len(runs):,} runs" if len(runs) > _MOST_LISTED else where
    if outcome.commits:
        yield f"Matched {counted(outcome.commits, 'commit')} to their tasks."
    verb = "Would record" if outcome.dry_run else "Recorded"
    yield f"{verb} {counted(outcome.recorded, 'event')}{where} ({results})."


def _kinds(files: list[FileOutcome]) -> str:
    """A file counts once, however many versions and places it has had."""
    formats: dict[str, str] = {}
    for file in files:
        formats.pop(file.moved_from or "", None)
        if file.result != "deleted":
            formats[file.path] = file.format or ""
    nouns = Counter(_NOUNS.get(format, ("checkpoint file", "checkpoint files")) for format in formats.values())
    return ", ".join(counted(number, *noun) for noun, number in nouns.items())


@click.command(
    "export",
    epilog=example(
        "export --run latest --out run.bundle",
        "export --format parquet --out views/",
        "export --format cloudevents --out events.jsonl",
    ),
)
@click.option(
    "--format",
    "chosen",
    type=click.Choice(["bundle", "cloudevents", "parquet", "duckdb"], case_sensitive=False),
    help="By default a bundle, the file that `import` and `verify` read, unless --out ends in .parquet or .duckdb.",
)
@click.option(
    "--out",
    required=True,
    metavar="PATH",
    type=click.Path(path_type=Path),
    help="A file, or - for stdout. For Parquet, a folder. CloudEvents come one a line, or as an array in a .json file.",
)
@click.option(
    "--run",
    metavar="ID",
    multiple=True,
    help="Only this run: an id, `latest` or `previous`. A bundle takes several. BATONLOG_RUN is ignored.",
)
@PERIOD
@takes()
def export_command(call: Call, chosen: Any, out: Path, run: tuple[str, ...], **period: str | None) -> None:
    """Write out the log, or some runs, for another store or tool."""
    # Not BATONLOG_RUN, since a backup must not quietly shrink to one run.
    call.run = ",".join(filter(None, run)) or None
    with _tidying_when_stopped():
        if str(out) == "-":
            _to_stdout(call, chosen, **period)
            return
        with call.progress("Exporting"):
            done = call.log.export(out, format=chosen, run=call.run, **period)
    call.show(done, "", empty=f"Exported {counted(done.events, 'event')} to {out} ({done.format})")


@contextmanager
def _tidying_when_stopped() -> Iterator[None]:
    """SIGTERM ends Python on the spot, which would leave drafts and temporary copies of the log behind."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _to_stdout(call: Call, format: Any, **period: str | None) -> None:
    if call.as_json or format in ("parquet", "duckdb") or sys.stdout.isatty():
        raise BadInput("--out - pipes a bundle or CloudEvents to a program, without --json", hint="name a file")
    with TemporaryDirectory(prefix="batonlog-") as folder:
        call.log.export(path := Path(folder, "export"), format=format, run=call.run, **period)
        with path.open("rb") as file:
            try:
                shutil.copyfileobj(file, sys.stdout.buffer)
                sys.stdout.buffer.flush()
            except OSError as error:
                output.stop_writing(error)
