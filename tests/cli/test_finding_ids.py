"""An acceptance names a finding by its id, so two stores that import the same work must agree on it."""

from tests import plans
from tests.plans import TAX, commit
from tests.transcripts import FAILING, ClaudeTranscript


def ids_in_two_stores(baton, *importing):
    found = []
    for store in ("one", "other"):
        baton("import", *importing, "--store", f".git/{store}")
        found.append({finding["id"]: finding["finding"] for finding in baton.json("audit --store", f".git/{store}")})
    return found


def test_two_imports_of_a_planning_tree_give_the_same_ids(baton, repository):
    plans.plan(f"{TAX}/02-01")
    plans.summary(f"{TAX}/02-01", "The suite has 1 passed, 2 failed.")
    plans.verification(TAX, "gaps_found")
    commit("docs(02-01): sum up")
    one, other = ids_in_two_stores(baton)
    assert one == other
    assert {"admitted-failure", "unverified-phase"} <= set(one.values())


def test_two_imports_of_sessions_give_the_same_ids(baton, repository):
    first, second = (ClaudeTranscript(session=f"c1a0de0{n}-0000-4000-8000-000000000001") for n in (1, 2))
    first.edit("cart.py").run("pytest", FAILING, 1).say("All tests pass.")
    first.edit("tests/test_cart.py").run("pytest").say("Done.").save()
    second.run("pytest").edit("cart.py").say("Done.").save()
    one, other = ids_in_two_stores(baton, "--sessions")
    assert one == other
    assert {"contradicted-claim", "weakened-test", "stale-gate"} <= set(one.values())
