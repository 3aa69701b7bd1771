import csv
import json
import os
from pathlib import Path

import pytest

from batonlog.domain import limits
from tests.app.importing.files import FOLDER, PLAN_PATH, SUMMARY_PATH, commit, plan, summary, write
from tests.formats.checkpoint_samples import AGENT, AGENT_PATH, COMPLIANCE_PATH, original_examples
from tests.shared import CORPUS, needs_shared


@pytest.mark.usefixtures("backend")
def test_finding_nothing_is_no_error_and_creates_no_store(baton):
    assert "Nothing to import" in baton("import").stderr
    assert os.listdir() == []


@pytest.mark.usefixtures("backend")
def test_a_dry_run_says_what_an_import_then_does(baton):
    write(PLAN_PATH, plan())
    write(AGENT_PATH, AGENT)
    foreseen = baton.json("import --dry-run")
    assert not Path(".batonlog").exists()
    assert baton.json("import") == {**foreseen, "dry_run": False}
    write(SUMMARY_PATH, summary())
    assert {**baton.json("import --dry-run"), "dry_run": False} == baton.json("import")


def test_a_key_is_accepted_and_the_content_decides(baton):
    write(PLAN_PATH, plan())
    first = baton.json("import --key nightly")
    assert first["recorded"] == first["files"][0]["recorded"] == 4
    assert baton.json("import --key other")["recorded"] == 0
    write(SUMMARY_PATH, summary())
    assert baton.json("import --key nightly")["new"] == 1


def test_a_file_counts_once_however_many_places_it_has_had(baton, repository):
    commit(PLAN_PATH, plan())
    os.renames(FOLDER, ".planning/milestones/v1-phases/03-search")
    commit()
    assert baton("import --history").stdout.startswith("Read 1 plan.")


def test_a_large_clean_tree_gets_a_short_account(baton):
    for number in range(30):
        write(f"{FOLDER}/03-{number:02}-PLAN.md", plan())
    assert baton("import").stdout == "Read 30 plans.\nRecorded 91 events in run planning (30 new files).\n"


@pytest.mark.usefixtures("backend")
def test_an_unreadable_file_is_named_with_its_line_and_the_rest_are_imported(baton):
    write(PLAN_PATH, plan())
    write(AGENT_PATH, '{\n<<<<<<< HEAD\n"agent_id": "004"}')
    result = baton("import", exits=2)
    assert f"Error: {AGENT_PATH}:2:" in result.stderr
    assert [run["run"] for run in baton.json("run list")] == ["planning"]


def test_repairs_and_skips_are_told_with_their_reasons(baton):
    write(AGENT_PATH, json.dumps(AGENT)[:-1] + ",}")
    write("progress/totals.json", {"pages": 3})
    said = baton("import").stderr
    assert "trailing comma" in said
    assert "Skipped: progress/totals.json: is JSON, but no checkpoint file" in said


@pytest.mark.parametrize(("name", "cause"), [("gone.json", "no such file"), ("notes.txt", "is no checkpoint file")])
def test_a_named_file_that_cannot_be_imported_is_an_error(baton, name, cause):
    write("notes.txt", "Buy milk")
    assert f"{name}: {cause}" in baton.error("import", name)
    assert os.listdir() == ["notes.txt"]


def test_links_that_leave_the_project_pipes_and_huge_files_are_not_read(baton, tmp_path):
    write(tmp_path / "elsewhere.md", summary())
    write(PLAN_PATH, "x" * (limits.DOCUMENT_BYTES + 1))
    Path(SUMMARY_PATH).symlink_to(tmp_path / "elsewhere.md")
    Path(FOLDER, "loop").symlink_to("..")
    os.mkfifo(f"{FOLDER}/03-02-PLAN.md")
    reasons = {Path(file["path"]).name: file["reason"] for file in baton.json("import", exits=2)["files"]}
    assert "8 MiB" in reasons.pop("03-01-PLAN.md")
    assert "leads outside" in reasons.pop("03-01-SUMMARY.md")
    assert "not followed" in reasons.pop("loop")
    assert "not a regular file" in reasons.pop("03-02-PLAN.md")
    assert reasons == {}


def test_in_git_a_subfolder_imports_the_whole_project(repository, baton, monkeypatch):
    write(PLAN_PATH, plan())
    write(f"shop/{PLAN_PATH}", plan("Sell"))
    monkeypatch.chdir("shop")
    files = baton.json("import")["files"]
    assert [(file["run"], file["path"]) for file in files] == [
        ("planning", PLAN_PATH),
        ("planning-2", f"shop/{PLAN_PATH}"),
    ]


@needs_shared
def test_each_original_compliance_example_comes_back_equal(baton, tmp_path, monkeypatch):
    whole = [text for text in original_examples("compliance-checkpoint.md") if '"phase"' in text]
    equal = 0
    for number, text in enumerate(whole):
        write(tmp_path / str(number) / COMPLIANCE_PATH, text)
        monkeypatch.chdir(tmp_path / str(number))
        try:
            document = json.loads(text)
        except ValueError:
            assert f"{COMPLIANCE_PATH}:" in baton.error("import")
            continue
        baton("import")
        baton("rebuild --out out")
        assert json.loads(Path("out", COMPLIANCE_PATH).read_text(encoding="utf-8")) == document
        equal += 1
    assert equal == len(whole) - 1 > 3


def expected(table, tree):
    with (CORPUS / "expected" / table).open(encoding="utf-8") as stream:
        return {row["source"]: row for row in csv.DictReader(stream, delimiter="\t") if row["tree"] == tree}


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(
    "tree", ["android-audio-balance", "get-shit-done", "godot-mcp", "mcp-trino-optimizer", "rds-csi", "sheppard"]
)
def test_the_views_of_a_real_tree_agree_with_an_independent_reader(baton, tree):
    def rows(query):
        return [tuple(row.values()) for row in baton.json("sql", query)]

    baton("import", CORPUS / "planning" / tree)
    assert baton.json("import", CORPUS / "planning" / tree)["recorded"] == 0
    summaries = expected("summaries.tsv", tree)
    tasks = rows("select source, duration_ms from tasks where source like '%SUMMARY.md'")
    decisions = dict(rows("select source, count(*) from notes where kind = 'decision' group by all"))
    files = set(rows("select source, change, path from files"))
    assert sorted(source for source, _ in tasks) == sorted(summaries)
    for source, duration in tasks:
        row = summaries[source]
        assert not row["duration_ms"] or duration == int(row["duration_ms"])
        assert decisions.get(source, 0) >= int(row["decisions_at_least"] or 0)
        assert {(source, change, path) for change in ("created", "modified") for path in row[change].split()} <= files
    gates = set(rows("select source, status from gates where gate = 'verification'"))
    assert {
        (source, row["status"]) for source, row in expected("verifications.tsv", tree).items() if row["status"]
    } <= gates


def test_import_is_advised_only_where_there_is_something_to_import(baton):
    assert "import" not in baton.error("report", exits=3).partition("no store yet")[2]
    Path(".continue-here.md").write_text("Carry on")
    assert "`batonlog import`" in baton.error("report", exits=3)
