"""Which earlier runs the audit of a run depends on, worked out without reading their events."""

from bisect import bisect
from hashlib import blake2b
from operator import attrgetter
from typing import NamedTuple

from batonlog.domain.history import History
from batonlog.projections.audit.precedents import Precedent, series_of
from batonlog.projections.audit.trails import REACH


class RunTraits(NamedTuple):
    """What a run can have in common with another."""

    run: str
    position: int
    """Of its last event. No other run has that position, and any change to the run raises it."""
    series: str | None
    """None for a session: two conversations share nothing but the name of their main task."""
    tasks: list[str]
    is_abandoned: bool
    trials: list[int]
    """A hash of each key and status. The last bit is the status, so flipping it gives the opposite result."""
    stops: tuple[int, ...]
    """The clock of each. Most late events leave them as they were."""
    trees: tuple[int, ...]
    """A hash of each state of the files at its stops."""

    @classmethod
    def of(cls, history: History, precedent: Precedent) -> "RunTraits":
        run = history.run
        return cls(
            run.id,
            max(entry.position for entry in history.recorded),
            None if run.is_session else series_of(run),
            list(run.tasks),
            run.status == "abandoned",
            [_hash(key) << 1 | (status == "PASS") for key, status in precedent.trials],
            tuple(stop.entry.clock for stop in precedent.stops),
            tuple({_hash(stop.code.tree) for stop in precedent.stops if stop.code.tree}),
        )

    def seen_from(self, later: "RunTraits") -> "RunTraits":
        """Without the stops that came after the later run's last, unless the two ran on the same files."""
        if self.stops[-1] <= later.stops[-1] or not set(self.trees).isdisjoint(later.trees):
            return self
        return self._replace(stops=self.stops[: bisect(self.stops, later.stops[-1])])


class Related(NamedTuple):
    """The runs that the audit of one run can see. Each list is oldest first."""

    previous: RunTraits | None
    """The last of its series; else the last that shares a task. Abandoned runs are passed over."""
    tried: list[RunTraits]
    """The last to have the opposite result of each of its gates, on the same code."""
    trail: list[RunTraits]
    """The last few that saw the code, and then the run itself. Empty if it did not see the code."""

    def fingerprint(self) -> int:
        """It changes if one of them changes, or if another run takes its place."""
        tried, trail = tuple(map(attrgetter("position"), self.tried)), tuple(map(attrgetter("stops"), self.trail))
        return hash((self.previous.position if self.previous else 0, tried, trail))


class RunsSoFar:
    """Runs are added oldest first. Its tables give a run's place in that order."""

    def __init__(self) -> None:
        self._runs: list[RunTraits] = []
        self._with_trail: list[RunTraits] = []
        self._by_series: dict[str, int] = {}
        self._by_task: dict[str, int] = {}
        self._by_trial: dict[int, int] = {}

    def add(self, run: RunTraits) -> None:
        place = len(self._runs)
        self._runs.append(run)
        self._by_trial.update(dict.fromkeys(run.trials, place))
        if run.stops:
            self._with_trail.append(run)
        if run.series is not None and run.tasks and not run.is_abandoned:
            self._by_series[run.series] = place
            self._by_task.update(dict.fromkeys(run.tasks, place))

    def related_to(self, run: RunTraits) -> Related:
        """For a run that comes after them all."""
        tried = {self._by_trial[trial ^ 1] for trial in run.trials if trial ^ 1 in self._by_trial}
        trail = [*(each.seen_from(run) for each in self._with_trail[-REACH:]), run] if run.stops else []
        return Related(self._previous(run), [self._runs[place] for place in sorted(tried)], trail)

    def _previous(self, run: RunTraits) -> RunTraits | None:
        if run.series is None:
            return None
        if run.series in self._by_series:
            return self._runs[self._by_series[run.series]]
        sharing = [self._by_task[task] for task in run.tasks if task in self._by_task]
        return self._runs[max(sharing)] if sharing else None


def _hash(value: object) -> int:
    """Unlike Python's own hash of a string, it is the same in every process."""
    return int.from_bytes(blake2b(repr(value).encode(), digest_size=7).digest())
