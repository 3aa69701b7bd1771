import hashlib
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from batonlog.domain import limits
from batonlog.domain.errors import BadInput
from batonlog.domain.results import Counts, ReportFile
from batonlog.formats.reports import combine, read_report, reported
from tests.formats.reports.test_axe import RAW, VIOLATION, page
from tests.formats.reports.test_junit import PASSING, failing, suite
from tests.formats.reports.test_sarif import log

TREES = [
    log(
        {"kind": "pass", "locations": [{"physicalLocation": {"artifactLocation": {"uri": "a"}}}], "suppressions": []},
        {"ruleId": "E1", "ruleIndex": 1, "message": {"id": "m", "arguments": ["x"]}},
        invocations=[{"executionSuccessful": True, "startTimeUtc": "2024-01-01T00:00:00Z"}],
    ),
    page(passes=[{"id": "label"}], violations=[VIOLATION]),
    [RAW],
]
XML = '<?xml version="1.0" encoding="UTF-8"?>' + suite(PASSING + failing("a &amp; b"), 'time="1.5" errors="0"')
FAILING = [XML.encode(), XML.encode("utf-16"), *(json.dumps(tree).encode() for tree in TREES)]
reusing_the_file = settings(suppress_health_check=list(HealthCheck))


def test_the_file_is_named_and_hashed(read):
    digest = hashlib.sha256(XML.encode()).hexdigest()
    assert read(XML, "out/junit.xml").files == (ReportFile(path="out/junit.xml", format="junit", sha256=digest),)


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("\ufeff \n", "report:1: is empty"),
        ("3 passed", "report:1: is not a report"),
        ('{"passed": 3}', "report:1: is not a report"),
        ('{"runs":\n[', "report:2: is cut short"),
        ('{"violations": [{}], "violations": []}', "two values"),
        ('{"runs":\n' + "[" * 64 + "]" * 64 + "}", "report:2: is nested deeper"),
        ("\n" + "[" * 100_000, "report:2: is nested deeper"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_report_is_refused(read, content, error):
    with pytest.raises(BadInput, match=error):
        read(content)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text", [suite(failing(name="café")), json.dumps(log({"ruleId": "café", "level": "error"}), ensure_ascii=False)]
)
def test_a_report_that_is_not_unicode_is_read_with_a_notice(read, text, encoding):
    found = combine([read(text.encode(encoding))])
    assert [(check.name, check.outcome) for check in found.checks] == [("café", "failed")]
    notice = "report: is not valid Unicode, so it was read as Windows-1252"
    assert found.notices == ((notice,) if encoding == "cp1252" else ())


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    path = tmp_path / "big.xml"
    with pytest.raises(BadInput, match="big: cannot be read"):
        read_report(path, place="big")
    with path.open("wb") as stream:
        stream.truncate(limits.REPORT_BYTES + 1)
    with pytest.raises(BadInput, match="limit of 256 MiB"):
        read_report(path, place="big")


def test_reports_add_up_and_keep_their_problems(read):
    skipped = read(suite("<testcase><skipped/></testcase>"), "skipped.xml")
    both = combine([read(XML, "a.xml"), skipped, read(log({}), "b.sarif")])
    assert [file.path for file in both.files] == ["a.xml", "skipped.xml", "b.sarif"]
    assert (both.counts, both.duration_ms) == (Counts(passed=2, failed=1, skipped=1), 1500)
    assert (len(both.checks), len(both.findings), both.warned, both.problem) == (4, 1, False, None)
    assert combine([read(log({}))]).warned
    assert combine([]).problem == "there is no report"


@pytest.mark.parametrize(
    ("beside", "if_skipped", "if_empty"),
    [([], "SKIPPED", "FAIL"), ([log()], "SKIPPED", "FAIL"), ([PASSING], None, "WARN")],
    ids=["alone", "a linter's", "tests that ran"],
)
def test_only_tests_that_ran_excuse_a_file_in_which_none_did(read, beside, if_skipped, if_empty):
    others = [read(content) for content in beside]
    assert combine([*others, read(suite("<testcase><skipped/></testcase>"))]).ceiling == if_skipped
    assert combine([*others, read(suite(""))]).ceiling == if_empty


def test_checks_that_outgrow_an_event_keep_every_failure_and_the_counts(read, monkeypatch):
    monkeypatch.setattr(reported, "_CHECKS_BYTES", 20_000)
    monkeypatch.setattr(reported, "_MESSAGES_ALWAYS_KEPT", 1)
    cases = "".join(PASSING * 5 + failing("word " * 900, name=f"case {number}") for number in range(100))
    both = combine([read(suite(cases)), read(suite(cases))])
    assert both.counts == Counts(passed=1000, failed=200)
    assert [check.name for check in both.checks] == [f"case {number}" for number in range(100)] * 2
    assert both.warnings == (
        "the results outgrow one event, so the log leaves out 1,000 checks; the counts are complete",
    )
    assert both.checks[0].message.startswith("word word")
    assert sum(len(check.model_dump_json()) for check in both.checks) <= 20_000


def test_findings_that_are_left_out_are_counted(read, monkeypatch):
    monkeypatch.setattr(reported, "_FINDINGS_BYTES", 1)
    both = combine([read(log({}, {}, {})), read(log({}))])
    assert len(both.findings) == 1
    assert both.warnings == (
        "the results outgrow one event, so the log leaves out 3 findings; the counts are complete",
    )


def test_a_message_is_never_cut_inside_a_secret():
    assert reported.plain("the login was refused for db://app:" + "hunter2@host", 42) == "the login was refused for…"


@pytest.mark.parametrize("data", FAILING, ids=["junit", "utf-16", "sarif", "axe", "raw axe"])
def test_a_failing_report_cut_anywhere_is_refused(read, data):
    assert read(data).counts.failed == 1
    for length in range(len(data)):
        with pytest.raises(BadInput):
            read(data[:length])


def read_or_refuse(read, content):
    try:
        found = combine([read(content)])
    except BadInput as error:
        return error.place.startswith("report")
    stored = "".join(part.model_dump_json() for part in (*found.checks, *found.findings))
    return "\\u001b" not in stored and bool(found.problem or found.counts.passed or found.counts.failed)


@reusing_the_file
@given(st.sampled_from(FAILING), st.integers(0, 600), st.integers(0, 12), st.binary(max_size=4))
def test_mangled_bytes_give_a_result_or_bad_input(read, data, at, lost, added):
    assert read_or_refuse(read, data[:at] + added + data[at + lost :])


def with_one_value_replaced(tree, value):
    yield value
    if isinstance(tree, dict):
        for key, member in tree.items():
            yield from (tree | {key: changed} for changed in with_one_value_replaced(member, value))
    elif isinstance(tree, list):
        for at, member in enumerate(tree):
            yield from ([*tree[:at], changed, *tree[at + 1 :]] for changed in with_one_value_replaced(member, value))


@pytest.mark.parametrize(
    "value", [None, True, -1, 2**70, float("nan"), "", "\x1b\ud800", [], [[1]], {"a": {}}], ids=ascii
)
def test_any_value_of_the_wrong_type_gives_a_result_or_bad_input(read, value):
    for tree in TREES:
        for changed in with_one_value_replaced(tree, value):
            assert read_or_refuse(read, json.dumps(changed)), changed
