"""Commands that start and end runs and tasks."""

from typing import Any

import click

from batonlog.cli import output
from batonlog.cli.calls import WRITE, Call, example, options, takes
from batonlog.cli.parameters import TakesLists
from batonlog.domain.errors import BadInput
from batonlog.domain.events import RunFinished
from batonlog.formats.settings import read_metrics, read_settings

_AUDITED = 50


@click.group("run")
def run_command() -> None:
    """Start, finish and list runs. A run is one pass of a pipeline, and holds its tasks."""


@run_command.command(
    "start",
    cls=TakesLists,
    epilog=example(
        "run start release-2.4 --plan pipeline.toml --set pass_score_threshold=90",
        "run start nightly --next",
        "run start second-try --from latest",
    ),
)
@click.argument("run_id", metavar="[ID]", required=False)
@click.option(
    "--plan", metavar="FILE", help="A run plan: a TOML file of phases, tasks, needs, criteria and thresholds."
)
@click.option("--set", "settings", metavar="KEY=VALUE", multiple=True, help="A setting for the whole run.")
@click.option("--next", "in_series", is_flag=True, help="Carry on with the open run of this name, or start ID-2, ID-3…")
@click.option("--from", "origin", metavar="RUN", help="Start with the tasks of this run. Those that passed stay done.")
@click.option("--at", metavar="POINT", help="With --from: as it stood at an event's number, an ISO time or an age.")
@takes("run", "key", "actor", run_help="Its id, in place of the argument.  [env: BATONLOG_RUN]")
def start_run(call: Call, run_id: str | None, plan: str | None, settings: tuple[str, ...], **how: Any) -> None:
    """Start a run, and print its id."""
    call.take("run", run_id)
    if how["in_series"] and not call.run:
        raise BadInput("--next needs the run's name", hint="give it, as in `batonlog run start nightly --next`")
    recorded = call.writer.start_run(plan, read_settings(settings), **how)
    if call.as_json:
        call.show_recorded(recorded)
    else:
        output.text(recorded.run)


@run_command.command("finish", epilog=example("run finish", 'run finish --abandon "starting over with the new tokens"'))
@click.option("--abandon", metavar="REASON", help="Give the run up. Its progress stays in the log.")
@takes("run", "key", "actor")
def finish_run(call: Call, abandon: str | None) -> None:
    """Finish the open run."""
    recorded = call.writer.finish_run(abandon)
    call.show_recorded(recorded)
    ending = next((entry.event for entry in recorded.entries if isinstance(entry.event, RunFinished)), None)
    if ending and not (abandon or call.as_json) and (doubt := call.doubt(recorded.run, ending.verdict)):
        output.say(f"{doubt}. `batonlog audit --run {recorded.run}` says why.")


@run_command.command("list", epilog=example("run list"))
@takes()
def list_runs(call: Call) -> None:
    """List the runs, oldest first."""
    from batonlog.projections.diff import in_doubt

    rows = [summary._asdict() for summary in call.log.runs()]
    if not call.as_json:
        errors = call.log.audit_errors([row["run"] for row in rows[-_AUDITED:]])
        for row in rows[-_AUDITED:]:
            row["verdict"] = in_doubt(row["verdict"], errors[row["run"]]) if errors[row["run"]] else row["verdict"]
        rows = [{**row, "started_at": output.moment(row["started_at"])} for row in rows]
    call.show_rows(rows, ("run", "status", "verdict", "score", "tasks", "started_at"), empty="No runs yet.")
    if not call.as_json and len(rows) > _AUDITED:
        output.say(f"Only the last {_AUDITED} runs were audited for this list; `batonlog audit` covers all.")


_declaration_options = options(
    click.option("--phase", metavar="P", help="The phase that it belongs to."),
    click.option("--title", metavar="TEXT", help="What it is about."),
    click.option("--agent", metavar="NAME", help="Who does it."),
    click.option(
        "--profile",
        type=click.Choice(["compliance", "agent"]),
        help="Keep a checkpoint file for it: in .qa/ (compliance) or progress/ (agent).",
    ),
    click.option(
        "--item", "items", metavar="NAME", multiple=True, help="An item to work through, such as a file or a step."
    ),
    click.option("--items-from", metavar="FILE", help="Items, one a line or as a JSON array."),
    click.option("--gate", "gates", metavar="GATE", multiple=True, help="A gate that it must pass, in order."),
    click.option("--needs", metavar="TASK", multiple=True, help="A task that must be completed first."),
    click.option("--config", metavar="FILE", help="Settings from a pipeline-config.md."),
    click.option(
        "--set", "settings", metavar="KEY=VALUE", multiple=True, help="A setting, such as pass_score_threshold=90."
    ),
)
_change_options = options(
    click.option("--created", metavar="FILE", multiple=True, help="A file that it created."),
    click.option("--modified", metavar="FILE", multiple=True, help="A file that it modified."),
    click.option("--deleted", metavar="FILE", multiple=True, help="A file that it deleted."),
    click.option("--from-git", is_flag=True, help="Take the files and commits since it started from git."),
    click.option(
        "--only", metavar="PATH", multiple=True, help="With --from-git: count only this file, folder or glob."
    ),
    click.option("--metric", "metrics", metavar="KEY=VALUE", multiple=True, help="A number that it measured."),
)


