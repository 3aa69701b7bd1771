"""Claude Code's transcripts: a record for each block of a message, and a file for each subagent."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from batonlog.domain import times
from batonlog.domain.tool_calls import CLAUDE_EDIT_TOOLS, CLAUDE_SHELL_TOOLS, Ending, FileEdit, replacement, text_in
from batonlog.formats.transcripts import acts
from batonlog.formats.transcripts.acts import Act, Deed, Fields, Opening, lasting_id, tokens

_LONGEST_FOLDER = 200
"""A longer name is cut there, and ends in a hash."""
_TAIL_BYTES = 256 * 1024
_BEGUN = ("Exit code", "Error: Exit code", "Command timed out", "Command failed")
"""How the error of a command begins, unless it was refused."""
_TOKENS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_NOTICE = re.compile(r"<task-id>([\w-]+)</task-id>")
_IN_BACKGROUND = re.compile(r"Command .{0,60}background.{0,20} ID: ([\w-]+)")


def candidates(trees: Sequence[str]) -> Iterator[tuple[Path, str | None]]:
    """A folder is named after the working folder, with dashes, so `shop-v2` looks like a subfolder of `shop`."""
    names = tuple(re.sub(r"[^A-Za-z0-9]", "-", tree)[:_LONGEST_FOLDER] for tree in trees)
    for folder in Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").glob("projects/*"):
        if folder.name.startswith(names):
            yield from ((path, None) for path in folder.glob("*.jsonl"))


def companions(path: Path, opening: Opening) -> Iterator[Path]:
    return (path.with_suffix("") / "subagents").rglob("agent-*.jsonl")


def opening_of(path: Path, records: Iterator[Fields]) -> Opening | None:
    for record in records:
        match record:
            case {"type": "user" | "assistant", "sessionId": str(session), "message": dict(), "timestamp": str(at)}:
                subagent, folder = _agent_of(record), record.get("cwd")
                session = session if subagent else _last_session(path) or session
                folder = folder if isinstance(folder, str) else None
                return Opening(session, subagent, folder, at, agent_type=_type_beside(path) if subagent else None)
    return None


def _last_session(path: Path) -> str | None:
    """A session that carries on from another may begin with records that still name that one."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        tail = file.read()
    while tail:
        tail, _, line = tail.rpartition(b"\n")
        with suppress(ValueError, RecursionError):
            match json.loads(line):
                case {"type": "user" | "assistant", "sessionId": str(session)}:
                    return session
    return None


def _agent_of(record: Fields) -> str | None:
    return str(record.get("agentId") or "subagent") if record.get("isSidechain") else None


