"""Starting a run from where another stands, or stood."""

from typing import NamedTuple

from batonlog.app.questions import auditing
from batonlog.domain import forks
from batonlog.domain.errors import BadInput
from batonlog.domain.events import Fact, RunStarted
from batonlog.domain.wording import counted, listed
from batonlog.journal import histories
from batonlog.journal.journal import Journal


class Fork(NamedTuple):
    start: RunStarted
    facts: list[Fact]
    """To be recorded right after the start."""
    remarks: list[str]


def fork(journal: Journal, start: RunStarted, origin: str, point: str | None) -> Fork:
    """A task with an audit error is not carried over, since the new run would hold nothing to show the error."""
    if start.plan:
        raise BadInput(f"a fork keeps the run plan of run {origin}", hint="give no other run plan")
    history = histories.history(journal, origin, point)
    run, findings = history.run, auditing.findings_for(journal, history)
    faulted = {finding.task for finding in findings if finding.severity == "error" and not finding.accepted}
    tasks = list(run.tasks_in_order())
    passed = [task.id for task in tasks if forks.has_passed(run, task)]
    carried = set(passed) - faulted
    remarks = [f"Carried over {len(carried):,} of {counted(len(tasks), 'task')} from run {run.id}."]
    if doubted := [task for task in passed if task in faulted]:
        remarks.append(f"Left pending, since the audit finds an error in their pass: {listed(doubted)}.")
    with journal.store.reading() as states:
        if states.catalog.runs[run.id].is_open and run.kind == "explicit":
            remarks.append(f"Run {run.id} is still open too, so name the run that you write to.")
    inherited = {
        "plan": run.start.plan if run.start else None,
        "settings": {**run.settings, **(start.settings or {})},
        "forked_from": run.id,
    }
    return Fork(start.model_copy(update=inherited), list(forks.inheritance(run, carried)), remarks)
