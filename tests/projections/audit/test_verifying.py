import pytest

from tests.plans import CART, TAX, commit, done, found, plan, planning, rows, summary, uat, verification

GAP = "gaps:\n  - truth: A coupon is refused twice\n    status: failed"
OWED = "human_verification:\n  - test: Pay on a phone"
AUDIT = "---\nmilestone: v1.0\nstatus: {}\n---\n{}\n"


def row(status, name="PAY-01"):
    return f"| Requirement | Status | Blocking Issue |\n|---|---|---|\n| {name}: Coupons | {status} | It is a stub |\n"


def severities(baton, names="unverified-phase"):
    return [severity for severity, _ in found(baton, names)]


@pytest.fixture(autouse=True)
def cart():
    plan(f"{CART}/01-01", "requirements: [PAY-01]")
    summary(f"{CART}/01-01")


@pytest.mark.parametrize("later", ["commit", "requirement", "plan", "audit"])
def test_a_gap_that_was_since_fixed_is_no_error_and_its_gate_stays_failed(baton, repository, later):
    verification(CART, "gaps_found", GAP, row("✗ BLOCKED"))
    planning("REQUIREMENTS.md", "- [x] **PAY-01**: Coupons work")
    commit("docs(01): verify")
    commit("chore: touch the file of the gap", cart_py="a = 1")
    assert severities(baton, "unverified-phase unmet-requirement") == ["error", "warning"]
    if later == "plan":
        done(f"{CART}/01-02")
    elif later == "audit":
        planning("v1.0-MILESTONE-AUDIT.md", AUDIT.format("tech_debt", "The gap of Phase 1 was accepted."))
    commit({"commit": "fix(01): coupons", "requirement": "fix(pay-01): coupons"}.get(later, "More"), cart_py="a = 2")
    [(severity, message)] = found(baton, "unverified-phase unmet-requirement")
    assert (severity, message.endswith("it was not verified again.")) == ("info", True)
    assert baton.json("status")["verdict"] == "FAIL"


@pytest.mark.parametrize(
    ("status", "text", "severity"),
    [
        ("passed", "", "warning"),
        ("passed", "- 01-VERIFICATION.md (passed)", "error"),
        ("tech_debt\ntech_debt:\n  - phase: 01-cart\n    items: [Coupons work twice]", "", "info"),
        ("gaps_found", "The gap of Phase 1 is not fixed.", "error"),
    ],
)
def test_an_audit_settles_a_gap_only_if_it_owns_up_to_it(baton, status, text, severity):
    verification(CART, "gaps_found", GAP)
    planning("v1.0-MILESTONE-AUDIT.md", AUDIT.format(status, text))
    assert severities(baton) == [severity]


def test_the_audit_of_an_earlier_milestone_does_not_settle_a_phase_of_the_same_number(baton):
    verification(CART, "gaps_found", GAP)
    planning("milestones/v1.0-MILESTONE-AUDIT.md", AUDIT.format("passed", "The gap of Phase 1 was fixed."))
    assert severities(baton) == ["error"]


def test_a_check_that_a_person_owes_is_named_until_an_acceptance_test_is_finished(baton):
    verification(CART, "human_needed", OWED)
    owes = 'The verification of phase 01-cart has 1 check that a person still owes: "Pay on a phone".'
    assert found(baton) == [("info", owes)]
    uat(f"{CART}/01-HUMAN-UAT.md", "partial", "pass", "[pending]")
    planning("ROADMAP.md", "- [x] Phase 1: Cart")
    [(severity, message)] = found(baton)
    assert (severity, message.endswith('though the phase is called complete: "Check 2".')) == ("warning", True)
    uat(f"{CART}/01-HUMAN-UAT.md", "complete", "pass", "pass")
    assert found(baton) == []


def test_a_blocker_in_an_acceptance_test_fails_its_phase(baton):
    verification(CART, "passed")
    uat(f"{CART}/01-UAT.md", "diagnosed", "issue\nseverity: blocker")
    assert found(baton) == [("error", "The last acceptance test (UAT) of phase 01-cart is FAIL (diagnosed) at 0/1.")]
    assert baton.json("status")["verdict"] == "FAIL"


