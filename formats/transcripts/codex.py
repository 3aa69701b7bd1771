"""Codex's rollouts. A command appears up to three times: as a call, as an event, and inside a script."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from batonlog.domain.tool_calls import Ending, FileEdit, diffed, patched, text_in
from batonlog.formats.transcripts import acts
from batonlog.formats.transcripts.acts import Act, Fields, Opening, lasting_id, tokens

_SHELLS = ("shell", "container.exec", "shell_command", "exec_command")
_DELEGATIONS = ("wait_agent", "close_agent", "spawn_agent")
_ANSWERS = ("function_call", "custom_tool_call", "local_shell_call", "reasoning", "agent_message", "token_usage_record")
_CHANGES = {"add": "created", "delete": "deleted"}
_TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-")
"""A UUID that sorts by the time at which it was made."""
_JS_STRING = r'"(?:[^"\\\n]|\\.)*"'
_SCRIPTED = re.compile(
    rf'tools\.(?:exec_command|write_stdin)\((?:\s*\{{\s*"?(?:cmd"?: *({_JS_STRING})\s*[,}}]|session_id"?: *(\d+)))?'
)
"""A call in a script, with its command or its process if the source spells that out."""
_STATUS = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,9})$")
_RUNNING = re.compile(r"(?m)^(?:Process running with session|Script running with cell) ID (\w+)")
_LONGEST_OUTPUT = 200_000


def candidates(trees: Sequence[str]) -> Iterator[tuple[Path, str | None]]:
    """Only a rollout's first line says whose it is."""
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    for folder in ("sessions", "archived_sessions"):
        for ending in ("jsonl", "jsonl.zst"):
            yield from ((path, None) for path in (home / folder).rglob(f"rollout-*.{ending}"))


def companions(path: Path, opening: Opening) -> Iterator[Path]:
    return iter(())


def opening_of(path: Path, records: Iterator[Fields]) -> Opening | None:
    first = next(records, {})
    is_bare = "instructions" in first or "git" in first  # The first versions wrap no record.
    meta = first.get("payload") if first.get("type") == "session_meta" else first if is_bare else None
    if not (isinstance(meta, dict) and isinstance(thread := meta.get("id"), str)):
        return None
    parent = meta.get("parent_thread_id")
    match meta.get("source"):
        case {"subagent": {"thread_spawn": {"parent_thread_id": str(spawner)}}}:
            parent = spawner
    session = meta["session_id"] if parent and meta.get("session_id") not in (None, thread) else parent or thread
    folder = meta.get("cwd") or _folder_in_prompt(records)
    commit = meta["git"].get("commit_hash") if isinstance(meta.get("git"), dict) else None
    at = meta.get("timestamp") or first.get("timestamp")
    opening = Opening(str(session), None, folder and str(folder), str(at), commit and str(commit))
    return opening._replace(subagent=thread, agent_type=str(meta.get("agent_role") or "default")) if parent else opening


def _folder_in_prompt(records: Iterator[Fields]) -> str | None:
    told = (re.search(r"<cwd>(.+)</cwd>", text_in(record.get("content"))) for record in records)
    return next((found[1] for found in told if found), None)


class _Open(NamedTuple):
    """A call whose end has not come."""

    id: str
    tool: str
    given: Fields
    output: str = ""


