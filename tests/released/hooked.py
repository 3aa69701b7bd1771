"""What a release's hooks leave for a later one to find: events that wait in the inbox, and the agents' settings."""

import json
import shutil
from pathlib import Path

from tests.claude_code import ClaudeCode
from tests.transcripts import FAILING, PASSING

WAYS_TO_INSTALL = (
    "--command /opt/tools/bin/batonlog",
    "--command '/opt/tools/bin/python -P -m batonlog'",
    "--command 'uv run batonlog' --store /srv/audit",
    """--command '"/opt/my tools/batonlog"' --store '/srv/my audit'""",
)
QUESTIONS = (
    "sql 'select run, status from runs order by all'",
    "sql 'select run, task, status, attempt, verdict from tasks order by all'",
    "sql 'select run, task, gate, status, evidence from gates order by position'",
    "sql 'select run, task, path, change from files order by all'",
    "sql 'select run, task, recipient from handoffs order by position'",
    "sql 'select path, version, sha256 from imports order by all'",
    "sql 'select run, task, kind from notes order by all'",
    """sql "select run, task from events where type = 'claim.recorded' order by position\"""",
)
LEFT_OPEN = "unended"
"""The session whose end the sample does not hold."""
_PLAN = "---\nfiles_modified: [cart.py]\n---\n<task><name>Add the café</name></task>\n"


def installed(baton, agents):
    """By command, the text of each file that it wrote."""
    found = {}
    for command in (f"install {agent} {way}" for agent in agents for way in WAYS_TO_INSTALL):
        paths = [Path(file["path"]) for file in baton.json(command)["files"]]
        found[command] = {path.as_posix(): path.read_text("utf-8") for path in paths}
        for path in paths:
            path.unlink()
    return found


def keep_waiting(sample, send):
    """The start and the end of a session would empty the inbox, so the store cannot be opened while `send` runs."""
    Path(".batonlog/log.db").mkdir(parents=True)
    send()
    Path(".batonlog/log.db").rmdir()
    shutil.copytree(".batonlog/inbox", sample / "inbox", dirs_exist_ok=True)


def claude_sessions(baton):
    ended = ClaudeCode(baton, "ended")
    ended.send("SessionStart", source="resume")
    ended.send("SubagentStart", "a1")
    ended.edit("cart.py", "a1")
    ended.bash("pytest", 1, FAILING, "a1")
    ended.bash("ruff check && pytest", 0, PASSING, "a1")
    ended.send("PostToolUse", "a1", tool_name="SubagentHandback", tool_input={"message": "The cart adds up."})
    ended.send("SubagentStop", "a1", last_assistant_message="All tests pass.")
    ended.write(".planning/phases/01-cart/01-01-PLAN.md", _PLAN)
    ended.write(".planning/phases/01-cart/01-02-PLAN.md", _PLAN.encode("utf-16"))
    ended.write(".planning/phases/01-cart/01-03-PLAN.md", _PLAN.encode("cp1252"))
    ended.send("PreCompact", trigger="auto")
    ended.send("SessionEnd")
    unended = ClaudeCode(baton, LEFT_OPEN)
    unended.edit("tax.py")
    unended.bash("mypy . && npm test", 1)
    unended.send("PostToolUseFailure", tool_name="Bash", tool_input={"command": "npm test"}, error="It broke")
    unended.bash("npm test")
    unended.send("Stop", last_assistant_message="All tests pass.")


def other_sessions(baton):
    def send(agent, name, **fields):
        event = {"hook_event_name": name, "session_id": agent, "cwd": str(Path.cwd()), **fields}
        baton("hook --agent", agent, stdin=json.dumps(event))

    patch = "*** Begin Patch\n*** Delete File: old.py\n*** End Patch"
    for number, (tool, line, response) in enumerate([("apply_patch", patch, "Success."), ("Bash", "pytest", FAILING)]):
        call = {"tool_name": tool, "tool_input": {"command": line}, "tool_response": response}
        send("codex", "PostToolUse", tool_use_id=f"call_{number}", **call)
    send("codex", "Stop", last_assistant_message="All tests pass.")
    send("codex", "SessionEnd")
    ran = {"tool_input": {"command": "pytest"}, "tool_response": {"llmContent": f"Output: {PASSING}"}}
    send("gemini", "AfterTool", tool_name="run_shell_command", **ran)
    send("gemini", "AfterAgent", prompt_response="All tests pass.")
    send("gemini", "SessionEnd")
