"""The account of an import: what became of each file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from batonlog.domain.errors import BadInput

Result = Literal["new", "changed", "moved", "deleted", "unchanged", "skipped", "error"]


@dataclass(frozen=True)
class FileOutcome:
    path: str
    result: Result
    reason: str | None = None
    """Why it was skipped or could not be read, beginning with the place."""
    format: str | None = None
    run: str | None = None
    task: str | None = None
    version: int | None = None
    git_commit: str | None = None
    recorded: int = 0
    """Events."""
    warnings: tuple[str, ...] = ()
    """What was repaired or left out."""
    moved_from: str | None = None

    def __str__(self) -> str:
        return f"{self.path} at {self.git_commit[:7]}" if self.git_commit else self.path


@dataclass(frozen=True)
class Imported:
    dry_run: bool
    recorded: int
    """Events. The numbers after `runs` are of files."""
    runs: list[str]
    new: int
    changed: int
    moved: int
    deleted: int
    unchanged: int
    skipped: int
    errors: int
    files: list[FileOutcome]
    """In the order of recording. A file of which git had several versions is here once for each."""
    commits: int = 0
    """How many were newly matched to a task."""


def skipped_file(path: str, cause: str) -> FileOutcome:
    return FileOutcome(path, "skipped", f"{path}: {cause}")


def failed_file(path: str, cause: str | BadInput) -> FileOutcome:
    names_the_place = isinstance(cause, BadInput) and cause.place
    return FileOutcome(path, "error", str(cause) if names_the_place else f"{path}: {cause}")


def account(files: list[FileOutcome], *, dry_run: bool, more_events: int = 0, commits: int = 0) -> Imported:
    runs = list(dict.fromkeys(file.run for file in files if file.run))
    numbers = {result: sum(file.result == result for file in files) for result in get_args(Result)}
    recorded = more_events + sum(file.recorded for file in files)
    return Imported(dry_run, recorded, runs, errors=numbers.pop("error"), **numbers, files=files, commits=commits)


def remarks(files: list[FileOutcome]) -> Iterator[str]:
    yield from (f"Warning: {file}: {warning}" for file in files for warning in file.warnings)
    yield from (f"Skipped: {file.reason}" for file in files if file.result == "skipped")
    yield from (f"Error: {file.reason}" for file in files if file.result == "error")
