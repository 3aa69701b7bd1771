import pytest

from batonlog.domain.errors import BadInput
from batonlog.domain.events import Criterion, Plan, PlannedPhase, TaskDeclared
from batonlog.formats.run_plan import read_plan

NESTED = """
[thresholds]
pass = "90%"

[[phases]]
id = 2
criteria = ["test_coverage_pct >= 40"]
[[phases.tasks]]
id = "002"
agent = "Parser"

[[phases]]
id = 3.10
[[phases.tasks]]
id = "003"
needs = ["002"]
"""
FLAT = """
settings = { pass_score_threshold = 90 }
phase = [{ id = "02", criteria = [{ metric = "test_coverage_pct", operator = ">=", value = 40.0 }] }]
task = [{ id = "003", phase = "3.10", needs = "002" }, { name = "002", phase = 2, agent = "Parser" }]
"""
KEYED = """
settings.pass_score_threshold = 90
[phases.2]
criteria = { test_coverage_pct = ">= 40%" }
tasks = ["002"]
[phases."3.10".tasks.003]
needs = ["002"]
[tasks.002]
agent = "Parser"
"""


@pytest.mark.parametrize(
    "text", [NESTED, FLAT, KEYED, f"```toml{FLAT}```\n"], ids=["nested", "flat", "keyed", "fenced"]
)
def test_every_natural_shape_gives_the_same_plan(text):
    assert read_plan(text, place="plan.toml") == Plan(
        phases=(
            PlannedPhase(id="2", criteria=(Criterion(metric="test_coverage_pct", operator=">=", value=40),)),
            PlannedPhase(id="3.10"),
        ),
        tasks={"002": TaskDeclared(phase="2", agent="Parser"), "003": TaskDeclared(phase="3.10", needs=("002",))},
        settings={"pass_score_threshold": 90},
    )


def test_tasks_inherit_profile_gates_and_settings():
    text = """
    profile = "agent"
    [phases.2]
    gates = ["tests"]
    thresholds.warn = 70.5
    tasks.a = {}
    tasks.b = { gates = [], settings = { agent_id = "007" } }
    """
    assert read_plan(text, place="p").tasks == {
        "a": TaskDeclared(phase="2", profile="agent", gates=("tests",), settings={"warn_score_threshold": 70.5}),
        "b": TaskDeclared(
            phase="2", profile="agent", gates=(), settings={"warn_score_threshold": 70.5, "agent_id": "007"}
        ),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "p: declares nothing"),
        ("tasks = ['a']\nphases = = 2", "p:2: is not valid TOML"),
        ("[tasks.a]\nneed = ['b']", "unknown key 'need'; did you mean needs"),
        ("[phases.3.5]", "quote an id"),
        ("[[tasks]]\nphase = 2", "a task has no id"),
        ("tasks = ['a', 'a']", "task a is declared twice"),
        ("phases = [2, '02']", "phase 2 is declared twice"),
        ("phases.1.tasks = ['a']\ntasks.a.phase = 2", "both phase 1 and phase 2"),
        ("phases = ['build']\ntasks.a.phase = 'biuld'", "phase biuld, which is not declared"),
        ("tasks.a.needs = ['b']", "needs b, which is not in the run plan"),
        ("tasks.a.needs = ['b']\ntasks.b.needs = ['a']", "cycle: a needs b needs a"),
        ("tasks.a = {phase = 1, needs = ['b']}\ntasks.b.phase = 2", "later phase 2"),
        ("phases.2.criteria = ['coverage is high']", "phase 2: 'coverage is high' is not a criterion"),
        ("thresholds.coverage = 40", "no threshold coverage"),
        ("thresholds.pass = 140", "from 0 to 100"),
        ("tasks.a.profile = 'other'", "task a: profile"),
        (f"tasks = [0x{'f' * 5000}]", "p: holds a value that cannot be read"),
        ("settings.x = " + "[" * 5000, "limit of 64 levels"),
    ],
    ids=lambda value: value[:30],
)
def test_a_plan_that_cannot_work_is_refused(text, message):
    with pytest.raises(BadInput, match=message):
        read_plan(text, place="p")
