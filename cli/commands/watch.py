"""Commands that show how runs stand, and how they went."""

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

import click

from batonlog.cli import output
from batonlog.cli.calls import AT, Call, example, takes
from batonlog.cli.parameters import TakesLists
from batonlog.domain.errors import BadInput, Refused
from batonlog.formats.settings import read_settings
from batonlog.projections.describing import Logged, describe, entry_json
from batonlog.projections.diff import Diff, in_brief, is_same, verdicts_in_words
from batonlog.projections.replay import Replay, Step, changes_in_words
from batonlog.projections.status import Status, TaskStanding, headline, shown_status
from batonlog.projections.subjects import Subject

_FAILING = {"warn": ("WARN", "FAIL"), "fail": ("FAIL",)}
_COLUMNS = ("task", "phase", "status", "attempt", "items", "verdict", "score", "gates")
_BAR_WIDTH = 12
_MOST_TESTS = 20


@click.command("status", epilog=example("status", "status previous --at 2h", "status --watch --fail-on fail"))
@click.argument("run_id", metavar="[RUN]", required=False)
@AT
@click.option("--watch", is_flag=True, help="Show each change until the run ends. With --json, one line a change.")
@click.option(
    "--fail-on",
    type=click.Choice(list(_FAILING), case_sensitive=False),
    help="Exit 1 at this verdict or worse. A run with no verdict passes.",
)
@takes("run")
def status_command(call: Call, run_id: str | None, point: str | None, watch: bool, fail_on: str | None) -> None:
    """Show where a run stands: its verdict so far, and each task's progress and gates."""
    call.take("run", run_id)
    if watch and point:
        raise BadInput("--watch follows the present, so it cannot go with --at")
    statuses = call.log.statuses(call.run) if watch else [call.log.status(call.run, at=point)]
    for status in statuses:
        if call.as_json:
            is_read = output.as_json(status, indent=None if watch else 2)
        else:
            if watch:
                click.clear()
            is_read = _show(status, call.doubt(status.run, status.verdict, status.position if point else None))
        if not (is_read or fail_on):
            return
    if fail_on and status.verdict in _FAILING[fail_on]:
        raise Refused(f"run {status.run} is {status.verdict}", hint="`batonlog report` says why")


def _show(status: Status, doubt: str | None) -> bool:
    """False if the reader has gone away."""
    is_read = output.text(headline(status, doubt))
    if status.tasks:
        rows = [_cells(task) for task in status.tasks]
        columns = _columns(rows)
        is_read &= output.table(columns, ([row[column] for column in columns] for row in rows))
    for phase in status.phases:
        if unpassed := [f"{gate} {word}" for gate, word in phase.gates.items() if word != "PASS"]:
            is_read &= output.text(f"Phase {phase.phase}: {', '.join(unpassed)}")
    return is_read


def _columns(rows: list[dict[str, Any]]) -> list[str]:
    """A script counts on every column, and a person has no use for an empty one."""
    if not sys.stdout.isatty():
        return list(_COLUMNS)
    return [column for column in _COLUMNS if any(row[column] not in (None, "") for row in rows)]


def _cells(task: TaskStanding) -> dict[str, Any]:
    gates = {**task.gates, **dict.fromkeys(task.gates_pending, "pending")}
    return {
        **vars(task),
        "status": shown_status(task),
        "attempt": task.attempt or None,
        "items": _progress(task),
        "gates": ", ".join(f"{gate} {word}" for gate, word in gates.items()),
    }


def _progress(task: TaskStanding) -> str:
    done, total = task.done, task.total
    if not total:
        return str(done or "")
    if task.status != "in_progress" or not sys.stdout.isatty():
        return f"{done}/{total}"
    filled = _BAR_WIDTH * done // total
    return f"{'█' * filled}{'░' * (_BAR_WIDTH - filled)} {done}/{total}"


