"""Lists of runs, with enough of each to choose one without loading the others. Like the states, they are snapshots."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from unicodedata import normalize

from batonlog.domain.state import Run

_ANY_ENDING = "/"


class Listing(NamedTuple):
    started_clock: int
    kind: str
    is_open: bool
    profiles: tuple[str, ...]
    """The kinds of checkpoint file that it has."""
    is_session: bool = False

    @classmethod
    def of(cls, run: Run) -> "Listing":
        profiles = {profile for profile, tasks in run.profiles.items() if tasks}
        if run.documents:
            profiles.add("agent")
        return cls(run.started_clock, run.kind, run.finish is None, tuple(sorted(profiles)), run.is_session)


RunTest = Callable[[str, Listing], bool]


@dataclass(repr=False)
class Catalog:
    """Every run."""

    runs: dict[str, Listing] = field(default_factory=dict)

    def note(self, run: Run) -> bool:
        """Whether that changed anything."""
        return self._list(run.id, Listing.of(run))

    def where(self, test: RunTest) -> tuple[str, ...]:
        """By start, oldest first. The answer is kept, so `test` must be a plain function."""
        if test not in self._selections:
            passing = (run for run, listing in self.runs.items() if test(run, listing))
            self._selections[test] = tuple(sorted(passing, key=self.start_order))
        return self._selections[test]

    def in_order(self) -> list[str]:
        """By start, oldest first."""
        return sorted(self.runs, key=self.start_order)

    def start_order(self, run: str) -> tuple[int, str]:
        return self.runs[run].started_clock, run

    def _list(self, run: str, listing: Listing | None) -> bool:
        if self.runs.get(run) == listing:
            return False
        if listing:
            self.runs[run] = listing
        else:
            del self.runs[run]
        self._selections.clear()
        return True

    @cached_property
    def _selections(self) -> dict[RunTest, tuple[str, ...]]:
        return {}


@dataclass(repr=False)
class OpenCatalog(Catalog):
    """Only the open runs, so that a write does not slow down as finished ones pile up."""

    active: dict[str, list[str]] = field(default_factory=dict)
    """By run, its tasks in progress. Sessions are left out."""
    reports: dict[str, None] = field(default_factory=dict, compare=False)
    """Of all runs, so that none is taken for changed code. One whose gate is retracted stays until a rebuild."""

    def note(self, run: Run) -> bool:
        known_reports, before = len(self.reports), self.active.pop(run.id, [])
        self.reports.update(run.reports)
        if active := [] if run.finish or run.is_session else list(run.active):
            self.active[run.id] = active
        if "_running" in vars(self):
            for task in set(before).symmetric_difference(active):
                key = _index_key(task)
                self._running.setdefault(key, set()).symmetric_difference_update([(run.id, task)])
                if not self._running[key]:
                    del self._running[key]
        is_relisted = self._list(run.id, None if run.finish else Listing.of(run))
        return is_relisted or active != before or len(self.reports) != known_reports

    def maybe_running(self, task: str | None) -> set[str]:
        """The runs with an `active` task that may answer to this name or, without a name, with any."""
        keys: Iterable[str] = self._running if task is None else (_index_key(task), _ANY_ENDING)
        return {run for key in keys for run, _ in self._running.get(key, ())}

    @cached_property
    def _running(self) -> dict[str, set[tuple[str, str]]]:
        """Each run and `active` task, by `_index_key`."""
        index: dict[str, set[tuple[str, str]]] = {}
        for run, tasks in self.active.items():
            for task in tasks:
                index.setdefault(_index_key(task), set()).add((run, task))
        return index


def is_foreign(run: str, kind: str) -> bool:
    """Whether it holds another project's checkpoints, as `shop.qa` does. Only a command that names it writes to it."""
    return kind == "imported" and "." in run


def _index_key(task: str) -> str:
    """A task answers to its name in any Unicode form and, if that has a slash, to any end of it."""
    return _ANY_ENDING if "/" in task else normalize("NFC", task)
