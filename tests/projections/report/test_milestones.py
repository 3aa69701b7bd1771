import pytest

from tests.plans import CART, TAX, done, plan, planning, verification

OLD = "milestones/v1.0-phases/01-core"


@pytest.fixture(autouse=True)
def tree():
    done(f"{OLD}/01-01")
    verification(OLD, "gaps_found")
    done(f"{CART}/01-01")
    verification(CART, "passed")
    for number in range(1, 4):
        done(f"quick/{number}-fix/{number}")
    planning("STATE.md", "---\nmilestone: v1.1\n---\n")


def report(baton):
    baton("import")
    return baton.json("report")


def test_the_headline_is_the_current_milestones_and_hides_no_failure(baton):
    made = report(baton)
    assert (made["headline"], made["verdict"]) == ("PASS in v1.1, on claims alone; FAIL in v1.0", "FAIL")
    assert [(each["milestone"], each["state"], each["tasks"]) for each in made["milestones"]] == [
        ("v1.1", "open", 1),
        ("v1.0", "shipped", 1),
        ("other work", None, 3),
    ]


def test_quick_tasks_are_one_row_among_the_phases(baton):
    baton("import")
    text = baton("report").stdout
    assert "5 of 5 tasks completed in 2 phases and 3 quick tasks." in text
    phases = text.partition("## Phases")[2].partition("\n## ")[0]
    assert [line.split("|")[3].strip(" `") for line in phases.splitlines() if line.startswith("| ")][2:] == [
        "01-cart",
        "01-core",
        "Quick tasks",
    ]


def test_unbuilt_plans_and_unplanned_phases_do_not_read_as_a_plain_pass(baton):
    plan(f"{TAX}/02-01")
    planning("ROADMAP.md", "- [ ] Phase 3: Search")
    assert report(baton)["headline"].startswith("PASS so far in v1.1, 1 task unfinished, 1 phase not planned yet")