class CodexReader:
    def __init__(self, opening: Opening) -> None:
        self._agent, self._thread = opening.subagent, opening.subagent or opening.session
        self._session = opening.session
        self._at, self._turn, self._model = opening.started_at, "", "unknown"
        self._calls: dict[str, _Open] = {}
        self._running: dict[str, _Open] = {}
        """By the id of the process, or of the script's cell."""
        self._total: Fields = {}
        self._last_words: Act | None = None
        self._is_fork = bool(self._agent)
        self._has_answered = self._is_replay = self._has_command_events = self._has_patch_events = False

    def read(self, record: Fields) -> Iterator[Act]:
        payload = record.get("payload", record)
        kind = payload.get("type") if record.get("type") in ("event_msg", "response_item") else record.get("type")
        self._at = record.get("timestamp") or self._at
        self._has_answered |= kind in _ANSWERS or payload.get("role") == "assistant"
        if kind == "session_meta":
            yield from self._open(payload)
        elif kind in ("task_started", "turn_context"):
            yield from self._begin_turn(payload)
        elif kind == "thread_settings_applied":
            self._model = payload["thread_settings"].get("model") or self._model
        elif kind == "token_count":
            yield from self._count(payload.get("info") or {})
        elif self._is_replay:
            return
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            self._call(payload)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield from self._output(payload)
        else:
            yield from self._event(kind, payload)

    def end(self) -> Iterator[Act]:
        if not self._turn:  # Older versions do not mark the end of a turn.
            yield from self._end_turn()

    def _act(self, name: str, deed: acts.Deed) -> Act:
        return Act(self._at, self._agent, name and lasting_id(name, self._scope), deed)

    @property
    def _scope(self) -> str:
        """The turn, wherever it is replayed."""
        return lasting_id(self._turn, self._session) if self._turn else self._thread

    def _open(self, meta: Fields) -> Iterator[Act]:
        if meta.get("id") == self._thread and meta.get("forked_from_id"):
            self._is_fork = True
            yield self._act("", acts.Unseen())

    def _begin_turn(self, payload: Fields) -> Iterator[Act]:
        """A fork and a subagent replay their parent's turns, which are older than they are."""
        self._model = str(payload.get("model") or self._model)
        if (turn := str(payload.get("turn_id") or self._turn)) != self._turn:
            yield from self._end_turn()
            is_timed = _TIMED_ID.match(turn) and _TIMED_ID.match(self._thread)
            self._turn, self._is_replay = turn, bool(self._is_fork and is_timed and turn[:13] < self._thread[:13])

    def _count(self, info: Fields) -> Iterator[Act]:
        total, before = info.get("total_token_usage") or self._total, self._total
        self._total = total
        # A fork's first count may only restate its parent's.
        if total == before or (self._is_fork and not self._has_answered):
            return
        used = info.get("last_token_usage") or {name: tokens(total, name) - tokens(before, name) for name in total}
        read, written = tokens(used, "cached_input_tokens"), tokens(used, "cache_write_input_tokens")
        fresh = max(0, tokens(used, "input_tokens") - read - written)
        if not self._is_replay:
            name = f"{self._scope} {tokens(total, 'input_tokens')} {tokens(total, 'output_tokens')}"
            yield self._act(name, acts.Spent(self._model, fresh, tokens(used, "output_tokens"), read, written))

    def _event(self, kind: object, payload: Fields) -> Iterator[Act]:
        item = payload["item"] if kind == "item_completed" else payload
        kind, call = item.get("type"), str(item.get("call_id") or item.get("id"))
        if kind in ("exec_command_end", "CommandExecution"):
            yield from self._command_ended(call, item)
        elif kind in ("patch_apply_end", "FileChange"):
            self._has_patch_events = True
            self._calls.pop(call, None)
            if item.get("success") or item.get("status") == "completed":
                yield from (self._act(call, edit) for edit in _edits(item["changes"]))
        elif kind == "message" and item.get("role") == "assistant":
            self._note_last_words(text_in(item.get("content")))
        elif kind == "agent_message" and isinstance(item.get("message"), str):
            self._note_last_words(item["message"])
        elif kind == "task_complete":
            self._note_last_words(item.get("last_agent_message"))
            yield from self._end_turn()
            yield from [self._act("", acts.Stopped())] if self._agent else []
        elif kind == "turn_aborted":
            self._last_words = None
        elif not self._turn and (kind == "user_message" or (kind == "message" and item.get("role") == "user")):
            yield from self._end_turn()

    def _note_last_words(self, text: object) -> None:
        if text and isinstance(text, str):
            # A hook can send the agent back within a turn, so the turn alone does not tell its words apart.
            name = f"{self._scope if self._turn else self._at} {len(text)}"
            self._last_words = self._act(name, acts.Said(text))

    def _end_turn(self) -> Iterator[Act]:
        if self._last_words:
            yield self._last_words
        self._last_words = None

    def _call(self, payload: Fields) -> None:
        self._last_words = None
        given = payload.get("action") or {"input": payload.get("input")}
        given = json.loads(payload["arguments"]) if "arguments" in payload else given
        self._calls[payload["call_id"]] = _Open(payload["call_id"], payload.get("name", "shell"), given)

    def _command_ended(self, call: str, item: Fields) -> Iterator[Act]:
        if item.get("source") == "unified_exec_interaction":
            return
        self._has_command_events = True
        opened = self._calls.pop(call, None) or self._running.pop(str(item.get("process_id")), None)
        output = item.get("aggregated_output") or f"{item.get('stdout') or ''}{item.get('stderr') or ''}"
        status, took = item.get("exit_code"), item.get("duration")
        duration_ms = took["secs"] * 1000 + took["nanos"] // 1_000_000 if isinstance(took, dict) else None
        if item.get("status") != "declined":
            ending = Ending(status, output) if isinstance(status, int) and status >= 0 else None
            yield from self._ran(call, item.get("command") or (opened and _command_of(opened)), ending, duration_ms)

    def _ran(
        self, call: str, command: object, ending: Ending | None, duration_ms: float | None = None
    ) -> Iterator[Act]:
        line, powershell = _line_of(command)
        if line.startswith(("apply_patch", "applypatch")) or "&& apply_patch <<" in line[:300]:
            yield from (self._act(call, edit) for edit in patched(line) if ending and ending.exit_status == 0)
        else:
            yield self._act(call, acts.Ran(line, ending, duration_ms, powershell))

    def _output(self, payload: Fields) -> Iterator[Act]:
        if not (call := self._calls.pop(payload["call_id"], None)):
            return
        output = payload.get("output")
        if call.tool in ("write_stdin", "wait"):
            process = str(call.given.get("session_id") or call.given.get("cell_id"))
            if not (call := self._running.pop(process if call.tool == "write_stdin" else f"cell {process}", None)):
                return
        if call.tool == "exec":
            yield from self._script(call, output)
        elif call.tool in _SHELLS:
            yield from self._progressed(call, *_shell_result(output))
        elif call.tool == "apply_patch" and "Success" in text_in(output)[:200]:
            yield from (self._act(call.id, edit) for edit in patched(call.given["input"]))
        elif call.tool == "update_plan":
            yield self._act(call.id, acts.task_list(call.given["plan"], "step"))
        elif call.tool in _DELEGATIONS or acts.may_check(call.tool):
            yield self._act("", acts.Unseen())

    def _progressed(self, call: _Open, status: int | None, process: str | None, output: str) -> Iterator[Act]:
        output = (call.output + output)[-_LONGEST_OUTPUT:]
        if process:
            self._running[process] = call._replace(output=output)
        if not (process and call.output):
            ending = Ending(status, output) if status is not None and status >= 0 else None
            yield from self._ran(call.id, _command_of(call), ending)

    def _script(self, call: _Open, output: object) -> Iterator[Act]:
        """JavaScript that calls tools. Only older versions leave its commands to be read from the source."""
        source = call.given["input"]
        state, *printed = [text_in([part]) for part in output] if isinstance(output, list) else [text_in(output)]
        if cell := _RUNNING.match(state):
            self._running[f"cell {cell[1]}"] = call
        if not self._has_patch_events and state.startswith("Script completed") and "apply_patch" in source:
            patches = (json.loads(text) for text in re.findall(_JS_STRING, source) if "*** Begin Patch" in text)
            yield from (self._act(call.id, edit) for patch in patches for edit in patched(patch))
        if "update_plan" in source:
            steps = re.findall(rf'step"?: *({_JS_STRING}),\s*"?status"?: *"(\w+)"', source)
            yield self._act(call.id, acts.Planned({json.loads(step): status == "completed" for step, status in steps}))
        if any(acts.may_check(tool) for tool in re.findall(r"tools\.(mcp\w+)", source)):
            yield self._act("", acts.Unseen())
        if not self._has_command_events or cell or "session_id" in "".join(printed):
            yield from self._commands_of_script(call, source, printed)

    def _commands_of_script(self, call: _Open, source: str, printed: list[str]) -> Iterator[Act]:
        steps = _SCRIPTED.findall(source)
        results = [result for text in printed if (result := _chunk(text))]
        for number, (command, process) in enumerate(steps):
            opened = self._running.pop(process, None)
            opened = _Open(f"{call.id} {number}", "shell", {"cmd": json.loads(command)}) if command else opened
            if not opened:
                yield self._act("", acts.Unseen())
            elif self._has_command_events:
                yield from self._ran(opened.id, _command_of(opened), None)
            elif len(results) == len(steps):
                yield from self._progressed(opened, *results[number])
            else:
                # With no status the command may still be running, so only a failure in its output counts.
                ending = Ending(None, opened.output + "\n".join(printed), cut=True) if len(steps) == 1 else None
                yield from self._ran(opened.id, _command_of(opened), ending)


