"""What the log holds of imported files, kept up to date as an import adds to it.

Asking the store would be slow, as it folds the whole run again after each superseded event. A ledger folds one task.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from pydantic_core import to_json

from batonlog.domain import secrets
from batonlog.domain.commands import FinishRun
from batonlog.domain.events import (
    PLAN_FORMATS,
    CheckpointExpired,
    CommitsMatched,
    Entry,
    Event,
    Fact,
    FileImported,
    RunFinished,
    RunStarted,
)
from batonlog.domain.evolve import fold
from batonlog.domain.history import History
from batonlog.domain.policy import Policy
from batonlog.domain.redaction import MASK
from batonlog.domain.rules import runs as run_rules
from batonlog.domain.run_catalogs import Catalog, Listing
from batonlog.domain.state import Task
from batonlog.journal.keys import digest
from batonlog.store.transaction import Transaction

_AFTER_EVERY_CLOCK = 2**63
"""Where a dry run's clock begins, so that its entries sort after the recorded ones."""


@dataclass
class KnownFile:
    """A file's versions in one run, and the events drawn from them that no later version has superseded."""

    versions: list[Entry[FileImported]] = field(default_factory=list)
    facts: list[Entry[Event]] = field(default_factory=list)
    """Retracted ones too, or else the next version would record them again as new."""

    @property
    def latest(self) -> FileImported:
        return self.versions[-1].event

    @property
    def task(self) -> str | None:
        return self.versions[-1].task

    @property
    def is_dropped(self) -> bool:
        """Whether it is a plan that was found deleted or superseded."""
        return any(isinstance(entry.event, CheckpointExpired) for entry in self.facts)

    @property
    def is_redacted(self) -> bool:
        return MASK in self.latest.content or any(entry.request is None for entry in self.facts)


class RunLedger:
    """One run's imported files, and its events by task."""

    def __init__(self, history: History) -> None:
        self.id = history.run_id
        self.history = history
        """As it was before this import."""
        self.added: list[Entry[Event]] = []
        self.start: RunStarted | None = None
        self.files: dict[str, KnownFile] = {}
        """By identity."""
        self.imports: list[Entry[FileImported]] = []
        self._of_task: dict[str, list[Entry[Event]]] = defaultdict(list)
        self._tasks: dict[str, Task] = {}
        self._being_read: dict[str, KnownFile] = {}
        """For each store of origin, the file that it imported last. A merge can interleave two stores' imports."""
        self._superseded: set[str | None] = set()
        for entry in history.recorded:
            self._note(entry, history.hidden.get(entry.id))

    @property
    def root(self) -> str:
        return (self.start.root if self.start else None) or ""

    @property
    def task_ids(self) -> list[str]:
        return [name for name in self._of_task if self.entries_of(name)]

    @property
    def history_now(self) -> History:
        return History.of(self.id, [*self.history.recorded, *self.added]) if self.added else self.history

    def entries_of(self, task: str) -> list[Entry[Event]]:
        """The task's events, without the retracted and superseded ones."""
        return [entry for entry in self._of_task.get(task, ()) if entry.key not in self._superseded]

    def task(self, name: str) -> Task:
        if name not in self._tasks:
            self._tasks[name] = folded(name, self.entries_of(name))
        return self._tasks[name]

    def add(self, entry: Entry[Event]) -> None:
        self.added.append(entry)
        self._note(entry, None)

    def _note(self, entry: Entry[Event], hidden: str | None) -> None:
        event = entry.event
        if isinstance(event, FileImported):
            self._note_version(Entry[FileImported](*entry[:-1], event), is_duplicate=hidden == "duplicate")
        elif isinstance(event, RunStarted):
            self.start = self.start or event
        elif _is_fact(entry, hidden) and (file := self._file_of(entry)):
            file.facts.append(entry)
        if entry.task and not hidden:
            self._of_task[entry.task].append(entry)
            self._tasks.pop(entry.task, None)

    def _file_of(self, fact: Entry[Event]) -> KnownFile | None:
        """A fact is recorded straight after its file's version. The expiry of a deleted plan has no such version."""
        if not isinstance(fact.event, CheckpointExpired):
            return self._being_read.get(fact.origin)
        plans = (file for file in self.files.values() if file.latest.format in PLAN_FORMATS)
        return next((plan for plan in plans if plan.task == fact.task), None)

    def _note_version(self, entry: Entry[FileImported], *, is_duplicate: bool) -> None:
        event = entry.event
        if event.identity not in self.files:
            self.files[event.identity] = self._take_file_at(event.moved_from) if event.moved_from else KnownFile()
        file = self._being_read[entry.origin] = self.files[event.identity]
        if is_duplicate and file.versions:
            return
        file.versions.append(entry)
        self.imports.append(entry)
        if event.supersedes:
            self._superseded.update(event.supersedes)
            file.facts = [fact for fact in file.facts if fact.key not in self._superseded]
            for version in file.versions:
                self._tasks.pop(version.task or "", None)

    def _take_file_at(self, path: str) -> KnownFile:
        """A file that was renamed keeps its versions, under its new identity."""
        identity = next((identity for identity, file in self.files.items() if file.latest.path == path), None)
        return self.files.pop(identity) if identity else KnownFile()


