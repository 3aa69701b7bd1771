"""From the inbox to the log.

Under the write lock, each message is committed and then deleted before the next is read. So a kill leaves at most
one that is recorded but still there, and its key tells the next command so.
"""

import json
import os
import time
from pathlib import Path

from batonlog.app import keys
from batonlog.app.inbox.folder import DRAFT, SET_ASIDE, posted_at, sync, waiting
from batonlog.app.sessions.messages import Message
from batonlog.app.sessions.recording import record
from batonlog.app.workspace import Workspace
from batonlog.domain import times
from batonlog.domain.errors import BatonlogError, StoreError, counted

_PATIENCE_SECONDS = 2.0
_ABANDONED_MICROSECONDS = 3600 * 1_000_000


def record_waiting(workspace: Workspace) -> None:
    inbox = workspace.project.inbox
    try:
        if not os.access(inbox, os.W_OK):
            raise StoreError("is read-only", place=str(inbox))
        with workspace.store.locked(timeout=_PATIENCE_SECONDS):
            for name in waiting(inbox):
                _take(workspace, inbox / name)
                sync(inbox)
            _drop_abandoned_drafts(inbox)
    except (StoreError, OSError) as error:
        if left := waiting(inbox):
            workspace.say(f"Warning: the log still lacks {counted(len(left), 'hook event')}: {error}")


def _take(workspace: Workspace, path: Path) -> None:
    key = keys.digest("inbox", path.stem)
    try:
        message = Message.parse(json.loads(path.read_bytes()))
        with workspace.writing() as transaction:
            if not transaction.keyed(key):
                record(workspace, transaction, message, key, times.from_microseconds(posted_at(path.name)))
    except StoreError:
        raise
    except Exception as error:  # Whatever is wrong with one message, the others and the user's command go on.
        _set_aside(workspace, path, str(error) if isinstance(error, BatonlogError | ValueError) else repr(error))
    else:
        path.unlink()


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