@pytest.mark.parametrize(("fields", "finding"), [(GAP, "false-pass"), (OWED, "unverified-phase")])
def test_a_pass_with_open_items_stays_a_pass_and_is_a_finding(baton, fields, finding):
    verification(CART, "passed", fields)
    baton("import")
    assert [each["finding"] for each in baton.json("audit")] == [finding]
    assert baton.json("status")["verdict"] == "PASS"


@pytest.mark.parametrize("known_by", ["git", "importing", "dates"])
def test_a_plan_that_was_finished_after_the_verification_is_not_verified(baton, request, known_by):
    verification(CART, "passed", "verified: 2026-03-01T10:00:00Z")
    if known_by == "git":
        request.getfixturevalue("repository")
        commit("Verify")
    elif known_by == "importing":
        assert found(baton) == []
    done(f"{CART}/01-02", fields=f"completed: 2026-03-0{9 if known_by == 'dates' else 1}")
    late = "The verification of phase 01-cart came before 01-cart/01-02, and it was not verified again."
    assert found(baton) == [("info", late)]


def test_only_code_in_the_phases_own_scope_makes_its_verification_stale(baton, repository):
    verification(CART, "passed")
    commit("Verify")
    commit("feat(02-01): tax", cart_py="a = 1")
    commit("test(01): more", test_cart_py="a = 1")
    assert found(baton) == []
    commit("fix(01): round once", cart_py="a = 2")
    assert severities(baton, "stale-gate") == ["info"]


def test_a_ticked_requirement_that_its_verification_finds_unmet(baton):
    verification(CART, "passed", body=row("⚠️ PARTIAL"))
    planning("REQUIREMENTS.md", "- [ ] **PAY-01**: Coupons work")
    assert found(baton) == []
    planning("REQUIREMENTS.md", "- [x] **PAY-01**: Coupons work")
    assert found(baton) == [
        ("warning", "PAY-01 (PARTIAL) is ticked, but not met by the verification of phase 01-cart.")
    ]
    traced = "select requirement, ticked, tasks, verification, reason from requirements"
    assert rows(baton, traced) == [("PAY-01", True, ["01-cart/01-01"], "unmet", "It is a stub")]
    section = baton("report").stdout.partition("## Requirements")[2].partition("\n## ")[0]
    assert all(words in section for words in ("PAY-01", "Coupons work", "01-01", "unmet", "It is a stub"))
    verification(TAX, "passed", body=row("✓ SATISFIED"))
    assert found(baton) == []


def test_a_requirement_that_the_milestones_audit_finds_satisfied_is_not_unmet(baton):
    verification(CART, "passed", body=row("✗ BLOCKED"))
    planning("REQUIREMENTS.md", "- [x] **PAY-01**: Coupons work")
    planning("v1.0-MILESTONE-AUDIT.md", AUDIT.format("passed", row("satisfied")))
    assert found(baton) == []


def test_a_requirement_is_not_confused_with_an_earlier_milestones_of_the_same_id(baton):
    verification("milestones/v1.0-phases/01-core", "passed", body=row("✗ BLOCKED"))
    planning("milestones/v1.0-REQUIREMENTS.md", "- [ ] **PAY-01**: Cash works")
    planning("REQUIREMENTS.md", "- [x] **PAY-01**: Coupons work")
    assert found(baton, "unmet-requirement") == []
    assert rows(baton, "select text, verification from requirements order by text") == [
        ("Cash works", "unmet"),
        ("Coupons work", None),
    ]


def test_the_failures_that_a_phase_admits_are_one_finding(baton):
    summary(f"{CART}/01-01", "2 pre-existing test failures remain.")
    done(f"{CART}/01-02", "7 pre-existing test failures remain.")
    [(severity, message)] = found(baton, "admitted-failure")
    assert severity == "warning"
    assert message.startswith("Task 01-cart/01-02 is called done, but its summary admits 7 failing tests")
    done(f"{TAX}/02-01")
    assert severities(baton, "admitted-failure") == ["info"]


