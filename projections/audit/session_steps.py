"""A session's gates, edits and claims, in the order in which they happened."""

import re
import shlex
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from batonlog.domain import events as e
from batonlog.domain import times
from batonlog.domain.events import Entry
from batonlog.domain.gate_commands import ANY, gate_command
from batonlog.domain.history import History
from batonlog.domain.paths import stays_inside
from batonlog.domain.shell_lines import commands_in
from batonlog.domain.unread_commands import UNREAD_NOTES
from batonlog.projections.audit.coverage import SeenResult, Selection, selection_of

_NAME_FILTERS = (
    "-k",
    "-t",
    "-run",
    "-g",
    "--grep",
    "--testNamePattern",
    "--test-name-pattern",
    "--tests",
    "-Dtest",
    "--lf",
)
_ONE_FILE = re.compile(r"::|\.(?:py|[cm]?[jt]sx?|rb|exs)(?::\d+)?$")
UNSURE = " A later command that could not be read may have run it again."
SOURCE_FILE = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kt|scala|cs|fs|rb|php|swift|dart|exs?|c|cc|cpp|h|hpp|lua|zig)$"
)


class GateRun(NamedTuple):
    """A result, with the commands of its line that gave it."""

    entry: Entry[e.GateEvaluated]
    seen: SeenResult
    commands: tuple[str, ...]

    @property
    def command(self) -> str:
        return "; ".join(self.commands) or self.seen.command or self.entry.event.gate

    @property
    def selections(self) -> list[Selection]:
        return [selection_of(command) for command in self.commands]

    @property
    def is_of_a_few(self) -> bool:
        """Whether it picks tests by name or by file."""
        return bool(self.commands) and all(
            any(each.partition(" ")[0] in _NAME_FILTERS for each in filters)
            or (targets and all(map(_ONE_FILE.search, targets)))
            for _, targets, filters in self.selections
        )

    def includes(self, other: "GateRun") -> bool:
        mine, theirs = self.selections, other.selections
        return bool(theirs) and all(any(each.includes(part) for each in mine) for part in theirs)


class Edited(NamedTuple):
    entry: Entry[e.FilesChanged]
    path: str


class Claimed(NamedTuple):
    entry: Entry[e.ClaimRecorded]


class SessionSteps:
    """A transcript may be imported after hooks have recorded what came later, so the log's order will not do."""

    def __init__(self, history: History) -> None:
        self.history = history

    @cached_property
    def steps(self) -> list[GateRun | Edited | Claimed]:
        if not self.history.run.is_session:
            return []
        return sorted(self._steps(), key=lambda step: happened_at(step.entry))

    def may_have_run(self, gate: str, after: Entry[e.Event]) -> bool:
        """Whether a command that could not be read came later."""
        notes = (each for each in self.history.events(e.NoteRecorded) if each.event.text == UNREAD_NOTES.get(gate))
        return any(happened_at(each) >= happened_at(after) for each in notes)

    def _steps(self) -> Iterator[GateRun | Edited | Claimed]:
        for gate in self.history.events(e.GateEvaluated):
            seen = SeenResult(gate.event)
            if gate.event.evidence != "claimed" and (seen.has_passed or seen.has_failed):
                yield GateRun(gate, seen, _commands_of(seen.command or "", gate.event.gate))
        for edit in self.history.events(e.FilesChanged):
            paths = () if edit.event.only_comments else (*edit.event.created, *edit.event.modified, *edit.event.deleted)
            yield from (Edited(edit, path) for path in paths if stays_inside(path))
        yield from map(Claimed, self.history.events(e.ClaimRecorded))


def happened_at(entry: Entry[e.Event]) -> datetime:
    return times.to_datetime(entry.occurred_at or entry.recorded_at)


def _commands_of(line: str, gate: str) -> tuple[str, ...]:
    found = (gate_command(each.words) for each in commands_in(line))
    checks = [each for each in found if each and each.words[0] != "git"]
    named = [each for each in checks if gate in each.gates] or [each for each in checks if ANY in each.gates]
    return tuple(dict.fromkeys(shlex.join(each.words) for each in named))
