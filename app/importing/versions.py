"""From a tree's files to the facts that they state. Nothing here touches the store."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256

from batonlog.app.importing.trees import Tree, home_of, is_planning
from batonlog.domain.errors import BadInput
from batonlog.domain.events import FileImported
from batonlog.domain.wording import SortKey, natural_order
from batonlog.formats import planning, task_lists
from batonlog.formats.checkpoints import read_checkpoint
from batonlog.formats.checkpoints.recognition import is_backup
from batonlog.formats.folder_names import FolderNames
from batonlog.formats.reading import Reading
from batonlog.formats.text import Decoded, decode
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
        """A hash of a GSD file's facts, which shows when the same bytes come to be read differently."""
        if not self.reading.is_from_gsd:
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

    def __init__(self, tree: Tree, names: Mapping[str, FolderNames]) -> None:
        """`names` are those that the log has for the folders of each `.planning`."""
        self.tree = tree
        self._names = defaultdict(FolderNames, names)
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
        return skipped_file(name, "is the backup of a corrupt checkpoint file")
    is_json = name.lower().endswith(".json") or text.lstrip().startswith(("{", "```", "/"))
    try:
        reading = read_checkpoint(name, text) if is_json else None
    except BadInput as error:
        if is_named or "checkpoint" in posixpath.basename(name).lower() or '"agent' in text:
            raise
        return FileOutcome(name, "skipped", f"{error.place or name}: is no checkpoint file, and {error.cause}")
    if reading is None and is_named:
        hint = "a test report goes to `batonlog gate record --from`"
        raise BadInput(
            "is no checkpoint file, planning file, transcript or bundle",
            place=name,
            hint=hint,
            in_python="a test report goes to `task.gate(name, reports=…)`",
        )
    return reading or skipped_file(name, "is JSON, but no checkpoint file")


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
