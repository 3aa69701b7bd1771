import json
from dataclasses import asdict
from tempfile import TemporaryDirectory

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from batonlog.cli.main import batonlog
from batonlog.domain.policy import Policy
from tests.projections.audit.samples import compliance, summary
from tests.shell import Baton


def changes(baton, setting):
    changed = baton.json(f"replay --set {setting}")["changed"]
    return {change["item"] or change["gate"] or change["task"]: (change["was"], change["now"]) for change in changed}


def test_the_timeline_shows_every_step_and_marks_the_retracted(baton):
    baton.script("run start r \n task start t \n gate record tests --failed a \n retract 4 --reason slip")
    lines = baton("replay").stdout.splitlines()
    assert lines[4].endswith("t\t[retracted] gate tests FAIL, 1 failed, claimed")
    early = baton.json("replay r --at 4")
    assert [step["position"] for step in early["steps"]] == [1, 2, 3, 4]
    assert (early["tasks"], early["changed"]) == (baton.json("status --at 4")["tasks"], [])


def test_the_timeline_invents_no_time(baton):
    summary(completed="2026-03-01")
    baton("import")
    assert {line.split("\t")[1] for line in baton("replay").stdout.splitlines()[1:-1]} == {"", "2026-03-01"}


def test_a_setting_overrides_the_tasks_own_and_nothing_is_written(baton):
    baton("task start t --set pass_score_threshold=90")
    baton("batch --results -", stdin='[{"name": "a", "score": 92}, {"name": "b", "score": 99}]')
    baton.script("task finish \n run finish")
    before = baton.json("status")
    assert changes(baton, "pass_score_threshold=95") == {"t": ("PASS", "WARN"), "a": ("PASS", "WARN")}
    assert "would be WARN, not PASS" in baton("replay --set pass_score_threshold=95").stdout
    assert baton.json("status") == before


def test_weights_move_a_computed_score_but_not_a_stated_one(baton):
    parts = {"structure_score": 100, "token_score": 80}
    baton("batch --results -", stdin=json.dumps([{"name": "a", **parts}, {"name": "b", "score": 89, **parts}]))
    assert changes(baton, "token_weight=0") == {"main": ("WARN", "WARN"), "a": ("WARN", "PASS")}


def test_a_status_that_was_given_stays(baton):
    baton("gate record review --status PASS --score 96")
    assert changes(baton, "pass_score_threshold=99") == {}


def test_an_imported_checkpoint_is_judged_again_where_its_policy_explains_it(baton):
    compliance(gate_results={"visual": {"status": "PASS", "score": 96}})
    baton("import")
    assert changes(baton, "pass_score_threshold=99") == {
        "compliance-checker": ("PASS", "WARN"),
        "visual": ("PASS", "WARN"),
    }


def test_a_new_failure_skips_the_later_gates(baton):
    baton.script("task start t --gate review --gate tests \n gate record review --score 86")
    baton.script("gate record tests --passed a \n task finish")
    assert changes(baton, "warn_score_threshold=90") == {
        "t": ("WARN", "FAIL"),
        "review": ("WARN", "FAIL"),
        "tests": ("PASS", "SKIPPED"),
    }


def test_a_gate_that_was_skipped_cannot_become_passed(baton):
    baton.script("task start t --gate review --gate tests \n gate record review --score 80 \n task finish")
    assert changes(baton, "pass_score_threshold=80") == {"t": ("FAIL", "WARN"), "review": ("FAIL", "PASS")}
    assert changes(baton, "fail_fast_enabled=false") == {}


def test_fewer_iterations_stop_the_visual_loop_sooner(baton):
    baton("gate record visual --match 70 --match 88 --match 99")
    assert changes(baton, "max_visual_iterations=2")["visual"] == ("PASS", "WARN")


@pytest.mark.parametrize("setting", ["threshold=90", "pass_score_threshold=high", "warn_score_threshold=99", "x"])
def test_a_setting_that_cannot_be_used_is_refused_by_name(baton, setting):
    baton("gate record review --score 90")
    assert setting.partition("=")[0] in baton.error(f"replay --set {setting}")


