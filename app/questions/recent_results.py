"""The gate results that `check` goes by: those of the last runs that have any on known code, or else any at all.

Most of a run's events cannot sway the answer, so they are read only when they might.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter
from typing import Any

from batonlog.domain.events import Entry, Event, EventRetracted, GateEvaluated
from batonlog.domain.history import History, entries_of
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.projections.audit.trails import REACH, SOURCES, Trails
from batonlog.store import landmarks
from batonlog.store.landmarks import Landmark

_ON_TRAILS = (Landmark.RESULT_ON_TREE, Landmark.OTHER_RESULT, Landmark.READING, Landmark.RETRACTION)


class RecentResults:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._whole: dict[str, History] = {}

    @cached_property
    def results(self) -> list[Entry[GateEvaluated]]:
        """Oldest first. Claims and what hooks saw may be missing, since they say nothing of the code."""
        counted = (entry for history in self._histories.values() for entry in history.events(GateEvaluated))
        # Taking a failure back does not bring back the pass before it.
        stops: Iterable[Entry[Any]] = (stop.entry for stop in self.unexcused_trails.stops.values())
        failures = (entry for entry in stops if entry.event.status == "FAIL")
        return sorted({entry.id: entry for entry in (*counted, *failures)}.values(), key=attrgetter("order"))

    def last_of(self, gate: str) -> Entry[GateEvaluated] | None:
        """Of all its results, those that `results` leaves out included."""
        last = next((entry for entry in reversed(self.results) if entry.event.gate == gate), None)
        if not self._runs:
            return None
        store = self._journal.store
        after = store.position_at(last.clock - 1) if last else 0
        rows = landmarks.results_without_code(store, self._runs, gate, after)
        for entry in entries_of(map(store.decode, rows), GateEvaluated):
            known = self._histories.get(entry.run)
            retractions = entries_of(known.recorded if known else (), EventRetracted)
            is_later = entry.event.gate == gate and (last is None or entry.order > last.order)
            if is_later and entry.id not in self._history(entry.run, [entry, *retractions]).hidden:
                return entry
        return last

    @cached_property
    def unexcused_trails(self) -> Trails:
        """As if every task were completed and had explained nothing: what they do not show, `trails` does not."""
        trails = _trails_of(self._histories.values())
        for stop in trails.stops.values():
            stop.is_done = True
        return trails

    @cached_property
    def trails(self) -> Trails:
        return _trails_of(map(self._whole_history, self._histories))

    @cached_property
    def _runs(self) -> list[str]:
        """Those with results on known code come last, and otherwise the order is that of their last results."""
        if not self._journal.exists:
            return []
        store = self._journal.store
        runs = [run for _, run in landmarks.latest_runs(store, Landmark.RESULT_ON_TREE, REACH)]
        kinds = (Landmark.OTHER_RESULT, Landmark.RESULT_WITHOUT_CODE)
        others = [each for kind in kinds for each in landmarks.latest_runs(store, kind, REACH - len(runs), runs)]
        runs += dict.fromkeys(run for _, run in sorted(others, reverse=True))
        return runs[:REACH][::-1]

    @cached_property
    def _histories(self) -> dict[str, History]:
        """Of each run that has events on a trail, those events at least."""
        entries = defaultdict(list)
        for row in landmarks.rows_in(self._journal.store, self._runs, _ON_TRAILS) if self._runs else ():
            entries[row.run].append(self._journal.store.decode(row))
        return {run: self._history(run, entries[run]) for run in self._runs if run in entries}

    def _history(self, run: str, entries: list[Entry[Event]]) -> History:
        """Only a retraction hides an event that has no key. One that has may be hidden by any other event."""
        return self._whole_history(run) if any(entry.key for entry in entries) else History.of(run, entries)

    def _whole_history(self, run: str) -> History:
        if run not in self._whole:
            self._whole[run] = histories.excerpt(self._journal.store, run, *SOURCES)
        return self._whole[run]


def _trails_of(runs: Iterable[History]) -> Trails:
    trails = Trails()
    for history in runs:
        trails.add(history)
    return trails
