"""The current state of every run: snapshots, loaded as they are asked for, plus the events since."""

from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import fields
from typing import Any

from batonlog.domain.catalog import Catalog
from batonlog.domain.entries import Entry
from batonlog.domain.events import Event, FileImported, RunFinished, RunStarted, TaskDeclared
from batonlog.domain.evolve import evolve
from batonlog.domain.state import Run, RunRecord, Task
from batonlog.store.reader import Reader
from batonlog.store.snapshots import Snapshots

_CATALOG = "catalog"
_SAVE_EVERY = 256
_BYTES_PER_EVENT = 200
_LISTED = (RunStarted, RunFinished, TaskDeclared, FileImported)
"""The events that can change what the catalog says of a run."""


class States:
    """Good only inside the transaction that caught it up; nothing from it may be used after that."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._snapshots = Snapshots(reader.backend)
        self._save_after = 0  # The first write saves, since most processes make only one.
        self.forget()

    def forget(self) -> None:
        self.position = -1
        self._saved = 0
        self._runs: dict[str, Run] = {}
        self._catalog: Catalog | None = None
        self._catalog_changed = False
        self._changed: dict[str, set[str]] = {}

    @property
    def catalog(self) -> Catalog:
        if self._catalog is None:
            self._catalog = self._snapshots.load(Catalog, _CATALOG) if self._saved else None
        if self._catalog is None:
            self._catalog, self._catalog_changed = Catalog(), True
            for run_id in self._reader.run_ids():
                if (run := self.run(run_id)).position:
                    self._catalog.note(run)
        return self._catalog

    def run(self, run_id: str) -> Run:
        """One that does not exist is empty, and its position is 0."""
        if run_id not in self._runs:
            self._runs[run_id] = self._load(run_id)
        return self._runs[run_id]

    def release(self, run_id: str) -> None:
        """Free the memory of a run that the snapshots hold as it is."""
        if self._saved and run_id not in self._changed:
            self._runs.pop(run_id, None)

    def catch_up(self, head: int) -> None:
        if head == self.position:
            return
        saved = self._snapshots.position()
        # Every correction saves the snapshots, so if they have not passed us, what we hold is still true.
        if not 0 < saved <= self.position <= head:
            self.forget()
            if not 0 < saved <= head:
                self._refold_all(head)
                return
            self.position = saved
        self._saved = saved
        for entry in self._reader.entries(self.position, head):
            if entry.position == self.position + 1:
                self.apply(entry)
        if self.position != head:
            raise self._reader.damaged(self.position + 1)

    def apply(self, entry: Entry[Event]) -> None:
        run = self.run(entry.run)
        is_new = not run.position
        evolve(run, entry)
        self.position = entry.position
        changed = self._changed.setdefault(run.id, set())
        if entry.task and entry.task in run.tasks:
            changed.add(entry.task)
        if is_new or isinstance(entry.event, _LISTED):
            self._list(run)

    def refold(self, run_id: str) -> None:
        """Fold a run again from its first event, after a correction or a merge."""
        run = self._runs[run_id] = self._reader.history(run_id, self.position).run
        self._changed[run_id] = set(run.tasks)
        self._list(run)

    def is_due(self) -> bool:
        return self.position - self._saved > self._save_after

    def is_saved(self) -> bool:
        return not self._changed

    def save(self) -> None:
        if not self._saved:
            self._snapshots.clear()
        states: list[tuple[type[Any], str, object]] = (
            [(Catalog, _CATALOG, self.catalog)] if self._catalog_changed else []
        )
        for run_id, tasks in self._changed.items():
            run = self._runs[run_id]
            states.append((RunRecord, _name(run_id), run))
            states.extend((Task, _name(run_id, task), run.tasks[task]) for task in tasks)
        size = self._snapshots.save(self.position, states)
        # Large states are saved less often, which keeps the cost for each event level.
        self._save_after = max(_SAVE_EVERY, size // _BYTES_PER_EVENT)
        self._saved, self._changed, self._catalog_changed = self.position, {}, False

    def rebuild(self) -> None:
        """Trust no snapshot: fold every run again, and save."""
        head = self.position
        self.forget()
        self._refold_all(head)
        self.save()

    def _refold_all(self, head: int) -> None:
        self.position, self._catalog, self._catalog_changed = head, Catalog(), True
        for run_id in self._reader.run_ids():
            self.refold(run_id)

    def _list(self, run: Run) -> None:
        before = self.catalog.runs.get(run.id)
        self.catalog.note(run)
        self._catalog_changed |= before != self.catalog.runs[run.id]

    def _load(self, run_id: str) -> Run:
        record = self._snapshots.load(RunRecord, _name(run_id)) if self._saved else None
        if record is None:
            return self._as_saved(run_id)

        def load_task(task: str) -> Task:
            return self._snapshots.load(Task, _name(run_id, task)) or self._as_saved(run_id).tasks[task]

        names = [task for phase in record.phases.values() for task in phase.tasks]
        return Run(**{f.name: getattr(record, f.name) for f in fields(record)}, tasks=_LazyTasks(names, load_task))

    def _as_saved(self, run_id: str) -> Run:
        return self._reader.history(run_id, self._saved).run


class _LazyTasks(MutableMapping[str, Task]):
    def __init__(self, names: list[str], load: Callable[[str], Task]) -> None:
        self._tasks: dict[str, Task | None] = dict.fromkeys(names)
        self._load = load

    def __getitem__(self, name: str) -> Task:
        task = self._tasks[name]
        if task is None:
            task = self._tasks[name] = self._load(name)
        return task

    def __setitem__(self, name: str, task: Task) -> None:
        self._tasks[name] = task

    def __delitem__(self, name: str) -> None:
        del self._tasks[name]

    def __contains__(self, name: object) -> bool:
        return name in self._tasks

    def __iter__(self) -> Iterator[str]:
        return iter(self._tasks)

    def __len__(self) -> int:
        return len(self._tasks)


def _name(run: str, task: str = "") -> str:
    """Ids hold no tabs, so no two names collide."""
    return f"{run}\t{task}"
