import os
from pathlib import Path

import pytest

from tests.app.importing.files import FOLDER, PLAN_PATH, SUMMARY_PATH, TASK, commit, plan, run_of, summary, write

SECOND_PATH, SECOND = f"{FOLDER}/03-02-PLAN.md", "03-search/03-02"
SECOND_PLAN = plan("Cache")


def superseded(text=SECOND_PLAN):
    return text.replace("---\n", "---\nstatus: superseded\n", 1)


def delete():
    Path(SECOND_PATH).unlink()


def supersede():
    write(SECOND_PATH, superseded())


def offered(baton, flags=""):
    """After an import, which a second one must add nothing to."""
    baton(f"import {flags}")
    assert baton.json(f"import {flags}")["recorded"] == 0
    ready = baton.json("ready")
    assert baton.json("resume")["task"] == next(iter(ready), None)
    return ready


@pytest.fixture(autouse=True)
def tree():
    write(PLAN_PATH, plan())
    write(SUMMARY_PATH, summary())
    write(SECOND_PATH, SECOND_PLAN)


@pytest.mark.parametrize("drop", [delete, supersede])
def test_a_dropped_plan_is_no_open_work_until_its_file_comes_back(baton, drop):
    assert offered(baton) == [SECOND]
    for _ in range(2):
        drop()
        assert offered(baton) == []
        assert [task["task"] for task in baton.json("status")["tasks"]] == [TASK]
        assert "unfinished" not in baton("report").stdout.lower()
        assert baton.json("audit unfinished") == []
        write(SECOND_PATH, SECOND_PLAN)
        assert offered(baton) == [SECOND]


def test_a_superseded_plan_stays_dropped_when_it_is_edited_or_archived(baton):
    for text in (SECOND_PLAN, SECOND_PLAN + "A remark.", plan("Cache", "Warm up")):
        write(SECOND_PATH, superseded(text))
        assert offered(baton) == []
    os.renames(FOLDER, ".planning/milestones/v1-phases/03-search")
    assert offered(baton) == []


def test_history_does_not_bring_back_a_deleted_plan(baton, repository):
    commit()
    delete()
    commit()
    assert offered(baton, "--history") == []


def test_a_deleted_plan_that_comes_back_under_another_name_is_one_task(baton, journal):
    baton("import")
    delete()
    assert f"deleted {SECOND_PATH}" in baton("import").stdout
    write(f"{FOLDER}/03-03-PLAN.md", SECOND_PLAN)
    assert offered(baton) == ["03-search/03-03"]
    assert SECOND not in run_of(journal).tasks


@pytest.mark.parametrize("drop", [delete, supersede])
def test_a_plan_that_has_begun_is_not_dropped(baton, drop):
    baton.script("import\ntask start 03-02")
    drop()
    baton("import")
    assert baton.json("resume")["task"] == SECOND


def test_only_the_places_that_are_asked_for_are_looked_at(baton):
    baton("import")
    delete()
    assert offered(baton, PLAN_PATH) == [SECOND]
    for path in (PLAN_PATH, SUMMARY_PATH):
        Path(path).unlink()
    assert offered(baton) == []


def test_a_dropped_plan_holds_up_neither_another_nor_the_verdict(baton):
    supersede()
    write(f"{FOLDER}/03-03-PLAN.md", plan("Warm up").replace("---\n", "---\ndepends_on: [03-02]\n", 1))
    assert offered(baton) == ["03-search/03-03"]
    write(f"{FOLDER}/03-03-SUMMARY.md", summary())
    baton.script("import\nrun finish")
    assert baton.json("status")["verdict"] == "PASS"