class ClaudeReader:
    def __init__(self, opening: Opening) -> None:
        self._own = opening.subagent
        self._calls: dict[str, tuple[str, Fields, str]] = {}
        """Those that await their result: the tool, its input and the time."""
        self._in_background: dict[str, tuple[str, acts.Ran]] = {}
        self._subjects: dict[str, str] = {}
        self._last_words: dict[str | None, Act] = {}
        self._has_begun: set[str | None] = {None, self._own}
        self._last_usage: tuple[str, Fields] | None = None
        self._has_replied = False
        self._handed_back_at: str | None = None

    def read(self, record: Fields) -> Iterator[Act]:
        kind, at = record.get("type"), record.get("timestamp", "")
        if kind in ("assistant", "user"):
            yield from self._message(record, at, _agent_of(record), None)
        elif kind == "progress" and record["data"].get("type") == "agent_progress":
            # Some versions copy each record of a subagent into the main transcript.
            _, given, _ = self._calls.get(record.get("parentToolUseID", ""), ("", {}, ""))
            copy = record["data"]["message"]
            yield from self._message(copy, at, str(record["data"]["agentId"]), given.get("subagent_type"))
        elif kind == "queue-operation" and record.get("operation") == "enqueue":
            yield from self._notice(text_in(record.get("content")), at)
        elif kind == "system" and record.get("subtype") in ("stop_hook_summary", "turn_duration"):
            yield from self._end_turn(_agent_of(record))

    def end(self) -> Iterator[Act]:
        last = self._last_words.get(self._own)
        yield from self._end_turn(self._own)
        if self._own and (at := last.at if last else self._handed_back_at):
            yield Act(at, self._own, "", acts.Stopped())

    def _message(self, record: Fields, at: str, agent: str | None, agent_type: str | None) -> Iterator[Act]:
        if agent not in self._has_begun:
            self._has_begun.add(agent)
            yield Act(at, agent, "", acts.Began(agent_type))
        content = record["message"].get("content")
        if record["type"] == "assistant":
            yield from self._reply(record, content, at, agent)
        elif results := _blocks(content, "tool_result"):
            for block in results:
                yield from self._result(block, record.get("toolUseResult") if len(results) == 1 else None, at, agent)
        else:
            text = text_in(content)
            if text.startswith("[Request interrupted"):
                self._last_words.pop(agent, None)
            yield from self._end_turn(agent)
            yield from self._notice(text, at)
            is_carried_on = record.get("isCompactSummary") and not self._has_replied
            if is_carried_on or text.startswith("<bash-input>"):
                yield Act(at, agent, "", acts.Unseen())

    def _reply(self, record: Fields, content: object, at: str, agent: str | None) -> Iterator[Act]:
        message = record["message"]
        model, usage = str(message.get("model") or "unknown"), message.get("usage")
        if model == "<synthetic>":  # The client's own words, such as an error.
            return
        self._has_replied = True
        name = lasting_id(str(message.get("id") or record.get("uuid") or at), record.get("requestId", ""))
        if isinstance(usage, dict) and (name, usage) != self._last_usage:  # Each block's record repeats it.
            self._last_usage = name, usage
            yield Act(at, agent, name, acts.Spent(model, *[tokens(usage, field) for field in _TOKENS]))
        for call in (calls := _blocks(content, "tool_use")):
            self._calls[call["id"]] = call["name"], call["input"], at
        if calls or message.get("stop_reason") == "tool_use":
            self._last_words.pop(agent, None)
        elif text := text_in(content):
            before = self._last_words.get(agent)
            if before and before.id == name and isinstance(before.deed, acts.Said):
                text = f"{before.deed.text}\n{text}"
            self._last_words[agent] = Act(at, agent, name, acts.Said(text))

    def _end_turn(self, agent: str | None) -> Iterator[Act]:
        if last := self._last_words.pop(agent, None):
            yield last

    def _result(self, block: Fields, details: object, at: str, agent: str | None) -> Iterator[Act]:
        if not (call := self._calls.pop(block["tool_use_id"], None)):
            return
        tool, given, began_at = call
        name, result = lasting_id(block["tool_use_id"], began_at), details if isinstance(details, dict) else {}
        if tool in CLAUDE_SHELL_TOOLS:
            text = text_in(block.get("content"))
            duration_ms = times.milliseconds_between(began_at, at)
            ran = acts.Ran(given["command"], None, duration_ms, powershell=tool == "PowerShell")
            if found := _IN_BACKGROUND.match(text):
                self._in_background[found[1]] = name, ran
            if block.get("is_error"):
                ending = _failure(text)
                yield from [Act(at, agent, name, ran._replace(ending=ending))] if text.startswith(_BEGUN) else []
            else:
                runs_on = found or given.get("run_in_background")
                yield Act(at, agent, name, ran._replace(ending=None if runs_on else _success(text, result)))
        elif block.get("is_error"):
            return
        elif tool in ("Task", "Agent"):
            yield from self._delegated(given, result, began_at, at, agent)
        elif tool == "TaskOutput":
            task = result.get("task", {})
            yield from self._background_ended(
                str(given.get("task_id")), task.get("exitCode"), task.get("output", ""), at
            )
        else:
            self._handed_back_at = at if tool == "SubagentHandback" else self._handed_back_at
            deeds = self._deeds(tool, given, result, text_in(block.get("content")))
            yield from (Act(at, agent, name, deed) for deed in deeds)

    def _deeds(self, tool: str, given: Fields, result: Fields, text: str) -> Iterator[Deed]:
        if tool in CLAUDE_EDIT_TOOLS and not result.get("staged"):
            path = given.get("file_path") or given["notebook_path"]
            if result.get("type") == "create" or text.startswith("File created"):
                yield FileEdit(path, "created")
            else:
                yield replacement(path, given.get("old_string"), given.get("new_string"))
        elif tool == "TodoWrite":
            yield acts.task_list(given["todos"], "content")
        elif tool == "TaskCreate":
            number = result["task"]["id"] if result else re.findall(r"#(\w+)", text)[0]
            self._subjects[str(number)] = subject = str(given["subject"])
            yield acts.Planned({subject: False}, is_whole=False)
        elif tool == "TaskUpdate" and (subject := self._subjects.get(str(given.get("taskId")), "")):
            if given.get("status") == "completed":
                yield acts.Planned({subject: True}, is_whole=False)
            elif given.get("status") == "deleted":
                yield acts.Planned({}, is_whole=False, dropped=subject)
        elif tool == "SubagentHandback":
            yield acts.Said(given["message"])
        elif tool in ("Monitor", "Workflow", "BashOutput", "REPL") or (tool[:5] == "mcp__" and acts.may_check(tool)):
            yield acts.Unseen()
        elif tool == "Skill" and result.get("status") == "forked":
            yield acts.Unseen(result.get("agentId"))

    def _delegated(self, given: Fields, result: Fields, began_at: str, at: str, agent: str | None) -> Iterator[Act]:
        subagent = result.get("agentId")
        if isinstance(subagent, str) and result.get("status") == "completed":
            self._last_words.pop(subagent, None)
            yield Act(began_at, subagent, "", acts.Began(given.get("subagent_type")))
            if subagent not in self._has_begun:
                yield Act(at, agent, "", acts.Unseen(subagent))
            yield Act(at, subagent, subagent, acts.Said(text_in(result.get("content"))))
            yield Act(at, subagent, "", acts.Stopped())
        else:
            yield Act(at, agent, "", acts.Unseen(subagent))

    def _notice(self, text: str, at: str) -> Iterator[Act]:
        """That a command or a subagent in the background has ended."""
        if text.startswith("<task-notification>") and (task := _NOTICE.search(text)):
            status = re.search(r"exit code (\d{1,9})\)?</summary>", text)
            yield from self._background_ended(task[1], int(status[1]) if status else None, "", at)

    def _background_ended(self, task: str, status: object, output: str, at: str) -> Iterator[Act]:
        if task not in self._in_background:
            yield Act(at, self._own, "", acts.Unseen(task))
            return
        name, ran = self._in_background[task]
        ending = Ending(status, output) if isinstance(status, int) else None
        yield Act(at, self._own, name, ran._replace(ending=ending, duration_ms=None))


reader = ClaudeReader


def _blocks(content: object, kind: str) -> list[Fields]:
    blocks = content if isinstance(content, list) else ()
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


def _failure(text: str) -> Ending | None:
    stated = re.match(r"(?:Error: )?Exit code (\d{1,9})\b\n?", text)
    if not stated or "[Request interrupted" in text[:100]:
        return None
    return Ending(int(stated[1]), text[stated.end() :], timed_out="Command timed out after" in text)


def _success(text: str, result: Fields) -> Ending | None:
    """The tool also succeeds when it excuses an exit status. A subagent's records have the text alone."""
    if result.get("interrupted") or result.get("backgroundTaskId"):
        return None
    output = "\n".join(filter(None, [result["stdout"], result.get("stderr")])) if "stdout" in result else text
    is_cut = "persistedOutputPath" in result or text.startswith("<persisted-output>")
    return Ending(None if result.get("returnCodeInterpretation") else 0, output, cut=is_cut)


def _type_beside(path: Path) -> str | None:
    with suppress(OSError, ValueError, RecursionError):
        match json.loads(path.with_suffix(".meta.json").read_bytes()):
            case {"agentType": str(agent_type)}:
                return agent_type
    return None
