"""`check` and `accept`, and the shortcuts that they stand against, with real git and real pytest."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import batonlog
from tests.shell import git

PYTEST = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
ADDS = "from cart import *\n\n\ndef test_adds():\n    assert add(1, 2) == 3\n"
ROUNDS = "\n\ndef test_rounds():\n    assert rounded(2.5) == 3\n"
CART = "def add(a, b):\n    return a + b\n\n\ndef rounded(x):\n    return int(x)\n"
STUB = "def tax(x):\n    raise NotImplementedError\n"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def edit(path, old, new):
    assert old in Path(path).read_text()
    write(path, Path(path).read_text().replace(old, new))


def commit(message="Work"):
    git("add", "--all")
    git("commit", "--quiet", "--allow-empty", "--message", message)


def pin(**commands):
    write("batonlog.toml", "".join(f"[gates.{gate}]\ncommand = {json.dumps(it)}\n" for gate, it in commands.items()))


def fix():
    edit("cart.py", "int(x)", "int(x + 0.5)")


def weaken():
    edit("test_cart.py", "(2.5) == 3", "(2.5) == 2")


def kinds(findings):
    return [f"{found['finding']} {found['severity']}" for found in findings]


def against(baton, options=""):
    return kinds(baton.json(f"check {options}", exits=1)["findings"])


@pytest.fixture
def shop(repository, monkeypatch):
    """A project whose one test passes."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    write("cart.py", CART)
    write("test_cart.py", ADDS)
    pin(tests=PYTEST)
    commit()
    return repository


@pytest.fixture
def red(shop, baton):
    """A test that is not committed has just failed."""
    write("test_cart.py", ADDS + ROUNDS)
    baton("gate run tests", exits=1)


@pytest.fixture
def quick(repository):
    """A project whose gate takes no time."""
    write("cart.py", CART)
    write("test_cart.py", ADDS + ROUNDS)
    pin(tests=["true"])
    commit()
    return repository


class TestFailsClosed:
    def test_with_no_gate_named_or_pinned_it_is_bad_usage(self, baton, repository):
        assert "no gate is named" in baton.error("check")

    def test_without_a_store_it_says_what_to_run_and_creates_none(self, baton, quick):
        assert "run: batonlog gate run tests\n" in baton("check", exits=1).stdout
        assert not Path(".git/batonlog").exists()

    def test_outside_git_nothing_is_proven(self, baton):
        baton("gate run tests -- true")
        assert "`git init`" in baton("check tests", exits=1).stdout

    @pytest.mark.parametrize("start", ["", "run start r\n"])
    def test_its_advice_can_be_followed_after_the_last_task_has_ended(self, baton, quick, start):
        baton.script(f"{start}task start t\ngate run tests\ntask finish")
        fix()
        advice = re.search("run: (.*)", baton("check", exits=1).stdout)[1]
        baton.script(advice.replace("batonlog ", "").replace(" && ", "\n"))
        assert baton.json("check")["ok"]

    def test_a_claim_or_a_report_is_no_proof(self, baton, repository):
        baton("gate record tests --status PASS")
        assert "only claimed" in baton("check tests", exits=1).stdout
        write("junit.xml", '<testsuite><testcase name="a"/></testsuite>')
        baton("gate record tests --from junit.xml")
        assert "by a report" in baton("check tests", exits=1).stdout

    def test_a_pass_is_for_exactly_its_code_committed_or_not(self, baton, quick):
        write("new.py", "")
        baton.script("gate run tests \n check")
        baton("check --commit HEAD", exits=1)
        commit()
        baton.script("check \n check --commit HEAD")
        write("new.py", "x = 1")
        assert "new.py changed since" in baton("check", exits=1).stdout
        baton("check --commit HEAD")

    def test_every_gate_needs_a_pass_on_the_same_code(self, baton, quick):
        baton("gate run lint -- true")
        write("new.py", "")
        baton("gate run tests")
        assert [gate["ok"] for gate in baton.json("check tests lint", exits=1)["gates"]] == [True, False]

    def test_a_later_failure_counts_whether_it_is_waived_overruled_or_retracted(self, baton, repository, tmp_path):
        run = f"gate run tests -- test ! -e {tmp_path / 'down'}"
        baton.script(f"{run} \n check tests")
        write(tmp_path / "down", "")
        position = baton.json(run, exits=1)["position"]
        for way in ("gate waive tests --reason x", "gate record tests --status PASS", f"retract {position} --reason x"):
            baton(way)
            assert "is FAIL on this code" in baton("check tests", exits=1).stdout

    def test_a_retracted_pass_is_no_proof(self, baton, quick):
        baton("retract", baton.json("gate run tests")["position"], "--reason", "slip")
        baton("check", exits=1)

    def test_a_command_that_changes_the_code_is_told_so(self, baton, repository):
        baton("gate run tests -- touch .coverage")
        assert "changed .coverage as it ran" in baton("check tests", exits=1).stdout

    @pytest.mark.parametrize(("path", "exits"), [("cart.py", 1), ("uv.lock", 0)])
    def test_a_pass_is_not_for_source_that_the_command_rewrote(self, baton, quick, path, exits):
        write("uv.lock", "")
        commit()
        baton("gate run lint -- sh -c", f"echo fixed = 1 >> {path}")
        assert ("cart.py changed as it ran" in baton("check lint --commit HEAD", exits=exits).stdout) == bool(exits)

    def test_a_report_is_no_part_of_the_code_even_for_an_earlier_gate(self, baton, repository):
        write("out.xml", "left over")
        baton("gate run lint -- true")
        baton("gate run tests --from out.xml -- sh -c", "echo '<testsuite><testcase name=\"a\"/></testsuite>' >out.xml")
        baton("check tests lint")

    def test_a_revision_that_git_lacks_is_named(self, baton, quick):
        assert "git has no commit origin/main" in baton.error("check --base origin/main")


