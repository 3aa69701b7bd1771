"""Which run and task a command means, when it does not say or says it briefly."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Protocol
from unicodedata import normalize

from batonlog.domain import commands as c
from batonlog.domain.conflicts import conflicts_in
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.run_catalogs import Catalog, Listing, OpenCatalog, is_foreign
from batonlog.domain.state import Run
from batonlog.domain.wording import listed, plain_phase

MAIN_TASK = "main"
STRANDED = "stranded"
"""The name of an implicit run that began in a worktree while that could not reach the project's store."""
RELATIVE_NAMES = ("latest", "previous")
_Fit = tuple[Iterable[str], Callable[[Run], object]]
"""The runs that might pass a test, and the test. Thousands may be open, and each takes time to load."""


class Runs(Protocol):
    @property
    def catalog(self) -> Catalog: ...

    @property
    def open_catalog(self) -> OpenCatalog: ...

    def run(self, run_id: str) -> Run: ...


def named_run(catalog: Catalog, name: str) -> str:
    """`latest` and `previous` are the last two runs to start. Sessions count only until the user starts one."""
    if name in catalog.runs:
        return name
    runs = catalog.in_order()
    own = [run for run in runs if not catalog.runs[run].is_session]
    counting = own if any(catalog.runs[run].kind != "imported" for run in own) else runs
    if relative := dict(zip(RELATIVE_NAMES, reversed(counting), strict=False)).get(name):
        return relative
    known = f"there {'are' if len(runs) > 1 else 'is only'} {listed(reversed(runs))}"
    cause = f"there is no {name} run" if name in RELATIVE_NAMES else f"there is no run {name}"
    raise BadInput(cause, hint=known if runs else "nothing is recorded yet")


def matching_tasks(run: Run, name: str, *, whole_parts: bool = False) -> list[str]:
    """An id like `<folder>/<stem>` also answers to any end of it; whole parts are tried first."""
    if name in run.tasks:
        return [name]
    if not name.isascii() and (
        alike := [task for task in run.tasks if normalize("NFC", task) == normalize("NFC", name)]
    ):
        return alike
    ends = [task for task in run.tasks if "/" in task and task.endswith(name)] if name else []
    whole = [task for task in ends if task.endswith(f"/{name}")]
    return whole if whole or (whole_parts and "/" not in name) else ends


def named_task(run: Run, name: str) -> str:
    matches = matching_tasks(run, name)
    if len(matches) > 1:
        raise BadInput(f"{name} could be {listed(matches)}", hint="give more of the task's id")
    if not matches:
        raise BadInput(f"run {run.id} has no task {name}", hint=f"it has {listed(run.tasks)}" if run.tasks else None)
    return matches[0]


def require_open(run: Run) -> None:
    if run.finish:
        raise Refused(
            f"run {run.id} is {run.status}",
            hint="`batonlog run start` begins another",
            in_python="`log.run` begins another",
        )


def task_for(run: Run, command: c.Command, name: str | None) -> str:
    """The named task, else the only one in progress."""
    if name is not None:
        is_new = creates_task(command) and not matching_tasks(run, name, whole_parts=True)
        return name if is_new else named_task(run, name)
    if len(active := at_work(run) or list(run.active)) > 1:
        raise BadInput(f"several tasks are in progress: {listed(active)}", hint="name one with --task")
    if not active:
        require_open(run)
        hint = "name one with --task, or `batonlog task start` one"
        raise BadInput(f"no task is in progress in run {run.id}", hint=hint)
    return active[0]


def at_work(run: Run) -> list[str]:
    """The tasks in progress, except a `main` that started by itself, so that commands go to the user's own."""
    return [task for task in run.active if not (task == MAIN_TASK and run.tasks[task].is_automatic)]


def run_for(runs: Runs, command: c.Command, task: str | None) -> Run | None:
    """The first test that any open run passes decides. None means that a new one is needed."""
    catalog = runs.open_catalog
    tests = _fits_for_task(catalog, command, task) if c.is_for_a_task(command) else _fits_for_run(catalog, command)
    for names, fits in chain(_fits_for_session(runs, command, task), tests):
        fitting = list(filter(fits, map(runs.run, names)))
        if fits is _is_implicit:
            fitting = [run for run in fitting if not (run.start and run.start.name == STRANDED)] or fitting[-1:]
        if len(fitting) > 1:
            raise BadInput(f"several runs fit: {listed(run.id for run in fitting)}", hint="name one with --run")
        if fitting:
            return fitting[0]
    return None


