import json
from pathlib import Path

import pytest

from tests.checkpoint_files import COMPLIANCE, read, write
from tests.formats.checkpoint_samples import FINISHED, IN_PROGRESS, STAGE, STAGE_PATH, WHEN, original_examples
from tests.shared import needs_shared

START = "task start check --profile compliance --item Menu --item Tabs --set file_key=shop"
REPORT = Path("docs/figma-reports/shop-final.md")
SCORES = {f"{part}_score": 100 for part in ("structure", "token", "asset", "a11y", "responsive", "visual")}


def batch(baton, *items):
    baton("batch --results -", stdin=json.dumps(items))


def test_work_in_progress_says_where_to_resume(baton):
    baton("task start check --profile compliance --set checkpoint_batch_size=2", *(f"--item={n}" for n in "abcde"))
    batch(baton, {"name": "a", "token_score": 96}, {"name": "b", "overall_score": 88})
    baton("gate record accessibility --passed axe")
    when = baton.json("log")[-1]["recorded_at"]
    expected = {
        "phase": 5,
        "agent": "compliance-checker",
        "version": "2.0",
        "status": "in_progress",
        "current_batch": 2,
        "total_batches": 3,
        "completed_components": ["a", "b"],
        "pending_components": ["c", "d", "e"],
        "last_checkpoint": when,
        "timestamp": when,
        "gates_completed": ["accessibility"],
        "gates_pending": ["responsive", "visual"],
        "partial_results": {"passed": 1, "warned": 1, "failed": 0, "total_checked": 2},
        "partial_scores": [
            {"name": "a", "overall_score": 96, "status": "PASS"},
            {"name": "b", "overall_score": 88, "status": "WARN"},
        ],
        "resume_data": {
            "last_completed_component": "b",
            "next_component_index": 2,
            "static_checks_complete": True,
            "gate_1_complete": True,
            "gate_2_complete": False,
            "gate_3_complete": False,
        },
    }
    assert Path(COMPLIANCE).read_text() == json.dumps(expected, indent=2) + "\n"
    baton("validate", COMPLIANCE)


def finish_a_full_check(baton):
    baton(START)
    finding = {"issue": "Gap | margin <b>", "severity": "minor", "expected": "8px", "found": "6px", "fix": "Use gap-2"}
    batch(
        baton,
        {"name": "Menu", "file_path": "ui/Menu.tsx", **SCORES},
        {"name": "Tabs", **SCORES, "token_score": 80, "overall_score": 90, "findings": [finding]},
    )
    baton.script("""
        gate record accessibility --passed axe --passed focus --duration-ms 10
        gate record responsive --passed 400px --passed 900px --duration-ms 20
        gate record visual --match 86 --match 90 --duration-ms 30
        task finish --metric pre_flight_ms=1 --metric static_checks_ms=2 --metric reporting_ms=3
    """)


def test_a_complete_checkpoint_has_every_field(baton):
    finish_a_full_check(baton)
    done = read(COMPLIANCE)
    assert [done[key] for key in ("status", "output_file", "overall_status", "overall_score")] == [
        *("complete", REPORT.as_posix(), "WARN", 95)
    ]
    common = [{"status": s, "duration_ms": d, "score": n} for s, d, n in [("PASS", 10, 100), ("PASS", 20, 100)]]
    assert done["gate_results"] == {
        "accessibility": {**common[0], "checks_run": ["axe", "focus"], "violations": []},
        "responsive": {
            **common[1],
            "breakpoints_tested": ["400px", "900px"],
            "passing_breakpoints": 2,
            "failing_breakpoints": 0,
        },
        "visual": {
            "status": "WARN",
            "duration_ms": 30,
            "score": 90,
            "iterations": 2,
            "final_match_pct": 90,
            "stalled": True,
            "user_aborted": False,
        },
    }
    menu = {"name": "Menu", "file_path": "ui/Menu.tsx", **SCORES, "overall_score": 100, "status": "PASS"}
    assert done["component_scores"][0] == menu
    assert done["performance"].pop("total_duration_ms") > 0
    assert done["performance"] == {"pre_flight_ms": 1, "static_checks_ms": 2, "gate_total_ms": 60, "reporting_ms": 3}
    baton("validate", COMPLIANCE)


@needs_shared
def test_the_keys_come_in_the_original_order(baton):
    def shape(value):
        if isinstance(value, dict):
            return [(key, shape(member)) for key, member in value.items()]
        return shape(value[0]) if isinstance(value, list) and value else None

    finish_a_full_check(baton)
    assert shape(read(COMPLIANCE)) == shape(json.loads(original_examples("compliance-checkpoint.md")[0]))