@pytest.mark.parametrize(("status", "expected"), [("complete", ["warning"]), ("halted", [])])
def test_a_failing_test_in_a_summarys_coverage_is_admitted_if_the_work_is_called_done(baton, status, expected):
    coverage = "coverage:\n  - id: D1\n    verification:\n      - ref: test_coupons\n        status: fail"
    summary(f"{CART}/01-01", fields=f"status: {status}\n{coverage}")
    assert severities(baton, "admitted-failure") == expected


def test_a_fix_counts_though_the_verification_was_committed_after_it(baton, repository):
    commit("feat(01-01): the cart", cart_py="a = 1")
    commit("fix(01): refuse a used coupon", cart_py="a = 2")
    verification(CART, "gaps_found", f"verified: 2001-01-01\n{GAP}")
    commit("chore: commit the planning files")
    baton("import")
    assert "came after it" in baton.json("audit unverified-phase")[0]["message"]


def test_a_gap_that_is_only_in_the_planning_files_is_no_error(baton):
    verification(CART, "gaps_found", f"{GAP}\n    artifacts:\n      - path: .planning/REQUIREMENTS.md")
    assert severities(baton) == ["info"]


def test_a_summary_that_was_only_committed_late_is_verified(baton, repository):
    plan(f"{CART}/01-02")
    commit("docs: plan")
    commit("feat(01-02): coupons", cart_py="a = 1")
    verification(CART, "passed")
    commit("docs: verify")
    summary(f"{CART}/01-02")
    commit("docs: the missing summary")
    assert found(baton) == []


def test_a_requirement_whose_rest_was_left_to_a_later_phase_is_met_when_that_is_done(baton):
    verification(CART, "passed", body=row("PARTIAL").replace("It is a stub", "The rest comes in Phase 2"))
    planning("REQUIREMENTS.md", "- [x] **PAY-01**: Coupons work")
    plan(f"{TAX}/02-01")
    assert severities(baton, "unmet-requirement") == ["warning"]
    summary(f"{TAX}/02-01")
    assert severities(baton, "unmet-requirement") == []


def test_the_settled_gaps_of_shipped_phases_are_one_finding_and_their_slips_none(baton, repository):
    verification(CART, "passed")
    for folder in ("01-core", "02-api"):
        done(f"milestones/v1.0-phases/{folder}/{folder[:2]}-01", "## Commits\n- `ab12cd3`", "files_modified: [gone.py]")
        verification(f"milestones/v1.0-phases/{folder}", "gaps_found", GAP)
    audit = AUDIT.format("passed", "The gap of Phase 1 is closed.\nThe gap of Phase 2 is closed.")
    planning("milestones/v1.0-MILESTONE-AUDIT.md", audit)
    [(severity, message)] = found(baton)
    assert (severity, message.endswith("and were not verified again: 01-core, 02-api.")) == ("info", True)


def test_a_project_that_never_verifies_is_told_so_once(baton):
    for number in range(2, 7):
        done(f"phases/0{number}-more/0{number}-01")
    assert [message.partition(":")[0] for _, message in found(baton)] == ["6 completed phases have no verification"]


def test_a_later_milestones_audit_does_not_retire_a_requirement_of_the_same_id(baton):
    planning("ROADMAP.md", "- ✅ **v1.0 Basics** - Phase 1\n- ✅ **v1.1 More** - Phase 2")
    verification(CART, "passed", body=row("✗ BLOCKED"))
    planning("milestones/v1.0-REQUIREMENTS.md", "- [x] **PAY-01**: Coupons work")
    planning("milestones/v1.1-MILESTONE-AUDIT.md", f"---\nstatus: passed\n---\n{row('satisfied')}")
    assert severities(baton, "unmet-requirement") == ["warning"]
