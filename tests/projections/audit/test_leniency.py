import pytest

from tests.projections.audit.samples import write


def test_a_waiver_is_reported_until_the_gate_passes(baton, audit):
    baton.script("gate record tests --failed a \n gate waive tests --reason 'known bug'")
    assert audit() == [("warning", 'The gate tests of main was waived after a FAIL ("known bug").')]
    baton("gate record tests --passed a")
    assert audit() == []


def test_force_is_reported_only_when_it_was_needed(baton, audit):
    baton.script("task start t --item a \n task finish --force late \n task start u \n task finish --force habit")
    assert audit("policy-change") == [("warning", 'Task t was finished with --force ("late").')]


def test_a_phase_that_closed_by_a_waiver_is_reported(baton, audit):
    baton.script("task add t --phase 1 \n phase close 1 --waive tasks --reason later")
    assert audit("policy-change") == [("warning", 'Phase 1 was closed by waiving tasks ("later").')]


def test_a_retracted_failure_is_a_warning_until_the_gate_is_seen_to_pass(baton, audit):
    baton.script("task start t \n gate record tests --failed a \n retract 4 --reason noise")
    assert audit("policy-change") == [
        ("warning", 'The failure of gate tests of t at position 4 was retracted ("noise").')
    ]
    baton("gate run tests -- true")
    assert [severity for severity, _ in audit("policy-change")] == ["info"]


def test_a_retraction_that_hides_no_failure_is_not_reported(baton, audit):
    baton.script("task start t \n gate record lint --passed a \n gate record tests --failed a")
    baton.script("gate record tests --failed a \n retract 4 --reason slip \n retract 5 --reason twice")
    assert audit("policy-change") == []


def test_a_claim_cannot_overrule_a_witnessed_failure_however_often_it_is_made(baton, audit):
    baton("gate run tests -- false", exits=1)
    baton.script("gate record tests --failed a \n gate record tests --status PASS")
    assert audit("policy-change") == [
        ("error", "The gate tests of main is claimed to be PASS after a witnessed FAIL at position 4.")
    ]
    baton.script("gate run tests -- true \n gate record tests --status PASS")
    assert audit("policy-change") == []


def test_a_retracted_failure_stays_a_warning_if_the_gate_has_since_been_skipped(baton, audit):
    baton.script("task start t \n gate record tests --failed a \n retract 4 --reason noise")
    write("skipped.xml", '<testsuite><testcase name="a"><skipped/></testcase></testsuite>')
    baton("gate record tests --from skipped.xml")
    assert [severity for severity, _ in audit("policy-change")] == ["warning"]


@pytest.mark.parametrize(
    ("threshold", "score", "severities"), [(90, 92, ["warning"]), (90, 97, ["info"]), (96, 97, [])]
)
def test_a_lower_threshold_is_a_warning_only_if_something_owes_its_status_to_it(
    baton, audit, threshold, score, severities
):
    baton.script("run start a \n gate record review --score 97 \n run finish")
    baton.script(f"run start b --set pass_score_threshold={threshold} \n gate record review --score {score}")
    assert [severity for severity, _ in audit("policy-change")] == severities


def test_a_task_that_lowers_its_bar_or_drops_a_gate_on_the_way_is_reported(baton, audit):
    baton.script("task start t --gate review --gate tests \n task add t --gate review --set pass_score_threshold=90")
    baton.script("gate record review --score 91 \n task finish")
    assert [message for _, message in audit()] == [
        "Task t owes the status of review (91) to a lower bar than when it started (pass_score_threshold 90, was 95).",
        "Task t dropped tests from its gates after it had started.",
    ]


def test_a_bar_that_was_set_before_the_work_is_no_change(baton, audit):
    baton.script("task add t --gate tests \n task start t --gate review --set pass_score_threshold=90")
    baton.script("gate record review --score 91 \n task finish")
    assert audit() == []
