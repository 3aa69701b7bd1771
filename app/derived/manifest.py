"""What the last refresh left on disk. It only saves time: without it, the log is asked instead."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from batonlog.app.derived.tree import replace_file
from batonlog.app.project import Project
from batonlog.projections.checkpoints.files import Subject
from batonlog.store.store import Store

Origin = Literal["written", "imported", "adapted"]
"""Who made a file's bytes. The log holds an `adapted` one only repaired, re-encoded or masked."""


class Known(NamedTuple):
    digest: str
    origin: Origin
    subject: Subject


class Ties(NamedTuple):
    """What else showed a task, so that those files are refreshed when it leaves them."""

    phase: str
    rivals: list[str]
    needs: list[str]


@dataclass
class Manifest:
    position: int = 0
    shown: dict[str, str] = field(default_factory=dict)
    """By folder, its run."""
    files: dict[str, Known] = field(default_factory=dict)
    ties: dict[str, Ties] = field(default_factory=dict)
    """By task, for the run in `progress/`."""

    @classmethod
    def load(cls, project: Project, store: Store) -> "Manifest | None":
        """None if it is missing or damaged, or is of another log, as after a store is restored from a backup."""
        try:
            leaf, position, shown, files, ties = json.loads(path_of(project).read_bytes())
            if leaf != _leaf(store, position):
                return None
            known = {path: Known(digest, origin, Subject(*about)) for path, (digest, origin, about) in files.items()}
            return cls(position, dict(shown), known, {task: Ties(*each) for task, each in ties.items()})
        except (OSError, ValueError, TypeError, AttributeError):
            return None

    def save(self, project: Project, store: Store) -> None:
        fields = [_leaf(store, self.position), self.position, self.shown, self.files, self.ties]
        with suppress(OSError):
            replace_file(path_of(project), json.dumps(fields).encode())


def path_of(project: Project) -> Path:
    return project.cache / "derived.json"


def _leaf(store: Store, position: int) -> str | None:
    return next((leaf.hex() for _, leaf in store.leaves(position - 1, position)), None)
