"""What agents that work side by side ask: what can start, what was left for me, and who is in my way."""

from collections.abc import Callable, Sequence

from batonlog.domain import addressing
from batonlog.domain.conflicts import conflicts_in
from batonlog.domain.state import Run
from batonlog.domain.wording import plain_phase
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.projections import status
from batonlog.projections.brief import Brief, brief_for


def standing(journal: Journal, run: str, task: str) -> status.TaskStanding:
    with journal.store.reading() as states:
        return status.task_standing(states.run(run).tasks[task])


def ready(journal: Journal, run: str | None = None, *, retry: bool = False) -> status.Readiness:
    if run is None and not histories.run_ids(journal):
        return status.Readiness([], {})
    run_id = histories.run_to_read(journal, run)
    with journal.store.reading() as states:
        return status.readiness(states.run(run_id), retry=retry)


def brief(journal: Journal, task: str, run: str | None = None, point: str | None = None) -> Brief:
    if point is None:
        run = _run_with(journal, run, lambda each: addressing.matching_tasks(each, task))
    history = histories.history(journal, run, point)
    return brief_for(history, history.run.tasks[addressing.named_task(history.run, task)])


def conflicts(journal: Journal, run: str | None = None) -> list[status.ConflictStanding]:
    if run is None and not histories.run_ids(journal):
        return []
    run_id = histories.run_to_read(journal, run)
    with journal.store.reading() as states:
        return list(map(status.conflict_standing, conflicts_in(states.run(run_id))))


def phase(journal: Journal, name: str, run: str | None = None) -> status.PhaseStanding:
    name = plain_phase(name)
    run_id = _run_with(journal, run, lambda each: name in each.phases)
    with journal.store.reading() as states:
        return status.phase_standing(states.run(run_id), name)


def open_tasks(journal: Journal, run: str | None = None) -> dict[str, bool]:
    """The tasks of the named run, or else of all open runs, and whether each is in progress."""
    if not journal.exists:
        return {}
    with journal.store.reading() as states:
        names = [addressing.named_run(states.catalog, run)] if run else states.open_catalog.in_order()
        runs = list(map(states.run, names))
        return {task: any(task in other.active for other in runs) for each in runs for task in each.tasks}


def declarer(journal: Journal, run: str | None, others: Sequence[str]) -> str | None:
    """Whose conflict it is when no task is named: the only other one in progress, else the first of several."""
    running = [task for task, is_running in open_tasks(journal, run).items() if is_running and task not in others]
    return running[0] if len(running) == 1 else others[0] if len(others) > 1 else None


def _run_with(journal: Journal, name: str | None, has_it: Callable[[Run], object]) -> str:
    """The named run; else the one written to last or, if that lacks what is asked for, the newest that has it."""
    usual = histories.run_to_read(journal, name)
    if name is not None:
        return usual
    with journal.store.reading() as states:
        return next((run for run in (usual, *reversed(states.catalog.in_order())) if has_it(states.run(run))), usual)
