"""From the inbox to the log.

Under the write lock, a batch of messages is committed and then deleted before the next is read. If a kill comes between
the two, their keys tell the next command so. A message that leaves no key ends its batch: it is then taken again
straight after itself, which records nothing.
"""

import json
import os
import time
from pathlib import Path

from batonlog.app.inbox.folder import DRAFT, SET_ASIDE, posted_at, sync, waiting
from batonlog.app.sessions.messages import Message
from batonlog.app.sessions.recording import record
from batonlog.app.workspace import Workspace
from batonlog.app.writes import keys
from batonlog.domain import times
from batonlog.domain.errors import BatonlogError, StoreError, counted
from batonlog.store.transaction import Transaction

_BATCH = 100
_PATIENCE_SECONDS = 2.0
_ABANDONED_MICROSECONDS = 3600 * 1_000_000


def record_waiting(workspace: Workspace) -> None:
    inbox = workspace.project.inbox
    try:
        if not os.access(inbox, os.W_OK):
            raise StoreError("is read-only", place=str(inbox))
        with workspace.store.locked(timeout=_PATIENCE_SECONDS):
            paths = [inbox / name for name in waiting(inbox)]
            while paths:
                del paths[: _take(workspace, paths[:_BATCH])]
                sync(inbox)
            _drop_abandoned_drafts(inbox)
    except (StoreError, OSError) as error:
        if left := waiting(inbox):
            workspace.say(f"Warning: the log still lacks {counted(len(left), 'hook event')}: {error}")


def _take(workspace: Workspace, paths: list[Path]) -> int:
    """Deal with the first message and as many more as can share its transaction. Returns how many."""
    taken = 0
    try:
        with workspace.writing() as transaction:
            for path in paths:
                has_key = _record(workspace, transaction, path)
                taken += 1
                if not has_key:
                    break
    except StoreError:
        raise
    except Exception as error:  # Whatever is wrong with one message, the others and the user's command go on.
        if len(paths) > 1:
            return _take(workspace, paths[: max(1, min(taken, len(paths) - 1))])
        _set_aside(workspace, paths[0], str(error) if isinstance(error, BatonlogError | ValueError) else repr(error))
        return 1
    for path in paths[:taken]:
        path.unlink()
    return taken


def _record(workspace: Workspace, transaction: Transaction, path: Path) -> bool:
    """Whether the log now holds the message's key."""
    key = keys.digest("inbox", path.stem)
    if not transaction.keyed(key):
        message = Message.parse(json.loads(path.read_bytes()))
        record(workspace, transaction, message, key, times.from_microseconds(posted_at(path.name)))
    return transaction.keyed(key) is not None


def _set_aside(workspace: Workspace, path: Path, reason: str) -> None:
    kept = path.parent / SET_ASIDE / path.name
    kept.parent.mkdir(exist_ok=True)
    kept.with_suffix(".why").write_text(f"{reason}\n", encoding="utf-8", errors="replace")
    path.replace(kept)
    workspace.say(f"Warning: a hook event was set aside in {kept}: {reason}")


def _drop_abandoned_drafts(inbox: Path) -> None:
    """A hook that was killed while it wrote leaves one."""
    for name in waiting(inbox, DRAFT):
        if time.time_ns() // 1000 - posted_at(name) > _ABANDONED_MICROSECONDS:
            (inbox / name).unlink(missing_ok=True)
