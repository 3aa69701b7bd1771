import csv

import pytest

from batonlog.domain import limits
from batonlog.domain.errors import BadInput
from batonlog.domain.results import Check, Counts
from batonlog.formats.reports import read_report
from tests.shared import CORPUS, needs_shared

PASSING = '<testcase name="adds"/>'


def suite(cases, attributes=""):
    return f'<testsuite name="cart" {attributes}>\n{cases}\n</testsuite>'


def failing(text="", name="pays"):
    return f'<testcase name="{name}"><failure>{text}</failure></testcase>'


def test_cases_are_counted_at_any_depth_whatever_is_declared(read):
    inner = suite('<testcase classname="Cart" name="pays"><error message="boom">at line 3</error></testcase>')
    skipped = '<testcase classname="Cart" name="Cart ships"><skipped message="later"/></testcase>'
    report = read("<ci:build>" + suite(PASSING + inner + skipped, 'tests="9" failures="0"') + "</ci:build>")
    assert report.checks == (
        Check(name="adds", outcome="passed"),
        Check(name="Cart.pays", outcome="failed", message="boom\nat line 3"),
        Check(name="Cart ships", outcome="skipped", message="later"),
    )
    assert (report.counts, report.problem) == (Counts(passed=1, failed=1, skipped=1), None)


@pytest.mark.parametrize(
    ("case", "outcome"),
    [
        ("<testcase><failure/><skipped/></testcase>", "failed"),
        ("<testcase><skipped/><failure/><error/></testcase>", "failed"),
        ("<testcase><failure/><rerunFailure/></testcase>", "failed"),
        ('<testcase status="FAILED"/>', "failed"),
        ('<testcase status="notrun"/>', "skipped"),
        ('<testcase status="notrun"><skipped message="SKIP_RETURN_CODE=77"/></testcase>', "skipped"),
        ('<testcase status="notrun"><skipped message="Unable to find executable"/></testcase>', "failed"),
        ('<testcase status="notrun"><skipped message="Failed to change working directory"/></testcase>', "failed"),
        ('<testcase name="a" classname="B" status="notrun"><skipped message="later"/></testcase>', "skipped"),
        ('<testcase failure="x"><skipped type="todo"/><failure type="testCodeFailure"/></testcase>', "skipped"),
        ('<testcase status="run" result="skipped"/>', "skipped"),
        ("<testcase><system-out><![CDATA[<failure/>]]></system-out></testcase>", "passed"),
    ],
)
def test_a_case_has_one_outcome(read, case, outcome):
    assert read(case).counts == Counts(**{outcome: 1})


@pytest.mark.parametrize(("tag", "declared"), [("flakyFailure", 'failures="1"'), ("flakyError", 'errors="1"')])
def test_a_case_that_passed_on_a_rerun_warns_once(read, tag, declared):
    report = read(suite(f'<testcase name="pays"><{tag}><stackTrace>slow</stackTrace></{tag}></testcase>', declared))
    assert (report.counts, report.warned) == (Counts(passed=1), True)
    assert [finding.issue for finding in report.findings] == ["pays failed, and passed when it was run again"]


def test_a_warning_on_a_case_warns(read):
    report = read(suite('<testcase name="pays"><warning>deprecated call</warning></testcase>'))
    assert (report.ceiling, [finding.issue for finding in report.findings]) == ("WARN", ["pays: deprecated call"])


def test_an_interrupted_pytest_run_does_not_pass(read):
    report = read(suite(PASSING + '<testcase time="0.000"/>', 'tests="1"'))
    assert (report.counts, report.problem) == (Counts(passed=1), "it has a test that never finished")


@pytest.mark.parametrize("broken", [suite('<error message="no fixture"/>', 'errors="1"'), suite("", 'errors="1"')])
def test_a_suite_that_broke_outside_its_cases_fails(read, broken):
    report = read(f'<testsuites errors="1">{suite(PASSING)}{broken}</testsuites>')
    assert [(check.name, check.outcome) for check in report.checks] == [("adds", "passed"), ("cart", "failed")]


def test_a_declared_failure_that_no_case_shows_warns(read):
    report = read(suite(PASSING, 'failures="2"'))
    assert (report.counts, report.warned) == (Counts(passed=1), True)


@pytest.mark.parametrize(("failures", "problem"), [(0, None), (1, "it counts 1 failure that no case shows")])
def test_a_failure_that_node_only_counts_is_a_problem(read, failures, problem):
    totals = f"<!-- pass 1 --><!-- fail {failures} --><!-- cancelled 0 -->"
    assert read(f"<testsuites>{suite(PASSING)}{totals}</testsuites>").problem == problem


def test_nothing_run_is_a_problem(read):
    assert read(suite("", 'tests="4"')).problem == "it has no tests"
    assert read(suite("<testcase><skipped/></testcase>")).problem == "every test was skipped"


