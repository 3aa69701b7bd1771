"""Gemini CLI's hook events. They do not say which agent acted, so a subagent's work is the main task's."""

import json
import os

from batonlog.domain.tool_calls import gemini_edit, gemini_ending, text_in
from batonlog.hooks.payload import Payload
from batonlog.hooks.witness import Witness

# PreCompress is left out: it comes before every request, whether or not anything is compressed.
EVENTS = {
    "SessionStart": (),
    "AfterTool": ("run_shell_command", "write_file", "replace"),
    "AfterAgent": (),
    "SessionEnd": (),
}
STOP, SEND_BACK = "AfterAgent", "deny"
PROJECT_VARIABLE = "GEMINI_PROJECT_DIR"
_TAIL_BYTES = 1024 * 1024


def translate(name: str, event: Payload, witness: Witness) -> None:
    tool, given, response = event.text("tool_name"), event["tool_input"], event["tool_response"]
    text = text_in(response.raw("llmContent"))
    if tool == "run_shell_command" and (line := given.text("command")):
        witness.ran(line, None if given.has("is_background") else gemini_ending(text), None)
    elif tool in ("write_file", "replace") and (path := given.text("file_path")) and not response.has("error"):
        witness.edited(gemini_edit(path, given.raw("old_string"), given.raw("new_string"), text))


def last_words(event: Payload) -> str | None:
    """The event joins all that the model said in the turn. The transcript's end shows where the last message began."""
    said = event.text("prompt_response") or ""
    latest = _latest_message(event.text("transcript_path") or "")
    _, found, after = said.rpartition(latest) if latest else ("", "", said)
    return after if after.strip() else found


def _latest_message(transcript: str) -> str:
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, os.path.getsize(transcript) - _TAIL_BYTES))
            lines = file.read().split(b"\n")
        for line in reversed(lines):
            message = Payload(json.loads(line)) if b'"type":"gemini"' in line else Payload(None)
            if text := text_in(message.raw("content")).strip():
                return text
    except (OSError, ValueError, RecursionError):
        pass
    return ""


def handler(words: list[str], event: str) -> dict[str, object]:
    import shlex

    return {"type": "command", "name": "batonlog", "command": shlex.join(words), "timeout": 30_000}
