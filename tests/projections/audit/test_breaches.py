from tests.projections.audit.samples import compliance, planning, summary


def test_a_merge_shows_what_two_stores_each_allowed(baton, audit):
    baton.script("run start r \n task add t --item a \n export --out start.bundle \n import start.bundle --store other")
    baton.script("task start t \n batch a \n task finish \n run finish")
    baton.script("task start t --store other \n batch a --store other \n export --out late.bundle --store other")
    assert audit() == []
    baton("import late.bundle")
    assert [message for _, message in audit("broken-rule")] == [
        "Attempt 1 of t was started twice.",
        "Task t completed a twice.",
        "Work was recorded after the run ended at position 6, so its verdict leaves that out.",
    ]


def test_an_item_may_be_done_again_in_the_next_attempt(baton, audit):
    baton.script("run start r \n task start t \n batch a \n task finish \n task start t \n batch a \n task finish")
    assert audit() == []


def test_a_checkpoint_that_went_past_a_halt_or_its_iterations_is_reported(baton, audit):
    gates = {"accessibility": {"status": "FAIL"}, "visual": {"status": "PASS", "iterations": 5}}
    compliance(overall_status="FAIL", gate_results=gates)
    baton("import")
    assert [message for _, message in audit("broken-rule")] == [
        "Task compliance-checker has a result for visual, though accessibility had halted it.",
        "The gate visual of compliance-checker took 5 iterations, where 3 are allowed.",
    ]


def test_a_plan_that_was_completed_before_one_that_it_needs_is_a_note(baton, audit):
    planning("01-01-PLAN")
    planning("01-02-PLAN", depends_on=["01-01"])
    summary("02")
    baton("import")
    assert [severity for severity, _ in audit("broken-rule")] == ["info"]
    summary("01")
    baton("import")
    assert audit("broken-rule") == []
