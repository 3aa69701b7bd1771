"""Sending hook events as Claude Code would."""

import json
from pathlib import Path


class ClaudeCode:
    def __init__(self, baton, session="s1"):
        self.baton, self.session = baton, session

    def event(self, name, agent=None, **fields):
        who = {"agent_id": agent, "agent_type": "coder"} if agent else {}
        return json.dumps(
            {"hook_event_name": name, "session_id": self.session, "cwd": str(Path.cwd()), **who, **fields}
        )

    def send(self, name, agent=None, **fields):
        """The hook's reply."""
        return json.loads(self.baton("hook", stdin=self.event(name, agent, **fields)).stdout or "{}")

    def edit(self, path, agent=None):
        given = {"file_path": str(Path(path).absolute()), "old_string": "a", "new_string": "b"}
        return self.send("PostToolUse", agent, tool_name="Edit", tool_input=given, tool_response={})

    def write(self, path, content, agent=None):
        file = Path(path).absolute()
        response = {"type": "update" if file.exists() else "create"}
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.send(
            "PostToolUse", agent, tool_name="Write", tool_input={"file_path": str(file)}, tool_response=response
        )

    def bash(self, command, exits=0, output="", agent=None, **response):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "duration_ms": 40}
        if exits:
            return self.send("PostToolUseFailure", agent, error=f"Exit code {exits}\n{output}", **call)
        return self.send(
            "PostToolUse", agent, tool_response={"stdout": output, "interrupted": False, **response}, **call
        )

    def context(self, source="startup"):
        return self.send("SessionStart", source=source).get("hookSpecificOutput", {}).get("additionalContext")
