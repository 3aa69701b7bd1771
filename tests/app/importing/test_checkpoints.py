import json
from pathlib import Path

import pytest

from batonlog.app.importing.importer import import_paths
from batonlog.domain.events import GateEvaluated, TaskStatusChanged
from tests.app.importing.files import counting, having, run_of, write
from tests.checkpoint_files import BACKUP, derived, read
from tests.formats.checkpoint_samples import (
    AGENT,
    AGENT_PATH,
    COMPLIANCE_PATH,
    FINISHED,
    IN_PROGRESS,
    SAMPLES,
    STAGE,
    STAGE_PATH,
)

CHECKER = "compliance-checker"


def import_each(journal, path, *documents):
    for document in documents:
        write(path, document)
        outcome = import_paths(journal)
    return outcome


def statuses(journal, run="progress"):
    return [(change.status, change.attempt) for change in counting(journal, TaskStatusChanged, run)]


@pytest.mark.parametrize(("path", "document"), SAMPLES)
def test_a_checkpoint_comes_back_equal_with_its_unknown_keys(journal, baton, tmp_path, path, document):
    document = {**document, "ticket": {"id": 7}}
    import_each(journal, path, document)
    baton("rebuild --out", tmp_path)
    assert json.loads((tmp_path / path).read_text()) == document
    assert import_paths(journal).recorded == 0


def test_what_a_file_leaves_open_is_decided_and_what_it_states_is_kept(journal):
    write(AGENT_PATH, AGENT)
    import_each(journal, COMPLIANCE_PATH, FINISHED)
    checker = run_of(journal, "qa").tasks[CHECKER].last_change
    assert (checker.verdict, checker.score, checker.computed_score) == ("WARN", 90, 91.5)
    assert run_of(journal, "progress").tasks["004"].verdict == "FAIL"


def test_a_rewritten_failed_agent_file_is_a_new_attempt(journal):
    failed = {**AGENT, "status": "failed"}
    import_each(journal, AGENT_PATH, failed, {**failed, "handoff_notes": "Again"}, {**AGENT, "tests_failed": []})
    assert statuses(journal) == [
        ("failed", 1),
        ("in_progress", 2),
        ("failed", 2),
        ("in_progress", 3),
        ("completed", 3),
    ]
    assert [gate.status for gate in counting(journal, GateEvaluated, "progress")] == ["FAIL", "FAIL", "PASS"]
    assert run_of(journal, "progress").tasks["004"].verdict == "PASS"


def test_a_retry_seen_in_progress_is_one_attempt(journal):
    import_each(journal, AGENT_PATH, *({**AGENT, "status": word} for word in ("failed", "in_progress", "completed")))
    assert statuses(journal)[-1] == ("completed", 2)
    assert statuses(journal).count(("in_progress", 2)) == 1


def test_other_spacing_begins_no_attempt_and_no_run(journal):
    failed = {**AGENT, "status": "failed"}
    import_each(journal, AGENT_PATH, failed, json.dumps(failed))
    import_each(journal, COMPLIANCE_PATH, FINISHED, json.dumps(FINISHED))
    assert statuses(journal) == [("failed", 1)]
    assert journal.store.run_ids() == ["progress", "qa"]


def test_one_agent_id_in_two_phases_is_two_tasks(journal):
    write(AGENT_PATH, AGENT)
    import_each(journal, "progress/phase-3-agent-004-checkpoint.json", {**AGENT, "phase": 3})
    tasks = run_of(journal, "progress").tasks.values()
    assert [(task.id, task.phase, task.agent_id) for task in tasks] == [
        ("004", "2", "004"),
        ("phase-3/004", "3", "004"),
    ]


def test_a_finished_checkpoint_followed_by_a_different_one_begins_a_new_run(journal):
    write(STAGE_PATH, STAGE)
    import_each(journal, COMPLIANCE_PATH, IN_PROGRESS, FINISHED)
    assert journal.store.run_ids() == ["qa"]
    write(STAGE_PATH, {**STAGE, "icons_saved": 15})
    assert import_each(journal, COMPLIANCE_PATH, IN_PROGRESS).runs == ["qa-2"]
    assert (run_of(journal, "qa").status, run_of(journal, "qa").verdict) == ("finished", "WARN")
    assert list(run_of(journal, "qa-2").tasks) == ["asset-manager", CHECKER]
    assert import_paths(journal).recorded == 0


