"""Plan checkpoints: saving where a plan stands, and finding it again."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from batonlog.app.questions import saved_plans
from batonlog.app.work import saving_plans
from batonlog.domain.events import Entry, HandoffRecorded
from batonlog.domain.plan_progress import Progress
from batonlog.journal.journal import Journal
from batonlog.projections.plan_checkpoints import Checkpoint
from batonlog.projections.resumption import Resumption


class Checkpoints:
    """Those of one run, phase or plan, as far as these are named."""

    def __init__(self, journal: Journal, run: str | None, phase: str | None, plan_id: str | None) -> None:
        self._journal, self._scope = journal, saved_plans.Scope(run, phase, plan_id)

    def create(self, *, files: Sequence[str], key: str | None, **fields: Any) -> Entry[HandoffRecorded]:
        """`fields` are those of a `Progress`."""
        progress = Progress.parse({**fields, "files": self._journal.project.names_of(files)})
        return saving_plans.create(self._journal, progress, run=self._scope.run, key=key)

    def standing(self, *, incomplete: bool = False) -> list[Checkpoint]:
        return saved_plans.standing(self._journal, self._scope, incomplete=incomplete)

    def search(self, query: str, limit: int, *, incomplete: bool) -> tuple[str, list[Checkpoint]]:
        """The mode that was used, and the plans that were about the query."""
        from batonlog.app.questions.searching import search_checkpoints

        return search_checkpoints(self._journal, query, self.standing(incomplete=incomplete), limit)

    def show(self, checkpoint_id: int) -> Checkpoint | None:
        return saved_plans.show(self._journal, self._scope, checkpoint_id)

    def history(self, *, expired_too: bool) -> list[Checkpoint]:
        return saved_plans.history(self._journal, self._scope, expired_too=expired_too)

    def resume(self) -> tuple[Checkpoint, Resumption] | None:
        return saved_plans.resume(self._journal, self._scope)

    def complete(self, checkpoint_id: int | None, key: str | None) -> saving_plans.Completion | None:
        return saving_plans.complete(self._journal, self._scope, checkpoint_id, key=key)

    def cleanup(self, older_than: timedelta | None, **options: Any) -> dict[tuple[str, str], int]:
        return saving_plans.cleanup(self._journal, self._scope, older_than, **options)
