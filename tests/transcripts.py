"""Writing transcripts as Claude Code, Codex and Gemini CLI do. The three take the same steps."""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

PASSING = "..\n2 passed in 0.01s"
FAILING = "F.\nFAILED test_cart.py::test_total - assert 0\n1 failed, 1 passed in 0.01s"
START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def new_id(prefix):
    return prefix + uuid.uuid4().hex


class Written:
    """Each message costs 100 tokens of input, 40 read from the cache, and 20 of output."""

    def __init__(self, folder=None, session=None, now=START):
        self.folder, self.session = str(folder or Path.cwd()), session or str(uuid.uuid4())
        self.now, self.records, self.messages = now, [], 0
        self.begin()
        self.prompt("Fix the total")

    def begin(self):
        pass

    def tick(self):
        self.now += timedelta(seconds=1)
        return self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def save(self, path=None):
        path = Path(path or self.own_place())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{json.dumps(record, separators=(',', ':'))}\n" for record in self.records))
        return path


class ClaudeTranscript(Written):
    agent = None

    def own_place(self):
        folder = Path.home() / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", self.folder)
        return folder / (
            f"{self.session}/subagents/agent-{self.agent}.jsonl" if self.agent else f"{self.session}.jsonl"
        )

    def subagent(self, name):
        other = ClaudeTranscript(self.folder, self.session, self.now)
        other.agent, other.records = name, []
        return other.prompt("Look into it")

    def add(self, kind, message, **fields):
        who = {"isSidechain": True, "agentId": self.agent} if self.agent else {"isSidechain": False}
        where = {"sessionId": self.session, "cwd": self.folder, "timestamp": self.tick()}
        self.records.append({"type": kind, "message": message, **who, **where, **fields})
        return self

    def prompt(self, text, **fields):
        return self.add("user", {"role": "user", "content": text}, **fields)

    def reply(self, block):
        """A record for each block, of which only the last has all the output."""
        name, self.messages = new_id("msg_"), self.messages + 1
        for content, output in (({"type": "thinking", "thinking": "Private thoughts"}, 1), (block, 20)):
            usage = {"input_tokens": 100, "output_tokens": output, "cache_read_input_tokens": 40}
            self.add("assistant", {"id": name, "model": "model-a", "content": [content], "usage": usage})
        return self

    def call(self, tool, given, text="", details=None, *, error=False, call=None):
        call = call or new_id("toolu_")
        self.reply({"type": "tool_use", "id": call, "name": tool, "input": given})
        result = {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": error}
        return self.add("user", {"role": "user", "content": [result]}, toolUseResult=details)

    def run(self, line, output=PASSING, exits=0, call=None):
        text = f"Exit code {exits}\n{output}" if exits else output
        details = f"Error: {text}" if exits else {"stdout": output, "stderr": "", "interrupted": False}
        return self.call("Bash", {"command": line}, text, details, error=bool(exits), call=call)

    def edit(self, path, old="a = 1", new="a = 2"):
        return self.call("Edit", {"file_path": f"{self.folder}/{path}", "old_string": old, "new_string": new})

    def plan(self, **items):
        return self.call("TodoWrite", {"todos": [{"content": name, "status": items[name]} for name in items]})

    def say(self, text):
        return self.reply({"type": "text", "text": text}).prompt("Go on")


class CodexTranscript(Written):
    def own_place(self):
        return Path.home() / f".codex/sessions/2026/03/02/rollout-2026-03-02T09-00-00-{self.session}.jsonl"

    def begin(self):
        self.add("session_meta", id=self.session, cwd=self.folder, timestamp=self.tick())

    def add(self, outer, **payload):
        self.records.append({"timestamp": self.tick(), "type": outer, "payload": payload})
        return self

    def prompt(self, text, turn=None):
        self.turn = turn or str(uuid.uuid4())
        self.add("event_msg", type="task_started", turn_id=self.turn)
        self.add("turn_context", turn_id=self.turn, model="model-a")
        return self.add("event_msg", type="user_message", message=text)

    def count(self):
        """The total so far, twice."""
        self.messages += 1
        last = {"input_tokens": 140, "cached_input_tokens": 40, "output_tokens": 20}
        info = {"total_token_usage": {name: last[name] * self.messages for name in last}, "last_token_usage": last}
        return self.add("event_msg", type="token_count", info=info).add("event_msg", type="token_count", info=info)

    def call(self, tool, given, output, *events):
        call = new_id("call_")
        kind = "custom_tool_call" if isinstance(given, str) else "function_call"
        fields = {"input": given} if isinstance(given, str) else {"arguments": json.dumps(given)}
        self.add("response_item", type=kind, name=tool, call_id=call, **fields)
        for event in events:
            self.add("event_msg", **event)
        return self.add("response_item", type=f"{kind}_output", call_id=call, output=output).count()

    def run(self, line, output=PASSING, exits=0):
        return self.call(
            "exec_command", {"cmd": line}, f"Wall time: 1\nProcess exited with code {exits}\nOutput:\n{output}"
        )

    def edit(self, path, old="a = 1", new="a = 2"):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
        return self.call("apply_patch", patch, "Success. Updated the following files:")

    def plan(self, **items):
        return self.call("update_plan", {"plan": [{"step": name, "status": items[name]} for name in items]}, "Done")

    def say(self, text):
        self.add("event_msg", type="agent_message", message=text)
        self.add("response_item", type="message", role="assistant", content=[{"type": "output_text", "text": text}])
        self.count().add("event_msg", type="task_complete", turn_id=self.turn, last_agent_message=text)
        return self.prompt("Go on")


class GeminiTranscript(Written):
    def own_place(self):
        project = Path.home() / ".gemini/tmp" / sha256(self.folder.encode()).hexdigest()[:8]
        project.mkdir(parents=True, exist_ok=True)
        (project / ".project_root").write_text(self.folder)
        return project / f"chats/session-2026-03-02T09-00-{self.session[:8]}.jsonl"

    def begin(self):
        project = sha256(self.folder.encode()).hexdigest()
        self.records.append({"sessionId": self.session, "projectHash": project, "startTime": self.tick()})

    def prompt(self, text):
        self.records.append({"id": new_id(""), "timestamp": self.tick(), "type": "user", "content": [{"text": text}]})
        return self

    def reply(self, text):
        self.messages += 1
        used = {"input": 140, "cached": 40, "output": 15, "thoughts": 5}
        message = {"id": new_id(""), "timestamp": self.tick(), "type": "gemini", "content": text}
        self.records += [message | {"tokens": used, "model": "model-a"}, {"$set": {"lastUpdated": self.tick()}}]
        return self.records[-2]

    def call(self, tool, given, output):
        message, call = self.reply("The tests pass, so far."), {"id": new_id(""), "name": tool, "args": given}
        result = [{"functionResponse": {"response": {"output": output}}}]
        for state in ({"status": "scheduled"}, {"status": "success", "result": result, "timestamp": self.tick()}):
            self.records.append(message | {"toolCalls": [call | state]})
        return self

    def run(self, line, output=PASSING, exits=0):
        status = f"\nExit Code: {exits}" if exits else ""
        return self.call("run_shell_command", {"command": line}, f"Output: {output}{status}\nProcess Group PGID: 7")

    def edit(self, path, old="a = 1", new="a = 2"):
        return self.call("replace", {"file_path": path, "old_string": old, "new_string": new}, "Successfully modified")

    def plan(self, **items):
        return self.call("write_todos", {"todos": [{"description": name, "status": items[name]} for name in items]}, "")

    def say(self, text):
        self.reply(text)
        return self.prompt("Go on")


KINDS = (ClaudeTranscript, CodexTranscript, GeminiTranscript)
