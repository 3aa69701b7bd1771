import json
import time
from pathlib import Path

import pytest

from batonlog.app.work.saved_plans import SavedPlans, Scope
from tests.app.importing.files import plan, write

DAY_NS = 24 * 3600 * 10**9


@pytest.fixture
def create(baton):
    """`create(flags, days_ago=7)` gives the checkpoint's id. A later flag replaces the phase or the title."""

    def run(flags="", days_ago=0):
        then = time.time_ns() - days_ago * DAY_NS
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(time, "time_ns", lambda: then)
            return json.loads(baton(f"checkpoint create --phase 6 --task Export {flags}").stdout)["checkpoint_id"]

    return run


def latest(baton, flags=""):
    return baton.json(f"checkpoint latest {flags}")["checkpoint"]["checkpoint"]


def progress(baton):
    return tuple(latest(baton)["progress"].values())


def statuses(baton):
    return [(task["status"], task["attempt"]) for task in baton.json("status")["tasks"]]


def test_a_checkpoint_has_the_ten_fields(baton, create):
    made = create(
        "--phase 06 --plan-id 06-04 --plan 'a, b,c' --completed a --key-context Streams --files x.py,y.py "
        "--decisions one,two --decision 'three, in full' --next-steps test --next 'ship, then rest'"
    )
    found = json.loads(baton("checkpoint latest --phase 6 --raw").stdout)["checkpoint"]
    assert abs(found["created_at"] - time.time() * 1000) < 600_000
    assert list(found["checkpoint"].items()) == [
        ("task_title", "Export"),
        ("plan", ["a", "b", "c"]),
        ("progress", {"completed": ["a"], "current": "b", "remaining": ["c"]}),
        ("files_touched", ["x.py", "y.py"]),
        ("decisions", ["one", "two", "three, in full"]),
        ("key_context", "Streams"),
        ("next_steps", ["test", "ship, then rest"]),
        ("created_at", baton.json("log")[-1]["occurred_at"]),
        ("phase", 6),
        ("plan_id", "06-04"),
    ]
    assert (found["id"], "handoff.recorded") == (made, baton.json("log")[made - 1]["type"])


@pytest.mark.parametrize(("phase", "shown"), [("8.1", 8.1), ("12.10", "12.10"), ("5a", "5a")])
def test_a_phase_is_a_number_only_if_that_keeps_it(baton, create, phase, shown):
    create(f"--phase {phase}")
    assert latest(baton)["phase"] == shown


def test_finding_nothing_is_not_an_error_and_makes_no_store(baton):
    for command in ("latest", "show 3", "resume"):
        assert baton.json(f"checkpoint {command}")["found"] is False
    assert baton.json("checkpoint history") == baton.json("checkpoint search --query x")["results"] == []
    assert baton.json("checkpoint cleanup")["deleted_count"] == 0
    assert baton.json("checkpoint complete 3", exits=1) == {"success": False}
    assert not Path(".batonlog").exists()


def test_a_later_create_records_only_what_is_new(baton, create):
    same = "--key-context Streams --next-steps test"
    first = create(f"--plan a,b --completed a --files x --decisions one {same}")
    second = create(f"--plan a,b,c --completed a,b --files x,y --decisions one,two {same}")
    news = json.dumps([entry["data"] for entry in baton.json("log")[first:]])
    assert not any(old in news for old in ('"a"', '"x"', '"one"', "Streams", '"test"'))
    assert (latest(baton)["decisions"], latest(baton)["key_context"]) == (["one", "two"], "Streams")
    history = baton.json("checkpoint history")
    assert [(each["id"], each["checkpoint"]["plan"]) for each in history] == [
        (first, ["a", "b"]),
        (second, list("abc")),
    ]
    assert baton.json(f"checkpoint show {first}")["checkpoint"] == history[0]


def test_twice_the_cumulative_creates_take_twice_the_room_and_fold_nothing(journal, monkeypatch):
    def size_after(counts):
        for count in counts:
            steps = [f"step {n} of the long plan" for n in range(count + 1)]
            said = {"plan": steps, "completed": ["unplanned", *steps[:-1]], "files": steps, "decisions": steps}
            SavedPlans(journal, Scope()).create(phase="1", title="Long", key=None, **said)
            monkeypatch.setattr(journal.store, "history", None)
        return sum(len(row.state) for row in journal.store.rows())

    once, twice = size_after(range(1, 61)), size_after(range(61, 121))
    assert twice < 2.05 * once


