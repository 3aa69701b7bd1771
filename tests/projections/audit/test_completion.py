from batonlog.domain.commands import StopTask
from batonlog.domain.targets import Target
from batonlog.journal import writing
from tests.projections.audit.samples import planning, summary


def test_completing_with_a_failed_gate_is_an_error_that_names_what_it_skipped(baton, audit):
    baton.script("task start t --gate tests --gate docs \n gate record tests --failed a --passed b \n task finish")
    assert audit("unproven-completion") == [
        ("error", "Task t is completed with the failed gate tests (1 failed check) and the skipped gate docs.")
    ]


def test_missing_gates_and_open_items_are_a_warning(baton, audit):
    baton.script("task start t --gate tests --item a --item b \n batch a \n task finish --force late")
    assert audit("unproven-completion") == [
        ("warning", "Task t is completed with the missing gate tests and 1 of 2 items not shown as done.")
    ]


def test_failed_tests_count_under_a_kinder_status_and_as_a_metric(baton, audit):
    baton.script("task start t \n gate record tests --status WARN --failed a \n task finish")
    baton.script("task start u \n task finish --metric tests_failed=2")
    assert audit("unproven-completion") == [
        ("error", "Task t is completed with 1 failed test."),
        ("error", "Task u is completed with 2 failed tests."),
    ]


def test_a_gate_that_failed_and_then_passed_proves_the_task(baton, audit):
    baton.script("task start t --gate tests \n gate record tests --failed a \n gate record tests --passed a")
    baton("task finish")
    assert audit() == []


def test_a_summary_that_counts_fewer_steps_than_its_plan_is_only_a_note(baton, audit):
    planning("01-01-PLAN", "<task><name>Parse</name></task>\n<task><name>Print</name></task>")
    summary(body="- **Task 1:** Parse", tasks_completed=1)
    baton("import")
    assert audit("unproven-completion") == [
        ("info", "Task 01-core/01-01 is completed with 1 of 2 steps not shown as done.")
    ]


def test_open_work_is_a_note_until_its_run_is_finished(baton, audit):
    baton.script("run start r \n task start t --item a --item b \n batch a")
    assert audit("unfinished") == [("info", "Task t is in progress after 1 of 2 items.")]
    baton("run finish")
    assert audit("unfinished") == [("warning", "Task t is in progress after 1 of 2 items, though its run is finished.")]


def test_an_interrupted_task_is_a_warning_unless_its_run_was_abandoned(baton, audit, journal):
    baton("task start t")
    writing.execute(journal, Target(), StopTask("failed", "no stop was seen", interrupted=True))
    assert audit("unfinished") == [("warning", 'Task t was interrupted ("no stop was seen").')]
    baton("run finish --abandon superseded")
    assert [severity for severity, _ in audit("unfinished")] == ["info"]


def test_a_task_that_started_by_itself_is_not_unfinished(baton, audit):
    baton("gate record tests --passed a")
    assert audit() == []


def test_a_phase_is_unverified_until_its_last_verification_passes(baton, audit):
    summary()
    baton("import")
    assert audit() == [("info", "Phase 01-core has 1 completed task and no verification.")]
    planning("01-VERIFICATION", status="gaps_found", score="3/5")
    baton("import")
    assert audit() == [("error", "The last verification of phase 01-core is FAIL (gaps_found) at 3/5.")]
    planning("01-VERIFICATION", status="passed", score="5/5")
    baton("import")
    assert audit() == []


def test_a_verification_does_not_vouch_for_another_folder_with_its_number(baton, audit):
    summary()
    summary(folder="phases/01-other")
    planning("01-VERIFICATION", status="passed")
    baton("import")
    assert audit() == [("info", "Phase 01-other has 1 completed task and no verification.")]


def test_quick_tasks_and_live_phases_need_no_verification(baton, audit):
    summary(folder="quick/1-typo")
    baton.script("import \n run start r \n task start t --phase 2 \n task finish \n run finish")
    assert audit() == []


def test_a_folder_that_is_named_by_a_sentence_is_cut_short_in_the_message_alone(baton):
    folder = f"01-{'and-then-' * 20}done"
    planning("01-01-PLAN", folder=f"phases/{folder}")
    baton("import")
    (found,) = baton.json("audit")
    assert found["task"] == f"{folder}/01-01"
    assert found["message"] == f"Task {folder[:38]}…/01-01 has a plan and no summary."
