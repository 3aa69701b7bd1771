"""What the tools answer. An agent's context is small, so an answer is cut to a bound, and says when it was."""

import json
from typing import Any, Self

from pydantic import BaseModel, Field

from batonlog.domain.values import GateStatus, TaskStatus, Verdict
from batonlog.projections.audit.finding import Acceptance

MOST_CHARACTERS = 30_000
_LIMITS = ((500, 20_000), (200, 2000), (100, 500), (50, 300), (20, 200), (5, 100), (1, 50))
"""The most entries of a list and characters of a text. Each pair is tried in turn, until the answer fits."""


class Bounded(BaseModel):
    truncated: bool = Field(False, description="Some lists or texts were cut short; ask for less to see the rest.")

    @classmethod
    def of(cls, result: object = None, **more: object) -> Self:
        """From a result of the API, as far as this reply has its fields, and from `more`."""
        whole = cls.model_validate({**(vars(result) if result else {}), **more}, from_attributes=True).model_dump(
            mode="json"
        )
        for entries, characters in _LIMITS:
            cut = {name: _cut(value, entries, characters) for name, value in whole.items()}
            if len(json.dumps(cut, ensure_ascii=False)) <= MOST_CHARACTERS:
                break
        return cls.model_validate({**cut, "truncated": whole["truncated"] or cut != whole})


def _cut(value: Any, entries: int, characters: int) -> Any:
    if isinstance(value, str):
        return value if len(value) <= characters else f"{value[:characters]}…"
    if isinstance(value, list):
        return [_cut(member, entries, characters) for member in value[:entries]]
    if isinstance(value, dict):
        # A record keeps all its fields, however little room there is.
        return {name: _cut(value[name], entries, characters) for name in list(value)[: max(entries, 20)]}
    return value


class TaskReply(BaseModel):
    task: str
    phase: str | None
    status: TaskStatus
    attempt: int
    done: int
    total: int | None
    verdict: Verdict | None
    gates: dict[str, GateStatus | None]
    gates_pending: list[str]


class WriteReply(Bounded):
    run: str
    position: int | None = Field(description="Of the last new event; null if there was nothing new to record.")
    repeated: bool = Field(description="The key had been used for the same content, so nothing was recorded.")
    events: list[str] = Field(description="Each new event, in words.")
    task: TaskReply | None = Field(description="Where the task now stands.")


class StatusReply(Bounded):
    run: str
    position: int
    status: str
    verdict: Verdict | None
    ready: list[str] = Field(description="The pending tasks that can start.")
    tasks: list[TaskReply]


class ResumeReply(Bounded):
    found: bool
    run: str | None
    task: str | None
    prompt: str = Field(description="All that is known of the work, in Markdown.")
    pending: list[str]
    gates_pending: list[str]
    next_steps: list[str]


class BriefReply(Bounded):
    run: str
    task: str
    waiting_for: list[str]
    brief: str = Field(description="Handoffs, decisions, changed files and conflicts, in Markdown.")


class Match(BaseModel):
    run: str
    task: str | None
    title: str | None
    source: str | None
    snippet: str


class SearchReply(Bounded):
    mode: str
    results: list[Match]


class FindingReply(BaseModel):
    finding: str
    severity: str
    run: str
    task: str | None
    message: str
    position: int | None
    source: str | None
    id: str
    accepted: Acceptance | None


class AuditReply(Bounded):
    total: int
    findings: list[FindingReply]


class QueryReply(Bounded):
    columns: list[str]
    rows: list[dict[str, Any]]
