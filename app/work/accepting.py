"""Accepting a finding. It stays in the audit, with who accepted it and why, and stops counting."""

from collections.abc import Iterator
from contextlib import suppress

from batonlog.app.questions import auditing, checking
from batonlog.domain.commands import StartRun
from batonlog.domain.errors import BadInput
from batonlog.domain.events import Fact, FindingAccepted, RunStarted
from batonlog.domain.targets import Target
from batonlog.journal import histories, writing
from batonlog.journal.journal import Journal
from batonlog.journal.writing import Recorded
from batonlog.project import git
from batonlog.projections.audit.finding import AuditFinding, StandingFinding
from batonlog.store.transaction import Transaction

_USUAL_BASES = ("HEAD", "origin/HEAD", "main", "master", *(f"HEAD~{back}" for back in range(1, 11)))


def accept(journal: Journal, finding: str, reason: str, base: str | None = None) -> Recorded:
    """It is recorded in the finding's run, even a finished one. Accepting it again records nothing."""
    if not reason.strip():
        raise BadInput("accepting a finding needs a reason")
    found = next((each for each in _findings(journal, base) if each.id == finding.lower()), None)
    if found is None:
        raise BadInput(
            f"there is no finding {finding}",
            hint="`batonlog audit` lists them; for one from `check --base`, give the same --base",
            in_python="`log.audit()` lists them; for one from `log.check(base=…)`, give the same base",
        )
    run = found.run or (histories.run_to_read(journal, None) if histories.run_ids(journal) else None)
    if run and found.accepted:
        return Recorded(run, None, [])
    event = FindingAccepted.parse(
        {"id": found.id, "finding": found.finding, "message": found.message, "reason": reason}
    )

    def record(transaction: Transaction) -> Recorded:
        into = run or writing.perform(journal, transaction, Target(), [StartRun(RunStarted(kind="implicit"))]).run
        return Recorded(into, None, [transaction.append(into, Fact(event), actor=journal.actor)])

    return journal.write(record)


def _findings(journal: Journal, base: str | None) -> Iterator[AuditFinding | StandingFinding]:
    """Some are only found by comparing the code with a base, which the user may not have named."""
    yield from auditing.audit(journal)
    yield from checking.CodeInQuestion(journal, base=base).findings()
    if base is None and journal.project.in_git and git.head_commit(journal.project.worktree):
        for usual in _USUAL_BASES:
            with suppress(BadInput):
                yield from checking.CodeInQuestion(journal, base=usual).findings()
