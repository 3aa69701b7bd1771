"""What stands against the claims with which a session's main agent has just stopped."""

from batonlog.app.questions.auditing import acceptances, findings_for
from batonlog.app.sessions.session import run_of
from batonlog.domain import times
from batonlog.domain.addressing import MAIN_TASK
from batonlog.domain.errors import StoreError
from batonlog.domain.events import ClaimRecorded
from batonlog.domain.history import History
from batonlog.hooks.guard import Challenge
from batonlog.journal.journal import Journal
from batonlog.projections.audit import session_shortcuts
from batonlog.projections.audit.backing import doubts_in
from batonlog.projections.audit.finding import SEVERITIES, finding_id
from batonlog.projections.audit.session_steps import SessionSteps, happened_at
from batonlog.projections.audit.trails import Trails

_LOST = "lost-test"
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
    found, steps = [], SessionSteps(history)
    for doubt in doubts_in(steps):
        if doubt.claim.key == claims[-1].key:
            check = f"`{doubt.command}`" if doubt.command else _UNNAMED[doubt.claim.event.gate]
            found.append(Challenge(doubt.message, f"Run {check}, and fix what fails."))
    lost = _lost_tests(journal, history, steps)
    accepted = acceptances(journal) if lost else {}
    return found + [Challenge(message, _OWN_UP, name) for name, message in lost if name not in accepted]


def _lost_tests(journal: Journal, history: History, steps: SessionSteps) -> list[tuple[str, str]]:
    """The id and message of each finding, the gravest first. Earlier runs matter only if `gate run` wrote here."""
    trails = Trails()
    trails.add(history)
    if trails.stops:
        return [(each.id, each.message) for each in findings_for(journal, history, [_LOST])]
    remarks = sorted(session_shortcuts.remarks(steps, _LOST), key=lambda each: SEVERITIES.index(each.severity))
    return [(finding_id(_LOST, each.subject or ""), each.message) for each in remarks]
