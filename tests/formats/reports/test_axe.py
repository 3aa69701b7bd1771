import pytest

from batonlog.domain import limits
from batonlog.domain.errors import BadInput
from batonlog.domain.results import Check, Counts, Finding
from batonlog.formats.reports import read_report
from tests.shared import CORPUS, needs_shared

RULE = {"id": "image-alt", "impact": "critical", "help": "Describe each image"}
ELEMENT = {"target": ["#logo"], "html": "<img>"}
VIOLATION = RULE | {"nodes": [ELEMENT | {"any": []}]}
RAW = RULE | {"result": "failed", "violations": [{"node": {"selector": ["#logo"], "source": "<img>"}}]}


def page(**groups):
    return {"violations": [], "incomplete": [], "passes": [], "inapplicable": []} | groups


@pytest.mark.parametrize(
    "document",
    [
        page(violations=[VIOLATION], passes=[RULE]),
        [page(violations=[VIOLATION])],
        [RAW],
        {"raw": [RAW], "env": {}},
        [VIOLATION],
    ],
    ids=["object", "list", "raw", "rawEnv", "violations alone"],
)
def test_every_shape_gives_the_same_violation(read, document):
    report = read(document)
    details = RULE | {"nodes": [ELEMENT]}
    assert report.checks == (Check(name="image-alt", outcome="failed", message="Describe each image (1 element)"),)
    assert report.findings == (
        Finding(issue="Describe each image", severity="critical", rule="image-alt", location="#logo", details=details),
    )


def test_a_page_that_could_not_be_loaded_is_no_pass(read):
    assert "axe failed to run (refused)" in read({"violations": [], "error": "refused"}).problem


def test_several_pages_are_told_apart(read):
    report = read([page(url="/a", passes=[RULE]), page(url="/b", violations=[VIOLATION])])
    assert [check.name for check in report.checks] == ["image-alt at /a", "image-alt at /b"]
    assert report.findings[0].location == "/b #logo"


def test_an_undecided_rule_warns_and_is_no_violation(read):
    report = read(page(incomplete=[VIOLATION], passes=[{"id": "label"}]))
    assert (report.counts, report.warned, report.findings) == (Counts(passed=1, skipped=1), True, ())


@pytest.mark.parametrize("raw", [False, True])
def test_a_rule_that_crashed_is_a_problem(read, raw):
    crashed = RULE | {"error": {"message": "out of range"}}
    document = [crashed | {"result": "cantTell", "violations": []}] if raw else page(incomplete=[crashed])
    assert read(document).problem == "axe failed to run the rule image-alt"


@pytest.mark.parametrize("document", [[page(violations=[VIOLATION], passes=[{"id": "label"}])] * 2, [RAW], [VIOLATION]])
def test_a_report_whose_lists_are_packed_reads_the_same(read, monkeypatch, document):
    whole = read(document)
    monkeypatch.setattr(limits, "MIB", 16)
    assert read(document) == whole


def test_no_violation_passes_only_if_axe_ran(read):
    assert read({"violations": []}).counts == read(page(inapplicable=[RULE])).counts == Counts(passed=1)
    assert read(page()).problem == "axe ran no rules"
    assert read([]).problem == "it has no results"
    with pytest.raises(BadInput, match="violations must be a list"):
        read([page(passes=[RULE]), {"error": "the page did not load"}])


def test_a_violation_is_trimmed_to_what_can_be_stored(read):
    details = read([RULE | {"nodes": [{"html": "\ud83d" + "x" * 5000}] * 30}]).findings[0].details
    assert (details["nodes"], details["nodes_omitted"]) == ([{"html": "?" + "x" * 998 + "…"}] * 25, 5)


@needs_shared
def test_every_reporter_gives_the_same_counts_for_a_real_page():
    paths = (CORPUS / "axe").rglob("*.json")
    found = {(path.name.split("-")[0], read_report(path, place=path.name).counts) for path in paths}
    assert found == {("basic", Counts(failed=1)), ("w3citylights", Counts(passed=24, failed=1))}
