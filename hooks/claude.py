"""`batonlog hook`: from a Claude Code hook event on stdin to a message in the inbox.

It runs on every tool call, so all but the start and the end of a session use the standard library alone.
Unknown events and fields are ignored, and only the fields named here are ever read: no prompt, and no transcript.
"""

import json
import os
import re
import sys

from batonlog.domain.errors import BatonlogError
from batonlog.domain.secrets import mask
from batonlog.hooks import inbox
from batonlog.hooks.witness import Ending, Witness
from batonlog.project.locating import locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from batonlog.project.locating import Location

    ReadLog = Callable[[Location, str | None, Callable[[str], None]], str | None]
    """Records what waits in the inbox and, for a session that starts, gives what it should know."""

_EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_SHELL_TOOLS = ("Bash", "PowerShell")
_HANDBACK_TOOL = "SubagentHandback"
EVENTS = {
    "SessionStart": (),
    "SubagentStart": (),
    "PostToolUse": (*_EDIT_TOOLS, *_SHELL_TOOLS, _HANDBACK_TOOL),
    "PostToolUseFailure": _SHELL_TOOLS,
    "SubagentStop": (),
    "PreCompact": (),
    "SessionEnd": (),
}
"""The hook events that are recorded, each with the tools that its matcher names."""
_OTHER_CLIENTS_FAILURES = (
    "exit_code",
    "exitCode",
    "exit_status",
    "returncode",
    "returnCode",
    "code",
    "error",
    "is_error",
)
_NEVER_ENDED = r"(?i)\b(?:not start|to start|spawn|permission|denied|rejected|blocked|abort|interrupt|cancel)"


class Payload:
    """A JSON object, in which a field of the wrong type reads as missing."""

    def __init__(self, value: object) -> None:
        self._fields = value if isinstance(value, dict) else {}

    def __getitem__(self, name: str) -> "Payload":
        return Payload(self._fields.get(name))

    def text(self, name: str) -> str | None:
        value = self._fields.get(name)
        return value if isinstance(value, str) and value.strip() else None

    def amount(self, name: str) -> float | None:
        value = self._fields.get(name)
        return value if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 2**53 else None

    def has(self, *names: str) -> bool:
        return any(self._fields.get(name) for name in names)

    def names(self, *names: str) -> bool:
        return any(isinstance(self._fields.get(name), str) for name in names)

    def is_blank(self, name: str) -> bool:
        return bool(self._fields.get(name, {}) == {})


def answer(store: str | None, read_log: "ReadLog") -> None:
    """Never raises, whatever happens: the agent must go on."""
    try:
        if reply := _reply(_read_event(), store, read_log):
            print(json.dumps(reply), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Exception, KeyboardInterrupt) as error:
        _say(f"batonlog hook: {error}")


def _read_event() -> Payload:
    if sys.stdin is None or sys.stdin.isatty():
        raise ValueError("expects a hook event on stdin; `batonlog install claude` sets that up")
    try:
        return Payload(json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"stdin is not a JSON event ({error}), so nothing was recorded") from None


