"""The part of `batonlog hook` that needs the log itself: the start and the end of a session."""

from batonlog.hooks import claude

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from batonlog.project.locating import Location

_CONTEXT_LIMIT = 10_000


def answer(store: str | None) -> None:
    claude.answer(store, _read_log)


def _read_log(location: "Location", starting: str | None, say: "Callable[[str], None]") -> str | None:
    from batonlog.api.full_log import FullLog
    from batonlog.project.project import Project

    with FullLog(Project.at(location), say=say) as log:
        return log.session_context(starting, _CONTEXT_LIMIT) if log.exists() and starting else None
