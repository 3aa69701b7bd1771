"""For `--history`: which of a file's committed versions the log already has.

Git's versions are skipped for as long as the log has them in the same order. From the first one that the log lacks,
all are recorded.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from batonlog.app.importing.ledger import KnownFile, RunLedger
from batonlog.app.importing.versions import FileVersion, TreeVersion


@dataclass
class _Alignment:
    """How far one file's two lists have been matched. Versions are given by their hashes."""

    offered: set[str] = field(default_factory=set)
    """Every version of the file in this import."""
    unmatched: list[str] | None = None
    """The log's versions after the last match; None until the log is asked."""
    last: str | None = None
    has_diverged: bool = False
    is_out_of_order: bool = False
    """Git's first version is older than any in the log."""


class Backfill:
    def __init__(self, versions: Iterable[TreeVersion]) -> None:
        self._matches: dict[str, _Alignment] = defaultdict(_Alignment)
        for version in versions:
            for file in version.files:
                self._matches[file.identity].offered.add(file.sha256)

    def has_seen(self, file: FileVersion, runs: Sequence[RunLedger]) -> bool:
        """Ask once for each version, oldest first. `runs` may hold the file, and are oldest first too."""
        match = self._matches[file.identity]
        if file.git_commit is None or match.has_diverged:
            return False
        if match.last == file.sha256:
            return True
        if match.unmatched is None:
            imports = (entry.event for run in runs for entry in run.imports)
            match.unmatched = [event.sha256 for event in imports if event.identity == file.identity]
        if file.sha256 in match.unmatched:
            del match.unmatched[: match.unmatched.index(file.sha256) + 1]
            match.last = file.sha256
            return True
        match.has_diverged = True
        match.is_out_of_order = bool(match.unmatched) and match.last is None
        return False

    def starts_over(self, file: FileVersion, run: RunLedger, known: KnownFile | None) -> bool:
        """Whether to supersede all that the log has of the file, so that its versions can be recorded in git's order.

        Otherwise a plain import followed by `--history` would record the last attempt first, and again at the end.
        It is true at most once for a file.
        """
        match = self._matches[file.identity]
        if known is None or not match.is_out_of_order:
            return False
        match.is_out_of_order = False
        has_live_work = any(entry.source is None for entry in run.entries_of(known.task or ""))
        return not has_live_work and all(entry.event.sha256 in match.offered for entry in known.versions)
