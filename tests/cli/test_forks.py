from pathlib import Path

from batonlog import Log
from tests.projections.report.runs import failing_then_passing
from tests.shell import PROGRAM

PLAN = """
[[phases]]
id = "1"
[[phases]]
id = "2"
criteria = ["coverage >= 80"]

[tasks.base]
phase = "1"
gates = ["tests"]
items = ["a"]
[tasks.good]
phase = "2"
[tasks.bad]
phase = "2"
gates = ["tests"]
needs = ["good"]
"""


def half_done(baton):
    Path("plan.toml").write_text(PLAN)
    baton.script("run start r --plan plan.toml --set pass_score_threshold=90\ntask start base\nbatch a")
    baton("gate run tests --", PROGRAM[0], "-c", "pass")
    baton.script("""
        task finish
        phase close 1
        task start good
        task finish --metric coverage=85 --notes 'Use the new parser'
        task start bad
        gate record tests --failed x
        task fail --reason broken
    """)


def standing(baton, run):
    return {task["task"]: (task["status"], task["carried_from"]) for task in baton.json(f"status --run {run}")["tasks"]}


def test_a_fork_carries_over_what_passed_and_the_rest_can_be_finished(baton):
    half_done(baton)
    baton("run finish")
    assert baton("run start f --from r").stdout == "f\n"
    assert standing(baton, "f") == {"base": ("completed", "r"), "good": ("completed", "r"), "bad": ("pending", None)}
    assert (baton("ready").stdout, baton.json("resume")["task"]) == ("bad\n", "bad")
    assert "Use the new parser" in baton("brief bad").stdout
    baton("task start bad")
    assert "tests has no result" in baton.error("task finish", exits=1)
    baton.script("gate record tests --passed x\ntask finish\nphase close 2\nrun finish")
    assert baton.json("report")["headline"] == "PASS, 1 task unchecked, on claims alone, 2 tasks carried over"
    assert (baton.json("audit --run f"), baton.json("diff r f")["policy"]) == ([], [])
    assert "Nothing in run f would change" in baton("replay f --set pass_score_threshold=99").stdout
    baton("run start g --from f")
    assert [origin for _, origin in standing(baton, "g").values()] == ["r", "f", "r"]
    assert baton.json("report")["headline"] == "PASS so far, 1 task unchecked, nothing run again, 3 tasks carried over"


def test_what_is_carried_over_is_no_evidence_about_new_code_and_is_not_counted_twice(baton, repository):
    half_done(baton)
    Path("app.py").write_text("broken")
    baton("run start f --from r")
    assert baton.json("check tests", exits=1)["ok"] is False
    assert baton.json("sql \"from gates where run = 'f'\"") == []
    assert baton.json("sql 'select run from metric_totals'") == [{"run": "r"}]
    assert (baton.json("resume")["run"], "carried_over" in baton("status").stdout) == ("f", True)


def test_a_fork_at_a_position_takes_only_what_had_passed_by_then(baton):
    half_done(baton)
    closing = baton.json("log --type phase")[0]["position"]
    with Log() as log:
        assert log.run("f", fork="r", at=closing).ready() == ["good"]
        assert log.run("g", fork="r", at=closing - 1).ready() == []


def test_a_pass_that_the_audit_faults_or_that_was_waived_is_not_carried_over(baton):
    failing_then_passing(baton)
    baton.script("task start ui\ngate record lint --failed x\ngate waive lint --reason later\ntask finish")
    assert "error in their pass: api" in baton("run start f --from latest").stderr
    assert standing(baton, "f") == {"api": ("pending", None), "ui": ("pending", None)}


def test_a_task_whose_phase_failed_its_gate_is_not_carried_over(baton):
    baton.script("run start r\ntask start t --phase 1\ntask finish\ngate record review --phase 1 --status FAIL")
    baton("run start f --from r")
    assert standing(baton, "f") == {"t": ("pending", None)}


def test_next_carries_on_with_the_open_run_of_a_series_or_starts_the_next(baton):
    assert [baton("run start n --next").stdout for _ in range(2)] == ["n\n", "n\n"]
    baton.script("task start t\ntask finish\nrun finish")
    assert baton.json("run start n --next --from n")["run"] == "n-2"
    assert standing(baton, "n-2") == {"t": ("completed", "n")}
    with Log() as log:
        assert log.run("n").id == "n-2"


def test_mistakes_are_named_and_start_nothing(baton):
    half_done(baton)
    assert "there is no run nope" in baton.error("run start f --from nope")
    assert "only a fork starts at a point" in baton.error("run start f --at 3")
    assert "keeps the run plan of run r" in baton.error("run start f --from r --plan plan.toml")
    assert "needs the run's name" in baton.error("run start --next")
    assert "already exists" in baton.error("run start r --from r", exits=1)
    assert len(baton.json("run list")) == 1


def test_the_period_report_does_not_show_an_idle_fork_as_a_plain_pass(baton):
    half_done(baton)
    baton.script("run finish\nrun start f --from r")
    assert "so far (1 task unfinished, nothing run again)" in baton("report --since 1d").stdout.replace("\\", "")
    assert [key for key in baton.json("report --since 1d")["runs"][0] if key.startswith("_")] == []
    baton.script("task start bad\ngate record tests --status PASS\ntask finish")
    assert "so far (on claims alone)" in baton("report --since 1d").stdout.replace("\\", "")