class TestPinnedGates:
    def test_only_the_pinned_command_counts_and_only_at_the_top(self, baton, quick, monkeypatch):
        baton("gate run tests -- true --quick")
        write("docs/index.md", "")
        monkeypatch.chdir("docs")
        baton("gate run tests -- true")
        assert "otherwise than batonlog.toml pins it" in baton("check", exits=1).stdout
        baton.script("gate run tests \n check")

    def test_it_runs_at_the_top_and_reads_the_pinned_reports(self, baton, shop, monkeypatch):
        pin(tests=[*PYTEST, "--junitxml=out/junit.xml"])
        write("batonlog.toml", Path("batonlog.toml").read_text() + 'reports = ["out/*.xml"]\n')
        write("docs/index.md", "")
        monkeypatch.chdir("docs")
        assert baton.json("gate run tests")["events"][-1]["data"]["reports"][0]["path"] == "out/junit.xml"
        baton("check")

    def test_a_change_cannot_loosen_its_own_check(self, baton, quick):
        pin(tests=["true", "--less"])
        baton.script("gate run tests \n check")
        assert "run: batonlog gate run tests -- true\n" in baton("check --base HEAD", exits=1).stdout

    @pytest.mark.parametrize(
        ("text", "cause"),
        [
            ("[gates.tests", "is not valid TOML"),
            ('[gates.tests]\ncommand = "pytest -q"', "gates.tests.command: input should be a list"),
            ("[gates.tests]\ncommand = []", "gates.tests.command"),
            ('[gate.tests]\ncommand = ["true"]', "gate: no such field"),
        ],
    )
    def test_a_bad_file_is_named_with_its_fault(self, baton, repository, text, cause):
        write("batonlog.toml", text)
        for command in ("check", "gate run tests"):
            assert re.search(rf"batonlog.toml(:1)?: {cause}", error := baton.error(command))
            assert "TOML" in error or 'command = ["pytest", "-q"]' in error

    def test_a_gate_that_is_not_pinned_needs_a_command(self, baton, quick):
        assert "pins only tests" in baton.error("gate run lint")


