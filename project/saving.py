"""Writing a file whole or not at all: one that the user named, one of ours, or a cache."""

import os
import re
import stat
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from batonlog.domain.errors import BadInput

DRAFT = ".batonlog-{}.tmp"
"""Hidden, and not JSON, so that no agent's glob finds half a file."""
_LONGEST_RETRY_SECONDS = 1.0 if os.name == "nt" else 0.0
_OPEN_STREAM = re.compile(r"/dev/(stdout|stderr|fd/\d+)")
"""These look like plain files when the shell has redirected them to one."""


@contextmanager
def saving(out: Path) -> Iterator[BinaryIO]:
    """A device or a pipe is written to as it is. Any other file is replaced when the block ends, and keeps its mode."""
    target = Path(os.path.realpath(out))
    try:
        if target.name.casefold().startswith(("log.db", "write.lock")) and (target.parent / "write.lock").exists():
            raise BadInput("is the store itself", place=str(out), hint="name another file")
        is_stream = _OPEN_STREAM.fullmatch(str(out)) or (out.exists() and not out.is_file())
        with out.open("ab") if is_stream else _replacing(target, durably=True) as stream:
            if not is_stream:
                with suppress(OSError):  # Its disk has no locks.
                    _lock(stream)
                drafts = target.parent.glob(_draft_name(target.name, "*"))
                _remove_abandoned(draft for draft in drafts if str(draft) != stream.name)
            if os.name == "posix" and not is_stream:
                with suppress(OSError):  # The file is new, or its disk has no modes.
                    os.chmod(stream.name, stat.S_IMODE(target.stat().st_mode))
            yield stream
    except OSError as error:
        raise BadInput(f"cannot be written ({error.strerror})", place=str(out), hint="name another file") from None


def replace_file(target: Path | str, data: bytes, *, durably: bool = False) -> None:
    with _replacing(target, durably=durably) as stream:
        stream.write(data)


def save_cache(path: Path, data: bytes) -> None:
    """Under a checksum, which `read_cache` tests."""
    replace_file(path, b"%d\n%b" % (zlib.crc32(data), data))


def read_cache(path: Path) -> bytes | None:
    """None if it is missing or damaged."""
    try:
        checksum, _, data = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return data if checksum == b"%d" % zlib.crc32(data) else None


@contextmanager
def _replacing(target: Path | str, *, durably: bool) -> Iterator[BinaryIO]:
    """A reader sees the old bytes or the new, never a mixture."""
    folder, name = os.path.split(target)
    if folder and not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, _draft_name(name, os.urandom(6).hex()))
    try:
        with open(draft, "xb") as stream:
            yield stream
            if durably:
                stream.flush()
                os.fsync(stream.fileno())
        move_over(draft, target)
    except BaseException:
        Path(draft).unlink(missing_ok=True)
        raise


def _draft_name(name: str, ending: str) -> str:
    return DRAFT.format(f"{zlib.crc32(os.fsencode(name)):08x}_{ending}")


def _remove_abandoned(drafts: Iterable[Path]) -> None:
    """Those of a writer that was killed. A live one has its draft locked or, on Windows, open."""
    for draft in drafts:
        with suppress(OSError):
            with draft.open("rb") as stream:
                _lock(stream)
            draft.unlink()


def _lock(stream: BinaryIO) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)


def move_over(draft: Path | str, target: Path | str) -> None:
    """Windows refuses while a reader or a virus scanner has the target open. Many quick tries find a gap in polling."""
    deadline = time.monotonic() + _LONGEST_RETRY_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            os.replace(draft, target)
            return
        time.sleep(0.002)
    os.replace(draft, target)
