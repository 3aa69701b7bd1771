"""Finding the project and its store. Hooks do this on every tool call, so it runs no git and needs only `os`."""

import os
import sys
from os.path import dirname, isdir, isfile, join, realpath

from batonlog.domain.errors import StoreError

STORE_FOLDER = ".batonlog"
INBOX = "inbox"
STRANDED_STORE = join(".batonlog-stranded", "store")
"""In a linked worktree, for what is recorded while it cannot reach its repository."""
_URL_SCHEMES = ("postgresql://", "postgres://")


class Location:
    """A `Project` in plain strings, since importing `pathlib` and `typing` takes longer than the rest of a hook."""

    def __init__(self, root: str, worktree: str, in_git: bool, folder: str, tree: str = "main") -> None:
        self.root, self.worktree, self.in_git, self.folder, self.tree = root, worktree, in_git, folder, tree
        self.url: str | None = None
        self.is_named = False


def locate(store: str | os.PathLike[str] | None = None, start: str | os.PathLike[str] | None = None) -> Location:
    """`store` or BATONLOG_STORE; else the nearest .batonlog/; else git's common folder; else a new .batonlog/."""
    here = _working_folder(start)
    chosen = os.fspath(store) if store else os.environ.get("BATONLOG_STORE", "")
    location = _usual_location(here)
    location.is_named = bool(chosen)
    if not (chosen or location.in_git or isdir(location.folder)) and (top := _stranded_top(here)):
        return Location(top, top, False, join(top, STRANDED_STORE), "stranded")
    if chosen.startswith(_URL_SCHEMES):
        location.url, location.folder = chosen, join(location.folder, _local_folder_of(chosen))
    elif "://" in chosen or "password=" in chosen or chosen.startswith(("postgresql:", "postgres:")):
        # It is not quoted, since it may hold a password.
        raise StoreError("the store is neither a folder nor a URL that begins postgresql://")
    elif chosen:
        location.folder = os.path.abspath(join(here, os.path.expanduser(chosen)))
    return location


def name_in(path: str | os.PathLike[str], *trees: str | os.PathLike[str]) -> str:
    """A path from the first of the trees that holds it, or else in full; with forward slashes."""
    spelled = _as_this_system_spells(os.fspath(path).replace("\\", "/"))
    if spelled[1:3] == ":/" and os.name != "nt":
        return spelled
    absolute = os.path.abspath(spelled)
    for candidate in (absolute, join(realpath(dirname(absolute)), os.path.basename(absolute))):
        for tree in trees:
            if os.path.normcase(join(candidate, "")).startswith(os.path.normcase(join(tree, ""))):
                return os.path.relpath(candidate, tree).replace(os.sep, "/")
    return absolute.replace(os.sep, "/")


def trees_of(root: str) -> list[str]:
    """The project's folder in the main tree and in each linked worktree that git lists; a nested one comes first."""
    trees = [root]
    for top in _upwards(root):
        if common := common_folder(top):
            trees += (os.path.normpath(join(tree, os.path.relpath(root, top))) for tree in _linked_trees(common))
            break
    return sorted(trees, key=len, reverse=True)


def _linked_trees(common: str) -> list[str]:
    """What `git worktree list` says after its first line."""
    listing = join(common, "worktrees")
    try:
        links = [join(listing, name, "gitdir") for name in os.listdir(listing)]
        return [dirname(realpath(join(dirname(link), _text_of(link).strip()))) for link in links if isfile(link)]
    except (OSError, ValueError):
        return []


def _as_this_system_spells(path: str) -> str:
    """Git Bash writes `C:/x` as `/c/x`, which Windows would take for a folder `c` on the current drive."""
    is_git_bash = sys.platform == "win32" and path[:3:2] == "//" and path[1].isascii() and path[1].isalpha()
    return f"{path[1].upper()}:{path[2:]}" if is_git_bash else path


def _local_folder_of(url: str) -> str:
    """The folder for this machine's files of a shared store: one for each database, whoever logs in to it."""
    import re
    from hashlib import sha256

    without_login = re.sub(r"^[^/]*//[^@/]*@|(?<=[?&])(?:ssl)?password=[^&]*", "", url)
    return f"postgresql-{sha256(os.fsencode(without_login)).hexdigest()[:12]}"


def _usual_location(here: str) -> Location:
    folders = _upwards(here)
    for depth, worktree in enumerate(folders):
        if common := common_folder(worktree):
            main = _main_tree(worktree, common)
            is_linked = isfile(join(worktree, ".git")) and realpath(_git_folder(worktree)) != common
            tree = "main" if not is_linked else "bare" if main == worktree else "linked"
            for own in folders[: depth + 1]:
                root = os.path.normpath(join(main, os.path.relpath(own, worktree)))
                # The main tree's comes first, since it outlives a linked worktree.
                for folder in (join(root, STORE_FOLDER), join(own, STORE_FOLDER)):
                    if isdir(folder):
                        return Location(root, own, True, folder, tree)
            return Location(main, worktree, True, join(common, "batonlog"), tree)
    root = next((folder for folder in _within_reach(folders) if isdir(join(folder, STORE_FOLDER))), here)
    return Location(root, root, False, join(root, STORE_FOLDER))


def _stranded_top(here: str) -> str | None:
    """The top of the linked worktree that holds this folder, for when that worktree cannot reach its repository."""
    for folder in _upwards(here):
        try:
            if isfile(join(folder, ".git")) and "/worktrees/" in _git_folder(folder).replace("\\", "/"):
                return folder
        except (OSError, ValueError):
            continue
    return None


def _working_folder(start: str | os.PathLike[str] | None) -> str:
    try:
        return realpath(start or os.getcwd())
    except OSError:
        raise StoreError("the working folder no longer exists", hint="change to the project's folder") from None


def _upwards(here: str) -> list[str]:
    folders = [here]
    while (parent := dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _within_reach(folders: list[str]) -> list[str]:
    """Outside git, a project does not reach up into the home folder, or into a folder that all users share."""
    home = realpath(os.path.expanduser("~"))
    for depth, folder in enumerate(folders[1:], 1):
        if folder in (home, folders[-1]) or (isdir(folder) and os.stat(folder).st_mode & 0o1000):
            return folders[:depth]
    return folders


def common_folder(tree: str) -> str | None:
    """What `git rev-parse --git-common-dir` says, if `tree` is the top of a working tree."""
    try:
        git = _git_folder(tree)
        if not os.path.lexists(join(git, "HEAD")):
            return None
        link = join(git, "commondir")
        return realpath(join(git, _text_of(link).strip()) if isfile(link) else git)
    except (OSError, ValueError):
        return None


def _git_folder(tree: str) -> str:
    """In a linked worktree or a submodule, `.git` is a file that names it."""
    git = join(tree, ".git")
    return join(tree, _text_of(git).removeprefix("gitdir:").strip()) if isfile(git) else git


def _main_tree(worktree: str, common: str) -> str:
    """The repository's main working tree, or else this one, as when the repository is bare."""
    try:
        if realpath(_git_folder(worktree)) == common:
            return worktree
        if os.path.basename(common) == ".git":
            return dirname(common)
        for line in _text_of(join(common, "config")).splitlines():  # A submodule's is named by core.worktree.
            key, _, value = line.partition("=")
            if key.strip() == "worktree" and isdir(main := realpath(join(common, value.strip().strip('"')))):
                return main
    except (OSError, ValueError):
        pass
    return worktree


def _text_of(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())
