"""Writing a file that the user named, whole or not at all."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from batonlog.domain.errors import BadInput

_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.3, 0.5) if os.name == "nt" else ()


@contextmanager
def saving(out: Path) -> Iterator[BinaryIO]:
    """A device or a pipe is written to as it is. Any other file is replaced when the block ends."""
    target = Path(os.path.realpath(out))
    draft = target.parent / f".{os.urandom(6).hex()}.part"
    try:
        if out.exists() and not out.is_file():
            with out.open("wb") as stream:
                yield stream
            return
        if target.name.casefold().startswith("log.db") and (target.parent / "write.lock").exists():
            raise BadInput("is the store itself", place=str(out), hint="name another file")
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        move_over(draft, target)
    except OSError as error:
        raise BadInput(f"cannot be written ({error.strerror})", place=str(out), hint="name another file") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def move_over(draft: Path, target: Path) -> None:
    """Windows refuses while a reader or a virus scanner has the target open, which seldom lasts long."""
    for pause in _PAUSES:
        try:
            draft.replace(target)
        except PermissionError:
            time.sleep(pause)
        else:
            return
    draft.replace(target)
