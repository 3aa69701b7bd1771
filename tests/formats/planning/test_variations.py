"""Spellings and layouts that stray from the templates."""

import pytest

from batonlog.domain.events import (
    BatchCompleted,
    FilesChanged,
    GateEvaluated,
    HandoffRecorded,
    NoteRecorded,
    TaskDeclared,
    TaskStatusChanged,
)
from batonlog.formats.planning import moments, wanted
from tests.formats.planning.trees import events, read, summary

PLAN = "".join(f"<task>\n<name>Task {number}: Step</name>\n</task>\n" for number in (1, 2, 3))


def with_fields(fields):
    return summary(f"---\nphase: 3\n{fields}\n---\n# Work\n")


def notes(reading, kind="decision"):
    return [note.text for note in events(reading, NoteRecorded) if note.kind == kind]


def tasks(*names):
    return [reading.task.removeprefix("03-search/") for reading in read(dict.fromkeys(names, "# Work"))]


@pytest.mark.parametrize("plan", ["03-PLAN-0{}", "03-P0{}-PLAN", "03-0{}-PLAN"])
@pytest.mark.parametrize("outcome", ["03-SUMMARY-0{}", "03-0{}-SUMMARY", "03-PLAN-0{}-SUMMARY"])
def test_plans_and_summaries_pair_wherever_their_number_stands(plan, outcome):
    names = [f"{name.format(number)}.md" for name in (plan, outcome) for number in (1, 2)]
    first, second, *summaries = tasks(*names)
    assert all(wanted(f".planning/{name}") for name in names)
    assert summaries == [first, second]
    assert first != second


@pytest.mark.parametrize("name", ["03-PLAN-CHECK.md", "03-PLAN-01-REVIEW.md", "PLAN-2031-05-06.md"])
def test_a_paper_about_a_plan_is_no_plan(name):
    assert not wanted(f".planning/{name}")


def test_a_second_summary_of_one_plan_does_not_complete_another():
    found = tasks("03-01-PLAN.md", "03-02-PLAN.md", "03-01-SUMMARY.md", "03-01-FIX-SUMMARY.md")
    assert sorted(found) == ["03-01", "03-01", "03-01-FIX", "03-02"]


def test_no_two_summaries_share_a_task():
    assert len(set(tasks("PLAN.md", "SUMMARY.md", "PLAN-SUMMARY.md")[1:])) == 2


def test_a_folder_name_of_one_small_letter_is_no_part_of_the_phase():
    [reading] = read({".planning/phases/07-x/PLAN.md": "# Work"})
    assert events(reading, TaskDeclared)[0].phase == "7"


def test_plans_that_close_gaps_have_waves_of_their_own():
    readings = read({"03-01-PLAN.md": "---\nwave: 1\n---\n", "03-02-PLAN.md": "---\nwave: 1\ngap_closure: true\n---\n"})
    assert [events(reading, TaskDeclared)[0].wave for reading in readings] == ["1", "gaps-1"]


@pytest.mark.parametrize(
    ("text", "minutes"),
    [("约 9 分钟", 9), ("PT1H5M", 65), ("ca. 2 Stunden", 120), ("1시간 2분", 62), ("two sessions (~3h)", 180)],
)
def test_more_spellings_of_durations(text, minutes):
    assert moments.milliseconds(text) == minutes * 60_000


def test_a_duration_that_cannot_be_read_is_left_out_aloud():
    reading = with_fields("duration: 20-30 min")
    assert events(reading, TaskStatusChanged)[0].duration_ms is None
    assert "20-30 min" in reading.warnings[0]


@pytest.mark.parametrize(
    "text", ["2031/5/6", "2031年5月6日", "May 6, 2031", "6 May 2031", "2031-05-06T00:00:00Z", "2031-05-06 03:10 pm"]
)
def test_a_day_stays_a_day(text):
    assert moments.moment(text) == "2031-05-06"


@pytest.mark.parametrize(
    ("fields", "decisions"),
    [
        ("decisions:\n  - Nothing is cached", ["Nothing is cached"]),
        ("decisions:\n  - N/A cells stay blank\n  - None", ["N/A cells stay blank"]),
        ("decisions: 4", []),
        ("design-decisions:\n  * Stem words\n  * Rank titles", ["Stem words", "Rank titles"]),
        ("decisions:\n  1. Stem words\n  2. Rank titles", ["Stem words", "Rank titles"]),
        ("decisions:\n  taken: [Stem words, Rank titles]", ["taken: Stem words", "taken: Rank titles"]),
        ("open_decisions: [Which stemmer]", []),
    ],
)
def test_more_shapes_of_decisions(fields, decisions):
    assert notes(with_fields(fields)) == decisions


