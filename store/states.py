"""The current state of every run: snapshots, loaded as they are asked for, plus the events since."""

from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import fields
from typing import Any, TypeVar

from batonlog.domain.events import (
    Entry,
    Event,
    FileImported,
    GateEvaluated,
    RunFinished,
    RunStarted,
    TaskDeclared,
    TaskStatusChanged,
)
from batonlog.domain.evolve import TASK_ONLY, evolve
from batonlog.domain.run_catalogs import Catalog, Listing, OpenCatalog
from batonlog.domain.state import Run, RunRecord, Task
from batonlog.store.reader import Reader, Row
from batonlog.store.snapshots import Snapshots


class LazyTasks(MutableMapping[str, Task]):
    def __init__(
        self, tasks: dict[str, Task | None], load: Callable[[str], Task], decode: Callable[[Row], Entry[Event]]
    ) -> None:
        """`tasks` has every name, with None for those that are not loaded."""
        self._tasks, self._load, self._decode = tasks, load, decode
        self._deferred: dict[str, list[Row]] = {}

    def defer(self, name: str, row: Row) -> None:
        """The row's type is one of `evolve.TASK_ONLY`."""
        self._deferred.setdefault(name, []).append(row)

    def __getitem__(self, name: str) -> Task:
        task = self._tasks[name]
        if task is None:
            task = self._tasks[name] = self._load(name)
        if name in self._deferred:
            # A snapshot that was saved in the meantime already includes some of them.
            entries = [self._decode(row) for row in self._deferred[name] if row.position > task.position]
            del self._deferred[name]
            alone = Run("", tasks={name: task})
            for entry in entries:
                evolve(alone, entry)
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


_CATALOGS: dict[type[Catalog], str] = {Catalog: "catalog", OpenCatalog: "open"}
"""The names of their snapshots."""
C = TypeVar("C", bound=Catalog)
_SAVE_EVERY = 256
_BYTES_PER_EVENT = 200
_LISTED = (RunStarted, RunFinished, TaskDeclared, TaskStatusChanged, FileImported)
"""The events that can change what the catalog says of a run."""