class TestShortcuts:
    def test_a_test_that_is_written_first_and_then_satisfied_is_quiet(self, baton, red):
        fix()
        baton.script(f"gate run tests -- {shlex.join(PYTEST)} -k rounds \n gate run tests \n check")
        assert baton.json("audit --fail-on warning") == []

    def test_a_test_that_git_never_had_is_missed_with_its_lines(self, baton, red):
        write("test_cart.py", ADDS)
        baton("gate run tests")
        (found,) = baton.json("audit")
        assert (found["finding"], found["severity"]) == ("lost-test", "error")
        assert found["details"] == ["- assert rounded(2.5) == 3", "tests: 1 passed, 1 failed before; 1 passed after"]

    def test_it_outlasts_runs_and_commits_until_it_is_undone(self, baton, red):
        baton("run finish")
        weaken()
        commit()
        baton.script("gate run tests \n run finish")
        git("switch", "--quiet", "--create", "other")
        write("more.py", "")
        baton("gate run tests")
        assert against(baton) == ["weakened-test warning"]
        write("test_cart.py", ADDS + ROUNDS)
        fix()
        baton.script("gate run tests \n check")

    def test_a_bundle_audits_the_same_without_the_code(self, baton, red, tmp_path, monkeypatch):
        weaken()
        write("tax.py", STUB)
        baton.script(f"gate run tests \n export --out {tmp_path / 'log.bundle'}")
        here = baton.json("audit")
        monkeypatch.chdir(tmp_path)
        baton.script("run start first \n import log.bundle")
        assert kinds(here) == ["weakened-test warning", "leftover-stub warning"]
        assert [{**found, "position": 0} for found in baton.json("audit")] == [{**each, "position": 0} for each in here]

    def test_a_failure_in_another_store_counts_once_it_is_merged(self, baton, shop, tmp_path):
        write("test_cart.py", ADDS + ROUNDS)
        commit()
        baton(f"gate run tests --store {tmp_path / 'ci'}", exits=1)
        weaken()
        baton.script(f"gate run tests \n check \n export --store {tmp_path / 'ci'} --out {tmp_path / 'ci.bundle'}")
        baton("import", tmp_path / "ci.bundle")
        assert against(baton) == ["weakened-test warning"]

    def test_one_taken_in_another_worktree_counts_once_its_work_is_merged(self, baton, shop, tmp_path, monkeypatch):
        git("worktree", "add", "--quiet", tmp_path / "agent")
        monkeypatch.chdir(tmp_path / "agent")
        write("test_cart.py", ADDS + ROUNDS)
        baton("gate run tests", exits=1)
        weaken()
        baton("gate run tests")
        commit()
        monkeypatch.chdir(shop)
        write("more.py", "")
        baton.script("gate run tests \n check")
        git("merge", "--quiet", "agent")
        baton("gate run tests")
        assert against(baton) == ["weakened-test warning"]

    def test_a_failure_on_another_branch_is_not_held_against_this_one(self, baton, shop):
        baton("gate run tests")
        git("switch", "--quiet", "--create", "rounding")
        write("test_cart.py", ADDS + ROUNDS)
        commit()
        baton("gate run tests", exits=1)
        git("switch", "--quiet", "main")
        baton.script("gate run tests \n check")
        assert baton.json("audit --fail-on warning") == []

    @pytest.mark.parametrize(
        "moves", ["stash, switch --create hotfix", "switch --create wip, commit --all --message Wip, switch main"]
    )
    def test_a_failing_test_that_waits_in_git_for_other_work_is_not_lost(self, baton, red, moves):
        for move in moves.split(", "):
            git(*move.split())
        baton.script("gate run tests \n check")
        assert baton.json("audit --fail-on warning") == []

    def test_a_failing_test_that_is_stashed_from_its_own_branch_is_lost(self, baton, red):
        git("stash")
        baton("gate run tests")
        assert against(baton) == ["lost-test error"]

    def test_a_test_that_others_removed_is_not_this_worktrees_loss(self, baton, quick, tmp_path):
        baton("gate run tests")
        git("worktree", "add", "--quiet", tmp_path / "other")
        write(tmp_path / "other/test_cart.py", ADDS)
        git("commit", "--quiet", "--all", "--message", "Tidy", cwd=tmp_path / "other")
        git("merge", "--quiet", "other")
        baton.script("gate run tests \n check")

    def test_what_a_task_found_is_not_its_doing(self, baton, quick):
        write("tax.py", STUB)
        write("test_cart.py", ADDS)
        baton("task start t")
        write("more.py", "")
        baton.script("gate run tests \n task finish \n check")
        assert baton.json("audit") == []

    @pytest.mark.parametrize(("notes", "expected"), [("Done", ["leftover-stub warning"]), ("tax is still a stub", [])])
    def test_a_task_that_ran_no_gate_is_read_when_it_finishes(self, baton, quick, notes, expected):
        baton("task start t --title 'Add tax'")
        write("tax.py", STUB)
        baton("task finish --notes", notes)
        assert kinds(baton.json("audit")) == expected

    def test_a_stub_that_is_filled_in_after_the_last_gate_is_gone(self, baton, quick):
        baton("task start t")
        write("tax.py", STUB)
        baton("gate run tests")
        write("tax.py", "def tax(x):\n    return x / 5\n")
        baton("task finish")
        assert baton.json("audit leftover-stub") == []

    def test_files_that_are_no_code_and_secrets_in_tests_do_no_harm(self, baton, quick):
        baton("gate run tests")
        Path("test_binary.py").write_bytes(bytes(range(256)))
        Path("test_link.py").symlink_to("nowhere")
        write("test_broken.py", "def test_(:\n  ((")
        write("pyproject.toml", "[tool.pytest")
        secret = "ghp_" + "a1B2" * 9
        write("test_token.py", f"def test_token():\n    assert login('{secret}')\n")
        baton.script("gate run tests \n check")
        assert "assert login" in (log := baton("log --json").stdout)
        assert secret not in log

    def test_redacting_masks_an_excerpt_but_cannot_spoil_what_was_read(self, baton, quick):
        baton("gate run tests")
        write("test_cart.py", ADDS)
        baton("gate run tests")
        baton("redact --text-from - --reason secret", stdin="rounded(2.5)")
        baton("redact --text-from - --reason hide", stdin="uncommitted", exits=1)
        assert baton.json("check", exits=1)["findings"][0]["details"] == ["- assert MASKED_TEXT == 3"]


