"""Which files a run has, the bytes of each, and whether a file is one that we wrote at any point in the run."""

import re
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from batonlog.domain import events as e
from batonlog.domain.conflicts import Conflict, Conflicts
from batonlog.domain.events import Entry
from batonlog.domain.evolve import TASK_ONLY, evolve
from batonlog.domain.history import History, is_correction
from batonlog.domain.state import WHOLE, Document, Run, Task
from batonlog.projections.checkpoints import places, progress_files, qa_files
from batonlog.projections.checkpoints.documents import as_object, is_behind, moment, timestamp
from batonlog.projections.checkpoints.spelling import spelled


class FileSubject(NamedTuple):
    """What a file is about."""

    kind: str
    """The folder of a task's checkpoint, or PHASE, or REPORT."""
    run: str
    name: str
    """The task or the phase."""


PHASE, REPORT = "phase", "report"


class File(NamedTuple):
    path: str
    """From the project root."""
    data: bytes
    subject: FileSubject
    imported: str | None = None
    """If it repeats an imported file, the SHA-256 of the bytes that were imported."""


def folder_files(run: Run, folder: str, conflicts: Conflicts) -> list[File]:
    """Should two tasks claim one name, the later to be written has it."""
    tasks = sorted((task for task in tasks_with_files(run) if places.folder_of(task) == folder), key=lambda t: t.clock)
    checker = shown_checker(run)
    files = [task_file(run, task, conflicts) for task in tasks if task.profile != "compliance" or task is checker]
    if folder == places.PROGRESS:
        files += [phase_file(run, phase, conflicts) for phase in run.phases | places.imported_consolidations(run)]
    return list({file.path: file for file in files if file}.values())


def tasks_with_files(run: Run) -> list[Task]:
    profiles = [profile for profiles in places.PROFILES.values() for profile in profiles]
    return [run.tasks[name] for profile in profiles for name in run.profiles.get(profile, ())]


def shown_checker(run: Run) -> Task | None:
    """There is one compliance file, so it shows the compliance task that started last."""
    begun = [task for task in checkers(run) if task.attempt or task.document]
    return max(begun, key=_start_order, default=None)


def checkers(run: Run) -> list[Task]:
    return [run.tasks[name] for name in run.profiles.get("compliance", ())]


def task_file(run: Run, task: Task, conflicts: Conflicts) -> File | None:
    """An imported checkpoint keeps its text, until live work changes what it should say."""
    path, folder = places.task_path(task), places.folder_of(task)
    if path is None or folder is None or task.expired:
        return None
    subject = FileSubject(folder, run.id, task.id)
    own = conflicts.of(task) if task.profile == "agent" else []
    imported = task.document
    if imported and _still_stands(imported, run, task, own):
        return File(path, imported.text.encode(), subject, imported.sha256)
    if task.profile == "agent":
        return File(path, spelled(progress_files.agent_checkpoint(run, task, own)), subject)
    document = qa_files.checkpoint(run, task) if task.profile == "compliance" else qa_files.stage_checkpoint(task)
    return File(path, spelled(document), subject)


def phase_file(run: Run, phase: str, conflicts: Conflicts) -> File | None:
    """An imported one stands until there is live work in the phase. It expires with the last of its agents."""
    imported = places.imported_consolidations(run).get(phase)
    is_due = progress_files.is_phase_due(run, phase)
    if not (imported or is_due):
        return None
    agents = progress_files.agents_of(run, phase)
    if agents and all(task.expired for task in agents):
        return None
    path, subject = places.phase_path(phase, imported), FileSubject(PHASE, run.id, phase)
    if imported and _last_live_work(run, phase) < imported.clock:
        return File(path, imported.text.encode(), subject, imported.sha256)
    return File(path, spelled(progress_files.phase_checkpoint(run, phase, conflicts)), subject) if is_due else None


def report_file(run: Run, task: Task) -> File | None:
    if not _has_report(task):
        return None
    from batonlog.projections.checkpoints.final_report import final_report

    subject = FileSubject(REPORT, run.id, task.id)
    return File(qa_files.output_file(run, task), final_report(run, task).encode(), subject)


def report_files(newest_first: Iterable[Run]) -> Iterator[File]:
    """A report outlives its checkpoint and its run, until a later run writes one of the same name."""
    taken = set()
    for run in newest_first:
        for task in sorted(checkers(run), key=lambda task: task.clock, reverse=True):
            if qa_files.output_file(run, task) not in taken and (file := report_file(run, task)):
                taken.add(file.path)
                yield file


def possible_paths(run: Run) -> set[str | None]:
    """Where its checkpoints are, or would be if they were due and had not expired."""
    of_tasks = {places.task_path(task) for task in tasks_with_files(run)}
    return of_tasks | {places.phase_path(*each) for each in places.imported_consolidations(run).items()}


