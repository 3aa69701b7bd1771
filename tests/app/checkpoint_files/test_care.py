"""What is on disk is never lost, and nothing is written where it should not be."""

import json
import shutil
from pathlib import Path

import pytest

import batonlog
from batonlog.app.checkpoint_files.refreshing import CheckpointFiles
from batonlog.projections.checkpoints import files
from tests.checkpoint_files import BACKUP, COMPLIANCE, agent_file, derived, kept, read, write
from tests.formats.checkpoint_samples import AGENT, AGENT_PATH, FINISHED, IN_PROGRESS, STAGE, STAGE_PATH

CHECK = "task start check --profile compliance --item a --item b"


@pytest.fixture(params=["with the cache", "without it"])
def forget(request):
    return lambda: request.param == "without it" and shutil.rmtree(".batonlog/cache")


def test_a_corrupt_compliance_file_is_set_aside_and_no_progress_is_lost(baton, forget):
    baton.script(f"{CHECK}\nbatch a")
    for number, damage in enumerate((b'{"phase": 5, "ag', b"\0\0")):
        write(COMPLIANCE, damage)
        forget()
        assert BACKUP in baton(f"note n{number}").stderr
        assert Path(BACKUP).read_bytes() == damage
    assert read(COMPLIANCE)["completed_components"] == ["a"]
    assert kept() == [b'{"phase": 5, "ag']


def test_a_file_that_the_log_lacks_is_copied_before_it_is_replaced(baton, journal, forget):
    baton("task start 002 --profile agent --phase 2")
    forget()
    baton("note first")
    assert kept() == []
    write(agent_file("002"), b'{"mine": true}')
    forget()
    said = baton("note second").stderr
    (copy,) = CheckpointFiles(journal).kept_copies()
    assert str(copy) in said
    assert copy.read_bytes() == b'{"mine": true}'


def test_a_later_run_removes_our_files_and_no_others(baton, forget):
    baton.script(f"run start one\n{CHECK}\ntask start 002 --profile agent --phase 2\nrun finish --abandon enough")
    write(agent_file("009"), AGENT)
    forget()
    baton.script("run start two\ntask start 003 --profile agent --phase 2")
    assert set(derived()) == {COMPLIANCE, agent_file("003"), agent_file("009")}
    baton("rebuild --run one --out old")
    assert set(derived("old")) == {COMPLIANCE, agent_file("002")}


def test_an_import_leaves_the_users_files_byte_for_byte(baton, forget):
    write(COMPLIANCE, json.dumps(IN_PROGRESS)[:-1].encode() + b",}\r\n")
    write(STAGE_PATH, json.dumps(STAGE).encode("utf-16"))
    write(AGENT_PATH, b"\xef\xbb\xbf" + json.dumps(AGENT).encode())
    write("progress/phase-2-checkpoint.json", b"{ cut short")
    before = derived()
    baton("import", exits=2)
    assert derived() == before
    Path("progress/phase-2-checkpoint.json").unlink()
    forget()
    baton.script("rebuild\nrebuild --check\nrebuild --out out")
    assert [read(f"out/{path}") for path in (COMPLIANCE, STAGE_PATH, AGENT_PATH)] == [IN_PROGRESS, STAGE, AGENT]
    assert [derived()[path] == before[path] for path in (COMPLIANCE, STAGE_PATH, AGENT_PATH)] == [True] * 3


def test_a_pipeline_that_begins_again_keeps_its_stage_files(baton):
    write(STAGE_PATH, STAGE)
    for document in (FINISHED, IN_PROGRESS):
        write(COMPLIANCE, document)
        baton("import")
    baton.script("rebuild --check\nrebuild")
    assert read(STAGE_PATH) == STAGE


def test_an_imported_checkpoint_does_not_write_its_report(baton):
    write(COMPLIANCE, FINISHED)
    baton.script("import\nrebuild")
    assert not Path(FINISHED["output_file"]).exists()


@pytest.mark.parametrize("path", [".planning/x.md", ".git/x.md", "a/../.GIT/x.md", ".batonlog/x.md", "plans/x.md"])
def test_a_report_is_never_written_into_a_reserved_folder(baton, path):
    Path(".planning").mkdir()
    Path("plans").symlink_to(".planning")
    baton(CHECK, "--set", f"output_file={path}")
    assert "Warning: cannot write" in baton("task finish --force now").stderr
    assert list(Path().rglob("x.md")) == []
    assert read(COMPLIANCE)["status"] == "complete"


def test_a_report_is_not_taken_for_an_agents_change(baton, repository):
    baton.script(f"task start 002 --profile agent --phase 2\n{CHECK} --set output_file=result.md")
    baton("task finish check --force now")
    Path("code.py").write_text("")
    baton("task finish 002 --from-git")
    assert baton.json("log --type files.changed")[0]["data"]["touched"] == ["code.py"]


def test_a_linked_folder_does_not_lead_out_of_the_project(baton, tmp_path):
    Path(".qa").symlink_to(tmp_path)
    assert "a link leads out" in baton(CHECK).stderr
    assert "a link leads out" in baton.error("rebuild", exits=3)
    assert list(tmp_path.iterdir()) == []


def test_an_imported_id_is_only_ever_part_of_a_file_name(baton):
    write("stray.json", AGENT | {"agent_id": "../../up", "status": "pending"})
    baton("import stray.json")
    assert list(derived()) == ["progress/phase-2-agent-..-..-up-checkpoint.json"]


