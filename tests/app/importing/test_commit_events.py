import os
import subprocess

import pytest

from tests.logs import holders
from tests.plans import CART, commit, found, plan, planning, put, rows, summary
from tests.shell import git

pytestmark = pytest.mark.usefixtures("repository")
FIRST, TASK = f"{CART}/01-01", "01-cart/01-01"
COMMITS = "select sha, git_commit, matched_by from commits order by sha"
TESTS = "def test_total():\n    assert total([1]) == 1\n\n\ndef test_refund():\n    assert refund(3) == -3\n"
FEWER = TESTS.partition("\n\n")[0] + "\n"
SECRET = "walrus-tusk"
STUB = "def discount(cart):\n    raise NotImplementedError\n"


def planned(stem=FIRST):
    plan(stem, "files_modified: [cart.py]")
    commit(f"docs: plan {stem}")


def finished(*cited, stem=FIRST, body=""):
    listed = "".join(f"{n}. **Task {n}: {said}** - `{sha[:7]}`\n" for n, (sha, said) in enumerate(cited, 1))
    summary(stem, f"{body}\n\n## Task Commits\n\n{listed}")
    return commit("docs(01-01): complete the plan")


def test_a_cited_commit_is_found_by_its_hash_and_another_by_its_scope(baton):
    planned()
    cited, other = commit("Add the cart", cart_py="a = 1"), commit("fix(01-01): round", cart_py="a = 2")
    commit("fix(01-02): another plan's", tax_py="b = 1")
    finished((cited, "Add the cart"))
    assert "Matched 2 commits" in baton("import").stdout
    assert set(rows(baton, COMMITS)) == {(cited[:7], cited, "hash"), (other, other, "scope")}


def test_after_a_rewrite_a_cited_commit_is_found_by_its_subject(baton):
    planned()
    totals = commit("feat(01-01): sum the totals", cart_py="a = 1")
    coupons = commit("feat(01-01): apply coupons", cart_py="a = 2")
    finished(("ab12cd3", "Apply coupons"), ("ef45ab6", "Sum the totals"))
    assert found(baton, "missing-commit") == []
    assert rows(baton, COMMITS) == [("ab12cd3", coupons, "scope"), ("ef45ab6", totals, "scope")]


def test_a_commit_that_is_amended_after_an_import_is_followed(baton):
    planned()
    old = commit("Sum the totals", cart_py="a = 1")
    summary(FIRST, f"## Commits\n\n- `{old[:7]}`")
    baton("import")
    git("commit", "--quiet", "--amend", "--no-edit", "--date", "2020-01-01T00:00:00Z")
    baton("import")
    assert rows(baton, COMMITS) == [(old[:7], git("rev-parse", "HEAD"), "scope")]


def test_after_a_squash_the_commit_that_brought_the_summary_carries_the_code(baton):
    plan(FIRST, "files_modified: [cart.py]")
    summary(FIRST, "## Commits\n\n- `ab12cd3` totals\n- `ef45ab6` coupons")
    squashed = commit("Cart (#12)", cart_py="a = 1")
    assert found(baton, "missing-commit") == []
    assert rows(baton, COMMITS) == [("ab12cd3", squashed, "squash"), ("ef45ab6", squashed, "squash")]


def test_the_hash_that_a_summary_gives_for_its_own_commit_is_that_commit(baton):
    planned()
    summary(FIRST, "## Task Commits\n\n**Plan metadata:** `ab12cd3` (docs: complete plan)")
    own = commit("docs(01-01): complete the plan")
    assert found(baton, "missing-commit") == []
    assert rows(baton, COMMITS) == [("ab12cd3", own, "scope")]


