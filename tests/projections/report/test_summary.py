import sys

import pytest

from tests.projections.report.runs import column, write_tree

WITNESS = f"gate run tests -- {sys.executable} -c pass"
SUMMARY = "---\ncompleted: 2026-03-01\n---\n# Summary\n## Self-Check: PASSED\n"


@pytest.mark.parametrize(
    ("script", "headline"),
    [
        (f"{WITNESS}\ntask finish\nrun finish", "PASS"),
        (f"{WITNESS}\ntask finish", "PASS so far"),
        (WITNESS, "PASS so far, 1 task unfinished"),
        ("gate record lint --status PASS\ntask finish\nrun finish", "PASS, on claims alone"),
        (f"{WITNESS}\ngate record lint --status PASS\ntask finish\nrun finish", "PASS, partly on claims"),
        (f"{WITNESS}\ntask finish\ntask start b\ntask finish\nrun finish", "PASS, 1 task unchecked"),
        (f"{WITNESS}\nrun finish --abandon later", "WARN, abandoned, 1 task unfinished"),
        ("gate record lint --status FAIL\ntask fail --reason no\nrun finish", "FAIL, 1 task unfinished"),
        ("task finish\nrun finish", "No verdict"),
    ],
)
def test_a_verdict_comes_with_what_speaks_against_it(baton, script, headline):
    baton.script(f"run start r\ntask start a\n{script}")
    assert baton.json("report")["headline"] == headline
    assert baton("report").stdout.startswith(f"# Run `r`: {headline}\n")


def test_a_pass_that_the_audit_contradicts_says_so(baton):
    write_tree({"01-a/01-01-SUMMARY.md": SUMMARY, "01-a/01-VERIFICATION.md": "---\nstatus: passed\nscore: 4/5\n---\n"})
    baton("import")
    assert baton.json("report")["headline"] == "In doubt: 1 audit error against a recorded PASS, on claims alone"
    assert "verification PASS at 4/5" in baton("report").stdout


def test_folders_that_share_a_phase_number_are_verified_apart(baton):
    write_tree(
        {
            "03-api/03-01-SUMMARY.md": SUMMARY,
            "03-api/03-VERIFICATION.md": "---\nstatus: passed\n---\n",
            "03-web/03-01-SUMMARY.md": SUMMARY,
        }
    )
    baton("import")
    assert column(baton, "Phases", "Name") == ["`03-api`", "`03-web`"]
    assert column(baton, "Phases", "Outcome") == ["verification PASS", "unverified"]
    assert baton.json("report")["headline"] == "PASS, 1 phase unverified, on claims alone"


def test_no_time_is_invented(baton):
    write_tree(
        {
            "01-a/01-01-SUMMARY.md": "---\ncompleted: 2019-03-01\nduration: 8min\n---\n# One\n",
            "02-b/02-01-SUMMARY.md": "---\ncompleted: 2019-03-04\n---\n# Two\n",
            "02-b/02-02-SUMMARY.md": "# Three\n\nIt states no date.\n",
        }
    )
    baton("import")
    expected = "2019-03-01 to 2019-03-04. 8m summed over the 1 of 3 tasks whose duration is known."
    assert f"**Time:** {expected}\n" in baton("report").stdout
    day_of_import = baton.json("log")[0]["recorded_at"][:10]
    for format in ("md", "html", "json"):
        page = baton(f"report --format {format}").stdout
        assert day_of_import not in page
        assert "00:00" not in page
    assert "known only by its date" in baton("report --format html").stdout


@pytest.mark.parametrize(("files", "is_waiting"), [({}, True), ({"01-a/01-01-SUMMARY.md": SUMMARY}, False)])
def test_a_pause_is_unfinished_work_until_its_task_is_completed(baton, files, is_waiting):
    pause = "---\nphase: 01-a\nplan: 01\n---\n<remaining_work>\n- Wire the form\n</remaining_work>\n"
    write_tree({"01-a/01-01-PLAN.md": "# Sign-up\n", "01-a/.continue-here.md": pause, **files})
    baton("import")
    page = baton("report").stdout
    assert "Wire the form" in page
    assert ("**paused:**" in page) == is_waiting
