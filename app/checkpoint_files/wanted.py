"""Which files should be on disk: all of them, or only those that a write can have changed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from batonlog.app.checkpoint_files.manifest import Manifest, ShownWith, checksum_of
from batonlog.domain.conflicts import Conflicts
from batonlog.domain.events import ConflictRecorded, FileImported, PhaseClosed
from batonlog.domain.run_catalogs import Catalog
from batonlog.domain.state import WHOLE, Run, Task
from batonlog.projections.checkpoints import files, places, qa_files
from batonlog.projections.checkpoints.files import PHASE, REPORT, File, FileSubject
from batonlog.projections.checkpoints.places import PROGRESS, QA
from batonlog.store.store import Store
from batonlog.store.transaction import Transaction

MOST_TO_SCAN = 2000
"""Past this many events, rendering every file is quicker than finding out which have changed."""


@dataclass
class TouchedInRun:
    tasks: set[str] = field(default_factory=set)
    phases: set[str] = field(default_factory=set)


@dataclass
class Touched:
    """Everything that got events after the position `since`."""

    since: int
    runs: dict[str, TouchedInRun]


def touched_by(transaction: Transaction, store: Store) -> Touched | None:
    """None if any file may have changed."""
    since, position = transaction.started_after, transaction.position
    if transaction.corrected or position - since > MOST_TO_SCAN:
        return None
    runs = {run: TouchedInRun(set(filter(None, tasks))) for run, tasks in transaction.touched.items()}
    has_run_events = any(None in tasks for tasks in transaction.touched.values())
    for entry in store.entries(since, position) if has_run_events else ():
        match entry.event:
            case PhaseClosed(phase=phase):
                runs[entry.run].phases.add(phase)
            case ConflictRecorded(tasks=tasks):
                runs[entry.run].tasks.update(tasks)
            case FileImported(format="consolidation"):
                return None
    return Touched(since, runs)


Runs = Callable[[str], Run]


@dataclass
class Wanted:
    shown: dict[str, str]
    """By folder, its run."""
    is_everything: bool = False
    """Then any other checkpoint of ours is left over."""
    files: dict[str, File] = field(default_factory=dict)
    """By path. Agents come before their phase."""
    maybe_left_over: set[str] = field(default_factory=set)
    """A file of ours at one of these paths must go, unless it is among `files`."""
    shown_with: dict[str, ShownWith] = field(default_factory=dict)
    """Of the tasks that were looked at for `progress/`."""

    def add(self, found: Iterable[File | None]) -> None:
        self.files.update((file.path, file) for file in found if file)


def everything(shown: dict[str, str], catalog: Catalog, runs: Runs) -> Wanted:
    wanted = Wanted(shown, is_everything=True)
    checked = [runs(name) for name in reversed(catalog.in_order()) if "compliance" in catalog.runs[name].profiles]
    wanted.add(files.report_files(checked))
    wanted.maybe_left_over = {qa_files.output_file(run, task) for run in checked for task in files.checkers(run)}
    for folder, run in shown.items():
        _add_folder(wanted, runs(run), folder)
    return wanted


def changed_by(touched: Touched, catalog: Catalog, runs: Runs, manifest: Manifest) -> Wanted | None:
    """None if a task no longer has a path that tasks share, since only `everything` finds which has it now."""
    wanted = Wanted(places.shown_runs(catalog))
    switched = [folder for folder in places.PROFILES if wanted.shown.get(folder) != manifest.shown.get(folder)]
    subjects: set[FileSubject] = set()
    for name, parts in touched.runs.items():
        run = runs(name)
        tasks = _in_order_of_writing(run, parts.tasks)
        subjects.update(FileSubject(kind, name, task.id) for task in tasks for kind in (QA, REPORT))
        _add_reports(wanted, run, tasks, catalog, manifest)
        if wanted.shown.get(QA) == name and QA not in switched:
            _add_checks(wanted, run, tasks)
        if wanted.shown.get(PROGRESS) == name and PROGRESS not in switched:
            subjects.update(_add_agents(wanted, run, tasks, parts.phases, manifest))
    for folder in switched:
        if folder in wanted.shown:
            _add_folder(wanted, runs(wanted.shown[folder]), folder)
        in_folder = (path for path in manifest.paths() if places.folder_at(path) == folder)
        wanted.maybe_left_over.update(path for path in in_folder if not _is_report(path, manifest))
    for path in set(manifest.paths_about(subjects)).difference(wanted.files):
        if _is_report(path, manifest) or (path == places.COMPLIANCE_PATH and QA not in switched):
            return None
        wanted.maybe_left_over.add(path)
    return wanted


def _add_folder(wanted: Wanted, run: Run, folder: str) -> None:
    conflicts = Conflicts(run)
    wanted.add(files.folder_files(run, folder, conflicts))
    if folder == PROGRESS:
        wanted.shown_with = {task.id: _shown_with(run, task, conflicts) for task in run.tasks.values()}


def _add_reports(wanted: Wanted, run: Run, tasks: list[Task], catalog: Catalog, manifest: Manifest) -> None:
    """Unless a run that started later has a report of the same name."""

    def start(name: str) -> tuple[int, str]:
        return catalog.start_order(name) if name in catalog.runs else (0, name)

    for report in filter(None, (files.report_file(run, task) for task in tasks)):
        holders = (wanted.files.get(report.path), manifest.known(report.path))
        if all(start(holder.subject.run) <= start(run.id) for holder in holders if holder):
            wanted.add([report])


def _add_checks(wanted: Wanted, run: Run, touched: list[Task]) -> None:
    """The touched stages and, if any compliance task was touched, the one that the compliance file shows."""
    conflicts = Conflicts(run)
    wanted.add(files.task_file(run, task, conflicts) for task in touched if task.profile == "stage")
    if any(task.profile == "compliance" for task in touched) and (checker := files.shown_checker(run)):
        wanted.add([files.task_file(run, checker, conflicts)])


def _add_agents(
    wanted: Wanted, run: Run, touched: list[Task], phases: set[str], manifest: Manifest
) -> set[FileSubject]:
    """The touched tasks, the others whose conflicts they change, and the phases of them all. Returns these."""
    names, phases, conflicts = {task.id for task in touched}, set(phases), Conflicts(run)
    for task in touched:
        now = _shown_with(run, task, conflicts)
        before = manifest.shown_with(task.id) or now._replace(seen_as="")
        if before.seen_as != now.seen_as:
            names.update(before.rivals, now.rivals)
        else:  # An imported file is rendered afresh after any live work by a task that it conflicts with.
            names.update(name for name in now.rivals if name in run.tasks and run.tasks[name].document)
        phases.add(before.phase)
        if before.needs != now.needs:  # Tasks that need one another, also through this one, do not conflict.
            names.update(run.phases[now.phase].tasks)
    tasks = _in_order_of_writing(run, names)
    phases.update(task.phase or WHOLE for task in tasks)
    wanted.shown_with = {task.id: _shown_with(run, task, conflicts) for task in tasks}
    wanted.add(files.task_file(run, task, conflicts) for task in tasks if task.profile == "agent")
    wanted.add(files.phase_file(run, phase, conflicts) for phase in sorted(phases))
    return {FileSubject(PROGRESS, run.id, name) for name in names} | {
        FileSubject(PHASE, run.id, name) for name in phases
    }


def _in_order_of_writing(run: Run, names: Iterable[str]) -> list[Task]:
    """So that of two tasks with one path, the later to be written has it."""
    return sorted((run.tasks[name] for name in names if name in run.tasks), key=lambda task: task.clock)


def _shown_with(run: Run, task: Task, conflicts: Conflicts) -> ShownWith:
    own = conflicts.of(task)
    rivals = set().union(*(conflict.tasks for conflict in own)) - {task.id}
    seen_as = own, [task.files.get(conflict.file) for conflict in own], task.agent_id, task.source, len(run.conflicts)
    return ShownWith(task.phase or WHOLE, list(rivals), list(task.needs), checksum_of(ascii(seen_as).encode()))


def _is_report(path: str, manifest: Manifest) -> bool:
    known = manifest.known(path)
    return known is not None and known.subject.kind == REPORT