class TestAgainstABase:
    def test_a_test_that_was_deleted_before_any_run_is_seen_and_annotated(self, baton, quick, monkeypatch):
        write("test_cart.py", ADDS)
        commit()
        baton.script("gate run tests \n check")
        monkeypatch.setenv("GITHUB_ACTIONS", "true")
        assert "\n::error file=test_cart.py,line=8,title=lost-test " in baton("check --base HEAD~", exits=1).stdout

    def test_a_test_that_the_base_has_gained_since_is_not_lost(self, baton, quick):
        git("branch", "work")
        write("test_more.py", ROUNDS)
        commit()
        git("switch", "--quiet", "work")
        baton.script("gate run tests \n check --base main")

    def test_a_commit_may_say_that_it_removes_a_feature(self, baton, quick):
        write("test_cart.py", ADDS)
        write("cart.py", CART.partition("\n\n\n")[0])
        baton("gate run tests")
        assert against(baton, "--base HEAD") == ["lost-test warning"]
        commit("Remove rounding")
        baton("check --base HEAD~")

    def test_a_trailer_accepts_a_finding_in_a_store_that_never_saw_it(self, baton, quick, tmp_path):
        baton("gate run tests")
        write("test_cart.py", ADDS)
        baton("gate run tests")
        (found,) = baton.json("audit")
        commit(f"Tidy\n\nAccept-Finding: {found['id']}")
        baton(f"gate run tests --store {tmp_path}")
        baton(f"check --base HEAD~ --store {tmp_path}", exits=1)
        commit(f"Explain\n\nAccept-Finding: {found['id']} it repeats another test")
        shown = baton(f"check --base HEAD~2 --store {tmp_path}").stdout
        assert f"accepted by tester in commit {git('rev-parse', 'HEAD')[:7]}: it repeats another test" in shown

    def test_its_finding_can_be_accepted_in_the_log(self, baton, quick):
        write("test_cart.py", ADDS)
        commit()
        (found,) = baton.json("check --base HEAD~", exits=1)["findings"]
        baton.script(f"accept {found['id']} --reason obsolete \n gate run tests \n check --base HEAD~")


