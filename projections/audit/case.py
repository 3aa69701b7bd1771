"""All that the rules of an audit may look at: a run, the runs before it, and git.

Findings are cached until one of those three changes, so a rule must read nothing else: no clock, file or setting.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from batonlog.domain.events import (
    BatchCompleted,
    CommitsMatched,
    Entry,
    Event,
    FileImported,
    GateEvaluated,
    MatchedCommit,
    TaskStatusChanged,
)
from batonlog.domain.history import History, entries_of
from batonlog.domain.overtaking import Overtaking
from batonlog.domain.state import Run, Standing, Task
from batonlog.projections.audit.code_steps import Shortcut
from batonlog.projections.audit.committed_shortcuts import committed_shortcuts
from batonlog.projections.audit.finding import Place
from batonlog.projections.audit.git_answers import NotedGit
from batonlog.projections.audit.precedents import Precedents
from batonlog.projections.audit.session_steps import SessionSteps
from batonlog.projections.audit.shortcuts import shortcuts_in
from batonlog.projections.hindsight import Hindsight
from batonlog.projections.requirement_traces import Trace, traces_in
from batonlog.projections.subjects import Subject, standings, subject_of

E = TypeVar("E", bound=Event)
_MOST_EARLIER_STOPS = 200
"""How far a trail is followed back into earlier runs."""


class LastResult(NamedTuple):
    """A gate's last result on one subject. A waived gate has none."""

    subject: Subject
    task: Task | None
    result: GateEvaluated
    place: Place


@dataclass
class Case:
    history: History
    precedents: Precedents
    git: NotedGit

    @property
    def run(self) -> Run:
        return self.history.run

    @cached_property
    def tasks(self) -> list[Task]:
        return list(self.run.tasks_in_order())

    @cached_property
    def completed(self) -> list[Task]:
        return [task for task in self.tasks if task.status == "completed"]

    @cached_property
    def attempt_clocks(self) -> tuple[list[int], list[int]]:
        """When live attempts started, and when they ended, each in order."""
        attempts = [attempt for task in self.tasks for attempt in task.attempts]
        return sorted(a.started for a in attempts), sorted(a.ended for a in attempts if a.ended is not None)

    @cached_property
    def event_ids(self) -> dict[int, str]:
        """By position, a name that any store gives the event. Two imports of one file agree only in their keys."""
        return {entry.position: entry.key or entry.id for entry in self.history.recorded}

    @cached_property
    def shortcuts(self) -> list[Shortcut]:
        """Those that were taken in this run, and still stand at its end."""
        trails = self.precedents.trails
        lines = (trails.steps_to(end, _MOST_EARLIER_STOPS) for end in trails.ends(self.run.id))
        own = (each for steps in lines for each in shortcuts_in(steps, self.run.id))
        return list(
            {(each.finding, each.subject): each for each in (*committed_shortcuts(self.history), *own)}.values()
        )

    @cached_property
    def hindsight(self) -> Hindsight:
        return Hindsight(self.run, self.history)

    @cached_property
    def overtaking(self) -> Overtaking:
        return Overtaking(self.run)

    @cached_property
    def requirements(self) -> list[Trace]:
        return traces_in(self.history)

    def commits_of(self, task: Task) -> tuple[MatchedCommit, ...]:
        """Those that an import matched to it."""
        matched = self.events(task, CommitsMatched)
        return matched[-1].event.commits if matched else ()

    def text_of(self, task: Task, format: str) -> str:
        """Of its imported files of one format, as they last were."""
        last = {each.event.identity: each.event for each in self.events(task, FileImported)}
        return "\n".join(file.content for file in last.values() if file.format == format)

    @cached_property
    def session(self) -> SessionSteps:
        return SessionSteps(self.history)

    def entries(self, task: Task) -> list[Entry[Event]]:
        return self._by_task[task.id]

    def events(self, task: Task, kind: type[E]) -> list[Entry[E]]:
        return list(entries_of(self.entries(task), kind))

    def place_of(self, task: Task, item: str | None = None) -> Place:
        """The event that completed the item; else the one that set the task's status, or that declared it."""
        if (task.id, item) in self._batches:
            return at(self._batches[task.id, item])
        changes = self.events(task, TaskStatusChanged)
        return at(changes[-1] if changes else self.entries(task)[0])

    @cached_property
    def standings(self) -> dict[Subject, Standing]:
        return dict(standings(self.run))

    @cached_property
    def last_results(self) -> dict[Subject, LastResult]:
        return {
            subject: LastResult(
                subject, self.run.tasks.get(subject.task or ""), last.result, self.place_of_gate(subject)
            )
            for subject, last in self.standings.items()
            if last.result and not last.waiver
        }

    @cached_property
    def last_evidence(self) -> dict[Subject, Entry[GateEvaluated]]:
        """Each gate's last result that was parsed or witnessed."""
        gates = self.history.events(GateEvaluated)
        return {subject_of(entry): entry for entry in gates if entry.event.evidence != "claimed"}

    def place_of_gate(self, subject: Subject) -> Place:
        """Its last result or waiver."""
        last = self.standings[subject]
        return Place(subject.task, last.position, last.source)

    @cached_property
    def _by_task(self) -> dict[str | None, list[Entry[Event]]]:
        entries = defaultdict(list)
        for entry in self.history.entries:
            entries[entry.task].append(entry)
        return entries

    @cached_property
    def _batches(self) -> dict[tuple[str | None, str | None], Entry[BatchCompleted]]:
        batches = self.history.events(BatchCompleted)
        return {(entry.task, item.name): entry for entry in batches for item in entry.event.items}


def at(entry: Entry[Event]) -> Place:
    return Place(entry.task, entry.position, entry.source)