def test_two_files_about_one_task_do_not_take_turns(journal):
    write("progress/old.json", {**AGENT, "status": "in_progress", "timestamp": "2026-02-01T09:00:00Z"})
    write("progress/spare.json", AGENT)
    import_each(journal, AGENT_PATH, AGENT)
    assert run_of(journal, "progress").tasks["004"].status == "completed"
    assert import_paths(journal).recorded == 0


def test_a_checkpoint_in_progress_is_resumed_and_finished_by_commands(journal, baton):
    import_each(journal, COMPLIANCE_PATH, IN_PROGRESS)
    assert baton.json("resume")["pending"] == ["e", "f", "g"]
    baton.script("""
        batch e f g
        gate record responsive --passed 400px
        gate record visual --match 97
        task finish
    """)
    assert json.loads(Path(COMPLIANCE_PATH).read_text())["status"] == "complete"
    assert import_paths(journal).recorded == 0
    assert import_each(journal, COMPLIANCE_PATH, IN_PROGRESS).recorded == 0


def test_a_file_that_we_wrote_adds_nothing_even_an_old_one(journal, baton):
    baton("task start 004 --phase 2 --profile agent --agent parser")
    old = Path(AGENT_PATH).read_text()
    baton("task finish --notes done")
    assert import_paths(journal).recorded == 0
    assert import_each(journal, AGENT_PATH, old).recorded == 0


def test_a_file_goes_to_the_open_task_that_it_belongs_to(journal, baton):
    baton("run start night")
    baton("task start parser --phase 2 --profile agent --set agent_id=004")
    (file,) = having(import_each(journal, AGENT_PATH, AGENT), "new")
    assert (file.run, file.task) == ("night", "parser")
    assert run_of(journal, "night").tasks["parser"].status == "completed"


def test_a_file_never_reverses_a_live_event(journal, baton):
    baton.script("""
        run start night
        task start 004 --phase 2 --profile agent
        gate record tests --passed test_parse
        task finish
    """)
    (file,) = having(import_each(journal, AGENT_PATH, {**AGENT, "status": "in_progress"}), "new")
    task = run_of(journal, "night").tasks["004"]
    assert (task.status, task.verdict_so_far(), task.handoff_notes) == ("completed", "PASS", "Tokens are lazy now")
    assert len(file.warnings) == 2


def test_a_file_does_not_undo_items_that_were_completed_live(journal, baton):
    import_each(journal, COMPLIANCE_PATH, IN_PROGRESS)
    baton("batch e")
    import_each(journal, COMPLIANCE_PATH, {**IN_PROGRESS, "pending_components": ["e", "f", "g", "h"]})
    assert run_of(journal, "qa").tasks[CHECKER].pending == ["f", "g", "h"]


def test_a_checkpoint_from_elsewhere_joins_this_project_and_is_not_imported_twice(journal, baton, tmp_path):
    write(tmp_path / "sent.json", AGENT)
    import_paths(journal, [tmp_path / "sent.json"])
    baton("rebuild")
    assert run_of(journal, "progress").root == Path.cwd().as_posix()
    assert [file.result for file in import_paths(journal).files if file.path == AGENT_PATH] == ["unchanged"]


def test_a_checkpoint_there_and_back_is_three_versions(journal):
    (file,) = having(import_each(journal, AGENT_PATH, AGENT, {**AGENT, "next_steps": ["Rest"]}, AGENT), "changed")
    assert file.version == 3
    assert run_of(journal, "progress").tasks["004"].next_steps == AGENT["next_steps"]


def test_the_order_of_keys_does_not_change_the_order_of_gates(journal):
    import_each(
        journal, COMPLIANCE_PATH, {**FINISHED, "gate_results": dict(reversed(FINISHED["gate_results"].items()))}
    )
    assert run_of(journal, "qa").tasks[CHECKER].declared_gates == ["accessibility", "responsive", "visual"]


