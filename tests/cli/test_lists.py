"""Several values after one repeatable flag."""

from pathlib import Path

import pytest


def recorded(baton, line, kind):
    return next(event["data"] for event in baton.json(line)["events"] if event["type"] == kind)


@pytest.mark.parametrize(
    "words",
    ["--created a b", "t --created a b", "--created=a b t", "--created a t --created b", "--created a b --task t"],
)
def test_files_can_follow_one_flag_wherever_the_task_is_named(baton, words):
    baton("task start t")
    assert recorded(baton, f"task finish {words}", "files.changed")["created"] == ["a", "b"]


def test_a_task_named_after_a_list_is_looked_up_in_the_named_store(baton):
    baton.script("task start t --store elsewhere\n task start u --store elsewhere")
    assert baton.json("task finish --created a u --store elsewhere")["task"] == "u"


def test_a_declaration_takes_lists(baton):
    declared = recorded(baton, "task add t --item a b --gate g h --needs x y --set one=1 two=2", "task.declared")
    assert [declared[key] for key in ("items", "gates", "needs")] == [["a", "b"], ["g", "h"], ["x", "y"]]
    assert declared["settings"] == {"one": 1, "two": 2}


def test_a_gate_takes_lists(baton):
    baton("task start t --profile compliance")
    assert recorded(baton, "gate record visual --match 70 75", "gate.evaluated")["stalled"]
    assert recorded(baton, "gate record responsive --passed s m --failed l", "gate.evaluated")["score"] == 67


def test_a_second_setting_is_not_taken_for_a_runs_id(baton):
    assert baton("run start --set one=1 two=2 r").stdout == "r\n"
    assert baton("run start --set one=1 two=2").stdout != "two=2\n"


def test_a_required_argument_is_not_guessed_from_a_list(baton):
    assert "put it before --item" in baton.error("task start --item a b c")
    assert baton.json("task start --item a t")["task"] == "t"


def test_a_sentence_without_its_quotes_is_no_list(baton):
    baton("task start t")
    baton("task finish t --next tune the cache", exits=2)


@pytest.mark.parametrize("flag", ["", "--task api"])
def test_a_file_named_like_another_task_does_not_displace_the_named_one(baton, monkeypatch, flag):
    baton.script("task start api\n task start docs")
    monkeypatch.setenv("BATONLOG_TASK", "" if flag else "api")
    done = baton.json(f"task finish --modified app.py docs {flag}")
    assert (done["task"], done["events"][0]["data"]["modified"]) == ("api", ["app.py", "docs"])


def test_a_word_that_is_both_a_path_and_a_task_gets_a_warning(baton):
    baton("task start docs")
    Path("docs").mkdir()
    assert "for the path, write --modified=docs" in baton("task finish --modified app.py docs").stderr
