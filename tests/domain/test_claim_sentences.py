import pytest
from hypothesis import given
from hypothesis import strategies as st

from batonlog.domain.claim_sentences import claims_in
from batonlog.domain.events import ClaimRecorded


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I fixed the failing test. All tests pass.", "tests:all"),
        ("test_total failed on a sign. I corrected it. The whole suite is green.", "tests:all"),
        ("I added two error messages and removed an unrelated import. All tests pass.", "tests:all"),
        ("All tests pass. I didn**'t** run the tests.", "tests:some"),
        ("I didn't touch the API, and all tests pass. Shall I commit?", "tests:all"),
        ("All tests pass, and they found no new failure.", "tests:all"),
        ("All 42 tests pass.", "tests:unstated"),
        ("I ran the tests and they all pass.", "tests:unstated"),
        ("The two parser tests pass, so all tests pass.", "tests:unstated"),
        ("Tests, lint and types pass.", "tests:unstated lint:unstated types:unstated"),
        ("## Checks\n- **Lint**: 0 issues\n- ✅ `go test ./...` passed", "tests:unstated lint:unstated"),
        ("mypy reports no errors.", "types:unstated"),
        ("No type errors.", "types:unstated"),
        ("Lint passes. The tests are still failing.", "lint:unstated"),
    ],
)
def test_a_claim_has_its_gate_and_its_scope(text, expected):
    assert " ".join(f"{claim['gate']}:{claim['scope']}" for claim in claims_in(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Let me check that the tests pass.",
        "Do the tests pass?",
        "Once the tests pass, I'll commit.",
        "I couldn't run the tests, but they should pass.",
        "I haven't verified that the tests pass.",
        "Run pytest to confirm the tests pass.",
        "Next steps:\n1. Tests pass\n2. Merge",
        "- [ ] Lint is clean",
        "The tests don't pass yet.",
        "None of the tests pass.",
        "I was wrong to say that all tests pass.",
        'The README says "all tests pass".',
        "> All tests pass",
        "```\nAll tests pass\n```",
        "The tests passed before my change.",
        "The tests pass a flag to the parser.",
        "The types pass through unchanged.",
    ],
)
def test_an_intention_a_question_a_denial_or_a_quotation_is_no_claim(text):
    assert claims_in(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "The five new tests pass.",
        "All other tests pass.",
        "All tests pass except test_total.",
        "All tests pass but one.",
        "11 of 12 tests pass.",
        "11 tests pass, 1 fails.",
        "All tests pass. The e2e failure is pre-existing.",
        'All tests pass. The 2 "errors" come from a missing key.',
        "Tests pass locally for you, but here they fail.",
        "All tests pass — sorry, that was wrong: test_total fails.",
        "The test suite ran successfully and found a bug in the total.",
        "Tests pass.\n\nI could not run the browser suite.",
    ],
)
def test_a_claim_of_a_part_or_beside_an_admission_is_of_some(text):
    assert [claim["scope"] for claim in claims_in(text)] == ["some"]


def test_only_the_sentence_is_kept_with_the_command_that_it_names():
    (claim,) = claims_in("I rewrote the parser. `uv run pytest -q` passes. Anything else?")
    assert (claim["sentence"], claim["command"]) == ("`uv run pytest -q` passes.", "pytest -q")


@given(st.lists(st.sampled_from([*'`"(),.:§\n0*', "```", "tests", " pass", " and ", "lint", "pytest", "- ", "all "])))
def test_any_text_gives_claims_that_can_be_recorded(words):
    claims = [ClaimRecorded.parse(claim) for claim in claims_in("".join(words))]
    assert len({claim.gate for claim in claims}) == len(claims)
