import json
import shutil
from pathlib import Path

import pytest

from batonlog.app.questions.resuming import resume
from tests.shared import CORPUS, needs_shared

PLAN = "<objective>\n{0}\n</objective>\n<task><name>Write it</name></task>\n<task><name>Test it</name></task>\n"


def planning(path, text):
    file = Path(".planning", path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def plan(stem, *, completed=None, status="complete", needs=""):
    folder = f"phases/{stem[:2]}-work/{stem}"
    planning(f"{folder}-PLAN.md", f"---\nphase: {stem[:2]}\ndepends_on: [{needs}]\n---\n{PLAN.format(stem)}")
    if completed:
        planning(f"{folder}-SUMMARY.md", f"---\nstatus: {status}\ncompleted: {completed}\n---\n# Summary\n")


def pause(when, **fields):
    steps = {"completed_tasks": [{"name": "Sketch"}], "remaining_tasks": [{"name": "Polish"}]}
    planning("HANDOFF.json", json.dumps({"timestamp": when, "blockers": ["No test device"], **steps, **fields}))


def test_without_a_store_there_is_nothing_to_resume_and_none_is_made(baton):
    assert baton("resume").stdout == "Nothing to resume.\n"
    assert baton.json("resume")["found"] is False
    assert not Path(".batonlog").exists()


def test_it_gives_the_next_batch_and_the_gates(baton):
    baton(
        "task start c --profile compliance --set checkpoint_batch_size=2 --item a --item b --item c --item d --item e"
    )
    baton.script(
        'batch a b\ngate record accessibility --status PASS\nhandoff --notes "Icons are off" --next "Fix them"'
    )
    found = baton.json("resume")
    assert (found["task"], found["completed"], found["pending"]) == ("c", ["a", "b"], ["c", "d", "e"])
    assert (found["gates_pending"], found["next_steps"]) == (["responsive", "visual"], ["Fix them"])
    text = baton("resume").stdout
    for part in ("Next batch: 2 of 3\n\n- c\n- d\n\n", "- [x] b", "- [ ] e", "Icons are off", "Do not repeat"):
        assert part in text


def test_a_list_with_a_gap_keeps_its_files_count_of_batches(baton):
    lists = {"completed_components": ["A", "B"], "pending_components": ["C", "...", "Z"]}
    stated = {"phase": 5, "agent": "compliance-checker", "status": "in_progress", "current_batch": 2}
    Path("checkpoint.json").write_text(json.dumps({**stated, "total_batches": 13, **lists}))
    baton("import checkpoint.json")
    assert baton.json("resume")["next_batch"] == {"number": 2, "of": 13, "items": []}


def test_it_names_a_halt_and_the_blockers(baton):
    baton.script('task start t --gate lint --gate tests\ngate record lint --status FAIL\nnote "No key" --kind blocker')
    found = baton.json("resume")
    assert (found["gates_halted"], found["gates_skipped"], found["blockers"]) == (["lint"], ["tests"], ["No key"])
    assert found["gates_pending"] == ["tests"]
    baton(f"retract {baton.json('log')[-1]['position']} --reason wrong")
    assert baton.json("resume")["blockers"] == []


def test_work_in_progress_comes_before_later_failures_in_any_open_run(baton):
    baton.script("task start old --run r1\ntask start new --run r1\ntask start broken --run r2")
    baton("task fail broken --run r2 --reason crash")
    found = baton.json("resume")
    assert [found["task"], *(other["task"] for other in found["others"])] == ["new", "old", "broken"]
    assert baton.json("resume --run r2")["reason"] == "crash"
    assert baton.json("resume --task old")["task"] == "old"


def test_a_failed_task_does_its_failed_items_again(baton):
    baton("task start t --item a --item b --item c")
    baton("batch --results -", stdin='[{"name": "a", "status": "FAIL"}, {"name": "b", "status": "PASS"}]')
    baton("task fail --reason crash")
    found = baton.json("resume")
    assert (found["completed"], found["pending"]) == (["b"], ["a", "c"])


def test_completed_tasks_and_abandoned_runs_are_not_resumed(baton):
    baton.script("task start t\nrun finish --abandon restart\ntask start u\ntask finish\ntask add later")
    assert baton.json("resume")["found"] is False
    assert baton.json("resume --run previous")["found"] is False
    assert "Not started yet: later" in baton("resume").stdout


@pytest.mark.parametrize("budget", [10_000, 2000, 200])
def test_thousands_of_items_fit_a_budget(baton, journal, budget):
    names = [f"component-{n}" for n in range(3000)]
    baton("task start t --items-from -", stdin="\n".join(names))
    baton("batch", *names[:1500])
    baton("handoff --notes", "long " * 9000, "--next", "Ship it")
    text = resume(journal).prompt(budget)
    assert len(text) <= budget
    assert "Do not repeat" in text
    assert budget < 2000 or all(part in text for part in ("[x] component-1499", "[ ] component-1500", "Ship it"))


def test_the_next_plan_is_not_one_that_was_passed_by_or_that_waits(baton):
    plan("01-01")
    plan("02-01", completed="2026-03-01")
    plan("02-02", needs="02-03")
    plan("02-03")
    baton("import")
    found = baton.json("resume")
    assert (found["task"], found["pending"]) == ("02-work/02-03", ["Write it", "Test it"])


def test_a_handoff_file_comes_before_the_next_plan_and_an_older_partial_summary(baton):
    plan("01-01", completed="2026-02-01", status="partial")
    plan("02-01")
    plan("02-02")
    pause("2026-03-02T10:00:00Z", phase="02", plan="02-02")
    baton("import")
    found = baton.json("resume")
    assert (found["task"], found["completed"], found["pending"]) == ("02-work/02-02", ["Sketch"], ["Polish"])
    assert found["blockers"] == ["No test device"]
    assert baton.json("checkpoint resume")["resume_context"]["current_step"] == "Polish"


@pytest.mark.parametrize("named", [{"phase": "01", "plan": "01-01"}, {}])
@pytest.mark.parametrize(("completed", "stands"), [("2026-03-01", True), ("2026-03-02", True), ("2026-03-03", False)])
def test_a_handoff_file_is_stale_once_its_work_is_completed_later(baton, named, completed, stands):
    plan("01-01", completed=completed)
    pause("2026-03-02T10:00:00Z", **named)
    baton("import")
    assert baton.json("resume")["found"] is stands


def test_a_summary_imported_after_a_handoff_of_the_same_day_ends_it(baton):
    plan("01-01")
    pause("2026-03-02T10:00:00Z", phase="01", plan="01-01")
    baton("import")
    plan("01-01", completed="2026-03-02")
    baton("import")
    assert baton.json("resume")["found"] is False


def test_a_handoff_file_keeps_its_steps_and_blockers_until_other_steps_are_named(baton):
    def steps_after(flags):
        baton(f"checkpoint create --phase 1 --plan-id 01-01 --task Work {flags}")
        found, saved = baton.json("resume"), baton.json("checkpoint resume")["resume_context"]
        assert (saved["completed_steps"], saved["current_step"]) == (found["completed"], found["current_step"])
        return found["completed"], found["current_step"], found["blockers"]

    plan("01-01")
    pause("2026-03-02T10:00:00Z", phase="01", plan="01-01", remaining_tasks=["Polish", "Ship"])
    baton("import")
    assert steps_after("--key-context Halfway") == (["Sketch"], "Polish", ["No test device"])
    assert steps_after("--completed Polish") == (["Sketch", "Polish"], "Ship", ["No test device"])
    assert steps_after("--completed 'Write it'") == (["Polish", "Write it"], "Test it", [])


def test_the_report_calls_work_paused_only_while_the_handoff_stands(baton):
    plan("01-01")
    pause("2026-03-02T10:00:00Z")
    baton("import")
    assert "work is paused" in baton("report").stdout
    plan("01-01", completed="2026-03-03")
    baton("import")
    assert "work is paused" not in baton("report").stdout


def test_a_task_that_no_run_has_is_an_error(baton):
    plan("01-01", completed="2026-03-01")
    plan("01-02")
    baton("import")
    assert "01-work/01-02" in baton.error("resume --task 01-03")
    baton("run finish")
    assert baton.json("resume --task 01-01")["found"] is False


def test_work_that_is_imported_after_the_run_finished_is_resumed(baton):
    plan("01-01", completed="2026-03-01")
    plan("01-02")
    baton.script("import\nrun finish")
    reopen = f"retract {baton.json('log')[-1]['position']} --reason reopened"
    assert baton.json("resume")["found"] is False
    plan("02-01")
    planning("phases/01-work/01-VERIFICATION.md", "---\nstatus: gaps_found\n---\n")
    assert reopen in baton("import").stderr
    found = baton.json("resume")
    assert (found["task"], found["others"], baton.json("run list")[0]["verdict"]) == ("02-work/02-01", [], "FAIL")
    assert reopen in baton("resume").stdout
    baton.script(f"{reopen}\ntask start 02-01 --run planning")
    assert "retract" not in baton("resume").stdout


@needs_shared
def test_a_real_handoff_resumes(baton):
    shutil.copytree(next(CORPUS.glob("handoffs/android-audio-balance/*/.planning")), ".planning")
    baton("import")
    found = baton.json("resume")
    assert (len(found["completed"]), len(found["pending"]), len(found["decisions"])) == (5, 1, 2)


@pytest.mark.parametrize("option", ["run", "task"])
def test_a_name_from_the_environment_need_not_exist_yet(baton, monkeypatch, option):
    baton("task start earlier")
    assert f"there is no {option} job" in baton.error(f"resume --{option} job")
    monkeypatch.setenv(f"BATONLOG_{option.upper()}", "job")
    assert baton.json("resume")["found"] is False


def test_recorded_text_cannot_command_a_ci_runner(baton):
    notes = "It said:\n  ::add-mask::x\n::1 is loopback\nthen ##[error]y"
    baton("handoff --notes", notes)
    assert "It said:\n  \\u003a:add-mask::x\n::1 is loopback\nthen \\u0023#[error]y" in baton("resume").stdout
    assert baton.json("resume")["context"] == notes
