"""Making a folder hold the wanted files, without losing a byte that the log lacks."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal, NamedTuple

from batonlog.app.checkpoint_files.manifest import Known, Manifest, checksum_of
from batonlog.app.checkpoint_files.output_folder import OutputFolder
from batonlog.app.checkpoint_files.wanted import Wanted
from batonlog.domain.errors import BadInput
from batonlog.domain.events import FileImported
from batonlog.domain.history import History
from batonlog.projections.checkpoints.files import REPORT, File, FileSubject, is_our_rendering, possible_paths
from batonlog.projections.checkpoints.places import COMPLIANCE_PATH, CORRUPT_BACKUP_PATH, folder_at
from batonlog.store.store import Store


class OnDisk(NamedTuple):
    """What a file was found to hold."""

    data: bytes
    checksum: str


class Provenance:
    """Asks the log whether it holds a file's bytes. This reads whole runs, so the manifest is asked first."""

    def __init__(self, store: Store, newest_first: Sequence[str]) -> None:
        self._store, self._runs = store, newest_first
        self._histories: dict[str, History] = {}

    def of(self, path: str, found: OnDisk) -> Known | None:
        """None for a file that we neither wrote nor imported."""
        digest, text = sha256(found.data).hexdigest(), found.data.decode(errors="replace")
        for history in map(self._history, self._runs):
            subject = FileSubject(folder_at(path), history.run_id, "")
            versions = [entry.event for entry in history.events(FileImported) if entry.event.sha256 == digest]
            if versions and path in possible_paths(history.run):
                is_exact = versions[-1].content == text and not versions[-1].document and text[:1] != "\ufeff"
                return Known(found.checksum, "imported" if is_exact else "adapted", subject)
            if is_our_rendering(history, path, text):
                return Known(found.checksum, "written", subject)
        return None

    def _history(self, run: str) -> History:
        if run not in self._histories:
            self._histories[run] = self._store.history(run)
        return self._histories[run]


Leave = Literal["none", "all", "awaiting import"]
"""Which of the files that we did not write stay as they are, although they differ from the log."""
_OUR_REPORT = re.compile(rb"# Compliance report: .*\s+\*\*Verdict: .*\s+As of \S+: run ")
_IN_THE_WAY = "a file that batonlog did not write is there: move it, or use `rebuild --out DIR`"


class Mismatch(NamedTuple):
    """How a file differed from the log. An `extra` one is ours, and should be gone."""

    path: str
    state: Literal["missing", "changed", "extra", "unwritable"]
    reason: str | None = None


