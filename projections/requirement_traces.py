"""Each requirement of a planning tree, traced to the plans that took it on and the verification that judged it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from batonlog.domain.events import Requirement, RequirementsStated
from batonlog.domain.history import History
from batonlog.domain.milestones import Roadmaps, archived_as, is_archived, is_same_milestone, workstream_of
from batonlog.domain.state import Run
from batonlog.domain.wording import natural_order

_DELIVERED = re.compile(
    r"(?i)\b(?:added|delivered|fixed|closed|resolved|completed|done|accepted|adjusted|revised|amended)\b"
)


class Statement(NamedTuple):
    """One event, and where it comes from."""

    event: RequirementsStated
    task: str | None
    source: str | None
    position: int


@dataclass(frozen=True)
class Trace:
    requirement: str
    text: str | None
    milestone: str | None
    phases: list[str]
    ticked: bool
    tasks: list[str]
    verification: str | None
    """`met`, `unmet` or `undecided`. None if no verification has a row for it."""
    stated: str | None
    reason: str | None
    verified_in: str | None
    source: str | None
    position: int
    _remark: str | None = None

    @property
    def is_explained(self) -> bool:
        """Whether a remark in the list says how it came to be ticked."""
        return _DELIVERED.search(self._remark or "") is not None


class _InList(NamedTuple):
    requirement: Requirement
    statement: Statement
    milestone: str | None


class _Reference(NamedTuple):
    requirement: Requirement
    statement: Statement
    phase: str | None
    milestone: str | None


def traces_in(history: History) -> list[Trace]:
    entries = history.events(RequirementsStated)
    return traces(history.run, (Statement(each.event, each.task, each.source, each.position) for each in entries))


def traces(run: Run, statements: Iterable[Statement]) -> list[Trace]:
    """In the order of their lists, the current one first."""
    roadmaps = Roadmaps(run)
    lists, mentions = [], defaultdict(list)
    for statement in statements:
        if statement.event.role == "listed":
            lists.append(statement)
            continue
        task = run.tasks.get(statement.task or "")
        phase = task.phase if task else statement.event.phase
        if _counts(run, statement):
            milestone = roadmaps.of_file(statement.source, phase).milestone
            for each in statement.event.requirements:
                mentions[workstream_of(statement.source), each.id].append(_Reference(each, statement, phase, milestone))
    found = _listed(lists, roadmaps)
    uses = Counter((workstream_of(each.statement.source), each.requirement.id) for each in found)
    keys = ((each, (workstream_of(each.statement.source), each.requirement.id)) for each in found)
    return [
        _trace(each, [one for one in mentions[key] if _is_about(one, each, is_reused=uses[key] > 1)])
        for each, key in keys
    ]


def _counts(run: Run, statement: Statement) -> bool:
    """A dropped plan takes nothing on, and of a folder's verifications only the last counts."""
    if statement.task:
        return statement.task in run.tasks and not run.tasks[statement.task].is_dropped
    phase = run.phases.get(statement.event.phase or "")
    last = phase and phase.gates.get("verification", {}).get(statement.event.folder or "")
    return bool(last and last.source in (statement.source, None))


def _listed(lists: list[Statement], roadmaps: Roadmaps) -> list[_InList]:
    """A list that was archived may also linger in its old place. Then the archived one counts."""
    lists = sorted(lists, key=lambda each: (not is_archived(each.source), natural_order(each.source)), reverse=True)
    archived = [
        (archived_as(each.source), one) for each in lists if is_archived(each.source) for one in each.event.requirements
    ]
    moved = {(one.id, (one.text or "")[:40]) for _, one in archived if one.met}
    return [
        _InList(one, each, archived_as(each.source) or roadmaps.current(workstream_of(each.source)))
        for each in lists
        for one in each.event.requirements
        if is_archived(each.source) or (one.id, (one.text or "")[:40]) not in moved
    ]


def _is_about(mention: _Reference, listed: _InList, *, is_reused: bool) -> bool:
    """Milestones reuse ids, and phase numbers too."""
    if archive := archived_as(mention.statement.source):
        if is_archived(listed.statement.source):
            return is_same_milestone(archive, listed.milestone) or not is_reused
        return not is_reused and (not listed.requirement.phases or mention.phase in listed.requirement.phases)
    if not is_reused:
        return True
    is_same = is_same_milestone(mention.milestone, listed.milestone)
    if not listed.requirement.phases or not is_archived(listed.statement.source):
        return is_same
    return mention.phase in listed.requirement.phases and (is_same or mention.milestone is not None)


def _trace(listed: _InList, mentions: list[_Reference]) -> Trace:
    """The last phase to decide on it has the last word."""
    requirement, statement = listed.requirement, listed.statement
    mentions = sorted(mentions, key=lambda each: natural_order(each.phase))
    rows = [each for each in mentions if each.statement.event.role == "verified"]
    row = next((each for each in reversed(rows) if each.requirement.met is not None), rows[-1] if rows else None)
    return Trace(
        requirement=requirement.id,
        text=requirement.text,
        milestone=listed.milestone,
        phases=list(requirement.phases or dict.fromkeys(each.phase for each in mentions if each.phase)),
        ticked=bool(requirement.met),
        tasks=list(dict.fromkeys(each.statement.task for each in mentions if each.statement.task)),
        verification=row and {True: "met", False: "unmet", None: "undecided"}[row.requirement.met],
        stated=row and row.requirement.stated,
        reason=row and row.requirement.text,
        verified_in=row and row.statement.source,
        source=statement.source,
        position=statement.position,
        _remark=requirement.stated,
    )
