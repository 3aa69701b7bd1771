"""The tools, which read or record. Their docstrings and parameters are what an agent reads."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from batonlog.api.full_log import FullLog
from batonlog.api.writer import Writer
from batonlog.domain.results import ItemResult
from batonlog.domain.targets import Target
from batonlog.domain.values import GateStatus, Number
from batonlog.integrations.mcp.replies import (
    AuditReply,
    BriefReply,
    QueryReply,
    ResumeReply,
    SearchReply,
    StatusReply,
    WriteReply,
)
from batonlog.journal.writing import Recorded
from batonlog.projections.describing import describe

OneRun = Annotated[str | None, Field(description="An id, `latest` or `previous`. By default, the last written to.")]
AnyRun = Annotated[str | None, Field(description="An id, `latest` or `previous`. By default, all runs.")]
_PROMPT_CHARACTERS = 10_000


class Asking:
    def __init__(self, log: FullLog, run: str | None, task: str | None) -> None:
        self._log, self._run, self._task = log, run, task

    def resume(self, task: str | None = None, run: AnyRun = None) -> ResumeReply:
        """Find the most recent unfinished work, and what is left of it. Call this before starting anything."""
        defaults = {"run": not run and self._run, "task": not task and self._task}
        may_be_new = [name for name, default in defaults.items() if default]
        found = self._log.resume_job(run or self._run, task or self._task, may_be_new)
        return ResumeReply.of(found, prompt=found.prompt(_PROMPT_CHARACTERS))

    def status(self, run: OneRun = None) -> StatusReply:
        """Show where each task of a run stands, and which tasks can start now."""
        status = self._log.status(run or self._run)
        return StatusReply.of(status, ready=self._log.ready(status.run).ready)

    def brief(self, task: str, run: OneRun = None) -> BriefReply:
        """Read what earlier phases and needed tasks left for a task: handoffs, decisions, files and conflicts."""
        brief = self._log.brief(task, run or self._run)
        return BriefReply.of(brief, brief=brief.prompt())

    def search(
        self,
        query: Annotated[str, Field(description="A question, some words, or a name from the code.")],
        phase: str | int | None = None,
        limit: Annotated[int, Field(ge=1, le=50)] = 10,
        mode: Literal["auto", "keyword", "semantic"] = "auto",
        run: AnyRun = None,
    ) -> SearchReply:
        """Find earlier work that was about something, by meaning or by keyword. Gives one result a task, best first."""
        return SearchReply.of(self._log.search(query, run=run or self._run, phase=phase, limit=limit, mode=mode))

    def audit(
        self,
        findings: Annotated[Sequence[str], Field(description="Only these kinds, such as false-pass.")] = (),
        run: AnyRun = None,
    ) -> AuditReply:
        """List what should worry you, the gravest first: unproven passes, stale gates, conflicts, unfinished work."""
        found = self._log.audit(run or self._run, findings=findings)
        return AuditReply.of(total=len(found), findings=found)

    def query(
        self,
        sql: Annotated[str, Field(description="One SELECT, in DuckDB's dialect.")],
        limit: Annotated[int, Field(ge=1, le=500, description="The most rows to give.")] = 100,
    ) -> QueryReply:
        """Ask anything of all runs in SQL. It cannot write, or read files.

        The views are events, runs, tasks, items, gates, checks, waivers, files, notes, handoffs, metrics,
        metric_totals, commits, conflicts, imports, usage, requirements and findings. `describe gates` lists the columns
        of one.
        """
        answer = self._log.query(sql, limit=limit)
        return QueryReply.of(columns=answer.columns, rows=answer.records(), truncated=answer.truncated)


RunId = Annotated[str | None, Field(description="The run. Leave it out unless several are open.")]
TaskId = Annotated[str | None, Field(description="The task. Needed when several are in progress.")]
Key = Annotated[str | None, Field(description="Any text that makes a repeat of this call record nothing.")]
Notes = Annotated[str | None, Field(description="What whoever comes next should know.")]
Steps = Annotated[Sequence[str], Field(description="What is to be done next, a step each.")]
Paths = Annotated[Sequence[str], Field(description="Paths of files.")]
Checks = Annotated[Sequence[str], Field(description="Names of checks, such as tests or breakpoints.")]


class Writing:
    def __init__(self, log: FullLog, run: str | None, task: str | None) -> None:
        self._log, self._run, self._task = log, run, task

    def start_run(
        self,
        run: Annotated[str | None, Field(description="Its id. Without one, it is given one.")] = None,
        key: Key = None,
    ) -> WriteReply:
        """Start a run: one pass of a pipeline, with its tasks. The first task starts one if need be."""
        return self._reply(self._writer(run, None, key).start_run())

    def finish_run(
        self,
        abandon: Annotated[str | None, Field(description="The reason to give the run up instead.")] = None,
        run: RunId = None,
        key: Key = None,
    ) -> WriteReply:
        """Finish a run and decide its verdict. Nothing more can be recorded in it, and `resume` no longer offers it."""
        return self._reply(self._writer(run, None, key).finish_run(abandon))

    def start_task(
        self,
        task: Annotated[str, Field(description="A short id.")],
        title: str | None = None,
        phase: str | int | None = None,
        agent: Annotated[str | None, Field(description="Who does it.")] = None,
        profile: Annotated[Literal["compliance", "agent"] | None, Field(description="A checkpoint file.")] = None,
        items: Annotated[Sequence[str], Field(description="What it must work through, in batches.")] = (),
        gates: Annotated[Sequence[str], Field(description="The gates that it must pass, in order.")] = (),
        needs: Annotated[Sequence[str], Field(description="Tasks that must be completed first.")] = (),
        resume: Annotated[bool, Field(description="Carry on if it is in progress; leave it if completed.")] = False,
        run: RunId = None,
        key: Key = None,
    ) -> WriteReply:
        """Claim a task before working on it. Refused if another agent has it. If it has ended, tries it again."""
        lists = {"items": items or None, "gates": gates or None, "needs": needs or None}
        declared = {"title": title, "phase": phase, "agent": agent, "profile": profile, **lists}
        return self._reply(self._writer(run, task, key).start_task(declared, resume=resume))

    def record_batch(
        self,
        items: Annotated[list[str | ItemResult], Field(description="Names, or objects with a name and results.")],
        task: TaskId = None,
        run: RunId = None,
        key: Key = None,
    ) -> WriteReply:
        """Record that some of a task's items are done, so that nobody does them again. An item is completed once."""
        return self._reply(self._writer(run, task, key).complete_batch(items))

    def record_gate(
        self,
        gate: Annotated[str, Field(description="Its name, such as tests or lint.")],
        status: Annotated[GateStatus | None, Field(description="Without it, the checks or the score decide.")] = None,
        score: Annotated[Number | None, Field(description="From 0 to 100.")] = None,
        passed: Checks = (),
        failed: Checks = (),
        item: Annotated[str | None, Field(description="The item that it is about, if not the whole task.")] = None,
        duration_ms: Number | None = None,
        task: TaskId = None,
        run: RunId = None,
        key: Key = None,
    ) -> WriteReply:
        """Record how a quality gate came out. A failure skips the task's later gates until it passes.

        The result is kept as a claim. For evidence, run `batonlog gate run GATE -- COMMAND` in a shell.
        """
        fields: dict[str, Any] = {
            "gate": gate,
            "status": status,
            "score": score,
            "item": item,
            "duration_ms": duration_ms,
        }
        return self._reply(self._writer(run, task, key).record_gate(passed=passed, failed=failed, **fields))

    def record_handoff(
        self,
        notes: Notes = None,
        next_steps: Steps = (),
        decisions: Annotated[Sequence[str], Field(description="Choices that were made, each with its reason.")] = (),
        to: Annotated[str | None, Field(description="The task that it is meant for.")] = None,
        task: TaskId = None,
        run: RunId = None,
        key: Key = None,
    ) -> WriteReply:
        """Leave notes, next steps and decisions for whoever carries on. `resume` and `brief` give them back."""
        return self._reply(self._writer(run, task, key).hand_off(notes, next_steps, to, decisions))

    def finish_task(
        self,
        status: Literal["completed", "failed", "blocked"] = "completed",
        reason: Annotated[str | None, Field(description="Why it failed or is blocked.")] = None,
        force: Annotated[str | None, Field(description="The reason to complete it with work still open.")] = None,
        created: Paths = (),
        modified: Paths = (),
        deleted: Paths = (),
        notes: Notes = None,
        next_steps: Steps = (),
        task: TaskId = None,
        run: RunId = None,
        key: Key = None,
    ) -> WriteReply:
        """End a task, with the files that it changed. Completing it is refused while items or gates are open."""
        left: dict[str, Any] = {"created": created, "modified": modified, "deleted": deleted, "next_steps": next_steps}
        return self._reply(
            self._writer(run, task, key).end_task(status, reason=reason, force=force, notes=notes, **left)
        )

    def _writer(self, run: str | None, task: str | None, key: str | None) -> Writer:
        return self._log.writer(Target(run or self._run, task or self._task, key, run_is_ambient=not run))

    def _reply(self, recorded: Recorded) -> WriteReply:
        return WriteReply.of(
            run=recorded.run,
            position=recorded.position,
            repeated=recorded.repeated,
            events=[describe(entry.event) for entry in recorded.entries],
            task=self._log.task(recorded.run, recorded.task) if recorded.task else None,
        )
