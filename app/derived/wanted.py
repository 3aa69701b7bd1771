"""Which files should be on disk: all of them, or only those that some events can have changed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from batonlog.app.derived.manifest import Manifest, Ties
from batonlog.domain.catalog import Catalog
from batonlog.domain.conflicts import conflicts_of
from batonlog.domain.state import WHOLE, Run, Task
from batonlog.projections.checkpoints import compliance, files, places
from batonlog.projections.checkpoints.files import PHASE, REPORT, File, Subject
from batonlog.projections.checkpoints.places import PROGRESS, QA

Runs = Callable[[str], Run]


@dataclass
class Wanted:
    shown: dict[str, str]
    """By folder, its run."""
    files: dict[str, File] = field(default_factory=dict)
    doubtful: set[str] = field(default_factory=set)
    """Paths at which a file of ours is left over, unless it is among `files`."""
    ties: dict[str, Ties] = field(default_factory=dict)

    def add(self, found: Iterable[File | None]) -> None:
        self.files.update((file.path, file) for file in found if file)


@dataclass
class Touched:
    """The parts of one run that got events."""

    tasks: set[str] = field(default_factory=set)
    phases: set[str] = field(default_factory=set)


def everything(catalog: Catalog, runs: Runs) -> Wanted:
    wanted = Wanted(places.shown_runs(catalog))
    checked = [runs(name) for name in reversed(catalog.in_order()) if "compliance" in catalog.runs[name].profiles]
    wanted.add(files.report_files(checked))
    wanted.doubtful = {compliance.output_file(run, task) for run in checked for task in files.checkers(run)}
    for folder, run in wanted.shown.items():
        _add_folder(wanted, runs(run), folder)
    return wanted


def changed_by(touched: dict[str, Touched], catalog: Catalog, runs: Runs, manifest: Manifest) -> Wanted | None:
    """None if a file that tasks take turns at was given up, since only a full look finds who has it now."""
    wanted = Wanted(places.shown_runs(catalog), ties=dict(manifest.ties))
    switched = [folder for folder in places.PROFILES if wanted.shown.get(folder) != manifest.shown.get(folder)]
    subjects: set[Subject] = set()
    for name, parts in touched.items():
        run = runs(name)
        tasks = sorted((run.tasks[task] for task in parts.tasks if task in run.tasks), key=lambda task: task.clock)
        subjects.update(Subject(kind, name, task.id) for task in tasks for kind in (QA, REPORT))
        _add_reports(wanted, run, tasks, catalog, manifest)
        if wanted.shown.get(QA) == name and QA not in switched:
            wanted.add(files.task_file(run, task) for task in _checks_shown(run, tasks))
        if wanted.shown.get(PROGRESS) == name and PROGRESS not in switched:
            subjects.update(_add_agents(wanted, run, tasks, parts.phases))
    for folder in switched:
        if folder in wanted.shown:
            _add_folder(wanted, runs(wanted.shown[folder]), folder)
    for path, known in manifest.files.items():
        is_report = known.subject.kind == REPORT
        if known.subject in subjects or (path.partition("/")[0] in switched and not is_report):
            if path not in wanted.files and (is_report or (path == places.COMPLIANCE_PATH and QA not in switched)):
                return None
            wanted.doubtful.add(path)
    return wanted


def _add_folder(wanted: Wanted, run: Run, folder: str) -> None:
    wanted.add(files.folder_files(run, folder))
    if folder == PROGRESS:
        wanted.ties = {task.id: _ties(run, task) for task in run.tasks.values()}


def _add_reports(wanted: Wanted, run: Run, tasks: list[Task], catalog: Catalog, manifest: Manifest) -> None:
    def start(name: str) -> tuple[int, str]:
        return catalog.runs[name].started_clock if name in catalog.runs else 0, name

    for report in filter(None, (files.report_file(run, task) for task in tasks)):
        holders = (wanted.files.get(report.path), manifest.files.get(report.path))
        if all(start(holder.subject.run) <= start(run.id) for holder in holders if holder):
            wanted.add([report])


def _checks_shown(run: Run, tasks: list[Task]) -> list[Task]:
    checker = files.shown_checker(run) if any(task.profile == "compliance" for task in tasks) else None
    return [task for task in tasks if task.profile == "stage"] + ([checker] if checker else [])


def _add_agents(wanted: Wanted, run: Run, touched: list[Task], phases: set[str]) -> set[Subject]:
    """The touched tasks, those that they clash or clashed with, and the phases of them all."""
    names, phases = {task.id for task in touched}, set(phases)
    for task in touched:
        now = _ties(run, task)
        before = wanted.ties.get(task.id, now)
        names.update(before.rivals, now.rivals)
        phases.add(before.phase)
        if before.needs != now.needs:  # Tasks that need one another, through this one too, do not clash.
            names.update(run.phases[now.phase].tasks)
    tasks = sorted((run.tasks[name] for name in names if name in run.tasks), key=lambda task: task.clock)
    phases.update(task.phase or WHOLE for task in tasks)
    wanted.ties.update((task.id, _ties(run, task)) for task in tasks)
    wanted.add(files.task_file(run, task) for task in tasks if task.profile == "agent")
    wanted.add(files.phase_file(run, phase) for phase in sorted(phases))
    return {Subject(PROGRESS, run.id, name) for name in names} | {Subject(PHASE, run.id, name) for name in phases}


def _ties(run: Run, task: Task) -> Ties:
    rivals = {name for conflict in conflicts_of(run, task) for name in conflict.tasks} - {task.id}
    return Ties(task.phase or WHOLE, sorted(rivals), list(task.needs))