def test_the_final_report_shows_scores_findings_and_actions(baton):
    finish_a_full_check(baton)
    lines = REPORT.read_text().splitlines()
    for line in (
        "**Verdict: WARN**, with a score of 95.",
        "| visual | WARN | 90 | 30 | 2 iterations; stalled; evidence: claimed |",
        "| Tabs | 100 | 80 | 100 | 100 | 100 | 100 | 90 | WARN |",
        "- Tabs: stated 90, computed 94",
        "### Minor",
        r"| Tabs | Gap \| margin \<b> | 8px | 6px | Use gap-2 |",
        "- ui/Menu.tsx",
        "| pass_score_threshold | 95 |",
        "3. Tabs: Use gap-2",
    ):
        assert line in lines


def test_gates_skipped_by_fail_fast_wait_and_then_end_as_skipped(baton):
    baton(START)
    violation = {"id": "label", "impact": "critical", "nodes": [{"target": ["#name"]}]}
    write("axe.json", {"violations": [violation]})
    baton("gate record accessibility --from axe.json")
    assert read(COMPLIANCE)["gates_pending"] == ["responsive", "visual"]
    baton("task finish")
    gates = read(COMPLIANCE)["gate_results"]
    assert gates["accessibility"]["violations"] == [violation]
    assert gates["responsive"] == gates["visual"] == {"status": "SKIPPED", "score": None}
    assert "### Critical" in REPORT.read_text()
    baton("validate", COMPLIANCE)


def test_a_gate_over_several_items_has_the_worst_status_and_the_mean_score(baton):
    baton.script(f"""
        {START} --gate visual
        batch Menu Tabs
        gate record visual --item Menu --match 100 --duration-ms 1
        gate record visual --item Tabs --match 70 --match 90 --aborted --duration-ms 2
        task finish
    """)
    done = read(COMPLIANCE)
    assert list(done["gate_results"]["visual"].values()) == ["WARN", 3, 95, 2, 95, False, True]
    assert [(each["visual_score"], each["status"]) for each in done["component_scores"]] == [
        (100, "PASS"),
        (90, "WARN"),
    ]


def test_a_check_with_nothing_judged_neither_passes_nor_has_a_score(baton):
    baton.script(f"{START}\ntask finish --force 'out of time'")
    assert (read(COMPLIANCE)["overall_status"], read(COMPLIANCE)["overall_score"]) == ("WARN", None)
    assert "work still open: out of time" in REPORT.read_text()
    baton("validate", COMPLIANCE)


def test_a_static_gate_completes_the_static_checks(baton):
    baton.script(f"{START}\nbatch Menu")
    assert not read(COMPLIANCE)["resume_data"]["static_checks_complete"]
    baton("gate record static --status PASS")
    assert read(COMPLIANCE)["resume_data"]["static_checks_complete"]


@needs_shared
@pytest.mark.parametrize("number", [0, 1, 2, 3, 5])
def test_each_original_example_comes_back_equal_and_takes_more_work(baton, number):
    example = original_examples("compliance-checkpoint.md")[number].encode()
    write(COMPLIANCE, example)
    baton.script("import\nrebuild --out out\nrebuild --check")
    assert Path("out", COMPLIANCE).read_bytes() == Path(COMPLIANCE).read_bytes() == example
    baton.script(f"note later --task compliance-checker\nvalidate {COMPLIANCE}")
    before, after = json.loads(example), read(COMPLIANCE)
    for key in before.keys() & {"component_scores", "config_used", "performance", "total_batches", "output_file"}:
        assert after[key] == before[key] or "{file_key}" in before[key]
    for gate, stated in before.get("gate_results", {}).items():
        assert stated.items() <= after["gate_results"][gate].items()


def test_unknown_keys_stay_while_counts_are_made_afresh(baton):
    document = json.loads(json.dumps(IN_PROGRESS)) | {"team": {"on_call": 2}}
    document["resume_data"] |= {"cursor": "x", "static_checks_complete": True}
    document["partial_scores"][0]["owner"] = "ui"
    write(COMPLIANCE, document)
    baton.script("import\nbatch e f")
    now = read(COMPLIANCE)
    assert (now["team"], now["resume_data"]["cursor"], now["partial_scores"][0]["owner"]) == ({"on_call": 2}, "x", "ui")
    assert (now["current_batch"], now["total_batches"], now["partial_results"]["total_checked"]) == (4, 4, 6)
    assert now["resume_data"]["static_checks_complete"]
    assert now["gates_completed"] == ["accessibility"]


def test_a_gate_that_was_only_listed_as_completed_is_not_shown_as_passed(baton):
    write(COMPLIANCE, IN_PROGRESS)
    baton.script(f"""
        import
        batch e f g
        gate record responsive --passed 400px
        gate record visual --match 99
        task finish
        validate {COMPLIANCE}
    """)
    gate = read(COMPLIANCE)["gate_results"]["accessibility"]
    assert (gate["status"], gate["score"]) == ("SKIPPED", None)
    assert "gave no result" in gate["note"]
    assert "resume_data" not in read(COMPLIANCE)