def creates_task(command: c.Command) -> bool:
    return isinstance(command, c.DeclareTask | c.StartTask)


def can_begin_work(command: c.Command) -> bool:
    """Whether a run and a task may start by themselves to hold it."""
    return c.is_for_a_task(command) and isinstance(command, c.Record | c.CompleteBatch | c.RecordGate)


def _fits_for_session(runs: Runs, command: c.Command, task: str | None) -> Iterator[_Fit]:
    """A session's run takes only a command about a subagent or an open conflict that no other run has."""
    resolves = isinstance(command, c.RecordConflict) and command.conflict.resolution
    names_task = task not in (None, MAIN_TASK) and c.is_for_a_task(command) and not creates_task(command)

    def has_it(run: Run) -> bool:
        return _has_conflict(run, command) if resolves else task in run.tasks

    def likeliest_first() -> Iterator[str]:
        yield from _running(runs.open_catalog, task)
        yield from runs.open_catalog.where(_is_own)

    if (resolves or names_task) and not any(map(has_it, map(runs.run, likeliest_first()))):
        yield runs.open_catalog.where(_is_session), has_it


def _fits_for_task(catalog: OpenCatalog, command: c.Command, task: str | None) -> Iterator[_Fit]:
    def having(run: Run) -> list[str]:
        return matching_tasks(run, task or "", whole_parts=creates_task(command))

    def running(run: Run) -> bool:
        return any(name in run.active for name in having(run))

    yield _running(catalog, task), _is_busy if task is None else running
    yield catalog.where(_is_own_and_explicit), _is_any
    own = catalog.where(_is_own)
    yield own, _has_live_checkpoint if task is None else having
    yield own, _is_implicit
    if task is not None:
        yield own, lambda run: _joins_pipeline(run, command)


def _fits_for_run(catalog: OpenCatalog, command: c.Command) -> Iterator[_Fit]:
    own = catalog.where(_is_own)
    if isinstance(command, c.RecordConflict):
        yield own, lambda run: _has_conflict(run, command)
    yield catalog.where(_is_own_and_explicit), _is_any
    yield own, lambda run: _phase_of(command) in run.phases
    yield own, _has_live_checkpoint
    yield own, _is_implicit
    yield own, _is_any


def _running(catalog: OpenCatalog, task: str | None) -> list[str]:
    own = (run for run in catalog.maybe_running(task) if _is_own(run, catalog.runs[run]))
    return sorted(own, key=catalog.start_order)


def _is_own(run: str, listing: Listing) -> bool:
    """Whether it is neither a session nor another project's."""
    return not listing.is_session and not is_foreign(run, listing.kind)


def _is_own_and_explicit(run: str, listing: Listing) -> bool:
    return _is_own(run, listing) and listing.kind == "explicit"


def _is_session(run: str, listing: Listing) -> bool:
    return listing.is_session


def _is_any(run: Run) -> bool:
    return True


def _is_busy(run: Run) -> bool:
    return bool(run.active if run.kind == "explicit" else _is_implicit(run) and at_work(run))


def _is_implicit(run: Run) -> bool:
    return run.kind == "implicit"


def _has_live_checkpoint(run: Run) -> bool:
    """Of imported work, only a checkpoint in progress takes writes that name no task."""
    return any(task in run.active for tasks in run.profiles.values() for task in tasks)


def _joins_pipeline(run: Run, command: c.Command) -> bool:
    """A new agent or checker joins an imported pipeline, or it would get no handoffs and displace that run's files."""
    declaration = command.declaration if isinstance(command, c.DeclareTask | c.StartTask) else None
    profile = declaration.profile if declaration else None
    if profile == "compliance":
        return "stage" in run.profiles and "compliance" not in run.profiles
    return profile == "agent" and "agent" in run.profiles


def _has_conflict(run: Run, command: c.Command) -> bool:
    """Whether the command is about a conflict that is open in this run."""
    if not isinstance(command, c.RecordConflict):
        return False
    return any(found.file == command.conflict.file and not found.resolution for found in conflicts_in(run))


def _phase_of(command: c.Command) -> str | None:
    match command:
        case c.ClosePhase(phase=phase):
            return plain_phase(phase)
        case c.RecordGate(report=gate) | c.WaiveGate(waiver=gate):
            return gate.phase
    return None
