import re
from pathlib import Path

import pytest

from tests.claude_code import ClaudeCode
from tests.projections.report.runs import column, with_every_section
from tests.shared import REPOSITORY


@pytest.mark.parametrize(
    ("arguments", "opening"),
    [
        ("--out r.md", "# Run"),
        ("--out r.HTML", "<!doctype"),
        ("--out r.json", "{"),
        ("--out r.txt", "# Run"),
        ("--out r.txt --format html", "<!doctype"),
        ("--out r.md --format json", "{"),
    ],
)
def test_the_extension_picks_the_format_unless_one_is_named(baton, arguments, opening):
    baton("note hello")
    assert baton(f"report {arguments}").stdout == ""
    assert Path(arguments.split()[1]).read_text().startswith(opening)


def test_json_with_a_file_says_where_the_report_went(baton):
    baton("run start r")
    assert baton.json("report --out r.html") == {"run": "r", "verdict": None, "format": "html", "out": "r.html"}


def test_the_same_log_gives_the_same_bytes_in_a_file_or_on_stdout(baton):
    with_every_section(baton, "A right-to-left mark \u202e and an escape \x1b")
    for format in ("md", "html", "json"):
        baton(f"report --out again.{format}")
        assert baton(f"report --format {format}").stdout == Path(f"again.{format}").read_text()


def test_the_head_is_the_one_that_a_seal_signs(baton):
    baton("note hello")
    sealed = baton.json("seal")
    assert baton.json("report")["head"] == {"size": sealed["size"], "root": sealed["root"]}


def test_a_report_at_a_position_is_the_one_that_was_made_then(baton):
    baton.script("task start a\ngate record tests --failed login")
    then = baton.json("report")
    baton.script("gate record tests --passed login\ntask finish")
    headline = f"{then['headline']}, as it stood at position 4"
    assert baton.json("report --at 4") == {**then, "headline": headline, "at": 4}
    for format in ("md", "html"):
        assert "This shows the past" in baton(f"report --at 4 --format {format}").stdout
        assert "the past" not in baton(f"report --format {format}").stdout


def test_every_format_says_who_waived_forced_or_accepted_and_why(baton):
    baton.script("""
        task start ui --item a
        gate record lint --failed x
        gate waive lint --reason 'legacy code' --actor ann
        task finish --force 'out of time' --actor bob
        gate record review --status FAIL --task ui --actor dan
    """)
    finding = baton.json("audit")[0]["id"]
    baton(f"accept {finding} --reason 'seen and agreed' --actor cyd")
    expected = [
        ("waived", "ann", "legacy code"),
        ("forced", "bob", "out of time"),
        ("accepted", "cyd", "seen and agreed"),
    ]
    assert [(each["kind"], each["by"], each["reason"]) for each in baton.json("report")["exceptions"]] == expected
    markdown, page = baton("report").stdout, baton("report --format html").stdout
    for _, by, why in expected:
        assert f"By: {by}\n  - Why: {why}" in markdown
        assert f"<dd>{by}</dd> <dt>Why</dt> <dd>{why}</dd>" in page


def test_a_pass_that_the_audit_contradicts_is_not_bare_in_the_list_of_runs_or_the_trend(baton):
    baton.script("run start n --next\ngate record tests --failed a --status PASS\nrun finish")
    baton.script("run start n --next\ngate record tests --passed a\nrun finish")
    doubted, clean = baton("run list").stdout.splitlines()[1:]
    assert ("\tIn doubt: " in doubted, "\tPASS\t" in clean) == (True, True)
    assert [run["verdict"] for run in baton.json("run list")] == ["PASS", "PASS"]
    assert [cell.startswith("**in doubt**") for cell in column(baton, "Trend", "Verdict")] == [True, False]


def test_mistakes_are_named(baton):
    assert "no store yet" in baton.error("report", exits=3)
    assert list(Path().iterdir()) == []
    baton("run start r")
    assert "there is no run nope" in baton.error("report nope")
    assert "cannot be written" in baton.error("report --out .")
    assert "both ask for stdout" in baton.error("report --json --format html")


def test_the_json_is_the_status_and_the_audit_with_the_keys_that_the_docs_list(baton):
    with_every_section(baton)
    report, status = baton.json("report"), baton.json("status")
    assert {key: report[key] for key in status} == status
    assert report["findings"] == baton.json("audit --run two")
    page = (REPOSITORY / "docs/reference/reports.md").read_text()
    assert [key for key in report if f"`{key}`" not in page] == []
    for key in ("gates", "issues", "items", "notes"):
        (row,) = (line for line in page.splitlines() if line.startswith(f"| `{key}` |"))
        assert re.findall(r"`(\w+)`", row.split("|")[-2]) == list(report[key][0])


def test_an_agent_s_session_does_not_turn_the_report_away_from_the_open_run(baton):
    baton("run start release")
    ClaudeCode(baton, "s1").edit("a.py")
    assert baton.json("report")["run"] == baton.json("status")["run"] == "release"


def test_a_report_of_the_default_run_names_the_other_open_ones(baton):
    baton.script("run start one \n run start two")
    assert "Also open: one." in baton("report").stderr
    assert baton("report two").stderr == ""
