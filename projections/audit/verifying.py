"""What the verifications, acceptance tests and summaries of a planning tree say against calling its work done."""

import re
from collections import defaultdict
from collections.abc import Iterator

from batonlog.domain.events import Entry, FailuresAdmitted
from batonlog.domain.milestones import QUICK
from batonlog.domain.paths import is_paperwork
from batonlog.domain.wording import counted, listed
from batonlog.formats.code import outline
from batonlog.projections.audit.case import Case, at
from batonlog.projections.audit.finding import Remark, Severity, quoted, some
from batonlog.projections.hindsight import OpenPoint
from batonlog.projections.requirement_traces import Trace

_OPEN_GAP = re.compile(r"(?i)fail|partial|block|critical|major|open")
_NOT_OWN = re.compile(r"(?i)pre-?existing|unrelated|out.of.scope|flaky|before this")
_OF_THE_PAST = {
    "owed": "list checks that a person still owes",
    "mended": "found gaps that were since fixed or accepted, and were not verified again",
}
_OF_CODE = re.compile(r"(?:feat|fix|refactor|perf)\b")


def open_points(case: Case) -> Iterator[Remark]:
    """Of what was shipped, the checks that were only listed are one finding, and so are the gaps that were settled."""
    past: dict[str, list[OpenPoint]] = defaultdict(list)
    for point in case.hindsight.open_points():
        gate, severity = point.gate, _severity(point)
        if not gate.member.is_shipped or severity != "info":
            yield Remark(severity, at(gate.entry), point.message, point.details)
        elif gate.subject.gate == "verification":
            past[point.kind].append(point)
    for kind, points in past.items():
        if len(points) > 1 and kind in _OF_THE_PAST:
            folders = some([point.gate.subject.folder for point in points])
            message = f"The verifications of {len(points):,} shipped phases {_OF_THE_PAST[kind]}: {folders}."
            details = [f"{point.gate.subject.folder}: {each}" for point in points for each in point.details]
            yield Remark("info", at(points[-1].gate.entry), message, details)
        else:
            yield from (Remark("info", at(point.gate.entry), point.message, point.details) for point in points)


def _severity(point: OpenPoint) -> Severity:
    """What a person reported and then shipped anyway weighs less than a verification that nobody looked at."""
    result, member = point.gate.entry.event, point.gate.member
    is_verification = result.gate == "verification"
    places = [each.location for each in result.findings if each.issue in point.details]
    if point.kind != "owed" and places and all(place and all(map(is_paperwork, place.split(", "))) for place in places):
        return "info"  # Its gaps are in the planning files, and none is in the work.
    if point.kind == "failed" and result.status == "FAIL":
        return "warning" if member.is_shipped and not is_verification else "error"
    if point.kind == "unnoticed":
        return "warning" if is_verification else "info"
    if point.kind == "owed":
        return "warning" if member.is_called_complete and not is_verification else "info"
    return "warning" if point.kind == "reserved" and result.tally().failed else "info"


def outgrown_verifications(case: Case) -> Iterator[Remark]:
    """An acceptance test or a milestone audit that passed since has covered the later plans."""
    hindsight = case.hindsight
    for gate in hindsight.gates:
        if (
            gate.subject.gate != "verification"
            or gate.entry.event.status == "FAIL"
            or gate.member.is_shipped
            or hindsight.is_accepted(gate.member)
        ):
            continue
        passed = (each for each in hindsight.beside(gate) if each.entry.event.status == "PASS")
        if (later := [task.id for task in hindsight.later_plans(gate)]) and all(map(hindsight.later_plans, passed)):
            message = f"The verification of {gate.subject.owner} came before {some(later)}"
            yield Remark("info", at(gate.entry), f"{message}, and it was not verified again.", later)


