"""From the paths that a user names to the trees that hold them, and the bytes of their files."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from batonlog.app.importing.outcome import FileOutcome
from batonlog.app.project import Project
from batonlog.domain.errors import BadInput
from batonlog.formats import planning, text

PLANNING = ".planning"
_ROOT_HANDOFF = ".continue-here.md"
USUAL_PLACES = (PLANNING, ".qa", "progress", _ROOT_HANDOFF)
_NEVER_ENTERED = (".git", ".batonlog", "node_modules")


@dataclass
class Tree:
    """The files under one project root. Every name is a path from `top`, with forward slashes."""

    top: Path
    root: str
    """The project that its runs belong to: `top`, unless that is a linked worktree or just where a loose file lay."""
    places: list[str] = field(default_factory=list)
    """The files and folders that were asked for, whether or not they still exist."""

    def is_chosen(self, name: str) -> bool:
        return any(place in (".", name) or name.startswith(f"{place}/") for place in self.places)

    def surroundings(self) -> list[str]:
        """A planning file is read with its whole tree, because its task depends on its neighbours."""
        return list(dict.fromkeys(planning_folder(place) or _folder_if_planning(place) for place in self.places))

    def is_candidate(self, name: str) -> bool:
        """Whether a file is worth opening: it was named, or its name is of a kind that we read."""
        if name in self.places or planning.wanted(name):
            return True
        return name.lower().endswith(".json") and not planning_folder(name) and self.is_chosen(name)

    def has(self, name: str) -> bool:
        return os.path.lexists(self.top / name)

    def read(self) -> tuple[dict[str, bytes], list[FileOutcome]]:
        """The candidates' bytes, and those of the chosen files that cannot be had."""
        files: dict[str, bytes] = {}
        passed_over: dict[str, FileOutcome] = {}
        for place in dict.fromkeys([*self.surroundings(), *self.places]):
            for name, found in self._walk(place):
                if isinstance(found, bytes):
                    files[name] = found
                elif self.is_chosen(name):
                    passed_over[name] = found
        return files, list(passed_over.values())

    def _walk(self, name: str) -> Iterator[tuple[str, bytes | FileOutcome]]:
        path = self.top / name
        is_folder = os.path.isdir(path)
        if not self.has(name):
            return
        if not (is_folder or self.is_candidate(name)):
            if planning_folder(name) and (ending := planning.near_miss(name)):
                yield name, FileOutcome(_shown(name), "skipped", f"{_shown(name)}: its name does not end in {ending}")
            return
        if reason := self._reason_to_skip(name, is_folder=is_folder):
            yield name, FileOutcome(_shown(name), "error" if name in self.places else "skipped", reason)
            return
        try:
            if not is_folder:
                yield name, text.read_bytes(path, place=name)
                return
            members = sorted(set(os.listdir(path)).difference(_NEVER_ENTERED))
        except BadInput as error:
            yield name, FileOutcome.of_error(name, error)
        except OSError as error:
            yield name, FileOutcome(name, "error", f"{name}: cannot be read ({error.strerror})")
        else:
            for member in members:
                yield from self._walk(member if name == "." else f"{name}/{member}")

    def _reason_to_skip(self, name: str, *, is_folder: bool) -> str | None:
        path = self.top / name
        if name != _shown(name):
            return f"{_shown(name)}: its name is not valid UTF-8; rename it"
        if path.is_symlink():
            if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.top)):
                return f"{name}: is a link that leads outside the project; name its target to import that"
            if is_folder and name not in self.surroundings():
                return f"{name}: is a link to a folder, which is not followed"
        return None if is_folder or os.path.isfile(path) else f"{name}: is not a regular file"


def trees_for(project: Project, paths: Sequence[str | os.PathLike[str]]) -> list[Tree]:
    """No path means the usual places of the project."""
    places = [place for path in paths for place in _places(Path(os.path.abspath(path)))]
    trees: dict[Path, Tree] = {}
    for place in places if paths else _usual_places(project):
        top, name = _locate(project, place)
        is_loose_file = name == place.name and name not in USUAL_PLACES and os.path.isfile(place)
        root = project.root if top == project.worktree or is_loose_file else _main_tree(top)
        trees.setdefault(top, Tree(top, root.as_posix())).places.append(name)
    return list(trees.values())


def planning_folder(name: str) -> str | None:
    """The `.planning` folder that a name is or lies in. A handoff at a project's root belongs to the one beside it."""
    above, found, _ = f"/{name}/".rpartition(f"/{PLANNING}/")
    if found:
        return f"{above}/{PLANNING}"[1:]
    folder, file = posixpath.split(name)
    return posixpath.join(folder, PLANNING) if file == _ROOT_HANDOFF else None


def _folder_if_planning(place: str) -> str:
    return (planning.wanted(place) and posixpath.dirname(place)) or place


def _usual_places(project: Project) -> list[Path]:
    here = Path.cwd().resolve()
    is_subproject = here != project.worktree and here.is_relative_to(project.worktree)
    nearby = [here / name for name in USUAL_PLACES if is_subproject and os.path.exists(here / name)]
    return [*(project.worktree / name for name in USUAL_PLACES), *nearby]


def _places(path: Path) -> list[Path]:
    """A project's folder stands for its usual places."""
    usual = [path / name for name in USUAL_PLACES]
    is_phase = os.path.isdir(path) and any(path.glob("*PLAN.md"))
    marks = [path / ".git", *(place for place in usual if not (is_phase and place.name == _ROOT_HANDOFF))]
    is_project = not planning_folder(path.as_posix()) and any(map(os.path.exists, marks))
    return usual if is_project else [path]


def _locate(project: Project, place: Path) -> tuple[Path, str]:
    """The project root that a place belongs to, and its name from there."""
    marked = [part for part in (place, *place.parents) if part.name in (PLANNING, ".qa")]
    marked += [part for part in (place, place.parent) if part.name in USUAL_PLACES]
    holder = marked[0].parent if marked else place.parent
    name = place.relative_to(holder)
    holder = Path(os.path.realpath(holder))
    for top in (project.worktree, project.root):
        if holder.is_relative_to(top) and (holder == top or not marked or _is_part_of(project, holder)):
            return top, (holder / name).relative_to(top).as_posix()
    if not marked and (holder / name).is_relative_to(project.worktree):
        return project.worktree, "."
    return holder, name.as_posix()


def _main_tree(top: Path) -> Path:
    is_linked_worktree = os.path.isfile(top / ".git")
    return Project.find(start=top).root if is_linked_worktree else top


def _is_part_of(project: Project, folder: Path) -> bool:
    """In git, a subfolder belongs to the project unless it is a repository of its own."""
    return project.in_git and not os.path.exists(folder / ".git")


def _shown(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()
