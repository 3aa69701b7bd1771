"""From a transcript's acts to the messages that hooks would have posted. What is not to be stored is dropped here."""

import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from batonlog.app.sessions.messages import Message
from batonlog.domain.claim_sentences import claims_in
from batonlog.domain.errors import BadInput
from batonlog.domain.events import Commit
from batonlog.domain.gate_commands import gate_command
from batonlog.domain.paths import absolute_path, is_absolute, relative_path
from batonlog.domain.secrets import mask
from batonlog.domain.shell_lines import commands_in
from batonlog.domain.tool_calls import FileEdit
from batonlog.domain.unread_commands import CLAIMABLE
from batonlog.domain.wording import one_line, printable
from batonlog.formats.transcripts import acts
from batonlog.formats.transcripts.transcript import Transcript
from batonlog.hooks.shell_calls import command_seen

_COMMITTED = re.compile(r"(?m)^\[(?:\S+|detached HEAD)(?: \(root-commit\))? ([0-9a-f]{7,40})\] (.*)")
_OWN_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+/")
_FILTERS = ("head", "tail", "tee", "grep")
_LONGEST = 500


class Unread(NamedTuple):
    """Something ran that may have been these gates, and gave no result that could be read."""

    gates: Iterable[str]


class TranscriptStep(NamedTuple):
    at: str
    agent: str | None
    id: str
    what: Message | Unread | acts.Planned | acts.Spent | acts.Began | acts.Stopped


def steps_of(all_acts: Iterable[acts.Act], main: Transcript, trees: list[str]) -> Iterator[TranscriptStep]:
    """`trees` are the folders from which files are named."""
    lists: dict[str | None, acts.Planned] = {}
    for at, agent, name, deed in all_acts:
        match deed:
            case acts.Spent():
                yield TranscriptStep(at, agent, name, deed if _name(deed.model) else deed._replace(model="unknown"))
            case acts.Began():
                yield TranscriptStep(at, agent, name, acts.Began(_name(deed.agent_type)))
            case acts.Stopped():
                yield TranscriptStep(at, agent, name, deed)
            case acts.Unseen():
                yield TranscriptStep(at, agent, name, Unread(CLAIMABLE))
            case acts.Planned():
                if deed != lists.get(agent):  # Most changes only say which item is under way.
                    items = {_short(item): is_done for item, is_done in deed.items.items() if item.strip()}
                    yield TranscriptStep(
                        at, agent, name, acts.Planned(items, deed.is_whole, deed.dropped and _short(deed.dropped))
                    )
                lists[agent] = deed
            case _:
                who = {"client": main.agent.name, "session": main.opening.session, "agent": agent, "call": name}
                try:
                    for each in _fields_of(deed, agent, main.opening.folder, trees):
                        yield TranscriptStep(
                            at, agent, name, each if isinstance(each, Unread) else Message.parse(who | each)
                        )
                except (BadInput, TypeError, AttributeError):  # A field of the record was not what it should be.
                    yield TranscriptStep(at, agent, name, Unread(CLAIMABLE))


def _fields_of(
    deed: acts.Ran | acts.Said | FileEdit, agent: str | None, folder: str | None, trees: list[str]
) -> Iterator[dict[str, object] | Unread]:
    if isinstance(deed, FileEdit):
        yield {"kind": "edited", "edit": deed.fields(_name_of(printable(deed.path), folder, trees))}
    elif isinstance(deed, acts.Said):
        if claims := claims_in(printable(deed.text)):
            # A subagent's report is in its own file and in its parent's, under different ids.
            yield {"kind": "claimed", "claims": claims} | ({"call": f"{agent} {claims}"} if agent else {})
    else:
        command, unread = command_seen(deed.line, deed.ending, deed.duration_ms, powershell=deed.powershell)
        if command:
            yield {"kind": "ran", "command": command | {"line": checks_of(deed.line)}}
        if unread:
            yield Unread(sorted(unread))
        if deed.ending and "git" in deed.line and re.search(r"\bgit\b.*\b(?:commit|cherry-pick|revert)\b", deed.line):
            commits = [
                Commit(sha=sha, message=_short(subject)) for sha, subject in _COMMITTED.findall(deed.ending.output)
            ]
            if commits:
                yield {"kind": "committed", "commits": commits}


def checks_of(line: str) -> str:
    """The line, if it is no more than tests and linters; else those of its commands that are."""
    commands = commands_in(line)
    checks = [each for each in commands if gate_command(each.words) or each.words[0] == "cd"]
    is_bare = all(each in checks or (each.is_filter and each.words[0] in _FILTERS) for each in commands)
    if not is_bare or "<<" in line or "#" in line or any(each.words[0] == "git" for each in checks):
        line = "; ".join(shlex.join(_without_content(each.words)) for each in checks)
    return mask(printable(line.strip()))[0][: 4 * _LONGEST]


def _without_content(words: list[str]) -> list[str]:
    """A commit's message and a here-string are the agent's own text."""
    return words[:2] if words[0] == "git" else list(takewhile(lambda word: not word.startswith("<<<"), words))


def _short(text: str) -> str:
    return mask(printable(one_line(text)))[0][:_LONGEST]


def _name(value: object) -> str | None:
    """Of a model or a type of agent."""
    return value if isinstance(value, str) and value.isprintable() and 0 < len(value.strip()) < _LONGEST else None


def _name_of(path: str, folder: str | None, trees: list[str]) -> str:
    """Claude Code removes the worktrees that it makes, so git no longer lists them."""
    whole = absolute_path(path, folder)
    inside = (name for tree in trees if not is_absolute(name := relative_path(whole, tree)))
    return _OWN_WORKTREE.sub("", next(inside, relative_path(whole, None)))
