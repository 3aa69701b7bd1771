import pytest

from batonlog.domain.errors import BadInput
from batonlog.domain.results import Check, Counts, Finding
from batonlog.formats.reports import read_report
from tests.shared import CORPUS, needs_shared

STRICT = {"id": "E1", "defaultConfiguration": {"level": "error"}, "messageStrings": {"m": {"text": "{{{0}}} unused"}}}
TOOL = {"driver": {"name": "lint", "rules": [{"id": "W1"}, STRICT]}, "extensions": [{"rules": [STRICT | {"id": "X"}]}]}


def log(*results, **run):
    return {"version": "2.1.0", "runs": [{"tool": TOOL, "results": list(results), **run}]}


def verdict(report):
    return "FAIL" if report.counts.failed or report.problem else "WARN" if report.warned else "PASS"


def test_a_clean_run_is_one_passed_check(read):
    report = read(log())
    assert (report.files[0].format, report.checks) == ("sarif", (Check(name="lint", outcome="passed"),))


def test_a_word_outside_the_standard_loses_no_finding(read):
    report = read(log({"ruleId": "A", "level": "error"}, {"ruleId": "B", "level": "notice"}))
    assert [(finding.rule, finding.severity) for finding in report.findings] == [("A", "error"), ("B", "note")]


def test_an_error_is_a_failed_check_and_a_finding(read):
    place = {"physicalLocation": {"artifactLocation": {"uri": "my%20app.py"}, "region": {"startLine": 4}}}
    report = read(log({"ruleIndex": 1, "message": {"id": "m", "arguments": ["x"]}, "locations": [place]}))
    assert report.checks == (Check(name="E1 at my app.py:4", outcome="failed", message="{x} unused"),)
    assert report.findings == (Finding(issue="{x} unused", severity="error", rule="E1", location="my app.py:4"),)


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({}, "WARN"),
        ({"ruleId": "W1"}, "WARN"),
        ({"ruleId": "E1"}, "FAIL"),
        ({"ruleId": "E1/part", "ruleIndex": -1}, "FAIL"),
        ({"rule": {"index": 0, "toolComponent": {"index": 0}}}, "FAIL"),
        ({"ruleId": "X"}, "FAIL"),
        ({"ruleId": "X", "ruleIndex": 0}, "FAIL"),
        ({"ruleId": "E1", "level": "note"}, "PASS"),
        ({"ruleId": "E1", "level": "notice"}, "PASS"),
        ({"ruleId": "E1", "level": "Warning"}, "WARN"),
        ({"ruleId": "W1", "level": "fatal"}, "FAIL"),
        ({"ruleId": "W1", "level": ""}, "FAIL"),
        ({"ruleId": "E1", "kind": "violation"}, "FAIL"),
        ({"ruleId": "E1", "kind": "violation", "level": "none"}, "WARN"),
        ({"ruleId": "E1", "kind": "pass"}, "PASS"),
        ({"ruleId": "E1", "kind": "informational"}, "PASS"),
        ({"ruleId": "E1", "kind": "notApplicable"}, "PASS"),
        ({"ruleId": "E1", "kind": "review"}, "WARN"),
        ({"ruleId": "E1", "baselineState": "absent"}, "PASS"),
        ({"ruleId": "E1", "baselineState": "unchanged"}, "FAIL"),
        ({"ruleId": "E1", "suppressions": [{"kind": "inSource"}]}, "PASS"),
        ({"ruleId": "E1", "suppressions": [{"status": "rejected"}, {"status": "underReview"}]}, "FAIL"),
        ({"ruleId": "E1", "suppressions": [{"status": "accepted"}, {"status": "rejected"}]}, "FAIL"),
        ({"ruleId": "E1", "suppressions": []}, "FAIL"),
    ],
    ids=str,
)
def test_a_result_is_judged_by_kind_level_and_rule(read, result, expected):
    assert verdict(read(log(result))) == expected


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"ruleId": "R1"}, "WARN"),
        ({"rule": {"id": "R1", "toolComponent": {"index": 1}}}, "FAIL"),
        ({"rule": {"index": 0, "toolComponent": {"index": 1, "name": "pack"}}}, "FAIL"),
        ({"ruleId": "R10", "ruleIndex": 0}, "FAIL"),
    ],
    ids=str,
)
def test_rules_and_extensions_with_like_names_are_kept_apart(read, result, expected):
    packs = [
        {"name": "pack", "rules": rules} for rules in ([{"id": "R1"}], [STRICT | {"id": "R1"}, STRICT | {"id": "R10"}])
    ]
    tool = {"driver": {"name": "lint", "rules": [{"id": "R1"}]}, "extensions": packs}
    assert verdict(read(log(result, tool=tool))) == expected


@pytest.mark.parametrize(("descriptor", "rule"), [({"index": 0}, "W1"), ({"id": "undescribed"}, "undescribed")])
def test_an_invocation_overrides_the_level_of_a_rule_or_a_notification(read, descriptor, rule):
    override = {"descriptor": descriptor, "configuration": {"level": "error"}}
    invocations = [{"ruleConfigurationOverrides": [override]}]
    assert verdict(read(log({"ruleId": rule}, invocations=invocations))) == "FAIL"
    assert verdict(read(log({"ruleId": "other"}, invocations=invocations))) == "WARN"
    notified = {"toolExecutionNotifications": [{"descriptor": descriptor}]}
    tool = {"driver": {"notifications": [{"id": "N"}]}}
    assert verdict(read(log(tool=tool, invocations=[notified]))) == "PASS"
    notified["notificationConfigurationOverrides"] = [override]
    assert verdict(read(log(tool=tool, invocations=[notified]))) == "FAIL"


def test_a_file_in_the_project_has_the_same_name_on_every_machine(read, tmp_path):
    root = tmp_path / "my app"
    uris = [(root / "src/a.py").as_uri(), "file:///elsewhere/b.py"]
    results = [{"locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}}}]} for uri in uris]
    assert [finding.location for finding in read(log(*results), root=root).findings] == ["src/a.py", uris[1]]


@pytest.mark.parametrize(
    ("document", "problem"),
    [
        ({"runs": None}, "it has no runs"),
        (log(results=None), "lint gave no list of results"),
        (log(invocations=[{"executionSuccessful": False}]), "lint failed to run"),
        (
            log(invocations=[{"toolExecutionNotifications": [{"level": "error", "message": {"text": "no disk"}}]}]),
            "lint failed to run (no disk)",
        ),
        (log(externalPropertyFileReferences={"results": [{}]}), "lint keeps its results in other files"),
    ],
)
def test_a_tool_that_did_not_finish_is_a_problem(read, document, problem):
    report = read(document)
    assert (report.problem, report.counts) == (problem, Counts())


@pytest.mark.parametrize(
    ("document", "error"),
    [
        (log({"level": 2}), r"runs\[0\].results\[0\].level must be a string"),
        (log(results={}), "results must be a list"),
        (log() | {"version": "1.0.0"}, "version must be 2.1.0"),
    ],
)
def test_a_verdict_is_never_guessed(read, document, error):
    with pytest.raises(BadInput, match=error):
        read(document)


@needs_shared
def test_of_the_real_logs_only_the_clean_ones_pass():
    reports = {path.stem: read_report(path, place=path.name) for path in (CORPUS / "sarif").rglob("*.sarif")}
    assert {name for name, report in reports.items() if verdict(report) == "PASS"} == {
        "One run empty results",
        "automation-details",
    }
    assert sum(report.problem is not None for report in reports.values()) == 6
    assert verdict(reports["DefaultRuleConfiguration"]) == "FAIL"
