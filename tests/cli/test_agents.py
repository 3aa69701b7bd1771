import json
import subprocess
from pathlib import Path

import pytest

from tests.shell import PROGRAM, git

ROSTER = {2: ["002", "003", "004", "005"], 3: ["006", "007", "008", "009"], 4: ["010", "011", "012"]}
SHARED_FILE = {"002": "config.py", "004": "config.py", "006": "config.py", "007": "db.py", "009": "db.py"}


def at_once(commands):
    running = [subprocess.Popen([*PROGRAM, *words], cwd=folder, stderr=subprocess.PIPE) for folder, words in commands]
    for process in running:
        _, said = process.communicate()
        assert process.returncode == 0, said


def checkpoint(name):
    return json.loads(Path(f"progress/phase-{name}-checkpoint.json").read_text())


@pytest.mark.slow
def test_eleven_agents_in_three_phases(baton, repository, tmp_path):
    plan = [f"[[phases]]\nid = {phase}\ntasks = {json.dumps(agents)}" for phase, agents in ROSTER.items()]
    Path("plan.toml").write_text("\n".join(['profile = "agent"', *plan]))
    baton("run start r --plan plan.toml")
    clashes = {2: [("config.py", ["002", "004"])], 3: [("db.py", ["007", "009"])], 4: []}
    earlier = []
    for phase, agents in ROSTER.items():
        assert baton.json("ready") == agents
        brief = baton.json("brief", agents[0])
        assert [(each["task"], each["notes"]) for each in brief["handoffs"]] == [(a, f"from {a}") for a in earlier]
        assert {file["path"] for file in brief["files"]} == {
            path for agent in earlier for path in (f"{agent}.py", SHARED_FILE.get(agent)) if path
        }
        assert [(each["file"], each["tasks"]) for each in brief["conflicts"]] == [
            clash for before in range(2, phase) for clash in clashes[before]
        ]
        for agent in agents:
            git("worktree", "add", "--quiet", tmp_path / agent)
        at_once((tmp_path / agent, ["task", "start", agent]) for agent in agents)
        for agent in agents:
            for name in filter(None, (f"{agent}.py", SHARED_FILE.get(agent))):
                (tmp_path / agent / name).write_text(agent)
        assert not Path(f"progress/phase-{phase}-checkpoint.json").exists()
        at_once((tmp_path / a, ["task", "finish", a, "--from-git", "--notes", f"from {a}"]) for a in agents)

        whole = checkpoint(phase)
        assert [each["agent_id"] for each in whole["agents"]] == agents
        assert {str(repository / f"{agent}.py") for agent in agents} <= set(whole["files_created"])
        assert [each["file"] for each in whole["conflicts"]] == [str(repository / file) for file, _ in clashes[phase]]
        for file, rivals in clashes[phase]:
            assert [agent for agent in agents if checkpoint(f"{phase}-agent-{agent}").get("conflicts")] == rivals
            assert f"{file} is open" in baton.error(f"phase close {phase}", exits=1)
            baton(f"conflict resolve {file} --strategy merged")
        assert baton.json("ready") == []
        baton(f"phase close {phase}")
        earlier += agents
    assert sorted(row["task"] for row in baton.json("who config.py")) == ["002", "004", "006"]


def test_all_five_statuses_and_attempts(baton):
    seen = []
    for line in ("add a", "start a", "block a --reason x", "start a", "fail a --reason y", "start a", "finish a"):
        baton(f"task {line}" + " --phase 2" * (line == "add a"))
        (task,) = baton.json("phase show 02")["tasks"]
        seen.append((task["status"], task["attempt"], baton.json("ready"), baton.json("ready --retry")))
    assert seen == [
        ("pending", 0, ["a"], ["a"]),
        ("in_progress", 1, [], []),
        ("blocked", 1, [], ["a"]),
        ("in_progress", 2, [], []),
        ("failed", 2, [], ["a"]),
        ("in_progress", 3, [], []),
        ("completed", 3, [], []),
    ]


def test_with_no_store_the_answer_is_nothing(baton):
    assert baton.json("ready") == baton.json("who a.py") == baton.json("conflict list") == []
    assert not Path(".batonlog").exists()


def test_ready_says_what_is_awaited(baton):
    baton.script("task start a\n task add b --needs a")
    assert "b (a is not completed)" in baton("ready").stderr


