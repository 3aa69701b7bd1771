"""The `import` command. Files are read before the write lock is taken, and recorded in one transaction."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from batonlog.app.importing.backfill import Backfill
from batonlog.app.importing.checkpoint_runs import CheckpointImporter
from batonlog.app.importing.commit_events import CommitEvent, new_commit_events
from batonlog.app.importing.disk_version import read_disk
from batonlog.app.importing.git_versions import read_commits
from batonlog.app.importing.ledger import Ledger, RunLedger
from batonlog.app.importing.planning_runs import SERIES, drop_deleted_plans, finished_runs, import_planning, names_in
from batonlog.app.importing.trees import Tree, is_planning, trees_for
from batonlog.app.importing.versions import TreeReader, TreeVersion
from batonlog.domain.errors import BadInput
from batonlog.domain.events import ContentRedacted, RunStarted
from batonlog.domain.history import History
from batonlog.domain.run_catalogs import Catalog
from batonlog.journal.histories import excerpt
from batonlog.journal.journal import Journal
from batonlog.project.commit_log import CommitLog
from batonlog.projections.import_outcome import FileOutcome, Imported, account, failed_file, remarks
from batonlog.store.transaction import Transaction

Paths = Sequence[str | os.PathLike[str]]


def import_paths(journal: Journal, paths: Paths = (), *, history: bool = False, dry_run: bool = False) -> Imported:
    """Import files and folders, or else the project's usual places. A bad file is reported and stops no other."""
    bundles = [path for path in paths if _is_bundle(Path(path))]
    others = [path for path in paths if path not in bundles]
    files = [_import_bundle(journal, Path(path), dry_run=dry_run) for path in bundles]
    matched: list[CommitEvent] = []
    if others or not paths:
        outcomes, matched = _import_trees(journal, others, history=history, dry_run=dry_run)
        files += outcomes
    for remark in remarks(files):
        journal.say(remark)
    return account(files, dry_run=dry_run, more_events=len(matched), commits=sum(each.new_commits for each in matched))


def import_bytes(
    journal: Journal, transaction: Transaction, path: str | os.PathLike[str], data: bytes, actor: str | None = None
) -> list[FileOutcome]:
    """Record `data` as a version of a file, whatever the file holds by now. A relative path is from the project root.

    The file's own outcome comes first. Others follow if it is a plan that changes what its neighbours state.
    """
    tree = trees_for(journal.project, [journal.project.worktree / Path(path)])[0]
    name = tree.places[0]
    ledger = Ledger(transaction.catalog, transaction.history, transaction, actor or journal.actor)
    runs = (ledger.run(run).history for run in ledger.series(SERIES) if is_planning(name))
    version = read_disk(TreeReader(tree, names_in(runs, tree.root)), instead={name: data})
    return sorted([*version.unread, *_record(ledger, [version])], key=lambda file: file.path != name)


def _import_trees(
    journal: Journal, paths: Paths, *, history: bool, dry_run: bool
) -> tuple[list[FileOutcome], list[CommitEvent]]:
    by_tree = [_read(journal, tree, history=history) for tree in trees_for(journal.project, paths)]
    read = [version for versions in by_tree for version in versions]
    files = [*_missing(journal, paths, read), *(file for version in read for file in version.unread)]
    reached: list[tuple[Tree, RunLedger]] = []
    if journal.exists or any(version.files for version in read):
        with _ledger(journal, dry_run=dry_run) as ledger:
            for versions in by_tree:
                recorded, tree = _record(ledger, versions), versions[-1].tree
                runs = {file.run for file in recorded}
                files += _without_repeats([*recorded, *drop_deleted_plans(ledger, tree, runs)])
                reached += [(tree, ledger.run(run)) for run in ledger.series(SERIES) if run in runs]
            for finish in finished_runs(ledger, files):
                reopen = f"batonlog retract {finish.position} --reason reopened"
                journal.say(f"Warning: run {finish.run} is {finish.event.status}; `{reopen}` opens it again")
    return files, [each for tree, run in reached for each in _record_commits(journal, tree, run, dry_run=dry_run)]


def _read(journal: Journal, tree: Tree, *, history: bool) -> list[TreeVersion]:
    """The tree's versions, oldest first. The last is the one on disk."""
    runs: list[str] = []
    if journal.exists:
        with journal.store.reading() as states:
            runs = Ledger(states.catalog, journal.store.history).series(SERIES)
    reader = TreeReader(tree, names_in((excerpt(journal.store, run, RunStarted) for run in runs), tree.root))
    on_disk = read_disk(reader)
    return [*(read_commits(reader, journal.say) if history else ()), on_disk]


def _record_commits(journal: Journal, tree: Tree, run: RunLedger, *, dry_run: bool) -> list[CommitEvent]:
    """Asking git and parsing code are slow, so they happen outside the lock, before a second transaction."""
    log = CommitLog(tree.top, journal.project.cache)
    found = new_commit_events(run.history_now, log)
    if dry_run:
        return found
    # Git still holds a path that was redacted, and the log no longer knows which it was.
    if not any(journal.store.rows(types=[ContentRedacted.type])):
        log.save()
    if found:
        with journal.writing() as transaction:
            found = [each for each in found if transaction.keyed(each.key) is None]
            for each in found:
                transaction.append(run.id, each.fact, actor=journal.actor, key=each.key, source=each.source)
    return found


def _record(ledger: Ledger, versions: list[TreeVersion]) -> list[FileOutcome]:
    """The versions are of one tree, oldest first."""
    backfill = Backfill(versions)
    files: list[FileOutcome] = []
    for version in versions:
        for folder in version.planning:
            files += import_planning(ledger, version, folder, backfill)
        files += CheckpointImporter(ledger, version, backfill).import_all()
    return _without_repeats(files)


def _without_repeats(files: list[FileOutcome]) -> list[FileOutcome]:
    """A file is called unchanged once, and not at all if another of its versions was recorded."""
    recorded = {file.path for file in files if file.recorded}
    as_before = {file.path: file for file in files if file.result == "unchanged" and file.path not in recorded}
    return [file for file in files if file.result != "unchanged" or as_before.get(file.path) is file]


def _missing(journal: Journal, paths: Paths, read: list[TreeVersion]) -> Iterator[FileOutcome]:
    """The named paths that neither exist nor were found in git."""
    for path in paths:
        if not os.path.lexists(path):
            (tree,) = trees_for(journal.project, [path])
            if not any(tree.is_chosen(file.path) for version in read for file in version.files):
                yield failed_file(os.fspath(path), "no such file or folder")


@contextmanager
def _ledger(journal: Journal, *, dry_run: bool) -> Iterator[Ledger]:
    if not dry_run:
        with journal.writing() as transaction:
            yield Ledger(transaction.catalog, transaction.history, transaction, journal.actor)
    elif journal.exists:
        with journal.store.reading() as states:
            yield Ledger(states.catalog, journal.store.history)
    else:
        yield Ledger(Catalog(), lambda run: History.of(run, ()))


def _is_bundle(path: Path) -> bool:
    if not os.path.isfile(path):
        return False
    from batonlog.app.trust import bundles

    return bundles.is_bundle(path)


def _import_bundle(journal: Journal, path: Path, *, dry_run: bool) -> FileOutcome:
    from batonlog.app.trust import bundles

    try:
        new = bundles.import_bundle(journal, path, dry_run=dry_run)
    except BadInput as error:
        return failed_file(str(path), error)
    return FileOutcome(str(path), "new" if new else "unchanged", format="bundle", recorded=new)
