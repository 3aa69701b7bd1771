"""How a test came out, result by result and run by run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from batonlog.domain.events import GateEvaluated
from batonlog.domain.wording import counted
from batonlog.projections.gate_changes import outcomes_by_name
from batonlog.projections.report import phrases
from batonlog.projections.report.blocks import Cells, Line, Point, Points, Ref, Section, badge, code, line, table
from batonlog.projections.report.model import Report
from batonlog.projections.subjects import Subject, standings, subject_of

UNNAMED = (
    "Many runners name only the tests that fail. Where a result does not name the test, its gate's status is shown."
)


class CheckSighting(NamedTuple):
    """A result of a gate that names the test, or that has named it at another time."""

    run: str
    task: str | None
    gate: str
    status: str
    outcome: str | None
    position: int
    when: str | None = None
    message: str | None = None


def of_one_test(sightings: Sequence[CheckSighting]) -> Section:
    rows: Iterable[Cells] = (
        {
            "Run": phrases.run(each.run),
            "Task": phrases.task(each.task, each.run),
            "Gate": phrases.event(each.position, each.gate, each.run),
            "Outcome": _outcome(each),
            "When": phrases.moment(each.when),
            "Message": each.message and phrases.shortened(each.message, 200),
        }
        for each in reversed(sightings)
    )
    lead = " ".join(["The latest come first.", *([UNNAMED] if any(not each.outcome for each in sightings) else [])])
    return Section("Results", table(rows), lead, most=50)


def of_failed_tests(report: Report) -> Section:
    """Each test that a result of this run names as failed or skipped, or that failed in a run of its trend."""
    results: list[tuple[str, Subject, int, GateEvaluated]] = [
        (past.run, subject, last.position, last.result)
        for past in report.trend[:-1]
        for subject, last in standings(past.state)
        if last.result
    ]
    results += [(e.run, subject_of(e), e.position, e.event) for e in report.history.events(GateEvaluated)]
    named = [outcomes_by_name(result) for *_, result in results]
    by_subject: dict[Subject, list[int]] = defaultdict(list)
    subjects: dict[str, set[Subject]] = defaultdict(set)
    wanted: dict[str, None] = {}
    for number, (run, subject, _, result) in reversed(list(enumerate(results))):
        if not result.halted_by:
            by_subject[subject].append(number)
        for name, outcome in named[number].items():
            subjects[name].add(subject)
            if outcome == "failed" or (outcome == "skipped" and run == report.run.id):
                wanted[name] = None

    def point(name: str) -> Point:
        seen = [
            CheckSighting(run, subject.task, result.gate, result.status, named[number].get(name), position)
            for number in sorted(number for subject in subjects[name] for number in by_subject[subject])
            for run, subject, position, result in [results[number]]
        ]
        # A session may run one gate hundreds of times, and only the turns are news.
        turns = [now for was, now in zip([None, *seen], seen, strict=False) if not was or _gist(was) != _gist(now)]
        members = tuple(map(_member, turns))
        failures = sum(each.outcome == "failed" for each in seen)
        origin = line(f"failed in {failures:,} of {counted(len(seen), 'result')}")
        anchor = Ref("test", name).anchor
        return Point(
            line(code(name)),
            (seen[-1].outcome or "not named") if seen else None,
            origin,
            (),
            members,
            "History",
            is_open=True,
            anchor=anchor,
        )

    lead = f"Oldest result first, with repeats in a run left out. {UNNAMED}"
    return Section("Tests", Points(tuple(map(point, wanted))), lead, most=50)


def _gist(sighting: CheckSighting) -> tuple[object, ...]:
    return sighting[:5]


def _member(each: CheckSighting) -> Line:
    place = line(
        phrases.event(each.position, each.gate, each.run), each.task and line("of", phrases.task(each.task, each.run))
    )
    return line(_outcome(each), "in run", phrases.run(each.run), "by", place)


def _outcome(sighting: CheckSighting) -> Line:
    return line(badge(sighting.outcome)) or line("not named; its gate is", badge(sighting.status))
