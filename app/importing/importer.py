"""The use cases. Files are read before the write lock is taken, and recorded in one transaction."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from batonlog.app.importing.catching_up import CatchingUp
from batonlog.app.importing.checkpoints import CheckpointImporter
from batonlog.app.importing.committed import committed_snapshots
from batonlog.app.importing.ledger import Ledger
from batonlog.app.importing.outcome import FileOutcome, ImportOutcome
from batonlog.app.importing.planning import import_planning
from batonlog.app.importing.trees import Tree, trees_for
from batonlog.app.importing.versions import Snapshot, SnapshotReader
from batonlog.app.workspace import Workspace
from batonlog.domain.catalog import Catalog
from batonlog.domain.errors import BadInput
from batonlog.domain.history import History
from batonlog.store.transaction import Transaction


def import_paths(
    workspace: Workspace, paths: Sequence[str | os.PathLike[str]] = (), *, history: bool = False, dry_run: bool = False
) -> ImportOutcome:
    """Import files and folders, or else the project's usual places. A bad file is reported and stops no other."""
    bundles = [path for path in paths if _is_bundle(Path(path))]
    outcome = ImportOutcome(dry_run, [_import_bundle(workspace, Path(path), dry_run=dry_run) for path in bundles])
    others = [path for path in paths if path not in bundles]
    trees = trees_for(workspace.project, others) if others or not paths else []
    pasts = [[*(committed_snapshots(tree, workspace.say) if history else ()), _on_disk(tree)] for tree in trees]
    snapshots = [snapshot for past in pasts for snapshot in past]
    outcome.files += [*_missing(workspace, others, snapshots), *(file for each in snapshots for file in each.unread)]
    if any(snapshot.versions for snapshot in snapshots):
        with _ledger(workspace, dry_run=dry_run) as ledger:
            outcome.files += [file for past in pasts for file in _without_repeats(list(_record(ledger, past)))]
    return outcome


def import_bytes(
    workspace: Workspace, transaction: Transaction, path: str | os.PathLike[str], data: bytes, actor: str | None = None
) -> list[FileOutcome]:
    """Record `data` as a version of a file, whatever the file holds by now. A relative path is from the project root.

    The file's own outcome comes first. Others follow if it is a plan that changes what its neighbours state.
    """
    (tree,) = trees_for(workspace.project, [workspace.project.worktree / Path(path)])[:1]
    name = tree.places[0]
    files = {**tree.read()[0], name: data}
    snapshot = SnapshotReader(tree).read(files, {name}, tree.has)
    ledger = Ledger(transaction.catalog, transaction.history, transaction, actor or workspace.actor)
    return sorted([*snapshot.unread, *_record(ledger, [snapshot])], key=lambda file: file.path != name)


def _is_bundle(path: Path) -> bool:
    if not os.path.isfile(path):
        return False
    from batonlog.app.trust import bundles

    return bundles.is_bundle(path)


def _import_bundle(workspace: Workspace, path: Path, *, dry_run: bool) -> FileOutcome:
    from batonlog.app.trust import bundles

    try:
        merged = bundles.import_bundle(workspace, path, dry_run=dry_run)
    except BadInput as error:
        return FileOutcome.of_error(str(path), error)
    return FileOutcome(str(path), "new" if merged.new else "unchanged", format="bundle", events=merged.new)


def _missing(
    workspace: Workspace, paths: Sequence[str | os.PathLike[str]], snapshots: list[Snapshot]
) -> Iterator[FileOutcome]:
    """The named paths that neither exist nor were found in git."""
    for path in paths:
        if not os.path.lexists(path):
            (tree,) = trees_for(workspace.project, [path])
            if not any(tree.is_chosen(version.path) for snapshot in snapshots for version in snapshot.versions):
                yield FileOutcome(os.fspath(path), "error", f"{os.fspath(path)}: no such file or folder")


def _without_repeats(files: list[FileOutcome]) -> list[FileOutcome]:
    """A file that git has just given is not also called unchanged."""
    recorded = {file.path for file in files if file.events}
    as_before = {file.path: file for file in files if file.result == "unchanged" and file.path not in recorded}
    return [file for file in files if file.result != "unchanged" or as_before.get(file.path) is file]


def _on_disk(tree: Tree) -> Snapshot:
    files, passed_over = tree.read()
    snapshot = SnapshotReader(tree).read(files, set(filter(tree.is_chosen, files)), tree.has)
    snapshot.unread += passed_over
    return snapshot


def _record(ledger: Ledger, snapshots: list[Snapshot]) -> Iterator[FileOutcome]:
    """The snapshots are of one tree, oldest first."""
    past = CatchingUp(snapshots)
    for snapshot in snapshots:
        for versions in snapshot.planning:
            yield from import_planning(ledger, snapshot, versions, past)
        yield from CheckpointImporter(ledger, snapshot, past).import_all()


@contextmanager
def _ledger(workspace: Workspace, *, dry_run: bool) -> Iterator[Ledger]:
    if not dry_run:
        with workspace.writing() as transaction:
            yield Ledger(transaction.catalog, transaction.history, transaction, workspace.actor)
    elif workspace.exists:
        with workspace.store.reading() as states:
            yield Ledger(states.catalog, workspace.store.history, None, "")
    else:
        yield Ledger(Catalog(), lambda run: History.of(run, ()), None, "")
