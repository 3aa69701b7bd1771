"""Reading the files of a tree as they stood at one time. Nothing here touches the store."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256

from batonlog.app.importing.outcome import FileOutcome
from batonlog.app.importing.trees import Tree, planning_folder
from batonlog.domain.errors import BadInput
from batonlog.domain.naming import SortKey, natural_order
from batonlog.formats import planning
from batonlog.formats.checkpoints import read_checkpoint
from batonlog.formats.checkpoints.recognition import is_backup, progress_name, qa_name
from batonlog.formats.reading import Reading
from batonlog.formats.text import Decoded, decode


@dataclass(frozen=True)
class Version:
    """One file's bytes, and what they state."""

    reading: Reading
    data: bytes
    decoded: Decoded
    is_chosen: bool = True
    """False for a neighbour, which is read because a chosen plan can change what it states."""
    git_commit: str | None = None

    @property
    def path(self) -> str:
        return self.reading.path

    @cached_property
    def sha256(self) -> str:
        return sha256(self.data).hexdigest()


@dataclass
class Snapshot:
    """A tree on disk or in one commit. Its versions are in the order in which they should be recorded."""

    tree: Tree
    has: Callable[[str], bool]
    """Whether a file existed then."""
    planning: list[list[Version]] = field(default_factory=list)
    """A list for each `.planning` folder."""
    checkpoints: list[Version] = field(default_factory=list)
    unread: list[FileOutcome] = field(default_factory=list)

    @property
    def versions(self) -> list[Version]:
        return [*(version for versions in self.planning for version in versions), *self.checkpoints]


class SnapshotReader:
    """Remembers what it has decoded, since one commit's files are mostly those of the last."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._decoded: dict[bytes, Decoded] = {}
        self._texts: dict[bytes, str] = {}

    def read(
        self, files: Mapping[str, bytes], chosen: Collection[str], has: Callable[[str], bool], commit: str | None = None
    ) -> Snapshot:
        snapshot = Snapshot(self._tree, has)
        by_folder: dict[str, dict[str, str]] = defaultdict(dict)

        def add(reading: Reading) -> Version:
            data = files[reading.path]
            return Version(reading, data, self._decoded[data], reading.path in chosen, commit)

        for name, data in files.items():
            try:
                text = self._text(name, data)
                if planning.wanted(name) or (name in chosen and planning.looks_like_summary(text)):
                    by_folder[planning_folder(name) or ".planning"][name] = text
                elif name in chosen:
                    found = self._checkpoint(name, text)
                    snapshot.checkpoints += [add(found)] if isinstance(found, Reading) else []
                    snapshot.unread += [found] if isinstance(found, FileOutcome) else []
            except BadInput as error:
                snapshot.unread += [FileOutcome.of_error(name, error)] if name in chosen else []
        for texts in by_folder.values():
            if versions := [add(reading) for reading in _planning(texts, chosen, snapshot.unread)]:
                snapshot.planning.append(versions)
        snapshot.checkpoints.sort(key=_checkpoint_order)
        return snapshot

    def _text(self, name: str, data: bytes) -> str:
        if data not in self._texts:
            self._decoded[data] = decode(data, place=name)
            self._texts[data] = self._decoded[data].text
        return self._texts[data]

    def _checkpoint(self, name: str, text: str) -> Reading | FileOutcome:
        """A file that is not ours to read is an error only if the user asked for it by name."""
        is_named = name in self._tree.places
        if is_backup(name):
            return FileOutcome(name, "skipped", f"{name}: is the backup of a corrupt checkpoint")
        is_expected = is_named or any(qa_name(name)) or any(progress_name(name)) or "checkpoint" in _own_name(name)
        try:
            is_json = name.lower().endswith(".json") or text.lstrip().startswith(("{", "```", "/"))
            reading = read_checkpoint(name, text) if is_json else None
        except BadInput as error:
            if is_expected or '"agent' in text:
                raise
            return FileOutcome(name, "skipped", f"{error.place or name}: is no checkpoint, and {error.cause}")
        if reading is None and is_named:
            hint = "a test report goes to `batonlog gate record --from`"
            raise BadInput("is no checkpoint, planning file or bundle", place=name, hint=hint)
        return reading or FileOutcome(name, "skipped", f"{name}: is JSON, but no checkpoint")


def _planning(texts: Mapping[str, str], chosen: Collection[str], unread: list[FileOutcome]) -> Iterator[Reading]:
    for result in planning.read_tree(texts, near=chosen):
        if isinstance(result, BadInput):
            name = max((name for name in texts if (result.place or "").startswith(name)), key=len, default="")
            unread += [FileOutcome.of_error(name, result)] if name in chosen else []
        elif result.facts:
            yield result
        elif result.path in chosen:
            unread.append(FileOutcome(result.path, "skipped", f"{result.path}: {'; '.join(result.warnings)}"))


def _checkpoint_order(version: Version) -> tuple[bool, SortKey, str, SortKey]:
    """By phase and agent, and files about one task by their own times. A consolidation follows its agents."""
    reading = version.reading
    stated_time = (reading.facts[-1].occurred_at or "") if reading.facts else ""
    subject = reading.identity.partition(":")[2]
    return reading.task is None, natural_order(subject), stated_time, natural_order(reading.path)


def _own_name(name: str) -> str:
    return posixpath.basename(name).lower()
