import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.claude_code import ClaudeCode

SETTINGS, SERVERS = Path(".claude/settings.json"), Path(".mcp.json")
THEIRS = {
    "permissions": {"allow": ["Bash(echo é)"]},
    "hooks": {"PostToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "my-batonlog hook"}]}]},
}


def hooks(event):
    return [hook for group in json.loads(SETTINGS.read_bytes())["hooks"][event] for hook in group["hooks"]]


def given(content):
    SETTINGS.parent.mkdir()
    SETTINGS.write_bytes(content)


@pytest.mark.parametrize("style", [lambda text: text + "\n", lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_installing_keeps_what_is_there_can_be_repeated_and_is_undone_to_the_byte(baton, style):
    pytest.importorskip("mcp")
    given(settings := style(json.dumps(THEIRS, indent="\t", ensure_ascii=False)).encode())
    SERVERS.write_text(servers := json.dumps({"mcpServers": {"other": {"command": "other"}}}, indent=4))
    for result in ("updated", "unchanged"):
        files = [{"path": path.as_posix(), "result": result} for path in (SETTINGS, SERVERS)]
        assert baton.json("install claude") == {"files": files}
    assert len(hooks("PostToolUse")) == 2
    assert json.loads(SERVERS.read_text())["mcpServers"]["batonlog"]["args"][-1] == "mcp"
    baton("install claude --remove")
    assert (SETTINGS.read_bytes(), SERVERS.read_text()) == (settings, servers)


def test_removing_leaves_no_file_that_installing_made(baton):
    baton.script("install claude --remove\ninstall claude\ninstall claude --remove")
    assert not list(Path().iterdir())


def test_the_installed_command_works_with_nothing_on_the_path(baton, tmp_path):
    baton("install claude --store", store := tmp_path / "my store")
    (hook,) = hooks("SubagentStart")
    event = ClaudeCode(baton).event("SubagentStart", "a1")
    subprocess.run([hook["command"], *hook["args"]], input=event, text=True, env={"PATH": ""}, check=True)
    assert baton.json("status --store", store)["tasks"][0]["task"] == "a1"


def test_words_that_would_need_quotes_are_run_without_a_shell(baton):
    for _ in range(2):
        baton("install claude --command", "'C:/Program Files/batonlog.exe'", "--store", "Ann's store")
    (hook,) = hooks("PostToolUse")
    assert (hook["command"], hook["args"][:2]) == ("C:/Program Files/batonlog.exe", ["hook", "--store"])
    baton("install claude --remove")
    assert not SETTINGS.exists()


def test_the_upper_case_ending_that_windows_finds_is_still_our_hook(baton):
    for _ in range(2):
        baton("install claude --command C:/env/Scripts/batonlog.EXE")
    assert len(hooks("SessionEnd")) == 1
    baton("install claude --remove")
    assert not SETTINGS.exists()


def test_another_way_to_start_replaces_the_first(baton):
    baton.script("install claude\ninstall claude --command 'uv run batonlog'")
    assert hooks("SessionEnd") == [{"type": "command", "command": "uv run batonlog hook", "timeout": 30}]
    assert "must end in batonlog" in baton.error("install claude --command make")


@pytest.mark.parametrize(
    "content",
    [
        b'{\n"a": 1,}',
        b"{\n// why\n}",
        b'{\n"hooks": []}',
        b'{"hooks": {\n"PreCompact": 1}}',
        b'{\n"\xe9": 1}',
        b'{\n"a": 1, "a": 2}',
    ],
)
def test_an_unreadable_file_is_refused_with_its_line_and_nothing_is_written(baton, content):
    given(content)
    assert ".claude/settings.json:2:" in baton.error("install claude")
    assert SETTINGS.read_bytes() == content
    assert not SERVERS.exists()


def test_without_the_extra_the_server_is_left_out_and_that_is_said(baton, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "`mcp` extra" in baton("install claude").stderr
    assert (SETTINGS.exists(), SERVERS.exists()) == (True, False)


@pytest.mark.parametrize("folder", ["env", "my env"])
def test_doctor_and_install_say_when_the_hooks_name_a_program_that_is_gone(baton, tmp_path, folder):
    program = tmp_path / folder / "batonlog"
    program.parent.mkdir()
    program.touch(mode=0o755)
    assert "Warning" not in baton("install claude --command", f"'{program}'").stderr
    baton("doctor")
    program.unlink()
    assert str(program) in " ".join(baton("doctor", exits=1).stdout.split())
    assert "which is not there" in baton("install claude --command", f"'{program}'").stderr
