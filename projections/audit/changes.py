"""Files that two tasks changed at the same time, or that a task's plan did not list."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase

from batonlog.domain.conflicts import Conflict, conflicts_in
from batonlog.domain.events import FilesChanged, NoteRecorded
from batonlog.domain.milestones import QUICK
from batonlog.domain.paths import is_paperwork, relative_path
from batonlog.domain.state import Task
from batonlog.domain.wording import counted, listed
from batonlog.formats.code import outline
from batonlog.projections.audit.case import Case, at
from batonlog.projections.audit.finding import Place, Remark, some

_BY_PRODUCTS = re.compile(
    r"(?i)\.(?:lock|sum|txt|toml|cfg|ini|ya?ml|json|xml|gradle|kts|mod|csproj|properties|svg|png|ico|html|css|map|snap)$"
    r"|(?:^|/)(?:\.[^/]+|__init__\.py|index\.[jt]s|mod\.rs|Makefile|Dockerfile|justfile|Gemfile|[^/]*\.config\.\w+)$"
    r"|[._](?:gen|generated|pb2?|d|g)\.\w+$|[*…]|\.\.\.|(?:^|/)(?:docs?|examples?|dist|build|generated|migrations?|alembic|fixtures|testdata|\w*mocks?)/"
)
"""Manifests, settings, documents and what is built, which a plan need not list; and what names no one file."""
_DISCLOSURES = re.compile(r"(?ims)^#+ [^\n]*(?:deviation|decision|issues|auto-?fix).*?(?=^##? |\Z)")


def open_conflict(case: Case) -> Iterator[Remark]:
    """One for each set of tasks. That imported plans share a wave and a file is no sign that they clashed."""
    clashes: dict[tuple[str, ...], list[Conflict]] = defaultdict(list)
    for conflict in conflicts_in(case.run):
        tasks = [case.run.tasks[name] for name in conflict.tasks if name in case.run.tasks]
        seen = sum(bool(task.files[conflict.file].attempts) for task in tasks if conflict.file in task.files)
        if not conflict.resolution and (conflict.declared or seen > 1 or not all(task.folder for task in tasks)):
            clashes[conflict.tasks].append(conflict)
    for names, conflicts in clashes.items():
        last = [case.run.tasks[name] for name in names if name in case.run.tasks][-1]
        files = [conflict.file for conflict in conflicts]
        message = f"The conflict between {listed(names)} over {some(files)} is not resolved."
        yield Remark("warning", _last_change(case, last), message, files)


def outside_plan(case: Case) -> Iterator[Remark]:
    """Only source code that the plan never mentions and the summary does not explain. Plans are seldom complete.

    A quick task has only a sketch of a plan, and nobody revises one that was shipped.
    """
    for task in case.tasks:
        listing = (path for entry in case.events(task, FilesChanged) for path in entry.event.planned)
        is_exempt = task.is_list or task.phase == QUICK or case.hindsight.roadmaps.of_task(task).is_shipped
        if is_exempt or not (planned := {relative_path(path, case.run.root) for path in listing}):
            continue
        changed = [path for path, file in task.files.items() if file.change != "touched" and _needs_a_plan(path)]
        extra = [path for path in changed if path not in planned and not any(_covers(p, path) for p in planned)]
        if extra := _unexplained(case, task, extra):
            message = f"Task {task.id} changed {counted(len(extra), 'file')} that its plan did not list: {some(extra)}."
            yield Remark("info", _last_change(case, task), message, extra)


def _needs_a_plan(path: str) -> bool:
    is_code = not (
        is_paperwork(path) or outline.is_prose(path) or outline.is_support(path) or _BY_PRODUCTS.search(path)
    )
    return is_code and "." in posixpath.basename(path)


def _unexplained(case: Case, task: Task, paths: list[str]) -> list[str]:
    """A summary that owns up to a deviation seldom names every file of it."""
    if not paths or any(each.event.kind == "deviation" for each in case.events(task, NoteRecorded)):
        return []
    said = [case.text_of(task, "planning-plan"), *_DISCLOSURES.findall(case.text_of(task, "planning-summary"))]
    words = set(re.findall(r"[\w-]+", " ".join([*said, *task.decisions]).lower()))
    return [path for path in paths if posixpath.basename(path).partition(".")[0].lower() not in words]


def _covers(planned: str, path: str) -> bool:
    """A plan may name a pattern. Either side may name a folder, or leave out the first folders of a path."""
    one, other = f"/{planned.lstrip('~/')}/", f"/{path.lstrip('~/')}/"
    return one in other or other in one or fnmatchcase(path, planned)


def _last_change(case: Case, task: Task) -> Place:
    changes = [c for c in case.events(task, FilesChanged) if c.event.created or c.event.modified or c.event.deleted]
    return at(changes[-1]) if changes else case.place_of(task)
