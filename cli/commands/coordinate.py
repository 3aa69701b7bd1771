"""Commands for agents that work side by side, or one after another."""

import click

from batonlog.cli import output
from batonlog.cli.calls import AT, WRITE, Call, example, takes
from batonlog.cli.parameters import TakesLists
from batonlog.domain.wording import listed
from batonlog.projections.status import PhaseStanding, shown_status


@click.command("resume", epilog=example("resume", "resume --task 06-04 --max-chars 4000"))
@click.option("--max-chars", metavar="N", type=click.IntRange(min=200), help="Shorten the prompt to fit.")
@takes("run", "task")
def resume_command(call: Call, max_chars: int | None) -> None:
    """Print where to carry on after a crash or a pause: what is done, and what is next.

    The output is Markdown, ready to give to an agent as its prompt.
    """
    found = call.log.resume_job(call.run, call.task, may_be_new=call.ambient)
    call.show(found, found.prompt(max_chars))
    if not call.log.exists():
        output.say("There is no store yet. `batonlog import` reads GSD plans, task lists and checkpoint files.")


@click.command("ready", epilog=example("ready", "ready --retry --json"))
@click.option("--retry", is_flag=True, help="Also list failed and blocked tasks that could start again.")
@takes("run")
def ready_command(call: Call, retry: bool) -> None:
    """List the pending tasks that can start, one id a line."""
    ready, waiting = call.log.ready(call.run, retry=retry)
    call.show(ready, "\n".join(ready))
    if not ready and not call.as_json:
        reasons = listed((f"{task} ({listed(why, most=3)})" for task, why in waiting.items()), most=4)
        output.say(f"No task is ready: {reasons}." if waiting else "No task is waiting to start.")


@click.command("brief", epilog=example("brief 007", "brief 007 --at 2h --json"))
@click.argument("task_id", metavar="TASK", envvar="BATONLOG_TASK")
@AT
@takes("run")
def brief_command(call: Call, task_id: str, point: str | None) -> None:
    """Show what a task should know: the handoffs of earlier phases and of the tasks that it needs."""
    found = call.log.brief(task_id, call.run, point)
    call.show(found, found.prompt())


@click.group("conflict")
def conflict_command() -> None:
    """List, declare and resolve conflicts, where several tasks change one file."""


@conflict_command.command("list", epilog=example("conflict list --open"))
@click.option("--open", "only_open", is_flag=True, help="Leave out those that are resolved.")
@takes("run")
def list_conflicts(call: Call, only_open: bool) -> None:
    """List the files in conflict.

    Those are the files that tasks changed at the same time, and those named by `conflict declare`.
    """
    found = [vars(each) for each in call.log.conflicts(call.run) if not (only_open and each.resolution)]
    rows = found if call.as_json else [{**row, "tasks": ", ".join(row["tasks"])} for row in found]
    call.show_rows(rows, ("file", "tasks", "status", "resolution"), empty=f"No {'open ' * only_open}conflicts.")


@conflict_command.command(cls=TakesLists, epilog=example("conflict declare src/config.py --task 002 --with 004"))
@click.argument("file")
@click.option("--with", "others", metavar="TASK", multiple=True, required=True, help="Another task that it concerns.")
@takes(*WRITE)
def declare(call: Call, file: str, others: tuple[str, ...]) -> None:
    """Say that a task is in conflict with others over a file."""
    call.show_recorded(call.writer.declare_conflict(file, others))


@conflict_command.command(epilog=example('conflict resolve src/config.py --strategy "004 rebased on 002"'))
@click.argument("file")
@click.option("--strategy", metavar="TEXT", required=True, help="How it was settled.")
@takes(*WRITE)
def resolve(call: Call, file: str, strategy: str) -> None:
    """Settle the open conflicts over a file."""
    call.show_recorded(call.writer.resolve_conflict(file, strategy))


@click.group("phase")
def phase_command() -> None:
    """Show and close phases, the groups of tasks that a run goes through in order."""


@phase_command.command(epilog=example("phase show 2"))
@click.argument("name", metavar="P")
@takes("run")
def show(call: Call, name: str) -> None:
    """Show a phase's tasks, and what it needs before it can close."""
    phase = call.log.phase(name, call.run)
    if call.as_json:
        output.as_json(phase)
        return
    output.text(_headline(phase))
    if phase.tasks:
        rows = [(t.task, t.agent, shown_status(t), t.attempt or None, t.verdict) for t in phase.tasks]
        output.table(("task", "agent", "status", "attempt", "verdict"), rows)
    for criterion in phase.criteria:
        detail = f" ({criterion.detail})" if criterion.detail else ""
        output.text(f"{criterion.outcome}: {criterion.name}{detail}")


@phase_command.command(
    cls=TakesLists,
    epilog=example("phase close 2", 'phase close 3 --waive test_coverage_pct --reason "the old importer goes next"'),
)
@click.argument("name", metavar="P")
@click.option(
    "--waive",
    metavar="CRITERION",
    multiple=True,
    help="Close without meeting this: `tasks`, `gates`, `conflicts` or a metric's name.",
)
@click.option("--reason", metavar="TEXT", help="Why they are waived.")
@takes("run", "key", "actor")
def close(call: Call, name: str, waive: tuple[str, ...], reason: str | None) -> None:
    """Close a phase, so that the next can start. Its criteria must be met or waived."""
    call.show_recorded(call.writer.close_phase(name, waive, reason))


def _headline(phase: PhaseStanding) -> str:
    title = f" ({phase.title})" if phase.title else ""
    remark = ", and can close" if phase.can_close else f": {phase.reason}" if phase.reason else ""
    return f"Phase {phase.phase}{title} of run {phase.run} is {'closed' if phase.closed else 'open'}{remark}."