@click.group("task")
def task_command() -> None:
    """Add, start and end tasks. A task is one agent's piece of work, with items to do and gates to pass."""


task_command.command_class = TakesLists


@task_command.command(epilog=example("task add 003 --profile agent --phase 2 --needs 002"))
@click.argument("task_id", metavar="ID")
@_declaration_options
@takes("run", "key", "actor")
def add(call: Call, task_id: str, **flags: Any) -> None:
    """Add a task to start later, or change one."""
    call.take("task", task_id)
    declared = _declared(call, **flags)
    call.show_recorded(call.writer.add_task(declared))


@task_command.command(epilog=example("task start check --items-from components.txt --gate lint --gate tests --resume"))
@click.argument("task_id", metavar="ID")
@_declaration_options
@click.option("--resume", is_flag=True, help="Carry on if it is in progress, and leave it if it is completed.")
@takes("run", "key", "actor")
def start(call: Call, task_id: str, resume: bool, **flags: Any) -> None:
    """Start a task, adding it if it is new. If it has ended, this begins its next attempt."""
    call.take("task", task_id)
    declared = _declared(call, **flags)
    call.show_recorded(call.writer.start_task(declared, resume=resume))


@task_command.command(
    epilog=example('task finish --from-git --notes "The cache is per process" --next "Tune its size"')
)
@click.argument("task_id", metavar="[ID]", required=False)
@_change_options
@click.option("--notes", metavar="TEXT", help="Handoff notes for whoever comes next.")
@click.option("--next", "next_steps", metavar="TEXT", multiple=True, help="A next step.")
@click.option("--force", metavar="REASON", help="Finish although items are not done or gates have no result.")
@takes(*WRITE)
def finish(call: Call, **flags: Any) -> None:
    """Complete a task. Its items and gates decide its verdict: PASS, WARN or FAIL."""
    _end(call, "completed", **flags)


@task_command.command(epilog=example('task fail 002 --reason "the migration does not apply"'))
@click.argument("task_id", metavar="[ID]", required=False)
@click.option("--reason", metavar="TEXT", required=True, help="What went wrong.")
@_change_options
@takes(*WRITE)
def fail(call: Call, **flags: Any) -> None:
    """End a task's attempt as failed."""
    _end(call, "failed", **flags)


@task_command.command(epilog=example('task block 002 --reason "waiting for the staging database"'))
@click.argument("task_id", metavar="[ID]", required=False)
@click.option("--reason", metavar="TEXT", required=True, help="What it waits for.")
@_change_options
@takes(*WRITE)
def block(call: Call, **flags: Any) -> None:
    """Mark a task as unable to go on."""
    _end(call, "blocked", **flags)


def _end(call: Call, status: Any, task_id: str | None, metrics: tuple[str, ...], **flags: Any) -> None:
    call.take("task", task_id)
    call.show_recorded(call.writer.end_task(status, metrics=read_metrics(metrics), **flags))


def _declared(call: Call, items_from: str | None, config: str | None, **flags: Any) -> dict[str, Any]:
    fields = {
        **flags,
        **{name: [part.strip() for text in flags[name] for part in text.split(",")] for name in ("needs", "gates")},
        "items": [*flags["items"], *(_names_in(call, items_from) if items_from else ())],
        "settings": read_settings(flags["settings"]),
    }
    if config:
        fields["settings"] = _with_config(call, config, fields["settings"])
    return {name: value for name, value in fields.items() if value or value == ""}


def _names_in(call: Call, file: str) -> list[str]:
    from batonlog.formats.items import read_names

    source = call.read(file)
    if names := read_names(source.text, place=source.place):
        return names
    raise BadInput("lists no items", place=source.place)


def _with_config(call: Call, file: str, typed: dict[str, Any]) -> dict[str, Any]:
    from batonlog.formats.pipeline_config import read_config

    source = call.read(file)
    config = read_config(source.text, place=source.place)
    for warning in config.warnings:
        output.say(f"Warning: {warning}")
    call.keyed_settings = config.exact | typed
    return config.settings | typed
