import json

import pytest

from tests.projections.report.runs import failing_then_passing


def run(baton, name, scores, flags=""):
    baton.script(f"run start {name} {flags} \n task start t")
    baton("batch --results -", stdin=json.dumps([{"name": item, "score": score} for item, score in scores.items()]))
    baton.script("task finish \n run finish")


def brief(changes):
    return [(change["item"] or change["gate"] or change["task"], change["was"], change["now"]) for change in changes]


def test_statuses_and_scores_are_compared_item_by_item(baton):
    run(baton, "a", {"worse": 99, "lower": 99, "better": 80, "same": 96, "gone": 96})
    run(baton, "b", {"worse": 90, "lower": 97, "better": 96, "same": 96, "new": 96})
    diff = baton.json("diff previous latest")
    assert brief(diff["regressed"]) == [("worse", "PASS", "WARN"), ("lower", "PASS", "PASS")]
    assert (diff["regressed"][1]["was_score"], diff["regressed"][1]["now_score"]) == (99, 97)
    assert brief(diff["improved"]) == [("t", "FAIL", "WARN"), ("better", "FAIL", "PASS")]
    assert (brief(diff["added"]), brief(diff["removed"])) == ([("new", None, "PASS")], [("gone", "PASS", None)])
    assert diff["policy"] == []
    assert "regressed\titem worse of t\tPASS 99\tWARN 90" in baton("diff a b").stdout


@pytest.mark.parametrize(
    ("was", "now", "kind"),
    [("FAIL", "SKIPPED", "changed"), ("PASS", "SKIPPED", "regressed"), ("SKIPPED", "PASS", "improved")],
)
def test_skipping_a_gate_is_never_an_improvement(baton, was, now, kind):
    for name, status in (("a", was), ("b", now)):
        baton.script(f"run start {name} \n gate record tests --status {status} \n run finish")
    assert ("tests", was, now) in brief(baton.json("diff a b")[kind])


def test_policy_lists_the_runs_settings_once_and_a_tasks_own_beside_them(baton):
    baton.script("run start a \n task start t --set token_weight=5 \n run finish")
    baton.script("run start b --set pass_score_threshold=90 \n task start t --set token_weight=6")
    assert baton.json("diff a b")["policy"] == [
        {"setting": "pass_score_threshold", "task": None, "was": 95, "now": 90},
        {"setting": "token_weight", "task": "t", "was": 5, "now": 6},
    ]


def test_a_run_is_the_same_as_itself_and_an_unknown_one_is_named(baton):
    run(baton, "a", {"x": 90})
    assert "came out the same" in baton("diff a a").stderr
    assert "there is no run z" in baton.error("diff a z")


def gated(baton, name, **result):
    event = {"type": "gate.evaluated", "task": "t", "data": {"gate": "tests", **result}}
    baton.script(f"run start {name} \n task start t")
    baton("record -", stdin=json.dumps(event))
    baton.script("task finish \n run finish")


def checks(**names):
    return [{"name": name, "outcome": outcome} for outcome, each in names.items() for name in each]


def test_more_failing_tests_under_the_same_status_are_a_regression(baton):
    names = [f"t{number}" for number in range(400)]
    gated(baton, "a", checks=checks(failed=names[:1], passed=names[1:]))
    gated(baton, "b", checks=checks(failed=names))
    diff, text = baton.json("diff a b"), baton("diff a b").stdout
    assert (diff["verdicts"], brief(diff["regressed"])) == (["FAIL", "FAIL"], [("tests", "FAIL", "FAIL")])
    assert [each["test"] for each in diff["tests"]] == names[1:]
    assert "FAIL (1 of 400 failed, claimed)\tFAIL (400 of 400 failed, claimed)" in text
    assert "and 379 more, which --json lists" in text
    assert brief(baton.json("diff b a")["improved"]) == [("tests", "FAIL", "FAIL")]


def test_each_test_that_turned_is_named_and_losing_a_failure_is_no_improvement(baton):
    gated(baton, "a", checks=checks(failed=["mended", "deleted", "still"], passed=["same", "muted"]))
    gated(baton, "b", checks=checks(failed=["still"], passed=["same", "mended", "new"], skipped=["muted"]))
    diff = baton.json("diff a b")
    turned = [(each["test"], each["change"]) for each in diff["tests"]]
    assert turned == [("deleted", "removed"), ("muted", "skipped"), ("mended", "ceased to fail"), ("new", "added")]
    assert diff["improved"] == []


def test_a_test_that_a_result_does_not_name_is_not_called_removed(baton):
    gated(baton, "a", checks=checks(failed=["x"], passed=["y"]))
    gated(baton, "b", checks=checks(failed=["z"]), counts={"passed": 2, "failed": 1})
    assert {each["test"]: each["change"] for each in baton.json("diff a b")["tests"]} == {
        "z": "began to fail",
        "x": "ceased to fail",
    }


def test_a_claim_over_a_failure_that_was_seen_is_worse_than_a_pass_that_was_seen(baton):
    failing_then_passing(baton)
    diff = baton.json("diff n n-2")
    assert brief(diff["regressed"]) == [("tests", "PASS", "PASS")]
    assert [(each["was"]["evidence"], each["now"]["over_failure"]) for each in diff["gates"]] == [("witnessed", True)]
    assert (diff["findings"][0]["finding"], diff["audit_errors"]) == ("policy-change", [0, 1])
    assert "verdict\tthe run\tPASS\tIn doubt: 1 audit error" in baton("diff n n-2").stdout


def test_a_finding_that_both_runs_have_is_not_new(baton):
    for name in ("a", "b"):
        gated(baton, name, status="PASS", checks=checks(failed=["x"]))
    assert "came out the same: In doubt" in baton("diff a b").stderr
