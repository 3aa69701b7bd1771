import pytest

from batonlog.domain.events import CheckpointExpired, FilesChanged, TaskDeclared
from tests.formats.planning.trees import events, read

PLAN = """\
---
phase: 03-search
wave: 2
depends_on: ["03-01", 2, 01-01]
files_modified:
  - src/rank.py (new)
---
<objective>
Rank the hits by age. Old ones sink.
</objective>

<tasks>
<task type="auto">
  <name>Task 1: Score &amp; sort</name>
  <action>
```xml
<task><name>Only a sample</name></task>
```
  </action>
</task>
<task type="checkpoint:human-verify">
  <what-built>A ranked list.</what-built>
</task>
</tasks>
"""


def test_a_plan_declares_its_task_and_states_no_status():
    others = ["03-01-PLAN.md", "03-02-stems-PLAN.md", ".planning/phases/01-setup/01-01-PLAN.md"]
    reading = read({**dict.fromkeys(others, ""), "03-03-PLAN.md": PLAN})[-1]
    assert [fact.event for fact in reading.facts] == [
        TaskDeclared(
            phase="3",
            folder="03-search",
            title="Rank the hits by age",
            profile="plan",
            wave="2",
            needs=("03-search/03-01", "03-search/03-02-stems", "01-setup/01-01"),
            items=("Task 1: Score & sort", "Checkpoint: A ranked list"),
        ),
        FilesChanged(planned=("src/rank.py",)),
    ]


def test_a_plan_in_plain_markdown_has_its_headings_for_steps():
    [reading] = read({"PLAN.md": "# Phase 3: Stemming — Execution Plan\n## Tasks\n### Task 1: Cut\n### Task 2: Test"})
    [declared] = events(reading, TaskDeclared)
    assert (declared.title, declared.items) == ("Stemming", ("Task 1: Cut", "Task 2: Test"))


def test_steps_of_one_name_stay_apart():
    [reading] = read({"PLAN.md": "<task><name>Test</name></task>\n" * 2})
    assert events(reading, TaskDeclared)[0].items == ("Test", "Test (2)")


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("## Steps\n1. **Cut**:\n   - the endings\n2. Test it. Twice.", ("Cut", "Test it")),
        ("## Tasks\n### Wave 1\n- [ ] **Task 1: Cut**\n- [x] Task 2: Test", ("Task 1: Cut", "Task 2: Test")),
        ("## Tasks\n### 1. Cut\n- the endings\n#### Why\n### 2. Test\n- twice", ("Cut", "Test")),
        ("## Step 1: Cut\n## Step 2: Test", ("Step 1: Cut", "Step 2: Test")),
        ("## Next steps\n- Rest", None),
    ],
)
def test_steps_are_found_in_lists_and_subheadings(text, steps):
    assert events(read({"PLAN.md": f"# Stemming\n{text}"})[0], TaskDeclared)[0].items == steps


@pytest.mark.parametrize(
    "text",
    [
        "<task>\n<files>\n  src/a.py,\n  src/b.py\n</files>\n</task>",
        "## Files to Modify\n- `src/a.py` (new)\n- `src/b.py`",
        "### Task 1: Cut\n**Files**: `src/a.py`\n### Task 2: Test\n**File:** src/b.py.",
    ],
)
def test_planned_files_are_found_without_front_matter(text):
    assert events(read({"PLAN.md": text})[0], FilesChanged) == [FilesChanged(planned=("src/a.py", "src/b.py"))]


def test_a_superseded_plan_expires():
    (reading,) = read({"PLAN.md": "---\nstatus: superseded\n---\n"})
    assert events(reading, CheckpointExpired) == [CheckpointExpired(reason="its plan is superseded")]
