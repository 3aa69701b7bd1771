"""The load-decide-append loop of a command, and the two writes that take events back or hide them."""

import os
import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from pydantic import ValidationError

from batonlog.domain import commands as c
from batonlog.domain.addressing import STRANDED
from batonlog.domain.decide import cautions, decide
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.events import CheckpointExpired, Entry, Event, Fact, RunStarted, TaskStatusChanged
from batonlog.domain.rules import corrections
from batonlog.domain.state import Run, Task
from batonlog.domain.targets import Target, destination
from batonlog.domain.values import explain
from batonlog.journal import keys
from batonlog.journal.journal import Journal
from batonlog.store.transaction import Transaction

_CHECKED_OUT: WeakKeyDictionary[Transaction, str | None] = WeakKeyDictionary()
"""Git is asked once in a transaction, which may start thousands of runs."""


class Recorded(NamedTuple):
    run: str
    task: str | None
    entries: list[Entry[Event]]
    """Empty if there was nothing new to record."""
    earlier: Entry[Event] | None = None
    """If its key had been used for the same content, the first event that was recorded then."""

    @property
    def repeated(self) -> bool:
        return self.earlier is not None

    @property
    def position(self) -> int | None:
        return self.entries[-1].position if self.entries else None


def execute(journal: Journal, target: Target, *commands: c.Command) -> Recorded:
    """All the commands land, or none. The last is the main one: it picks the run and the task."""
    return journal.write(partial(perform, journal, target=target, commands=commands))


def perform(journal: Journal, transaction: Transaction, target: Target, commands: Sequence[c.Command]) -> Recorded:
    """`execute`, within a transaction that may hold more."""
    if holder := keys.repeat_of_last(transaction, target, commands):
        return Recorded(holder.run, holder.task, [], holder)
    entries: list[Entry[Event]] = []
    try:
        run, task, preparations = destination(transaction, target, commands[-1], new_run_id)
        if target.attempt and task and transaction.run(run).tasks[task].attempt != target.attempt:
            _require_not_lost(transaction, target)
        for step in preparations:
            entries += _record(journal, transaction, *step, keys.Claim())
        claim = keys.claim_for(transaction, target, transaction.run(run), task, commands)
        if claim.holder:
            return Recorded(claim.holder.run, task, [], claim.holder)
        for command in commands:
            entries += _record(journal, transaction, run, task, command, claim, target.occurred_at)
    except ValidationError as error:
        raise BadInput(explain(error)) from None
    return Recorded(run, task, entries)


def _require_not_lost(transaction: Transaction, target: Target) -> None:
    """The writer's attempt is over. It may go on with the next, unless that belongs to another worker."""
    changes = transaction.history(target.run or "").events(TaskStatusChanged)
    interrupted = {(change.task, change.event.attempt) for change in changes if change.event.interrupted}
    if target.is_claimed or (target.task, target.attempt) in interrupted:
        raise Refused(
            f"attempt {target.attempt} of {target.task} is over, and another has begun", hint="leave it to that worker"
        )


def _record(
    journal: Journal,
    transaction: Transaction,
    run: str,
    task: str | None,
    command: c.Command,
    claim: keys.Claim,
    occurred_at: str | None = None,
) -> Iterator[Entry[Event]]:
    if isinstance(command, c.StartRun):
        command = new_run(journal, transaction, command.start)
    for fact in decide(command, transaction.run(run), task):
        fact = fact._replace(occurred_at=occurred_at) if occurred_at else fact
        yield transaction.append(run, fact, actor=journal.actor, key=claim.key, request=claim.request)
        transaction.cautions += cautions(fact.event, transaction.run(run), fact.task)


def new_run(journal: Journal, transaction: Transaction, start: RunStarted) -> c.StartRun:
    """The command to start a run here, at the commit that is checked out."""
    from batonlog.project import git

    project = journal.project
    if transaction not in _CHECKED_OUT:
        _CHECKED_OUT[transaction] = git.head_commit(project.worktree) if project.in_git else None
    commit = _CHECKED_OUT[transaction]
    name = start.name or (STRANDED if project.tree == "stranded" and start.kind == "implicit" else None)
    return c.StartRun(start.model_copy(update={"name": name, "root": project.root.as_posix(), "git_commit": commit}))


def new_run_id() -> str:
    """Unique across machines, since stores can be merged."""
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}"


def retract(journal: Journal, position: int, reason: str, key: str | None = None) -> Recorded:
    journal.require_store()  # There is nothing to retract from a store that does not exist, so none is created.
    with journal.writing() as transaction:
        entry = transaction.entry(position)
        if entry is None:
            raise BadInput(f"there is no event at position {position}", hint=f"the log ends at {transaction.position}")
        claim = keys.claim(transaction, key, transaction.run(entry.run), entry.task, 0, ["retract", entry.id, reason])
        if claim.holder:
            return Recorded(entry.run, entry.task, [], claim.holder)
        append = partial(transaction.append, entry.run, actor=journal.actor, key=claim.key, request=claim.request)
        history = transaction.history(entry.run)
        entries = list(map(append, corrections.retract(history, entry, reason)))
        entries += map(append, corrections.new_verdict(history.run, transaction.run(entry.run), entry))
        return Recorded(entry.run, entry.task, entries)


def expire(journal: Journal, transaction: Transaction, run: Run, task: Task, reason: str, key: str | None) -> bool:
    """Hide a task's checkpoints. False if the key has done so before."""
    claim = keys.claim(transaction, key, run, task.id, max(1, task.attempt), ["expire", reason])
    if not claim.holder:
        expiry = Fact(CheckpointExpired(reason=reason), task.id)
        transaction.append(run.id, expiry, actor=journal.actor, key=claim.key, request=claim.request)
    return not claim.holder
