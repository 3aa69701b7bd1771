"""Roadmaps, state files, requirements, acceptance tests, audits, and what summaries admit."""

import pytest

from batonlog.domain.events import FailuresAdmitted, RequirementsStated
from tests.formats.planning.trees import events, read, summary

ROADMAP = """\
# Roadmap: Shop

## Milestones

- ✅ **v1.0 Basics** — Phases 1\u20132 (shipped 2026-01-31)
- 🚧 **v1.1 Money** - Phases 3-4 (in progress)
- 📋 **v2.0 Apps** — deferred

<details>
<summary>✅ v1.0 Basics (Phases 1-2) - SHIPPED</summary>

- [x] Phase 1: Cart (1/1 plans)
  - [x] 01-01-PLAN.md — Totals

</details>

- [ ] **Phase 3: Tax** - rates by country
- [ ] **Phase 4: Complete the checkout**

## Phase Details

### Phase 03: Tax
Plans:
- [x] 03-01: Rates
- [ ] 03-02-PLAN.md — Rounding

## Backlog

### Phase 7: Dark mode

## Progress

| Phase | Milestone | Status |
|---|---|---|
| 2. Search | v1.0 | Complete |
| 4. Checkout | v1.1 | Not started |
"""


def stated(name, text):
    return read({name if "UAT" in name else f".planning/{name}": text})[0].facts[0].event


def test_a_roadmap_gives_its_milestones_phases_and_ticks():
    roadmap = stated("ROADMAP.md", ROADMAP)
    assert [(each.id, each.title, each.shipped, each.parked, each.phases) for each in roadmap.milestones] == [
        ("v1.0", "Basics", True, False, (("1", "2"),)),
        ("v1.1", "Money", False, False, (("3", "4"),)),
        ("v2.0", "Apps", False, True, ()),
    ]
    assert {each.id: (each.milestone, each.done, each.parked, each.plans) for each in roadmap.phases} == {
        "1": ("v1.0", True, False, {"1-1": True}),
        "2": ("v1.0", True, False, None),
        "3": ("v1.1", False, False, {"3-1": True, "3-2": False}),
        "4": ("v1.1", False, False, None),
        "7": (None, False, True, None),
    }


@pytest.mark.parametrize(
    "text",
    ["---\nmilestone: v1.1\ncurrent_phase: 03\n---\n", "## Current Position\n\nMilestone: v1.1 Money\nPhase: 3 of 4"],
)
def test_a_state_file_says_where_the_work_stands(text):
    state = stated("STATE.md", text)
    assert (state.current_milestone, state.current_phase) == ("v1.1", "3")


def test_requirements_are_read_from_their_boxes_and_their_table():
    text = """\
    - [x] **PAY-01**: Cards work
    - [ ] **PAY-02**: Refunds work
    - **PAY-09**: For a later release

    | Requirement | Phase | Status |
    |---|---|---|
    | PAY-01 | Phase 03, Phase 4.1 | Pending |
    | PAY-03 | 4 | Complete |
    """
    assert [(each.id, each.text, each.met, each.phases) for each in stated("REQUIREMENTS.md", text).requirements] == [
        ("PAY-01", "Cards work", True, ("3", "4.1")),
        ("PAY-02", "Refunds work", False, ()),
        ("PAY-03", None, True, ("4",)),
    ]


@pytest.mark.parametrize(
    ("statuses", "met"),
    [
        (["✓ SATISFIED"], True),
        (["SATISFIED (was partial)"], True),
        (["✗ BLOCKED"], False),
        (["⚠️ PARTIALLY SATISFIED"], False),
        (["NOT MET"], False),
        (["? NEEDS HUMAN"], None),
        (["✓ SATISFIED", "✗ BLOCKED"], True),
        (["✗ BLOCKED", "✓ SATISFIED"], True),
    ],
)
def test_a_verification_judges_each_requirement(statuses, met):
    table = "| Requirement | Status |\n|---|---|\n" + "".join(f"| PAY-01: Cards | {each} |\n" for each in statuses)
    [judged] = events(read({"03-VERIFICATION.md": table})[0], RequirementsStated)
    assert [(each.id, each.met) for each in judged.requirements] == [("PAY-01", met)]