def passed_with_gaps(case: Case) -> Iterator[Remark]:
    """A pass that still lists gaps. If it also has failed checks, `false_pass` reports those instead."""
    for gate in case.hindsight.gates:
        result = gate.entry.event
        gaps = [each.issue for each in result.findings if _OPEN_GAP.match(each.severity or "failed")]
        if result.status == "PASS" and gaps and not result.tally().failed and not case.hindsight.remedy(gate):
            message = f"The {gate.subject} is marked {result.stated}, but still lists {counted(len(gaps), 'gap')}"
            yield Remark("warning", at(gate.entry), f"{message}{quoted(gaps[0])}.", gaps)


def changed_after_verification(case: Case) -> Iterator[Remark]:
    """Only code in the phase's own scope counts, as later phases change the same files as a matter of course."""
    for gate in case.hindsight.gates:
        if gate.subject.gate != "verification" or gate.entry.event.status != "PASS" or gate.member.is_shipped:
            continue
        if case.hindsight.later_plans(gate) or case.hindsight.beside(gate):
            continue
        later = [
            f"{commit.sha[:7]} {commit.message}"
            for commit in case.hindsight.later_commits(gate)
            if _OF_CODE.match(commit.message or "")
            if any(not (outline.is_prose(path) or outline.is_support(path)) for path in commit.files or ())
        ]
        if later:
            message = f"{counted(len(later), 'commit')} changed the code of {gate.subject.owner} after it was verified"
            yield Remark("info", at(gate.entry), f"{message}{quoted(later[0])}.", later)


def unmet_requirement(case: Case) -> Iterator[Remark]:
    """One for each verification."""
    unmet: dict[str | None, list[Trace]] = defaultdict(list)
    for trace in case.requirements:
        if trace.ticked and trace.verification == "unmet" and not trace.is_explained:
            unmet[trace.verified_in].append(trace)
    for gate in case.hindsight.gates:
        if traces := [
            each for each in unmet.get(gate.entry.source, ()) if not case.hindsight.was_made_good(gate, each)
        ]:
            names = listed(f"{each.requirement} ({(each.stated or '').partition(' (')[0]:.30})" for each in traces)
            verb = "is" if len(traces) == 1 else "are"
            message = f"{names} {verb} ticked, but not met by the verification of {gate.subject.owner}."
            details = [": ".join(filter(None, (each.requirement, each.text, each.reason))) for each in traces]
            yield Remark("warning", at(gate.entry), message, details)


def admitted_failure(case: Case) -> Iterator[Remark]:
    """One for each phase, one for the quick tasks, and one for all that was shipped.

    Failures that a phase took over from before are only info once the work has moved on.
    """
    groups: dict[str | None, list[Entry[FailuresAdmitted]]] = defaultdict(list)
    for task in case.completed:
        for entry in case.events(task, FailuresAdmitted):
            is_shipped = case.hindsight.roadmaps.of_task(task).is_shipped
            groups[None if is_shipped else QUICK if task.phase == QUICK else task.folder].append(entry)
    phases = [task for task in case.completed if task.phase not in (None, QUICK)] if groups else []
    latest = max(reversed(phases), key=lambda task: not case.hindsight.roadmaps.of_task(task).is_shipped, default=None)
    for folder, entries in groups.items():
        shown = entries[-1] if folder is None else max(reversed(entries), key=lambda entry: entry.event.count)
        statements = [f"{entry.task}: {text}" for entry in entries for text in entry.event.statements]
        is_inherited = all(_NOT_OWN.search(" ".join(entry.event.statements)) for entry in entries)
        is_past = folder is None or (is_inherited and latest is not None and folder != latest.folder)
        failing = f"{counted(shown.event.count, 'failing test')}{quoted(shown.event.statements[0])}"
        message = f"Task {shown.task} is called done, but its summary admits {failing}"
        if others := len({entry.task for entry in entries}) - 1:
            where = "of shipped work" if folder is None else "beside it"
            message += f"; there are more in {counted(others, 'other summary', 'other summaries')} {where}"
        yield Remark("info" if is_past else "warning", at(shown), f"{message}.", statements)