def test_a_secret_is_masked_and_not_taken_for_news(baton, create):
    flags = "--plan 'use postgresql://app:hunter2pass@db/x,b' --decision 'use postgresql://app:hunter2pass@db/x'"
    assert create(flags) + 1 == create(flags)
    assert "hunter2pass" not in baton("log --json").stdout


def test_one_plan_id_in_two_phases_is_two_tasks(baton, create):
    create("--plan-id 01 --phase 16 --plan a,b --completed a")
    create("--plan-id 01 --plan a,b")
    assert [latest(baton, f"--phase {phase}")["progress"]["current"] for phase in (16, 6)] == ["b", "a"]
    assert "several saved plans" in baton.error("checkpoint complete --plan-id 01")


def test_a_phase_names_its_only_unfinished_plan(baton, create):
    create("--plan-id expired --plan a")
    baton("checkpoint cleanup --all --unfinished")
    create("--plan-id one --plan a")
    create("--plan-id two --plan b")
    assert "several saved plans" in baton.error("checkpoint complete --phase 6")
    baton("checkpoint complete --plan-id one")
    assert [baton.json("checkpoint complete --phase 6")["ticked"] for _ in range(2)] == [["b"], []]
    assert "no saved plan in phase 7" in baton.error("checkpoint complete --phase 7", exits=1)
    assert "no saved plan was named" in baton.error("checkpoint complete")


def test_a_plan_is_known_by_its_id_or_else_its_title(baton, create):
    create("--plan-id 01 --plan a,b,c")
    create("--completed a")
    create("--plan-id 01 --task Renamed --completed b")
    assert progress(baton) == (["a", "b"], "c", [])
    create("--plan-id 02 --task Renamed")
    assert len(statuses(baton)) == 2


def test_a_changed_plan_drops_open_steps_and_keeps_done_ones(baton, create):
    create("--plan a,b,c --completed a,extra")
    create("--plan d,c --current c")
    assert progress(baton) == (["a", "extra"], "c", ["d"])


def test_a_step_can_come_twice(baton, create):
    create("--plan test,fix,test --completed test,fix")
    assert progress(baton) == (["test", "fix"], "test (2)", [])


def test_a_plan_on_its_last_step_resumes_a_week_later(baton, create):
    create("--plan a,b --completed a --current b --decisions CSV", days_ago=7)
    assert baton.json("checkpoint cleanup --all")["deleted_count"] == 0
    context = baton.json("checkpoint resume --phase 6")["resume_context"]
    assert (context["current_step"], context["completed_steps"], context["remaining_steps"]) == ("b", ["a"], [])
    assert all(part in baton("checkpoint resume").stdout for part in ("[x] a", "[ ] b", "CSV", "Do not repeat"))
    assert baton.json("resume")["pending"] == ["b"]


def test_the_last_step_or_complete_finishes_a_plan(baton, create):
    create("--plan a,b --completed a,b")
    other = create("--task Import --plan a,b")
    assert baton.json(f"checkpoint complete {other}")["ticked"] == ["a", "b"]
    assert baton.json(f"checkpoint complete {other}")["success"] is True
    assert statuses(baton) == [("completed", 1)] * 2
    assert progress(baton) == (["a", "b"], None, [])
    assert baton.json("checkpoint resume")["found"] is False


@pytest.mark.parametrize(
    ("flags", "status", "expected"),
    [
        ("--plan a,b --completed a,b", ("completed", 1), (["a", "b"], None, [])),
        ("--key-context Shipped", ("completed", 1), (["a", "b"], None, [])),
        ("--plan a,b,c --completed a,b", ("in_progress", 2), (["a", "b"], "c", [])),
        ("--plan a,b", ("in_progress", 2), ([], "a", ["b"])),
        ("--completed c", ("completed", 2), (["a", "b", "c"], None, [])),
    ],
)
def test_a_create_after_completion_reopens_only_for_more_work(baton, create, flags, status, expected):
    create("--plan a,b --completed a,b")
    create(flags)
    assert (statuses(baton), progress(baton)) == ([status], expected)


def test_a_plan_outlives_its_run_unless_that_is_abandoned(baton, create):
    first = create("--plan a,b,c --completed a --decisions CSV")
    baton("run finish")
    assert baton.json("checkpoint resume")["found"] is True
    create("--completed b")
    assert (progress(baton), latest(baton)["decisions"]) == ((["a", "b"], "c", []), ["CSV"])
    baton.script(f"run finish\ncheckpoint complete {first}")
    assert baton.json("checkpoint resume")["found"] is False
    create("--task Other --plan a,b --completed a")
    baton("run finish --abandon restart")
    assert baton.json("checkpoint resume")["found"] is False
    create("--task Other --plan a,b")
    assert progress(baton) == ([], "a", ["b"])