class States:
    """Good only inside the transaction that caught it up; nothing from it may be used after that."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._snapshots = Snapshots(reader.backend)
        self._has_saved = False
        self.forget()

    def forget(self) -> None:
        self.position = -1
        self._saved = self._saved_size = 0
        self._runs: dict[str, Run] = {}
        self._tasks: dict[str, LazyTasks] = {}
        """The `tasks` of each of those runs."""
        self._catalogs: dict[type[Catalog], Any] = {}
        self._changed_catalogs: set[type[Catalog]] = set()
        self._changed: dict[str, set[str]] = {}
        """The runs whose snapshots are behind, each with the tasks whose snapshots are."""

    @property
    def catalog(self) -> Catalog:
        return self._catalog(Catalog)

    @property
    def open_catalog(self) -> OpenCatalog:
        return self._catalog(OpenCatalog)

    def run(self, run_id: str) -> Run:
        """One that does not exist is empty, and its position is 0."""
        if run_id not in self._runs:
            record = self._snapshots.load(RunRecord, _name(run_id)) if self._saved else None
            self._hold(record or self._reader.folded(run_id, self._saved))
        return self._runs[run_id]

    def release(self, run_id: str) -> None:
        """Free the memory of a run that the snapshots hold as it is."""
        if self._saved and run_id not in self._changed:
            self._runs.pop(run_id, None)
            self._tasks.pop(run_id, None)

    def catch_up(self, head: int) -> None:
        if head == self.position:
            return
        saved, size = self._snapshots.last_save()
        # Every correction saves the snapshots, so if they have not passed us, what we hold is still true.
        if not 0 < saved <= self.position <= head:
            self.forget()
            if not 0 < saved <= head:
                self._refold_all(head)
                return
            self.position = saved
        self._saved, self._saved_size = saved, size
        for row in self._reader.rows(self.position, head):
            if row.position == self.position + 1 and not self._defer(row):
                self.apply(self._reader.decode(row))
        if self.position != head:
            raise self._reader.damaged(self.position + 1)

    def apply(self, entry: Entry[Event]) -> None:
        run, event = self.run(entry.run), entry.event
        is_new = not run.position
        evolve(run, entry)
        self.position = entry.position
        changed = self._changed.setdefault(run.id, set())
        if entry.task and entry.task in run.tasks:
            changed.add(entry.task)
        if is_new or type(event) in _LISTED or (type(event) is GateEvaluated and event.reports):
            self._list(run)

    def refold(self, run_id: str) -> None:
        """Fold a run again from its first event, after a correction or a merge."""
        run = self._hold(self._reader.history(run_id, self.position).run)
        self._changed[run_id] = set(run.tasks)
        self._list(run)

    def is_due(self) -> bool:
        """Whether to save. A process's first write does, as most make only one; later, large states wait longer."""
        interval = max(_SAVE_EVERY, self._saved_size // _BYTES_PER_EVENT) if self._has_saved else 0
        return self.position - self._saved > interval

    def is_saved(self) -> bool:
        return not self._changed

    def save(self) -> None:
        if not self._saved:
            self._snapshots.clear()
        states: list[tuple[type[Any], str, object]] = [
            (kind, _CATALOGS[kind], self._catalogs[kind]) for kind in self._changed_catalogs
        ]
        for run_id, tasks in self._changed.items():
            run = self._runs[run_id]
            states.append((RunRecord, _name(run_id), run))
            states.extend((Task, _name(run_id, task), run.tasks[task]) for task in tasks)
        self._saved, self._saved_size = self._snapshots.save(self.position, states)
        self._changed, self._changed_catalogs, self._has_saved = {}, set(), True

    def rebuild(self) -> None:
        """Trust no snapshot: fold every run again, and save."""
        head = self.position
        self.forget()
        self._refold_all(head)
        self.save()

    def _refold_all(self, head: int) -> None:
        self.position = head
        self._empty_catalogs()
        for run_id in self._reader.run_ids():
            self.refold(run_id)

    def _list(self, run: Run) -> None:
        """The catalog of all runs is loaded only if it may have to change."""
        before = self.open_catalog.runs.get(run.id)
        if self.open_catalog.note(run):
            self._changed_catalogs.add(OpenCatalog)
        if before != Listing.of(run) and self.catalog.note(run):
            self._changed_catalogs.add(Catalog)

    def _catalog(self, kind: type[C]) -> C:
        if kind not in self._catalogs:
            if self._saved and (saved := self._snapshots.load(kind, _CATALOGS[kind])):
                self._catalogs[kind] = saved
            else:
                self._empty_catalogs()
                for run in map(self.run, self._reader.run_ids()):
                    if run.position:
                        self._list(run)
        catalog: C = self._catalogs[kind]
        return catalog

    def _empty_catalogs(self) -> None:
        self._catalogs, self._changed_catalogs = {kind: kind() for kind in _CATALOGS}, set(_CATALOGS)

    def _defer(self, row: Row) -> bool:
        """Leave an event unread until its task is asked for, or every writer would fold the work of all the others."""
        if row.type not in TASK_ONLY or b'"reports":' in row.state:
            return False
        run, task = self.run(row.run), self._reader.task_of(row)
        if task is None or task not in run.tasks:
            return False
        self._tasks[run.id].defer(task, row)
        self.position = run.position = row.position
        self._changed.setdefault(run.id, set()).add(task)
        return True

    def _hold(self, record: RunRecord) -> Run:
        """Keep a run in memory. Unless it comes with its tasks, each is loaded when it is first asked for."""
        run_id, loaded = record.id, record.tasks if isinstance(record, Run) else {}

        def load(task: str) -> Task:
            saved = self._snapshots.load(Task, _name(run_id, task))
            return saved or self._reader.folded(run_id, self._saved).tasks[task]

        named = {name: loaded.get(name) for phase in record.phases.values() for name in phase.tasks}
        tasks = self._tasks[run_id] = LazyTasks(named, load, self._reader.decode)
        kept = {field.name: getattr(record, field.name) for field in fields(RunRecord)}
        run = self._runs[run_id] = Run(**kept, tasks=tasks)
        return run


def _name(run: str, task: str = "") -> str:
    """Ids hold no tabs, so no two names collide."""
    return f"{run}\t{task}"
