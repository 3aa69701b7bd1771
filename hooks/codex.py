"""Codex's hook events. They carry no exit status, so only a runner's own summary makes a gate."""

from batonlog.domain.tool_calls import Ending, patched
from batonlog.hooks import claude
from batonlog.hooks.payload import Payload
from batonlog.hooks.witness import Witness

EVENTS = {
    "SessionStart": (),
    "SubagentStart": (),
    "PostToolUse": ("Bash", "apply_patch"),
    "SubagentStop": (),
    "PreCompact": (),
    "Stop": (),
    "SessionEnd": (),
}
STOP, SEND_BACK = "Stop", "block"
PROJECT_VARIABLE = None
last_words = claude.last_words


def translate(name: str, event: Payload, witness: Witness) -> None:
    if name != "PostToolUse":
        claude.translate(name, event, witness)
        return
    tool, response = event.text("tool_name"), event.text("tool_response") or ""
    line = event["tool_input"].text("command") or ""
    if tool == "apply_patch" or (tool == "Bash" and "apply_patch" in line and "*** Begin Patch" in line):
        for edit in patched(line) if "Success." in response else ():
            witness.edited(edit)
    elif tool == "Bash" and line:
        witness.ran(line, Ending(None, response), None)


def handler(words: list[str], event: str) -> dict[str, object]:
    """Codex allows SessionEnd three seconds at most."""
    import shlex

    return {"type": "command", "command": shlex.join(words), "timeout": 3 if event == "SessionEnd" else 30}