@click.command("log", cls=TakesLists, epilog=example("log --task check --type gate", "log --since 2h --follow"))
@click.option("--task", metavar="ID", help="Only this task's events.")
@click.option("--type", "types", metavar="TYPE", multiple=True, help="Only this type: `gate.waived`, or just `gate`.")
@click.option("--since", metavar="POINT", help="Only after an event's number, an ISO time or an age such as 2h.")
@click.option("--all", "all_runs", is_flag=True, help="Every run, not only the one written to last.")
@click.option("--follow", is_flag=True, help="Go on printing the new events of every run. With --json, one a line.")
@takes("run")
def log_command(call: Call, all_runs: bool, follow: bool, **filters: Any) -> None:
    """List what happened, oldest first."""
    if follow:
        for logged in call.log.follow(run=call.run, **filters):
            if call.as_json:
                is_read = output.as_json(_event_json(logged), indent=None)
            else:
                is_read = output.text("\t".join(_event_cells(logged, with_run=True).values()))
            if not is_read:
                return
    found = call.log.events(run=call.run, all_runs=all_runs, **filters)
    rows = [_event_json(logged) if call.as_json else _event_cells(logged, with_run=all_runs) for logged in found]
    call.show_rows(rows, list(rows[0]) if rows else (), empty="No events.")


def _event_json(logged: Logged) -> dict[str, Any]:
    return {**entry_json(logged.entry), "retracted": logged.hidden == "retracted", "hidden": logged.hidden}


def _event_cells(logged: Logged, *, with_run: bool) -> dict[str, str]:
    entry, words = logged.entry, describe(logged.entry.event)
    words = _cut(words, 200)
    return {
        "position": str(entry.position),
        "recorded": output.moment(entry.recorded_at),
        **({"run": entry.run} if with_run else {}),
        "task": entry.task or "",
        "event": f"[{logged.mark}] {words}" if logged.mark else words,
    }


def _cut(words: str, widest: int) -> str:
    return words if len(words) <= widest else f"{words[:widest]}…"


@click.command(
    "replay", cls=TakesLists, epilog=example("replay --at 2h", "replay nightly --set pass_score_threshold=98")
)
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option("--at", "point", metavar="POINT", help="Stop at an event's number, an ISO time or an age such as 2h.")
@click.option("--set", "settings", metavar="KEY=VALUE", multiple=True, help="Judge it again with this setting.")
@takes("run")
def replay_command(call: Call, run_id: str | None, point: str | None, settings: tuple[str, ...]) -> None:
    """Show how a run unfolded, or with --set, what other settings would have changed."""
    call.take("run", run_id)
    replay = call.log.replay(call.run, at=point, settings=read_settings(settings))
    if call.as_json:
        output.as_json(replay)
    elif settings:
        _show_changes(replay)
    else:
        output.table(("position", "when (UTC)", "task", "what"), map(_row, replay.steps))
        output.text(str(replay))


def _row(step: Step) -> tuple[object, ...]:
    when = step.occurred_at and step.occurred_at[:19].replace("T", " ")
    text = _cut(step.text, 160)
    return step.position, when, step.task, f"[{step.hidden}] {text}" if step.hidden else text


def _show_changes(replay: Replay) -> None:
    run, was, now = replay.run, replay.recorded_verdict, replay.verdict
    if not replay.changed:
        output.text(f"Nothing in run {run} would change.")
        return
    output.table(("what", "was", "would be"), changes_in_words(replay))
    if now:
        output.text(f"Run {run} would still be {now}." if was == now else f"Run {run} would be {now}, not {was}.")


@click.command("diff", epilog=example("diff previous latest", "diff nightly nightly-2 --json"))
@click.argument("first", metavar="BEFORE")
@click.argument("second", metavar="AFTER")
@takes()
def diff_command(call: Call, first: str, second: str) -> None:
    """Show what got better or worse from one run to another."""
    found = call.log.diff(first, second)
    if call.as_json:
        output.as_json(found)
    elif is_same(found):
        output.say(f"Runs {' and '.join(found.runs)} came out the same: {verdicts_in_words(found)[0]}.")
    else:
        output.table(("change", "what", *found.runs), _diff_rows(found))


def _diff_rows(found: Diff) -> Iterator[Sequence[object]]:
    yield ("verdict", "the run", *verdicts_in_words(found))
    yield from in_brief(found)
    for change, alike in groupby(found.tests, attrgetter("change")):
        tests = list(alike)
        for each in tests[:_MOST_TESTS]:
            yield change, f"test {each.test} in {Subject(each.task, each.item, each.gate, each.phase)}", None, None
        if len(tests) > _MOST_TESTS:
            yield change, f"and {len(tests) - _MOST_TESTS:,} more, which --json lists", None, None
    yield from (("new finding", f"{f.finding}: {f.message}", None, f.severity) for f in found.findings)
    yield from (("policy", f"{c.setting} of {c.task}" if c.task else c.setting, c.was, c.now) for c in found.policy)