def test_a_commit_that_never_was_matches_nothing(baton):
    planned()
    real = commit("feat(01-01): sum the totals", cart_py="a = 1")
    finished((real, "Sum the totals"), ("ab12cd3", "Apply coupons"))
    assert ["ab12cd3" in message for _, message in found(baton, "missing-commit")] == [True]
    assert ("ab12cd3", None, None) in rows(baton, COMMITS)


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_number_that_a_later_milestone_uses_again_keeps_each_plans_commits_apart(baton, is_committed):
    planned()
    old = commit("feat(01-01): the cart", cart_py="a = 1")
    finished()
    os.renames(".planning/phases", ".planning/milestones/v1.0-phases")
    commit("chore: archive")
    plan("phases/01-search/01-01", "files_modified: [cart.py]")
    new = [commit("docs: plan") and commit("feat(01-01): search", cart_py="a = 2")] if is_committed else []
    baton("import")
    expected = [(TASK, old), *(("01-search/01-01", sha) for sha in new)]
    assert rows(baton, "select task, git_commit from commits order by task") == expected


def test_plans_that_git_ignores_are_matched_by_scope(baton):
    commit("Ignore plans", _gitignore=".planning/\n")
    plan(FIRST, "files_modified: [cart.py]")
    sha = commit("feat(01-01): the cart", cart_py="a = 1")
    baton("import")
    assert rows(baton, COMMITS) == [(sha, sha, "scope")]


def test_who_and_search_know_what_only_the_commits_say(baton):
    planned()
    sha = commit("feat(01-01): memoise the lookups", rates_py="a = 1")
    finished()
    baton("import")
    [touch] = baton.json("who rates.py")
    assert (touch["task"], touch["change"], touch["git_commit"]) == (TASK, "created", sha)
    assert TASK in baton("search memoise").stdout


def test_a_second_import_asks_git_only_about_new_commits(baton, monkeypatch):
    planned()
    commit("feat(01-01): one", cart_py="a = 1")
    baton("import")
    new, asked, run = commit("feat(01-01): two", cart_py="a = 2"), [], subprocess.run

    def watched(command, **options):
        asked.extend(options["input"].decode().split() if "--raw" in command else ())
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", watched)
    assert baton.json("import")["commits"] == 1
    assert asked == [new]


def test_a_dry_run_gives_the_same_account_and_two_stores_merge_without_doubling(baton):
    planned()
    finished((commit("feat(01-01): the cart", cart_py="a = 1"), "The cart"))
    dry = baton.json("import --dry-run")
    assert {**baton.json("import"), "dry_run": True} == dry
    baton.script("import --store ../other \n export --store ../other --out ../other.bundle \n import ../other.bundle")
    assert len(rows(baton, COMMITS)) == 1
    assert baton.json("import")["recorded"] == 0


def redact_imported(baton, journal):
    baton("import")
    assert holders(journal, SECRET)
    baton("redact --text-from - --reason secret", stdin=SECRET)


def assert_stays_out(baton, journal):
    assert baton.json("import")["recorded"] > 0
    assert holders(journal, SECRET) == []
    assert baton.json("import")["recorded"] == 0


@pytest.mark.parametrize("then", ["another commit", "a rewrite"])
def test_a_redacted_subject_does_not_come_back(baton, journal, then):
    planned()
    commit(f"feat(01-01): log in as {SECRET}", cart_py="a = 1")
    redact_imported(baton, journal)
    if then == "another commit":
        commit("feat(01-01): more", cart_py="a = 2")
    else:
        put("cart.py", "a = 2")
        git("commit", "--quiet", "--all", "--amend", "--no-edit")
    assert_stays_out(baton, journal)


def test_a_redacted_path_does_not_come_back(baton, journal):
    planned()
    put(f"keys/{SECRET}.txt", "a")
    commit("feat(01-01): the cart", cart_py="a = 1")
    redact_imported(baton, journal)
    commit("feat(01-01): more", cart_py="a = 2")
    assert_stays_out(baton, journal)


def test_text_that_was_redacted_from_a_lost_test_does_not_come_back(baton, journal):
    commit("Tests", test_cart_py=TESTS.replace("refund(3)", f"refund('{SECRET}')"))
    planned()
    commit("feat(01-01): the cart", cart_py="a = 1", test_cart_py=FEWER)
    redact_imported(baton, journal)
    commit("feat(01-01): more", cart_py="a = 2")
    assert_stays_out(baton, journal)


