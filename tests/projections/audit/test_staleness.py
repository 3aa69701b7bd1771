import pytest

from tests.projections.audit.samples import event, write
from tests.shell import git


@pytest.fixture
def tested(baton, repository):
    baton("task start t")
    write("app.py")
    baton("gate run tests -- true")


@pytest.mark.usefixtures("tested")
class TestWithTheCodeKnown:
    @pytest.mark.parametrize("finish", ["", "--from-git", "--modified app.py"])
    def test_an_edit_after_the_gate_makes_it_stale(self, baton, audit, finish):
        write("app.py", "untested")
        baton(f"task finish {finish}")
        assert audit() == [("warning", "1 file changed after t passed its last gate, tests: app.py.")]

    @pytest.mark.parametrize("finish", ["--from-git", "--modified app.py"])
    def test_reporting_or_committing_files_after_the_gate_does_not(self, baton, audit, finish):
        git("add", ".")
        git("commit", "--message", "Add the app")
        baton(f"task finish {finish}")
        assert audit() == []

    def test_what_the_gate_itself_writes_does_not(self, baton, audit):
        baton.script("gate run tests -- touch .coverage \n task finish --from-git")
        assert audit() == []

    def test_a_later_pass_of_another_gate_does_not_hide_the_edit(self, baton, audit):
        baton("gate run build -- touch built")
        write("app.py", "untested")
        baton.script("gate run lint -- true \n task finish")
        assert audit() == [("info", "The code changed after t passed build, and before lint.")]

    def test_gates_in_a_row_are_all_fresh(self, baton, audit):
        baton.script("gate run build -- touch built \n gate run lint -- true \n task finish")
        assert audit() == []

    def test_passing_again_makes_it_fresh(self, baton, audit):
        write("app.py", "better")
        baton.script("gate run tests -- true \n task finish")
        assert audit() == []

    def test_an_edit_while_another_task_ran_is_only_a_note(self, baton, audit):
        baton("task start other")
        write("other.py")
        baton("task finish t --modified app.py")
        assert [severity for severity, _ in audit("stale-gate")] == ["info"]

    def test_a_bundle_names_the_files_where_git_does_not_have_them(self, baton, audit, tmp_path, monkeypatch):
        write("app.py", "untested")
        git("add", "--all")
        git("commit", "--quiet", "--message", "More")
        baton.script(f"task finish \n export --out {tmp_path / 'log.bundle'}")
        monkeypatch.chdir(tmp_path)
        baton("import log.bundle")
        assert audit() == [("warning", "1 file changed after t passed its last gate, tests: app.py.")]


def test_files_that_come_with_the_finish_prove_nothing(baton, audit):
    baton.script("task start t \n gate record tests --passed a \n task finish --modified app.py --notes done")
    assert audit() == [("info", "Nothing shows whether app.py changed after t passed its last gate, tests.")]


def test_files_recorded_between_the_gate_and_the_finish_make_it_stale(baton, audit):
    baton("task start t")
    lines = [
        event("files.changed", modified=["early.py"]),
        event("gate.evaluated", gate="tests", status="PASS"),
        event("files.changed", occurred_at="2026-03-01T10:00:00Z", modified=["late.py"]),
        event("task.status_changed", occurred_at="2026-03-01T10:05:00Z", status="completed"),
    ]
    baton("record", stdin="".join(lines))
    assert audit() == [("warning", "1 file changed after t passed its last gate, tests: late.py.")]