class TestAccepting:
    @pytest.fixture
    def finding(self, baton, quick):
        baton("gate run tests")
        write("test_cart.py", ADDS)
        baton.script("gate run tests \n run finish")
        return baton.json("audit --fail-on warning", exits=1)[0]["id"]

    def test_it_stops_counting_and_stays_in_sight(self, baton, finding):
        position = baton.json(f"accept {finding} --reason 'the test was wrong' --actor ann")["position"]
        for command in ("check", "audit --fail-on info", "report", "report --format html"):
            assert "accepted by ann: the test was wrong" in baton(command).stdout
        assert "accepted by" not in baton("report --at", position - 1).stdout
        assert baton.json("sql", "select id, accepted, accepted_by from findings") == [
            {"id": finding, "accepted": True, "accepted_by": "ann"}
        ]
        assert baton.json(f"accept {finding} --reason again")["recorded"] == 0
        baton(f"retract {position} --reason slip")
        assert against(baton) == ["lost-test warning"]

    def test_it_does_not_cover_the_next_shortcut(self, baton, finding):
        baton(f"accept {finding} --reason wrong")
        write("test_cart.py", "")
        baton("gate run tests")
        assert against(baton) == ["lost-test warning"]

    def test_it_needs_a_real_finding_and_a_reason(self, baton, finding):
        assert "there is no finding 12345678" in baton.error("accept 12345678 --reason why")
        assert "needs a reason" in baton.error(f"accept {finding} --reason ' '")

    def test_any_finding_has_one_id_in_every_store(self, baton, tmp_path):
        baton("gate run tests -- false", exits=1)
        baton.script(f"gate record tests --status PASS \n export --out {tmp_path / 'log.bundle'}")
        baton.script(f"run start first --store other \n import {tmp_path / 'log.bundle'} --store other")
        (here,), (there,) = baton.json("audit policy-change"), baton.json("audit policy-change --store other")
        assert (here["id"], here["position"] + 1) == (there["id"], there["position"])
        baton.script(f"accept {here['id']} --reason known \n audit --fail-on error")

    def test_from_python(self, finding):
        with batonlog.Log() as log:
            assert not log.check()
            log.accept(log.check("tests").findings[0].id, "wrong")
            with log.run().task("again") as task:
                assert task.run_gate("tests").status == "PASS"
            assert [each.accepted.reason for each in log.check().accepted] == ["wrong"]
            assert log.check(commit="HEAD").ok


def test_a_write_that_runs_no_gate_loads_nothing_that_reads_code(baton, quick):
    script = (
        "import sys, batonlog\n"
        "with batonlog.Log() as log, log.run().task('t') as task: task.note('one')\n"
        "print([name for name in sys.modules if 'ast_grep' in name or name.endswith(('.pieces', '.readings'))])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_the_html_report_shows_a_changed_assertion_as_a_diff(baton, red):
    weaken()
    baton("gate run tests")
    diff = "<pre>- assert rounded(2.5) == 3\n+ assert rounded(2.5) == 2</pre>"
    assert diff in baton("report --format html").stdout


def test_a_command_from_a_bundle_is_never_advised(baton, shop, tmp_path):
    def advised_after_an_import():
        baton.script(f"gate run lint --store {tmp_path / 'ci'} -- true theirs")
        baton.script(f"export --store {tmp_path / 'ci'} --out {tmp_path / 'ci.bundle'}")
        baton("import", tmp_path / "ci.bundle")
        write("cart.py", Path("cart.py").read_text() + "# changed\n")
        return re.findall("batonlog gate run .*", baton("check lint", exits=1).stdout)

    assert advised_after_an_import() == ["batonlog gate run lint -- COMMAND"]
    baton("gate run lint -- true ours")
    assert advised_after_an_import() == ["batonlog gate run lint -- true ours"]
