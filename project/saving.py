"""Writing a file that the user named, whole or not at all."""

import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from batonlog.domain.errors import BadInput

_LONGEST_RETRY_SECONDS = 1.0 if os.name == "nt" else 0.0
_OPEN_STREAM = re.compile(r"/dev/(stdout|stderr|fd/\d+)")
"""These look like plain files when the shell has redirected them to one."""


@contextmanager
def saving(out: Path) -> Iterator[BinaryIO]:
    """A device or a pipe is written to as it is. Any other file is replaced when the block ends, and keeps its mode."""
    try:
        is_stream = _OPEN_STREAM.fullmatch(str(out)) or (out.exists() and not out.is_file())
        with out.open("ab") if is_stream else _replacing(out) as stream:
            yield stream
    except OSError as error:
        raise BadInput(f"cannot be written ({error.strerror})", place=str(out), hint="name another file") from None


@contextmanager
def _replacing(out: Path) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(out))
    if target.name.casefold().startswith(("log.db", "write.lock")) and (target.parent / "write.lock").exists():
        raise BadInput("is the store itself", place=str(out), hint="name another file")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.parent / f".{os.urandom(6).hex()}.part"
    try:
        with draft.open("xb") as stream:
            if os.name == "posix":
                with suppress(OSError):  # The file is new, or its disk has no modes.
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        move_over(draft, target)
    finally:
        with suppress(OSError):
            draft.unlink()


def move_over(draft: Path, target: Path) -> None:
    """Windows refuses while a reader or a virus scanner has the target open. Many quick tries find a gap in polling."""
    deadline = time.monotonic() + _LONGEST_RETRY_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(0.002)
    draft.replace(target)
