"""Which work was about this? Texts are embedded here, when they are first searched, and never on a write."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from batonlog.app import reading
from batonlog.app.workspace import Workspace
from batonlog.domain.naming import plain_phase
from batonlog.projections.plan_checkpoints import Checkpoint
from batonlog.projections.search.model import NoModel, load_model
from batonlog.projections.search.passages import Subject, subjects
from batonlog.projections.search.ranking import Embedder, Result, ranked

Mode = Literal["auto", "keyword", "semantic"]
Progress = Callable[[int, int], None]


class Found(NamedTuple):
    mode: Mode
    """The one that was used, so never `auto`."""
    results: list[Result]

    def as_json(self) -> dict[str, Any]:
        return {"mode": self.mode, "results": [result._asdict() for result in self.results]}


def search(
    workspace: Workspace,
    query: str,
    *,
    run: str | None = None,
    phase: str | None = None,
    limit: int = 10,
    mode: Mode = "auto",
    progress: Progress | None = None,
) -> Found:
    """Over all runs, unless one is named. `progress` is told (done, total) while texts are embedded."""
    histories = reading.histories(workspace, run) if workspace.exists else ()
    among = [
        subject
        for history in histories
        for subject in subjects(history)
        if phase is None or subject.phase == plain_phase(phase)
    ]
    return _search(workspace, query, among, limit, mode, progress)


def search_checkpoints(
    workspace: Workspace, query: str, checkpoints: Sequence[Checkpoint], limit: int, progress: Progress | None = None
) -> tuple[Mode, list[Checkpoint]]:
    """Of checkpoints of different plans, those whose plan was about the query, the best first."""
    by_task = {(each.handoff.run, each.handoff.task): each for each in reversed(checkpoints)}
    histories = (workspace.store.history(run) for run in dict.fromkeys(run for run, _ in by_task))
    among = [each for history in histories for each in subjects(history) if (each.run, each.task) in by_task]
    found = _search(workspace, query, among, limit, "auto", progress)
    return found.mode, [by_task[result.run, result.task] for result in found.results]


def _search(
    workspace: Workspace, query: str, among: Sequence[Subject], limit: int, mode: Mode, progress: Progress | None
) -> Found:
    embed = None
    if mode == "semantic" or (mode == "auto" and among):
        try:
            embed = _embedder(workspace, progress)
        except NoModel as reason:
            if mode == "semantic":
                raise
            workspace.say(f"Searching by keyword only: {reason}")
    query = query.encode(errors="replace").decode()
    return Found("semantic" if embed else "keyword", ranked(query, among, limit, embed))


def _embedder(workspace: Workspace, progress: Progress | None) -> Embedder:
    model = load_model(workspace.say)
    from batonlog.projections.search.vectors import vectors_of  # It needs the extra, which is now known to be there.

    return partial(vectors_of, model=model, folder=workspace.project.cache / "search", progress=progress)
