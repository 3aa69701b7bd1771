"""From a tree's files to the facts that they state. Nothing here touches the store."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from batonlog.app.importing.trees import Tree, home_of, is_planning, planning_folder
from batonlog.domain.errors import BadInput
from batonlog.domain.events import FileImported
from batonlog.domain.wording import SortKey, natural_order
from batonlog.formats import planning, task_lists, text
from batonlog.formats.checkpoints import read_checkpoint
from batonlog.formats.checkpoints.recognition import is_backup
from batonlog.formats.folder_names import FolderNames
from batonlog.formats.reading import Reading
from batonlog.formats.text import Decoded, decode
from batonlog.project.locating import STORE_FOLDER
from batonlog.projections.import_outcome import FileOutcome, failed_file, skipped_file


@dataclass(frozen=True)
class FileVersion:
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

    @property
    def identity(self) -> str:
        return self.reading.identity

    @cached_property
    def sha256(self) -> str:
        return sha256(self.data).hexdigest()

    @cached_property
    def read_as(self) -> str | None:
        if not self.reading.format.startswith("planning"):
            return None
        stated = [
            (fact.task, fact.occurred_at, fact.event.model_dump_json(exclude_defaults=True))
            for fact in self.reading.facts
        ]
        return sha256(ascii(stated).encode()).hexdigest()[:16]

    def is_recorded_as(self, imported: FileImported) -> bool:
        return (imported.path, imported.sha256) == (self.path, self.sha256)


@dataclass
class TreeVersion:
    """A tree on disk or in one commit. Its files are in the order in which they should be recorded."""

    tree: Tree
    has: Callable[[str], bool]
    """Whether a file existed then."""
    planning: list[list[FileVersion]] = field(default_factory=list)
    """A list for each `.planning` folder."""
    checkpoints: list[FileVersion] = field(default_factory=list)
    unread: list[FileOutcome] = field(default_factory=list)
    """The chosen files that were skipped, or could not be read."""

    @property
    def files(self) -> list[FileVersion]:
        return [*(file for folder in self.planning for file in folder), *self.checkpoints]


class TreeReader:
    """Remembers what it has decoded, since one commit's files are mostly those of the last."""

    def __init__(self, tree: Tree, names: Mapping[str, FolderNames] | None = None) -> None:
        """`names` are those that the log has for the folders of each `.planning`."""
        self.tree = tree
        self._names = defaultdict(FolderNames, names or {})
        self._decoded: dict[bytes, Decoded] = {}
        self._texts: dict[bytes, str] = {}

    def read(
        self, files: Mapping[str, bytes], chosen: Collection[str], has: Callable[[str], bool], commit: str | None = None
    ) -> TreeVersion:
        """The files that are not `chosen` are only neighbours, so nothing is reported of them."""
        by_folder: dict[str, dict[str, str]] = defaultdict(dict)
        checkpoints: list[Reading | FileOutcome] = []
        for name, data in files.items():
            try:
                text = self._text(name, data)
                if is_planning(name) or (name in chosen and planning.looks_like_summary(text)):
                    by_folder[home_of(name)][name] = text
                elif name in chosen:
                    checkpoints.append(_read_checkpoint(name, text, is_named=name in self.tree.places))
            except BadInput as error:
                checkpoints.append(failed_file(name, error))
        folders = [list(_read_planning(texts, chosen, self._names[home])) for home, texts in by_folder.items()]

        def versions(results: list[Reading | FileOutcome]) -> list[FileVersion]:
            return [
                FileVersion(each, files[each.path], self._decoded[files[each.path]], each.path in chosen, commit)
                for each in results
                if isinstance(each, Reading)
            ]

        results = (each for group in (checkpoints, *folders) for each in group)
        return TreeVersion(
            self.tree,
            has,
            planning=list(filter(None, map(versions, folders))),
            checkpoints=sorted(versions(checkpoints), key=_checkpoint_order),
            unread=[each for each in results if isinstance(each, FileOutcome) and each.path in chosen],
        )

    def _text(self, name: str, data: bytes) -> str:
        if data not in self._texts:
            self._decoded[data] = decode(data, place=name)
            self._texts[data] = self._decoded[data].text
        return self._texts[data]


