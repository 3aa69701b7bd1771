"""An event before and after it is recorded."""

from typing import Generic, NamedTuple, TypeVar

from batonlog.domain.events import Event

E_co = TypeVar("E_co", bound=Event, covariant=True)


class Fact(NamedTuple):
    """An event that a rule decided or a file stated, ready to be recorded in a run."""

    event: Event
    task: str | None = None
    occurred_at: str | None = None


class Entry(NamedTuple, Generic[E_co]):
    """An event as the log holds it. Only `position` differs between stores."""

    position: int
    id: str
    run: str
    task: str | None
    actor: str
    origin: str
    clock: int
    recorded_at: str
    occurred_at: str | None
    key: str | None
    """The hash of its idempotency key."""
    request: str | None
    """The hash of the command that used the key, to tell a repeat from a clash."""
    source: str | None
    """The imported file that it was drawn from; None for a live event."""
    event: E_co

    @property
    def order(self) -> tuple[int, str, str]:
        """Where it comes in a fold, which is the same in every store."""
        return self.clock, self.origin, self.id
