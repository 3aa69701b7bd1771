"""What there is to find: a run's history as short passages, grouped by the work that they are about."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from batonlog.domain import events as e
from batonlog.domain.events import Entry
from batonlog.domain.history import History
from batonlog.domain.results import Finding
from batonlog.domain.state import Task
from batonlog.project.saving import read_cache, save_cache

_WORDS = 60
"""The most in a passage. A sentence model matches longer ones poorly."""
_EMBEDDED_PARTS = 8
"""How many passages of one event are embedded, which keeps a first search short."""
_DOCUMENTS = {"planning-plan": 2, "planning-summary": 1, "planning-verification": 1, e.TASK_LIST: 0}
"""The formats that are searched, and how many of a file's first passages are embedded: those say what it is about."""
_MARKUP = re.compile(r"</?[a-z][\w-]*(?: [^<>\n]{0,200})?>|\*\*|`+|^[ \t]*(?:#+|-{3,}|[-*+] |@\S+$)", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\A.{0,500}?^---[ \r]*$.*?^---[ \r]*$", re.MULTILINE | re.DOTALL)


class Passage(NamedTuple):
    kind: str
    text: str
    source: str | None
    position: int
    is_embedded: bool = True
    """If not, it is found by its words alone."""


@dataclass
class Searchable:
    """A task, or else what is said of a phase or in a file that belongs to no task."""

    run: str
    task: str | None
    phase: str | None
    title: str | None = None
    passages: list[Passage] = field(default_factory=list)


def subjects(history: History) -> list[Searchable]:
    """After a change to what this gives, raise `SHAPE`."""
    found: dict[tuple[str | None, ...], Searchable] = {
        (task.id,): Searchable(history.run_id, task.id, task.phase, task.title, list(_of_task(task)))
        for task in history.run.tasks.values()
    }
    phases = {entry.source: entry.event.phase for entry in history.events(e.GateEvaluated)}
    phases.pop(None, None)
    documents = _documents(history)
    for task, matched in {entry.task: entry for entry in history.events(e.CommitsMatched)}.items():
        if (task,) in found:
            found[(task,)].passages += _of_commits(matched)
    for entry in history.entries:
        if passages := list(_of_document(entry) if entry.id in documents else _of_event(entry)):
            phase = getattr(entry.event, "phase", None) or phases.get(_source(entry))
            name = (entry.task,) if entry.task else (phase, _source(entry))
            found.setdefault(name, Searchable(history.run_id, entry.task, phase)).passages += passages
    return list(found.values())


def _documents(history: History) -> set[str]:
    """The event ids of each file's newest version. A file is left out if it still holds a retracted event's text."""
    newest = {entry.event.identity: entry for entry in history.events(e.FileImported)}
    retracted_from = {entry.source for entry in history.recorded if history.hidden.get(entry.id) == "retracted"}
    return {
        entry.id
        for entry in newest.values()
        if entry.event.format in _DOCUMENTS and entry.event.path not in retracted_from
    }


def _of_task(task: Task) -> Iterator[Passage]:
    name = task.title or re.sub(r"[-_/]+", " ", task.id).strip() or task.id
    yield Passage("title", name, task.source, task.position)
    yield Passage("id", " ".join(filter(None, (task.id, task.agent))), task.source, task.position, is_embedded=False)
    kind = "steps" if task.profile == "plan" else "items"
    for number, text in enumerate(_parts({**task.items, **task.done}, "; ")):
        yield Passage(kind, text, task.source, task.position, number < _EMBEDDED_PARTS)
    for text in _parts(task.files, "; "):
        yield Passage("files", text, task.source, task.position, is_embedded=False)


def _of_commits(entry: Entry[e.CommitsMatched]) -> Iterator[Passage]:
    commits = entry.event.commits
    for text in _parts((f"{commit.sha[:7]} {commit.message or ''}" for commit in commits), "; "):
        yield Passage("commits", text, entry.source, entry.position, is_embedded=False)
    for text in _parts({path: None for commit in commits for path in commit.files or ()}, "; "):
        yield Passage("files", text, entry.source, entry.position, is_embedded=False)


def _of_event(entry: Entry[e.Event]) -> Iterator[Passage]:
    said = ((kind, part) for kind, text in _texts(entry.event) if text for part in _parts([text]))
    for number, (kind, part) in enumerate(said):
        yield Passage(kind, part, entry.source, entry.position, number < _EMBEDDED_PARTS)


def _texts(event: e.Event) -> Iterator[tuple[str, str | None]]:
    match event:
        case e.NoteRecorded():
            yield event.kind, event.text
        case e.HandoffRecorded():
            yield "handoff", event.notes
            yield "next", "; ".join(event.next_steps)
            yield "blocker", "; ".join(event.blockers)
            yield "steps", "; ".join((*event.done_steps, *event.open_steps)) or event.current_step
        case e.GateEvaluated():
            failed = (check for check in event.checks if check.outcome == "failed")
            yield "finding", event.message and f"{event.gate}: {event.message}"
            yield from (("finding", f"{event.gate}: {_finding(finding)}") for finding in event.findings)
            yield from (("finding", f"{event.gate}: {check.name} {check.message or ''}") for check in failed)
        case e.BatchCompleted():
            yield from (("finding", f"{item.name}: {_finding(f)}") for item in event.items for f in item.findings)
        case e.TaskStatusChanged() | e.GateWaived() | e.PhaseClosed() | e.RunFinished():
            yield "reason", event.reason
        case e.ConflictRecorded():
            yield "conflict", event.resolution and f"{event.file}: {event.resolution}"


def _finding(finding: Finding) -> str:
    said = (finding.issue, finding.item, finding.rule, finding.location, finding.expected, finding.found, finding.fix)
    return "; ".join(filter(None, said))


def _of_document(entry: Entry[e.Event]) -> Iterator[Passage]:
    assert isinstance(entry.event, e.FileImported)
    kind, content = entry.event.format.removeprefix("planning-"), entry.event.content.lstrip("\ufeff")
    start = fields.end() if (fields := _FRONT_MATTER.match(content)) else 0
    for text, embedded in ((content[start:], _DOCUMENTS[entry.event.format]), (content[:start], 0)):
        for number, part in enumerate(_parts(_MARKUP.sub(" ", text).splitlines())):
            yield Passage(kind, part, entry.event.path, entry.position, number < embedded)


def _source(entry: Entry[e.Event]) -> str | None:
    return entry.event.path if isinstance(entry.event, e.FileImported) else entry.source


def _parts(texts: Iterable[str], joint: str = " ") -> Iterator[str]:
    """Short texts are packed together and long ones cut, between texts where that is possible."""
    packed: list[str] = []
    size = 0
    for text in texts:
        words = text.split()
        for start in range(0, len(words), _WORDS):
            piece = words[start : start + _WORDS]
            if size + len(piece) > _WORDS:
                yield joint.join(packed)
                packed, size = [], 0
            packed.append(" ".join(piece))
            size += len(piece)
    if packed:
        yield joint.join(packed)


SHAPE = 2
"""Raise it when the same history gives other passages."""


class PassageCache:
    """Each run's passages in a file, so that a search folds only the runs that have grown since the last one.

    A `key` names one state of one run, so a file is never out of date. Search works where none can be written.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def subjects(self, key: str, make: Callable[[], list[Searchable]]) -> list[Searchable]:
        path = self._path(key)
        if text := read_cache(path):
            return [
                Searchable(run, task, phase, title, list(map(Passage._make, passages)))
                for run, task, phase, title, passages in json.loads(text)
            ]
        made = make()
        text = json.dumps([(each.run, each.task, each.phase, each.title, each.passages) for each in made]).encode()
        with suppress(OSError):
            save_cache(path, text)
        return made

    def keep_only(self, keys: Iterable[str]) -> None:
        with suppress(OSError):
            for path in set(self._folder.iterdir()) - set(map(self._path, keys)):
                path.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self._folder / f"{SHAPE}-{key}"
