"""Where do I carry on? The answer comes from the state of the runs, never from a search."""

from collections.abc import Collection, Iterable, Sequence

from batonlog.app.checkpoint_files.refreshing import CheckpointFiles
from batonlog.domain import addressing
from batonlog.domain.errors import BadInput
from batonlog.domain.run_catalogs import Catalog
from batonlog.domain.state import Run
from batonlog.domain.unfinished import Work, by_urgency, unfinished_work
from batonlog.domain.wording import listed
from batonlog.journal.histories import excerpt
from batonlog.journal.journal import Journal
from batonlog.projections import hindsight
from batonlog.projections.resumption import EVENTS, Resumption, mentions, notices, resumption


def resume(
    journal: Journal, *, run: str | None = None, task: str | None = None, may_be_new: Collection[str] = ()
) -> Resumption:
    """The most recent unfinished work.

    `may_be_new` holds "run" or "task" if it need not exist yet, as when a job's environment names it.
    """
    if not journal.exists:
        return Resumption()
    with journal.store.reading() as states:
        if "run" in may_be_new and run not in (*states.catalog.runs, *addressing.RELATIVE_NAMES):
            return Resumption()
        names = [addressing.named_run(states.catalog, run)] if run else _resumable(states.catalog)
        runs = [states.run(name) for name in reversed(names)]
        histories = {name: excerpt(journal.store, name, *EVENTS) for name in names}
        work = by_urgency([piece for each in runs for piece in unfinished_work(each, histories[each.id])])
        candidates = (
            _named(work, runs, task)
            if task
            else [piece for piece in work if piece.kind not in ("waiting", "passed_over")]
        )
        trees = [each for each in runs if not task and _is_open_tree(each)]
        noticed = [
            text for each in trees for text in notices(each, excerpt(journal.store, each.id, *hindsight.EVENTS), work)
        ]
        if not candidates:
            if task and "task" not in may_be_new:
                _require_known(task, map(states.run, names if run else reversed(states.catalog.in_order())), work)
            waiting = [piece for piece in work if piece.kind == "waiting"]
            return Resumption() if task else Resumption(others=mentions(waiting), notices=noticed)
        chosen = candidates[0]
        others = [piece for piece in work if piece is not chosen and piece.kind not in ("idle", "passed_over")]
        found = resumption(chosen, histories[chosen.run.id], others)
        found.notices = [
            *filter(None, [chosen.passed_over and f"This task was passed over: {chosen.passed_over}."]),
            *noticed,
        ]
    if chosen.task and chosen.task.profile not in (None, "plan"):
        CheckpointFiles(journal).restore(chosen.run.id, chosen.task.id)
    return found


def _is_open_tree(run: Run) -> bool:
    return run.kind == "imported" and not run.finish and run.profiles.keys() <= {"plan"}


def _resumable(catalog: Catalog) -> list[str]:
    """A planning tree can gain work after its run has finished."""
    listings = {name: catalog.runs[name] for name in catalog.in_order()}
    return [
        name for name, run in listings.items() if run.is_open or (run.kind == "imported" and "plan" in run.profiles)
    ]


def _require_known(name: str, runs: Iterable[Run], work: Sequence[Work]) -> None:
    """A mistyped id must not look like work that is done. The main task starts by itself, so it need not exist."""
    if name != addressing.MAIN_TASK and not any(addressing.matching_tasks(run, name) for run in runs):
        unfinished = listed(piece.task.id for piece in work if piece.task)
        raise BadInput(f"there is no task {name}", hint=f"unfinished: {unfinished}" if unfinished else None)


def _named(work: Sequence[Work], runs: Sequence[Run], name: str) -> list[Work]:
    """An end of an id may fit several tasks, so long as only one of them is unfinished."""
    matches = {run.id: addressing.matching_tasks(run, name) for run in runs}
    named = [(piece.task.id, piece) for piece in work if piece.task and piece.task.id in matches[piece.run.id]]
    named = [(task, piece) for task, piece in named if task == name] or named
    if len(tasks := dict(named)) > 1:
        raise BadInput(f"{name} could be {listed(tasks)}", hint="give more of the task's id")
    return [piece for _, piece in named]
