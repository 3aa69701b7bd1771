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
_LEAST_LIKENESS = 0.8
"""Unrelated plans share their boilerplate, which is well under this share of their text."""
_SHORTEST_COMPARED = 400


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
    renamed = _renamed(run, versions, snapshot)
    for version in versions:
        known = run.files.get(version.reading.identity)
        is_current = _is_current(run, version)
        # A summary takes its id and its steps from its plan, and a plan its needs from the other plans.
        is_affected = version.reading.format in _DEPEND_ON_PLANS and posixpath.dirname(version.path) in replanned
        if known and is_current and not is_affected:
            yield from [unchanged(version, run, known.latest, known.versions[-1].task)] * (version.path in to_record)
        elif version.path in to_record or is_current:
            known = known or renamed.get(version.path)
            moved_from = known.latest.path if known and known.latest.path != version.path else None
            placement = Placement(run, known, moved_from, afresh=past.begins_afresh(version, run, known))
            outcome = record(ledger, version, placement, snapshot.tree.root)
            yield from [outcome] if outcome.events or version.path in to_record else []


def _is_current(run: RunLedger, version: Version) -> bool:
    known = run.files.get(version.reading.identity)
    return known is not None and (known.latest.path, known.latest.sha256) == (version.path, version.sha256)


def _renamed(run: RunLedger, versions: list[Version], snapshot: Snapshot) -> dict[str, KnownFile]:
    """By path, the vanished file that each new one is: the same bytes first, and then the most alike."""
    present = {version.reading.identity for version in versions}
    new = [version for version in versions if version.reading.identity not in run.files]
    gone = [file for name, file in run.files.items() if name not in present and not snapshot.has(file.latest.path)]
    old_lines = [_lines(file.latest.content) for file in gone] if new else []
    pairs = []
    for version in new if gone else ():
        lines = _lines(version.decoded.content)
        for index, file in enumerate(gone):
            if file.latest.format == version.reading.format:
                is_same = file.latest.sha256 == version.sha256
                pairs.append((is_same, 1.0 if is_same else _likeness(lines, old_lines[index]), version.path, index))
    found: dict[str, int] = {}
    for _, likeness, path, index in sorted(pairs, key=lambda pair: pair[:2], reverse=True):
        if likeness >= _LEAST_LIKENESS and path not in found and index not in found.values():
            found[path] = index
    return {path: gone[index] for path, index in found.items()}


def _lines(content: str) -> set[str]:
    return {line.strip() for line in content.splitlines()}


def _likeness(one: set[str], other: set[str]) -> float:
    """The share of the longer text that both have. Short texts are alike by chance."""
    return sum(map(len, one & other)) / max(sum(map(len, one)), sum(map(len, other)), _SHORTEST_COMPARED)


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