def _reply(event: Payload, store: str | None, read_log: "ReadLog") -> dict[str, object] | None:
    name = event.text("hook_event_name")
    if name not in EVENTS:
        return None
    # An agent can change its working folder, but its session stays in one project.
    start = os.environ.get("CLAUDE_PROJECT_DIR") or event.text("cwd")
    session, location = event.text("session_id") or "unknown", None
    try:
        location = locate(store, start)
        who = (event.text("agent_id"), event.text("agent_type"), event.text("tool_use_id"))
        _translate(name, event, Witness(location, session, *who))
    except Exception as error:
        cause = mask(_cause(error))[0]
        if location:
            inbox.remember_loss(location.folder, f"{name}: {cause}")
        return _warning(f"batonlog could not record this {name} event ({cause}); `batonlog doctor` says more")
    if name not in ("SessionStart", "SessionEnd"):
        return None
    said: list[str] = []
    reply: dict[str, object] = {}
    try:
        if context := read_log(location, session if name == "SessionStart" else None, said.append):
            reply["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
    except (BatonlogError, OSError) as error:
        said.append(f"the log cannot be read ({_cause(error)}); `batonlog doctor` says more")
    return reply | (_warning("\n".join(f"batonlog: {line}" for line in said[:5])) if said else {})


def _translate(name: str, event: Payload, witness: Witness) -> None:
    is_subagent = event.text("agent_id") is not None
    match name:
        case "PostToolUse" | "PostToolUseFailure":
            _tool_use(event, witness, succeeded=name == "PostToolUse")
        case "SubagentStart" if is_subagent:
            witness.tell("started")
        case "SubagentStop" if is_subagent:
            witness.tell("stopped", event.text("last_assistant_message"))
        case "PreCompact":
            witness.tell("compacting", event.text("trigger"))
        case "SessionStart" if event.text("source") == "resume":
            witness.tell("resumed")
        case "SessionEnd":
            witness.tell("ended")


def _tool_use(event: Payload, witness: Witness, *, succeeded: bool) -> None:
    tool, given, response = event.text("tool_name"), event["tool_input"], event["tool_response"]
    folder = event.text("cwd") or os.getcwd()
    if tool in _EDIT_TOOLS and succeeded and (path := given.text("file_path") or given.text("notebook_path")):
        if not response.has("staged"):  # A staged edit awaits review, and the file is as it was.
            witness.edited(os.path.join(folder, path), created=response.text("type") == "create")
    elif tool == _HANDBACK_TOOL and succeeded and event.text("agent_id"):
        witness.tell("reported", given.text("message"))
    elif tool in _SHELL_TOOLS and (line := given.text("command")):
        duration_ms = event.amount("duration_ms")
        if ending := _success(event) if succeeded else _failure(event):
            witness.ran(line, ending, duration_ms, powershell=tool == "PowerShell")
        witness.keep_files_written_by(line, folder, duration_ms)


def _success(event: Payload) -> Ending | None:
    """The tool also succeeds when the command runs on in the background, or exits with a status that it excuses."""
    response = event["tool_response"]
    if event["tool_input"].has("run_in_background"):
        return None
    if response.has("interrupted", "backgroundTaskId", "backgroundedByUser"):
        return None
    parts = (event.text("tool_response"), response.text("stdout") or response.text("output"), response.text("stderr"))
    # Another client's event may come for a failure too, so there only the runner's own words count.
    is_known = event.is_blank("tool_response") or response.names("stdout", "stderr")
    is_known = is_known and not response.has("returnCodeInterpretation", *_OTHER_CLIENTS_FAILURES)
    # Of so long an output, the event holds only the beginning.
    return Ending(0 if is_known else None, "\n".join(filter(None, parts)), cut=response.has("persistedOutputPath"))


def _failure(event: Payload) -> Ending | None:
    """A failure that states no exit status is still one, unless the command was aborted or never began."""
    if event.has("is_interrupt"):
        return None
    error = event.text("error") or ""
    timed_out = "Command timed out after" in error
    first, _, output = error.partition("\n")
    if stated := re.search(r"(?i)(?:exit|status) code:? ([1-9]\d{0,9})\b", first):
        return Ending(int(stated[1]), output, timed_out=timed_out)
    return None if re.search(_NEVER_ENDED, first) else Ending(None, error, failed=True, timed_out=timed_out)


def _cause(error: Exception) -> str:
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)


def _warning(text: str) -> dict[str, object]:
    """Claude Code shows the user a `systemMessage`, and keeps stderr for its debug log."""
    _say(text)
    return {"systemMessage": text}


def _say(text: str) -> None:
    try:  # noqa: SIM105 - contextlib is slow to import
        print(text, file=sys.stderr, flush=True)
    except OSError:
        pass
