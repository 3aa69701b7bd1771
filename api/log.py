"""The entrance to the API. Each question loads its code when it is first asked, so that a write pays for none."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from batonlog.api import wiring
from batonlog.api.arguments import When, advising_python, as_list, period_of
from batonlog.api.writer import FilePath, Writer
from batonlog.domain.targets import Target
from batonlog.journal.journal import Journal
from batonlog.project.project import Project

if TYPE_CHECKING:
    from batonlog.api.run import Run
    from batonlog.app.questions.searching import Found, Mode
    from batonlog.app.trust.proofs import Verified
    from batonlog.app.upkeep.exporting import Exported, Format
    from batonlog.projections.audit.finding import AuditFinding, MergeCheck
    from batonlog.projections.diff import Diff
    from batonlog.projections.import_outcome import Imported
    from batonlog.projections.replay import Replay
    from batonlog.projections.resumption import Resumption
    from batonlog.projections.status import Status


class Log:
    """The audit log of the project in the working folder. Threads can share one.

    `store` is a folder or a `postgresql://` URL; without it, the store is found as the command line finds it.
    The first write creates it. Messages go to the `batonlog` logger.

    A result has the fields of its command's `--json`. A `run` is a `Run`, an id, `latest` or `previous`; left out, it
    is the one written to last. `at` is a position, an ISO time or an age such as `2h`. `since` and `until` are a
    date, a time or an age such as `30d`, and choose the runs in which work happened between them.
    """

    def __init__(self, store: str | os.PathLike[str] | None = None, *, actor: str | None = None) -> None:
        import logging

        with advising_python:
            self._journal = wiring.open_journal(
                Project.find(store), actor=actor, say=logging.getLogger("batonlog").warning
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the store. Nothing is lost without it: each write is on disk when it returns."""
        self._journal.close()

    def run(
        self,
        name: str | None = None,
        *,
        plan: FilePath | None = None,
        settings: dict[str, Any] | None = None,
        fork: Run | str | None = None,
        at: str | int | None = None,
    ) -> Run:
        """Carry on with the open run of this name, or start the next: `nightly`, then `nightly-2`.

        Without a name, BATONLOG_RUN gives it, or else a new run starts. `plan`, a TOML file of phases and tasks, and
        `settings` apply to a run that starts. So does `fork`, an earlier run, as it stands or stood `at` a point: its
        plan, settings and tasks are kept, and those that passed are carried over.
        """
        from batonlog.api.run import Run

        name = (os.environ.get("BATONLOG_RUN") or None) if name is None else name
        with self._caught_up() as journal:
            writer = Writer(journal, Target(name))
            return Run(journal, writer.start_run(plan, settings, in_series=True, origin=_id(fork), at=_text(at)).run)

    def status(self, run: Run | str | None = None, *, at: str | int | None = None) -> Status:
        """Where a run stands, task by task."""
        from batonlog.app.questions import watching

        with self._caught_up() as journal:
            return watching.status(journal, _id(run), _text(at))

    def audit(
        self, run: Run | str | None = None, *, findings: Iterable[str] = (), since: When = None, until: When = None
    ) -> list[AuditFinding]:
        """What should worry you in one run or in all, the gravest first. `findings` names the kinds to look for."""
        from batonlog.app.questions import auditing

        with self._caught_up() as journal:
            if (period := period_of(since, until)) is None:
                return auditing.audit(journal, as_list(findings), _id(run))
            from batonlog.app.questions import reviewing

            return reviewing.audit(journal, as_list(findings), _id(run), period)

    def check(
        self, gates: str | Iterable[str] = (), *, commit: str | None = None, base: str | None = None
    ) -> MergeCheck:
        """Whether the working tree, or a `commit`, may merge: it is `ok` if its gates passed on it, with no shortcut.

        The gates are those named, or else those that batonlog.toml pins. With a `base`, they are pinned by that commit,
        and the tests are compared with its tests.
        """
        from batonlog.app.questions import checking

        with self._caught_up() as journal:
            return checking.check(journal, as_list(gates), commit, base)

    def accept(self, id: str, reason: str, *, base: str | None = None) -> None:
        """Accept a finding of `audit` or `check`, so that it stops counting. `base` is as `check` had it."""
        with self._caught_up() as journal:
            Writer(journal, Target()).accept(id, reason, base)

    def report(
        self,
        run: Run | str | None = None,
        format: Literal["markdown", "md", "html", "json"] = "markdown",
        *,
        at: str | int | None = None,
        since: When = None,
        until: When = None,
    ) -> str:
        """The text of a run's report or, with `since` or `until`, of the report on all the runs of that period."""
        from batonlog.app.questions import reporting

        with self._caught_up() as journal:
            return reporting.written(journal, _id(run), format, _text(at), period_of(since, until)).text

    def resume(self, run: Run | str | None = None, *, task: str | None = None) -> Resumption:
        """The most recent unfinished work of any run, if any is `found`. Its `prompt()` words it for an agent."""
        from batonlog.app.questions import resuming

        with self._caught_up() as journal:
            return resuming.resume(journal, run=_id(run), task=task)

    def search(
        self,
        query: str,
        *,
        run: Run | str | None = None,
        phase: str | int | None = None,
        limit: int = 10,
        mode: Mode = "auto",
    ) -> Found:
        """The work of any run that was about something, the best first. `mode` is auto, keyword or semantic."""
        from batonlog.app.questions import searching

        with self._caught_up() as journal:
            return searching.search(journal, query, run=_id(run), phase=_text(phase), limit=limit, mode=mode)

    def diff(self, before: Run | str, after: Run | str) -> Diff:
        """What got better or worse from one run to another."""
        from batonlog.app.questions import comparing

        with self._caught_up() as journal:
            return comparing.diff(journal, _id(before), _id(after))

    def replay(
        self, run: Run | str | None = None, *, at: str | int | None = None, settings: Mapping[str, Any] | None = None
    ) -> Replay:
        """How a run unfolded, and what other `settings` would have changed. Nothing is written."""
        from batonlog.app.questions import comparing

        with self._caught_up() as journal:
            return comparing.replay(journal, _id(run), _text(at), settings or {})

    def sql(self, query: str, parameters: Sequence[object] = ()) -> list[dict[str, Any]]:
        """The rows of one SELECT over the views. Each `?` in it takes the next of the `parameters`."""
        from batonlog.app.questions import querying

        with self._caught_up() as journal:
            return querying.sql(journal, query, as_list(parameters)).records()

    def import_files(
        self,
        paths: FilePath | Iterable[FilePath] = (),
        *,
        history: bool = False,
        dry_run: bool = False,
        sessions: bool = False,
    ) -> Imported:
        """Import planning trees, checkpoint files, bundles and agents' transcripts: by default, the project's own.

        A transcript is read only if it is named, or if `sessions` asks for all of this project's.
        A file that cannot be read stops no other. It is counted in `errors`, and named in a message.
        """
        from batonlog.app.sessions import transcripts

        with self._caught_up() as journal:
            return transcripts.import_any(journal, as_list(paths), history=history, dry_run=dry_run, find=sessions)

    def export(
        self,
        out: FilePath,
        *,
        format: Format | None = None,
        run: Run | str | None = None,
        since: When = None,
        until: When = None,
    ) -> Exported:
        """Write out the log, or one run, as a bundle, cloudevents, parquet or duckdb."""
        from batonlog.app.upkeep import exporting

        with self._caught_up() as journal:
            return exporting.export(journal, Path(out), format, _id(run), period_of(since, until))

    def verify(
        self, bundle: FilePath | None = None, *, head: FilePath | None = None, public_key: FilePath | None = None
    ) -> Verified:
        """Whether the log, or a bundle, is `ok`: no event was changed, and it has only grown since the seal `head`."""
        from batonlog.app.trust import proofs

        key = None if public_key is None else os.fspath(public_key)
        with self._caught_up(reads_store=bundle is None) as journal:
            return proofs.verified(journal, None if bundle is None else Path(bundle), head, key)

    @contextmanager
    def _caught_up(self, *, reads_store: bool = True) -> Iterator[Journal]:
        with advising_python:
            yield wiring.catch_up(self._journal) if reads_store else self._journal


def _id(run: Run | str | None) -> str | None:
    return run if run is None or isinstance(run, str) else run.id


def _text(value: str | int | None) -> str | None:
    return None if value is None else str(value)
