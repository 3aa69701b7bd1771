"""Every write, from plain values. Python, the command line and the MCP server all record through it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from itertools import count
from typing import TYPE_CHECKING, Any, Literal

from batonlog.domain import commands as c
from batonlog.domain import events as e
from batonlog.domain.errors import BadInput
from batonlog.domain.results import CodeState, GateReport, ItemResult, named_checks
from batonlog.domain.targets import Target
from batonlog.domain.wording import listed
from batonlog.journal import histories, writing
from batonlog.journal.journal import Journal
from batonlog.journal.writing import Recorded
from batonlog.store.transaction import Transaction

if TYPE_CHECKING:
    from batonlog.app.work.bulk import Totals
    from batonlog.app.work.evidence import Witnessed
    from batonlog.app.work.processes import Sinks

FilePath = str | os.PathLike[str]
Fields = Mapping[str, Any]


class Writer:
    """Writes to one target. Where that names no run or no task, the log decides. A write lands whole or not at all."""

    def __init__(self, journal: Journal, target: Target) -> None:
        self._journal, self._target = journal, target

    def start_run(
        self,
        plan: FilePath | None = None,
        settings: Fields | None = None,
        *,
        in_series: bool = False,
        origin: str | None = None,
        at: str | None = None,
    ) -> Recorded:
        """`in_series`, the target names a series: its open run is carried on with, or else its next one starts."""
        name = self._target.run if in_series else None
        start, fork = self._run_start(name, plan, settings), None
        if origin is not None:
            from batonlog.app.work import forking

            fork = forking.fork(self._journal, start, origin, at)
            start = fork.start
        elif at is not None:
            raise BadInput("only a fork starts at a point", hint="add --from RUN", in_python="add `fork`")

        def open_or_start(transaction: Transaction) -> Recorded:
            runs, run = transaction.catalog.runs, self._target.run
            if name is not None:
                series = (name if number == 1 else f"{name}-{number}" for number in count(1))
                run = next(run for run in series if run not in runs or runs[run].is_open)
                if run in runs:
                    begun = transaction.run(run).start
                    if begun and (
                        begun.forked_from != start.forked_from if fork else plan and begun.plan != start.plan
                    ):
                        without = f"what run {origin} passed" if fork else f"the run plan {plan}"
                        transaction.cautions.append(f"run {run} is open, and goes on as it started, without {without}")
                    return Recorded(run, None, [])
            started = writing.perform(self._journal, transaction, self._target._replace(run=run), [c.StartRun(start)])
            if fork and started.entries:
                started.entries.extend(
                    transaction.append(started.run, f, actor=self._journal.actor) for f in fork.facts
                )
            return started

        recorded = self._journal.write(open_or_start)
        if fork and recorded.entries:
            self._journal.say(" ".join(fork.remarks))
        return recorded

    def finish_run(self, abandon: str | None = None) -> Recorded:
        recorded = self._record(c.FinishRun(abandon, self._code()))
        if recorded.entries and not abandon:
            with self._journal.store.reading() as states:
                left = [task.id for task in states.run(recorded.run).tasks_in_order() if task.status != "completed"]
            if left:
                self._journal.say(f"Warning: not completed: {listed(left)}")
        return recorded

    def close_phase(self, phase: str, waive: Iterable[str] = (), reason: str | None = None) -> Recorded:
        return self._record(c.ClosePhase(phase, tuple(waive), reason))

    def add_task(self, declared: Fields) -> Recorded:
        return self._record(c.DeclareTask(e.TaskDeclared.parse(declared)))

    def start_task(
        self, declared: Fields, *, resume: bool = False, again: bool = False, take_over: bool = False
    ) -> Recorded:
        """`again` and `take_over` are the ways past `resume`: for a completed task, and for one in progress."""
        start = c.StartTask(e.TaskDeclared.parse(declared), resume, code=self._code())

        def begin(transaction: Transaction) -> Recorded:
            task = (
                transaction.run(self._target.run or "").tasks.get(self._target.task or "")
                if again or take_over
                else None
            )
            commands: list[c.Command] = [start._replace(resume=False) if again and task and task.ending else start]
            if take_over and task and task.status == "in_progress":
                commands.insert(0, c.StopTask("failed", "it was taken over", interrupted=True))
            return writing.perform(self._journal, transaction, self._target, commands)

        recorded = self._journal.write(begin)
        if recorded.task and not recorded.entries:
            from batonlog.app.checkpoint_files.refreshing import CheckpointFiles

            # Resuming is when an agent needs its checkpoint file, so one that is lost or corrupt comes back.
            CheckpointFiles(self._journal).restore(recorded.run, recorded.task)
        return recorded

    def claim(self, *, retry: bool) -> Recorded | None:
        """Choosing and starting share a transaction. The least tried comes first, so a failing task starves none."""
        from batonlog.projections.status import readiness

        code = self._code()
        with self._journal.writing() as transaction:
            run = transaction.run(self._target.run or "")
            if ready := readiness(run, retry=retry).ready:
                target = self._target._replace(task=min(ready, key=lambda task: run.tasks[task].attempt))
                return writing.perform(self._journal, transaction, target, [c.StartTask(code=code)])
        return None

    def end_task(
        self,
        status: Literal["completed", "failed", "blocked"],
        *,
        reason: str | None = None,
        force: str | None = None,
        notes: str | None = None,
        next_steps: Sequence[str] = (),
        metrics: Fields | None = None,
        **files: Any,
    ) -> Recorded:
        """With all that it leaves behind. `files` are the arguments of `record_files`."""
        if status == "completed" and reason:
            raise BadInput("a completed task takes no reason", hint="give status failed or blocked, or use notes")
        changed, conflicts, code = self._changes(**files)
        measured = [c.Record(e.MetricsRecorded.parse({"metrics": metrics}))] if metrics else []
        handoff = [_handoff(notes, next_steps)] if notes or next_steps else []
        if status == "completed":
            return self._record(*changed, *measured, *conflicts, *handoff, self._finish(force, code))
        return self._record(*changed, *measured, *conflicts, *handoff, c.StopTask(status, reason or ""))

    def record_files(self, **files: Any) -> Recorded:
        """Those `created`, `modified` and `deleted` and, with `from_git`, what else git saw change, under `only`."""
        changed, conflicts, _ = self._changes(**files)
        return self._record(*(changed or [c.Record(e.FilesChanged())]), *conflicts)

    def record_metrics(self, metrics: Fields) -> Recorded:
        return self._record(c.Record(e.MetricsRecorded.parse({"metrics": metrics})))

    def complete_batch(self, items: Iterable[str | Fields | ItemResult]) -> Recorded:
        return self._record(c.CompleteBatch(tuple(map(_item, items))))

    def record_gate(
        self, *, reports: Iterable[FilePath] = (), passed: Iterable[str] = (), failed: Iterable[str] = (), **fields: Any
    ) -> Recorded:
        """`fields` are those of a `GateReport`. It is parsed if there are `reports`, and otherwise claimed."""
        claim = GateReport.parse({**fields, "checks": named_checks(passed=passed, failed=failed)})
        if not (paths := [os.fspath(path) for path in reports]):
            return self._record(c.RecordGate(claim))
        from batonlog.app.work.evidence import parsed_gate

        return self._record(parsed_gate(self._journal, self._target, claim, paths))

    def run_gate(
        self,
        command: Sequence[str],
        reports: Iterable[FilePath],
        timeout: timedelta | None,
        sinks: "Sinks",
        **fields: Any,
    ) -> "Witnessed":
        from batonlog.app.work.evidence import run_gate

        subject, paths = GateReport.parse(fields), [os.fspath(path) for path in reports]
        return run_gate(self._journal, self._target, subject, command, reports=paths, timeout=timeout, sinks=sinks)

    def waive_gate(self, **fields: Any) -> Recorded:
        return self._record(c.WaiveGate(e.GateWaived.parse(fields)))

    def hand_off(
        self,
        notes: str | None,
        next_steps: Sequence[str],
        to: str | None,
        decisions: Sequence[str] = (),
        *,
        may_be_empty: bool = False,
    ) -> Recorded:
        handoff = [_handoff(notes, next_steps, to)] if notes or next_steps or may_be_empty else []
        if not (handoff or decisions):
            raise BadInput("a handoff needs something to hand over", hint="give notes or a next step")
        if to and not handoff:
            raise BadInput("only notes and next steps can be meant for one task", hint="give those, or leave out `to`")
        return self._record(*(_note(text, "decision") for text in decisions), *handoff)

    def note(self, text: str, kind: str) -> Recorded:
        return self._record(_note(text, kind))

    def declare_conflict(self, file: FilePath, others: Sequence[str]) -> Recorded:
        from batonlog.app.questions.coordination import declarer

        target = self._target._replace(task=self._target.task or declarer(self._journal, self._target.run, others))
        conflict = e.ConflictRecorded.parse({"file": self._journal.project.name_of(file), "tasks": others})
        return writing.execute(self._journal, target, c.RecordConflict(conflict))

    def resolve_conflict(self, file: FilePath, strategy: str) -> Recorded:
        resolution = {"file": self._journal.project.name_of(file), "resolution": strategy}
        return self._record(c.RecordConflict(e.ConflictRecorded.parse(resolution)))

    def record_lines(self, text: str, place: str) -> "Totals":
        from batonlog.app.work.bulk import record_all

        return record_all(self._journal, text, place, self._target)

    def accept(self, finding: str, reason: str, base: str | None) -> Recorded:
        from batonlog.app.work.accepting import accept

        return accept(self._journal, finding, reason, base)

    def retract(self, position: int, reason: str) -> Recorded:
        return writing.retract(self._journal, position, reason, self._target.key)

    def _record(self, *commands: c.Command) -> Recorded:
        return writing.execute(self._journal, self._target, *commands)

    def _run_start(self, name: str | None, plan: FilePath | None, settings: Fields | None) -> e.RunStarted:
        fields: dict[str, object] = {"name": name, "settings": settings}
        if plan:
            from batonlog.formats.run_plan import read_plan
            from batonlog.formats.text import read_input

            source = read_input(plan, self._journal.say)
            fields["plan"] = read_plan(source.text, place=source.place)
        return e.RunStarted.parse(fields)

    def _code(self) -> CodeState | None:
        if not self._journal.project.in_git:
            return None
        from batonlog.project.snapshot import code_state

        return code_state(self._journal.project, histories.known_reports(self._journal))

    def _finish(self, force: str | None, code: CodeState | None) -> c.FinishTask:
        """The code is read only if it has changed since the task's last gate, or its start."""
        finish = c.FinishTask(force, code or self._code())
        task = finish.code and histories.task_for(self._journal, self._target, finish)
        if not (finish.code and task and task.last_seen) or finish.code.tree == task.last_seen.tree:
            return finish
        from batonlog.app.questions.readings import reading_at_finish

        return finish._replace(reading=reading_at_finish(self._journal, task, finish.code))

    def _changes(
        self, *, from_git: bool = False, only: Sequence[FilePath] = (), **files: Sequence[FilePath]
    ) -> tuple[list[c.Record], list[c.RecordConflict], CodeState | None]:
        """What to record of files, the conflicts over them, and the state of the code if git was asked for it."""
        if only and not from_git:
            raise BadInput(
                "only what comes from git can be narrowed", hint="add --from-git", in_python="add from_git=True"
            )
        named = {change: self._journal.project.names_of(paths) for change, paths in files.items() if paths}
        stated = [c.Record(e.FilesChanged.parse(named))] if named else []
        if not from_git:
            return stated, [], None
        from batonlog.app.work.from_git import changes_of

        paths = {path for paths in named.values() for path in paths}
        seen, conflicts, code = changes_of(self._journal, self._target, only=only, stated=paths)
        return [*stated, *map(c.Record, seen)], list(map(c.RecordConflict, conflicts)), code


def _handoff(notes: str | None, next_steps: Sequence[str], to: str | None = None) -> c.Record:
    return c.Record(e.HandoffRecorded.parse({"notes": notes, "next_steps": next_steps, "recipient": to}))


def _note(text: str, kind: str) -> c.Record:
    return c.Record(e.NoteRecorded.parse({"kind": kind, "text": text}))


def _item(item: str | Fields | ItemResult) -> ItemResult:
    if isinstance(item, str):
        return ItemResult.parse({"name": item})
    if isinstance(item, ItemResult):
        return item
    from batonlog.formats.items import read_item

    return read_item(dict(item) if isinstance(item, Mapping) else item, place="")
