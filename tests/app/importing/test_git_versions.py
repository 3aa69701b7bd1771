import shutil
from pathlib import Path

import pytest

from batonlog.app.importing.importer import import_paths
from batonlog.domain.errors import BadInput
from batonlog.domain.events import GateEvaluated, TaskStatusChanged
from tests.app.importing.files import (
    FOLDER,
    PLAN_PATH,
    SUMMARY_PATH,
    TASK,
    VERIFICATION_PATH,
    commit,
    counting,
    having,
    plan,
    run_of,
    summary,
    verification,
    versions,
    write,
)
from tests.formats.checkpoint_samples import AGENT, AGENT_PATH, COMPLIANCE_PATH, FINISHED, IN_PROGRESS
from tests.shell import git

either_order = pytest.mark.parametrize("plain_first", [False, True])


def import_history(journal, plain_first=False, paths=()):
    """Also checks that neither kind of import has anything to add afterwards."""
    if plain_first:
        import_paths(journal)
    outcome = import_paths(journal, paths, history=True)
    assert import_paths(journal, paths, history=True).recorded == import_paths(journal).recorded == 0
    return outcome


@pytest.mark.parametrize("setting", [("log.diffMerges", "combined"), ("i18n.logOutputEncoding", "UTF-16")])
def test_the_users_git_settings_do_not_change_what_is_read(repository, journal, setting):
    first = commit(VERIFICATION_PATH, verification("failed"))
    git("checkout", "--quiet", "-b", "side", "HEAD~")
    git("commit", "--allow-empty", "--message", "Elsewhere")
    git("merge", "--no-commit", "--no-ff", "main")
    merge = commit(VERIFICATION_PATH, verification("passed"))
    git("config", *setting)
    import_history(journal)
    assert [version.git_commit for version in versions(journal, VERIFICATION_PATH)] == [first, merge]


@either_order
def test_overwritten_versions_come_oldest_first(repository, journal, plain_first):
    commits = [commit(VERIFICATION_PATH, verification(word)) for word in ("failed", "passed", "failed", "human_needed")]
    import_history(journal, plain_first)
    assert [gate.status for gate in counting(journal, GateEvaluated)] == ["FAIL", "PASS", "FAIL", "WARN"]
    assert [version.git_commit for version in versions(journal, VERIFICATION_PATH)] == commits


@either_order
def test_attempts_are_recovered(repository, journal, plain_first):
    commit(AGENT_PATH, {**AGENT, "status": "failed"})
    commit(AGENT_PATH, AGENT)
    import_history(journal, plain_first)
    changes = counting(journal, TaskStatusChanged, "progress")
    assert [(change.status, change.attempt) for change in changes] == [
        ("failed", 1),
        ("in_progress", 2),
        ("completed", 2),
    ]


@either_order
def test_runs_are_recovered_and_the_newest_is_last(repository, journal, plain_first):
    for document in (IN_PROGRESS, FINISHED, {**FINISHED, "overall_score": 97}):
        commit(COMPLIANCE_PATH, document)
    import_history(journal, plain_first)
    assert [(run, run_of(journal, run).score) for run in journal.store.run_ids()] == [("qa", 90), ("qa-2", 97)]
    assert git("status", "--porcelain") == ""


@pytest.mark.parametrize("paths", [(), (SUMMARY_PATH,)])
def test_a_deleted_file_is_recovered(repository, journal, paths):
    commit(SUMMARY_PATH, summary())
    shutil.rmtree(".planning")
    commit()
    assert having(import_history(journal, paths=paths), "error") == []
    assert run_of(journal).tasks[TASK].status == "completed"


@either_order
def test_the_working_copy_is_the_last_version(repository, journal, plain_first):
    commit(SUMMARY_PATH, summary("First"))
    write(SUMMARY_PATH, summary("Second"))
    import_history(journal, plain_first)
    assert run_of(journal).tasks[TASK].decisions == ["Second"]


def test_later_commits_add_only_themselves(repository, journal):
    commit(SUMMARY_PATH, summary("First"))
    import_paths(journal)
    commit(SUMMARY_PATH, summary("Second"))
    commit(SUMMARY_PATH, summary("Third"))
    import_history(journal)
    assert [version.version for version in versions(journal, SUMMARY_PATH)] == [1, 2, 3]


@either_order
@pytest.mark.parametrize("folder", [".planning/milestones/v1-phases/03-search", ".planning/phases/04-search"])
def test_a_folder_that_was_moved_is_counted_once(repository, journal, plain_first, folder):
    commit(PLAN_PATH, plan("Tokenise"))
    commit(PLAN_PATH, plan())
    commit(SUMMARY_PATH, summary())
    shutil.move(FOLDER, folder)
    commit()
    import_history(journal, plain_first)
    (task,) = run_of(journal).tasks.values()
    assert (task.source, task.title, len(task.done)) == (f"{folder}/03-01-SUMMARY.md", "Search works", 2)


def test_versions_on_a_merged_branch_count_once(repository, journal):
    git("switch", "--quiet", "--create", "side")
    commit(VERIFICATION_PATH, verification("failed"))
    commit(VERIFICATION_PATH, verification("passed"))
    git("switch", "--quiet", "main")
    commit(PLAN_PATH, plan())
    git("merge", "--quiet", "--no-edit", "side")
    import_history(journal)
    assert [gate.status for gate in counting(journal, GateEvaluated)] == ["FAIL", "PASS"]
    assert len(versions(journal, PLAN_PATH)) == 1


def test_a_broken_old_version_is_named_and_passed_over(repository, journal):
    broken = commit(AGENT_PATH, '{"agent_id": "004",\n')
    commit(AGENT_PATH, AGENT)
    outcome = import_history(journal)
    assert [(file.result, file.git_commit == broken) for file in outcome.files] == [("skipped", True), ("new", False)]


def test_history_needs_a_repository(journal):
    write(SUMMARY_PATH, summary())
    with pytest.raises(BadInput, match="without --history"):
        import_paths(journal, history=True)
    assert not Path(".batonlog").exists()