def test_a_stub_whose_name_is_redacted_is_a_finding_until_it_is_gone(baton, journal):
    planned()
    commit("feat(01-01): the cart", cart_py=STUB.replace("discount", "walrus"))
    finished()
    baton("import")
    baton("redact --text-from - --reason secret", stdin="walrus")
    assert len(found(baton, "leftover-stub")) == 1
    commit("Discounts", cart_py="def discount(cart):\n    return cart.total // 10\n")
    assert found(baton, "leftover-stub") == []
    assert holders(journal, "walrus") == []


def test_a_test_that_a_plan_lost_is_a_finding_until_it_is_back(baton):
    commit("Tests", test_cart_py=TESTS)
    planned()
    finished((commit("feat(01-01): the cart", cart_py="a = 1", test_cart_py=FEWER), "The cart"))
    lost = f"In task {TASK}: The test test_refund in test_cart.py was deleted."
    assert found(baton, "lost-test") == [("warning", lost)]
    baton.script("export --out ../log.bundle \n import ../log.bundle --store ../elsewhere")
    assert [each["message"] for each in baton.json("audit lost-test --store ../elsewhere")] == [lost]
    commit("Test refunds again", test_refunds_py=TESTS.rpartition("\n\n")[2])
    assert found(baton, "lost-test") == []


def test_a_test_that_a_plan_skipped_is_lost(baton):
    commit("Tests", test_cart_py=TESTS)
    planned()
    commit("feat(01-01): the cart", test_cart_py=TESTS.replace("def test_refund", "@pytest.mark.skip\ndef test_refund"))
    finished()
    assert ["test_refund in test_cart.py was skipped" in message for _, message in found(baton, "lost-test")] == [True]


@pytest.mark.parametrize("way", ["moved", "disclosed", "lost by other work"])
def test_a_test_that_moved_or_was_given_up_openly_is_not_lost(baton, way):
    commit("Tests", test_cart_py=TESTS)
    planned()
    if way == "lost by other work":
        commit("feat(01-01): begin", test_cart_py=f"import os\n{TESTS}")
        commit("Tidy", test_cart_py=f"import os\n{FEWER}")
    commit("feat(01-01): the cart", test_cart_py=FEWER)
    if way == "moved":
        commit("test(01-01): split", test_refunds_py=TESTS.rpartition("\n\n")[2])
    finished(body="Removed test_refund, as refunds have left the cart." * (way == "disclosed"))
    assert found(baton, "lost-test") == []


@pytest.mark.parametrize(("body", "count"), [("", 1), ("`discount` is a stub until the next plan.", 0)])
def test_a_stub_is_a_finding_while_it_is_there_and_not_disclosed(baton, body, count):
    planned()
    commit("feat(01-01): the cart", cart_py=STUB)
    finished(body=body)
    assert len(found(baton, "leftover-stub")) == count
    commit("Discounts", cart_py="def discount(cart):\n    return cart.total // 10\n")
    assert found(baton, "leftover-stub") == []


def test_a_damaged_cache_of_commits_changes_nothing(baton, journal):
    planned()
    commit("feat(01-01): the cart", cart_py="a = 1")
    planning("ROADMAP.md", "# Roadmap")
    baton("import")
    [cache] = (journal.project.cache / "commits").iterdir()
    put(cache, '{"a": 3')
    assert baton.json("import")["recorded"] == 0


def test_the_commit_that_wrote_a_plan_is_no_work_on_it(baton):
    plan(FIRST)
    commit("docs(01-01): create the plan", README_md="A cart is coming.")
    baton("import")
    assert baton.json("ready") == [TASK]


def test_a_test_that_a_squash_of_several_plans_lost_is_one_finding(baton):
    commit("Tests", test_cart_py=TESTS)
    for number in ("01", "02"):
        plan(f"{CART}/01-{number}", "files_modified: [cart.py]")
        summary(f"{CART}/01-{number}")
    commit("Cart (#3)", cart_py="a = 1", test_cart_py=FEWER)
    assert len(found(baton, "lost-test")) == 1
    assert rows(baton, "select count(*) from events where (data->'reading') is not null") == [(1,)]