@dataclass
class FileSync:
    folder: OutputFolder
    manifest: Manifest
    """Kept up to date with what is found and written."""
    provenance: Provenance | None
    """Without it, a file that the manifest does not know is taken for somebody else's."""
    spares: Callable[[str, Known], bool]
    """Whether an imported file stays although it is not wanted."""
    say: Callable[[str], None]
    may_replace: Callable[[File], bool] = lambda report: False
    """Whether a report may replace somebody else's file. Its path can be any, and a stranger may have chosen it."""

    def compare(self, wanted: Wanted) -> list[Mismatch]:
        """Changes nothing on disk."""
        return [difference for difference, _ in self._differences(wanted)]

    def apply(self, wanted: Wanted, leave: Leave = "none") -> list[Mismatch]:
        """Returns what it put right, and what it could not."""
        handled = []
        for difference, found in self._differences(wanted):
            path, file = difference.path, wanted.files.get(difference.path)
            if found is not None and self._is_left(path, file, found, leave):
                continue
            try:
                if difference.state != "unwritable":
                    self._put_right(path, file, found)
            except OSError as error:
                difference = _unwritable(path, error)
            handled.append(difference)
        return handled

    def _differences(self, wanted: Wanted) -> Iterator[tuple[Mismatch, OnDisk | None]]:
        """Each with the bytes that were found. Removals come first, so a consolidation is never ahead of its agents."""
        suspects = set(wanted.maybe_left_over)
        if wanted.is_everything:
            suspects.update(self.manifest.paths(), self.folder.checkpoints())
        for path in (*sorted(suspects.difference(wanted.files)), *wanted.files):
            file = wanted.files.get(path)
            try:
                data = self.folder.read(path)
            except OSError as error:
                if file:
                    yield _unwritable(path, error), None
                continue
            found = None if data is None else OnDisk(data, checksum_of(data))
            if file is None:
                if self._is_extra(path, found):
                    yield Mismatch(path, "extra"), found
            elif found is None:
                yield Mismatch(path, "missing"), None
            elif self._is_current(file, found):
                continue
            elif twin := self._twin(path, found):
                reason = f"this file system takes it for {twin}, which differs only in case"
                yield Mismatch(path, "unwritable", reason), None
            elif file.subject.kind == REPORT and not (self._is_ours(path, found) or self.may_replace(file)):
                yield Mismatch(path, "unwritable", _IN_THE_WAY), None
            else:
                yield Mismatch(path, "changed"), found

    def _is_ours(self, path: str, found: OnDisk) -> bool:
        """A report of ours is known by how it begins, even if it was edited or comes from another log."""
        known = self._noted(path, found)
        return known.origin == "written" if known else _OUR_REPORT.match(found.data) is not None

    def _is_current(self, file: File, found: OnDisk) -> bool:
        """An imported file is also current in the bytes that it came in, before any repair."""
        is_same = found.data == file.data
        if file.imported and file.imported == sha256(found.data).hexdigest():
            known = self._noted(file.path, found)
            if not (known and known.origin == "written"):
                self.manifest.note(file.path, Known(found.checksum, "imported" if is_same else "adapted", file.subject))
                return True
        if is_same:
            self.manifest.note(file.path, Known(found.checksum, "written", file.subject))
        return is_same

    def _is_extra(self, path: str, found: OnDisk | None) -> bool:
        known = None if found is None or self._twin(path, found) else self._whose(path, found)
        if known is None:
            self.manifest.forget(path)
            return False
        return known.origin == "written" or not self.spares(path, known)

    def _twin(self, path: str, found: OnDisk) -> str | None:
        """Another file of ours that is this very file, as `12a` is `12A` where the file system ignores case."""
        if self._noted(path, found):
            return None
        alike = (other for other in self.manifest.paths() if other != path and other.casefold() == path.casefold())
        return next((other for other in alike if self._noted(other, found) and self.folder.is_same(path, other)), None)

    def _noted(self, path: str, found: OnDisk) -> Known | None:
        known = self.manifest.known(path)
        return known if known and known.checksum == found.checksum else None

    def _whose(self, path: str, found: OnDisk) -> Known | None:
        """None if the log does not hold these bytes."""
        known = self._noted(path, found)
        if known is None and self.provenance and (known := self.provenance.of(path, found)):
            self.manifest.note(path, known)
        return known

    def _is_left(self, path: str, file: File | None, found: OnDisk, leave: Leave) -> bool:
        if leave == "none" or ((known := self._whose(path, found)) and known.origin == "written"):
            return False
        return leave == "all" or file is None or (file.imported is not None and not _is_corrupt(found.data))

    def _put_right(self, path: str, file: File | None, found: OnDisk | None) -> None:
        known = None if found is None else self._whose(path, found)
        if found is not None and known is None and path == COMPLIANCE_PATH and _is_corrupt(found.data):
            self._back_up_corrupt(found.data)
        elif found is not None and (known is None or known.origin == "adapted"):
            self._keep_copy(path, found.data)
        if file:
            self.folder.write(path, file.data)
            self.manifest.note(path, Known(checksum_of(file.data), "written", file.subject))
        else:
            self.folder.remove(path)
            self.manifest.forget(path)
            if known and known.origin != "written":
                way = f"`batonlog rebuild --run {known.subject.run} --out DIR` brings it back, with --at if it expired"
                self.say(f"Removed {path}, which was imported; {way}")

    def _back_up_corrupt(self, found: bytes) -> None:
        earlier = self.folder.read(CORRUPT_BACKUP_PATH)
        if earlier and earlier != found:
            self._keep_copy(CORRUPT_BACKUP_PATH, earlier)
        self.folder.write(CORRUPT_BACKUP_PATH, found)
        self.say(f"{COMPLIANCE_PATH} was corrupt: moved it to {CORRUPT_BACKUP_PATH} and rebuilt it from the log")

    def _keep_copy(self, path: str, found: bytes) -> None:
        copy = self.folder.keep_copy(path, found)
        way = "; to carry on from it, `batonlog import` that copy" if path == COMPLIANCE_PATH else ""
        self.say(f"Kept a copy of {path}, which differed from the log, at {copy}{way}")


def _unwritable(path: str, error: OSError) -> Mismatch:
    return Mismatch(path, "unwritable", error.strerror or str(error))


def _is_corrupt(data: bytes) -> bool:
    """Whether not even `import` could read it as an object."""
    from batonlog.formats import lenient_json, text

    try:
        return not isinstance(lenient_json.parse(text.decode(data, place="").text, place="")[0], dict)
    except BadInput:
        return True
