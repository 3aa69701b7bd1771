import shutil
from pathlib import Path

import pytest

from batonlog.app.questions import auditing
from batonlog.journal import histories
from batonlog.projections.audit.table import FINDINGS
from tests.app.importing.files import VERIFICATION_PATH, write
from tests.shared import CORPUS, REPOSITORY, needs_shared


def test_a_missing_store_has_no_findings_but_passes_no_check_and_is_not_created(baton):
    assert baton.json("audit") == []
    for line in ("audit --fail-on error", "rebuild --check"):
        assert "there is no store yet" in baton.error(line, exits=3)
    assert not list(Path.cwd().iterdir())


def test_the_help_and_an_unknown_finding_list_the_known_ones(baton):
    for message in (baton("audit --help").stdout, baton.error("audit stale")):
        assert all(name in message for name in FINDINGS)


def test_the_docs_explain_every_finding():
    page = (REPOSITORY / "docs/reference/audit.md").read_text()
    assert [name for name in FINDINGS if f"| `{name}` |" not in page] == []


@pytest.mark.parametrize(("severity", "status"), [("error", 0), ("warning", 1), ("info", 1)])
def test_fail_on_takes_that_severity_and_worse(baton, severity, status):
    baton("gate record review --status PASS --score 90")
    assert "false-pass" in baton(f"audit --fail-on {severity}", exits=status).stdout


def test_all_runs_are_audited_gravest_and_then_newest_first(baton, journal):
    for run, score in (("a", 90), ("b", 10), ("c", 90)):
        baton.script(f"run start {run} \n gate record review --status PASS --score {score} \n run finish")
    assert [found["run"] for found in baton.json("audit false-pass")] == ["b", "c", "a"]
    of_b = auditing.findings_for(journal, histories.history(journal, "b"))
    assert of_b == [found for found in auditing.audit(journal) if found.run == "b"]
    assert [found.finding for found in of_b] == ["false-pass", "regression"]


def test_many_info_findings_are_one_line_until_they_are_named_and_never_in_json(baton):
    baton.script("\n".join(f"task add t{number}" for number in range(4)))
    shown = baton("audit")
    assert [line.split("\t")[3] for line in shown.stdout.splitlines()[1:]] == ["4 tasks are not finished."]
    assert shown.stderr == "4 info findings. Similar ones share a line; `batonlog audit unfinished` lists each.\n"
    assert len(baton("audit unfinished").stdout.splitlines()) == 5
    assert [found["task"] for found in baton.json("audit")] == ["t0", "t1", "t2", "t3"]


def test_a_reason_cannot_drive_the_terminal(baton):
    baton("task start t")
    baton("task fail --reason", "\x1b[2Jgone\nerror\tfake")
    assert baton("audit").stdout.splitlines()[1].split("\t")[3] == 'Task t failed ("\\u001b[2Jgone error fake").'


@needs_shared
def test_a_real_tree_has_two_things_to_worry_about(baton):
    shutil.copytree(CORPUS / "planning/get-shit-done/.planning", ".planning")
    baton("import")
    findings = baton.json("audit")
    grave = [(found["finding"], Path(found["source"]).name) for found in findings if found["severity"] != "info"]
    assert grave == [("false-pass", "07-VERIFICATION.md"), ("unverified-phase", "01-VERIFICATION.md")]
    assert len(baton("audit").stdout.splitlines()) < 10


def test_a_shortfall_that_overrides_excuse_is_only_a_warning(baton):
    fields = "status: passed\nscore: 4/5\noverrides:\n  - must_have: Works offline\n    reason: Put off"
    write(VERIFICATION_PATH, f"---\n{fields}\n---\n")
    baton("import")
    assert "warning\tfalse-pass" in baton("audit").stdout


def test_a_run_can_be_named_beside_the_findings(baton):
    for run in ("a", "b"):
        baton.script(f"run start {run}\ntask start t --item x\ntask finish --force hurry\nrun finish")
    assert {finding["run"] for finding in baton.json("audit")} == {"a", "b"}
    assert baton.json("audit a") == baton.json("audit previous") == baton.json("audit --run a")
    assert [(f["run"], f["finding"]) for f in baton.json("audit policy-change b")] == [("b", "policy-change")]
    assert "two runs" in baton.error("audit a b")
    assert "there is no finding c" in baton.error("audit c")
