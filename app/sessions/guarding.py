"""What stands against the claims with which a session's main agent has just stopped."""

from batonlog.app.questions.auditing import findings_for
from batonlog.app.sessions.session import run_of
from batonlog.domain import times
from batonlog.domain.addressing import MAIN_TASK
from batonlog.domain.errors import StoreError
from batonlog.domain.events import ClaimRecorded
from batonlog.hooks.guard import Challenge
from batonlog.journal.journal import Journal
from batonlog.projections.audit.backing import doubts_in
from batonlog.projections.audit.session_steps import SessionSteps, happened_at

_OWN_UP = "Bring it back, or tell the user which test is gone and why."
_UNNAMED = {"tests": "the project's tests", "lint": "the project's linter", "types": "the project's type checker"}


def challenges(journal: Journal, session: str, since: int) -> list[Challenge]:
    """To the claims posted since a time in microseconds. Raises StoreError if those are not in the log yet."""
    with journal.store.reading() as states:
        run = run_of(session, states.catalog, states.run)
    history, posted = journal.store.history(run), times.to_datetime(times.from_microseconds(since))
    claims = [entry for entry in history.events(ClaimRecorded) if entry.task == MAIN_TASK]
    if not claims or happened_at(claims[-1]) < posted:
        raise StoreError("the log cannot take the session's latest events", place=str(journal.project.inbox))
    found = []
    for doubt in doubts_in(SessionSteps(history)):
        if doubt.claim.key == claims[-1].key:
            check = f"`{doubt.command}`" if doubt.command else _UNNAMED[doubt.claim.event.gate]
            found.append(Challenge(doubt.message, f"Run {check}, and fix what fails."))
    lost = findings_for(journal, history, ["lost-test"])
    return found + [Challenge(each.message, _OWN_UP, each.id) for each in lost if not each.accepted]
