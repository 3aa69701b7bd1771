"""The part of `batonlog hook` that needs the log itself: the start and the end of a session, and the guard."""

from collections.abc import Callable

from batonlog.api.full_log import FullLog
from batonlog.hooks.guard import Challenge
from batonlog.project.locating import Location
from batonlog.project.project import Project

_CONTEXT_LIMIT = 10_000


def context(location: Location, starting: str | None, say: Callable[[str], None]) -> str | None:
    with FullLog(Project.at(location), say=say) as log:
        return log.session_context(starting, _CONTEXT_LIMIT) if log.exists() and starting else None


def challenges(location: Location, session: str, since: int) -> list[Challenge]:
    with FullLog(Project.at(location), say=lambda warning: None) as log:
        return log.challenges(session, since)