class Placement(NamedTuple):
    """Where a version of a file goes, and how it relates to the versions that are there."""

    run: RunLedger
    known: KnownFile | None = None
    moved_from: str | None = None
    is_rewritten: bool = True
    """False if it equals the last version, or differs only in spacing."""
    starts_over: bool = False
    """It supersedes all of `known`: see `Backfill.starts_over`."""


class Ledger:
    """All the runs. Without a transaction it keeps its additions to itself, which makes a dry run."""

    def __init__(
        self,
        catalog: Catalog,
        history: Callable[[str], History],
        transaction: Transaction | None = None,
        actor: str = "",
    ) -> None:
        self.listings = {name: catalog.runs[name] for name in catalog.in_order()}
        """Oldest first."""
        self._history, self._transaction, self._actor = history, transaction, actor
        self._runs: dict[str, RunLedger] = {}
        self.appended = 0

    def run(self, name: str) -> RunLedger:
        if name not in self._runs:
            self._runs[name] = RunLedger(self._history(name) if name in self.listings else History.of(name, ()))
        return self._runs[name]

    def series(self, name: str) -> list[str]:
        """The imported runs `qa`, `qa-2` and so on, oldest first."""
        imported = (run for run, listing in self.listings.items() if listing.kind == "imported")
        return [run for run in imported if _series_of(run) == name]

    def next_in(self, series: str) -> RunLedger:
        """The next run of a series. It is not started until a file is recorded in it."""
        names = (series, *(f"{series}-{number}" for number in range(2, len(self.listings) + 2)))
        return self.run(next(name for name in names if name not in self.listings))

    def start(self, run: RunLedger, root: str, source: str) -> None:
        started = RunStarted(kind="imported", name=_series_of(run.id), root=root, settings=asdict(Policy()))
        self.append(run, Fact(started), key=digest(run.id, started.type), source=source)
        self.listings[run.id] = Listing(0, "imported", True, ())

    def finish(self, run: RunLedger, source: str) -> None:
        state = run.history_now.run
        finished = run_rules.finish(state, FinishRun())[-1]
        self.append(run, finished, key=digest(run.id, finished.event.type), source=source)
        self.listings[run.id] = self.listings[run.id]._replace(is_open=False)

    def append(self, run: RunLedger, fact: Fact, *, key: str, source: str, request: str | None = None) -> None:
        if self._transaction:
            entry = self._transaction.append(run.id, fact, actor=self._actor, key=key, request=request, source=source)
        else:
            clock = _AFTER_EVERY_CLOCK + self.appended
            entry = unrecorded(fact, source)._replace(id=key, key=key, request=request, clock=clock)
        run.add(entry)
        self.appended += 1


def _is_fact(entry: Entry[Event], hidden: str | None) -> bool:
    """Whether a file stated it. The end of a run and matched commits name a file as source, but are not in it."""
    return (
        entry.source is not None
        and not isinstance(entry.event, RunFinished | CommitsMatched)
        and hidden in (None, "retracted")
    )


def _series_of(run: str) -> str:
    return re.sub(r"-[0-9]+$", "", run)


def unrecorded(fact: Fact, source: str) -> Entry[Event]:
    """A fact in the shape that a fold takes, to see what recording it would do."""
    return Entry(0, "", "", fact.task, "", "", 0, "", fact.occurred_at, None, None, source, fact.event)


def folded(task: str, entries: Iterable[Entry[Event]]) -> Task:
    return fold("", entries).tasks.get(task) or Task(task)


def version_key(run: str, imported: FileImported) -> str:
    """The idempotency key of a file's version. Like `fingerprint`, it is stored, so its formula can never change.

    Both depend only on the run and the file, so stores that import the same files can be merged without duplicates.
    """
    return digest(run, imported.identity, imported.version, _without_secrets(to_json(imported.content).decode()))


def fingerprint(fact: Fact) -> str:
    """The same for a fact in every version of its file. It is recorded as the event's `request`."""
    data = fact.event.model_dump_json(exclude_defaults=True)
    return digest(fact.task, fact.occurred_at, fact.event.type, _without_secrets(data))


def fingerprint_of(entry: Entry[Event]) -> str:
    """A redaction drops `request`, which would confirm a guess at the secret."""
    return entry.request or fingerprint(Fact(entry.event, entry.task, entry.occurred_at))


def _without_secrets(data: str) -> str:
    if secrets.might_hold_secret(data) and (masked := secrets.mask_value(json.loads(data), narrow=True))[1]:
        return json.dumps(masked[0])
    return data


def latest_files(history: History) -> list[Entry[FileImported]]:
    """Each file of a run, in its last version and place."""
    last = {entry.event.identity: entry for entry in history.events(FileImported)}
    return list({entry.source: entry for entry in sorted(last.values(), key=lambda each: each.order)}.values())
