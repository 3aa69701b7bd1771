"""The inbox, where hooks leave messages for the next command to record.

A message is one JSON file, whose name begins with the time at which it was posted. It is plain text, so that `redact`
can mask it in place. Hooks import this package on every tool call, so nothing heavy loads until there is work for it.
"""

import os
import time

from batonlog.app.inbox import losses
from batonlog.app.inbox.folder import SET_ASIDE, posted_at, waiting
from batonlog.domain.errors import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from batonlog.app.project import Project
    from batonlog.app.workspace import Workspace

_OVERDUE_MICROSECONDS = 10_000_000


def drain(workspace: "Workspace") -> None:
    """Record each waiting message exactly once, in order. What stops that is said, and never raised."""
    if waiting(workspace.project.inbox):
        from batonlog.app.inbox.draining import record_waiting

        record_waiting(workspace)


def problems(project: "Project") -> list[str]:
    """What hooks saw that is not in the log. Open the store first, which records all that can be."""
    found = losses.remembered(os.fspath(project.folder))
    now = time.time_ns() // 1000
    if overdue := [name for name in waiting(project.inbox) if now - posted_at(name) > _OVERDUE_MICROSECONDS]:
        found.append(
            f"{project.inbox}: {counted(len(overdue), 'hook event')} cannot be recorded yet; "
            "make the store writable, and the next command records them"
        )
    for reason in sorted((project.inbox / SET_ASIDE).glob("*.why")):
        if (message := reason.with_suffix(".json")).exists():
            why = reason.read_text(encoding="utf-8", errors="replace").strip()
            found.append(f"{message}: a hook event was set aside ({why}); delete it, or move it up a folder to retry")
    return found