def test_version_one_becomes_two_when_work_is_added(baton):
    old = {key: FINISHED[key] for key in ("phase", "agent", "status", "output_file", "overall_status", "timestamp")}
    write(COMPLIANCE, old)
    baton.script("import\nrebuild --out out")
    assert read(f"out/{COMPLIANCE}") == old
    baton.script(f"gate record visual --match 97 --task compliance-checker\nvalidate {COMPLIANCE}")
    assert (read(COMPLIANCE)["version"], read(COMPLIANCE)["overall_score"]) == ("2.0", 97)


def test_a_retracted_imported_gate_leaves_the_file(baton):
    write(COMPLIANCE, FINISHED)
    baton("import")
    baton("retract --reason mistaken", baton.json("log --type gate.evaluated")[0]["position"])
    gates = read(COMPLIANCE)["gate_results"]
    assert gates["accessibility"] == {"status": "SKIPPED", "score": None}
    assert gates["responsive"]["failing_breakpoints"] == 1


def test_a_stage_keeps_its_own_keys(baton):
    write(STAGE_PATH, STAGE | {"status": "in_progress"})
    baton.script(f"import\ntask finish asset-manager --metric icons_saved=15\nvalidate {STAGE_PATH}")
    now = read(STAGE_PATH)
    assert now["timestamp"] != WHEN
    assert list(now.items()) == list((STAGE | {"icons_saved": 15, "timestamp": now["timestamp"]}).items())


def test_a_responsive_score_alone_counts_no_breakpoints(baton):
    baton.script("task start c --profile compliance\ngate record responsive --score 67\ntask finish")
    responsive = read(COMPLIANCE)["gate_results"]["responsive"]
    assert (responsive["passing_breakpoints"], responsive["failing_breakpoints"]) == (None, None)


def test_failures_that_an_imported_file_only_counts_still_decide_the_verdict(baton):
    write(COMPLIANCE, {**IN_PROGRESS, "partial_results": {"passed": 1, "warned": 1, "failed": 2}})
    baton("import")
    batch(baton, *({"name": name, "overall_score": 99} for name in "efg"))
    baton.script("\n".join(f"gate record {gate} --score 100" for gate in ("accessibility", "responsive", "visual")))
    baton("task finish")
    assert read(COMPLIANCE)["overall_status"] == "FAIL"
    assert "2 unnamed failed items" in baton("audit").stdout


def test_an_imported_pass_cannot_improve_on_a_live_failure(baton):
    write(COMPLIANCE, IN_PROGRESS)
    baton("import")
    baton("gate run accessibility -- false", exits=1)
    write(COMPLIANCE, {**FINISHED, "overall_status": "PASS"})
    baton("import")
    baton("status --fail-on fail", exits=1)
    baton("rebuild")
    assert read(COMPLIANCE)["overall_status"] == "FAIL"


def test_a_check_joins_the_imported_phases_and_a_fresh_start_leaves_their_files(baton):
    write(STAGE_PATH, STAGE)
    baton("import")
    assert baton.json(START)["run"] == "qa"
    baton.script(f"run finish --abandon again \n {START} \n rebuild \n rebuild --check")
    assert read(STAGE_PATH) == STAGE


@pytest.mark.parametrize(
    ("result", "warning"),
    [
        ({"a11y_score": 0, "status": "PASS"}, "the status given for Menu is better than the scores"),
        ({"token_score": 100, "contrast_score": 0}, "contrast_score has no weight"),
    ],
)
def test_a_result_that_passes_by_a_slip_gets_a_warning(baton, result, warning):
    baton(START)
    assert warning in baton("batch --results -", stdin=json.dumps({"name": "Menu", **result})).stderr


def test_the_next_index_is_of_the_first_open_component(baton):
    baton.script(f"{START} \n batch Tabs")
    assert read(COMPLIANCE)["resume_data"]["next_component_index"] == 0
    assert "has no iterations" in baton.error("gate record responsive --match 50")


def test_tasks_whose_ids_give_one_file_name_keep_a_report_each(baton):
    for task, score in (("api/v2", 10), ("api-v2", 99)):
        baton.script(f"task start {task} --profile compliance --gate g\n gate record g --score {score}\n task finish")
    reports = {path.name: path.read_text() for path in Path("docs/figma-reports").iterdir()}
    assert "Verdict: FAIL" in reports.pop("api-v2-final.md")
    assert ["Verdict: PASS" in text for text in reports.values()] == [True]
    baton("rebuild --check")


def test_a_report_that_replaces_another_of_its_run_gets_a_warning(baton):
    baton("run start --set file_key=shop")
    for task in "ab":
        baton(f"task start {task} --profile compliance")
        said = baton("task finish --force now").stderr
    assert "the final report of b replaces that of a" in said