def test_the_duration_is_the_outermost_stated_time(read):
    cases = "".join(f'<testcase name="a" time="{time}"/>' for time in ("0.25", "0.5", "NaN"))
    assert read(suite(cases)).duration_ms == 750
    assert read(suite(cases, 'time="1,200.5"')).duration_ms == 1_200_500
    assert read(suite(PASSING)).duration_ms is None


@pytest.mark.parametrize(
    ("time", "milliseconds"),
    [("1.325,750", 1_326_250), ("1\u202f325,750", 1_326_250), ("0,250", 750), ("12,5", 13_000), ("1,325", None)],
)
def test_a_time_with_a_decimal_comma_is_right_or_unknown(read, time, milliseconds):
    assert read(suite(f'<testcase name="a" time="{time}"/><testcase name="b" time="0,5"/>')).duration_ms == milliseconds


@pytest.mark.parametrize("escape", ["\x1b", "&#x1B;", "&#27;", "#x1B", "&amp;#27;", "&amp;amp#27;"])
def test_terminal_codes_are_dropped(read, escape):
    report = read(suite(failing(f"{escape}[31mred{escape}[0m\0&#x9b;&#xD83D;")))
    assert report.checks == (Check(name="pays", outcome="failed", message="red␀\ufffd\ufffd"),)


@pytest.mark.parametrize("offset", range(7))
def test_a_reference_or_character_may_span_two_chunks(read, offset):
    start = "<testsuite><!--é"
    opening = '--><testcase name="'
    padding = " " * (limits.MIB - len(start.encode()) - len(opening) - offset)
    assert read(f'{start}{padding}{opening}é&#x1B;"/></testsuite>').checks[0].name == "é␛"


@pytest.mark.parametrize(
    ("declared", "saved"),
    [
        *(("UTF-8", saved) for saved in ("utf-16", "utf-16-be", "utf-32", "utf-8-sig", "cp1252")),
        *((declared, "utf-8") for declared in ("UTF-16", "ISO-8859-1", "rot13")),
        ("cp850", "cp850"),
        ("US-ASCII", "cp1252"),
    ],
)
def test_the_encoding_is_that_of_the_bytes(read, declared, saved):
    text = f'\n<?xml version="1.0" encoding="{declared}"?>' + suite(failing(name="café"))
    assert read(text.encode(saved)).checks == (Check(name="café", outcome="failed"),)


@pytest.mark.parametrize("colour", ["\x1b[31mred", "<![CDATA[\x1b[31mred]]>"])
def test_a_declared_code_page_is_read_without_a_notice(read, colour):
    text = '<?xml version="1.0" encoding="windows-1251"?>' + suite(failing(colour + " output" * 20, name="корзина"))
    report = read(text.encode("cp1251"))
    assert report.checks == (Check(name="корзина", outcome="failed", message="red" + " output" * 20),)
    assert report.notices == ()


def test_a_multibyte_code_page_is_refused(read):
    text = '<?xml version="1.0" encoding="Shift_JIS"?>' + suite(failing(name="買い物"))
    with pytest.raises(BadInput, match="report:1: declares an encoding that cannot be read"):
        read(text.encode("shift_jis"))


def test_an_outside_dtd_is_not_read(read, tmp_path):
    (tmp_path / "junit.dtd").write_text("not a DTD")
    assert read(f'<!DOCTYPE testsuite SYSTEM "{tmp_path}/junit.dtd">{suite(PASSING)}').counts == Counts(passed=1)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('<!DOCTYPE a [\n<!ENTITY b "c">]>' + suite(PASSING), "report:2: declares an XML entity"),
        (suite(PASSING)[:-3], "report:3: is cut short"),
        (suite("<testsuite>" * 64), "report:2: is nested deeper than the limit of 64"),
        (suite(PASSING + "\0" * 4096), "report:2: holds a block of NUL"),
        (suite(PASSING) + suite(failing()), "report:3: .*junk after"),
        ("<checkstyle><error/></checkstyle>", "report:1: is XML but not JUnit"),
    ],
    ids=["entity", "cut", "deep", "hole", "two roots", "other XML"],
)
def test_what_cannot_be_read_is_refused_with_its_line(read, text, error):
    with pytest.raises(BadInput, match=error):
        read(text)


@needs_shared
def test_real_reports_give_the_expected_counts():
    rows = list(csv.DictReader((CORPUS / "expected/junit.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows
    for row in rows:
        report = read_report(CORPUS / row["file"], place=row["file"])
        cases, failed, skipped = (int(row[column]) for column in ("cases", "failed", "skipped"))
        assert report.counts == Counts(passed=cases - failed - skipped, failed=failed, skipped=skipped), row
        assert (len(report.checks), report.problem is None) == (cases, cases > 0), row
