"""Fitting the versions that git holds to those that the log already has."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from batonlog.app.importing.ledger import KnownFile, RunLedger
from batonlog.app.importing.versions import Snapshot, Version


class CatchingUp:
    """A committed version is new from the point where a file's history in git leaves its history in the log."""

    def __init__(self, snapshots: Iterable[Snapshot] = ()) -> None:
        self._coming: dict[str, set[str]] = defaultdict(set)
        for snapshot in snapshots:
            for version in snapshot.versions:
                self._coming[version.reading.identity].add(version.sha256)
        self._unmatched: dict[str, list[str]] = {}
        self._matched: dict[str, str] = {}
        self._departed: set[str] = set()
        self._out_of_order: set[str] = set()

    def has_seen(self, version: Version, runs: Sequence[RunLedger]) -> bool:
        """Ask once for each version, oldest first. `runs` may hold the file, and are oldest first too."""
        identity = version.reading.identity
        if version.git_commit is None or identity in self._departed:
            return False
        if self._matched.get(identity) == version.sha256:
            return True
        if identity not in self._unmatched:
            imports = (entry.event for run in runs for entry in run.imports)
            self._unmatched[identity] = [event.sha256 for event in imports if event.identity == identity]
        unmatched = self._unmatched[identity]
        if version.sha256 in unmatched:
            del unmatched[: unmatched.index(version.sha256) + 1]
            self._matched[identity] = version.sha256
            return True
        self._departed.add(identity)
        if unmatched and identity not in self._matched:
            self._out_of_order.add(identity)
        return False

    def begins_afresh(self, version: Version, run: RunLedger, known: KnownFile | None) -> bool:
        """Whether what the log has of a file came too early, and will all be recorded again in its right order.

        Without this, a plain import followed by `--history` would make the last attempt the first as well.
        """
        identity = version.reading.identity
        if known is None or identity not in self._out_of_order:
            return False
        self._out_of_order.remove(identity)
        has_live_work = any(entry.source is None for entry in run.entries_of(known.versions[-1].task or ""))
        return not has_live_work and all(entry.event.sha256 in self._coming[identity] for entry in known.versions)
