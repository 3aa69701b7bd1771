import pytest

from batonlog.domain import commands as c
from batonlog.domain.errors import BadInput
from batonlog.domain.events import FilesChanged, MetricsRecorded, RunStarted, TaskDeclared
from batonlog.domain.rules.phases import demands
from batonlog.formats.run_plan import read_plan
from tests.domain.scenario import Scenario, finish, gate, given, start, waive

PLAN = """
phases = [
  { id = "build", criteria = ["coverage >= 40"], tasks = ["a", { id = "b", needs = "a" }] },
  { id = "apply", tasks = ["z"] },
]
"""


def planned():
    return Scenario().when(c.StartRun(RunStarted(plan=read_plan(PLAN, place="plan.toml"))))


def worked(scenario, task, **metrics):
    return scenario.when(start(), task).when(c.Record(MetricsRecorded(metrics=metrics)), task).when(finish(), task)


def test_a_task_waits_for_its_needs_and_for_earlier_phases_in_the_plans_order():
    scenario = planned().refuses(start(), "a is not completed", task="b")
    worked(worked(scenario, "a", coverage=40), "b").refuses(start(), "phase build is not closed", task="z")
    scenario.when(c.ClosePhase("build")).when(start(), "z").then("started")


def test_without_a_plan_nothing_waits():
    given().when(start(phase="2"), "a").when(start(phase="3", needs=["a"]), "b")


def test_closing_names_each_unmet_criterion():
    edit = c.Record(FilesChanged(modified=("f",)))
    scenario = planned().when(start(), "a").when(start(needs=[]), "b").when(edit, "a").when(edit, "b")
    scenario.when(gate("tests", "FAIL"), "a").when(finish(), "a").refuses(
        c.ClosePhase("build"),
        r"tasks \(b is in_progress\); gates \(tests of a is FAIL\); conflicts \(f is open\); coverage >= 40 \(no task",
    )


def test_every_task_that_reports_a_metric_must_meet_its_bound():
    scenario = worked(worked(planned(), "a", coverage=90), "b", coverage=39.9)
    assert demands(scenario.run, "build")[-1] == ("coverage >= 40", "b has 39.9")


@pytest.mark.parametrize("word", ["coverage", "coverage>=40"])
def test_a_waiver_needs_a_reason_and_a_known_criterion(word):
    scenario = worked(worked(planned(), "a"), "b").refuses(c.ClosePhase("build", (word,)), "reason", BadInput)
    scenario.refuses(c.ClosePhase("build", ("cover",), "later"), "no criterion cover", BadInput)
    scenario.when(c.ClosePhase("build", (word,), "later")).then("phase build closed, waiving coverage >= 40: later")


def test_a_waived_gate_does_not_keep_a_phase_open():
    scenario = given(start(phase="02"), gate("tests", "FAIL"), finish()).refuses(c.ClosePhase("2"), "tests of t")
    scenario.when(waive("tests")).when(c.ClosePhase("02")).then("phase 2 closed")


def test_a_closed_phase_takes_no_more_work():
    scenario = given(start(phase="2"), finish(), c.ClosePhase("2")).refuses(c.ClosePhase("2"), "already closed")
    scenario.refuses(start(), "phase 2 is closed").refuses(start(phase="2"), "phase 2 is closed", task="new")


def test_a_planned_phase_whose_tasks_all_moved_can_still_close():
    planned().when(c.DeclareTask(TaskDeclared(phase="build")), "z").when(c.ClosePhase("apply")).then(
        "phase apply closed"
    )
