from batonlog.domain import commands as c
from batonlog.domain.errors import BadInput
from batonlog.domain.events import RunStarted, TaskDeclared
from tests.domain.scenario import batch, fail, finish, gate, given, start, waive


def test_a_task_in_progress_cannot_be_claimed_again():
    given(start()).refuses(start(), "already in progress")


def test_resuming_records_nothing_unless_the_declaration_changed():
    given(start(items=["a"])).when(start(resume=True, items=["a"])).then()
    given(start(items=["a"])).when(start(resume=True, items=["a", "b"])).then("declared, 2 items")


def test_resuming_leaves_a_completed_task_as_it_is():
    given(start(), finish()).when(start(resume=True, title="New")).then()


def test_an_item_is_completed_once():
    given(start(), batch("a")).refuses(batch("b", "a"), "already completed a").refuses(batch("b", "b"), "b twice")


def test_a_task_that_declares_items_takes_no_others():
    given(start(items=["a"])).refuses(batch("z"), "does not declare z")


def test_a_batch_needs_a_task_in_progress():
    given(c.DeclareTask(TaskDeclared())).refuses(batch("a"), "pending, not in progress")


def test_open_items_and_gates_keep_a_task_from_finishing():
    given(start(items=["a", "b"], gates=["x"]), batch("a")).refuses(finish(), "item b is open and gate x has no result")
    given(start(items=["a", "b"], gates=["x", "y"])).refuses(finish(), "items a, b are open and gates x, y have no")


def test_a_forced_finish_is_never_a_pass():
    scenario = given(start(items=["a", "b"]), batch(a=100))
    scenario.when(finish("no time")).then("completed, WARN, score 100, forced: no time")


def test_force_leaves_no_mark_when_nothing_is_open():
    given(start(), batch(a=100)).when(finish("just in case")).then("completed, PASS, score 100")


def test_a_task_with_nothing_judged_has_no_verdict():
    given(start(), batch("a")).when(finish()).then("completed")


def test_a_task_can_be_completed_and_fail():
    given(start(), batch(a=100, b=50)).when(finish()).then("completed, FAIL, score 75")


def test_an_attempt_after_a_failure_keeps_the_items_that_did_not_fail():
    scenario = given(start(items=list("abcd")), batch("c", a=100, b=10), gate("lint", "FAIL", item="c"), fail)
    assert scenario.when(start()).then("started, attempt 2").task.pending == ["b", "c", "d"]


def test_a_failed_gate_stands_in_the_next_attempt_until_it_is_tried_again():
    given(start(), gate("tests", "FAIL"), fail, start()).when(finish()).then("completed, attempt 2, FAIL")


def test_an_attempt_after_completion_starts_empty():
    task = given(start(items=["a"]), batch("a"), gate("lint", "PASS"), finish(), start()).task
    assert (task.attempt, task.pending, task.gates, task.verdict) == (2, ["a"], {}, None)


def test_a_gate_on_a_completed_task_changes_its_verdict_by_an_event():
    scenario = given(start(), gate("tests", "PASS"), finish())
    scenario.when(gate("tests", "FAIL")).then("gate tests FAIL, claimed", "completed, FAIL")
    scenario.when(waive("tests")).then("gate tests waived: agreed", "completed, WARN")


def test_the_compliance_profile_brings_its_phase_and_gates():
    given().when(start(profile="compliance")).then(
        "declared, phase 5, gates accessibility, responsive, visual", "started"
    )


def test_an_agent_needs_a_phase_and_an_id_of_its_own():
    given().refuses(start(profile="agent", settings={"agent_id": "002"}), "needs a phase", BadInput)
    given().refuses(start(profile="agent", phase="2"), "three digits", BadInput)
    second = start(profile="agent", phase="2", settings={"agent_id": "002"})
    given(second).refuses(second, "t is already agent 002", task="u")


def test_a_misspelt_or_unusable_setting_is_refused():
    given().refuses(start(settings={"pass_score_treshold": 90}), "did you mean pass_score_threshold", BadInput)
    given().refuses(start(settings={"pass_score_threshold": "high"}), "a number from 0 to 100", BadInput)
    given().refuses(start(settings={"file_key": "../../x"}), "without slashes", BadInput)
    given().refuses(start(settings={"output_file": "docs/../../x.md"}), "inside the project", BadInput)


def test_a_run_records_the_whole_policy():
    settings = given(settings={"pass_score_threshold": 90}).run.settings
    assert (settings["pass_score_threshold"], settings["warn_score_threshold"]) == (90, 85)


def test_a_run_with_unfinished_tasks_does_not_pass():
    given(start(), gate("tests", "PASS")).when(c.FinishRun()).then("run finished, WARN")


def test_a_finished_run_takes_no_more_work():
    given(start(), c.FinishRun()).refuses(batch("a"), "run r is finished").refuses(c.StartRun(RunStarted()), "exists")
