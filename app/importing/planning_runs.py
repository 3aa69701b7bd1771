"""Recording GSD's files and task lists: a project's are one run, and each is followed if it moves or is deleted."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from batonlog.app.importing.appending import record, unchanged
from batonlog.app.importing.backfill import Backfill
from batonlog.app.importing.ledger import (
    KnownFile,
    Ledger,
    Placement,
    RunLedger,
    fingerprint,
    latest_files,
    version_key,
)
from batonlog.app.importing.trees import Tree, home_of, planning_folder
from batonlog.app.importing.versions import FileVersion, TreeVersion
from batonlog.domain.events import (
    GSD_PLAN,
    GSD_SUMMARY,
    PLAN_FORMATS,
    TASK_LIST,
    CheckpointExpired,
    Entry,
    Fact,
    FileImported,
    RunFinished,
    RunStarted,
)
from batonlog.domain.history import History
from batonlog.domain.unfinished import finish_of
from batonlog.formats.folder_names import FolderNames
from batonlog.formats.text import Decoded
from batonlog.journal.keys import digest
from batonlog.projections.import_outcome import FileOutcome

SERIES = "planning"
_DEPEND_ON_PLANS = (GSD_PLAN, GSD_SUMMARY)
"""A summary takes its id and its steps from its plan, and a plan its needs from the other plans."""
_LEAST_LIKENESS = 0.8
"""Unrelated plans share their boilerplate, which is well under this share of their text."""
_SHORTEST_COMPARED = 400


class _Rename(NamedTuple):
    """A new file that may be a vanished one."""

    is_same: bool
    likeness: float
    path: str
    old_identity: str


def import_planning(
    ledger: Ledger, version: TreeVersion, files: list[FileVersion], backfill: Backfill
) -> Iterator[FileOutcome]:
    """`files` are those of one `.planning` folder. A neighbour is reported only if it gets new events."""
    run = _run_for(ledger, version.tree.root, files)
    asked = {file.path for file in files if file.is_chosen and not backfill.has_seen(file, [run])}
    plans = (file for file in files if file.path in asked and file.reading.format == GSD_PLAN)
    replanned = {posixpath.dirname(plan.path) for plan in plans if not _is_current(run, plan)}
    renamed = _renamed(run, files, version)
    present = {file.identity for file in files}
    thinned = {
        posixpath.dirname(each.latest.path)
        for name, each in run.files.items()
        if name not in present and not each.is_dropped
    }
    for file in files:
        known = run.files.get(file.identity) or renamed.get(file.path)
        is_current = _is_current(run, file)
        is_affected = file.reading.format in _DEPEND_ON_PLANS and posixpath.dirname(file.path) in replanned
        may_be_back = known is not None and known.is_dropped and file.git_commit is None
        # Deleting a file retracts nothing, so the other files of its folder keep the reading that they had.
        reads_otherwise = _reads_otherwise(file, known) and posixpath.dirname(file.path) not in thinned
        if known and is_current and not (is_affected or may_be_back or reads_otherwise):
            outcome = unchanged(file, run, known.latest, known.task)
        elif is_current or file.path in asked:
            moved_from = known.latest.path if known and known.latest.path != file.path else None
            is_rewritten = known is None or known.latest.sha256 != file.sha256
            placement = Placement(run, known, moved_from, is_rewritten, backfill.starts_over(file, run, known))
            outcome = record(ledger, file, placement, version.tree.root, [run])
        else:
            continue
        if outcome.recorded or file.path in asked:
            yield outcome


def finished_runs(ledger: Ledger, files: Iterable[FileOutcome]) -> Iterator[Entry[RunFinished]]:
    """The `run.finished` event of each finished run that these files added work to. An import never reopens one."""
    added_to = {file.run for file in files if file.result in ("new", "changed")}
    return filter(None, (finish_of(ledger.run(name).history) for name in ledger.series(SERIES) if name in added_to))


def _run_for(ledger: Ledger, root: str, files: list[FileVersion]) -> RunLedger:
    """The run of this tree. Another project's tree, or a second one in this project, gets its own.

    A cloned or moved project is recognised by a file that the run already has, or else by its old root being gone.
    """
    folder, hashes = home_of(files[0].path), {file.sha256 for file in files}
    runs = [run for run in map(ledger.run, ledger.series(SERIES)) if run.imports and run.start]
    runs = [run for run in runs if home_of(run.imports[0].event.path) == folder]
    fitting = (
        *(run for run in runs if run.root == root),
        *(run for run in runs if any(entry.event.sha256 in hashes for entry in run.imports)),
        *(run for run in runs if not os.path.isdir(run.root)),
    )
    return fitting[0] if fitting else ledger.next_in(SERIES)


def names_in(runs: Iterable[History], root: str) -> dict[str, FolderNames]:
    """For each `.planning` of a project, the folder names that its task ids use.

    A history needs only its `run.started` and `file.imported` events.
    """
    names: dict[str, FolderNames] = defaultdict(FolderNames)
    for history in runs:
        start = next(history.events(RunStarted), None)
        if start is None or (start.event.root != root and os.path.isdir(start.event.root or "")):
            continue
        by_name: dict[str, list[FileImported]] = defaultdict(list)
        for file in latest_files(history):
            kind, _, name = file.event.identity.partition(":")
            if kind in ("planning", TASK_LIST):
                by_name[name if kind == TASK_LIST else posixpath.dirname(name)].append(file.event)
        for name, files in by_name.items():
            texts = (Decoded(file.content, file.encoding, None).text for file in files)
            names[home_of(files[-1].path)].note(name, posixpath.dirname(files[-1].path), texts)
    return names


def _reads_otherwise(file: FileVersion, known: KnownFile | None) -> bool:
    """Whether an unchanged file now gives other facts, because of a neighbouring file or a newer batonlog.

    A redacted file is never read again, since that would bring the text back.
    """
    return bool(known and not file.git_commit and file.read_as != known.latest.read_as and not known.is_redacted)


def _is_current(run: RunLedger, file: FileVersion) -> bool:
    known = run.files.get(file.identity)
    return known is not None and file.is_recorded_as(known.latest)


def _renamed(run: RunLedger, files: list[FileVersion], version: TreeVersion) -> dict[str, KnownFile]:
    """By path, the vanished file that each new one is: the same bytes first, and then the most alike."""
    found: dict[str, str] = {}
    renames = _possible_renames(run, files, version)
    for rename in sorted(renames, key=lambda each: (each.is_same, each.likeness), reverse=True):
        if rename.path not in found and rename.old_identity not in found.values():
            found[rename.path] = rename.old_identity
    return {path: run.files[identity] for path, identity in found.items()}


def _possible_renames(run: RunLedger, files: list[FileVersion], version: TreeVersion) -> Iterator[_Rename]:
    present = {file.identity for file in files}
    new = [file for file in files if file.identity not in run.files]
    absent = {identity: known.latest for identity, known in run.files.items() if identity not in present}
    gone = {identity: old for identity, old in absent.items() if not version.has(old.path)}
    if not (new and gone):
        return
    old_lines = {identity: _lines(old.content) for identity, old in gone.items()}
    for file in new:
        lines = _lines(file.decoded.content)
        for identity, old in gone.items():
            if old.format == file.reading.format:
                is_same = old.sha256 == file.sha256
                likeness = 1.0 if is_same else _likeness(lines, old_lines[identity])
                if likeness >= _LEAST_LIKENESS:
                    yield _Rename(is_same, likeness, file.path, identity)


def _lines(content: str) -> set[str]:
    return {line.strip() for line in content.splitlines()}


def _likeness(one: set[str], other: set[str]) -> float:
    """The share of the longer text that both have. Short texts are alike by chance."""
    return sum(map(len, one & other)) / max(sum(map(len, one)), sum(map(len, other)), _SHORTEST_COMPARED)


def drop_deleted_plans(ledger: Ledger, tree: Tree, reached: Collection[str | None]) -> Iterator[FileOutcome]:
    """Expire the task of a deleted GSD plan that never began, or of a deleted task list that is unfinished.

    Call it after recording the tree's files, so that renames are known. `reached` are the runs that they went to.
    """
    has_planning = bool(tree.list_folders) or any(map(planning_folder, tree.places))
    for name in ledger.series(SERIES):
        if name in reached or (has_planning and ledger.run(name).root == tree.root):
            run = ledger.run(name)
            yield from (_drop(ledger, run, file) for file in run.files.values() if _is_due(run, file, tree))


def _is_due(run: RunLedger, file: KnownFile, tree: Tree) -> bool:
    path = file.latest.path
    is_deleted_plan = file.latest.format in PLAN_FORMATS and tree.is_chosen(path) and not tree.has(path)
    return is_deleted_plan and not file.is_dropped and replace(run.task(file.task or ""), expired=True).is_dropped


def _drop(ledger: Ledger, run: RunLedger, file: KnownFile) -> FileOutcome:
    last = file.latest
    expiry = Fact(CheckpointExpired(reason="its plan was deleted"), file.task)
    request = fingerprint(expiry)
    ledger.append(run, expiry, key=digest(version_key(run.id, last), request), request=request, source=last.path)
    return FileOutcome(last.path, "deleted", None, last.format, run.id, file.task, last.version, recorded=1)
