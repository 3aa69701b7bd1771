import shutil
from pathlib import Path

import pytest

from batonlog.app.importing.importer import import_bytes, import_paths
from batonlog.domain.events import GateEvaluated, NoteRecorded, RunStarted
from tests.app.importing.files import (
    FOLDER,
    PLAN_PATH,
    SUMMARY_PATH,
    TASK,
    VERIFICATION_PATH,
    counting,
    having,
    plan,
    run_of,
    summary,
    verification,
    versions,
    write,
)


@pytest.fixture
def imported(journal):
    write(PLAN_PATH, plan())
    write(SUMMARY_PATH, summary())
    write(VERIFICATION_PATH, verification("gaps_found"))
    return import_paths(journal)


def test_a_tree_is_one_imported_run_with_its_verdicts_decided(journal, imported):
    run = run_of(journal)
    task = run.tasks[TASK]
    assert (run.kind, run.root, run.started_at) == ("imported", Path.cwd().as_posix(), None)
    assert (task.status, task.verdict, task.source) == ("completed", "PASS", SUMMARY_PATH)
    assert list(task.done) == ["Tokenise", "Rank"]
    assert run.verdict == "FAIL"
    assert imported.recorded == journal.store.head().position


def test_the_same_content_again_adds_nothing(journal, imported):
    again = import_paths(journal)
    assert [file.result for file in again.files] == ["unchanged"] * 3
    assert journal.store.head().position == imported.recorded


def test_a_changed_file_adds_only_the_difference(journal, imported):
    write(SUMMARY_PATH, summary("Keep stop words", "Rank by title"))
    assert import_paths(journal).recorded == 2
    assert run_of(journal).tasks[TASK].decisions == ["Keep stop words", "Rank by title"]


def test_there_and_back_is_three_versions_and_earlier_gate_results_stay(journal, imported):
    for content in (summary("Drop stop words", check="FAILED"), summary()):
        write(SUMMARY_PATH, content)
        import_paths(journal)
    task = run_of(journal).tasks[TASK]
    assert [version.version for version in versions(journal, SUMMARY_PATH)] == [1, 2, 3]
    assert (task.decisions, task.verdict) == (["Keep stop words"], "PASS")
    checks = [gate.status for gate in counting(journal, GateEvaluated) if gate.gate == "self-check"]
    assert checks == ["PASS", "FAIL", "PASS"]


def test_a_changed_plan_keeps_the_title_of_its_summary(journal, imported):
    write(PLAN_PATH, plan("Tokenise", "Rank", "Cache", title="Another idea"))
    import_paths(journal)
    task = run_of(journal).tasks[TASK]
    assert (task.title, task.total) == ("Search works", 3)
    assert import_paths(journal).recorded == 0


def test_a_plan_that_comes_after_its_summary_joins_it(journal):
    write(SUMMARY_PATH, summary())
    import_paths(journal)
    write(f"{FOLDER}/03-01-index-PLAN.md", plan())
    import_paths(journal)
    (task,) = run_of(journal).tasks.values()
    assert (task.id, task.status, len(task.done)) == ("03-search/03-01-index", "completed", 2)


def test_one_named_file_gets_the_id_that_it_has_in_its_tree(journal):
    write(f"{FOLDER}/03-01-index-PLAN.md", plan())
    write(SUMMARY_PATH, summary())
    assert [file.task for file in import_paths(journal, [SUMMARY_PATH]).files] == ["03-search/03-01-index"]


def test_deleting_a_file_takes_nothing_back(journal, imported):
    Path(PLAN_PATH).unlink()
    assert import_paths(journal).recorded == 0
    assert len(run_of(journal).tasks[TASK].done) == 2


@pytest.mark.parametrize("folder", [".planning/milestones/v1-phases/03-search", ".planning/phases/04-search"])
def test_archiving_or_renumbering_a_folder_does_not_count_its_work_twice(journal, imported, folder):
    shutil.move(FOLDER, folder)
    assert [file.result for file in import_paths(journal).files] == ["moved"] * 3
    (task,) = run_of(journal).tasks.values()
    assert (task.source, task.decisions) == (f"{folder}/03-01-SUMMARY.md", ["Keep stop words"])
    assert len(counting(journal, GateEvaluated)) == 2
    assert import_paths(journal).recorded == 0


def test_a_file_with_a_secret_is_masked_and_still_the_same_next_time(journal):
    decision = "Use postgresql://shop:Tr0ub4dor9x@db/shop"
    write(SUMMARY_PATH, summary(decision))
    import_paths(journal)
    assert import_paths(journal).recorded == 0
    write(SUMMARY_PATH, summary(decision, "Rank by title"))
    assert import_paths(journal).recorded == 2
    assert not any(b"Tr0ub4dor9x" in row.state for row in journal.store.rows())


def test_a_retracted_fact_does_not_come_back_with_the_next_version(journal, imported, baton):
    (note,) = journal.store.history("planning").events(NoteRecorded)
    baton(f"retract {note.position} --reason wrong")
    write(SUMMARY_PATH, summary("Keep stop words", "Rank by title"))
    import_paths(journal)
    assert run_of(journal).tasks[TASK].decisions == ["Rank by title"]


