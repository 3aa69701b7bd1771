"""`PLAN.md`: a GSD plan declares a task. It states no status, so the task is pending until a summary says more."""

import html
import posixpath
import re
from collections.abc import Sequence

from batonlog.domain.events import CheckpointExpired, Event, Fact, FilesChanged, TaskDeclared
from batonlog.domain.milestones import is_archived, workstream_of
from batonlog.domain.plan_progress import repeats_numbered
from batonlog.formats.planning import cited_changes, cited_paths, markdown_parts, notes, requirements, titles
from batonlog.formats.planning.document import PlanningDocument
from batonlog.formats.planning.field_shapes import distinct, field, members, says_nothing, sentence, text_of
from batonlog.formats.planning.layout import Folder, PlanningFile, phase_in

_TASK = re.compile(r"^[ \t]*(?:<tasks>)?<task(\s[^<>]*)?>", re.MULTILINE)
_NAMES = [re.compile(rf"<{tag}>((?:(?!<{tag}>).){{1,600}}?)</{tag}>", re.DOTALL) for tag in ("name", "n", "title")]
_OUTER_ITEM = re.compile(r"(?:[-*]|\d{1,3}[.)]) +(?:\[[ xX]\] )?(\S.*)")
_FILE_SECTION = r"files(?: to)?(?: (?:create|modif|change|touch)\w*\b|$)"
_CHECKPOINT = re.compile(r"<(?:what-built|decision|action|description)>\s*([^\n]+?)(?:</|\n)")


def read(
    document: PlanningDocument, file: PlanningFile, folder: Folder, tree: Sequence[Folder], warnings: list[str]
) -> list[Fact]:
    task, fields = folder.task(file), document.fields
    references = (sentence(member) for member in members(field(fields, "depends_on", "needs")))
    named = {part: _needed(part, folder, tree) for text in references for part in _references(text)}
    if file not in folder.plan_of.values():
        warnings += [
            f'depends on "{part:.60}", which is no GSD plan or phase here' for part in named if not named[part]
        ]
    events: list[Event] = [
        TaskDeclared(
            phase=folder.phase_of(file, text_of(fields, "phase")),
            folder=folder.name,
            title=_title(document) or None,
            profile="plan",
            wave=_wave(document),
            needs=distinct(need for needs in named.values() for need in needs if need != task) or None,
            items=steps(document) or None,
        )
    ]
    if planned := _planned(document):
        events.append(FilesChanged(planned=planned))
    if taken_on := requirements.taken_on(document):
        events.append(taken_on)
    if text_of(fields, "status").lower() == "superseded" and file not in folder.plan_of.values():
        events.append(CheckpointExpired(reason="its plan is superseded"))
    return [Fact(event, task) for event in events]


def steps(document: PlanningDocument) -> tuple[str, ...]:
    """The names of its `<task>` elements, or else of the steps that it gives in Markdown."""
    names = [_step_name(attributes or "", body) for attributes, body in _elements(document)]
    names = [name or f"Task {number}" for number, name in enumerate(names or _markdown_steps(document), 1)]
    return distinct(repeats_numbered(names))


def _references(text: str) -> list[str]:
    parts = (part.strip() for part in re.split(r",| and ", re.sub(r"\([^()]*\)", "", text)))
    return [part for part in parts if not says_nothing(part)]


def _needed(reference: str, own: Folder, tree: Sequence[Folder]) -> list[str]:
    """A plan of its own folder, a plan of another phase, or all the plans of a phase.

    Milestones reuse numbers, so the folders beside its own come first, and then the newest of the archived.
    """
    if task := own.find(reference):
        return [task]
    words = re.sub(r"(?i)^phase[ _-]*([\d.]+)\W+plan\W*", r"\1-", reference)
    phase = phase_in(re.sub(r"(?i)^plan\W*", "", words).partition("/")[0].replace("-", "_"))
    others = [
        each for each in tree if each is not own and workstream_of(f"{each.path}/") == workstream_of(f"{own.path}/")
    ]
    others = [each for each in reversed(others) if phase and each.phase == phase != own.phase]
    others.sort(
        key=lambda each: (posixpath.dirname(each.path) != posixpath.dirname(own.path), is_archived(f"{each.path}/"))
    )
    if re.search(r"\d-\d|/", words):
        return [task for each in others if (task := each.find(words))][:1]
    return [others[0].task(plan) for plan in others[0].of_kind("plan")] if others else []


