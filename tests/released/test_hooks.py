"""What a release's hooks left waiting is recorded, and the hooks that it installed go on working."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.claude_code import ClaudeCode
from tests.plans import put, rows
from tests.released import freeze
from tests.released.answers import answers, given_by
from tests.released.hooked import LEFT_OPEN
from tests.shell import PROGRAM

SAMPLES = sorted(Path(__file__).parent.glob("hooks-*"))
every_release = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
every_installation = pytest.mark.parametrize(
    ("command", "files"),
    [
        pytest.param(command, files, id=f"{sample.name} {command}")
        for sample in SAMPLES
        for command, files in json.loads((sample / "installed.json").read_text("utf-8")).items()
    ],
)


def assert_it_is_recorded(baton, sample):
    shutil.copytree(sample / "inbox", ".batonlog/inbox")
    then = given_by(sample)
    assert answers(baton, then) == then
    assert list(Path(".batonlog/inbox").iterdir()) == []


@every_release
def test_waiting_events_are_recorded_as_their_release_recorded_them(baton, sample):
    assert_it_is_recorded(baton, sample)


@pytest.mark.slow
def test_the_sample_that_would_be_made_now_works_elsewhere(baton, tmp_path):
    assert_it_is_recorded(baton, freeze.hooks_sample(tmp_path))


@every_release
def test_a_session_that_began_under_a_release_ends_under_this_one(baton, sample):
    shutil.copytree(sample / "inbox", ".batonlog/inbox")
    session = ClaudeCode(baton, LEFT_OPEN)
    session.edit("vat.py")
    session.send("SessionEnd")
    ours = f"where run like 'session-{LEFT_OPEN}%'"
    assert rows(baton, f"select status from runs {ours}") == [("finished",)]
    assert rows(baton, f"select path from files {ours} order by path") == [("tax.py",), ("vat.py",)]


def write(files):
    for name, text in files.items():
        put(name, text)


def arguments_in(text):
    """Of each hook in a file of settings, what follows the program."""
    for groups in json.loads(text).get("hooks", {}).values():
        for hook in (hook for group in groups for hook in group["hooks"]):
            words = hook.get("args") or shlex.split(hook["command"])
            yield tuple(words[words.index("hook") :])


@pytest.mark.slow
@every_release
def test_each_installed_hook_still_records(baton, sample, tmp_path):
    installed = json.loads((sample / "installed.json").read_text("utf-8"))
    hooks = {each for files in installed.values() for text in files.values() for each in arguments_in(text)}
    assert hooks
    event = json.dumps({"hook_event_name": "SessionEnd", "session_id": "s", "cwd": str(Path.cwd())})
    for arguments in sorted(hooks):
        here = [word.replace("/srv", str(tmp_path)) for word in arguments]
        store = Path(here[-1] if "--store" in here else ".batonlog")
        (store / "log.db").mkdir(parents=True)  # So that the event is left waiting.
        subprocess.run([*PROGRAM, *here], input=event, text=True, capture_output=True, check=True)
        (message,) = (json.loads(file.read_text()) for file in store.glob("inbox/*.json"))
        agent = here[here.index("--agent") + 1] if "--agent" in here else "claude"
        assert (message["kind"], message["client"]) == ("ended", agent)
        shutil.rmtree(store)


@every_installation
def test_installing_again_leaves_only_the_new_hooks(baton, command, files):
    agent = command.split()[1]
    fresh = {file["path"]: Path(file["path"]).read_text() for file in baton.json("install", agent)["files"]}
    write({name: files[name] for name in fresh})
    baton("install", agent)
    assert {name: json.loads(Path(name).read_text()) for name in fresh} == {
        name: json.loads(text) for name, text in fresh.items()
    }


@every_installation
def test_removing_leaves_nothing(baton, command, files):
    write(files)
    baton("install", command.split()[1], "--remove")
    assert list(Path().iterdir()) == []
