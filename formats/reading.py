"""What a reader makes of one file."""

from dataclasses import dataclass

from batonlog.domain.events import Fact


@dataclass(frozen=True)
class Reading:
    """All that a file states, as the events that live commands would have recorded.

    Facts are complete, not a difference, and the same text always gives the same facts: the
    importer compares them with the file's earlier version.
    """

    path: str
    """From the project root, with forward slashes."""
    format: str
    identity: str
    """The same for every version of the file, wherever it is moved."""
    facts: tuple[Fact, ...]
    task: str | None = None
    """The task that the file is about, if there is one."""
    document: str | None = None
    """For a JSON checkpoint that needed repair, the strict JSON that it was read as."""
    warnings: tuple[str, ...] = ()
