"""What the public classes do for every call: take arguments as people give them, and word errors for a program."""

import os
from collections.abc import Mapping
from contextlib import ContextDecorator
from typing import Any

from batonlog.domain.errors import BatonlogError


class _AdvisingPython(ContextDecorator):
    """Around a block or a method: an error that leaves it advises a call, and not a flag."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, BatonlogError):
            error.hint = error._in_python or error.hint


advising_python = _AdvisingPython()


def as_list(values: Any) -> list[Any]:
    """One name or path counts as a list of one, not of its letters."""
    return [values] if isinstance(values, str | os.PathLike | Mapping) else list(values)
