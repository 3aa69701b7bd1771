"""A run, for Python programs."""

from collections.abc import Iterable
from typing import Any, Literal, Self

from batonlog.api.arguments import advising_python, as_list
from batonlog.api.task import Task
from batonlog.api.writer import FilePath, Writer
from batonlog.app.questions import coordination
from batonlog.domain.errors import Refused
from batonlog.domain.targets import Target
from batonlog.journal.journal import Journal
from batonlog.projections.status import ConflictStanding, PhaseStanding


class Run:
    """An open run, from `Log.run`. Leaving its `with` block cleanly finishes it; an exception leaves it open."""

    def __init__(self, journal: Journal, run_id: str) -> None:
        self._journal, self._id = journal, run_id

    @property
    def id(self) -> str:
        """As the command line and SQL know it."""
        return self._id

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None:
                self.finish()
        except Refused:
            with self._journal.store.reading() as states:
                if not states.run(self._id).finish:
                    raise

    @advising_python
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
        again: bool = False,
        take_over: bool = False,
    ) -> Task:
        """Start a task, or carry on with it. A completed one is left as it is, unless it is to be done `again`.

        `take_over` is for a task whose worker died. That attempt ends as interrupted, and the next keeps its items.
        Should the worker still be alive, its writes are refused.
        """
        lists = {"items": items, "gates": gates, "needs": needs}
        declared: dict[str, Any] = {name: as_list(values) for name, values in lists.items() if values is not None}
        declared |= {"phase": phase, "title": title, "agent": agent, "profile": profile, "settings": settings}
        started = self._writer(id).start_task(declared, resume=True, again=again, take_over=take_over)
        return Task(self._journal, started, is_claimed=take_over)

    @advising_python
    def ready(self, *, retry: bool = False) -> list[str]:
        """The ids of the pending tasks that can start and, with `retry`, of the failed and blocked ones."""
        return coordination.ready(self._journal, self._id, retry=retry).ready

    @advising_python
    def claim(self, *, retry: bool = False) -> Task | None:
        """Start the next task that is `ready`, which no other worker then gets. None if there is none for now."""
        started = self._writer().claim(retry=retry)
        return Task(self._journal, started, is_claimed=True) if started else None

    @advising_python
    def close_phase(self, id: str | int, *, waive: Iterable[str] = (), reason: str | None = None) -> PhaseStanding:
        """Close a phase whose criteria are met or waived, so that the next can start. A closed one stays as it is."""
        try:
            self._writer().close_phase(str(id), as_list(waive), reason)
        except Refused:
            if not coordination.phase(self._journal, str(id), self._id).closed:
                raise
        return coordination.phase(self._journal, str(id), self._id)

    @advising_python
    def conflicts(self) -> list[ConflictStanding]:
        """The files that tasks changed at the same time. An open conflict keeps their phase from closing."""
        return coordination.conflicts(self._journal, self._id)

    @advising_python
    def resolve_conflict(self, file: FilePath, strategy: str, *, key: str | None = None) -> None:
        """Settle the open conflicts over a file, saying how."""
        self._writer(key=key).resolve_conflict(file, strategy)

    @advising_python
    def finish(self, *, abandon: str | None = None) -> None:
        """Finish the run or, given a reason to `abandon` it, give it up."""
        self._writer().finish_run(abandon)

    def _writer(self, task: str | None = None, key: str | None = None) -> Writer:
        return Writer(self._journal, Target(self._id, task, key))