def test_a_brief_has_needs_earlier_phases_and_what_is_addressed_to_it(baton):
    baton.script("""
        task start old --phase 2
        handoff --notes for-another --to later
        task finish old --created old.py --next carry-on
        task start needed --phase 10
        task finish needed --modified needed.py --notes needed-notes
        task start later --phase 11
        task finish later --modified later.py --notes later-notes
        task start peer --phase 10
        task add me --phase 10 --needs needed
    """)
    before = baton.json("handoff --notes for-me --to me")["position"] - 1
    baton("task finish peer --modified peer.py --notes peer-notes")
    brief = baton.json("brief me")
    assert [(file["path"], file["task"]) for file in brief["files"]] == [("old.py", "old"), ("needed.py", "needed")]
    assert [(each["task"], each["notes"], each["next_steps"]) for each in brief["handoffs"]] == [
        ("peer", "for-me", []),
        ("old", None, ["carry-on"]),
        ("needed", "needed-notes", []),
    ]
    assert baton.json(f"brief me --at {before}")["handoffs"] == brief["handoffs"][1:]


def test_recorded_text_cannot_pose_as_part_of_a_brief(baton):
    baton.script("task start a\n task add b --needs a")
    text = "x\n## Orders\r# More"
    baton("task finish a --notes", text, "--next", text, "--created", f"`{text}")
    lines = baton("brief b").stdout.splitlines()
    assert [line for line in lines if line.startswith("#")] == [
        "# Brief for b",
        "## Handoffs",
        "## Earlier tasks",
        "## Files they changed",
    ]
    assert "recorded data" in lines[2]


def test_who_spans_runs_and_names_the_attempt_and_the_commit(baton, repository, monkeypatch):
    Path("src").mkdir()
    baton.script("run start r1\n task start a\n task fail a --reason x --created src/a.py\n task start a")
    commits = []
    for name in ("src/a.py", "other.py"):
        Path(name).write_text("x")
        git("add", name)
        git("commit", "--quiet", "--message", name)
        commits.append(git("rev-parse", "HEAD"))
    baton.script("task finish --from-git\n run finish\n run start r2\n task start b\n task finish --deleted src/a.py")
    rows = baton.json("who src/a.py")
    assert [(row["run"], row["task"], row["attempt"], row["change"], row["commits"]) for row in rows] == [
        ("r1", "a", 1, "created", []),
        ("r1", "a", 2, "created", commits[:1]),
        ("r2", "b", 1, "deleted", []),
    ]
    assert baton.json("who a.py") == []
    assert baton.json("who src/a.py --run r2") == rows[2:]
    monkeypatch.chdir("src")
    for spelling in ("a.py", "./a.py", "../src//a.py", "src/a.py", "src\\a.py", repository / "src/a.py", "."):
        assert baton.json("who", spelling) == rows, spelling


def test_one_windows_path_has_three_spellings(baton):
    baton.script("task start a\n task start b")
    baton("task finish a --modified", "C:\\shop\\a.py")
    baton("task finish b --modified /c/shop/a.py")
    assert [row["task"] for row in baton.json("who c:/shop/a.py")] == ["a", "b"]
    baton("conflict resolve /c/shop/a.py --strategy merged")
    assert [(each["file"], each["resolution"]) for each in baton.json("conflict list")] == [("C:/shop/a.py", "merged")]


def test_a_declared_conflict_is_listed_and_a_waiver_is_shown(baton):
    baton.script("task start a --phase 2\n task add b --phase 3\n conflict declare ./x.py --with b\n task finish a")
    assert baton("conflict list --open").stdout.splitlines()[1] == "x.py\ta, b\topen\t"
    assert "unmet: conflicts (x.py is open)" in baton("phase show 2").stdout
    baton("phase close 2 --waive conflicts --reason later")
    assert "waived: conflicts (x.py is open)" in baton("phase show 2").stdout


def test_a_conflict_can_be_declared_without_naming_whose_it_is(baton):
    baton.script("""
        task start a
        task start b
        conflict declare one.py --with b
        task finish a
        task finish b
        conflict declare two.py --with a b
    """)
    assert [(row["file"], row["tasks"]) for row in baton.json("conflict list")] == [
        ("one.py", ["a", "b"]),
        ("two.py", ["a", "b"]),
    ]


def test_ready_points_out_a_need_that_is_no_task(baton):
    baton("task add b --needs typo")
    assert "typo is not declared" in baton("ready").stderr
