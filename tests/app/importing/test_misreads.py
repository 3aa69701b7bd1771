"""Files that are easily taken to say something else."""

import json
import os
import shutil

import pytest

from batonlog.app.importing.versions import FileVersion
from batonlog.formats.planning import layout, verifications
from tests.plans import CART, TAX, commit, done, found, plan, planning, rows, summary, verification

TASKS = "select task, status from tasks order by task"
WEB, API = "workstreams/web/phases/01-setup", "workstreams/api/phases/01-setup"


def imported(baton, query):
    found(baton)
    return rows(baton, query)


def test_a_summary_with_a_name_between_its_numbers_is_its_plans(baton):
    for number in ("01", "02", "03"):
        plan(f"{CART}/01-{number}")
    summary(f"{CART}/01-cart-totals-01")
    summary(f"{CART}/01-cart-totals-03")
    assert [status for _, status in imported(baton, TASKS)] == ["completed", "pending", "completed"]


@pytest.mark.parametrize("stem", ["01-FIX-CR02", "01-REVIEW-FIX-02", "01", "01-notes", "01-07"])
def test_a_stray_summary_completes_no_plan(baton, stem):
    done(f"{CART}/01-01")
    plan(f"{CART}/01-02")
    summary(f"{CART}/{stem}")
    assert ("01-cart/01-02", "pending") in imported(baton, TASKS)


@pytest.mark.parametrize("has_plan", [True, False])
def test_a_bare_summary_beside_a_named_one_is_the_same_task(baton, has_plan):
    folder = "quick/260301-abc-tips"
    if has_plan:
        plan(f"{folder}/260301-abc")
    planning(f"{folder}/SUMMARY.md", "# Tips\n## Decisions\n- Round up\n- Hide zero\n## Self-Check: PASSED")
    baton("import")
    summary(f"{folder}/260301-abc", "## Decisions\n- Round up")
    assert imported(baton, TASKS) == [("260301-abc-tips/260301-abc", "completed")]
    assert rows(baton, "select text from notes order by text") == [("Hide zero",), ("Round up",)]


@pytest.mark.parametrize(
    "body",
    [
        "### Decisions\n- Keep cents\n### Deviations\n- Rounded twice",
        "**Key decisions:**\n- Keep cents\n\n**Deviations:**\n- Rounded twice",
        "- Decision: Keep cents\n- Deviation: Rounded twice",
    ],
)
@pytest.mark.parametrize("title", ["Decisions & Deviations", "Deviations and Decisions"])
def test_decisions_and_deviations_in_one_section_are_told_apart(baton, title, body):
    summary(f"{CART}/01-01", f"## {title}\n{body}")
    notes = imported(baton, "select kind, text from notes order by kind")
    assert notes == [("decision", "Keep cents"), ("deviation", "Rounded twice")]


def test_a_status_with_a_reservation_keeps_its_sentence(baton):
    planning(f"{CART}/01-VERIFICATION.md", "# Report\n\n**Status:** Passed with Redis-backed tests skipped. See below.")
    assert "WARN (Passed with Redis-backed tests skipped)" in found(baton)[0][1]


@pytest.mark.parametrize(
    "example", ["It answers:\n\n```yaml\nstatus: passed\n```", "It answers\n\n    status: passed", "> status: passed"]
)
def test_a_status_that_a_file_only_quotes_is_not_its_own(baton, example):
    planning(f"{CART}/01-VERIFICATION.md", f"# Report\n\n{example}\n\n**Status:** gaps_found\n")
    assert imported(baton, "select status from gates") == [("FAIL",)]


@pytest.mark.parametrize("said", ["NOT PASSED", "❌", "Did not pass", "FAILURE"])
def test_a_self_check_that_plainly_failed_is_a_failure(baton, said):
    planning(f"{CART}/01-01-SUMMARY.md", f"# Cart\n\n## Self-Check: {said}\n")
    assert imported(baton, "select status from gates") == [("FAIL",)]


def test_a_summary_that_stopped_is_not_completed_and_an_unknown_status_is_warned_of(baton):
    summary(f"{CART}/01-01", fields="status: stopped")
    summary(f"{CART}/01-02", fields="status: marinating")
    assert 'the status "marinating" is not a known one' in baton("import").stderr
    assert rows(baton, TASKS)[0] == ("01-cart/01-01", "blocked")


