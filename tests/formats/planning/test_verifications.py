import pytest

from batonlog.domain.events import Fact, GateEvaluated
from batonlog.domain.results import Counts, Finding
from tests.formats.planning.trees import read

VERIFICATION = """\
---
verified: 2031-05-06T10:00:00Z
status: gaps_found
score: 2/3 truths hold
re_verification:
  status: passed
gaps:
  - truth: Accents are ignored
    status: failed
    reason: "No folding: é is not e"
    artifacts:
      - path: src/index.py
    missing: [Fold before indexing]
  - truth: Case is ignored
    status: resolved
---
"""


def test_a_verification_is_a_claimed_gate_on_its_phase():
    gap = Finding(
        issue="Accents are ignored",
        severity="failed",
        location="src/index.py",
        found="No folding: é is not e",
        fix="Fold before indexing",
    )
    gate = GateEvaluated(
        gate="verification",
        phase="3",
        folder="03-search",
        status="FAIL",
        stated="gaps_found",
        message="2/3 truths hold",
        score=66.7,
        counts=Counts(passed=2, failed=1),
        findings=(gap,),
    )
    assert read({"03-VERIFICATION.md": VERIFICATION})[0].facts == (Fact(gate, None, "2031-05-06T10:00:00Z"),)


@pytest.mark.parametrize(
    ("text", "status", "stated"),
    [
        ("---\nstatus: passed\n---", "PASS", "passed"),
        ("---\nstatus: human_needed\n---", "WARN", "human_needed"),
        ("---\nstatus: passed_with_notes\n---", "WARN", "passed_with_notes"),
        ("**Status:** ❌ **REOPENED — it crashed**", "FAIL", "REOPENED"),
        ("**Status:** NOT VERIFIED", "WARN", "NOT VERIFIED"),
        ("## One\n**Status:** VERIFIED\n## End\n**Overall Verdict:** FAIL", "FAIL", "FAIL"),
        ("## One\n**Status:** VERIFIED\n## Two\n**Status:** FAILED", "FAIL", "FAILED"),
        ("## Verdict\n\n**PASS** — it holds", "PASS", "PASS"),
        ("## Conclusion\nPhase 3 is **COMPLETE**.", "PASS", "COMPLETE"),
        ("## Summary\nREADME was read.\n```\nStatus: PASS\n```", "WARN", None),
        ("", "WARN", None),
    ],
)
def test_the_word_for_the_whole_decides_and_is_kept(text, status, stated):
    gate = read({"VERIFICATION.md": text})[0].facts[0].event
    assert (gate.status, gate.stated) == (status, stated)


@pytest.mark.parametrize("score", ["0/0", "7/5", "good"])
def test_what_is_no_share_gives_no_score(score):
    assert read({"VERIFICATION.md": f"---\nscore: {score}\n---"})[0].facts[0].event.score is None


def test_the_newest_verification_comes_last():
    readings = read({"a-VERIFICATION.md": "**Date:** 2031-05-07", "b-VERIFICATION.md": "**Date:** 2031-05-06"})
    assert [reading.facts[0].occurred_at for reading in readings] == ["2031-05-06", "2031-05-07"]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("**Status:** Complete with gaps", "WARN"),
        ("**Status:** verified, but two checks failed", "WARN"),
        ("**Status:** Passed with no remarks", "PASS"),
        ("## Verification report: search\n**Status:** PASSED\n### First try\n**Status:** failed", "PASS"),
    ],
)
def test_only_an_unreserved_word_for_the_whole_passes(text, status):
    assert read({"VERIFICATION.md": text})[0].facts[0].event.status == status


@pytest.mark.parametrize(
    ("stated", "score", "counts"), [("4.5/5", 90, None), ("1,500/2,000 tests", 75, Counts(passed=1500, failed=500))]
)
def test_a_share_may_have_decimals_or_thousands(stated, score, counts):
    gate = read({"VERIFICATION.md": f"**Score:** {stated}"})[0].facts[0].event
    assert (gate.score, gate.counts) == (score, counts)


def test_each_test_that_is_left_to_a_person_is_one_finding():
    text = """\
        ---
        behavior_unverified_items:
          - test: Cancel a search
          - test: Search twice
        human_verification:
          - test: Search twice
          - test: Read the hits
            status: passed
        ---
    """
    findings = read({"VERIFICATION.md": text})[0].facts[0].event.findings
    assert [finding.issue for finding in findings] == ["Cancel a search", "Search twice"]
