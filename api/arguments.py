"""What the public classes do for every call: take arguments as people give them, and word errors for a program."""

import os
from collections.abc import Mapping
from contextlib import ContextDecorator
from datetime import UTC, date, datetime
from typing import Any

from batonlog.domain.errors import BatonlogError
from batonlog.domain.periods import ChosenPeriod

When = str | date | None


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
    is_one = type(values) not in (list, tuple) and isinstance(values, str | os.PathLike | Mapping)
    return [values] if is_one else list(values)


def period_of(since: When, until: When) -> ChosenPeriod | None:
    first, last = (when.isoformat() if isinstance(when, date) else when for when in (since, until))
    return ChosenPeriod.of(first, last, datetime.now(UTC))
