"""What the paths of a tree say: which files count, their folders and phases, and which task each is about."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from itertools import pairwise

from batonlog.domain import limits
from batonlog.domain.milestones import workstream_of
from batonlog.domain.wording import SortKey, natural_order, plain_phase
from batonlog.formats.folder_names import FolderNames

OVERVIEWS = ("roadmap", "state", "requirements", "audit")
"""The kinds of file that speak of a whole milestone."""
KINDS = ("plan", "summary", "verification", "uat", "handoff", *OVERVIEWS)
_NAME = re.compile(r"(?:(.+)-)?(PLAN|SUMMARY|VERIFICATION)\.md", re.DOTALL)
_NUMBERED_NAME = re.compile(r"(?:\d[\d.]*-)?(PLAN|SUMMARY)-(?:\d{1,3}|[A-Z])(?:-[a-z][a-z\d-]*)?\.md")
_NEAR_NAME = re.compile(r"(?:.*[\W_])?(plan|summary|verification)(?:[_-]v?\d{1,3})?\.md", re.IGNORECASE)
_UAT = re.compile(r"(?:.+-)?UAT\.md")
_OVERVIEW = re.compile(
    r"(?:milestones/(?:[^/]+/)?)?(?:v\d[^/]*-)?(?:(ROADMAP|REQUIREMENTS)|MILESTONE-(AUDIT))\.md|(STATE)\.md"
)
_LETTERED_PHASE = re.compile(r"[A-Za-z]{1,3}\d{1,4}[a-z]?(?:\.\d+)*(?![^\W_])")
_ABOUT_A_FIX = re.compile(
    r"(?i)(?<![^\W_])(?:(?:hot|bug)?fix(?:es)?|review|gaps?|cr\d+|uat|audit|debug|follow-?up)(?![^\W_])"
)
_HANDOFFS = ("HANDOFF.json", ".continue-here.md")
_NUMBER = r"\d{1,4}[a-z]?(?:\.\d+[a-z]?)*(?![^\W_])"
_PHASE = re.compile(
    rf"(?!\d{{4}}-\d\d-\d\d)(?:phase[\s_-]*|(?-i:[A-Z][A-Z0-9]{{1,9}})(?:\.\d+)?-)?({_NUMBER}(?:-(?:{_NUMBER}|(?-i:[A-Z]))$)?)",
    re.I,
)
_LEADING_NUMBER = re.compile(rf"{_NUMBER}(?:-{_NUMBER})*", re.IGNORECASE)


def wanted(path: str) -> bool:
    """Whether a path from the project root names a file of one of the `KINDS`."""
    name = posixpath.basename(path)
    is_of_phase = name in _HANDOFFS or any(pattern.fullmatch(name) for pattern in (_NAME, _NUMBERED_NAME, _UAT))
    return bool(is_of_phase or overview_kind(path)) and not _is_aside(path)


def overview_kind(path: str) -> str | None:
    """Any project may have a `ROADMAP.md`, so these count only at the top of a tree or a workstream, or archived."""
    found = _OVERVIEW.fullmatch("/".join(_inside_tree(path))) if "/.planning/" in f"/{path}" else None
    return next(filter(None, found.groups())).lower() if found else None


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
    stated_plan: str = ""
    """The number that a summary gives for its plan."""

    @classmethod
    def at(cls, path: str, text: str = "") -> "PlanningFile":
        """A file of any other name is taken for a summary."""
        name = posixpath.basename(path)
        if kind := overview_kind(path) or (_UAT.fullmatch(name) and "uat"):
            return cls(path, name, kind, name.removesuffix(".md"))
        if found := _NAME.fullmatch(name):
            stated = re.search(r"""(?m)^plan: *["']?(?:[\d.]+-)?(\d+)["']? *$""", text[:1000])
            return cls(path, name, found[2].lower(), found[1] or "", plain_phase(stated[1]) if stated else "")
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
        lettered = len(parts) > 1 and parts[-2].endswith("phases") and _LETTERED_PHASE.match(parts[-1])
        return phase_in(named) or (plain_phase(lettered[0]) if lettered else None)

    @cached_property
    def plan_of(self) -> dict[PlanningFile, PlanningFile]:
        """Each summary's plan: by stem, else by the numbers in its name, else by the number that it states.

        Failing those, the last plan has the last summary, unless that may be of some fix or of the whole phase.
        """
        pairs: dict[PlanningFile, PlanningFile] = {}
        plans, summaries = self.of_kind("plan"), self.of_kind("summary")
        rules: list[Callable[[PlanningFile], str]] = [
            lambda file: f"{file.stem}.",
            lambda file: _bare(file.stem),
            self._numbers_at_ends,
            lambda file: "" if self._is_of_a_fix(file) else leading_number(file.stem),
            self._plan_number,
            lambda file: "any" if file.kind == "plan" or self._may_be_of(file, left) else "",
        ]
        for rule in rules:
            left = [plan for plan in plans if plan not in pairs.values()]
            groups: dict[str, list[PlanningFile]] = defaultdict(list)
            for file in left + summaries:
                if file not in pairs and (key := rule(file)):
                    groups[key].append(file)
            for group in groups.values():
                # Of `SUMMARY.md` and a named one, the named one is the plan's.
                group = [file for file in group if file.stem or file.kind == "plan"] if len(group) > 2 else group
                if [file.kind for file in group] == ["plan", "summary"]:
                    pairs[group[1]] = group[0]
        return pairs

    def twin_of(self, file: PlanningFile) -> PlanningFile | None:
        """`SUMMARY.md` and one `ID-SUMMARY.md` describe one task. Given the secondary one, return the main one."""
        summaries = self.of_kind("summary")
        stems = sorted(each.stem for each in summaries)
        is_pair = len(stems) == 2 and not stems[0] and re.search(r"\d", stems[1])
        if not is_pair or file not in summaries or len(self.of_kind("plan")) > 1:
            return None
        first = max(summaries, key=lambda each: (each in self.plan_of, bool(each.stem)))
        return None if first == file or any(map(self._is_of_a_fix, summaries)) else first

    def _numbers_at_ends(self, file: PlanningFile) -> str:
        """`7-2` for `07-02` and for `07-cart-totals-02`."""
        first, last = leading_number(file.stem), re.search(r"-(\d{1,3})$", file.stem)
        if "-" in first:
            return first
        return f"{first}-{plain_phase(last[1])}" if first and last and not self._is_of_a_fix(file) else ""

    def _plan_number(self, file: PlanningFile) -> str:
        number = self._numbers_at_ends(file)
        if file.kind == "plan":
            return number.rpartition("-")[2]
        return "" if number or self._is_of_a_fix(file) else file.stated_plan

    def _may_be_of(self, file: PlanningFile, plans: list[PlanningFile]) -> bool:
        if len(plans) != 1:
            return False
        plan = plans[0]
        numbers = {self._numbers_at_ends(each) for each in (file, plan)}
        is_fix = self._is_of_a_fix(file) and not _ABOUT_A_FIX.search(plan.stem)
        words = set(re.findall("[a-z]{3,}", file.stem))
        is_named_alike = bool(words) and words <= set(re.findall("[a-z]{3,}", plan.stem))
        is_plain = len(self.of_kind("plan")) == 1 or not leading_number(plan.stem) or is_named_alike
        return is_plain and not is_fix and len(numbers - {""}) < 2

    def _is_of_a_fix(self, file: PlanningFile) -> bool:
        words = _ABOUT_A_FIX.findall(file.stem) if file.kind == "summary" else []
        return any(word.isupper() or word.lower() not in self.name.lower() for word in words)

    @property
    def paths(self) -> list[str]:
        return [*self.copies, *(file.path for file in self.files)]

    def of_kind(self, kind: str) -> list[PlanningFile]:
        return [file for file in self.files if file.kind == kind]

    def task(self, file: PlanningFile) -> str:
        """A task is named after its plan, so that it keeps its id when a summary joins it."""
        file = self.twin_of(file) or file
        named = self.plan_of.get(file, file)
        is_ambiguous = named.stem in ("", "PLAN", "SUMMARY")
        return valid_id(f"{self.name}/{named.name.removesuffix('.md') if is_ambiguous else named.stem}")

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


def folders(texts: Mapping[str, str], names: FolderNames | None = None) -> list[Folder]:
    """The tree's folders in phase order, each under a name of its own.

    Of several folders with one name, the oldest keeps it and the others get `~2`, `~3`. Archived folders count as
    older, so that archiving renames nothing. A folder that `names` knows keeps the name that it has.
    """
    by_path: dict[str, list[PlanningFile]] = defaultdict(list)
    for path in sorted(texts, key=natural_order):
        by_path[_folder_of(path, texts)].append(PlanningFile.at(path, texts[path]))
    namesakes: dict[str, list[Folder]] = defaultdict(list)
    for path in sorted(by_path, key=lambda path: (not _is_archived(path), natural_order(path))):
        name, files = _own_name(path), by_path[path]
        earlier = namesakes[name]
        if (
            earlier
            and workstream_of(f"{earlier[-1].path}/") in ("", workstream_of(f"{path}/"))
            and _is_copy(earlier[-1], files, texts)
        ):
            _merge(earlier[-1], files)
        else:
            earlier.append(Folder(path, name, files))
    names = names or FolderNames()
    for name, group in namesakes.items():
        # A folder that holds nothing but overviews names no task, so it must not take a name from one that does.
        of_work = {each.path: [texts[file.path] for file in each.files if file.kind not in OVERVIEWS] for each in group}
        given = names.give(name, {path: found for path, found in of_work.items() if found})
        for folder in group:
            folder.name = given.get(folder.path, name)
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
    """From the top of its tree or its workstream, which may have any name."""
    parts = f"/{path}".rpartition("/.planning/")[2].split("/")
    return parts[2:] if parts[0] == "workstreams" and len(parts) > 2 else parts


def _is_aside(path: str) -> bool:
    """Whether it lies in GSD's `research/` or `codebase/` notes, and not in a phase or quick task of that name."""
    parts = ["", *_inside_tree(path)[:-1]]
    return any(
        part in ("research", "codebase") and not above.endswith(("phases", "quick")) for above, part in pairwise(parts)
    )


def _is_archived(path: str) -> bool:
    return any(part == "milestones" or "archive" in part for part in _inside_tree(path))


def _own_name(path: str) -> str:
    """A subfolder of a phase, such as `fixes`, is known by both names."""
    parent, name = posixpath.split(path)
    parent = posixpath.basename(parent)
    return valid_id(f"{parent}/{name}" if phase_in(parent) and not phase_in(name) else name or ".")


def _is_copy(archived: Folder, files: list[PlanningFile], texts: Mapping[str, str]) -> bool:
    kept = {file.name: texts[file.path] for file in archived.files if file.kind not in OVERVIEWS}
    same = {file: kept[file.name] == texts[file.path] for file in files if file.name in kept}
    summaries_agree = all(is_same for file, is_same in same.items() if file.kind == "summary")
    return _is_archived(archived.path) and any(same.values()) and summaries_agree


def _merge(archived: Folder, files: list[PlanningFile]) -> None:
    newer = {file.name: file for file in files}
    archived.copies |= {file.path: newer[file.name].path for file in archived.files if file.name in newer}
    kept = [file for file in archived.files if file.name not in newer]
    archived.files = sorted(kept + files, key=lambda file: natural_order(file.name))


def valid_id(name: str) -> str:
    """A name that cannot be an id as it is is cleaned and shortened, with a hash to keep it unique."""
    if name.isprintable() and name == name.strip() and len(name) <= limits.ID_LENGTH:
        return name
    printable = "".join(character for character in name if character.isprintable()).strip()
    return f"{printable[:200]}~{sha256(name.encode(errors='backslashreplace')).hexdigest()[:8]}"