def test_another_projects_checkpoints_get_their_own_runs_and_no_files_here(journal, baton, tmp_path):
    baton("task start 004 --phase 2 --profile agent --run mine")
    ours = derived()
    write(tmp_path / "shop" / AGENT_PATH, AGENT)
    write(tmp_path / "shop" / COMPLIANCE_PATH, FINISHED)
    assert sorted(import_paths(journal, [tmp_path / "shop"]).runs) == ["shop.progress", "shop.qa"]
    baton.script("rebuild --check\nrebuild\nrebuild --run shop.progress --out theirs")
    assert derived() == ours
    assert run_of(journal, "mine").tasks["004"].status == "in_progress"
    assert read(f"theirs/{AGENT_PATH}") == AGENT
    assert "another project" in baton.error("rebuild --run shop.qa")
    assert import_paths(journal, [tmp_path / "shop"]).recorded == 0


def test_projects_with_the_same_agents_or_the_same_name_are_kept_apart(journal, tmp_path):
    projects = [Path.cwd(), tmp_path / "a/my-shop", tmp_path / "b/my-shop"]
    for project in projects:
        write(project / AGENT_PATH, {**AGENT, "handoff_notes": str(project)})
    assert import_paths(journal, projects).runs == ["progress", "my-shop.progress", "my-shop.progress-2"]
    assert import_paths(journal, projects).recorded == 0


def test_with_no_run_of_its_own_a_project_gives_back_what_it_imported(journal, baton, tmp_path):
    write(tmp_path / COMPLIANCE_PATH, FINISHED)
    import_paths(journal, [tmp_path / ".qa"])
    baton("rebuild --out out")
    assert (derived(), read(f"out/{COMPLIANCE_PATH}")) == ({}, FINISHED)


def test_our_own_file_adds_nothing_from_another_checkout(journal, baton, tmp_path):
    baton("task start 004 --phase 2 --profile agent")
    write(tmp_path / AGENT_PATH, Path(AGENT_PATH).read_text())
    assert import_paths(journal, [tmp_path]).recorded == 0


@pytest.mark.parametrize("secret", ["plum-orchard-7", "p1um.0r/ch+rd==", "plum!or#7"])
@pytest.mark.parametrize(
    "later",
    [
        [{"note": "Log in with {}", "overall_score": 80}],
        [{"note": "The password is now {}."}],
        [{"note": "Ask for the password"}, {"hint": "PASS_WORD {}, as before"}],
    ],
    ids=["in the next run", "on a changed line", "after a version without it"],
)
def test_a_redacted_text_does_not_come_back_with_a_later_version(journal, baton, tmp_path, secret, later):
    import_each(journal, COMPLIANCE_PATH, {**FINISHED, "note": f"Log in with {secret}"})
    write(tmp_path / "secret", secret)
    baton("redact --reason leaked --text-from", tmp_path / "secret")
    for change in later:
        text = json.dumps({**FINISHED, **change}, indent=2).replace("{}", secret)
        assert import_each(journal, COMPLIANCE_PATH, text).recorded
    assert not any(secret.encode() in row.state for row in journal.store.rows())


def test_a_redacted_text_that_cannot_be_recognised_gives_a_warning(journal, baton, tmp_path):
    import_each(journal, AGENT_PATH, {**AGENT, "handoff_notes": "Say plum orchard seven"})
    write(tmp_path / "secret", "plum orchard seven")
    baton("redact --reason leaked --text-from", tmp_path / "secret")
    outcome = import_each(journal, AGENT_PATH, {**AGENT, "handoff_notes": "Whisper plum orchard seven"})
    assert "redact it again" in having(outcome, "changed")[0].warnings[0]


def test_a_new_task_does_not_join_another_projects_run(journal, baton, tmp_path):
    write(tmp_path / AGENT_PATH, AGENT)
    import_paths(journal, [tmp_path])
    baton("task start 004 --phase 2 --profile agent")
    assert read(AGENT_PATH)["status"] == "in_progress"


def test_the_backup_of_a_corrupt_checkpoint_is_skipped(journal):
    [file] = import_each(journal, BACKUP, '{"phase": 5, "ag').files
    assert (file.result, file.reason) == ("skipped", f"{BACKUP}: is the backup of a corrupt checkpoint file")