def _read_checkpoint(name: str, text: str, *, is_named: bool) -> Reading | FileOutcome:
    """Raises BadInput for a broken checkpoint. Any other file is an error only if the user asked for it by name."""
    if is_backup(name):
        return skipped_file(name, "is the backup of a corrupt checkpoint")
    is_json = name.lower().endswith(".json") or text.lstrip().startswith(("{", "```", "/"))
    try:
        reading = read_checkpoint(name, text) if is_json else None
    except BadInput as error:
        if is_named or "checkpoint" in posixpath.basename(name).lower() or '"agent' in text:
            raise
        return FileOutcome(name, "skipped", f"{error.place or name}: is no checkpoint, and {error.cause}")
    if reading is None and is_named:
        hint = "a test report goes to `batonlog gate record --from`"
        raise BadInput(
            "is no checkpoint, planning file, transcript or bundle",
            place=name,
            hint=hint,
            in_python="a test report goes to `task.gate(name, reports=…)`",
        )
    return reading or skipped_file(name, "is JSON, but no checkpoint")


def _read_planning(
    texts: Mapping[str, str], chosen: Collection[str], names: FolderNames
) -> Iterator[Reading | FileOutcome]:
    of_gsd = {name: text for name, text in texts.items() if not task_lists.locate(name)}
    for result in (*planning.read_tree(of_gsd, chosen, names), *task_lists.read_lists(texts, chosen, names)):
        if isinstance(result, BadInput):
            name = max((name for name in texts if (result.place or "").startswith(name)), key=len, default="")
            yield failed_file(name, result)
        else:
            yield result if result.facts else skipped_file(result.path, "; ".join(result.warnings))


def _checkpoint_order(file: FileVersion) -> tuple[bool, SortKey, str, SortKey]:
    """By phase and agent, and files about one task by their own times. A consolidation follows its agents."""
    reading = file.reading
    stated_time = (reading.facts[-1].occurred_at or "") if reading.facts else ""
    phase_and_agent = file.identity.partition(":")[2]
    return reading.task is None, natural_order(phase_and_agent), stated_time, natural_order(file.path)


_NEVER_ENTERED = (".git", STORE_FOLDER, "node_modules")


def read_disk(reader: TreeReader, instead: Mapping[str, bytes] | None = None) -> TreeVersion:
    """`instead` gives the bytes of some files, whatever the disk has."""
    tree = reader.tree
    found: dict[str, bytes | FileOutcome] = {}
    for place in dict.fromkeys([*tree.surroundings(), *tree.places]):
        found.update(_walk(tree, place))
    found.update(instead or {})
    files = {name: each for name, each in found.items() if isinstance(each, bytes)}
    version = reader.read(files, set(filter(tree.is_chosen, files)), tree.has)
    version.unread += [each for name, each in found.items() if isinstance(each, FileOutcome) and tree.is_chosen(name)]
    return version


def _walk(tree: Tree, name: str) -> Iterator[tuple[str, bytes | FileOutcome]]:
    """Each candidate at or under a name, with its bytes or with why they cannot be had."""
    if not tree.has(name):
        return
    path = tree.top / name
    is_folder = os.path.isdir(path)
    if not (is_folder or tree.is_candidate(name)):
        if planning_folder(name) and (ending := planning.near_miss(name)):
            yield name, skipped_file(_printable(name), f"its name does not end in {ending}")
    elif reason := _reason_to_skip(tree, name, is_folder=is_folder):
        if is_folder and tree.holds_only_lists(name):
            return
        yield name, (failed_file if name in tree.places else skipped_file)(_printable(name), reason)
    elif is_folder:
        yield from _walk_folder(tree, name)
    else:
        try:
            yield name, text.read_bytes(path, place=name)
        except BadInput as error:
            yield name, failed_file(name, error)


def _walk_folder(tree: Tree, name: str) -> Iterator[tuple[str, bytes | FileOutcome]]:
    try:
        members = set(os.listdir(tree.top / name))
    except OSError as error:
        yield name, failed_file(name, f"cannot be read ({error.strerror})")
        return
    for member in sorted(members.difference(_NEVER_ENTERED)):
        yield from _walk(tree, member if name == "." else f"{name}/{member}")


def _reason_to_skip(tree: Tree, name: str, *, is_folder: bool) -> str | None:
    path = tree.top / name
    if name != _printable(name):
        return "its name is not valid UTF-8; rename it"
    if path.is_symlink():
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(tree.top)):
            return "is a link that leads outside the project; name its target to import that"
        if is_folder and name not in tree.surroundings():
            return "is a link to a folder, which is not followed"
    return None if is_folder or os.path.isfile(path) else "is not a regular file"


def _printable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()
