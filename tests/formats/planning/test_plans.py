from batonlog.domain.events import FilesChanged, TaskDeclared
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
            needs=("03-search/03-01", "03-search/03-02-stems"),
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
