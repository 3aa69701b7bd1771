"""What a transcript shows an agent doing, in the same terms for every agent."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from batonlog.domain.tool_calls import LONG_ID, Ending, FileEdit
from batonlog.domain.wording import printable

Fields = dict[str, Any]
"""A record of a transcript."""


class Ran(NamedTuple):
    line: str
    ending: Ending | None
    """None if it ran on, or was stopped."""
    duration_ms: float | None = None
    powershell: bool = False


class Planned(NamedTuple):
    """A change to the agent's own task list."""

    items: dict[str, bool]
    """Each with whether it is done."""
    is_whole: bool = True
    dropped: str | None = None


class Said(NamedTuple):
    """The last words of a turn."""

    text: str


class Spent(NamedTuple):
    """The tokens of one message. It may come again, with more output."""

    model: str
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int


class Began(NamedTuple):
    agent_type: str | None


class Stopped(NamedTuple):
    pass


class Unseen(NamedTuple):
    """Work that the transcript does not show: that of an unknown tool, of an earlier session, or of a subagent."""

    subagent: str | None = None


Deed = Ran | FileEdit | Planned | Said | Spent | Began | Stopped | Unseen


class Act(NamedTuple):
    at: str
    """As the transcript spells it."""
    agent: str | None
    """None for the main agent."""
    id: str
    """Of the tool call or the message: the same wherever it is replayed."""
    deed: Deed


class Opening(NamedTuple):
    session: str
    subagent: str | None
    """Whose transcript it is, if not the main agent's."""
    folder: str | None
    started_at: str
    git_commit: str | None = None
    agent_type: str | None = None
    """Of the subagent."""


class RecordReader(Protocol):
    def read(self, record: Fields) -> Iterator[Act]: ...

    def end(self) -> Iterator[Act]: ...


class TranscriptFormat(Protocol):
    """What each agent's module has."""

    def candidates(self, trees: Sequence[str]) -> Iterator[tuple[Path, str | None]]:
        """The agent's files that may be of these working trees, each with its working folder if its place says."""

    def companions(self, path: Path, opening: Opening) -> Iterator[Path]:
        """The files of a session's subagents, where their place shows whose they are."""

    def opening_of(self, path: Path, records: Iterator[Fields]) -> Opening | None:
        """From its first records. None if it is not this agent's."""

    @property
    def reader(self) -> Callable[[Opening], RecordReader]: ...


def lasting_id(given: str, within: str) -> str:
    """One that is the same wherever the record is copied, and unique even if `given` only numbers a session's calls."""
    name = given if len(given) >= LONG_ID else f"{given} {within}"
    return name if name.isprintable() else printable(name)


def tokens(usage: Fields, name: str) -> int:
    amount = usage.get(name)
    return amount if type(amount) is int and 0 <= amount < 2**40 else 0


def task_list(entries: object, name: str) -> Planned:
    """`name` is the field with an entry's text."""
    listed = [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []
    wanted = (entry for entry in listed if isinstance(entry.get(name), str) and entry.get("status") != "cancelled")
    return Planned({entry[name]: entry.get("status") == "completed" for entry in wanted})


def may_check(tool: str) -> bool:
    """Whether a tool of an MCP server, by its name, could run tests or show their results."""
    words = ("test", "check", "lint", "diagnos", "build", "run", "exec", "shell", "bash", "command", "terminal")
    return any(word in tool.lower() for word in words)
