"""What `resume` and `ready` offer of a planning tree."""

import pytest

from tests.plans import CART, TAX, commit, done, plan, planning, summary, uat, verification

OLD, NEXT = "01-cart/01-01", "03-search/03-01"
HANDOFF = "---\nphase: 01-cart\nplan: 1\n---\n<current_state>Halfway through the totals</current_state>\n"


def offered(baton):
    baton("import")
    return baton.json("resume")["task"], baton.json("ready")


def test_an_archived_milestone_is_not_offered_and_does_not_steer(baton):
    plan("milestones/v1.0-phases/01-core/01-02")
    done("milestones/v1.0-phases/02-api/02-01")
    plan(f"{CART}/01-01")
    plan(f"{TAX}/02-01")
    assert offered(baton) == (OLD, [OLD, "02-tax/02-01"])


@pytest.mark.parametrize(
    ("roadmap", "reason"),
    [
        ("### Phase 1: Cart\n- [x] 01-01-PLAN.md", "the roadmap ticks it"),
        ("- [x] **Phase 1: Cart**", "the roadmap calls its phase complete"),
        ("- ✅ **v1.0 Basics** - Phases 1-2 (shipped 2026-01-31)", "v1.0 is shipped"),
        ("## Backlog\n### Phase 1: Cart", "it is in the backlog"),
    ],
)
def test_a_plan_that_the_roadmap_has_overtaken_is_offered_only_by_name(baton, roadmap, reason):
    plan(f"{CART}/01-01")
    planning("ROADMAP.md", roadmap)
    assert offered(baton) == (None, [])
    assert reason in baton("ready").stderr
    assert f"This task was passed over: {reason}." in baton("resume --task 01-01").stdout


def test_the_backlog_is_not_offered(baton):
    plan("phases/999.1-dark-mode/999.1-01")
    assert offered(baton) == (None, [])


def test_a_milestone_that_counts_from_one_again_is_not_taken_for_the_shipped_one(baton):
    plan(f"{CART}/01-01")
    shipped = (
        "<details>\n<summary>v1.0 (Phases 1-2) - SHIPPED</summary>\n### Phase 1: Core\n- [x] 01-01: Core\n</details>"
    )
    planning("ROADMAP.md", f"{shipped}\n\n## Phases\n- [ ] Phase 1: Cart\n")
    assert offered(baton) == (OLD, [OLD])


def test_a_plan_that_later_phases_have_passed_is_offered_only_while_the_roadmap_waits_for_it(baton):
    plan(f"{CART}/01-01")
    done(f"{TAX}/02-01")
    assert offered(baton) == (None, [])
    assert f"Not offered: `{OLD}` (the work has moved on to 02-tax/02-01)." in baton("resume").stdout
    planning("ROADMAP.md", "- [ ] Phase 1: Cart\n- [x] Phase 2: Tax\n")
    assert offered(baton) == (OLD, [OLD])


@pytest.mark.parametrize("in_git", [True, False])
def test_a_plan_that_is_added_to_a_finished_phase_is_offered(baton, request, in_git):
    done(f"{CART}/01-01")
    done(f"{TAX}/02-01")
    planning("ROADMAP.md", "- [x] Phase 1: Cart\n- [x] Phase 2: Tax\n")
    if in_git:
        request.getfixturevalue("repository")
        commit("Two phases")
    baton("import")
    plan(f"{CART}/01-02")
    assert offered(baton) == ("01-cart/01-02", ["01-cart/01-02"])


def test_a_plan_that_was_added_to_a_shipped_phase_long_ago_is_not_offered(baton, repository):
    planning("ROADMAP.md", "- ✅ **v1.0 Basics** - Phases 1-2 (shipped 2026-01-31)")
    for write, stem in ((done, f"{CART}/01-01"), (plan, f"{CART}/01-02"), (done, f"{TAX}/02-01")):
        write(stem)
        commit("Work")
    assert offered(baton) == (None, [])


def test_a_plan_with_commits_and_no_summary_is_called_that(baton, repository):
    for stem in (f"{CART}/01-01", f"{TAX}/02-01"):
        plan(stem)
    plan("phases/03-search/03-01", "depends_on: [01-01]")
    commit("docs: plans")
    sha = commit("feat(01-01): totals", cart_py="a = 1")
    assert offered(baton) == (OLD, ["02-tax/02-01"])
    prompt = baton("resume").stdout
    assert "it has 1 commit and no summary" in prompt
    assert f"- {sha[:7]} feat(01-01): totals" in prompt
    summary(f"{TAX}/02-01")
    commit("docs(02-01): complete")
    assert offered(baton) == (NEXT, [NEXT])
    assert f"Task {OLD} has 1 commit and no summary" in baton("audit unfinished").stdout


def test_a_plan_for_a_whole_phase_is_done_with_its_parts(baton):
    plan(f"{CART}/01")
    summary(f"{CART}/01-01")
    summary(f"{CART}/01-02")
    assert offered(baton) == (None, [])
    assert baton.json("audit unfinished") == []


@pytest.mark.parametrize(
    ("subject", "stands"), [("chore: bump a version", True), ("feat(01-01): totals", False), ("summary", False)]
)
def test_a_handoff_stands_until_its_work_goes_on(baton, repository, subject, stands):
    plan(f"{CART}/01-01")
    planning(f"{CART}/.continue-here.md", HANDOFF)
    commit("wip: pause")
    if subject == "summary":
        summary(f"{CART}/01-01")
    commit(subject, cart_py="a = 1")
    baton("import")
    assert baton.json("resume")["paused"] == stands


def test_a_handoff_that_many_commits_have_followed_is_not_offered(baton, repository):
    planning(".continue-here.md", "<current_state>Thinking about totals</current_state>\n")
    commit("wip: pause")
    for number in range(20):
        if number == 19:
            baton("import")
            assert baton.json("resume")["paused"]
        commit("Work", cart_py=f"a = {number}")
    baton("import")
    assert not baton.json("resume")["found"]


def test_without_git_a_handoff_is_overtaken_by_a_later_phase(baton):
    done(f"{CART}/01-01")
    planning(f"{CART}/.continue-here.md", HANDOFF)
    done(f"{TAX}/02-01")
    assert offered(baton) == (None, [])


def test_a_failed_or_waiting_verification_and_the_next_phase_are_mentioned(baton):
    done(f"{CART}/01-01")
    verification(CART, "gaps_found", "gaps:\n  - truth: A coupon is refused twice\n    status: failed")
    done(f"{TAX}/02-01")
    uat(f"{TAX}/02-HUMAN-UAT.md", "partial", "[pending]")
    planning("ROADMAP.md", "- [ ] **Phase 3: Search** - by name\n")
    baton("import")
    assert baton.json("resume")["notices"] == [
        "The last verification of phase 01-cart is FAIL (gaps_found). Open: A coupon is refused twice.",
        'The acceptance test (HUMAN-UAT) of phase 02-tax has 1 check that a person still owes: "Check 1".',
        "Phase 3 (Search) is open in the roadmap, and has no GSD plan yet.",
    ]