@pytest.mark.parametrize(
    ("status", "results", "verdict"),
    [
        ("complete", ["pass", "skipped"], "PASS"),
        ("complete", ["pass", "issue\nseverity: major"], "FAIL"),
        ("complete", ["pass", "issue\nseverity: cosmetic"], "WARN"),
        ("complete", ["skipped"], "WARN"),
        ("partial", ["pass", "[pending]"], "WARN"),
        ("partial", ["pass", "blocked"], "WARN"),
        ("complete", ["pass", "not passed"], "FAIL"),
        ("complete", ["pass", "Did not work"], "FAIL"),
        ("complete", ["pass", "no"], "FAIL"),
        ("complete", ["pass", "no issues"], "PASS"),
        ("complete", ["pass", "partial"], "WARN"),
        ("complete", ["issue\nretest: Passed"], "PASS"),
        ("resolved", ["issue"], "PASS"),
        ("diagnosed", ["issue\n## Gaps\n- truth: It works\n  status: resolved\n  test: 1"], "PASS"),
    ],
)
def test_an_acceptance_test_goes_by_its_results(status, results, verdict):
    tests = "".join(f"### {number}. Pay\nresult: {each}\n" for number, each in enumerate(results, 1))
    assert stated("03-UAT.md", f"---\nstatus: {status}\n---\n## Tests\n{tests}").status == verdict


def test_a_gap_that_is_closed_finds_its_test_under_a_longer_heading():
    text = "## Tests\n### Test 2: Pay\nresult: issue\n## Gaps\n- truth: It works\n  status: Resolved\n  test: 2"
    assert stated("03-UAT.md", text).status == "PASS"


@pytest.mark.parametrize(
    ("box", "is_ticked"), [("+ [x]", True), ("1. [X]", True), ("1) [x]", True), ("- [✓]", True), ("- [~]", False)]
)
def test_a_box_is_read_however_it_is_typed(box, is_ticked):
    [phase] = stated("ROADMAP.md", f"{box} **Phase 3: Tax**\n    {box} 03-01-PLAN.md").phases
    [requirement] = stated("REQUIREMENTS.md", f"{box} **PAY-01**: Cards work").requirements
    assert (phase.id, phase.title, phase.done, phase.plans) == ("3", "Tax", is_ticked, {"3-1": is_ticked})
    assert (requirement.id, requirement.met) == ("PAY-01", is_ticked)


def test_an_audit_says_which_gaps_it_still_counts_and_which_it_has_settled():
    text = """\
    ---
    milestone: v1.1
    status: gaps_found
    gaps:
      requirements:
        - id: PAY-02
          status: unsatisfied
          phase: Phase 4
    tech_debt:
      - phase: 03-tax
        items:
          - The verification is stale, as TAX-01 was fixed afterwards
    ---
    Phase 5 has a gap that is not yet fixed.
    """
    audit = stated("v1.1-MILESTONE-AUDIT.md", text)
    assert (audit.milestone, audit.open, audit.settled) == ("v1.1", ("PAY-02", "4"), ("TAX-01", "3"))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("The suite has 212 passed, 3 failed.", 3),
        ("Two tests still fail.", 2),
        ("4 of 90 tests fail on Windows.", 4),
        ("- 14 pre-existing failures in the driver are unrelated", 14),
        ("5 failing tests remain, and were not fixed.", 5),
        ("Fixed 8 test failures in the cart.", None),
        ("RED: 6 tests fail, as they should.", None),
        ("90 passed, 0 failed.", None),
        ("Some tests fail.", None),
        ("Tier 1 passes the check, and tier 4 fails it.", None),
        ("The breaker opens after 3 consecutive failures, which a test shows.", None),
        ("Added 3 tests for failure paths.", None),
        ("3 tests failed at first. All 40 tests now pass.", None),
        ("- **Issue:** 2 tests failed on the date\n- **Fix:** Froze the clock", None),
        ("```\n3 tests failed\n```", None),
    ],
)
def test_a_summary_admits_a_failure_only_with_a_count_and_while_it_stands(text, count):
    assert [each.count for each in events(summary(f"# Cart\n\n{text}"), FailuresAdmitted)] == [count] * bool(count)
