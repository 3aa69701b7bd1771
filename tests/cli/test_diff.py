import json

import pytest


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
