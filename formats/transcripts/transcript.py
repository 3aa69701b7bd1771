"""One transcript: whose it is, and its acts."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from importlib import import_module
from itertools import islice, tee
from pathlib import Path
from typing import NamedTuple, cast

from batonlog.domain import times
from batonlog.domain.agents import AGENTS, Agent
from batonlog.domain.wording import printable
from batonlog.formats.transcripts.acts import Act, Began, Opening, TranscriptFormat, Unseen
from batonlog.formats.transcripts.streaming import Records

ENDINGS = (".jsonl", ".jsonl.zst", ".json")
_OPENING_RECORDS = 500
_ODD_SHAPE = (AttributeError, LookupError, OverflowError, TypeError, ValueError, RecursionError)
"""What a reader raises on a record of a shape that it does not know."""


def format_of(agent: Agent) -> TranscriptFormat:
    return cast("TranscriptFormat", import_module(f"batonlog.formats.transcripts.{agent.name}"))


class Transcript(NamedTuple):
    path: Path
    agent: Agent
    opening: Opening
    size: int
    written_at: float
    is_blank: bool
    """Whether it is a subagent's, with nothing after its first record."""

    @classmethod
    def at(cls, path: Path, *agents: Agent) -> "Transcript | None":
        """None if it is not of one of the agents, or of any. Raises OSError."""
        # Claude Code's comes last, since only it has no first record to be known by.
        agents = agents or tuple(reversed(AGENTS.values()))
        copies = tee(filter(None, islice(Records(path), _OPENING_RECORDS)), len(agents))
        for agent, records in zip(agents, copies, strict=True):
            if opening := format_of(agent).opening_of(path, records):
                file = path.stat()
                started_at = _moment(opening.started_at) or times.from_microseconds(file.st_mtime_ns // 1000)
                texts = {name: printable(text) for name, text in opening._asdict().items() if text}
                texts |= {name: _id(texts[name]) for name in ("session", "subagent") if name in texts}
                plain = Opening(**opening._asdict() | texts | {"started_at": started_at})
                is_blank = bool(plain.subagent) and len(list(islice(Records(path), 2))) < 2
                return cls(path, agent, plain, file.st_size, file.st_mtime, is_blank)
        return None

    def companions(self) -> list[Path]:
        return [] if self.opening.subagent else sorted(format_of(self.agent).companions(self.path, self.opening))

    def acts(self, records: Records) -> Iterator[Act]:
        """Each with a time in the plain form, which is that of the act before if its own is missing."""
        last = self.opening.started_at
        # Before the file is opened: a session can have more than may be open at once.
        if self.opening.subagent and not self.is_blank:
            yield Act(last, self.opening.subagent, "", Began(self.opening.agent_type))
        for at, agent, name, deed in self._acts(records):
            last = _moment(at) or last
            yield Act(last, agent and _id(agent), name, deed)

    def _acts(self, records: Records) -> Iterator[Act]:
        reader = format_of(self.agent).reader(self.opening)
        unseen = Act("", self.opening.subagent, "", Unseen())
        for record in records:
            try:
                yield from [unseen] if record is None else reader.read(record)
            except _ODD_SHAPE:
                yield unseen
        yield from reader.end()


@lru_cache(maxsize=256)
def _id(text: str) -> str:
    return re.sub(r"[^\w.:-]", "_", text[:100], flags=re.ASCII)


def _moment(text: object) -> str | None:
    """With all its decimals, so that moments sort as text."""
    if not isinstance(text, str):
        return None
    try:
        if text[10:20:3] + text[23:] == "T::.Z" and datetime.fromisoformat(text):  # As 2026-02-05T14:32:15.000Z
            return f"{text[:-1]}000Z"
        return f"{times.to_datetime(text).isoformat(timespec='microseconds')[:-6]}Z"
    except (ValueError, OverflowError):
        return None