@pytest.mark.parametrize(("folder", "phase"), [("P0.3-tenants", "P0.3"), ("S02-login", "S2")])
def test_a_phase_may_have_a_letter_in_front(baton, folder, phase):
    plan(f"phases/{folder}/{folder.partition('-')[0]}-01")
    assert imported(baton, "select phase from tasks") == [(phase,)]


@pytest.mark.parametrize("name", ["research", "codebase", "quick", "archive"])
def test_a_workstream_may_have_any_name(baton, name):
    plan(f"workstreams/{name}/{CART}/01-01")
    assert imported(baton, "select phase from tasks") == [("1",)]
    assert baton.json("ready") == ["01-cart/01-01"]


@pytest.mark.parametrize("reference", ["01-01", "01-cart/01-01", "Phase 1", "01-01-PLAN.md"])
def test_a_plan_waits_for_one_of_another_phase(baton, reference):
    plan(f"{CART}/01-01")
    plan(f"{TAX}/02-01", f'depends_on: ["{reference}"]')
    baton("import")
    assert baton.json("ready") == ["01-cart/01-01"]


def test_a_dependency_that_is_not_understood_is_warned_of_and_resolved_when_its_plan_comes(baton):
    plan(f"{TAX}/02-01", "depends_on: [01-01]")
    assert 'depends on "01-01", which is no GSD plan or phase here' in baton("import").stderr
    plan(f"{CART}/01-01")
    baton("import")
    assert baton.json("ready") == ["01-cart/01-01"]


@pytest.mark.parametrize("flags", ["", "--history"])
def test_namesake_folders_keep_their_tasks_as_they_come_and_go(baton, repository, flags):
    def after_a_commit():
        commit("Work")
        baton(f"import {flags}")
        return imported(baton, TASKS)

    done(f"{WEB}/01-01")
    after_a_commit()
    plan(f"{API}/01-01")
    both = [("01-setup/01-01", "completed"), ("01-setup~2/01-01", "pending")]
    assert after_a_commit() == both
    os.renames(".planning/workstreams/web", ".planning/milestones/ws-web")
    assert after_a_commit() == both
    shutil.rmtree(".planning/milestones")
    assert after_a_commit() == both


def test_a_dropped_plan_is_not_pending_in_sql_or_in_stats(baton):
    done(f"{CART}/01-01")
    plan(f"{CART}/01-02", "status: superseded")
    assert imported(baton, TASKS)[1] == ("01-cart/01-02", "dropped")
    assert [phase["tasks"] for phase in baton.json("stats")["phases"]] == [1]


def test_a_word_in_a_list_of_files_is_no_missing_file(baton, repository):
    summary(f"{CART}/01-01", fields="key-files:\n  modified:\n    - 'Deleted: old.py'\n    - Various\n    - gone.py")
    baton("import")
    assert [each["details"] for each in baton.json("audit missing-file")] == [["gone.py"]]


def test_a_job_that_runs_during_a_pause_is_named(baton):
    plan(f"{CART}/01-01")
    job = {"job_id": "4711", "backend": "slurm", "status": "running"}
    planning("HANDOFF.json", json.dumps({"phase": "01", "plan": 1, "async_jobs": [job]}))
    baton("import")
    assert baton.json("resume")["blockers"][0].startswith("External job 4711 on slurm was running")


def test_what_an_earlier_reader_misread_is_replaced_and_not_doubled(baton, monkeypatch):
    plan(f"{CART}/01-01")
    plan(f"{CART}/01-02")
    summary(f"{CART}/01-cart-02", "## Decisions\n- Keep cents")
    verification(CART, "not passed")
    with monkeypatch.context() as earlier:
        earlier.setattr(FileVersion, "read_as", None)
        earlier.setattr(layout.Folder, "plan_of", {})
        earlier.delitem(verifications._VERDICTS, "not_passed")
        assert len(imported(baton, TASKS)) == 3
    assert imported(baton, TASKS) == [("01-cart/01-01", "pending"), ("01-cart/01-02", "completed")]
    assert rows(baton, "select gate, status from gates order by gate") == [
        ("self-check", "PASS"),
        ("verification", "FAIL"),
    ]
    assert rows(baton, "select task, text from notes") == [("01-cart/01-02", "Keep cents")]
