"""Making a folder hold the wanted files, without losing a byte that the log lacks."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from batonlog.app.derived.manifest import Known
from batonlog.app.derived.provenance import Provenance
from batonlog.app.derived.tree import Tree, digest, keep_copy
from batonlog.app.derived.wanted import Wanted
from batonlog.app.project import Project
from batonlog.domain.errors import BadInput
from batonlog.projections.checkpoints.files import File
from batonlog.projections.checkpoints.places import COMPLIANCE_PATH, CORRUPT_BACKUP_PATH

Leave = Callable[[File | None, bytes], bool]
"""Whether to leave as it is a file that we did not write, given what is wanted there and what was found."""


class Difference(NamedTuple):
    """How a file differed from the log. An `extra` one is ours, and should be gone."""

    path: str
    state: Literal["missing", "changed", "extra", "unwritable"]
    reason: str | None = None


class Mirror:
    """`known` says whose each file on disk is, and is kept up to date."""

    def __init__(
        self,
        project: Project,
        root: Path,
        say: Callable[[str], None],
        known: dict[str, Known],
        provenance: Provenance | None,
    ) -> None:
        self._project, self._say, self._known, self._provenance = project, say, known, provenance
        self.tree = Tree(project, root)
        self.spared: Callable[[str, Known], bool] = lambda path, known: False
        """Whether an imported file stays although it is not wanted."""

    def doubt_all(self, wanted: Wanted) -> None:
        """Look at every file that may be ours, to see whether it is left over."""
        wanted.doubtful.update(self._known, self.tree.checkpoints())

    def differences(self, wanted: Wanted) -> list[Difference]:
        """Changes nothing on disk."""
        return [difference for difference, _ in self._compare(wanted)]

    def apply(self, wanted: Wanted, leave: Leave | None = None) -> list[Difference]:
        """Returns what it put right, and what it could not."""
        handled = []
        for difference, found in self._compare(wanted):
            path = difference.path
            known = None if found is None else self._whose(path, found)
            is_theirs = known is None or known.origin != "written"
            if leave and found is not None and is_theirs and leave(wanted.files.get(path), found):
                continue
            try:
                if difference.state != "unwritable":
                    self._put_right(path, wanted.files.get(path), found, known)
            except OSError as error:
                difference = _unwritable(path, error)
            handled.append(difference)
        return handled

    def _compare(self, wanted: Wanted) -> Iterator[tuple[Difference, bytes | None]]:
        """Files to remove come first, and agents before their phase, so a consolidation is never ahead of them."""
        for path in (*sorted(wanted.doubtful - wanted.files.keys()), *wanted.files):
            file = wanted.files.get(path)
            try:
                found = self.tree.read(path)
            except OSError as error:
                if file:
                    yield _unwritable(path, error), None
                continue
            if file is None:
                if self._is_extra(path, found):
                    yield Difference(path, "extra"), found
            elif found is None:
                yield Difference(path, "missing"), None
            elif not self._is_current(file, found):
                yield Difference(path, "changed"), found

    def _is_current(self, file: File, found: bytes) -> bool:
        """Somebody's own file is current in the bytes that it was imported in, too."""
        is_same, now, known = found == file.text.encode(), digest(found), self._known.get(file.path)
        is_ours = known is not None and (known.digest, known.origin) == (now, "written")
        if now == file.imported and not is_ours:
            self._known[file.path] = Known(now, "imported" if is_same else "adapted", file.subject)
            return True
        if is_same:
            self._known[file.path] = Known(now, "written", file.subject)
        return is_same

    def _is_extra(self, path: str, found: bytes | None) -> bool:
        known = None if found is None else self._whose(path, found)
        if known is None:
            self._known.pop(path, None)
            return False
        return known.origin == "written" or not self.spared(path, known)

    def _whose(self, path: str, found: bytes) -> Known | None:
        known = self._known.get(path)
        if known and known.digest == digest(found):
            return known
        if self._provenance and (known := self._provenance.of(path, found)):
            self._known[path] = known
            return known
        return None

    def _put_right(self, path: str, file: File | None, found: bytes | None, known: Known | None) -> None:
        if found is not None and known is None and path == COMPLIANCE_PATH and is_corrupt(found):
            self._back_up_corrupt(found)
        elif found is not None and (known is None or known.origin == "adapted"):
            self._keep(path, found)
        if file:
            data = file.text.encode()
            self.tree.write(path, data)
            self._known[path] = Known(digest(data), "written", file.subject)
            return
        self.tree.remove(path)
        if self._known.pop(path).origin != "written":
            self._say(f"Removed {path}, which was imported; `batonlog rebuild --at POINT --out DIR` brings it back")

    def _back_up_corrupt(self, found: bytes) -> None:
        earlier = self.tree.read(CORRUPT_BACKUP_PATH)
        if earlier and earlier != found:
            self._keep(CORRUPT_BACKUP_PATH, earlier)
        self.tree.write(CORRUPT_BACKUP_PATH, found)
        self._say(f"{COMPLIANCE_PATH} was corrupt: moved it to {CORRUPT_BACKUP_PATH} and rebuilt it from the log")

    def _keep(self, path: str, found: bytes) -> None:
        copy = keep_copy(self._project, path, found)
        way = "; to carry on from it, `batonlog import` that copy" if path == COMPLIANCE_PATH else ""
        self._say(f"Kept a copy of {path}, which differed from the log, at {copy}{way}")


def _unwritable(path: str, error: OSError) -> Difference:
    return Difference(path, "unwritable", error.strerror or str(error))


def is_corrupt(data: bytes) -> bool:
    """Whether not even `import` could read it as an object."""
    from batonlog.formats import lenient_json, text

    try:
        return not isinstance(lenient_json.parse(text.decode(data, place="").text, place="")[0], dict)
    except BadInput:
        return True
