"""Claude Code's hook events. Only the fields named here are ever read: no prompt, and no transcript."""

import re

from batonlog.domain.tool_calls import CLAUDE_EDIT_TOOLS, CLAUDE_SHELL_TOOLS, Ending, FileEdit, replacement
from batonlog.hooks.payload import Payload
from batonlog.hooks.witness import Witness

_HANDBACK_TOOL = "SubagentHandback"
EVENTS = {
    "SessionStart": (),
    "SubagentStart": (),
    "PostToolUse": (*CLAUDE_EDIT_TOOLS, *CLAUDE_SHELL_TOOLS, _HANDBACK_TOOL),
    "PostToolUseFailure": CLAUDE_SHELL_TOOLS,
    "SubagentStop": (),
    "PreCompact": (),
    "Stop": (),
    "SessionEnd": (),
}
STOP, SEND_BACK = "Stop", "block"
PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"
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


def translate(name: str, event: Payload, witness: Witness) -> None:
    is_subagent = event.text("agent_id") is not None
    match name:
        case "PostToolUse" | "PostToolUseFailure":
            _tool_use(event, witness, succeeded=name == "PostToolUse")
        case "SubagentStart" if is_subagent:
            witness.tell("started")
        case "SubagentStop" if is_subagent:
            witness.claimed(last_words(event))
            witness.tell("stopped", last_words(event))
        case "PreCompact":
            witness.tell("compacting", event.text("trigger"))


def handler(words: list[str], event: str) -> dict[str, object]:
    """Every Claude Code runs a line of shell, but in sh or in PowerShell, which quote differently.

    So words that would need quotes go in `args`, which are run without a shell from version 2.1.139 on. Without a
    timeout, SessionEnd would get a second and a half, and the others ten minutes.
    """
    import shlex

    line = shlex.join(words)
    command = {"command": line} if line == " ".join(words) else {"command": words[0], "args": words[1:]}
    return {"type": "command", **command, "timeout": 30}


def last_words(event: Payload) -> str | None:
    return event.text("last_assistant_message")


def _tool_use(event: Payload, witness: Witness, *, succeeded: bool) -> None:
    tool, given, response = event.text("tool_name"), event["tool_input"], event["tool_response"]
    if tool in CLAUDE_EDIT_TOOLS and succeeded and (path := given.text("file_path") or given.text("notebook_path")):
        edit = replacement(path, given.raw("old_string"), given.raw("new_string"))
        if not response.has("staged"):  # A staged edit awaits review, and the file is as it was.
            witness.edited(FileEdit(path, "created") if response.text("type") == "create" else edit)
    elif tool == _HANDBACK_TOOL and succeeded and event.text("agent_id"):
        witness.tell("reported", given.text("message"))
        witness.claimed(given.text("message"))
    elif tool in CLAUDE_SHELL_TOOLS and (line := given.text("command")):
        ending = _success(event) if succeeded else _failure(event)
        witness.ran(line, ending, event.amount("duration_ms"), powershell=tool == "PowerShell")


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
