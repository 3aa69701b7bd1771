"""Wiping redacted text from everything that the store derives or keeps, and finding it in the user's own files."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from batonlog.app.checkpoint_files.refreshing import CheckpointFiles
from batonlog.domain import limits
from batonlog.domain.errors import StoreError
from batonlog.domain.redaction import LONGEST, Secret
from batonlog.formats import text
from batonlog.journal.journal import Journal
from batonlog.project.project import Project
from batonlog.project.saving import saving
from batonlog.store.sqlite import DATABASE

_AGAIN = "put that right, then run this command again"
_NOT_SEARCHED = {".git", ".hg", ".svn", "node_modules", "__pycache__"}
_OF_TOOLS = {"pyvenv.cfg", "CACHEDIR.TAG"}
"""A folder with one of these is a virtual environment or another program's cache."""
_LONGEST_SPELLING = 16 * LONGEST


def scrub(journal: Journal, secrets: Sequence[Secret]) -> None:
    """Every step can be repeated, so running it again finishes one that was interrupted."""
    store, project = journal.store, journal.project
    with store.locked():
        store.rebuild_snapshots()  # They are compressed, so no search would find a secret in them.
        try:
            for path in (*_refresh_files(journal, secrets), *_files_under(project.inbox)):
                _mask_file(path, secrets)
            _empty_cache(project)
        except OSError as error:
            raise StoreError(f"cannot be wiped ({error.strerror})", place=str(error.filename), hint=_AGAIN) from None
        store.scrub()


def files_holding(project: Project, secrets: Sequence[Secret]) -> list[str]:
    """The files in the project and the store's folder with a secret in their name or content; names come masked."""
    roots = dict.fromkeys((project.root, project.worktree, project.folder))
    # Opening the live database's files here would drop this process's locks on them.
    live = {project.folder.resolve() / f"{DATABASE}{suffix}" for suffix in ("", "-wal", "-shm")}
    paths = sorted({path for root in roots for path in _files_under(root.resolve())} - live)
    named = zip(paths, project.names_of(paths), strict=True)
    return [_masked(name, secrets) for path, name in named if _holds(path, name, secrets)]


def _masked(words: str, secrets: Sequence[Secret]) -> str:
    for secret in secrets:
        words = secret.mask(words)
    return words


def _empty_cache(project: Project) -> None:
    """Keeps only the marker that checkpoint files are stale, which the next command must still see."""
    for path in list(project.cache.iterdir()) if project.cache.is_dir() else ():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path != project.stale_marker:
            path.unlink(missing_ok=True)


def _refresh_files(journal: Journal, secrets: Sequence[Secret]) -> list[Path]:
    """Write the checkpoint files again, and return the copies that were kept of replaced ones.

    `rewrite` leaves an imported file as it found it, so one that holds a secret must be deleted first.
    """
    files = CheckpointFiles(journal)
    outcome = files.rewrite()
    unwritable = {difference.path for difference in outcome.differences if difference.state == "unwritable"}
    paths = (journal.project.root / name for name in outcome.files if name not in unwritable)
    if holding := [path for path in paths if not path.is_symlink() and _holds(path, "", secrets)]:
        for path in holding:
            path.unlink()
        files.rewrite()
    return [copy for copy in files.kept_copies() if not copy.is_symlink()]


def _mask_file(path: Path, secrets: Sequence[Secret]) -> None:
    data = path.read_bytes()
    if (without := _masked_bytes(_with_version_masked(data, secrets), secrets)) != data:
        with saving(path) as stream:
            stream.write(without)


def _with_version_masked(data: bytes, secrets: Sequence[Secret]) -> bytes:
    """A hook's message may carry the bytes of a file, whose encoding is its own."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):  # It is no such message.
        message = json.loads(data)
        version = message["version"]
        carried = version["content"].encode(version["encoding"])
        if (without := _masked_bytes(carried, secrets)) != carried:
            version["content"] = without.decode(version["encoding"])
            return json.dumps(message).encode()
    return data


def _masked_bytes(data: bytes, secrets: Sequence[Secret]) -> bytes:
    """Also as UTF-8, so that a secret is found in a file that is damaged."""
    for encoding in dict.fromkeys((text.encoding_of(data), "utf-8")):
        with suppress(UnicodeError):
            data = _masked(data.decode(encoding, "surrogateescape"), secrets).encode(encoding, "surrogateescape")
    return data


def _files_under(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root):
        if _OF_TOOLS.intersection(names) and folder != str(root):
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if name not in _NOT_SEARCHED]
        paths = (Path(folder, name) for name in names)
        yield from (path for path in paths if os.path.isfile(path) and not path.is_symlink())


def _holds(path: Path, name: str, secrets: Sequence[Secret]) -> bool:
    try:
        return any(secret.is_in(piece) for pieces in ([name], _pieces(path)) for piece in pieces for secret in secrets)
    except OSError:
        return False


def _pieces(path: Path) -> Iterator[str]:
    """The file's text in pieces that overlap, so that a secret is whole in at least one."""
    with path.open("rb") as stream:
        encoding = text.encoding_of(stream.peek())
        tail = b""
        while chunk := stream.read(limits.DOCUMENT_BYTES):
            for each in dict.fromkeys(("utf-8", encoding)):
                yield (tail + chunk).decode(each, errors="replace")
            tail = chunk[-_LONGEST_SPELLING:]
