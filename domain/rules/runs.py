"""Starting and finishing a run."""

from dataclasses import asdict, replace

from batonlog.domain import scoring
from batonlog.domain.addressing import RELATIVE_NAMES
from batonlog.domain.commands import FinishRun, FinishTask
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.events import Fact, RunFinished, RunStarted
from batonlog.domain.policy import Policy, check_settings
from batonlog.domain.rules import tasks
from batonlog.domain.state import Run, Task
from batonlog.domain.values import Verdict


def start(run: Run, started: RunStarted) -> list[Fact]:
    """The event holds the whole policy, so that a later change of a default cannot change this run."""
    if run.id in RELATIVE_NAMES:
        raise BadInput(f"a run cannot be called {run.id}, which commands take to mean the {run.id} run")
    if run.position:
        raise Refused(f"run {run.id} already exists", hint="choose another id, or give none")
    plan = started.plan
    chosen = {**((plan.settings if plan else None) or {}), **(started.settings or {})}
    check_settings(chosen)
    started = started.model_copy(update={"settings": {**asdict(Policy()), **chosen}})
    begun = replace(run, start=started)
    roster = (plan.tasks if plan else None) or {}
    declared = [
        Fact(event, name)
        for name, declaration in roster.items()
        for event in tasks.declare(begun, Task(name), declaration)
    ]
    return [Fact(started), *declared]


def finish(run: Run, command: FinishRun) -> list[Fact]:
    """A task that started by itself ends with its run. Any other unfinished one keeps the run from passing."""
    abandon = command.abandon
    if abandon is not None and not abandon.strip():
        raise BadInput("abandoning a run needs a reason")
    ending = [] if abandon else [run.tasks[name] for name in run.active if _ends_by_itself(run.tasks[name])]
    unfinished = sum(task.status != "completed" for task in run.tasks_in_order()) - len(ending)
    verdict: Verdict | None = run.verdict_so_far()
    if verdict and (unfinished or abandon):
        verdict = scoring.verdict([verdict, "WARN"])
    finished = RunFinished(
        status="abandoned" if abandon else "finished", reason=abandon, verdict=verdict, score=run.score_so_far()
    )
    return [*(Fact(tasks.finish(task, FinishTask(code=command.code)), task.id) for task in ending), Fact(finished)]


def _ends_by_itself(task: Task) -> bool:
    return task.is_automatic and not tasks.open_work(task)
