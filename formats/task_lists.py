"""The `tasks.md` files of Spec Kit, Kiro and OpenSpec. A file is a task, and each of its boxes an item."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from batonlog.domain.errors import BadInput
from batonlog.domain.events import TASK_LIST, BatchCompleted, Event, Fact, FilesChanged, TaskDeclared, TaskStatusChanged
from batonlog.domain.plan_progress import repeats_numbered
from batonlog.domain.results import ItemResult
from batonlog.domain.state import OPTIONAL_ITEMS
from batonlog.domain.wording import natural_order
from batonlog.formats.folder_names import FolderNames
from batonlog.formats.planning import document, layout, markdown_parts
from batonlog.formats.planning.field_shapes import distinct
from batonlog.formats.reading import Reading

FOLDERS = {".kiro/specs": "kiro", "openspec/changes": "openspec", ".specify/specs": "specs", "specs": "specs"}
"""Where each tool keeps its lists, and what the ids of their tasks begin with."""
_PATH = re.compile(rf"(.*?/|)??({'|'.join(map(re.escape, FOLDERS))})/(_?archived?/)?(.+)/tasks\.md")
_NUMBER = re.compile(r"(?:T-?\d+[a-z]?|\d+[a-z]?)(?:\.\d+[a-z]?)*(?=[.:)]?\s)")
_OPTIONAL = re.compile(
    r"(?i)[(\[](?:[^()\[\]]{0,30}, )?optional(?:[)\]]|\s?[-—,;:])|^[\W\d]*(?:T\d+\W+)?optional(?::|$)"
)
_TITLE_LEAD = re.compile(r"(?i)^(?:implementation )?(?:tasks?|plan)(?: list| breakdown)?(?:\s*[:—-]\s*| for |$)")
_TITLE_END = re.compile(r"(?i)(?:\s*[:—-])?\s+(?:implementation )?(?:tasks|plan)$")
_FILE = re.compile(r"(?<![\w/.:-])(?:[\w\u0300-\u036f.@-]+/)+[\w\u0300-\u036f.-]+\.[A-Za-z]\w{0,9}\b")
_WRAPPER = re.compile(r"\s*(?:`{3,}|~{3,})\s*(?:markdown|md|[\w.-]*tasks[\w.-]*)?\s*")
_LONGEST_ITEM = 400


class ListPath(NamedTuple):
    project: str
    """Empty, or a subfolder with its final slash."""
    collection: str
    name: str
    """The same before and after it is archived."""
    is_archived: bool


def locate(path: str) -> ListPath | None:
    """None unless a path from the project root names a task list."""
    if not path.endswith("/tasks.md") or not (found := _PATH.fullmatch(path)):
        return None
    name = re.sub(r"^\d{4}-\d\d-\d\d-", "", found[4]) if found[3] else found[4]
    project = found[1] or ""
    return ListPath(project, project + found[2], f"{FOLDERS[found[2]]}/{name}", bool(found[3]))


def item_number(item: str) -> str | None:
    """`T014` or `2.1`, which stays when a box is reworded."""
    return found[0] if (found := _NUMBER.match(item)) else None


def ticked_in(text: str) -> int:
    return sum(box.is_ticked for box in _boxes(_shown_lines(text)))


def read_lists(texts: Mapping[str, str], near: Collection[str], names: FolderNames) -> Iterator[Reading | BadInput]:
    """Read the lists whose paths are in `near`, and others of the same name. Of two copies, the archived one counts."""
    namesakes: dict[str, dict[str, ListPath]] = defaultdict(dict)
    for path in sorted(texts, key=natural_order):
        if place := locate(path):
            namesakes[layout.valid_id(place.name)][path] = place
    for shared, places in namesakes.items():
        paths = sorted(places, key=lambda path: not places[path].is_archived)
        copies = {path: first for path in paths[1:] if (first := _original(path, paths, texts))}
        kept = [path for path in paths if path not in copies]
        tasks = names.give(shared, {posixpath.dirname(path): [texts[path]] for path in kept})
        for path in paths if any(path in near for path in paths) else ():
            if path in copies:
                yield Reading(path, TASK_LIST, f"copy:{path}", (), warnings=(f"is a copy of {copies[path]}",))
                continue
            try:
                yield _read(texts[path], path, tasks[posixpath.dirname(path)], is_archived=places[path].is_archived)
            except BadInput as error:
                yield error


def _original(path: str, paths: list[str], texts: Mapping[str, str]) -> str | None:
    def wording(text: str) -> list[str]:
        return [box.text for box in _boxes(_shown_lines(text))]

    return next((each for each in paths[: paths.index(path)] if wording(texts[each]) == wording(texts[path])), None)


@dataclass
class _Box:
    text: str
    indent: int
    is_ticked: bool
    is_begun: bool
    is_optional: bool
    parts: list["_Box"] = field(default_factory=list)

    @property
    def is_owed(self) -> bool:
        """Whether it is still to do. Agents forget to tick a parent box, so one whose parts are all done is not."""
        if self.is_ticked or self.is_optional:
            return False
        return not any(part.is_ticked for part in self.parts) or any(part.is_owed for part in self.parts)

    def holds(self, other: "_Box") -> bool:
        own, theirs = item_number(self.text), item_number(other.text)
        return other.indent > self.indent or bool(own and theirs and theirs.startswith(f"{own}."))


def _read(text: str, path: str, task: str, *, is_archived: bool) -> Reading:
    lines = _shown_lines(text)
    document.refuse_conflict(lines, path)
    boxes = _by_name(list(_boxes(lines)))
    if not boxes:
        return Reading(path, TASK_LIST, f"{TASK_LIST}:{task}", (), warnings=("has no boxes to tick",))
    optional = [name for name, box in boxes.items() if box.is_optional or not (box.is_ticked or box.is_owed)]
    declared = TaskDeclared(
        title=_title(lines, task), profile="plan", folder=task, items=tuple(boxes), settings={OPTIONAL_ITEMS: optional}
    )
    events: list[Event] = [declared]
    if planned := distinct(path for box in boxes.values() for path in _FILE.findall(box.text)):
        events.append(FilesChanged(planned=planned))
    if ticked := tuple(ItemResult(name=name) for name, box in boxes.items() if box.is_ticked):
        events.append(BatchCompleted(items=ticked))
    if is_archived or (ticked and not any(box.is_owed for box in boxes.values())):
        events.append(TaskStatusChanged(status="completed"))
    elif any(box.is_begun for box in boxes.values()):
        events.append(TaskStatusChanged(status="in_progress"))
    return Reading(path, TASK_LIST, f"{TASK_LIST}:{task}", tuple(Fact(event, task) for event in events), task)


def _shown_lines(text: str) -> list[str]:
    """Boxes in a code fence are examples, unless the fence wraps the whole file."""
    lines = text.split("\n")
    filled = [index for index, line in enumerate(lines) if line.strip()]
    if len(filled) > 1 and _WRAPPER.fullmatch(lines[filled[0]]) and _WRAPPER.fullmatch(lines[filled[-1]]):
        lines[filled[0]] = lines[filled[-1]] = ""
    return markdown_parts.outside_code(lines)


def _boxes(lines: list[str]) -> Iterator[_Box]:
    """What stands in an optional box, or under an optional heading, is optional too."""
    above: list[_Box] = []
    optional_level = 0
    for line in lines:
        if found := markdown_parts.checkbox(line):
            text = markdown_parts.plain(found.text)
            is_optional = bool(found.is_starred or optional_level or _OPTIONAL.search(text))
            box = _Box(text, found.indent, found.is_ticked, is_begun=bool(found.mark), is_optional=is_optional)
            while above and not above[-1].holds(box):
                above.pop()
            if above:
                above[-1].parts.append(box)
                box.is_optional |= above[-1].is_optional
            above.append(box)
            if text:
                yield box
        elif heading := markdown_parts.HEADING.match(line):
            above = []
            if not optional_level or len(heading[1]) <= optional_level:
                optional_level = len(heading[1]) if _OPTIONAL.search(markdown_parts.plain(heading[2])) else 0


def _by_name(boxes: list[_Box]) -> dict[str, _Box]:
    names = (box.text if len(box.text) <= _LONGEST_ITEM else f"{box.text[: _LONGEST_ITEM - 1]}…" for box in boxes)
    return dict(zip(repeats_numbered(names), boxes, strict=True))


def _title(lines: list[str], task: str) -> str:
    """Most lists are headed `Implementation Plan` or not at all, and then the folder's name says more."""
    headings = (markdown_parts.plain(line[2:]) for line in lines if line.startswith("# "))
    stated = _TITLE_END.sub("", _TITLE_LEAD.sub("", next(headings, "")))
    name = re.sub(r"[-_]+", " ", re.sub(r"^\d+-|~\d+$", "", task.partition("/")[2])).strip()
    return stated if " " in stated else name[:1].upper() + name[1:] or task