@pytest.mark.parametrize(
    ("fields", "files"),
    [
        ("key-files:\n  created:\n    server:\n      - a.py\n      - b.py", {"created": ("a.py", "b.py")}),
        ("key-files:\n  created:\n    - '**a.py** - new'\n    - b.py(12 lines)", {"created": ("a.py", "b.py")}),
        ("key-files:\n  renamed:\n    - a.py -> b.py", {"modified": ("a.py", "b.py")}),
        ("key-files:\n  a.py: the index\n  tests: [b.py]\n  read: [c.py]", {"touched": ("a.py", "b.py")}),
        ("key-files.created: [a.py]\nmodified_files: [nenhum]", {"created": ("a.py",)}),
    ],
)
def test_more_shapes_of_file_lists(fields, files):
    assert events(with_fields(fields), FilesChanged) == [FilesChanged(**files)]


@pytest.mark.parametrize(
    "text",
    [
        "# A\n**Duração:** 4 min\n## Decisões\n- x y z\n## Desvios do plano\nNenhum.\n## Próximos passos\n- w",
        "# A\n**耗时\uff1a** 4 分钟\n## 关键决策\n- x y z\n## 与计划的偏差\n无。\n## 下一步\n- w",
        "# A\nDuration: 4 min\n# Decisions\n- x y z\n# Next steps\n- w",
    ],
)
def test_sections_are_found_in_other_languages_and_at_the_top_level(text):
    reading = summary(text)
    assert (notes(reading), notes(reading, "deviation")) == (["x y z"], [])
    assert events(reading, HandoffRecorded)[0].next_steps == ("w",)
    assert events(reading, TaskStatusChanged)[0].duration_ms == 240_000


def test_a_decision_restated_without_spaces_counts_once():
    reading = summary("---\ndecisions: [索引保留停用词]\n---\n## Decisions\n- 我们在索引中保留停用词\n- 按标题排序")
    assert notes(reading) == ["索引保留停用词", "按标题排序"]


@pytest.mark.parametrize(
    ("body", "done"),
    [
        ("1. **Task 1: Step** - `4be91c0`\n2. **Task 2: Step** - awaiting review\n3. Task 3: Step", [1]),
        ("| Task | Commit |\n|-|-|\n| 1 | 4be91c0 |\n| 2 (green) | 77d01aa |\n| 3 | |", [1, 2]),
        ("**Tasks:** 2/3", [1, 2]),
    ],
)
def test_a_paused_summary_keeps_the_steps_that_it_shows_as_done(body, done):
    _, reading = read({"03-01-PLAN.md": PLAN, "03-01-SUMMARY.md": f"---\nstatus: checkpoint\n---\n# Work\n{body}"})
    assert [item.name for item in events(reading, BatchCompleted)[0].items] == [f"Task {n}: Step" for n in done]


@pytest.mark.parametrize(
    ("word", "reason"), [("checkpoint-approved", None), ("complete_with_gaps", "complete_with_gaps")]
)
def test_a_completed_summary_keeps_its_reservation(word, reason):
    [change] = events(with_fields(f"status: {word}"), TaskStatusChanged)
    assert (change.status, change.reason) == ("completed", reason)


def test_a_merge_conflict_in_a_summary_costs_only_its_own_lines():
    reading = summary("# Work\n## Decisions\n- Stem words\n<<<<<<< ours\n- Rank\n=======\n- Sort\n>>>>>>> theirs\n")
    assert (notes(reading), reading.warnings) == (["Stem words"], ("the merge conflict at line 4 was left out",))


def test_a_ticked_self_check_passes_whatever_its_words():
    assert events(summary("# Work\n## Self-Check\n- [x] The index is not rebuilt"), GateEvaluated)[0].status == "PASS"


def test_commits_pasted_into_a_self_check_are_cited():
    reading = summary("# Work\n## Self-Check\n```\nFOUND: 4be91c0\n# 77d01aa Rank\nMISSING: 90ab12c\n```\n")
    assert [commit.sha for commit in events(reading, FilesChanged)[0].commits] == ["4be91c0", "77d01aa"]
