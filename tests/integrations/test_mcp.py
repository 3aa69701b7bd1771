import asyncio
import json
import os
import re
import subprocess
import sys

import pytest

from batonlog.api.full_log import FullLog
from batonlog.projections.analytics import catalog
from tests.claude_code import ClaudeCode
from tests.shell import PROGRAM

mcp = pytest.importorskip("mcp")


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text


def drive(server, script):
    async def connected():
        async with mcp.Client(server) as client:
            await script(Agent(client))

    asyncio.run(connected())


@pytest.fixture
def server(journal):
    from batonlog.integrations.mcp.server import server_for

    return server_for(FullLog(journal.project, actor="tester", say=journal.say))


def test_the_sdks_client_drives_the_real_process_through_a_whole_run(baton, repository):
    async def script(call):
        assert (await call("resume"))["found"] is False
        assert (await call("start_run", run="r1"))["run"] == "r1"
        await call("start_task", task="icons", phase=1, items=["a", "b", "c"], gates=["lint", "tests"])
        batch = await call("record_batch", items=["a", {"name": "b", "score": 100}], key="first")
        assert (batch["task"]["done"], batch["task"]["total"]) == (2, 3)
        assert (await call("record_batch", items=["a", {"name": "b", "score": 100}], key="first"))["repeated"]
        await call("record_handoff", notes="Sprites are cached", next_steps=["Draw c"], decisions=["Keep SVG"])
        resumed = await call("resume")
        assert (resumed["pending"], resumed["next_steps"]) == (["c"], ["Draw c"])
        assert "Keep SVG" in resumed["prompt"]

        failed = await call("record_gate", gate="lint", failed=["unused-import"])
        assert failed["task"]["gates"] == {"lint": "FAIL", "tests": "SKIPPED"}
        await call("record_gate", gate="lint", status="PASS")
        await call("record_gate", gate="tests", passed=["draws"])
        await call("record_batch", items=["c"])
        assert (await call("finish_task", created=["icons/c.svg"]))["task"]["verdict"] == "PASS"

        await call("start_task", task="menu", phase="2")
        brief = (await call("brief", task="menu"))["brief"]
        assert "icons/c.svg" in brief
        assert "Sprites are cached" in brief
        await call("finish_task", status="blocked", reason="no design yet")
        assert [task["status"] for task in (await call("status"))["tasks"]] == ["completed", "blocked"]
        assert (await call("search", query="sprites", phase=1, mode="keyword"))["results"][0]["task"] == "icons"
        await call("finish_run")
        assert "menu" in [finding["task"] for finding in (await call("audit"))["findings"]]
        assert (await call("query", sql="select distinct evidence from gates"))["rows"] == [{"evidence": "claimed"}]

    process = mcp.StdioServerParameters(command=PROGRAM[0], args=[*PROGRAM[1:], "mcp"], env=dict(os.environ))
    drive(process, script)
    assert [(run["run"], run["status"]) for run in baton.json("run list")] == [("r1", "finished")]


def test_a_tool_is_refused_in_the_words_of_the_command_line(server, baton):
    baton.script("task start t --item a --item b\nbatch a")

    async def script(call):
        for line, tool, arguments in [
            ("task start t", "start_task", {"task": "t"}),
            ("batch a", "record_batch", {"items": ["a"]}),
            ("batch z", "record_batch", {"items": ["z"]}),
            ("task finish", "finish_task", {}),
        ]:
            assert baton.error(line, exits=1).removeprefix("Error: ").strip() in await call.refused(tool, **arguments)
        assert "0 to 100" in await call.refused("record_gate", gate="g", score=101)
        assert "SELECT" in await call.refused("query", sql="drop view tasks")

    drive(server, script)


def test_evidence_cannot_be_set_and_no_argument_is_dropped_or_misread(server, journal):
    async def script(call):
        assert "does not take evidence" in await call.refused("record_gate", gate="g", status="PASS", evidence="parsed")
        assert "does not take failures" in await call.refused("record_gate", gate="g", passed=["a"], failures=["b"])
        assert "takes no reason" in await call.refused("finish_task", reason="the tests fail")
        assert "leave out `to`" in await call.refused("record_handoff", decisions=["Keep SVG"], to="menu")
        assert "score" in await call.refused("record_gate", gate="g", score=True)

    drive(server, script)
    assert not journal.exists


def test_every_tool_is_described_and_typed(server):
    async def script(call):
        tools = (await call.client.list_tools()).tools
        assert all(len(tool.description) > 50 and "truncated" in tool.output_schema["properties"] for tool in tools)
        reading = {tool.name for tool in tools if tool.annotations.read_only_hint}
        assert reading == {"resume", "status", "brief", "search", "audit", "query"}
        (query,) = (tool.description for tool in tools if tool.name == "query")
        assert set(catalog.ALL_NAMES) <= set(re.findall(r"\w+", query))

    drive(server, script)


@pytest.mark.parametrize("default", ["run", "task"])
def test_the_servers_own_run_or_task_need_not_exist_yet_for_resume(journal, baton, default):
    from batonlog.integrations.mcp.server import server_for

    baton("note begun")

    async def script(call):
        assert (await call("resume"))["found"] is False
        assert f"no {default} job-7" in await call.refused("resume", **{default: "job-7"})

    drive(server_for(FullLog(journal.project, say=journal.say), **{default: "job-7"}), script)


def test_answers_are_bounded_and_say_when_they_were_cut(server, baton):
    baton("note begun")

    async def script(call):
        assert (await call("query", sql="select 1"))["truncated"] is False
        many = await call("query", sql="select * from range(1000)")
        assert (len(many["rows"]), many["truncated"]) == (100, True)
        wide = await call("query", sql="select repeat('x', 100000) from range(90)")
        assert wide["truncated"]
        assert len(json.dumps(wide, ensure_ascii=False)) <= 30_000

    drive(server, script)


def test_each_call_sees_what_hooks_have_left_since_the_last(server, baton):
    baton("note begun")

    async def script(call):
        await call("status")
        ClaudeCode(baton).edit("a.py")
        assert (await call("query", sql="select path from files"))["rows"] == [{"path": "a.py"}]

    drive(server, script)


def test_without_the_extra_the_command_says_what_to_install():
    code = "import sys; sys.modules['mcp'] = None; from batonlog.__main__ import main; main()"
    ended = subprocess.run([sys.executable, "-c", code, "mcp"], capture_output=True, text=True, input="")
    assert (ended.returncode, ended.stdout) == (2, "")
    assert "`mcp` extra" in ended.stderr
