"""What the paths of a tree say: which files count, their folders and phases, and which task each is about."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256

from batonlog.domain import limits
from batonlog.domain.wording import SortKey, natural_order, plain_phase

KINDS = ("plan", "summary", "verification", "handoff")
_NAME = re.compile(r"(?:(.+)-)?(PLAN|SUMMARY|VERIFICATION)\.md", re.DOTALL)
_NUMBERED_NAME = re.compile(r"(?:\d[\d.]*-)?(PLAN|SUMMARY)-(?:\d{1,3}|[A-Z])(?:-[a-z][a-z\d-]*)?\.md")
_NEAR_NAME = re.compile(r"(?:.*[\W_])?(plan|summary|verification)(?:[_-]v?\d{1,3})?\.md", re.IGNORECASE)
_HANDOFFS = ("HANDOFF.json", ".continue-here.md")
_NUMBER = r"\d{1,4}[a-z]?(?:\.\d+[a-z]?)*(?![^\W_])"
_PHASE = re.compile(
    rf"(?!\d{{4}}-\d\d-\d\d)(?:phase[\s_-]*|(?-i:[A-Z][A-Z0-9]{{1,9}})(?:\.\d+)?-)?({_NUMBER}(?:-(?:{_NUMBER}|(?-i:[A-Z]))$)?)",
    re.I,
)
_LEADING_NUMBER = re.compile(rf"{_NUMBER}(?:-{_NUMBER})*", re.IGNORECASE)


def wanted(path: str) -> bool:
    """Whether a path from the project root names a plan, a summary, a verification or a handoff."""
    name = posixpath.basename(path)
    return bool(name in _HANDOFFS or _NAME.fullmatch(name) or _NUMBERED_NAME.fullmatch(name)) and not _is_aside(path)


def near_miss(path: str) -> str | None:
    """The ending that a file would need to be read, if its name comes close: `-SUMMARY.md` for `fix_summary.md`."""
    found = _NEAR_NAME.fullmatch(posixpath.basename(path))
    return f"-{found[1].upper()}.md" if found and not wanted(path) and not _is_aside(path) else None


def phase_in(name: str) -> str | None:
    """`08.1-repairs`, `phase08.1_repairs` and `APP-08.1-repairs` are all of phase 8.1."""
    return plain_phase(found[1])[:40] if (found := _PHASE.match(name)) else None


def leading_number(stem: str) -> str:
    """`04-02-ranking`, `04-P02` and `04-PLAN-02` all give `4-2`."""
    found = _LEADING_NUMBER.match(_bare(stem))
    return plain_phase(found[0]).lower() if found else ""


def _bare(stem: str) -> str:
    return re.sub(r"\b(?:(?:PLAN-|SUMMARY-)(?=\d|[A-Z]\b)|P(?=\d))", "", stem)


@dataclass(frozen=True)
class PlanningFile:
    path: str
    name: str
    kind: str
    stem: str

    @classmethod
    def at(cls, path: str) -> "PlanningFile":
        """A file of any other name is taken for a summary."""
        name = posixpath.basename(path)
        if found := _NAME.fullmatch(name):
            return cls(path, name, found[2].lower(), found[1] or "")
        if found := _NUMBERED_NAME.fullmatch(name):
            return cls(path, name, found[1].lower(), name.removesuffix(".md"))
        return cls(path, name, "handoff" if name in _HANDOFFS else "summary", name.removesuffix(".md"))


@dataclass
class Folder:
    path: str
    name: str
    """Its own name, with `~2` if it is the tree's second folder of that name."""
    files: list[PlanningFile]
    copies: dict[str, str] = field(default_factory=dict)
    """Files that archiving left in two places: from the path that is passed over to the one that is read."""

    @cached_property
    def phase(self) -> str | None:
        parts = _inside_tree(self.path)
        if "quick" in parts or ("milestones" in parts and any(part.endswith("-quick") for part in parts[:-1])):
            return "quick"
        named = next((part for part in reversed(parts) if phase_in(part)), "")
        # With its milestone in front, phase 2-1 has the folder `02-01-setup` and the plan `02-01-03-PLAN.md`.
        if paired := re.search(r"\d+-\d\d(?=-)", named):
            phase = plain_phase(paired[0])
            if any(leading_number(file.stem).startswith(f"{phase}-") for file in self.files):
                return phase
        return phase_in(named)

    @cached_property
    def plan_of(self) -> dict[PlanningFile, PlanningFile]:
        """Each summary's plan: by stem, else by leading number, else when each is the only one left.

        A second summary of one plan, such as `04-02-FIX-SUMMARY.md`, does not complete the plan that is left.
        """
        pairs: dict[PlanningFile, PlanningFile] = {}
        rules: list[Callable[[str], str]] = [lambda stem: f"{stem}.", _bare, leading_number, lambda _: "any"]
        for rule in rules:
            groups: dict[str, list[PlanningFile]] = defaultdict(list)
            paired = {*pairs, *pairs.values()}
            taken = {number for file in paired if "-" in (number := leading_number(file.stem))}
            for file in self.of_kind("plan") + self.of_kind("summary"):
                is_second = rule is rules[-1] and file.kind == "summary" and leading_number(file.stem) in taken
                if file not in paired and not is_second and (key := rule(file.stem)):
                    groups[key].append(file)
            for group in groups.values():
                if [file.kind for file in group] == ["plan", "summary"]:
                    pairs[group[1]] = group[0]
        return pairs

    @property
    def paths(self) -> list[str]:
        return [*self.copies, *(file.path for file in self.files)]

    def of_kind(self, kind: str) -> list[PlanningFile]:
        return [file for file in self.files if file.kind == kind]

    def task(self, file: PlanningFile) -> str:
        """A task is named after its plan, so that it keeps its id when a summary joins it."""
        named = self.plan_of.get(file, file)
        is_ambiguous = named.stem in ("", "PLAN", "SUMMARY")
        return _valid_id(f"{self.name}/{named.name.removesuffix('.md') if is_ambiguous else named.stem}")

    def phase_of(self, file: PlanningFile, stated: str) -> str | None:
        """The folder decides, because renumbering a phase renames it and leaves the front matter behind."""
        return self.phase or phase_in(stated) or phase_in(file.stem.partition("-")[0]) or None

    def find(self, reference: str) -> str | None:
        """The one task here that `04-02`, `2`, `04-02-PLAN.md` or `plan 02` can mean."""
        words = re.sub(r"^plan[\s_-]+(?=\d)", "", reference.strip(), flags=re.IGNORECASE).split()
        name = posixpath.basename(words[0].rstrip(":,")) if words else ""
        named = _NAME.fullmatch(name.removesuffix(".md") + ".md")
        stem = (named[1] or "") if named else name
        number = leading_number(stem)
        rules: list[Callable[[PlanningFile], bool]] = [
            lambda file: bool(name) and plain_phase(file.stem) == plain_phase(stem),
            lambda file: bool(number) and leading_number(file.stem) == number,
            lambda file: number == plain_phase(stem) != "" and leading_number(file.stem).endswith(f"-{number}"),
        ]
        for rule in rules:
            if tasks := {self.task(file) for file in self.files if file.kind in ("plan", "summary") and rule(file)}:
                return tasks.pop() if len(tasks) == 1 else None
        return None


