"""From the inbox to the log.

Under the write lock, a batch of messages is committed and then deleted before the next is read. After a kill between
the two, their keys show that they are recorded. A message that leaves no key must be the last of its batch: repeating
it at once records nothing, but repeating it after later messages could.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from batonlog.app.sessions.messages import Message, key_of, record
from batonlog.app.sessions.session import Session
from batonlog.domain import times
from batonlog.domain.agents import AGENTS
from batonlog.domain.errors import BatonlogError, StoreError
from batonlog.domain.wording import counted
from batonlog.hooks import inbox
from batonlog.hooks.inbox import DRAFT, REASON, SET_ASIDE, posted_at, seconds_since, sync, waiting
from batonlog.hooks.installed import missing_programs
from batonlog.journal import keys
from batonlog.journal.journal import Journal
from batonlog.project.project import Project
from batonlog.store.transaction import Transaction

_BATCH = 100
_PATIENCE_SECONDS = 2.0
_ABANDONED_SECONDS = 3600


def record_waiting(journal: Journal) -> None:
    """Record each waiting message exactly once, in order. A failure is a warning, and is never raised."""
    inbox = journal.project.inbox
    try:
        if not os.access(inbox, os.W_OK):
            raise StoreError("is read-only", place=str(inbox))
        with journal.require_store(create=True).locked(timeout=_PATIENCE_SECONDS):
            paths = [inbox / name for name in waiting(inbox)]
            while paths:
                del paths[: _take(journal, paths[:_BATCH])]
                sync(inbox)
            _drop_abandoned_drafts(inbox)
    except (StoreError, OSError) as error:
        if left := waiting(inbox):
            journal.say(f"Warning: the log still lacks {counted(len(left), 'hook event')}: {error}")


def _take(journal: Journal, paths: list[Path]) -> int:
    """Deal with the first message and as many more as can share its transaction. Returns how many."""
    taken = 0
    try:
        with journal.writing() as transaction:
            for path in paths:
                has_key = _record(journal, transaction, path)
                taken += 1
                if not has_key:
                    break
    except StoreError:
        raise
    except Exception as error:  # Whatever is wrong with one message, the others and the user's command go on.
        if len(paths) > 1:  # Try fewer, until the bad one is alone.
            return _take(journal, paths[: max(1, min(taken, len(paths) - 1))])
        _set_aside(journal, paths[0], str(error) if isinstance(error, BatonlogError | ValueError) else repr(error))
        return 1
    for path in paths[:taken]:
        path.unlink()
    return taken


def _record(journal: Journal, transaction: Transaction, path: Path) -> bool:
    """Whether the log now holds the message's key."""
    key, occurred_at = keys.digest("inbox", path.stem), times.from_microseconds(posted_at(path.name))
    if transaction.keyed(key):
        return True
    fields = json.loads(path.read_bytes())
    if isinstance(fields, dict) and fields.get("kind") == "gate":
        from batonlog.app.work.evidence import WaitingGate

        WaitingGate.parse(fields).record(journal, transaction, key, occurred_at)
        return False
    message = Message.parse(fields)
    key = key_of(message) or key
    if not transaction.keyed(key):
        record(Session(journal, transaction, AGENTS[message.client], message.session, key, occurred_at), message)
    return transaction.keyed(key) is not None


def _set_aside(journal: Journal, path: Path, reason: str) -> None:
    kept = path.parent / SET_ASIDE / path.name
    kept.parent.mkdir(exist_ok=True)
    kept.with_suffix(REASON).write_text(f"{reason}\n", encoding="utf-8", errors="replace")
    path.replace(kept)
    journal.say(f"Warning: a hook event was set aside in {kept}: {reason}")


def _drop_abandoned_drafts(inbox: Path) -> None:
    """A hook that was killed while it wrote leaves one."""
    for name in waiting(inbox, DRAFT):
        if seconds_since(name) > _ABANDONED_SECONDS:
            (inbox / name).unlink(missing_ok=True)


_OVERDUE_SECONDS = 10


def problems(project: Project) -> list[StoreError]:
    """What hooks saw that is not in the log, and why they may see nothing. Record what is waiting first."""
    hint = "run `batonlog install` again for that agent, or correct that file"
    gone = [
        StoreError(f"the hooks start {program}, which is not there, so they record nothing", place=file, hint=hint)
        for file, program in missing_programs(str(project.worktree))
    ]
    return [*gone, *_lost(project), *_overdue(project), *_unrecordable(project)]


def _lost(project: Project) -> Iterator[StoreError]:
    for path, lines in inbox.remembered_losses(str(project.folder)).items():
        when, _, cause = lines[-1].partition(" ")
        lost = counted(len(lines), "hook event was", "hook events were")
        yield StoreError(f"{lost} lost, the last at {when} ({cause})", hint=f"put that right, then delete {path}")


def _overdue(project: Project) -> Iterator[StoreError]:
    if overdue := [name for name in waiting(project.inbox) if seconds_since(name) > _OVERDUE_SECONDS]:
        yield StoreError(
            f"{counted(len(overdue), 'hook event')} cannot be recorded yet",
            place=str(project.inbox),
            hint="make the store writable, and the next command records them",
        )


def _unrecordable(project: Project) -> Iterator[StoreError]:
    for name in waiting(project.inbox / SET_ASIDE):
        message = project.inbox / SET_ASIDE / name
        try:
            reason = message.with_suffix(REASON).read_text(encoding="utf-8", errors="replace").strip()
        except OSError:
            reason = "the reason cannot be read"
        hint = "delete it, or move it up a folder to retry"
        yield StoreError(f"a hook event was set aside ({reason})", place=str(message), hint=hint)