def test_a_file_that_cannot_be_written_does_not_fail_the_write(baton):
    Path(".qa").write_text("in the way")
    assert "Warning: cannot write" in baton(CHECK).stderr
    Path(".qa").unlink()
    baton("batch a")
    assert read(COMPLIANCE)["completed_components"] == ["a"]


def test_the_next_command_finishes_a_dead_writers_work(baton, monkeypatch):
    baton(CHECK)
    with monkeypatch.context() as dying:
        dying.setattr(CheckpointFiles, "after_commit", lambda self, transaction: None)
        baton("batch a")
    assert read(COMPLIANCE)["completed_components"] == []
    baton("status")
    assert read(COMPLIANCE)["completed_components"] == ["a"]
    assert not Path(".batonlog/cache/stale").exists()


def test_mending_leaves_the_work_to_whoever_holds_the_lock(baton, journal):
    baton(CHECK)
    with journal.store.locked():
        journal.project.stale_marker.touch()
        baton("status")
        assert journal.project.stale_marker.exists()


def test_a_store_restored_from_a_backup_does_not_vouch_for_newer_files(baton, tmp_path):
    baton(CHECK)
    shutil.copy(".batonlog/log.db", tmp_path)
    baton("batch a")
    newer = Path(COMPLIANCE).read_bytes()
    shutil.copy(tmp_path / "log.db", ".batonlog")
    baton("batch b")
    assert kept() == [newer]


def test_one_tasks_file_can_be_restored(baton, journal):
    baton.script(f"run start r\n{CHECK}")
    older = Path(COMPLIANCE).read_bytes()
    baton("batch a")
    current, derived_files = derived(), CheckpointFiles(journal)
    for damage, state in [(lambda: write(COMPLIANCE, older), "changed"), (Path(COMPLIANCE).unlink, "missing")]:
        damage()
        assert derived_files.check().differences == [(COMPLIANCE, state, None)]
        derived_files.restore("r", "check")
        assert (derived(), kept()) == (current, [])


def test_restoring_leaves_a_file_that_its_own_tool_has_moved_on(baton, journal):
    write(COMPLIANCE, IN_PROGRESS)
    baton("import")
    write(COMPLIANCE, FINISHED)
    CheckpointFiles(journal).restore("qa", "compliance-checker")
    assert read(COMPLIANCE) == FINISHED


@pytest.fixture
def rendered(monkeypatch):
    """The tasks whose files are rendered."""
    tasks, render = [], files.task_file
    monkeypatch.setattr(files, "task_file", lambda run, task, *more: tasks.append(task.id) or render(run, task, *more))
    return tasks


def test_a_write_renders_only_the_files_that_it_can_change(baton, rendered):
    baton.script("\n".join([CHECK, *(f"task start 00{n} --profile agent --phase {2 + n % 2}" for n in range(6))]))
    baton.script("task start aside --run elsewhere\nrun finish --run elsewhere --abandon enough")
    rendered.clear()
    baton.script("task finish 001 --modified a.py\ntask finish 002 --modified a.py")
    assert sorted(rendered) == ["001", "001", "002"]


def test_work_that_leaves_a_conflict_as_it_was_renders_no_other_agents_file(rendered):
    with batonlog.Log() as log:
        run = log.run()
        one, other = (run.task(agent, profile="agent", phase=2) for agent in ("001", "002"))
        for task in (one, other):
            task.files(modified="a.py")
        rendered.clear()
        one.complete_batch(["a"])
        one.files(modified="a.py", created="b.py")
        one.finish()
    assert rendered == ["001"] * 3


def resume_in_python(baton):
    with batonlog.Log() as log:
        log.run("r").task("check")


@pytest.mark.parametrize(
    "resume", [lambda baton: baton("resume"), lambda baton: baton("task start check --resume"), resume_in_python]
)
def test_every_way_to_resume_mends_the_checkpoint(baton, resume):
    baton.script(f"run start r\n{CHECK}\nbatch a")
    sound = read(COMPLIANCE)
    write(COMPLIANCE, b'{"phase": 5, "ag')
    resume(baton)
    assert (read(COMPLIANCE), Path(BACKUP).read_bytes()) == (sound, b'{"phase": 5, "ag')


@pytest.mark.parametrize(
    "work", ["batch a", "gate record accessibility --failed alt", "task finish --force 'no time'", "note hello"]
)
def test_an_imported_checkpoint_is_given_back_unless_live_work_has_overtaken_it(baton, work):
    baton(CHECK)
    theirs = {**read(COMPLIANCE), "host": "ci-7"}
    baton(work)
    ours = read(COMPLIANCE)
    write(COMPLIANCE, theirs)
    baton.script("import\nrebuild")
    found, expected = read(COMPLIANCE), theirs if work == "note hello" else {**ours, "host": "ci-7"}
    for key in ("status", "pending_components", "gates_pending", "host"):
        assert found.get(key) == expected.get(key)
    assert (found == theirs) == (work == "note hello")


def test_names_that_differ_only_in_case_do_not_overwrite_each_other(baton):
    lower, upper = Path(agent_file("002", "12a")), Path(agent_file("002", "12A"))
    baton("task start first --profile agent --phase 12a --set agent_id=002")
    if not upper.exists():  # Where the file system tells them apart, a link stands in for one that does not.
        upper.symlink_to(lower.name)
    assert "differs only in case" in baton("task start second --profile agent --phase 12A --set agent_id=002").stderr
    baton("handoff --notes mine --task first")
    assert "differs only in case" in baton.error("rebuild", exits=3)
    assert (read(lower)["handoff_notes"], kept()) == ("mine", [])
