"""Each run's findings in one file, with what they rest on. An audit works where it cannot be read or written."""

import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from batonlog.domain.events import ContentRedacted
from batonlog.project.saving import read_cache, save_cache
from batonlog.projections.audit.finding import AuditFinding
from batonlog.projections.audit.git_answers import GitAnswers
from batonlog.projections.audit.related_runs import RunTraits
from batonlog.store.store import Store
from batonlog.version import VERSION


class Audited(NamedTuple):
    related: int
    """The fingerprint of the runs that it was compared with."""
    git: GitAnswers
    findings: list[AuditFinding]
    """None is marked as accepted, since an event in any run can do that."""


def _code_version() -> str:
    """Installs from two commits can share a version number, so the source of the rules is part of it."""
    package, checksum = Path(__file__).parents[2], 0
    for layer in ("domain", "formats", "projections"):
        for path in sorted((package / layer).rglob("*.py")):
            checksum = zlib.crc32(path.read_bytes(), checksum)
    return f"{VERSION} {sys.hexversion} {checksum}"


_CODE_VERSION = _code_version()
"""Taken on import, since an upgrade may replace the files under a server that goes on running."""
_CONTENT = TypeAdapter(tuple[int, str, dict[str, RunTraits], dict[str, Audited]])


class AuditCache:
    """It holds nothing of a run that has changed since the last audit. Both its tables are by run."""

    def __init__(self, store: Store, folder: Path) -> None:
        self._store, self._path = store, folder / "findings"
        saved_at, self.traits, self.audited = self._load()
        self.position = store.head().position
        """What is put in it must be read from the log up to here."""
        for row in store.rows(saved_at, self.position) if self.traits else ():
            self.traits.pop(row.run, None)
            self.audited.pop(row.run, None)

    def save(self) -> None:
        content = _CONTENT.dump_json((self.position, self._stamp(self.position), self.traits, self.audited))
        with suppress(OSError):
            save_cache(self._path, content)
            # A redaction empties the folder after it commits, which may have been before this file was written.
            if self._has_redaction_after(self.position):
                self._path.unlink()

    def _load(self) -> tuple[int, dict[str, RunTraits], dict[str, Audited]]:
        """One run's findings can quote another run, so after a redaction anywhere nothing is kept."""
        with suppress(ValueError):
            position, stamp, traits, audited = _CONTENT.validate_json(read_cache(self._path) or b"")
            if stamp == self._stamp(position) and not self._has_redaction_after(position):
                return position, traits, audited
        with suppress(OSError):
            self._path.unlink()
        return 0, {}, {}

    def _stamp(self, position: int) -> str:
        """Names this code and this log up to there. Two stores can hold the same event at one position."""
        leaf = b"".join(leaf for _, leaf in self._store.leaves(position - 1, position))
        return f"{_CODE_VERSION} {self._store.origin()} {leaf.hex()}"

    def _has_redaction_after(self, position: int) -> bool:
        return any(self._store.rows(position, types=[ContentRedacted.type]))
