"""Idempotency keys. Within one run, task and attempt, a key stands for one request."""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from pydantic import BaseModel
from pydantic_core import to_json

from batonlog.domain import commands as c
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.events import Entry, Event
from batonlog.domain.state import Run
from batonlog.domain.targets import Target
from batonlog.store.transaction import Transaction

_CIRCUMSTANCES = ("code", "execution", "reading")
"""What we observed beside a request, and which may differ when it is repeated."""


class Claim(NamedTuple):
    key: str | None = None
    request: str | None = None
    holder: Entry[Event] | None = None
    """The event that already answers this very request."""


def digest(*parts: object) -> str:
    try:
        return sha256(to_json(parts)).hexdigest()[:32]
    except ValueError:
        raise BadInput("a key, an id or a reason is not valid Unicode") from None


def claim(
    transaction: Transaction, key: str | None, run: Run, task: str | None, attempt: int, content: object
) -> Claim:
    """Raises Refused if the key stands for other content. Retracting an event frees its key."""
    if key is None:
        return Claim()
    hashed, request = digest(run.id, task, attempt, key), digest(content)
    while (holder := transaction.keyed(hashed)) and holder.id in run.retracted:
        hashed = digest(hashed, "again")
    if holder and holder.request not in (None, request):
        raise Refused(
            f"the key {key} was used for other content at position {holder.position}",
            hint="use a new key, or retract that event",
        )
    return Claim(hashed, request, holder)


def claim_for(
    transaction: Transaction, target: Target, run: Run, task: str | None, commands: Sequence[c.Command]
) -> Claim:
    if target.key is None:
        return Claim()
    if isinstance(commands[-1], c.StartRun) and target.run is None:
        run = Run("")  # The id is new each time, so the key cannot belong to it.
    content = [_content(_as_keyed(command, target)) for command in commands]
    return claim(transaction, target.key, run, task, _attempt(run, task, commands[-1]), content)


def repeat_of_last(transaction: Transaction, target: Target, commands: Sequence[c.Command]) -> Entry[Event] | None:
    """What ends a task or a run leaves nothing open for its own repeat to find, so look where the last write went."""
    if target.key is None or not isinstance(commands[-1], c.FinishTask | c.StopTask | c.FinishRun):
        return None
    last = transaction.entry(transaction.position)
    if last is None or last.key is None or target.run not in (None, last.run):
        return None
    if c.is_for_a_task(commands[-1]) and target.task not in (None, last.task):
        return None
    return claim_for(transaction, target, transaction.run(last.run), last.task, commands).holder


def _attempt(run: Run, task_id: str | None, command: c.Command) -> int:
    """The attempt that the command's events belong to."""
    if task_id is None or task_id not in run.tasks:
        return 1
    task = run.tasks[task_id]
    begins_next = isinstance(command, c.StartTask) and task.status != "in_progress"
    return max(1, task.attempt + begins_next)


def _as_keyed(command: c.Command, target: Target) -> c.Command:
    if target.keyed_settings is None or not isinstance(command, c.DeclareTask | c.StartTask) or not command.declaration:
        return command
    return command._replace(
        declaration=command.declaration.model_copy(update={"settings": target.keyed_settings or None})
    )


def _content(command: c.Command) -> object:
    """Without defaults, so that a field added in a later version does not change it."""
    if isinstance(command, c.RecordGate) and command.execution:  # How it comes out is not known when it is asked for.
        report = command.report
        return ["RunGate", report.gate, report.item, report.phase, command.execution.command]
    given = {
        name: _plain(value)
        for name, value in zip(command._fields, command, strict=True)
        if value and name not in _CIRCUMSTANCES
    }
    return [type(command).__name__, given]


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return [getattr(value, "type", None), value.model_dump(exclude_defaults=True)]
    return [_plain(member) for member in value] if isinstance(value, tuple) else value
