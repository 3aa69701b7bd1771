"""A summary that arrives after commands have recorded work on its plan."""

import os

import pytest

from tests.app.importing.files import FOLDER, PLAN_PATH, SUMMARY_PATH, TASK, plan, run_of, summary, write

CREATE = "checkpoint create --phase 3 --plan-id 03-01 --task Index"


@pytest.fixture(autouse=True)
def planned(baton):
    write(PLAN_PATH, plan())
    baton("import")


@pytest.fixture
def summarised(baton, journal):
    def run(check="PASSED"):
        write(SUMMARY_PATH, summary(check=check).replace("---\n", "---\nduration: 45min\n", 1))
        baton("import")
        assert baton.json("import")["recorded"] == 0
        return run_of(journal).tasks[TASK]

    return run


def test_a_summary_gives_a_completed_plan_its_verdict_and_duration(baton, summarised):
    baton.script(f"{CREATE}\ncheckpoint complete --plan-id 03-01")
    task = summarised("FAILED")
    assert (task.attempt, task.verdict, task.duration_ms) == (1, "FAIL", 45 * 60_000)
    baton("status --fail-on fail", exits=1)
    assert summarised("PASSED").verdict == "PASS"


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        ("gate record tests --status FAIL\ncheckpoint complete --plan-id 03-01", "FAIL"),
        ("task finish --force x", "WARN"),
    ],
)
def test_a_summary_does_not_improve_on_what_commands_recorded(baton, summarised, ending, verdict):
    baton.script(f"{CREATE}\n{ending}")
    assert summarised().verdict == verdict


def test_a_summary_replaces_the_open_steps_that_an_agent_named(baton, summarised):
    baton(f"{CREATE} --plan tests,data,service --completed tests")
    task = summarised()
    assert (list(task.items), task.pending) == (["Tokenise", "Rank", "tests"], [])


def test_a_summary_ends_the_next_steps_of_a_checkpoint(baton):
    baton(f"{CREATE} --next 'Rank them'")
    write(SUMMARY_PATH, summary().replace("---\n", "---\nprovides: [An index]\n", 1))
    baton("import")
    assert baton.json("checkpoint latest")["checkpoint"]["checkpoint"]["next_steps"] == []
    assert [handoff["next_steps"] for handoff in baton.json("brief 03-01")["handoffs"]] == [[]]
    report = baton("report").stdout
    assert "An index" in report
    assert "Rank them" not in report


def test_archiving_a_summary_does_not_complete_a_later_attempt(baton, summarised):
    summarised()
    baton("task start 03-01 --run planning")
    os.renames(FOLDER, ".planning/milestones/v1-phases/03-search")
    baton("import")
    assert baton.json("resume")["attempt"] == 2
