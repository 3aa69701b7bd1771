"""A task, for Python programs."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, Self

from batonlog.api.arguments import advising_python, as_list
from batonlog.api.writer import FilePath, Writer
from batonlog.app.questions import coordination
from batonlog.domain.errors import BadInput, BatonlogError, Refused
from batonlog.domain.events import GateEvaluated, TaskStatusChanged
from batonlog.domain.history import entries_of
from batonlog.domain.state import WHOLE
from batonlog.domain.targets import Target
from batonlog.domain.values import Evidence, GateStatus
from batonlog.journal.journal import Journal
from batonlog.journal.writing import Recorded
from batonlog.projections.brief import Brief
from batonlog.projections.status import TaskStanding

_Paths = FilePath | Iterable[FilePath]


# The stored models would show a program all of pydantic's methods, so a result has plain copies of them.
@dataclass(frozen=True)
class CheckCounts:
    passed: int
    failed: int
    skipped: int


@dataclass(frozen=True)
class CheckOutcome:
    name: str
    outcome: Literal["passed", "failed", "skipped"]
    message: str | None


@dataclass(frozen=True)
class GateOutcome:
    gate: str
    status: GateStatus
    score: float | None
    evidence: Evidence
    message: str | None
    counts: CheckCounts | None
    checks: tuple[CheckOutcome, ...]
    exit_status: int | None
    """Of its command, if one was run."""


class Task:
    """A task in progress, from `Run.task` or `Run.claim`. Leaving its `with` block finishes it; an exception fails it.

    Each method returns once its events are on disk, or raises `Refused`, `BadInput` or `StoreError`. A repeat with the
    same `key` records nothing. A task that an earlier process completed is left as it is: it yields no batch, runs no
    command and records nothing, and its gates give the results that they had.
    """

    def __init__(self, journal: Journal, started: Recorded, *, is_claimed: bool) -> None:
        self._journal, self._run, self._id = journal, started.run, started.task or ""
        now, changes = self._standing(), list(entries_of(started.entries, TaskStatusChanged))
        attempt = changes[-1].event.attempt if changes else now.attempt
        self._target = Target(self._run, self._id, attempt=attempt, is_claimed=is_claimed)
        self._was_completed = not changes and now.status == "completed"
        self._started_at = started.position if changes else None
        """The position of its start. None if it was in progress already, perhaps in another worker's hands."""
        self._recorded = 0

    @property
    def id(self) -> str:
        """As the command line and SQL know it."""
        return self._id

    @property
    def completed(self) -> bool:
        """Whether it is finished, so that a resumed program can skip work that is not in batches."""
        return self._standing().status == "completed"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> None:
        if kind is None:
            try:
                if self._standing().status == "in_progress":
                    self.finish()
            except Refused:
                if not self.completed:  # Otherwise another worker has just finished it.
                    raise
            return
        reason = f"{kind.__name__}: {error}".removesuffix(": ").encode(errors="backslashreplace").decode()
        try:
            if self._standing().status == "in_progress" and not (isinstance(error, Refused) and self._is_shared()):
                self.fail(reason[:2000])
        except BatonlogError as problem:  # The program's own exception matters more.
            self._journal.say(f"Could not record that {self._id} failed: {problem}")

    @advising_python
    def brief(self) -> Brief:
        """What earlier phases and needed tasks left for it. Its `prompt()` words that for an agent."""
        return coordination.brief(self._journal, self._id, self._run)

    @advising_python
    def batches(self, size: int | None = None) -> Iterator[list[str]]:
        """The items that are still pending, `size` at a time: by default, `checkpoint_batch_size`."""
        if size is not None and size < 1:
            raise BadInput(f"a batch has at least one item, not {size}")
        with self._journal.store.reading() as states:
            run = states.run(self._run)
            task = run.tasks[self._id]
            pending = [] if task.status == "completed" else task.pending
            size = size or run.policy(task).checkpoint_batch_size
        return (pending[start : start + size] for start in range(0, len(pending), size))

    def complete_batch(self, items: Iterable[str | Mapping[str, Any]], *, key: str | None = None) -> None:
        """Record items as done: names, or objects with a `name` and scores, as `batch --results` takes them."""
        self._write(key, lambda writer: writer.complete_batch(as_list(items)))

    def gate(
        self,
        name: str,
        *,
        status: str | None = None,
        score: float | None = None,
        item: str | None = None,
        duration_ms: float | None = None,
        passed: Iterable[str] = (),
        failed: Iterable[str] = (),
        matches: Iterable[float] = (),
        aborted: bool = False,
        reports: _Paths = (),
        key: str | None = None,
    ) -> GateOutcome:
        """Record a result. Without a `status` (PASS, WARN, FAIL, SKIPPED), the checks and the score decide.

        It is `parsed` from JUnit, SARIF or axe `reports` (files or globs) if there are any, and otherwise `claimed`.
        """
        fields: dict[str, Any] = {"gate": name, "score": score, "item": item, "duration_ms": duration_ms}
        fields |= {"status": status.upper() if isinstance(status, str) else status, "aborted": aborted}
        fields |= {"passed": as_list(passed), "failed": as_list(failed), "matches": list(matches)}
        recorded = self._write(key, lambda writer: writer.record_gate(reports=as_list(reports), **fields))
        return self._outcome(name, item, recorded)

    @advising_python
    def run_gate(
        self,
        name: str,
        command: str | Sequence[FilePath] = (),
        *,
        reports: _Paths = (),
        timeout: float | timedelta | None = None,
        item: str | None = None,
        key: str | None = None,
    ) -> GateOutcome:
        """Run a command, without a shell, and record how it ended as `witnessed`. Its output passes through.

        Without a command, the one that batonlog.toml pins runs.
        `reports` are the files or globs that it writes, and `timeout` is in seconds. A FAIL is returned, not raised.
        """
        from batonlog.app.work import processes

        if self._was_completed:
            return self._outcome(name, item, None)
        words = processes.words_of(command) if isinstance(command, str) else [os.fspath(word) for word in command]
        limit = timeout if timeout is None or isinstance(timeout, timedelta) else timedelta(seconds=timeout)
        writer = Writer(self._journal, self._target._replace(key=key))
        seen = writer.run_gate(words, as_list(reports), limit, processes.own_streams(), gate=name, item=item)
        self._recorded += len(seen.recorded.entries)
        if seen.interruption:  # It was held back until the result was safe, and is meant for the program too.
            import signal

            signal.raise_signal(seen.interruption)
        return self._outcome(name, item, seen.recorded)

    def waive(self, gate: str, reason: str, *, item: str | None = None, key: str | None = None) -> None:
        """Let the work go on past a gate, which then counts as WARN."""
        self._write(key, lambda writer: writer.waive_gate(gate=gate, reason=reason, item=item))

    def handoff(
        self, notes: str | None = None, *, next_steps: Iterable[str] = (), to: str | None = None, key: str | None = None
    ) -> None:
        """Leave notes and next steps for whoever carries on, or for the task `to`."""
        self._write(key, lambda writer: writer.hand_off(notes, as_list(next_steps), to, may_be_empty=True))

    def note(self, text: str, *, kind: str = "note", key: str | None = None) -> None:
        """Record a `note`, `decision`, `deviation` or `blocker`."""
        self._write(key, lambda writer: writer.note(text, kind))

    def files(
        self,
        *,
        created: _Paths = (),
        modified: _Paths = (),
        deleted: _Paths = (),
        from_git: bool = False,
        only: _Paths = (),
        key: str | None = None,
    ) -> None:
        """Record the files that it changed. Relative paths start at the working folder.

        `from_git` adds the files and commits since it started. Where tasks share a worktree, `only` names its own
        files, folders or globs.
        """
        given = {"created": created, "modified": modified, "deleted": deleted, "only": only}
        paths = {name: as_list(each) for name, each in given.items()}
        self._write(key, lambda writer: writer.record_files(from_git=from_git, **paths))

    def metrics(self, values: Mapping[str, float], *, key: str | None = None) -> None:
        """Record named numbers."""
        self._write(key, lambda writer: writer.record_metrics(values))

    def finish(self, *, force: str | None = None) -> TaskStanding:
        """Complete it, and decide its `verdict`. While items or gates are open, that needs a reason to `force` it."""
        self._write(None, lambda writer: writer.end_task("completed", force=force))
        return self._standing()

    def fail(self, reason: str) -> None:
        """End this attempt. The next one keeps the items that did not fail."""
        self._write(None, lambda writer: writer.end_task("failed", reason=reason))

    def block(self, reason: str) -> None:
        """Mark it as unable to go on."""
        self._write(None, lambda writer: writer.end_task("blocked", reason=reason))

    def _write(self, key: str | None, write: Callable[[Writer], Recorded]) -> Recorded | None:
        if self._was_completed:
            return None
        with advising_python:
            target = self._target if key is None else self._target._replace(key=key)
            recorded = write(Writer(self._journal, target))
        self._recorded += len(recorded.entries)
        return recorded

    def _standing(self) -> TaskStanding:
        return coordination.standing(self._journal, self._run, self._id)

    def _is_shared(self) -> bool:
        """Whether another worker may be at work on it, who must not fail for a refusal of ours."""
        if self._started_at is None:
            return True
        entries = self._journal.store.entries(self._started_at)
        return sum((entry.run, entry.task) == (self._run, self._id) for entry in entries) > self._recorded

    def _outcome(self, gate: str, item: str | None, recorded: Recorded | None) -> GateOutcome:
        """As it was recorded, now or under the same key; for a task that was completed, as it stands."""
        if recorded:
            result = next(entries_of(filter(None, [recorded.earlier, *recorded.entries]), GateEvaluated)).event
        else:
            with self._journal.store.reading() as states:
                last = states.run(self._run).tasks[self._id].gates.get(gate, {}).get(item or WHOLE)
            result = (last and last.result) or GateEvaluated(gate=gate, status="SKIPPED")
            result = result.model_copy(update={"status": last.status}) if last else result
        code = result.execution.exit_status if result.execution else None
        counts = CheckCounts(**dict(result.counts)) if result.counts else None
        checks = tuple(CheckOutcome(check.name, check.outcome, check.message) for check in result.checks)
        facts = (result.status, result.score, result.evidence, result.message, counts, checks)
        return GateOutcome(gate, *facts, None if code is None else int(code))