reader = CodexReader


def _command_of(call: _Open) -> object:
    return call.given.get("cmd") or call.given["command"]


def _line_of(command: object) -> tuple[str, bool]:
    """With whether it is for PowerShell."""
    match command:
        case str():
            return command, False
        case [str(shell), *_, "-c" | "-lc" | "-Command" as flag, str(line)] if re.search(
            r"sh(?:ell)?(?:\.exe)?$", shell
        ):
            return line, flag == "-Command"
        case ["apply_patch", str(patch)]:
            return f"apply_patch\n{patch}", False
        case list():
            return shlex.join(command), False
    raise TypeError("a command is a text or a list of words")


def _shell_result(output: object) -> tuple[int | None, str | None, str]:
    """The exit status, or else the id of the process that runs on; and what it printed."""
    text = text_in(output["content"] if isinstance(output, dict) else output)
    with suppress(ValueError):
        match text.startswith("{") and json.loads(text):
            case {"output": str(printed), "metadata": {"exit_code": int(status)}}:
                return status, None, printed
    facts, _, printed = text.partition("\nOutput:\n")
    stated, running = _STATUS.search(facts), _RUNNING.search(facts)
    return int(stated[1]) if stated else None, running[1] if running else None, printed


def _chunk(text: str) -> tuple[int | None, str | None, str] | None:
    """The same, from a result that a script printed whole."""
    with suppress(ValueError):
        match text.startswith("{") and json.loads(text):
            case {"output": str(printed), "exit_code": int(status)}:
                return status, None, printed
            case {"output": str(printed), "session_id": int(process)}:
                return None, str(process), printed
    return None


def _edits(changes: Fields) -> Iterator[FileEdit]:
    for path, change in changes.items():
        if moved_to := change.get("move_path"):
            yield from (FileEdit(path, "deleted"), FileEdit(moved_to, "created"))
        elif kind := _CHANGES.get(change.get("type")):
            yield FileEdit(path, kind)
        else:
            yield diffed(path, change.get("unified_diff", ""))