def test_two_stores_that_import_one_tree_do_not_double_it_when_merged(journal, imported, baton, tmp_path):
    baton("import --store", tmp_path / "other")
    baton("export --format bundle --store", tmp_path / "other", "--out", tmp_path / "bundle")
    assert import_paths(journal, [tmp_path / "bundle"]).recorded == imported.recorded
    assert len(journal.store.history("planning").entries) == imported.recorded
    assert len(counting(journal, RunStarted)) == 1
    write(SUMMARY_PATH, summary("Rank by title"))
    assert import_paths(journal).recorded == 2
    assert run_of(journal).tasks[TASK].decisions == ["Rank by title"]


def test_trees_of_other_projects_keep_their_own_names_and_runs(journal, tmp_path):
    for project in ("shop", "blog"):
        write(tmp_path / project / SUMMARY_PATH, summary(f"Build the {project}"))
    outcome = import_paths(journal, [tmp_path / "shop", tmp_path / "blog/.planning"])
    assert [(file.run, file.path) for file in outcome.files] == [
        ("planning", SUMMARY_PATH),
        ("planning-2", SUMMARY_PATH),
    ]
    assert run_of(journal).root == (tmp_path / "shop").as_posix()
    assert import_paths(journal, [tmp_path / "blog", tmp_path / "shop"]).recorded == 0


def test_given_bytes_are_recorded_whatever_the_file_holds_by_now(journal, imported):
    with journal.writing() as transaction:
        (outcome,) = import_bytes(journal, transaction, SUMMARY_PATH, summary("Rank by title").encode())
    assert (outcome.result, outcome.version) == ("changed", 2)
    assert run_of(journal).tasks[TASK].decisions == ["Rank by title"]


def test_a_new_plan_does_not_restate_neighbours_that_it_leaves_as_they_were(journal, imported):
    write(f"{FOLDER}/03-02-PLAN.md", plan("Cache"))
    assert [file.task for file in import_paths(journal).files if file.recorded] == ["03-search/03-02"]


def test_a_handoff_file_that_moves_on_to_the_next_plan_keeps_its_versions(journal, imported):
    write(f"{FOLDER}/03-02-PLAN.md", plan("Cache"))
    for number in (1, 2):
        write(".planning/HANDOFF.json", {"phase": "3", "plan": number, "next_action": f"Finish plan {number}"})
        import_paths(journal)
    assert len(versions(journal, ".planning/HANDOFF.json")) == 2
    assert [task.next_steps for task in run_of(journal).tasks.values()] == [[], ["Finish plan 2"]]


LONG_DECISIONS = [f"Give field number {number} of the index a weight of its own" for number in range(12)]


@pytest.mark.parametrize(("decisions", "tasks"), [([*LONG_DECISIONS, "Rank by title"], 1), (LONG_DECISIONS[:6], 2)])
def test_a_file_that_is_renamed_and_edited_is_the_same_task_if_it_is_much_the_same(journal, decisions, tasks):
    write(SUMMARY_PATH, summary(*LONG_DECISIONS))
    import_paths(journal)
    Path(SUMMARY_PATH).unlink()
    write(".planning/phases/04-search/04-01-SUMMARY.md", summary(*decisions))
    import_paths(journal)
    run = run_of(journal)
    assert (len(run.tasks), run.tasks["04-search/04-01"].decisions) == (tasks, decisions)
    assert import_paths(journal).recorded == 0


def test_a_name_that_comes_close_is_listed_as_skipped(journal, imported):
    for path in (f"{FOLDER}/LAST_VERIFICATION.md", f"{FOLDER}/03-CONTEXT.md", ".planning/research/A_SUMMARY.md"):
        write(path, verification("passed"))
    outcome = import_paths(journal)
    assert [file.reason for file in having(outcome, "skipped")] == [
        f"{FOLDER}/LAST_VERIFICATION.md: its name does not end in -VERIFICATION.md"
    ]
    assert outcome.recorded == 0


def test_a_changed_file_neither_doubles_a_redacted_gate_nor_brings_the_secret_back(journal, baton, tmp_path):
    text = "---\nstatus: gaps_found\ngaps:\n  - Log in with plum-orchard-7\n  - Sort by date\n---\n"
    write(VERIFICATION_PATH, text)
    import_paths(journal)
    write(tmp_path / "secret", "plum-orchard-7")
    baton("redact --reason leaked --text-from", tmp_path / "secret")
    for addition in ("One remark.\n", "Another remark.\n"):
        write(VERIFICATION_PATH, text + addition)
        assert import_paths(journal).recorded == 1
    assert len(counting(journal, GateEvaluated)) == 1
    assert not any(b"plum-orchard-7" in row.state for row in journal.store.rows())

    write(VERIFICATION_PATH, text.replace("plum-orchard-7", "the test account"))
    import_paths(journal)
    assert counting(journal, GateEvaluated)[-1].findings[0].issue == "Log in with the test account"
