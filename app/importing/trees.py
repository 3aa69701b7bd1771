"""Grouping the paths that a user names into trees, one for each project that they lie in."""

import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from batonlog.formats import planning, task_lists
from batonlog.project.project import Project
from batonlog.projections.checkpoints.places import PROGRESS, QA

PLANNING = ".planning"
_ROOT_HANDOFF = ".continue-here.md"
_USUAL_PLACES = (PLANNING, QA, PROGRESS, _ROOT_HANDOFF)


@dataclass
class Tree:
    """The files to import from under one folder. Every name is a path from `top`, with forward slashes."""

    top: Path
    root: str
    """The project that its runs belong to: `top`, unless that is a linked worktree or just where a loose file lay."""
    is_foreign: bool
    """Whether it is another project's."""
    places: list[str] = field(default_factory=list)
    """The files and folders that were asked for, whether or not they still exist."""
    list_folders: set[str] = field(default_factory=set)
    """The places that are searched for task lists only, as a project's `specs/` may hold anything."""

    def is_chosen(self, name: str) -> bool:
        """Whether it was asked for, or lies in a folder that was."""
        return any(place in (".", name) or name.startswith(f"{place}/") for place in self.places)

    def surroundings(self) -> list[str]:
        """The places, widened: a planning file is read with its whole tree, as its task depends on its neighbours."""
        return list(dict.fromkeys(planning_folder(place) or _folder_if_planning(place) for place in self.places))

    def holds_only_lists(self, name: str) -> bool:
        places = [place for place in self.places if place in (".", name) or name.startswith(f"{place}/")]
        return bool(places) and self.list_folders.issuperset(places)

    def is_candidate(self, name: str) -> bool:
        """Whether a file is worth opening: it was named, or its name is of a kind that we read."""
        if self.holds_only_lists(name):
            return task_lists.locate(name) is not None
        if name in self.places or is_planning(name):
            return True
        return name.lower().endswith(".json") and not planning_folder(name) and self.is_chosen(name)

    def has(self, name: str) -> bool:
        return os.path.lexists(self.top / name)


class _Whereabouts(NamedTuple):
    top: Path
    name: str
    is_in_usual_place: bool
    """Whether it is or lies in a `.planning`, `.qa`, `progress` or folder of task lists, so that `top` is a project."""


def trees_for(project: Project, paths: Sequence[str | os.PathLike[str]]) -> list[Tree]:
    """No path means the usual places of the project."""
    places = [place for path in paths for place in _places(Path(os.path.abspath(path)))]
    named = {Path(os.path.abspath(path)) for path in paths}
    trees: dict[tuple[Path, bool], Tree] = {}
    for place in places if paths else _usual_places(project):
        top, name, is_in_usual_place = _locate(project, place)
        is_loose_file = name == place.name and not is_in_usual_place and os.path.isfile(place)
        root = project.root if top == project.worktree or is_loose_file else _main_tree(top)
        is_foreign = is_in_usual_place and root != project.root
        tree = trees.setdefault((top, is_foreign), Tree(top, root.as_posix(), is_foreign))
        tree.places.append(name)
        if _list_folder_at(place) and place not in named:
            tree.list_folders.add(name)
    return list(trees.values())


def planning_folder(name: str) -> str | None:
    """The `.planning` folder that a name is or lies in. A handoff at a project's root belongs to the one beside it."""
    above, found, _ = f"/{name}/".rpartition(f"/{PLANNING}/")
    if found:
        return f"{above}/{PLANNING}"[1:]
    folder, file = posixpath.split(name)
    return posixpath.join(folder, PLANNING) if file == _ROOT_HANDOFF else None


def is_planning(name: str) -> bool:
    """Whether it is a file of GSD's or a task list."""
    return planning.wanted(name) or task_lists.locate(name) is not None


def home_of(name: str) -> str:
    """The `.planning` folder whose run a file is recorded in. For a task list, that folder need not exist."""
    place = task_lists.locate(name)
    return planning_folder(name) or (place.project if place else "") + PLANNING


def _folder_if_planning(place: str) -> str:
    if found := task_lists.locate(place):
        return found.collection
    return (planning.wanted(place) and posixpath.dirname(place)) or place


def _usual_places(project: Project) -> list[Path]:
    """Where the project keeps files to import, and where the working folder does, if it is a subproject."""
    here = Path.cwd().resolve()
    is_subproject = here != project.worktree and here.is_relative_to(project.worktree)
    names = (*_USUAL_PLACES, *task_lists.FOLDERS)
    nearby = [here / name for name in names if is_subproject and os.path.exists(here / name)]
    return [*(project.worktree / name for name in names), *nearby]


def _places(path: Path) -> list[Path]:
    """A project's folder stands for its usual places. A phase's folder can hold a handoff too, but is no project."""
    usual = [path / name for name in _USUAL_PLACES]
    is_phase = os.path.isdir(path) and any(path.glob("*PLAN.md"))
    signs = [path / ".git", *(place for place in usual if not (is_phase and place.name == _ROOT_HANDOFF))]
    lists = [path / name for name in task_lists.FOLDERS]
    if path.name in (".kiro", ".specify", "openspec") and not any(map(os.path.exists, signs)):
        return [place for name in task_lists.FOLDERS if (place := path.parent / name).parent == path]
    has_lists = any(os.path.isdir(place) and any(place.glob("*/tasks.md")) for place in lists)
    is_project = not planning_folder(path.as_posix()) and (has_lists or any(map(os.path.exists, signs)))
    return [*usual, *lists] if is_project else [path]


def _list_folder_at(place: Path) -> str | None:
    return next((name for name in task_lists.FOLDERS if place.as_posix().endswith(f"/{name}")), None)


def _locate(project: Project, place: Path) -> _Whereabouts:
    """A place is named from this project's root, else from the root of the project it is in, else from its folder."""
    usual = _usual_place_around(place)
    holder = (usual or place).parent
    name = place.relative_to(holder)
    holder = Path(os.path.realpath(holder))
    for top in (project.worktree, project.root):
        if holder.is_relative_to(top) and (holder == top or not usual or _is_part_of(project, holder)):
            return _Whereabouts(top, (holder / name).relative_to(top).as_posix(), usual is not None)
    if not usual and (holder / name).is_relative_to(project.worktree):
        return _Whereabouts(project.worktree, ".", False)
    return _Whereabouts(holder, name.as_posix(), usual is not None)


def _usual_place_around(place: Path) -> Path | None:
    """Any folder can be called `progress`, so only the place itself and its own folder count as that."""
    at_any_depth = [part for part in (place, *place.parents) if part.name in (PLANNING, QA)]
    nearby = [part for part in (place, place.parent) if part.name in _USUAL_PLACES]
    above = place.parents[:4] if place.name == "tasks.md" or os.path.isfile(place / "tasks.md") else ()
    of_lists = [part.parent if "/" in name else part for part in (place, *above) if (name := _list_folder_at(part))]
    return next(iter(at_any_depth + nearby + of_lists), None)


def _main_tree(top: Path) -> Path:
    is_linked_worktree = os.path.isfile(top / ".git")
    return Project.find(start=top).root if is_linked_worktree else top


def _is_part_of(project: Project, folder: Path) -> bool:
    """In git, a subfolder belongs to the project unless it is a repository of its own."""
    return project.in_git and not os.path.exists(folder / ".git")
