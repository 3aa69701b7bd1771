"""Where planning files go: a tree is one run, and a file is followed when it is archived or renamed."""

import os
import posixpath
from collections.abc import Iterator

from batonlog.app.importing.catching_up import CatchingUp
from batonlog.app.importing.ledger import KnownFile, Ledger, RunLedger
from batonlog.app.importing.outcome import FileOutcome
from batonlog.app.importing.recording import Placement, record, unchanged
from batonlog.app.importing.trees import PLANNING, planning_folder
from batonlog.app.importing.versions import Snapshot, Version

_DEPEND_ON_PLANS = ("planning-plan", "planning-summary")


def import_planning(
    ledger: Ledger, snapshot: Snapshot, versions: list[Version], past: CatchingUp
) -> Iterator[FileOutcome]:
    run = _run_for(ledger, snapshot, versions)
    to_record = {version.path for version in versions if version.is_chosen and not past.has_seen(version, [run])}
    replanned = {
        posixpath.dirname(version.path)
        for version in versions
        if version.path in to_record and version.reading.format == "planning-plan" and not _is_current(run, version)
    }
    present = {version.reading.identity for version in versions}
    for version in versions:
        known = run.files.get(version.reading.identity)
        is_current = _is_current(run, version)
        # A summary takes its id and its steps from its plan, and a plan its needs from the other plans.
        is_affected = version.reading.format in _DEPEND_ON_PLANS and posixpath.dirname(version.path) in replanned
        if known and is_current and not is_affected:
            yield from [unchanged(version, run, known.latest, known.versions[-1].task)] * (version.path in to_record)
        elif version.path in to_record or is_current:
            known = known or _renamed(run, version, snapshot, present)
            moved_from = known.latest.path if known and known.latest.path != version.path else None
            placement = Placement(run, known, moved_from, afresh=past.begins_afresh(version, run, known))
            outcome = record(ledger, version, placement, snapshot.tree.root)
            yield from [outcome] if outcome.events or version.path in to_record else []


def _is_current(run: RunLedger, version: Version) -> bool:
    known = run.files.get(version.reading.identity)
    return known is not None and (known.latest.path, known.latest.sha256) == (version.path, version.sha256)


def _renamed(run: RunLedger, version: Version, snapshot: Snapshot, present: set[str]) -> KnownFile | None:
    """A file that has vanished, and whose bytes these are."""
    alike = (file for file in run.files.values() if file.latest.sha256 == version.sha256)
    same_kind = (file for file in alike if file.latest.format == version.reading.format)
    gone = (file for file in same_kind if file.latest.identity not in present and not snapshot.has(file.latest.path))
    return next(gone, None)


def _run_for(ledger: Ledger, snapshot: Snapshot, versions: list[Version]) -> RunLedger:
    """The run of this tree. Another project's tree, or a second one in this project, gets its own."""
    folder, hashes = _folder_of(versions[0].path), {version.sha256 for version in versions}
    runs = [run for run in map(ledger.run, ledger.series("planning")) if run.imports and run.start]
    runs = [run for run in runs if _folder_of(run.imports[0].event.path) == folder]
    roots = {run.id: run.start.root or "" for run in runs if run.start}
    fitting = (
        *(run for run in runs if roots[run.id] == snapshot.tree.root),
        *(run for run in runs if any(entry.event.sha256 in hashes for entry in run.imports)),
        *(run for run in runs if not os.path.isdir(roots[run.id])),
    )
    return fitting[0] if fitting else ledger.next_in("planning")


def _folder_of(path: str) -> str:
    return planning_folder(path) or PLANNING
