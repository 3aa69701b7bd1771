"""The whole API, as the command line, the MCP server and the live view have it. Only `Log`'s part is public."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from batonlog.api import wiring
from batonlog.api.arguments import period_of
from batonlog.api.log import Log
from batonlog.api.writer import Writer
from batonlog.domain.errors import StoreError
from batonlog.domain.periods import ChosenPeriod
from batonlog.domain.targets import Target
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.project.project import Project

if TYPE_CHECKING:
    from batonlog.app.checkpoint_files.refreshing import Rebuilt
    from batonlog.app.questions.comparing import Doubts
    from batonlog.app.questions.reporting import Written
    from batonlog.app.trust.proofs import Proven, Seal
    from batonlog.app.trust.redacting import Redaction
    from batonlog.app.upkeep.cleaning import Expiry
    from batonlog.app.upkeep.doctor import Examination
    from batonlog.app.upkeep.validating import Validated
    from batonlog.app.work.saved_plans import SavedPlans
    from batonlog.hooks.guard import Challenge
    from batonlog.projections.analytics.answers import Answer
    from batonlog.projections.analytics.stats import Stats
    from batonlog.projections.brief import Brief
    from batonlog.projections.describing import Logged
    from batonlog.projections.report.model import Report
    from batonlog.projections.report.review import Review
    from batonlog.projections.report.sightings import CheckSighting
    from batonlog.projections.resumption import Resumption
    from batonlog.projections.status import ConflictStanding, PhaseStanding, Readiness, RunSummary, Status, TaskStanding
    from batonlog.projections.touches import Touch


class FullLog(Log):
    """Its errors advise commands and flags. Each method is documented at the use case that it calls."""

    def __init__(self, project: Project, *, say: Callable[[str], None], **options: Any) -> None:
        self._journal = wiring.open_journal(project, say=say, **options)

    def writer(self, target: Target) -> Writer:
        return Writer(self._current(), target)

    def checkpoints(self, run: str | None, phase: str | None = None, plan_id: str | None = None) -> SavedPlans:
        from batonlog.app.work.saved_plans import SavedPlans, Scope

        return SavedPlans(self._current(), Scope(run, phase, plan_id))

    def exists(self) -> bool:
        return self._current().exists

    def head(self) -> int:
        """The last position. Raises StoreError if there is no store."""
        return self._current().store.head().position

    def run_ids(self) -> list[str]:
        return histories.run_ids(self._current())

    def runs(self, ids: Sequence[str] | None = None) -> list[RunSummary]:
        from batonlog.app.questions import comparing

        return comparing.summaries(self._current(), ids)

    def audit_errors(self, runs: Sequence[str]) -> dict[str, int]:
        return self._doubts.of(self._current(), runs)

    def errors_in_passing(self, run: str, at: int | None = None) -> int | None:
        from batonlog.app.questions import comparing

        return comparing.errors_in_passing(self._journal, run, at)

    def statuses(self, run: str | None) -> Iterator[Status]:
        from batonlog.app.questions import watching

        return watching.statuses(self._current, run)

    def events(self, **filters: Any) -> list[Logged]:
        from batonlog.app.questions import watching

        return watching.log(self._current(), **filters)

    def follow(self, **filters: Any) -> Iterator[Logged]:
        from batonlog.app.questions import watching

        return watching.follow(self._current, **filters)

    def task(self, run: str, task: str) -> TaskStanding:
        from batonlog.app.questions import coordination

        return coordination.standing(self._journal, run, task)

    def open_tasks(self) -> dict[str, bool]:
        from batonlog.app.questions import coordination

        return coordination.open_tasks(self._current())

    def ready(self, run: str | None, *, retry: bool = False) -> Readiness:
        from batonlog.app.questions import coordination

        return coordination.ready(self._current(), run, retry=retry)

    def brief(self, task: str, run: str | None, at: str | None = None) -> Brief:
        from batonlog.app.questions import coordination

        return coordination.brief(self._current(), task, run, at)

    def conflicts(self, run: str | None) -> list[ConflictStanding]:
        from batonlog.app.questions import coordination

        return coordination.conflicts(self._current(), run)

    def phase(self, name: str, run: str | None) -> PhaseStanding:
        from batonlog.app.questions import coordination

        return coordination.phase(self._current(), name, run)

    def resume_job(self, run: str | None, task: str | None, may_be_new: Collection[str]) -> Resumption:
        from batonlog.app.questions import resuming

        return resuming.resume(self._current(), run=run, task=task, may_be_new=may_be_new)

    def session_context(self, session: str, budget: int) -> str | None:
        from batonlog.app.sessions.context import recorded_context

        return recorded_context(self._current(), session, budget)

    def may_have_transcripts(self) -> bool:
        from batonlog.app.sessions import transcripts

        return transcripts.may_exist(self._journal.project)

    def challenges(self, session: str, since: int) -> list[Challenge]:
        from batonlog.app.sessions import guarding

        return guarding.challenges(self._current(), session, since)

    def who(self, file: str, run: str | None) -> list[Touch]:
        from batonlog.app.questions import who

        return who.who(self._current(), file, run)

    def query(self, query: str, **limits: Any) -> Answer:
        from batonlog.app.questions import querying

        return querying.sql(self._current(), query, **limits)

    def stats(self, run: str | None, since: str | None = None, until: str | None = None) -> Stats:
        from batonlog.app.questions import querying

        return querying.stats(self._current(), run, period_of(since, until))

    def report_model(self, run: str | None, at: str | None) -> Report:
        from batonlog.app.questions import reporting

        return reporting.report(self._current(), run, at, self._doubts)

    def run_at(self, position: str) -> str:
        journal = self._current()
        return histories.run_to_read(journal, None, histories.position_at(journal, position))

    def review(self, since: str | None, until: str | None) -> Review:
        from batonlog.app.questions import reviewing

        return reviewing.review(self._current(), period_of(since, until) or ChosenPeriod())

    def test_history(self, name: str) -> list[CheckSighting]:
        from batonlog.app.questions import reviewing

        return reviewing.sightings(self._current(), name)

    def written_report(
        self, run: str | None, format: str, at: str | None, since: str | None, until: str | None
    ) -> Written:
        from batonlog.app.questions import reporting

        return reporting.written(self._current(), run, format, at, period_of(since, until))

    def seal(self) -> Seal:
        from batonlog.app.trust import proofs

        return proofs.seal(self._current())

    def prove(self, position: int) -> tuple[str, Seal]:
        from batonlog.app.trust import proofs

        return proofs.prove(self._current(), position)

    def check_receipt(self, file: str, public_key: str | None) -> Proven:
        from batonlog.app.trust import proofs

        return proofs.check_receipt(file, public_key, self._journal.say)

    def redact(self, text: str, reason: str, key: str | None) -> Redaction:
        from batonlog.app.trust import redacting

        return redacting.redact(self._current(), text, reason, key)

    def rebuild(self, *, check: bool, run: str | None, point: str | None, out: Path | None) -> Rebuilt:
        from batonlog.app.upkeep import rebuilding

        return rebuilding.rebuild(self._current(), check=check, run=run, point=point, out=out)

    @staticmethod
    def validate(files: Sequence[str]) -> list[Validated]:
        from batonlog.app.upkeep import validating

        return list(map(validating.validate, files))

    def cleanup(self, older_than: timedelta | None, **options: Any) -> list[Expiry]:
        from batonlog.app.upkeep import cleaning

        return cleaning.cleanup(self._current(), older_than, **options)

    def doctor(self) -> Examination:
        from batonlog.app.upkeep import doctor

        with suppress(StoreError):  # The examination says what is wrong.
            self._current()
        return doctor.examine(self._journal)

    @cached_property
    def _doubts(self) -> Doubts:
        from batonlog.app.questions.comparing import Doubts

        return Doubts()

    def _current(self) -> Journal:
        return wiring.catch_up(self._journal)

    @contextmanager
    def _caught_up(self, *, reads_store: bool = True) -> Iterator[Journal]:
        yield self._current() if reads_store else self._journal
