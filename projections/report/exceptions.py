"""Where somebody let work through against the rules, and who that was, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from batonlog.domain import events as e
from batonlog.domain.history import History
from batonlog.domain.periods import ChosenPeriod
from batonlog.domain.wording import listed
from batonlog.projections.audit.finding import AuditFinding
from batonlog.projections.report import phrases
from batonlog.projections.report.blocks import Point, Points, Section, details, line
from batonlog.projections.report.model import Report
from batonlog.projections.subjects import Subject


@dataclass(frozen=True)
class Concession:
    """Its fields are keys of the JSON."""

    kind: Literal["waived", "forced", "abandoned", "accepted"]
    what: str
    run: str
    task: str | None
    by: str
    reason: str | None
    position: int


def exceptions_in(report: Report) -> list[Concession]:
    """In the order in which they were made, and then the accepted findings."""
    return [*recorded(report.history), *accepted(report.findings)]


def accepted(findings: Sequence[AuditFinding]) -> Iterator[Concession]:
    for f in findings:
        if f.accepted:
            yield Concession(
                "accepted", f"{f.finding} {f.id}", f.run, f.task, f.accepted.by, f.accepted.reason, f.position
            )


def section(concessions: Sequence[Concession], *, name_runs: bool = False) -> Section:
    def point(each: Concession) -> Point:
        run = each.run if name_runs else None
        origin = line(
            "at",
            phrases.event(each.position, run=run),
            each.task and line("of", phrases.task(each.task, run)),
            run and line("in run", phrases.run(run)),
        )
        return Point(line(each.what), each.kind, origin, details(("By", each.by), ("Why", each.reason)))

    return Section("Waived, forced and accepted", Points(tuple(map(point, concessions))), most=12)


def recorded(history: History, period: ChosenPeriod | None = None) -> Iterator[Concession]:
    forced: set[tuple[str | None, int]] = set()
    for entry in history.entries:
        if period and not period.may_hold(entry.occurred_at):
            continue
        # An imported file does not say who wrote it, and whoever imported it decided nothing.
        about = (entry.run, entry.task, f"the author of {entry.source}" if entry.source else entry.actor)
        match event := entry.event:
            case e.GateWaived():
                subject = Subject(entry.task, event.item, event.gate, event.phase, event.folder)
                yield Concession("waived", str(subject), *about, event.reason, entry.position)
            # A gate that comes after an ending repeats it, perhaps under another actor.
            case e.TaskStatusChanged(forced=True) if (entry.task, event.attempt) not in forced:
                forced.add((entry.task, event.attempt))
                yield Concession("forced", f"the finish of task {entry.task}", *about, event.reason, entry.position)
            case e.PhaseClosed() if waived := [each.name for each in event.criteria if each.outcome == "waived"]:
                what = f"the criteria of phase {event.phase}: {listed(waived)}"
                yield Concession("waived", what, *about, event.reason, entry.position)
            case e.RunFinished(status="abandoned"):
                yield Concession("abandoned", "the run", *about, event.reason, entry.position)