def _markdown_steps(document: PlanningDocument) -> list[str]:
    """Headings such as `Task 1`. Else, under `Tasks` or `Steps`: items such as `Task 1`, subheadings, or any items."""
    if sections := document.titled(r"task \d") or document.titled(r"step \d"):
        return [section.title for section in sections]
    lines = document.section(r"(?:(?:implementation|execution|scope (?:&|and)) )?(?:tasks|steps)$")
    items = [markdown_parts.plain(found[1]) for line in lines if (found := _OUTER_ITEM.match(line))]
    headings = [found for line in lines if (found := markdown_parts.HEADING.match(line))]
    parts = [markdown_parts.plain(heading[2]) for heading in headings if heading[1] == headings[0][1]]
    numbered = [item for item in items if re.match(r"Task \d", item)]
    return [titles.first_sentence(re.sub(r"^\d+[.)] ", "", name)) for name in numbered or parts or items]


def _wave(document: PlanningDocument) -> str | None:
    """Plans that close a verification's gaps run after the others, and number their waves from 1 again."""
    wave = text_of(document.fields, "wave")
    closes_gaps = text_of(document.fields, "gap_closure").lower() == "true"
    return f"gaps-{wave}" if wave and closes_gaps else wave or None


def _elements(document: PlanningDocument) -> list[tuple[str | None, str]]:
    """Each task's attributes and content. Fences inside a task are often unbalanced, so they hide no sibling."""
    text = "\n".join(document.source)
    found: list[tuple[str | None, str]] = []
    position, line = 0, 0
    all_hidden = not any("<task" in line for line in document.lines)
    starts = list(_TASK.finditer(text))
    for start, following in zip(starts, [*starts[1:], None], strict=False):
        line += text.count("\n", position, start.start())
        follows_sibling = bool(found) and text[position : start.start()].rstrip().endswith("</task>")
        position = start.start()
        if document.lines[line] or follows_sibling or all_hidden:
            body = text[start.end() : following.start() if following else None]
            found.append((start[1], body.partition("</task>")[0]))
    return found


def _step_name(attributes: str, body: str) -> str:
    named = re.search(r'\b(?:name|title)="([^"]+)"', attributes)
    if named := named or next((found for pattern in _NAMES if (found := pattern.search(body))), None):
        return markdown_parts.plain(_unescaped(named[1]))
    described = _CHECKPOINT.search(body)
    text = titles.from_prose(markdown_parts.plain(described[1]) if described else notes.prose(body.split("\n")[:6]))
    text = "" if text.startswith("<") else text
    return f"Checkpoint: {text}".rstrip(": ") if "checkpoint" in attributes else text


def _unescaped(text: str) -> str:
    return re.sub(r"&(?:amp|lt|gt|quot|apos);", lambda entity: html.unescape(entity[0]), text)


def _title(document: PlanningDocument) -> str:
    objective = (
        notes.prose(document.tagged("objective"))
        or text_of(document.fields, "objective", "goal", "description")
        or next(markdown_parts.labelled(document.opening, "objective|goal"), "")
        or notes.prose(document.section("objective|goal"))
    )
    stated = titles.from_heading(text_of(document.fields, "title", "name")) or titles.from_heading(document.heading)
    return stated or titles.from_prose(_unescaped(objective))


def _planned(document: PlanningDocument) -> tuple[str, ...]:
    names = ("files_modified", "files_created", "files_deleted", "files")
    stated = distinct(path for name in names for path in cited_paths.in_field(field(document.fields, name)))
    if stated or "files_modified" in document.fields:
        return stated
    lists = (body.partition("<files>")[2].partition("</files>")[0] for _, body in _elements(document))
    tagged = cited_paths.in_field([line.strip().removeprefix("- ") for text in lists for line in text.split("\n")])
    labelled = (
        path for text in markdown_parts.labelled(document.lines, "files?") for path in cited_paths.leading(text)
    )
    return tagged or distinct(
        (*cited_changes.listed_under(_FILE_SECTION, document), *filter(cited_paths.is_file_name, labelled))
    )
