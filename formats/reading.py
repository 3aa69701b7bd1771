"""What a reader makes of one file."""

from dataclasses import dataclass

from batonlog.domain.events import TASK_LIST, Fact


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

    @property
    def is_from_gsd(self) -> bool:
        return self.format.startswith("planning-")

    @property
    def is_checkpoint_file(self) -> bool:
        return not self.is_from_gsd and self.format != TASK_LIST
