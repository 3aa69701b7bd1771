"""Whether a file is one that we wrote, at any point in a run."""

import re
from collections.abc import Iterator
from operator import attrgetter

from batonlog.domain import events as e
from batonlog.domain.events import Entry
from batonlog.domain.evolve import TASK_ONLY, evolve
from batonlog.domain.history import History, is_correction
from batonlog.domain.state import WHOLE, Run, Task
from batonlog.projections.checkpoints import files, places
from batonlog.projections.checkpoints.documents import as_object, moment, timestamp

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
        file and not file.imported and file.text == text
        for view in _views(history, since=min(stamped))
        for file in _files_stamped(view, stamps, is_report=not document)
    )


def _plain(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n")


def _stamp(entry: Entry[e.Event]) -> str:
    return moment(entry.occurred_at or entry.recorded_at, entry.clock)


def _imported_at(run: Run, path: str) -> Iterator[str]:
    for task in files.tasks_with_files(run):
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


def _files_stamped(history: History, stamps: set[str], *, is_report: bool) -> Iterator[files.File | None]:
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
        yield from ((files.report_file if is_report else files.task_file)(run, task) for task in changed)
        if not is_report and (changed or entry.event.type not in TASK_ONLY):
            phases = closed | {task.phase or WHOLE for task in tasks.values()}
            yield from (files.phase_file(run, phase) for phase in phases)


def _may_change(entry: Entry[e.Event], task: Task) -> bool:
    """An agent's file also shows its conflicts, which the events of other tasks can change."""
    is_shared = task.document is not None or entry.event.type not in TASK_ONLY
    return entry.task == task.id or (task.profile == "agent" and is_shared)
