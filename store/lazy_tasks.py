"""A run's tasks, each loaded and brought up to date only when it is asked for."""

from collections.abc import Callable, Iterator, MutableMapping

from batonlog.domain.entries import Entry
from batonlog.domain.events import Event
from batonlog.domain.evolve import evolve
from batonlog.domain.state import Run, Task
from batonlog.store.reader import Row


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
