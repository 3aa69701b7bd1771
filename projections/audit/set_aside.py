"""What a retraction, a merge or a redaction took out of a run's record."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from batonlog.domain import events as e
from batonlog.domain import scoring
from batonlog.domain.events import Entry
from batonlog.domain.history import History, entries_of
from batonlog.domain.values import GateStatus
from batonlog.projections.audit.case import Case, at
from batonlog.projections.audit.finding import Place, Remark, Severity, quoted, some
from batonlog.projections.subjects import Subject, subject_of

_RUN = Subject(None)
_GROUNDS = (e.FilesChanged, e.MetricsRecorded, e.ConflictRecorded, e.GateWaived)
"""These are not results themselves, but verdicts, criteria and other findings depend on them."""


class SetAside(NamedTuple):
    """An event that does not count, and that no other event says again."""

    entry: Entry[e.Event]
    retraction: Entry[e.EventRetracted] | None
    """None if a merge hid it."""

    @property
    def place(self) -> Place:
        return at(self.retraction or self.entry)._replace(task=self.entry.task)

    @property
    def fate(self) -> str:
        how = f"retracted{quoted(self.retraction.event.reason)}" if self.retraction else None
        return f"at position {self.entry.position} was {how or 'hidden by a merge, since another store used its key'}"


class _Judged(NamedTuple):
    subject: Subject
    status: GateStatus
    is_seen: bool = False
    """Parsed or witnessed."""
    is_verdict: bool = False
    """It only sums up other results."""


def set_aside(history: History) -> Iterator[SetAside]:
    """What a later version of an imported file no longer states is not among them: the file is its only source."""
    if not history.hidden:
        return
    retractions = {entry.event.event: entry for entry in entries_of(history.recorded, e.EventRetracted)}
    unsaid, said = [], defaultdict(list)
    for entry in history.recorded:
        if entry.id in history.hidden and entry.id not in retractions and entry.source is None:
            unsaid.append(entry)
        elif entry.key:
            said[entry.key].append(entry)
        if entry.id in retractions:
            yield SetAside(entry, retractions[entry.id])
    for entry in unsaid:
        if not any(_gist(other) == _gist(entry) for other in said[entry.key or ""]):
            yield SetAside(entry, None)


def hidden_results(case: Case) -> Iterator[Remark]:
    """A retracted or hidden result is reported only if its gate, item or task looks better without it."""
    for aside in set_aside(case.history):
        for result in _results_in(aside.entry):
            now = _status_now(case, result.subject)
            if scoring.SEVERITY[now or "PASS"] < scoring.SEVERITY[result.status]:
                yield _improved(case, aside, result)
        if isinstance(aside.entry.event, _GROUNDS):
            yield Remark("info", aside.place, f"The {aside.entry.event.type} event {aside.fate}.")


def hidden_declarations(case: Case) -> Iterator[Remark]:
    for aside in set_aside(case.history):
        declared, name = aside.entry.event, aside.entry.task
        if not isinstance(declared, e.TaskDeclared) or name is None:
            continue
        if (task := case.run.tasks.get(name)) is None:
            yield Remark("warning", aside.place, f"Task {name} is gone: its declaration {aside.fate}.")
            continue
        gates = [gate for gate in declared.gates or () if gate not in task.declared_gates and gate not in task.gates]
        items = [*(declared.items or ()), *declared.more_items]
        if lost := gates + [item for item in items if item not in task.items and item not in task.done]:
            message = f"Task {name} no longer has to do {some(lost)}: the declaration {aside.fate}."
            yield Remark("warning", aside.place, message, lost)


def overruled_failures(case: Case) -> Iterator[Remark]:
    """An attempt ends once, but two stores can each end it in their own way, and the later counts."""
    for task in case.completed:
        changes = [each for each in case.events(task, e.TaskStatusChanged) if each.event.attempt == task.attempt]
        failure = next((each for each in changes if each.event.status == "failed" and not each.source), None)
        if failure and not task.source:
            message = f"Task {task.id} failed at position {failure.position}, but another store completed it."
            yield Remark("warning", case.place_of(task), message)


def redactions(case: Case) -> Iterator[Remark]:
    """One for each event, however many redactions the stores have made of it."""
    erased = {entry.event.event for entry in entries_of(case.history.recorded, e.ContentRedacted)}
    for entry in case.history.recorded if erased else ():
        if entry.id in erased and not isinstance(entry.event, e.ContentRedacted):
            message = f"The {entry.event.type} event was redacted, so nothing proves that its body is as it was."
            yield Remark("info", at(entry), message)


def _gist(entry: Entry[e.Event]) -> object:
    """What two records of one thing have in common, wherever and whenever they were made."""
    return entry.task, _results_in(entry) or entry.event


def _results_in(entry: Entry[e.Event]) -> list[_Judged]:
    match event := entry.event:
        case e.GateEvaluated(halted_by=None):
            gates = entries_of([entry], e.GateEvaluated)
            return [_Judged(subject_of(gate), event.status, is_seen=event.evidence != "claimed") for gate in gates]
        case e.BatchCompleted():
            return [_Judged(Subject(entry.task, item.name), item.status) for item in event.items if item.status]
        case e.TaskStatusChanged(status="failed"):
            return [_Judged(Subject(entry.task), "FAIL")]
        case e.TaskStatusChanged() | e.RunFinished() if event.verdict:
            return [_Judged(Subject(entry.task), event.verdict, is_verdict=True)]
    return []


def _status_now(case: Case, subject: Subject) -> GateStatus | None:
    if subject == _RUN:
        return case.run.worst_verdict
    if subject.gate:
        return case.standings[subject].status if subject in case.standings else None
    if (task := case.run.tasks.get(subject.task or "")) is None:
        return None
    if subject.item:
        return task.item_status(subject.item)
    return "FAIL" if task.status == "failed" else task.verdict


def _improved(case: Case, aside: SetAside, result: _Judged) -> Remark:
    subject = result.subject
    if result.is_verdict or result.status != "FAIL":
        what = f"verdict {result.status}" if result.is_verdict else result.status
        return Remark("info", aside.place, f"The {what} of {'the run' if subject == _RUN else subject} {aside.fate}.")
    message = f"The failure of {subject} {aside.fate}"
    seen, last = case.last_evidence.get(subject), case.last_results.get(subject)
    if seen and seen.event.status == "PASS" and seen.order > aside.entry.order:
        return Remark("info", aside.place, f"{message}.")
    if result.is_seen and last and last.result.evidence == "claimed" and not last.result.halted_by:
        return Remark("error", aside.place, f"{message}, and only a claim says {last.result.status}.")
    severity: Severity = "error" if result.is_seen and aside.retraction is None else "warning"
    return Remark(severity, aside.place, f"{message}.")
