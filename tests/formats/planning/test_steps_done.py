import pytest

from batonlog.domain.events import BatchCompleted
from tests.formats.planning.trees import events, read


def done(numbers, status, body):
    plan = "".join(f"<task><name>Task {number}: Step</name></task>\n" for number in numbers)
    _, reading = read({"03-01-PLAN.md": plan, "03-01-SUMMARY.md": f"---\nstatus: {status}\n---\n# Work\n{body}"})
    return [item.name.split()[1][:-1] for batch in events(reading, BatchCompleted) for item in batch.items]


@pytest.mark.parametrize("numbers", [["1.1", "1.2", "1.3"], ["03-01", "03-02", "03-03"], ["3-1-1", "3-1-2", "3-1-3"]])
def test_steps_with_long_numbers_are_told_apart(numbers):
    assert done(numbers, "complete", f"- Task {numbers[1]}: skipped") == [numbers[0], numbers[2]]


@pytest.mark.parametrize(
    ("status", "body"),
    [
        ("halted", "**Tasks:** 2 of 3\n- Task 2: Step - `4be91c0`"),
        ("halted", "- Tasks 1-2: done"),
        ("checkpoint", "**Task 1 — Step:** ranks\n\n**Task 2 — Step:** sorts\n\n**Task 3 — Look (PENDING):**"),
        ("checkpoint", "| # | Task | Commit |\n|-|-|-|\n| 1 | Rank | 4be91c0 |\n| 2 | Sort | 77d01aa |"),
        ("complete", "**Tasks:** 2 of 3"),
        ("complete", "## Task 3 — Look (pending human review)"),
    ],
)
def test_the_last_step_stays_open_however_that_is_said(status, body):
    assert done("123", status, body) == ["1", "2"]
