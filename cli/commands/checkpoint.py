"""Commands for saved plans."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

import click

from batonlog.cli import output
from batonlog.cli.calls import ONLY_RUN, Call, example, takes
from batonlog.cli.parameters import AGE
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.wording import counted, listed
from batonlog.formats.settings import read_settings
from batonlog.projections.plan_checkpoints import Checkpoint, epoch_ms

_JSON = ("--json", "--raw")
_phase = click.option("--phase", metavar="P", help="Only the saved plans of this phase.")
_plan_id = click.option("--plan-id", metavar="ID", help="Only the saved plan with this id.")


@click.group("checkpoint")
def checkpoint_command() -> None:
    """Keep saved plans: lists of steps that an agent can resume later.

    Each `create` is one save, with an id of its own. Saved plans live in the log alone. For the checkpoint files
    under .qa/ and progress/, see `batonlog task start --profile` and `batonlog rebuild`.
    """


@checkpoint_command.command(
    epilog=example(
        'checkpoint create --phase 2 --plan-id 02-01 --task "Add export" --plan "parse,write" --completed parse'
    )
)
@click.option("--phase", metavar="P", required=True, help="The phase that it belongs to.")
@click.option("--task", "title", metavar="TITLE", required=True, help="What it is about.")
@click.option("--plan-id", metavar="ID", help="Its name within the phase. Without this, the title names it.")
@click.option("--plan", metavar="A,B", multiple=True, help="Its steps, in order.")
@click.option("--completed", metavar="A,B", multiple=True, help="Steps that are done.")
@click.option("--current", metavar="STEP", help="The step at hand, if not the first that is open.")
@click.option("--key-context", metavar="TEXT", help="What whoever resumes must know.")
@click.option("--files", metavar="A,B", multiple=True, help="Files that were touched.")
@click.option("--decisions", metavar="A,B", multiple=True, help="Decisions that were made.")
@click.option("--decision", metavar="TEXT", multiple=True, help="One decision, which may hold commas.")
@click.option("--next-steps", metavar="A,B", multiple=True, help="What to do next.")
@click.option("--next", "next_step", metavar="TEXT", multiple=True, help="One next step, which may hold commas.")
@click.option("--keep", type=AGE, help="How long it stays listed once finished, such as 7d or 90d.  [default: 24h]")
@click.option("--set", "settings", metavar="KEY=VALUE", multiple=True, help="A setting for this saved plan.")
@takes("run", "key", "actor", json_flags=_JSON)
def create(call: Call, phase: str, title: str, keep: timedelta | None, settings: tuple[str, ...], **flags: Any) -> None:
    """Create a saved plan, or save its progress. Always prints JSON."""
    kept = [] if keep is None else [f"plan_retention_hours={keep / timedelta(hours=1):f}"]
    fields: dict[str, Any] = {
        **{name: (flags[name] or "").strip() or None for name in ("plan_id", "current", "key_context")},
        "phase": phase,
        "title": title.strip(),
        "plan": _split(flags["plan"]),
        "completed": _split(flags["completed"]),
        "files": _split(flags["files"]),
        "decisions": [*_split(flags["decisions"]), *filter(str.strip, flags["decision"])],
        "next_steps": [*_split(flags["next_steps"]), *filter(str.strip, flags["next_step"])],
        "settings": read_settings([*kept, *settings]),
    }
    handoff = call.log.checkpoints(call.run).create(key=call.key, **fields)
    output.as_json(
        {"checkpoint_id": handoff.position, "created_at": epoch_ms(handoff), "run": handoff.run, "task": handoff.task}
    )


@checkpoint_command.command(
    epilog=example('checkpoint search --query "slow exports" --incomplete', "checkpoint search --phase 2")
)
@click.argument("words", metavar="[QUERY]", required=False)
@click.option("--query", metavar="TEXT", help="What it was about, in any words.")
@_phase
@click.option(
    "--limit", metavar="N", type=click.IntRange(min=1), default=10, show_default=True, help="The most results to list."
)
@click.option("--incomplete", is_flag=True, help="Only those that are unfinished.")
@takes("run", json_flags=_JSON, run_help=ONLY_RUN)
def search(call: Call, words: str | None, query: str | None, phase: str | None, limit: int, incomplete: bool) -> None:
    """Find saved plans by meaning, or list those of a phase."""
    if words is not None and query is not None:
        raise BadInput("there are two queries", hint="put the whole query in quotes")
    query = words if query is None else query
    if query is None and phase is None and not incomplete:
        raise BadInput("there is nothing to search for", hint="give --query, --phase or --incomplete")
    saved, answer = call.log.checkpoints(call.run, phase), {}
    if query is None:
        found = saved.standing(incomplete=incomplete)[:limit]
    else:
        with call.progress("Indexing"):
            answer["mode"], found = saved.search(query, limit, incomplete=incomplete)
    _show_list(call, {**answer, "results": [each.as_json() for each in found]}, found)


@checkpoint_command.command(epilog=example("checkpoint latest --phase 2"))
@_phase
@_plan_id
@takes("run", json_flags=_JSON, run_help=ONLY_RUN)
def latest(call: Call, phase: str | None, plan_id: str | None) -> None:
    """Show the most recently saved plan."""
    _show_one(call, next(iter(call.log.checkpoints(call.run, phase, plan_id).standing()), None))


@checkpoint_command.command(epilog=example("checkpoint show 14"))
@click.argument("checkpoint_id", type=int)
@_phase
@_plan_id
@takes("run", json_flags=_JSON, run_help=ONLY_RUN)
def show(call: Call, checkpoint_id: int, phase: str | None, plan_id: str | None) -> None:
    """Show a saved plan as it was at one save, by that save's id."""
    _show_one(call, call.log.checkpoints(call.run, phase, plan_id).show(checkpoint_id))