def _has_report(task: Task) -> bool:
    """A task that was imported complete has a report of its own already."""
    return task.profile == "compliance" and task.status == "completed" and task.source is None


def _start_order(task: Task) -> tuple[int, str]:
    started = task.attempts[-1].started if task.attempts else 0
    return max(started, task.document.clock if task.document else 0), task.id


def _still_stands(imported: Document, run: Run, task: Task, conflicts: list[Conflict]) -> bool:
    """An imported text is out of date after live work on the task or its conflicts, or if it lacked earlier work."""
    if imported.outdated or is_behind(task, imported):
        return False
    rivals = [run.tasks[name] for conflict in conflicts for name in conflict.tasks if name in run.tasks]
    clocks = [rival.live_clock for rival in rivals] + ([run.conflict_clocks.get(task.id, 0)] if conflicts else [])
    return max(clocks, default=0) <= imported.clock


def _last_live_work(run: Run, phase: str) -> int:
    clocks = [max(task.live_clock, run.conflict_clocks.get(task.id, 0)) for task in run.tasks_of(phase)]
    return max([*clocks, run.phases[phase].closed_clock]) if phase in run.phases else 0


_REPORT_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")


def is_our_rendering(history: History, path: str, text: str) -> bool:
    """Whether `text` is a file of this run as it once stood, whatever its line ends and wherever it now lies.

    An imported file counts only in its latest version and at our `path` for it, since to go back to an earlier
    version is a change. Any other is looked for by its time: only the files that bore that time are rendered again.
    """
    text = _plain(text)
    if any(_plain(given_back) == text for given_back in _imported_at(history.run, path)):
        return True
    document = as_object(text)
    stamps = {str(document.get("timestamp"))} if document else set(_REPORT_TIME.findall(text[:2000]))
    stamped = [entry.position for entry in history.recorded if _stamp(entry) in stamps]
    return bool(stamped) and any(
        file and not file.imported and file.data.decode() == text
        for view in _views(history, since=min(stamped))
        for file in _files_stamped(view, stamps, is_report=not document)
    )


def _plain(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n")


def _stamp(entry: Entry[e.Event]) -> str:
    return moment(entry.occurred_at or entry.recorded_at, entry.clock)


def _imported_at(run: Run, path: str) -> Iterator[str]:
    for task in tasks_with_files(run):
        if task.document and places.task_path(task) == path:
            yield task.document.text
    for phase, document in places.imported_consolidations(run).items():
        if places.phase_path(phase, document) == path:
            yield document.text


def _views(history: History, since: int) -> Iterator[History]:
    """The run as it reads now, as it read before each correction or merge, and as each store saw it alone."""
    yield history
    arrived = sorted(history.recorded, key=attrgetter("position"))
    for index, entry in enumerate(arrived[1:], 1):
        if entry.position > since and (is_correction(entry.event) or entry.order < arrived[index - 1].order):
            yield History.of(history.run_id, arrived[:index])
    if len(origins := {entry.origin for entry in arrived}) > 1:
        for origin in sorted(origins):
            begun = next(entry.order for entry in history.recorded if entry.origin == origin)
            yield History.of(history.run_id, [each for each in arrived if each.origin == origin or each.order < begun])


def _files_stamped(history: History, stamps: set[str], *, is_report: bool) -> Iterator[File | None]:
    """Every version of the files that bore one of these times."""
    run = Run(history.run_id)
    tasks: dict[str, Task] = {}
    closed: set[str] = set()
    for entry in history.entries:
        evolve(run, entry)
        if entry.task is not None and entry.task in run.tasks:
            tasks.pop(entry.task, None)
            if timestamp(task := run.tasks[entry.task]) in stamps:
                tasks[task.id] = task
        if isinstance(entry.event, e.PhaseClosed) and _stamp(entry) in stamps:
            closed.add(entry.event.phase)
        changed = [task for task in tasks.values() if _may_change(entry, task)]
        conflicts = Conflicts(run)
        yield from (report_file(run, task) if is_report else task_file(run, task, conflicts) for task in changed)
        if not is_report and (changed or entry.event.type not in TASK_ONLY):
            phases = closed | {task.phase or WHOLE for task in tasks.values()}
            yield from (phase_file(run, phase, conflicts) for phase in phases)


def _may_change(entry: Entry[e.Event], task: Task) -> bool:
    """An agent's file also shows its conflicts, which the events of other tasks can change."""
    is_shared = task.document is not None or entry.event.type not in TASK_ONLY
    return entry.task == task.id or (task.profile == "agent" and is_shared)