def test_a_key_stands_for_the_whole_report(baton, create):
    assert create("--plan a --completed a --key k") == create("--plan a --completed a --key k")
    assert "other content" in baton.error("checkpoint create --phase 6 --task Export --plan a,b --key k", exits=1)


@pytest.mark.parametrize(
    ("flags", "stays"), [("", False), ("--keep 7d", True), ("--set plan_retention_hours=90d", True)]
)
def test_a_finished_plan_leaves_after_its_retention(baton, create, flags, stays):
    create(f"--plan a --completed a {flags}", days_ago=2)
    assert baton.json("checkpoint latest")["found"] is stays
    assert len(baton.json("checkpoint search --phase 6")["results"]) == stays
    assert len(baton.json("checkpoint history --all")) == 1
    assert baton.json("checkpoint cleanup")["deleted_count"] == (not stays)


def test_cleanup_hides_and_erases_nothing(baton, create):
    create("--task Old --plan a --completed a --keep 90d", days_ago=8)
    create("--task New --plan a --completed a")
    create("--plan a,b")
    counts = [
        baton.json(f"checkpoint cleanup {flags}")["deleted_count"]
        for flags in ("--all --dry-run", "--older-than 7d", "--all --phase 7", "--all", "--all --unfinished", "--all")
    ]
    assert counts == [2, 1, 0, 1, 1, 0]
    assert (baton.json("checkpoint history"), len(baton.json("checkpoint history --all"))) == ([], 3)
    assert baton.json("resume")["found"] is False
    create("--completed a")
    assert baton.json("resume")["pending"] == ["b"]


def test_a_step_is_known_with_its_commas_or_by_its_number(baton, create):
    steps = ["Task 1: Parse", "Task 2: Quote, escape,join", "Task 3: Write"]
    write(".planning/phases/06-export/06-04-PLAN.md", plan(*steps))
    baton("import")
    create(f"--plan-id 06-04 --completed 'Task 1,{steps[1]}' --current 'Task 3'")
    assert progress(baton) == (steps[:2], steps[2], [])


@pytest.mark.parametrize("flags", ["--plan-id 06-04", "--plan-id 04", "--phase 06-export --plan-id 4"])
def test_an_imported_plan_is_continued(baton, create, flags):
    file = Path(".planning/phases/06-export/06-04-PLAN.md")
    file.parent.mkdir(parents=True)
    file.write_text("<task><name>Parse</name></task>\n<task><name>Write</name></task>\n")
    baton("import")
    create(f"{flags} --completed Parse")
    assert (latest(baton, flags)["phase"], latest(baton)["plan_id"]) == (6, "06-04")
    assert (statuses(baton), progress(baton)) == ([("in_progress", 1)], (["Parse"], "Write", []))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("create --phase 6", "--task"),
        ("create --phase 6 --task ' '", "title: cannot be empty"),
        ("create --phase 6 --task T --keep soon", "--keep: 'soon' is not an age"),
        ("cleanup --older-than 3", "--older-than"),
        ("complete", "--plan-id"),
        ("search", "--query"),
    ],
)
def test_bad_input_is_named(baton, line, cause):
    assert cause in baton.error(f"checkpoint {line}")


def test_a_plan_that_holds_up_its_phase_is_named_by_its_title(baton):
    baton("checkpoint create --phase 2 --task Exports --plan a,b")
    assert "(Exports) is in_progress" in baton.error("phase close 2", exits=1)


@pytest.mark.parametrize(
    ("query", "title"), [("incomplete phase 3", "Tabs"), ("finished phase 3", "Incomplete"), ("phase 4", "Menu")]
)
def test_a_query_can_name_a_phase_and_whether_its_plan_is_finished(baton, create, monkeypatch, query, title):
    monkeypatch.setenv("BATONLOG_MODEL", "absent")
    create("--phase 3 --task Tabs --plan a,b --completed a")
    create("--phase 4 --task Menu --plan a,b --completed a")
    create("--phase 3 --task Incomplete --plan 'end phase 3' --completed 'end phase 3'")
    assert baton.json("checkpoint search --query", query)["results"][0]["checkpoint"]["task_title"] == title
