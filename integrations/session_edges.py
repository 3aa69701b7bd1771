"""The part of `batonlog hook` that needs the log itself: the start and the end of a session, and the guard."""

from batonlog.hooks import answering

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from batonlog.hooks.guard import Challenge
    from batonlog.project.locating import Location

_CONTEXT_LIMIT = 10_000


def answer(store: str | None, agent: str | None, *, guard: bool) -> None:
    answering.answer(store, agent, _read_log, _ask_log if guard else None)


def _read_log(location: "Location", starting: str | None, say: "Callable[[str], None]") -> str | None:
    from batonlog.api.full_log import FullLog
    from batonlog.project.project import Project

    with FullLog(Project.at(location), say=say) as log:
        return log.session_context(starting, _CONTEXT_LIMIT) if log.exists() and starting else None


def _ask_log(location: "Location", session: str, since: int) -> "list[Challenge]":
    from batonlog.api.full_log import FullLog
    from batonlog.project.project import Project

    with FullLog(Project.at(location), say=lambda warning: None) as log:
        return log.challenges(session, since)
