"""What an outcome is about, as the audit, the diff and the report name it."""

from collections.abc import Iterator
from typing import NamedTuple

from batonlog.domain.events import Entry, GateEvaluated
from batonlog.domain.state import Run, Standing, Task
from batonlog.domain.wording import natural_order

_LONGEST_FOLDER = 40


class Subject(NamedTuple):
    """A task, one of its items, or a gate of either. A gate with no task is a phase's or, with no phase, the run's."""

    task: str | None
    item: str | None = None
    gate: str | None = None
    phase: str | None = None
    folder: str | None = None
    """With `phase`, set only where there is no task."""

    def __str__(self) -> str:
        return f"task {self.task}" if self.is_task else f"{self.part} of {self.owner}"

    @property
    def is_task(self) -> bool:
        return not (self.item or self.gate)

    @property
    def owner(self) -> str:
        phase = self.folder or self.phase
        return self.task or (f"phase {phase}" if phase else "the run")

    @property
    def part(self) -> str:
        """Its name without its owner's."""
        if self.gate:
            return f"gate {self.gate}" + (f" for {self.item}" if self.item else "")
        return f"item {self.item}" if self.item else "the task"


def subject_of(entry: Entry[GateEvaluated]) -> Subject:
    result = entry.event
    if entry.task:
        return Subject(entry.task, result.item, result.gate)
    return Subject(None, None, result.gate, result.phase, result.folder or None)


def standings(run: Run) -> Iterator[tuple[Subject, Standing]]:
    """Where every gate stands, phase by phase."""
    for phase in run.phase_order():
        for task in run.tasks_of(phase):
            yield from task_standings(task)
        yield from phase_standings(run, phase)


def task_standings(task: Task) -> Iterator[tuple[Subject, Standing]]:
    for gate, items in task.gates.items():
        for item, standing in items.items():
            yield Subject(task.id, item or None, gate), standing


def phase_standings(run: Run, phase: str) -> Iterator[tuple[Subject, Standing]]:
    for gate, folders in run.phases[phase].gates.items():
        for folder in sorted(folders, key=natural_order):
            yield Subject(None, None, gate, phase or None, folder or None), folders[folder]


def short_folder(folder: str) -> str:
    """A planning folder may be named by a whole sentence, of which the start is enough."""
    return folder if len(folder) <= _LONGEST_FOLDER else f"{folder[: _LONGEST_FOLDER - 2]}…"