def folders(texts: Mapping[str, str]) -> list[Folder]:
    """The tree's folders in phase order, each under a name of its own.

    Of several folders with one name, the oldest keeps it and the others get `~2`, `~3`. Archived folders count as
    older, so that archiving renames nothing.
    """
    by_path: dict[str, list[PlanningFile]] = defaultdict(list)
    for path in sorted(texts, key=natural_order):
        by_path[_folder_of(path, texts)].append(PlanningFile.at(path))
    namesakes: dict[str, list[Folder]] = defaultdict(list)
    for path in sorted(by_path, key=lambda path: (not _is_archived(path), natural_order(path))):
        name, files = _own_name(path), by_path[path]
        earlier = namesakes[name]
        if earlier and _is_copy(earlier[-1], files, texts):
            _merge(earlier[-1], files)
        else:
            earlier.append(Folder(path, f"{name}~{len(earlier) + 1}" if earlier else name, files))
    return sorted((folder for group in namesakes.values() for folder in group), key=_order)


def _folder_of(path: str, paths: Container[str]) -> str:
    """GSD may keep a phase's plans and summaries in its `plans/`, and verify them from the folder above."""
    folder, name = posixpath.split(path)
    above, own = posixpath.split(folder)
    is_nested = own == "plans" and phase_in(posixpath.basename(above)) and posixpath.join(above, name) not in paths
    return above if is_nested else folder


def _order(folder: Folder) -> tuple[SortKey, SortKey]:
    return natural_order(folder.phase), natural_order(folder.name)


def _inside_tree(path: str) -> list[str]:
    return f"/{path}".rpartition("/.planning/")[2].split("/")


def _is_aside(path: str) -> bool:
    return not {"research", "codebase"}.isdisjoint(_inside_tree(path)[:-1])


def _is_archived(path: str) -> bool:
    return any(part == "milestones" or "archive" in part for part in _inside_tree(path))


def _own_name(path: str) -> str:
    """A subfolder of a phase, such as `fixes`, is known by both names."""
    parent, name = posixpath.split(path)
    parent = posixpath.basename(parent)
    return _valid_id(f"{parent}/{name}" if phase_in(parent) and not phase_in(name) else name or ".")


def _is_copy(archived: Folder, files: list[PlanningFile], texts: Mapping[str, str]) -> bool:
    kept = {file.name: texts[file.path] for file in archived.files}
    same = {file: kept[file.name] == texts[file.path] for file in files if file.name in kept}
    summaries_agree = all(is_same for file, is_same in same.items() if file.kind == "summary")
    return _is_archived(archived.path) and any(same.values()) and summaries_agree


def _merge(archived: Folder, files: list[PlanningFile]) -> None:
    newer = {file.name: file for file in files}
    archived.copies |= {file.path: newer[file.name].path for file in archived.files if file.name in newer}
    kept = [file for file in archived.files if file.name not in newer]
    archived.files = sorted(kept + files, key=lambda file: natural_order(file.name))


def _valid_id(name: str) -> str:
    """A name that cannot be an id as it is gets a hash, which keeps it apart from its like."""
    if name.isprintable() and name == name.strip() and len(name) <= limits.ID_LENGTH:
        return name
    printable = "".join(character for character in name if character.isprintable()).strip()
    return f"{printable[:200]}~{sha256(name.encode(errors='backslashreplace')).hexdigest()[:8]}"
