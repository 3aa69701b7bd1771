"""The audit's cache saves reading runs again, and never changes an answer."""

import random
import shutil
from pathlib import Path

import pytest

from batonlog.app.questions import auditing
from batonlog.domain.events import EVENT_TYPES, Fact
from batonlog.project.git_lookups import GitLookups
from batonlog.projections.audit import findings_cache, related_runs, table
from batonlog.store.reader import Reader
from tests.logs import holders, other_store, send
from tests.projections.audit.samples import write
from tests.shell import git


def add(journal, run, kind, task="t", **data):
    with journal.writing() as transaction:
        return transaction.append(run, Fact(EVENT_TYPES[kind].parse(data), task), actor="tester")


def gate(journal, run, status="PASS", tree="a", command="pytest", **data):
    ran = {"execution": {"command": command}, "code": {"tree": tree}, "evidence": "witnessed"}
    return add(journal, run, "gate.evaluated", gate="tests", status=status, **ran, **data)


def fresh(journal, runs=None):
    """The answer with no cache, which is then put back as it was."""
    folder = journal.project.cache / "audit"
    kept = shutil.move(folder, Path.home() / "kept") if folder.exists() else None
    found = auditing.audit_runs(journal, runs)
    shutil.rmtree(folder, ignore_errors=True)
    if kept:
        shutil.move(kept, folder)
    return found


def kinds(journal):
    return [each.finding for each in auditing.audit(journal)]


@pytest.fixture
def audited(monkeypatch):
    """The runs that the rules were applied to."""
    runs, findings_in = [], table.findings_in
    monkeypatch.setattr(
        table, "findings_in", lambda case, *names: runs.append(case.run.id) or findings_in(case, *names)
    )
    return runs


@pytest.mark.parametrize(("seed", "trees"), [(0, "ab"), (1, "abcdef")])
def test_the_cached_answer_is_the_fresh_one_whatever_happens(repository, journal, monkeypatch, seed, trees):
    monkeypatch.setattr(related_runs, "REACH", 2)
    monkeypatch.setattr(auditing, "_REACH", 2)
    pick, last_gate, seen = random.Random(seed).choice, [], set()

    def result(log, run):
        test = {"path": "test_a.py", "kind": "test", "name": pick(["test_a", "test_b"])}
        changes = pick([[], [{"before": test}], [{"after": test}]])
        reading = {"changes": changes, **({"since": last_gate[-1].id} if last_gate else {})}
        status, checks = pick([("PASS", []), ("FAIL", [{"name": "test_a.py::test_a", "outcome": "failed"}])])
        last_gate.append(gate(log, run, status, pick(trees), task=pick("tu"), reading=reading, checks=checks))

    def retract(run):
        if last_gate:
            entry = pick(last_gate)
            add(journal, entry.run, "event.retracted", entry.task, event=entry.id, reason="mistaken")

    def accept(run):
        if found := fresh(journal):
            add(journal, run, "finding.accepted", None, id=pick(found).id, finding="flaky", message="m", reason="r")

    def toggle_file(run):
        Path("cited.py").unlink() if Path("cited.py").exists() else write("cited.py")

    with other_store(Path.home() / "other") as other:
        steps = [
            *[lambda run: result(journal, run)] * 5,
            lambda run: result(other, run),
            lambda run: result(other, run) or send(other, journal),
            lambda run: add(journal, run, "gate.evaluated", gate="review", status="PASS", score=pick([96, 99])),
            lambda run: add(journal, run, "files.changed", modified=["cited.py"]),
            lambda run: add(journal, run, "run.finished", None, status="abandoned"),
            retract,
            accept,
            toggle_file,
        ]
        add(journal, "a", "files.changed", modified=["cited.py"])
        for step in random.Random(seed).sample(steps * 3, 3 * len(steps)):
            step(pick("abcdef"))
            runs = pick([None, None, [pick("abcdef")]])
            found = auditing.audit_runs(journal, runs)
            assert found == fresh(journal, runs)
            seen.update(each.finding for each in found)
    assert seen >= {"flaky", "regression", "lost-test", "missing-file"}


def test_only_the_runs_that_an_event_bears_on_are_audited_again(journal, backend, audited, monkeypatch):
    monkeypatch.setattr(related_runs, "REACH", 1)
    for run in "abcde":
        gate(journal, run, tree=run, task=run)
    auditing.audit(journal)
    for run, again in (("e", "e"), ("f", "f"), ("b", "b")):
        audited.clear()
        gate(journal, run, tree=run, task=run)
        auditing.audit(journal)
        assert audited == list(again)
    gate(journal, "a", "FAIL", tree="e", task="a")
    assert [each.run for each in auditing.audit(journal, ["flaky"])] == ["e"]


def test_a_late_result_in_an_earlier_run_counts_if_it_is_on_the_same_files(journal):
    failure = gate(journal, "a", "FAIL", reading={}, counts={"passed": 9, "failed": 1})
    gate(journal, "b", tree="b", reading={"since": failure.id}, counts={"passed": 5})
    gate(journal, "a", tree="c", reading={}, counts={"passed": 10})
    assert "narrowed-gate" in kinds(journal)
    gate(journal, "a", tree="b", reading={}, counts={"passed": 10})
    assert "narrowed-gate" not in kinds(journal)


