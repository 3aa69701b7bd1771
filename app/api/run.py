"""A run, for Python programs."""

from collections.abc import Iterable
from typing import Any, Literal, Self

from batonlog.app.api.task import Task, as_list
from batonlog.app.repository.changes import code_state
from batonlog.app.workspace import Workspace
from batonlog.app.writes import recording
from batonlog.app.writes.targets import Target
from batonlog.domain.commands import FinishRun, StartTask
from batonlog.domain.events import TaskDeclared


class Run:
    """An open run, from `Log.run`. Leaving its `with` block cleanly finishes it; an exception leaves it open."""

    def __init__(self, workspace: Workspace, run_id: str) -> None:
        self._workspace = workspace
        self._id = run_id

    @property
    def id(self) -> str:
        """As the command line and SQL know it."""
        return self._id

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            with self._workspace.writing() as transaction:
                if transaction.run(self._id).finish is None:
                    recording.perform(self._workspace, transaction, Target(self._id), [FinishRun()])

    def task(
        self,
        id: str,
        *,
        phase: str | int | None = None,
        title: str | None = None,
        agent: str | None = None,
        profile: Literal["compliance", "agent"] | None = None,
        items: Iterable[str] | None = None,
        gates: Iterable[str] | None = None,
        needs: Iterable[str] | None = None,
        settings: dict[str, Any] | None = None,
    ) -> Task:
        """Start a task, or carry on with it, as `batonlog task start --resume` does."""
        lists = {"items": items, "gates": gates, "needs": needs}
        declaration = TaskDeclared.parse(
            {"phase": phase, "title": title, "agent": agent, "profile": profile, "settings": settings}
            | {name: as_list(values) for name, values in lists.items() if values is not None}
        )
        start = StartTask(declaration, resume=True, code=code_state(self._workspace.project))
        task_id = recording.execute(self._workspace, Target(self._id, id), start).task or id
        with self._workspace.store.reading() as states:
            was_completed = states.run(self._id).tasks[task_id].status == "completed"
        return Task(self._workspace, self._id, task_id, was_completed)

    def finish(self, *, abandon: str | None = None) -> None:
        """Finish the run or, given a reason to `abandon` it, give it up."""
        recording.execute(self._workspace, Target(self._id), FinishRun(abandon))
