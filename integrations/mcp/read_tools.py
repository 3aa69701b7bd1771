"""The tools that only read. Their docstrings and parameters are what an agent reads."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from batonlog.api.full_log import FullLog
from batonlog.integrations.mcp.replies import AuditReply, BriefReply, QueryReply, ResumeReply, SearchReply, StatusReply

OneRun = Annotated[str | None, Field(description="An id, `latest` or `previous`. By default, the last written to.")]
AnyRun = Annotated[str | None, Field(description="An id, `latest` or `previous`. By default, all runs.")]
_PROMPT_CHARACTERS = 10_000


class Asking:
    def __init__(self, log: FullLog, run: str | None, task: str | None) -> None:
        self._log, self._run, self._task = log, run, task

    def resume(self, task: str | None = None, run: AnyRun = None) -> ResumeReply:
        """Find the most recent unfinished work, and what is left of it. Call this before starting anything."""
        found = self._log.resume(run or self._run, task=task or self._task)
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

        The views are events, runs, tasks, items, gates, checks, waivers, files, notes, handoffs, metrics, commits,
        conflicts and imports. `describe gates` lists the columns of one.
        """
        answer = self._log.query(sql, limit=limit)
        return QueryReply.of(columns=answer.columns, rows=answer.records(), truncated=answer.truncated)
