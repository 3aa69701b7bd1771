"""What a version of a file adds to the log, and which earlier events it takes the place of."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from batonlog.app.importing.ledger import KnownFile, RunLedger, folded, unrecorded
from batonlog.app.importing.live import LiveWork
from batonlog.app.writes.keys import digest
from batonlog.domain import events as e
from batonlog.domain import secrets
from batonlog.domain.entries import Entry, Fact
from batonlog.domain.state import Task
from batonlog.formats.reading import Reading


class Difference(NamedTuple):
    new: list[Fact]
    superseded: list[str]
    """Keys."""
    warnings: list[str]


def fingerprint(fact: Fact) -> str:
    """Recorded as the event's `request`."""
    data = fact.event.model_dump_json(exclude_defaults=True)
    return digest(fact.task, fact.occurred_at, fact.event.type, without_secrets(data))


def _fingerprint_of(entry: Entry[e.Event]) -> str:
    """A redaction drops `request`, which would confirm a guess at the secret."""
    return entry.request or fingerprint(Fact(entry.event, entry.task, entry.occurred_at))


def without_secrets(data: str) -> str:
    """JSON that is safe to hash into a header, which can never be erased."""
    if secrets.might_hold_secret(data) and (masked := secrets.mask_value(json.loads(data)))[1]:
        return json.dumps(masked[0])
    return data


def difference(run: RunLedger, known: KnownFile, reading: Reading, *, is_rewritten: bool, afresh: bool) -> Difference:
    """`is_rewritten`: it says something else than before. `afresh`: its earlier versions are about to be told again."""
    void = _void(known, reading, afresh=afresh)
    earlier = [entry for entry in known.facts if entry.key not in void]
    entries = [entry for entry in run.entries_of(reading.task or "") if entry.key not in void]
    live, task = LiveWork(entries), folded(reading.task or "", entries)
    stated = live.leaves(reading.facts)
    status = next((fact for fact in stated if isinstance(fact.event, e.TaskStatusChanged)), None)
    is_retry = status is not None and _is_retry(task, reading, is_rewritten=is_rewritten)
    attempt = max(task.attempt + is_retry, 1)

    work = [fact for fact in stated if fact is not status]
    if reading.format == "planning-plan":
        work = [_below_summary(fact, entries) for fact in work]
    new, gone = _compare(work, earlier, is_retry=is_retry)
    if status and is_retry:
        start = Fact(e.TaskStatusChanged(status="in_progress", attempt=attempt), reading.task)
        is_running = getattr(status.event, "status", None) == "in_progress"
        new.insert(0, _judged(status, task, attempt) if is_running else start)
        status = None if is_running else status
    if status:
        after = [*(entry for entry in entries if entry.key not in gone), *(unrecorded(f, reading.path) for f in new)]
        status = _judged(status, folded(task.id, after), attempt)
        last = _statuses(earlier, attempt)[-1:]
        if not any(_fingerprint_of(entry) == fingerprint(status) for entry in last):
            new.append(status)
            gone += [entry.key for entry in last if entry.key and not _is_milestone(entry, live)]
    return Difference(new, [*void, *gone], live.warnings)


def _void(known: KnownFile, reading: Reading, *, afresh: bool) -> dict[str, None]:
    """A file that turns out to be about another task takes everything along, or its work would count twice."""
    folders = {fact.event.folder for fact in reading.facts if isinstance(fact.event, e.GateEvaluated)}

    def is_elsewhere(entry: Entry[e.Event]) -> bool:
        is_phase_gate = isinstance(entry.event, e.GateEvaluated) and entry.task is None
        return entry.task != reading.task or (is_phase_gate and getattr(entry.event, "folder", None) not in folders)

    # One handoff file speaks of one task after another, and each of its versions was right.
    versions = [] if reading.format == "planning-handoff" and not afresh else known.versions
    entries: list[Entry[e.Event]] = [*versions, *known.facts]
    return {entry.key: None for entry in entries if entry.key and (afresh or is_elsewhere(entry))}


def _is_retry(task: Task, reading: Reading, *, is_rewritten: bool) -> bool:
    is_stopped = task.status == "failed" or (task.status == "blocked" and task.source is None)
    return is_stopped and is_rewritten and not reading.format.startswith("planning")


def _below_summary(fact: Fact, entries: Sequence[Entry[e.Event]]) -> Fact:
    """A summary's title stands, even if the plan is imported after it."""
    if not isinstance(fact.event, e.TaskDeclared) or fingerprint(fact) in map(_fingerprint_of, entries):
        return fact
    summaries = {entry.source for entry in entries if getattr(entry.event, "format", None) == "planning-summary"}
    is_titled = any(entry.source in summaries and getattr(entry.event, "title", None) for entry in entries)
    return fact._replace(event=fact.event.model_copy(update={"title": None})) if is_titled else fact


def _compare(work: list[Fact], earlier: list[Entry[e.Event]], *, is_retry: bool) -> tuple[list[Fact], list[str]]:
    """The facts that are new, and the keys of those that are gone. Earlier gate results stay, as attempts."""
    gates = {
        (entry.event.gate, entry.event.item): entry for entry in earlier if isinstance(entry.event, e.GateEvaluated)
    }
    others = [entry for entry in earlier if not isinstance(entry.event, e.GateEvaluated | e.TaskStatusChanged)]
    unmatched: dict[str, list[Entry[e.Event]]] = {}
    for entry in (*gates.values(), *others):
        unmatched.setdefault(_fingerprint_of(entry), []).append(entry)
    new: list[Fact] = []
    for fact in work:
        same = unmatched.get(fingerprint(fact))
        if same and not _must_be_repeated(fact.event, new, is_retry=is_retry):
            same.pop(0)
        else:
            new.append(fact)
    gone = (entry for entries in unmatched.values() for entry in entries)
    return new, [entry.key for entry in gone if entry.key and not isinstance(entry.event, e.GateEvaluated)]


def _must_be_repeated(event: e.Event, new: list[Fact], *, is_retry: bool) -> bool:
    """A result belongs to its attempt, and a skip to the failure that caused it."""
    if isinstance(event, e.GateEvaluated) and event.halted_by:
        return is_retry or any(getattr(fact.event, "gate", None) == event.halted_by for fact in new)
    return is_retry and isinstance(event, e.GateEvaluated | e.BatchCompleted)


def _statuses(entries: list[Entry[e.Event]], attempt: int) -> list[Entry[e.Event]]:
    return [x for x in entries if isinstance(x.event, e.TaskStatusChanged) and x.event.attempt == attempt]


def _is_milestone(entry: Entry[e.Event], live: LiveWork) -> bool:
    """The start of a retry stays, as does a status that live work was built on."""
    is_retry = getattr(entry.event, "status", None) == "in_progress" and getattr(entry.event, "attempt", 1) > 1
    return is_retry or live.last_change is not None


def _judged(fact: Fact, task: Task, attempt: int) -> Fact:
    """What the file leaves open about an ended task is decided now, from its items and gates."""
    stated = fact.event
    assert isinstance(stated, e.TaskStatusChanged)
    decided: dict[str, object] = {"attempt": attempt}
    if stated.status in ("completed", "failed"):
        decided["verdict"] = stated.verdict or task.verdict_so_far()
        if stated.score is None:
            decided["score"] = task.score_so_far()
        elif stated.computed_score is None:
            decided["computed_score"] = task.score_so_far()
    return fact._replace(event=stated.model_copy(update=decided))
