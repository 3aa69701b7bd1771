"""The version of a tree's files that is on disk."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from batonlog.app.importing.trees import Tree, planning_folder
from batonlog.app.importing.versions import TreeReader, TreeVersion
from batonlog.domain.errors import BadInput
from batonlog.formats import planning, text
from batonlog.project.locating import STORE_FOLDER
from batonlog.projections.import_outcome import FileOutcome, failed_file, skipped_file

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
    """Each candidate at or under a name, with its bytes or with the reason why it was not read."""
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
