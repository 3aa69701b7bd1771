"""Gemini CLI's chats. A message is written again, under its id, each time that more is known of it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from batonlog.domain.tool_calls import gemini_edit, gemini_ending, text_in
from batonlog.formats.transcripts import acts
from batonlog.formats.transcripts.acts import Act, Deed, Fields, Opening, lasting_id, tokens

_DEEPEST = 3
_ENDED = ("success", "error", "cancelled")
_DELEGATIONS = ("invoke_agent", "delegate_to_agent", "generalist", "read_background_output")


def candidates(trees: Sequence[str]) -> Iterator[tuple[Path, str | None]]:
    """A project's folder names it in a file or, in older versions, is named after the hash of its path."""
    projects = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).glob(".gemini/tmp/*/chats")
    named = {chats: _named_in(chats.parent) for chats in projects}
    hashes = {} if all(named.values()) else {_hash(folder): folder for tree in trees for folder in _subfolders(tree)}
    for chats, folder in named.items():
        for path in chats.glob("session-*.json*"):
            yield path, folder or hashes.get(chats.parent.name) or hashes.get(_hash_in(path))


def companions(path: Path, opening: Opening) -> Iterator[Path]:
    return (path.parent / re.sub(r"[^\w-]", "_", opening.session)).glob("*.json*")


def opening_of(path: Path, records: Iterator[Fields]) -> Opening | None:
    match first := next(records, {}):
        case {"sessionId": str(session), "projectHash": str(), "startTime": str(at)}:
            is_subagent = first.get("kind") == "subagent" and path.parent.parent.name == "chats"
            folder = _named_in(path.parents[2] if is_subagent else path.parent.parent)
            return Opening(path.parent.name, session, folder, at) if is_subagent else Opening(session, None, folder, at)
    return None


def _named_in(folder: Path) -> str | None:
    with suppress(OSError):
        return os.fsdecode((folder / ".project_root").read_bytes()).strip()
    return None


def _hash(folder: str) -> str:
    return sha256(os.fsencode(folder)).hexdigest()


def _hash_in(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        if found := re.search(rb'"projectHash": ?"([0-9a-f]{64})"', file.read(300)):
            return found[1].decode()
    return ""


def _subfolders(tree: str) -> Iterator[str]:
    for folder, below, _ in os.walk(tree):
        is_deepest = folder[len(tree) :].count(os.sep) >= _DEEPEST
        below[:] = [] if is_deepest else [name for name in below if name[0] != "." and name != "node_modules"]
        yield folder


class GeminiReader:
    def __init__(self, opening: Opening) -> None:
        self._agent, self._at = opening.subagent, opening.started_at
        self._message, self._ended_calls = "", set[str]()
        """The latest message, and those of its calls whose end has been reported."""
        self._last_words: Act | None = None
        self._has_stopped = False

    def read(self, record: Fields) -> Iterator[Act]:
        """`$rewindTo` is passed over: what was run and spent before it was still run and spent."""
        for message in record.get("$set", record).get("messages") or [record]:
            if message.get("type") == "gemini":
                yield from self._reply(message)
            elif message.get("type") == "user" and text_in(message.get("content")):
                yield from self._end_turn()

    def end(self) -> Iterator[Act]:
        yield from self._end_turn()
        if self._has_stopped:
            yield Act(self._at, self._agent, "", acts.Stopped())

    def _end_turn(self) -> Iterator[Act]:
        if self._last_words:
            yield self._last_words
        self._last_words = None

    def _reply(self, message: Fields) -> Iterator[Act]:
        self._at = message["timestamp"]
        name = lasting_id(str(message["id"]), self._at)
        if name != self._message:
            self._message, self._ended_calls = name, set()
        if used := message.get("tokens"):
            read, output = tokens(used, "cached"), tokens(used, "output") + tokens(used, "thoughts")
            fresh = max(0, tokens(used, "input") - read) + tokens(used, "tool")
            yield Act(
                self._at, self._agent, name, acts.Spent(message.get("model") or "unknown", fresh, output, read, 0)
            )
        calls, text = message.get("toolCalls") or [], text_in(message.get("content"))
        self._last_words = Act(self._at, self._agent, name, acts.Said(text)) if text and not calls else None
        for call in calls:
            if call.get("status") in _ENDED and call["id"] not in self._ended_calls:
                self._ended_calls.add(call["id"])
                self._at = call.get("timestamp") or self._at
                call_name = lasting_id(call["id"], message["timestamp"])
                yield from (Act(self._at, self._agent, call_name, deed) for deed in self._deeds(call))

    def _deeds(self, call: Fields) -> Iterator[Deed]:
        tool, given, text = call["name"], call.get("args") or {}, _response(call.get("result"))
        if tool == "run_shell_command":
            ending = None if given.get("is_background") else gemini_ending(text)
            yield from [acts.Ran(given["command"], ending)] if ending or call["status"] != "error" else []
        elif call["status"] != "success":
            return
        elif tool in ("write_file", "replace"):
            yield gemini_edit(given["file_path"], given.get("old_string"), given.get("new_string"), text)
        elif tool == "write_todos":
            yield acts.task_list(given["todos"], "description")
        elif tool == "complete_task" and self._agent:
            self._has_stopped = True
            result = next(iter(given.values()), None)
            yield acts.Said(text_in(list(result.values()) if isinstance(result, dict) else result))
        elif tool in _DELEGATIONS or acts.may_check(tool):
            yield acts.Unseen()


reader = GeminiReader


def _response(result: object) -> str:
    match result:
        case [{"functionResponse": {"response": dict(response)}}, *_]:
            return text_in(response.get("output") or response.get("error"))
    return text_in(result)
