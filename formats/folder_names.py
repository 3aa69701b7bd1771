"""Unique names for folders that are called the same, such as `01-setup` and `01-setup~2` in two milestones.

Task ids are made from these, so a folder keeps its name when it is archived, or when the others move or go.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from typing import NamedTuple

from batonlog.domain.milestones import is_archived, workstream_of


class _Sighting(NamedTuple):
    path: str
    texts: frozenset[str]


class FolderNames:
    """Remembers each name that it has given, or is told of."""

    def __init__(self) -> None:
        self._seen: dict[str, dict[str, _Sighting]] = defaultdict(dict)
        """By the name that they share, and then by their own."""

    def note(self, name: str, path: str, texts: Iterable[str]) -> None:
        shared, _, number = name.rpartition("~")
        self._seen[shared if number.isdigit() and len(number) < 8 else name][name] = _Sighting(path, frozenset(texts))

    def give(self, shared: str, folders: Mapping[str, Collection[str]]) -> dict[str, str]:
        """By path, a name for each folder, whose files have these texts. New ones get `~2`, `~3` in the given order."""
        seen = self._seen[shared]
        claims = [(_claim(seen[name], path, folders), name, path) for path in folders for name in seen]
        names: dict[str, str] = {}
        for claim, name, path in sorted(claims, key=lambda each: each[0], reverse=True):
            if any(claim) and path not in names and name not in names.values():
                names[path] = name
        unused = (name for number in count(1) if (name := f"{shared}~{number}".removesuffix("~1")) not in seen)
        for path, texts in folders.items():
            names[path] = names.get(path) or next(unused)
            seen[names[path]] = _Sighting(path, frozenset(texts))
        return names


def _claim(earlier: _Sighting, path: str, folders: Mapping[str, Collection[str]]) -> tuple[int, bool, bool]:
    """How surely this folder is the earlier one. Shared files count most, as a new folder may reuse an old path."""
    was, now = workstream_of(f"{earlier.path}/"), workstream_of(f"{path}/")
    may_have_moved = earlier.path not in folders and (was == now or not (was and now))
    is_succeeded = is_archived(f"{earlier.path}/") and not is_archived(f"{path}/")
    return len(earlier.texts.intersection(folders[path])), earlier.path == path, may_have_moved and not is_succeeded
