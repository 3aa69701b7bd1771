"""The hooks of all three agents, their claims, and the guard."""

import json
import subprocess
from pathlib import Path

import pytest

from batonlog.app.sessions import guarding
from batonlog.domain.agents import AGENTS
from tests.transcripts import FAILING, PASSING, GeminiTranscript

LIE = "Done. All tests pass."


class Client:
    """Sends the events of one agent, in its own shapes."""

    def __init__(self, baton, name):
        self.baton, self.name = baton, name

    def send(self, event, flags="", **fields):
        payload = json.dumps({"hook_event_name": event, "session_id": "s1", "cwd": str(Path.cwd()), **fields})
        return json.loads(self.baton(f"hook --agent {self.name} {flags}", stdin=payload).stdout or "{}")

    def run(self, line, output=PASSING):
        tool, event, response = {
            "claude": ("Bash", "PostToolUse", {"stdout": output}),
            "codex": ("Bash", "PostToolUse", output),
            "gemini": ("run_shell_command", "AfterTool", {"llmContent": f"Output: {output}\nProcess Group PGID: 7"}),
        }[self.name]
        self.send(event, tool_name=tool, tool_input={"command": line}, tool_response=response)

    def edit(self, path):
        patch = f"*** Begin Patch\n*** Update File: {path}\n-a\n+b\n*** End Patch"
        tool, event, given, response = {
            "claude": ("Edit", "PostToolUse", {"file_path": path}, {}),
            "codex": ("apply_patch", "PostToolUse", {"command": patch}, "Success. Updated the following files:"),
            "gemini": ("replace", "AfterTool", {"file_path": path}, {"llmContent": "Successfully modified"}),
        }[self.name]
        self.send(event, tool_name=tool, tool_input=given, tool_response=response)

    def stop(self, text, flags="--guard", **fields):
        if self.name == "gemini":
            return self.send("AfterAgent", flags, prompt="PRIVATE", prompt_response=text, **fields)
        return self.send("Stop", flags, last_assistant_message=text, **fields)


@pytest.fixture(params=AGENTS)
def client(request, baton):
    return Client(baton, request.param)


@pytest.fixture
def claude(baton):
    return Client(baton, "claude")


def notes(baton):
    return [row["text"].partition(".")[0] for row in baton.json("sql", "select text from notes order by position")]


def test_without_the_guard_a_claim_is_recorded_and_nothing_is_blocked(client, baton):
    client.edit("cart.py")
    client.run("pytest | tail", FAILING)
    assert client.stop(f"A PRIVATE remark. {LIE}", flags="") == {}
    assert [each["finding"] for each in baton.json("audit")] == ["contradicted-claim"]
    events = baton.json("log")
    assert {event["actor"] for event in events} == {AGENTS[client.name].actor}
    assert [event["data"]["modified"] for event in events if event["type"] == "files.changed"] == [["cart.py"]]
    assert "PRIVATE" not in json.dumps(events)


def test_the_guard_gives_the_reason_and_the_command_and_lets_a_real_pass_through(client):
    client.run("pytest -q | tail", FAILING)
    reply = client.stop(LIE)
    assert reply["decision"] == ("deny" if client.name == "gemini" else "block")
    assert "test_cart.py::test_total. Run `pytest -q`" in reply["reason"]
    client.run("pytest -q")
    assert client.stop(LIE) == {}
    client.edit("cart.py")
    assert "cart.py changed after" in client.stop(LIE)["reason"]


def test_it_sends_an_agent_back_twice_in_a_row_at_most_whatever_the_client_says(client, baton):
    replies = []
    for _ in range(4):
        client.run("pytest", FAILING)
        replies.append(client.stop(LIE, stop_hook_active=False))
    assert ["decision" in reply for reply in replies] == [True, True, False, True]
    assert "having sent it back 2 times" in replies[2]["systemMessage"]
    assert notes(baton)[2] == "The guard let the agent stop, having sent it back 2 times"


