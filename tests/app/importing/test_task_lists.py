import os
import shutil
from pathlib import Path

import pytest

from tests.plans import commit, found, put, rows

LIST, TASK = "specs/001-gift-cards/tasks.md", "specs/001-gift-cards"
CHANGE, ARCHIVED = "openspec/changes/add-tips", "openspec/changes/archive/2026-03-01-add-tips"
TASKS = "select task, status, done, total from tasks order by task"
ITEMS = "select item, batch from items order by item"


def boxes(marks, word="Step"):
    return "# Tasks: Gift cards\n\n" + "".join(f"- [{mark}] T00{n} {word} {n}\n" for n, mark in enumerate(marks, 1))


def test_a_plain_import_finds_the_lists_of_all_three_tools_and_nothing_beside_them(baton):
    put(LIST, boxes("X  "))
    put(".kiro/specs/search/tasks.md", boxes("xx"))
    put(f"{CHANGE}/tasks.md", boxes(" "))
    for name in ("checklists/tasks.txt", "contracts/agent.json", "FIX-SUMMARY.md", "plan.md"):
        put(f"specs/001-gift-cards/{name}", '{"agent": ')
    result = baton("import")
    assert result.stdout.startswith("Read 3 task lists.")
    assert "Skipped" not in result.stderr
    assert rows(baton, TASKS) == [
        ("kiro/search", "completed", 2, 2),
        ("openspec/add-tips", "pending", 0, 1),
        (TASK, "in_progress", 1, 3),
    ]
    resumed = baton.json("resume")
    assert (resumed["title"], resumed["current_step"]) == ("Gift cards", "T002 Step 2")
    assert baton.json("ready") == ["openspec/add-tips"]


@pytest.mark.parametrize("path", ["../shop", "../shop/specs", "../shop/specs/001-gift-cards", f"../shop/{LIST}"])
def test_another_projects_list_is_one_task_however_it_is_named(baton, path, tmp_path, monkeypatch):
    put(tmp_path / "shop" / LIST, boxes("x "))
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    baton("import", path)
    assert rows(baton, "select task, source from tasks") == [(TASK, LIST)]
    assert baton.json("import ../shop")["recorded"] == 0


def test_the_boxes_that_a_version_ticks_are_a_batch(baton):
    for text in (boxes("xx  "), boxes("xxx "), boxes("xxx ", "Part"), boxes("x xx", "Part")):
        put(LIST, text)
        baton("import")
    assert rows(baton, ITEMS) == [("T001 Part 1", 1), ("T003 Part 3", 2), ("T004 Part 4", 3)]
    assert rows(baton, TASKS) == [(TASK, "in_progress", 3, 4)]


@pytest.mark.parametrize("first", ["import --history", "import"])
def test_history_shows_which_commit_ticked_what(baton, repository, first):
    hashes = []
    for marks in ("   ", "xx ", "xxx"):
        put(LIST, boxes(marks))
        hashes.append(commit("Work", cards_py=f"a = {marks!r}"))
    baton.script(f"{first} \n import --history")
    ticks = rows(baton, "select batch, git_commit from items order by item")
    assert ticks == [(1, hashes[1]), (1, hashes[1]), (2, hashes[2])]
    assert sorted(rows(baton, "select git_commit from commits")) == sorted((each,) for each in hashes[1:])
    assert baton.json("import --history")["recorded"] == 0


@pytest.mark.parametrize("archive", [os.renames, shutil.copytree])
@pytest.mark.parametrize("flags", ["", "--history"])
def test_an_archived_change_is_counted_once(baton, repository, archive, flags):
    put(f"{CHANGE}/tasks.md", boxes("xx"))
    commit("Tips", tips_py="a = 1")
    baton("import")
    archive(CHANGE, ARCHIVED)
    commit("Archive")
    baton(f"import {flags}")
    assert rows(baton, TASKS) == [("openspec/add-tips", "completed", 2, 2)]
    assert [batch for _, batch in rows(baton, ITEMS)] == [1, 1]


def test_a_new_change_may_take_the_name_of_an_archived_one(baton):
    put(f"{ARCHIVED}/tasks.md", boxes("x "))
    put(f"{CHANGE}/tasks.md", boxes("  ", "Other"))
    [(_, message)] = found(baton, "unproven-completion")
    assert message == 'Task openspec/add-tips was archived with 1 of 2 boxes open ("T002 Step 2").'
    assert baton.json("resume")["task"] == "openspec/add-tips~2"


def test_optional_boxes_are_items_that_hold_nothing_up(baton):
    put(".kiro/specs/search/tasks.md", "- [ ] 1. Index\n  - [x] 1.1 Words\n  - [ ]* 1.2 Property tests\n")
    assert found(baton) == []
    assert rows(baton, TASKS) == [("kiro/search", "completed", 1, 3)]
    assert not baton.json("resume")["found"]


def test_a_list_that_is_deleted_before_it_is_done_is_dropped(baton):
    put(LIST, boxes("x "))
    baton("import")
    Path(LIST).unlink()
    assert found(baton) == []
    assert rows(baton, "select status from tasks") == [("dropped",)]
    put(LIST, boxes("x "))
    baton("import")
    assert baton.json("resume")["task"] == TASK


def test_a_list_that_later_ones_left_behind_is_not_offered(baton, repository):
    put(LIST, boxes("x "))
    commit("Cards")
    for number in (2, 3, 4):
        baton("import")
        assert baton.json("resume")["task"] == TASK
        put(f"specs/00{number}-more/tasks.md", boxes("x", f"More {number}"))
        commit("More")
    baton("import")
    assert not baton.json("resume")["found"]
    assert f"Not offered: `{TASK}`" in baton("resume").stdout


def test_a_test_that_the_ticking_commit_lost_is_a_finding(baton, repository):
    put(LIST, boxes(" "))
    commit("Plan", test_cards_py="def test_expiry():\n    assert expired(card())\n")
    put(LIST, boxes("x"))
    commit("Cards", test_cards_py="")
    assert [severity for severity, _ in found(baton, "lost-test")] == ["warning"]


def test_a_merge_conflict_in_a_list_is_named_with_its_line(baton):
    put(LIST, "- [x] T001 One\n<<<<<<< ours\n- [x] T002 Two\n=======\n- [ ] T002 Two\n>>>>>>> theirs\n")
    assert f"{LIST}:2: holds merge conflict markers" in baton.error("import")
