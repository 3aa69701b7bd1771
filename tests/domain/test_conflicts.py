import pytest

from batonlog.domain import commands as c
from batonlog.domain.conflicts import Conflict, Conflicts, conflicts_in, conflicts_of_phase
from batonlog.domain.errors import BadInput
from batonlog.domain.events import ConflictRecorded, Entry, FilesChanged, TaskDeclared, TaskStatusChanged
from batonlog.domain.evolve import fold
from tests.domain.scenario import NOON, fail, finish, given, start

EDIT = c.Record(FilesChanged(modified=("f",)))
STEPS = {"+": start(), "~": EDIT, "-": finish(), "!": fail, "?": c.Record(FilesChanged(touched=("f",)))}


def played(script, scenario=None):
    """`+a ~a -a`: task a starts, edits the file and finishes. `!` fails, and `?` touches the file."""
    scenario = scenario or given()
    for step in script.split():
        scenario.when(STEPS[step[0]], step[1:])
    return scenario


def resolve(strategy):
    return c.RecordConflict(ConflictRecorded(file="f", resolution=strategy))


def declare(*others):
    return c.RecordConflict(ConflictRecorded(file="f", tasks=others))


def standing(run):
    return [("".join(conflict.tasks), conflict.resolution) for conflict in conflicts_in(run)]


def imported(**tasks):
    events = [
        (task, event)
        for task, more in tasks.items()
        for event in (TaskStatusChanged(status="completed"), FilesChanged(modified=("f",)), *more)
    ]
    return folded(events, source="a.json")


def folded(events, source):
    entries = (
        Entry(at, f"e{at}", "r", task, "a", "o", at, NOON, None, None, None, source, event)
        for at, (task, event) in enumerate(events, 1)
    )
    return fold("r", entries)


@pytest.mark.parametrize(
    ("script", "clashing"),
    [
        ("+a +b ~a -a ~b -b", ["ab"]),
        ("+a ~a +b ~b", ["ab"]),
        ("+a ~a -a +b ~b -b", []),
        ("+a +b ~a ?b", []),
        ("+a ~a !a +b +a ~b -b -a", []),
        ("+a +b ~a !a ~b -b +a -a", ["ab"]),
        ("+a +b ~a -a +c ~b ~c", ["abc"]),
        ("+a +b ~a ~b -a -b +c +d ~c ~d", ["ab", "cd"]),
    ],
)
def test_tasks_conflict_when_the_attempts_that_changed_a_file_overlap(script, clashing):
    assert standing(played(script).run) == [(tasks, None) for tasks in clashing]


def test_a_conflict_across_phases_shows_for_both_tasks_and_both_phases():
    run = played("~a -a ~b", given().when(start(phase="2"), "a").when(start(phase="3"), "b")).run
    views = [*map(Conflicts(run).of, run.tasks.values()), *(conflicts_of_phase(run, p) for p in "23")]
    assert views == [[Conflict("f", ("a", "b"), None, False)]] * 4


def test_an_attempt_whose_ending_is_retracted_conflicts_in_every_view():
    steps = [("a", TaskDeclared(phase="1")), ("a", TaskStatusChanged(status="in_progress")), ("a", EDIT.event)]
    steps += [("a", TaskStatusChanged(status=status, attempt=2)) for status in ("in_progress", "completed")]
    run = folded([*steps, ("b", TaskStatusChanged(status="in_progress")), ("b", EDIT.event)], source=None)
    assert list(map(Conflicts(run).of, run.tasks.values())) == [[Conflict("f", ("a", "b"), None, False)]] * 2


def test_a_task_that_joins_a_resolved_conflict_opens_it_again():
    scenario = played("+a +b +c ~a ~b").when(resolve("merged"))
    assert standing(scenario.run) == [("ab", "merged")]
    assert standing(played("~c", scenario).run) == [("abc", None)]


def test_declaring_a_resolved_conflict_opens_it_again():
    scenario = played("+a +b").when(declare("b"), "a").when(resolve("merged"))
    assert standing(scenario.when(declare("a"), "b").run) == [("ab", None)]
    assert standing(scenario.when(resolve("for good")).run) == [("ab", "for good")]


def test_resolving_a_later_conflict_leaves_the_earlier_resolution():
    scenario = played("+a +b ~a ~b -a -b").when(resolve("first"))
    assert standing(played("+c +d ~c ~d", scenario).when(resolve("second")).run) == [("ab", "first"), ("cd", "second")]


def test_a_conflict_needs_another_known_task_and_a_resolution_needs_a_conflict():
    scenario = played("+a").refuses(resolve("x"), "no conflict over f")
    scenario.refuses(declare("a"), "another task", BadInput, task="a").refuses(declare("z"), "no task z", BadInput, "a")


@pytest.mark.parametrize(
    ("one", "other", "clash"),
    [
        ({"phase": "2"}, {"phase": "2"}, True),
        ({"phase": "2"}, {"phase": "3"}, False),
        ({"phase": "2"}, {"phase": "2", "needs": ["a"]}, False),
        ({"phase": "2", "folder": "x", "wave": "1"}, {"phase": "2", "folder": "x", "wave": "1"}, True),
        ({"phase": "2", "folder": "x", "wave": "1"}, {"phase": "2", "folder": "x", "wave": "2"}, False),
        ({"phase": "2", "folder": "x"}, {"phase": "2", "folder": "x"}, False),
    ],
)
def test_imported_tasks_conflict_if_they_were_side_by_side(one, other, clash):
    assert bool(conflicts_in(imported(a=[TaskDeclared(**one)], b=[TaskDeclared(**other)]))) == clash


def test_an_imported_resolution_stands_whichever_file_is_read_last():
    resolved = ConflictRecorded(file="f", tasks=("a", "b"), resolution="merged")
    assert standing(imported(a=[resolved], b=[ConflictRecorded(file="f", tasks=("b", "a"))])) == [("ab", "merged")]


@pytest.mark.parametrize(
    ("later", "resolution"), [("+a +b ~a ~b", None), ("+a ~a -a +b ~b", "merged"), ("+a +b ~a", "merged")]
)
def test_only_a_new_clash_in_later_attempts_opens_a_resolved_conflict(later, resolution):
    scenario = played("+a +b ~a ~b").when(resolve("merged"))
    assert standing(played(f"~a -a -b {later}", scenario).run) == [("ab", resolution)]
