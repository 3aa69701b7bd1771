import pytest

from batonlog.domain.events import TaskDeclared
from batonlog.domain.values import identifier
from batonlog.formats.planning import looks_like_summary, wanted
from tests.formats.planning.trees import FOLDER, events, read

LIVE = ".planning/phases/01-setup/01-01-SUMMARY.md"
ARCHIVED = ".planning/milestones/v{}-phases/01-setup/01-01-SUMMARY.md"


def tasks(*names):
    return [reading.task for reading in read(dict.fromkeys(names, "# Work"))]


def names(files):
    return {files[reading.path]: (reading.task, reading.identity) for reading in read(files)}


@pytest.mark.parametrize(
    ("path", "is_wanted"),
    [
        (".planning/phases/01-a/PLAN.md", True),
        (".planning/quick/7-a/7-SUMMARY.md", True),
        (".planning/phases/02-research/02-VERIFICATION.md", True),
        (".planning/HANDOFF.json", True),
        (".continue-here.md", True),
        ("research/.planning/PLAN.md", True),
        (".planning/research/SUMMARY.md", False),
        (".planning/milestones/v1/codebase/a-PLAN.md", False),
        (".planning/BUG_SUMMARY.md", False),
        (".planning/ROADMAP.md", True),
        ("docs/ROADMAP.md", False),
    ],
)
def test_a_path_alone_says_whether_a_file_is_read(path, is_wanted):
    assert wanted(path) is is_wanted


def test_a_summary_under_another_name_is_known_by_its_fields():
    assert looks_like_summary("---\nphase: 2\nkey_files:\n  created: [a.py]\n---\n")
    assert not looks_like_summary("---\ntitle: A post\n---\n")


def test_phases_are_distinct_and_in_the_order_that_people_mean():
    spellings = ["12.1", "12", "12.10", "12.2", "12A", "03.2.1", "08"]
    readings = read({f".planning/phases/{phase}-work/PLAN.md": "# Work" for phase in spellings})
    phases = [events(reading, TaskDeclared)[0].phase for reading in readings]
    assert phases == ["3.2.1", "8", "12", "12.1", "12.2", "12.10", "12A"]


@pytest.mark.parametrize(
    ("folder", "phase"),
    [
        ("phases/05-2fa", "5"),
        ("phases/03-404-page", "3"),
        ("phases/APP-07-login", "7"),
        ("stages/phase04b_cleanup", "4b"),
        ("phases/06-api/plans", "6"),
        ("quick/004-typo", "quick"),
        ("milestones/v2-quick/310506-k2p-typo", "quick"),
        ("2031-05-06-spike", "9"),
    ],
)
def test_the_folder_gives_the_phase_and_else_the_front_matter(folder, phase):
    [reading] = read({f".planning/{folder}/PLAN.md": "---\nphase: 09-old\n---\n"})
    assert events(reading, TaskDeclared)[0].phase == phase


def test_a_summary_joins_its_plan_by_stem_then_number_then_as_the_last_one_left():
    plans = ["03-01-PLAN.md", "03-02-ranking-PLAN.md", "PLAN.md"]
    alone = tasks(*plans)
    assert alone == ["03-search/03-01", "03-search/03-02-ranking", "03-search/PLAN"]
    assert tasks(*plans, "03-01-SUMMARY.md", "03-02-SUMMARY.md", "final-SUMMARY.md") == alone * 2


def test_a_summary_that_fits_several_plans_is_a_task_of_its_own():
    assert len(set(tasks("03-01-a-PLAN.md", "03-01-b-PLAN.md", "03-01-SUMMARY.md"))) == 3


def test_archiving_changes_neither_task_nor_identity():
    assert names({LIVE: "# One"}) == names({ARCHIVED.format(1): "# One"})


def test_folders_of_one_name_stay_apart_and_keep_their_ids_through_later_milestones():
    before = names({ARCHIVED.format(9): "# One", LIVE: "# Two"})
    after = names({ARCHIVED.format(9): "# One", ARCHIVED.format(10): "# Two", LIVE: "# Three"})
    assert before.items() < after.items()
    assert sorted(task for task, _ in after.values()) == ["01-setup/01-01", "01-setup~2/01-01", "01-setup~3/01-01"]


def test_a_folder_archived_by_copying_counts_once():
    copy, original = read({ARCHIVED.format(1): "# One", LIVE: "# One"})
    assert (copy.facts, copy.warnings, original.task) == ((), (f"is a copy of {LIVE}",), "01-setup/01-01")


def test_any_file_name_gives_a_valid_id_of_its_own():
    found = tasks("a\x1b-SUMMARY.md", "a\t-SUMMARY.md", "a -SUMMARY.md", "a" * 300 + "-SUMMARY.md")
    assert len({identifier(task) for task in found}) == 4


@pytest.mark.parametrize(
    ("path", "phase"),
    [
        ("02-01-setup/02-01-03-PLAN.md", "2-1"),
        ("APP-02-11-setup/02-11-01-PLAN.md", "2-11"),
        ("APP.02-05-setup/VERIFICATION.md", "5"),
        ("05-10-minute-tour/05-10-PLAN.md", "5"),
    ],
)
def test_a_folder_may_name_its_milestone_before_its_phase(path, phase):
    assert read({f".planning/phases/{path}": "# Work"})[0].facts[0].event.phase == phase


def test_plans_in_a_subfolder_belong_to_the_phase_that_verifies_and_pauses_them():
    names = ["plans/PLAN-01-rank.md", "plans/SUMMARY-01-rank.md", "03-VERIFICATION.md", ".continue-here.md"]
    plan, summary, verification, handoff = read({f"{FOLDER}/{name}": "# Work" for name in names})
    assert plan.task == summary.task == handoff.task == "03-search/PLAN-01-rank"
    assert plan.facts[0].event.folder == verification.facts[0].event.folder


def test_a_name_that_is_both_in_a_phase_and_in_its_subfolder_gives_two_tasks():
    assert len(set(tasks(f"{FOLDER}/PLAN.md", f"{FOLDER}/plans/PLAN.md"))) == 2


def test_plans_may_go_by_letters():
    assert wanted(f"{FOLDER}/03-PLAN-A.md")
    found = tasks("03-PLAN-A.md", "03-PLAN-B.md", "03-A-SUMMARY.md", "03-SUMMARY-B.md")
    assert found == ["03-search/03-PLAN-A", "03-search/03-PLAN-B"] * 2
