"""What the analytics need of a log. The store does not know this layer, so `app` joins the two."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from batonlog.domain.history import History
from batonlog.domain.state import Run


class Mark(NamedTuple):
    position: int
    leaf: str
    clock: int
    """The highest up to there."""


class Source(Protocol):
    edition: str
    """Changes whenever the same events might fold differently."""

    def head(self) -> int: ...

    def mark(self, position: int) -> Mark | None:
        """None if the log has no such position."""

    def lines(self, after: int, upto: int) -> Iterator[bytes]:
        """NDJSON of `position`, `header` and `body`, in the current schema and with erased bodies masked."""

    def advance(self, done: int, total: int) -> None:
        """Is told how many steps of making the views are done, once the lines are read."""

    def history(self, run: str, at: int) -> History: ...

    def states(self) -> AbstractContextManager[tuple[int, Callable[[str], Run]]]:
        """The last position, and each run as it stands there."""
