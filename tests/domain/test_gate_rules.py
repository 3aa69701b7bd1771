import pytest

from batonlog.domain.errors import BadInput
from batonlog.domain.state import gate_score, gate_status
from tests.domain.scenario import batch, finish, gate, given, start, waive

THREE_GATES = start(gates=["lint", "tests", "docs"])
COMPLIANCE = start(profile="compliance")


@pytest.mark.parametrize(
    ("report", "status"),
    [
        ({"score": 95}, "PASS"),
        ({"score": 94.95}, "PASS"),
        ({"score": 94.94}, "WARN"),
        ({"score": 84.95}, "WARN"),
        ({"score": 0}, "FAIL"),
        ({"passed": ["a"]}, "PASS"),
        ({"passed": ["a"], "score": 50}, "FAIL"),
        ({"failed": ["a"], "score": 100}, "FAIL"),
        ({"failed": ["a"], "status": "PASS"}, "PASS"),
        ({"counts": {"skipped": 3}}, "SKIPPED"),
    ],
)
def test_status_then_failed_checks_then_score_then_passed_checks(report, status):
    assert given(start()).when(gate("g", **report)).events[0].status == status


def test_a_gate_with_nothing_to_go_on_is_not_recorded():
    given(start()).refuses(gate("g"), "nothing says how g came out", BadInput)


def test_a_failure_skips_and_refuses_the_later_gates():
    scenario = given(THREE_GATES).when(gate("lint", "FAIL"))
    scenario.then("gate lint FAIL, claimed", "gate tests SKIPPED after lint", "gate docs SKIPPED after lint")
    scenario.refuses(gate("docs", "PASS"), "lint halted t")


@pytest.mark.parametrize("remedy", [gate("lint", "PASS"), waive("lint")])
def test_passing_or_waiving_opens_the_skipped_gates(remedy):
    assert given(THREE_GATES, gate("lint", "FAIL"), remedy).task.gates_pending == ["tests", "docs"]


def test_without_fail_fast_nothing_is_skipped():
    given(THREE_GATES, settings={"fail_fast_enabled": False}).when(gate("lint", "FAIL")).then("gate lint FAIL, claimed")


def test_fail_fast_lets_the_task_finish_with_items_open():
    given(start(items=["a"], gates=["lint"]), gate("lint", "FAIL")).when(finish()).then("completed, FAIL")


def test_an_items_gate_halts_that_item_alone():
    scenario = given(start(items=["a", "b"], gates=["lint", "tests"]), gate("lint", "FAIL", item="a"))
    scenario.refuses(gate("tests", "PASS", item="a"), "lint halted a").refuses(finish(), "item b is open")
    scenario.when(gate("tests", "PASS", item="b")).then("gate tests for b PASS, claimed")


def test_over_items_a_gate_has_the_worst_status_and_the_mean_score():
    lint = given(start(), gate("lint", score=100, item="a"), gate("lint", score=86.5, item="b")).task.gates["lint"]
    assert (gate_status(lint), gate_score(lint)) == ("WARN", 93.3)


def test_scores_in_a_batch_halt_nothing():
    given(THREE_GATES, batch(a=0)).when(gate("docs", "PASS")).then("gate docs PASS, claimed")


@pytest.mark.parametrize("commands", [[gate("lint", "FAIL"), waive("lint")], [gate("lint", "SKIPPED")]])
def test_a_waived_or_skipped_gate_makes_the_verdict_warn(commands):
    given(start(), gate("tests", "PASS"), *commands).when(finish()).then("completed, WARN")


def test_only_a_known_gate_that_did_not_pass_can_be_waived():
    given(start(), gate("lint", "PASS")).refuses(waive("lint"), "nothing to waive").refuses(waive("lnt"), "no gate lnt")


def test_accessibility_is_all_or_nothing():
    given(COMPLIANCE).when(gate("accessibility", passed=["axe"])).then(
        "gate accessibility PASS, score 100, 1 passed, claimed"
    )
    given(COMPLIANCE).when(gate("accessibility", passed=["axe"], failed=["alt"])).then(
        "gate accessibility FAIL, score 0, 1 passed, 1 failed, claimed",
        "gate responsive SKIPPED after accessibility",
        "gate visual SKIPPED after accessibility",
    )


def test_a_failed_breakpoint_warns_and_halts_under_the_warn_threshold():
    two_of_three = gate("responsive", passed=["375px", "768px"], failed=["1440px"])
    warned = "gate responsive WARN, score 67, 2 passed, 1 failed, claimed"
    given(COMPLIANCE).when(two_of_three).then(warned, "gate visual SKIPPED after responsive")
    given(COMPLIANCE, settings={"warn_score_threshold": 60}).when(two_of_three).then(warned)


@pytest.mark.parametrize(
    ("loop", "outcome"),
    [
        ({"matches": [93, 96]}, "PASS, score 96"),
        ({"matches": [85, 90]}, "WARN, score 90, stalled"),
        ({"matches": [80, 90]}, "WARN, score 90"),
        ({"matches": [50, 70, 75]}, "FAIL, score 75, stalled"),
        ({"matches": [99], "aborted": True}, "WARN, score 99, aborted"),
    ],
)
def test_the_visual_loop_tests_for_a_pass_before_a_stall(loop, outcome):
    given(COMPLIANCE).when(gate("visual", **loop)).then(f"gate visual {outcome}, claimed")


def test_the_visual_loop_has_a_limit():
    given(COMPLIANCE).refuses(gate("visual", matches=[10, 30, 50, 70]), "max_visual_iterations")


def test_aborting_a_visual_loop_keeps_its_last_match():
    scenario = given(COMPLIANCE, gate("visual", matches=[50, 70])).when(gate("visual", aborted=True))
    scenario.then("gate visual FAIL, score 70, aborted, claimed")


def test_the_hint_for_a_halted_item_names_the_item():
    given(THREE_GATES, gate("lint", "FAIL", item="a")).refuses(gate("tests", "PASS", item="a"), "waive lint --item a")
