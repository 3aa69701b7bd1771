"""The entrance to the Python API."""

import logging
import os
from itertools import count
from typing import Any, Self

from batonlog.app.api.run import Run
from batonlog.app.project import Project
from batonlog.app.workspace import Workspace
from batonlog.app.writes import recording
from batonlog.app.writes.targets import Target
from batonlog.domain.catalog import Catalog
from batonlog.domain.commands import StartRun
from batonlog.domain.events import RunStarted


class Log:
    """The audit log of the project in the working folder. Threads can share one.

    `store` is a folder or a `postgresql://` URL; without it, the store is found as the command line finds it.
    The first write creates it. Messages go to the `batonlog` logger.
    """

    def __init__(self, store: str | os.PathLike[str] | None = None, *, actor: str | None = None) -> None:
        self._workspace = Workspace(Project.find(store), actor=actor, say=logging.getLogger("batonlog").warning)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the store. Nothing is lost without it: each write is on disk when it returns."""
        self._workspace.close()

    def run(self, name: str | None = None, *, settings: dict[str, Any] | None = None) -> Run:
        """Carry on with the open run of this name, or start the next: `nightly`, then `nightly-2`.

        Without a name, BATONLOG_RUN gives it, or else a new run starts. `settings` apply to a run that starts.
        """
        name = (os.environ.get("BATONLOG_RUN") or None) if name is None else name
        start = StartRun(RunStarted.parse({"name": name, "settings": settings}))
        with self._workspace.writing() as transaction:
            run_id = None if name is None else _open_or_next(transaction.catalog, name)
            if run_id is None or run_id not in transaction.catalog.runs:
                run_id = recording.perform(self._workspace, transaction, Target(run_id), [start]).run
        return Run(self._workspace, run_id)

    def sql(self, query: str) -> list[dict[str, Any]]:
        """The rows of one SELECT over the views, as `batonlog sql --json` gives them."""
        from batonlog.app.questions.querying import sql

        self._workspace.catch_up()
        return sql(self._workspace, query).records()


def _open_or_next(catalog: Catalog, name: str) -> str:
    series = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(run for run in series if run not in catalog.runs or catalog.runs[run].is_open)