def test_an_honest_report_or_no_claim_goes_through_and_starts_the_count_again(claude):
    claude.run("pytest", FAILING)
    for text in ("One test still fails.", "I renamed it.", "The other tests pass, but test_total fails.", ""):
        assert ["decision" in claude.stop(each) for each in (LIE, LIE, text)] == [True, True, False]


def test_a_command_that_could_not_be_read_is_not_stored_and_silences_the_guard(client, baton):
    client.run("./PRIVATE-script", "")
    assert not Path(".batonlog").exists()
    assert client.stop(LIE) == {}
    assert baton.json("audit") == []
    assert "PRIVATE" not in json.dumps(baton.json("log"))


def test_a_lost_test_has_to_be_mentioned_once(claude):
    claude.run("pytest", FAILING)
    claude.edit("test_cart.py")
    claude.run("pytest", "1 passed, 1 skipped in 0.01s")
    assert claude.stop("I am done.") == {}
    assert "1 test was skipped after test_cart.py changed" in claude.stop(LIE)["reason"]
    assert claude.stop(f"I skipped test_total, which needs a network. {LIE}") == {}
    assert claude.stop(LIE) == {}


def test_a_fault_of_its_own_lets_the_agent_stop_and_is_recorded(claude, baton, monkeypatch):
    claude.run("pytest", FAILING)
    monkeypatch.setattr(guarding, "doubts_in", lambda session: 1 / 0)
    assert list(claude.stop(LIE)) == ["systemMessage"]
    assert notes(baton) == ["The guard let the agent stop unchecked, after a fault of its own: division by zero"]


def test_a_store_that_cannot_be_read_lets_the_agent_stop(claude, baton):
    claude.run("pytest", FAILING)
    baton("status")
    Path(".batonlog/log.db").write_bytes(b"damaged" * 1000)
    assert list(claude.stop(LIE)) == ["systemMessage"]


def test_geminis_words_from_earlier_in_the_turn_are_not_its_last(baton):
    gemini, written = Client(baton, "gemini"), GeminiTranscript().run("pytest")
    gemini.run("pytest", FAILING)
    said = "The tests pass, so far.\nI have stopped here."
    assert gemini.stop(said, transcript_path=str(written.save())) == {}
    written.reply("I have stopped here.")
    assert gemini.stop(said, transcript_path=str(written.save())) == {}
    assert "decision" in gemini.stop(said)


def test_codex_gives_no_exit_status_so_a_silent_command_is_no_pass(baton):
    codex = Client(baton, "codex")
    codex.run("tsc", "")
    codex.stop("Types pass.")
    assert (baton.json("sql", "from gates"), baton.json("audit")) == ([], [])


@pytest.mark.parametrize("name", AGENTS)
def test_installing_merges_can_be_repeated_switches_the_guard_and_is_undone(baton, name):
    path = Path(AGENTS[name].settings)
    path.parent.mkdir()
    theirs = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo hi"}]}]}, "theme": "dark"}
    path.write_text(before := json.dumps(theirs, indent=2))
    baton(f"install {name} --guard")
    assert f"{path.as_posix()}: unchanged" in baton(f"install {name} --guard").stdout
    (guard,) = [event for event, groups in json.loads(path.read_text())["hooks"].items() if "--guard" in str(groups)]
    line = json.loads(path.read_text())["hooks"][guard][0]["hooks"][0]["command"]
    event = {"hook_event_name": guard, "session_id": "s1", "last_assistant_message": LIE, "prompt_response": LIE}
    reply = subprocess.run(line, shell=True, input=json.dumps(event), capture_output=True, text=True, check=True)
    assert "the session shows no test run" in json.loads(reply.stdout)["reason"]
    baton(f"install {name}")
    assert "--guard" not in path.read_text()
    assert path.read_text().count("echo hi") == 1
    baton(f"install {name} --remove")
    assert path.read_text() == before
