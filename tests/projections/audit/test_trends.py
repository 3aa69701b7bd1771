from pathlib import Path

import batonlog
from tests.projections.audit.samples import write


def judged(baton, run, task, score, ending=""):
    baton.script(f"run start {run} \n task start {task} \n gate record review --score {score} \n task finish")
    baton(f"run finish {ending}")


def test_a_run_is_compared_with_the_last_one_that_shares_a_task_and_was_not_abandoned(baton, audit):
    judged(baton, "a", "web", 99)
    judged(baton, "b", "api", 86)
    judged(baton, "c", "web", 86, "--abandon broken")
    judged(baton, "d", "web", 90)
    message = "gate review went from PASS 99 to WARN 90, the task went from PASS 99 to WARN 90"
    assert audit("regression --run d") == [("warning", f"Task web is worse than in run a: {message}.")]


def test_a_series_is_compared_with_itself(audit):
    with batonlog.Log() as log:
        for name, score in (("nightly", 99), ("trial", 50), ("nightly", 96)):
            with log.run(name) as run, run.task("web") as task:
                task.gate("review", score=score)
    ((severity, message),) = audit("regression --run nightly-2")
    assert (severity, message.partition(":")[0]) == ("info", "Task web is worse than in run nightly")


def test_better_results_and_work_still_to_do_are_no_regression(baton, audit):
    judged(baton, "a", "web", 90)
    judged(baton, "b", "web", 99)
    baton.script("run start c \n task start web --gate review")
    assert audit("regression") == []


def test_both_outcomes_on_the_same_code_are_flaky_within_and_across_runs(baton, audit, repository):
    luck = Path.home() / "luck"
    baton("gate run tests -- test -e", luck, exits=1)
    luck.touch()
    baton("gate run tests -- test -e", luck)
    assert audit() == [("warning", "The gate tests of main is PASS on the same code that was FAIL at position 4.")]
    baton.script("run finish \n run start next \n task start other")
    baton("gate run tests -- test -e", luck)
    assert [found["task"] for found in baton.json("audit flaky --run next")] == ["other"]


def test_a_failure_that_was_fixed_is_not_flaky(baton, audit, repository):
    baton("gate run tests -- test -e fix.py", exits=1)
    write("fix.py")
    baton("gate run tests -- test -e fix.py")
    assert audit() == []


def test_unknown_code_is_never_the_same_code(baton, audit):
    baton("gate run tests -- false", exits=1)
    baton("gate run tests -- true")
    assert audit("flaky") == []


def test_another_command_or_mere_claims_make_it_a_note(baton, audit, repository):
    baton("task start t")
    baton("gate run tests -- false", exits=1)
    baton.script("gate run tests -- true \n gate record lint --failed a \n gate record lint --passed a \n task finish")
    notes = audit("flaky")
    assert [severity for severity, _ in notes] == ["info", "info"]
    assert "another command" in notes[0][1]
    assert "only claimed" in notes[1][1]
