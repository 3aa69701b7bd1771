"""The folder that derived files are written under, and the places in it that are out of bounds."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from batonlog.domain.paths import stays_inside
from batonlog.project.locating import STORE_FOLDER
from batonlog.project.project import Project
from batonlog.project.saving import DRAFT, replace_file
from batonlog.projections.checkpoints import places

_NEVER = (".git", ".planning", STORE_FOLDER)
_PLAIN_NAME = re.compile(r"(?:checkpoint|phase)-[\w.-]+\.json")


class OutputFolder:
    """Paths are from its root. To read, write or remove one that is out of bounds raises OSError."""

    def __init__(self, project: Project, root: Path) -> None:
        self._project = project
        self._root = Path(os.path.realpath(root))
        self._checked: dict[str, str] = {}

    def read(self, path: str) -> bytes | None:
        target = self._target(path)
        try:
            is_file = stat.S_ISREG(os.stat(target).st_mode)
        except (FileNotFoundError, NotADirectoryError):
            return None
        if not is_file:
            raise OSError(errno.EISDIR, "something other than a file has that name")
        with open(target, "rb", buffering=0) as stream:
            return stream.read()

    def write(self, path: str, data: bytes) -> None:
        replace_file(self._target(path), data)

    def remove(self, path: str) -> None:
        Path(self._target(path)).unlink(missing_ok=True)

    def is_same(self, path: str, other: str) -> bool:
        """Whether two paths name one file."""
        with suppress(OSError):
            return os.path.samefile(self._target(path), self._target(other))
        return False

    def keep_copy(self, path: str, data: bytes) -> Path:
        """Set aside the bytes that were at a path, and return where."""
        copy = kept_folder(self._project) / f"{sha256(data).hexdigest()[:12]}-{Path(path).name[-100:]}"
        replace_file(copy, data, durably=True)
        return copy

    def checkpoints(self) -> Iterator[str]:
        """The files that are named like checkpoints, whoever wrote them."""
        for folder, pattern in places.PATTERNS.items():
            paths = (f"{folder}/{file.name}" for file in (self._root / folder).glob(pattern))
            yield from (path for path in paths if path != places.CORRUPT_BACKUP_PATH)

    def sweep(self) -> None:
        """Remove what a writer that died had half written."""
        for folder in places.PATTERNS:
            for file in (self._root / folder).glob(DRAFT.format("*")):
                with suppress(OSError):
                    self.remove(f"{folder}/{file.name}")

    def _target(self, path: str) -> str:
        """A write can change hundreds of checkpoints, so their folder is checked once for all that are not links."""
        if path not in self._checked:
            folder, _, name = path.rpartition("/")
            is_plain = folder in places.PATTERNS and _PLAIN_NAME.fullmatch(name)
            target = os.path.join(self._target(folder), name) if is_plain else None
            self._checked[path] = target if target and not os.path.islink(target) else self._within_bounds(path)
        return self._checked[path]

    def _within_bounds(self, path: str) -> str:
        """Links are followed first, so that none leads out."""
        if not stays_inside(path) or not path.isprintable():
            raise OSError(errno.EPERM, "it is not a path inside the project")
        target = Path(os.path.realpath(self._root / path.replace("\\", "/")))
        if not target.is_relative_to(self._root):
            raise OSError(errno.EPERM, f"a link leads out of {self._root}")
        if _has_reserved_part(Path(path)) or is_reserved(self._project, target, self._root):
            raise OSError(errno.EPERM, "batonlog writes no such file into .git, .planning or the store")
        return str(target)


def is_reserved(project: Project, target: Path, root: Path) -> bool:
    """Whether it is in .git, .planning or the store. Of a store that is the root itself, only the log is reserved."""
    store = Path(os.path.realpath(project.folder))
    is_in_store = target.is_relative_to(store) and (store != root or target.name.startswith("log."))
    return is_in_store or (target.is_relative_to(root) and _has_reserved_part(target.relative_to(root)))


def kept_folder(project: Project) -> Path:
    """Beside the log and not in the cache, since nothing else holds these bytes."""
    return project.folder / "kept"


def _has_reserved_part(path: Path) -> bool:
    """Some file systems ignore case, and dots or spaces at the end of a name."""
    return any(part.casefold().rstrip(". ") in _NEVER for part in path.parts)