def test_a_stub_that_comes_back_is_found_whatever_an_earlier_run_says_of_its_own(journal):
    stub, last = {"path": "cart.py", "kind": "stub", "name": "total"}, None
    for run, changes in (("a", []), ("b", []), ("a", ["after"]), ("b", ["before"]), ("b", ["after"])):
        reading = {"changes": [{side: stub} for side in changes], **({"since": last.id} if last else {})}
        last = gate(journal, run, tree=str(last and last.position), task=run, reading=reading)
    assert [each.run for each in auditing.audit(journal, ["leftover-stub"])] == ["b", "a"]
    add(journal, "a", "note.recorded", "a", text="total is a stub for now")
    assert [each.run for each in auditing.audit(journal, ["leftover-stub"])] == ["b"]


def test_git_is_started_once_for_the_commits_of_all_runs(repository, journal, monkeypatch):
    asked, missing_commits = [], GitLookups.missing_commits
    monkeypatch.setattr(
        GitLookups, "missing_commits", lambda git, hashes: asked.append(hashes) or missing_commits(git, hashes)
    )
    for run in "abc":
        add(journal, run, "files.changed", commits=[{"sha": run * 40}, {"sha": "no hash"}])
    assert [each.details for each in auditing.audit(journal, ["missing-commit"])] == [(run * 40,) for run in "cba"]
    assert [sorted(hashes) for hashes in asked if hashes] == [[run * 40 for run in "abc"]]


def test_with_nothing_new_no_run_is_read(journal, monkeypatch):
    gate(journal, "a", "FAIL")
    gate(journal, "b")
    found = auditing.audit(journal)
    monkeypatch.delattr(Reader, "run_rows")
    assert auditing.audit(journal) == found != []


def test_git_is_asked_again(repository, journal):
    git("commit", "--quiet", "--allow-empty", "--message", "Before")
    before = git("rev-parse", "HEAD")
    write("late.py")
    git("add", "late.py")
    git("commit", "--quiet", "--message", "After")
    after = git("rev-parse", "HEAD")
    add(journal, "a", "gate.evaluated", gate="tests", status="PASS", code={"commit": before, "dirty": False})
    add(journal, "a", "task.status_changed", status="completed", code={"commit": after, "dirty": False})
    add(journal, "b", "files.changed", "u", commits=[{"sha": after}])
    assert [each.details for each in auditing.audit(journal, ["stale-gate", "missing-commit"])] == [("late.py",)]
    git("reset", "--quiet", "--hard", before)
    git("reflog", "expire", "--expire=now", "--all")
    git("gc", "--quiet", "--prune=now")
    assert [each.details for each in auditing.audit(journal, ["stale-gate", "missing-commit"])] == [(), (after,)]


def test_a_cited_file_is_missing_only_while_no_commit_has_it(repository, journal):
    add(journal, "a", "files.changed", created=["side.py"])
    assert "missing-file" in kinds(journal)
    git("switch", "--quiet", "--create", "side")
    write("side.py")
    git("add", "side.py")
    git("commit", "--quiet", "--message", "Side")
    git("switch", "--quiet", "main")
    assert "missing-file" not in kinds(journal)
    git("branch", "--delete", "--force", "side")
    assert "missing-file" in kinds(journal)


def test_another_log_of_the_same_length_is_noticed(journal):
    gate(journal, "a", "FAIL")
    gate(journal, "a")
    assert "flaky" in kinds(journal)
    with other_store(Path.home() / "other") as other:
        gate(other, "a")
        gate(other, "a")
        shutil.copytree(journal.project.cache, other.project.cache, dirs_exist_ok=True)
        assert "flaky" not in kinds(other)


def test_another_version_audits_again(journal, audited, monkeypatch):
    gate(journal, "a")
    auditing.audit(journal)
    monkeypatch.setattr(findings_cache, "_CODE_VERSION", "another")
    auditing.audit(journal)
    assert audited == ["a", "a"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(path.read_bytes().replace(b"flaky", b"shaky")),
        lambda path: path.write_bytes(b""),
        lambda path: path.unlink() or path.mkdir(),
        lambda path: shutil.rmtree(path.parent) or path.parent.touch(),
    ],
    ids=["changed", "empty", "cannot be replaced", "its folder cannot be made"],
)
def test_a_cache_that_cannot_be_used_changes_nothing(journal, spoil):
    gate(journal, "a", "FAIL")
    gate(journal, "a")
    found = auditing.audit(journal)
    spoil(journal.project.cache / "audit/findings")
    assert auditing.audit(journal) == auditing.audit(journal) == found


def test_what_is_recorded_and_audited_during_an_audit_is_not_lost(journal):
    gate(journal, "a", "FAIL")

    def meanwhile(done, total):
        journal.progress = lambda done, total: None
        gate(journal, "a")
        assert "flaky" in kinds(journal)

    journal.progress = meanwhile
    assert "flaky" not in kinds(journal)
    assert "flaky" in kinds(journal)


@pytest.mark.parametrize("when", ["after", "during", "on another machine"])
def test_a_redacted_secret_leaves_the_cache(journal, baton, when):
    """The finding of run b quotes the command of run a."""
    gate(journal, "a", "FAIL", command="pytest hunter2-alpha")
    gate(journal, "b")
    path = journal.project.cache / "audit/findings"

    def redact(*_):
        baton("redact --text-from - --reason leaked", stdin="hunter2-alpha")

    if when == "during":
        journal.progress = lambda done, total: done == total and redact()
    assert "hunter2-alpha" in str(auditing.audit(journal))
    if when != "during":
        before = path.read_bytes()
        redact()
    if when == "on another machine":
        path.parent.mkdir(parents=True)
        path.write_bytes(before)
        auditing.audit_runs(journal, ["a"])
    assert holders(journal, "hunter2-alpha") == []
