"""Writing a file that the user named, whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from batonlog.domain.errors import BadInput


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
        if target.name.startswith("log.db") and (target.parent / "write.lock").exists():
            raise BadInput("is the store itself", place=str(out), hint="name another file")
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise BadInput(f"cannot be written ({error.strerror})", place=str(out), hint="name another file") from None
    finally:
        with suppress(OSError):
            draft.unlink()