@checkpoint_command.command(epilog=example("checkpoint history --phase 2 --all"))
@_phase
@_plan_id
@click.option("--all", "expired_too", is_flag=True, help="Those of expired saved plans too.")
@takes("run", json_flags=_JSON, run_help=ONLY_RUN)
def history(call: Call, phase: str | None, plan_id: str | None, expired_too: bool) -> None:
    """List every save with its id, oldest first."""
    found = call.log.checkpoints(call.run, phase, plan_id).history(expired_too=expired_too)
    _show_list(call, [each.as_json() for each in found], found)


@checkpoint_command.command(epilog=example("checkpoint resume --phase 2"))
@_phase
@_plan_id
@takes("run", json_flags=_JSON, run_help=ONLY_RUN)
def resume(call: Call, phase: str | None, plan_id: str | None) -> None:
    """Print a prompt for the last unfinished saved plan."""
    if not (found := call.log.checkpoints(call.run, phase, plan_id).resume()):
        nothing = {"found": False, "checkpoint": None, "resume_context": None}
        call.show(nothing, "", empty="No saved plan is unfinished, so there is nothing to resume.")
        return
    saved, resumption = found
    text = resumption.prompt()
    answer = {"found": True, **saved.as_json(), "resume_context": saved.resume_context(), "prompt": text}
    call.show(answer, text)


@checkpoint_command.command(epilog=example("checkpoint complete 14", "checkpoint complete --plan-id 02-01"))
@click.argument("checkpoint_id", metavar="[CHECKPOINT_ID]", type=int, required=False)
@_phase
@_plan_id
@takes("run", "key", "actor", json_flags=_JSON, run_help=ONLY_RUN)
def complete(call: Call, checkpoint_id: int | None, phase: str | None, plan_id: str | None) -> None:
    """Mark a saved plan and its open steps as done. Name it by a save's id, --plan-id or --phase."""
    if checkpoint_id is None and plan_id is None and phase is None:
        raise BadInput("no saved plan was named", hint="give the id of one of its saves, --plan-id or --phase")
    done = call.log.checkpoints(call.run, phase, plan_id).complete(checkpoint_id, key=call.key)
    if done is None:
        call.show({"success": False}, "")
        name = f"in phase {phase}" if plan_id is None else plan_id
        missing = f"saved plan {name}" if checkpoint_id is None else f"save with the id {checkpoint_id}"
        raise Refused(f"there is no {missing} to complete", hint="`batonlog checkpoint history` lists them")
    ticked = f" Marked as done: {listed(done.ticked)}." if done.ticked else ""
    call.show({"success": True, **done._asdict()}, f"{done.task} is complete.{ticked}")


@checkpoint_command.command(epilog=example("checkpoint cleanup --older-than 7d --dry-run"))
@_phase
@click.option("--older-than", type=AGE, help="Such as 24h or 7d.  [default: each one's --keep]")
@click.option("--all", "any_age", is_flag=True, help="Whatever their age.")
@click.option("--unfinished", is_flag=True, help="Unfinished ones too, which can then no longer be resumed.")
@click.option("--dry-run", is_flag=True, help="Only say what would expire.")
@takes("run", "key", "actor", json_flags=_JSON, run_help=ONLY_RUN)
def cleanup(call: Call, phase: str | None, older_than: timedelta | None, any_age: bool, **flags: bool) -> None:
    """Stop listing finished saved plans. The log keeps them.

    `batonlog cleanup` does this too, and also removes old checkpoint files.
    """
    age = timedelta() if any_age and older_than is None else older_than
    expired = call.log.checkpoints(call.run, phase).cleanup(age, key=call.key, **flags)
    count, tasks = sum(expired.values()), [task for _, task in expired]
    said = f"{'Would expire' if flags['dry_run'] else 'Expired'} {counted(count, 'save')}"
    answer = {"deleted_count": count, "tasks": tasks, "dry_run": flags["dry_run"]}
    call.show(answer, f"{said} of {listed(tasks)}." if tasks else "", empty="Nothing to expire.")


def _split(lists: Iterable[str]) -> list[str]:
    return [entry.strip() for text in lists for entry in text.split(",") if entry.strip()]


_NOTHING = "No saved plan found."


def _show_one(call: Call, found: Checkpoint | None) -> None:
    if found is None:
        call.show({"found": False, "checkpoint": None}, "", empty=_NOTHING)
        return
    facts = {
        "ID": found.id,
        "Task": found.title,
        "Phase": found.phase,
        "Plan": found.plan_id,
        "Progress": _progress(found),
        "Completed": ", ".join(found.completed),
        "Current": found.current,
        "Remaining": ", ".join(found.remaining),
        "Context": found.key_context,
        "Files": ", ".join(found.files),
        "Decisions": "; ".join(found.decisions),
        "Next": "; ".join(found.next_steps),
        "Created": output.moment(found.created_at),
    }
    text = "\n".join(f"{name}: {value}" for name, value in facts.items() if value)
    call.show({"found": True, "checkpoint": found.as_json()}, text)


def _show_list(call: Call, answer: object, found: Sequence[Checkpoint]) -> None:
    if call.as_json or not found:
        call.show(answer, "", empty=_NOTHING)
        return
    rows = ((c.id, c.phase, c.plan_id, c.title, _progress(c), c.current, output.moment(c.created_at)) for c in found)
    output.table(("id", "phase", "plan", "task", "progress", "current", "created_at"), rows)


def _progress(found: Checkpoint) -> str:
    return f"{len(found.completed)}/{len(found.plan)}" if found.plan else str(len(found.completed))