def test_a_setting_that_judges_nothing_says_so(baton):
    baton("gate record review --score 90")
    assert "No recorded result depends on" in baton("replay --set checkpoint_batch_size=3").stderr


SCORES = st.sampled_from([70, 86, 92, 96, 100])
GATES = st.sampled_from(["review", "tests"])
JUDGED = st.one_of(
    st.builds("gate record {} --score {}".format, GATES, SCORES),
    st.builds("gate record {} --score {} --item {}".format, GATES, SCORES, st.sampled_from("ab")),
    st.builds("gate record {} --status {}".format, GATES, st.sampled_from(["PASS", "FAIL"])),
    st.builds("batch {} {} {}".format, st.sampled_from("ab"), SCORES, SCORES),
)
OTHERS = st.sampled_from(
    ["task finish t --force r", "task fail t --reason r", "task start t", "gate waive tests --reason r"]
)
RETRACTIONS = st.builds("retract {} --reason r".format, st.integers(4, 9))


def attempt(store, line):
    """Rules refuse many random commands, and that is part of the test."""
    words, results = line.split(), None
    if words[0] == "batch":
        results = json.dumps([{"name": words[1], "structure_score": int(words[2]), "token_score": int(words[3])}])
        words = ["batch", "--results", "-"]
    task = ["--task", "t"] if words[0] in ("batch", "gate") else []
    CliRunner().invoke(batonlog, [*words, *task, "--store", store], input=results, catch_exceptions=False)
    return Baton().json("status --store", store)


@pytest.mark.slow
@settings(max_examples=12)
@given(st.lists(st.one_of(JUDGED, OTHERS, RETRACTIONS), min_size=4, max_size=12))
def test_the_state_at_a_position_is_the_state_when_it_was_the_last_and_the_same_policy_changes_nothing(lines):
    baton = Baton()
    with TemporaryDirectory() as store:
        seen = [attempt(store, line) for line in ["task start t --gate review --gate tests", *lines, "run finish"]]
        for status in seen:
            assert baton.json(f"status --at {status['position']} --store", store) == status
        same = " ".join(f"--set {name}={value}" for name, value in asdict(Policy()).items())
        replay = baton.json(f"replay {same} --store", store)
        assert (replay["changed"], replay["tasks"]) == ([], seen[-1]["tasks"])


@pytest.mark.slow
@settings(max_examples=12)
@given(st.lists(JUDGED, min_size=2, max_size=6), st.sampled_from([90, 98]), st.sampled_from([60, 88]))
def test_judging_again_gives_what_recording_under_that_policy_gives(lines, passing, warning):
    policy = f"--set pass_score_threshold={passing} --set warn_score_threshold={warning} --set token_weight=5"
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        for store, flags in ((first, "--set fail_fast_enabled=false"), (second, policy)):
            for line in [f"task start t --gate review --gate tests {flags}", *lines]:
                recorded = attempt(store, line)
        again = Baton().json(f"replay {policy} --set fail_fast_enabled=true --store", first)
        assert again["tasks"] == recorded["tasks"]


def test_a_past_report_ignores_what_other_runs_did_later(baton, repository, tmp_path):
    flag = tmp_path / "fail"
    baton.script(f"task start t --run a\n task start t --run b\n gate run tests --run b -- test ! -e {flag}")
    report = f"report b --at {baton.json('status')['position']}"
    before = baton(report).stdout
    flag.touch()
    baton(f"gate run tests --run a -- test ! -e {flag}", exits=1)
    assert "flaky" in baton("report b").stdout
    assert baton(report).stdout == before


def test_latest_and_previous_are_those_of_that_time(baton):
    baton.script("run start a\n run start b\n run start c")
    assert [baton.json(f"status {name} --at 2")["run"] for name in ("latest", "previous")] == ["b", "a"]
