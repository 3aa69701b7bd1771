"""Findings, handoffs and gate results in words, for whichever page shows them."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from batonlog.domain.events import Entry, GateEvaluated, HandoffRecorded
from batonlog.domain.state import Run
from batonlog.projections.audit.finding import AuditFinding
from batonlog.projections.audit.table import Group, grouped
from batonlog.projections.report import phrases
from batonlog.projections.report.blocks import Line, Point, Points, Ref, Span, code, details, line

_BARE_SHARE = re.compile(r"\d+/\d+")
_PLAIN_WORDS = ("pass", "passed", "warn", "fail", "failed", "skipped", "success", "complete", "verified")
"""Stated statuses that say no more than ours."""


def findings(found: Iterable[AuditFinding], run: Run | None = None) -> Points:
    """Without a `run`, they are of several, and each names its own."""
    return Points(tuple(_finding(each, run) for each in grouped(found)))


def _finding(found: AuditFinding | Group, run: Run | None) -> Point:
    of_run = line() if run else line("in run", phrases.run(found.run))
    if isinstance(found, Group):
        members = tuple(line(member.message, _place(member, run)) for member in found.members)
        return Point(line(found.message), found.severity, line(found.finding, of_run), members=members)
    task = run.tasks.get(found.task or "") if run else None
    files = {detail for detail in found.details if task and detail in task.files}
    listed = () if not files and all(detail in found.message for detail in found.details) else found.details
    members = tuple(_members(listed, files))
    text = line(phrases.with_positions(found.message), f"It was {found.accepted}" if found.accepted else None)
    origin = line(found.finding, found.id, _place(found, run), of_run)
    return Point(text, "accepted" if found.accepted else found.severity, origin, members=members)


def _members(listed: Iterable[str], files: Collection[str]) -> Iterator[Line]:
    """Removed and added lines stay together, as in a diff."""
    for is_diff, alike in groupby(listed, lambda detail: detail.startswith(("- ", "+ "))):
        if is_diff:
            yield line(Span("\n".join(alike), "block"))
        else:
            yield from (line(phrases.file(detail) if detail in files else detail) for detail in alike)


def _place(found: AuditFinding, run: Run | None) -> Line:
    elsewhere = None if run else found.run
    event = phrases.event(found.position, run=elsewhere)
    where = line("in", code(found.source).to(event.link)) if found.source else line("at", event)
    return line(where, found.task and line("of", phrases.task(found.task, elsewhere)))


def handoff(entry: Entry[HandoffRecorded], state: str | None = None) -> Point:
    said, event = entry.event, Ref("event", str(entry.position))
    author = phrases.task(entry.task) if entry.task else phrases.name(entry.source or "the run").to(event)
    return Point(
        line(author, said.recipient and line("to", code(said.recipient).to(Ref("task", said.recipient)))),
        state,
        line(phrases.moment(entry.occurred_at)),
        details(
            ("Notes", said.notes),
            ("Open steps", "\n".join(said.open_steps) or said.current_step),
            ("Blockers", "\n".join(said.blockers)),
            ("Next", "\n".join(said.next_steps)),
        ),
    )


def remarks(result: GateEvaluated) -> Iterator[str]:
    if result.halted_by:
        yield f"halted by {result.halted_by}"
    if result.stated and result.stated.lower() not in _PLAIN_WORDS:
        yield f"stated as {result.stated}"
    if result.execution and result.execution.timed_out:
        yield "timed out"
    elif result.execution and result.execution.exit_status and "exited" not in (result.message or ""):
        yield f"exited {result.execution.exit_status}"
    if len(result.matches) > 1:
        yield f"matched {' → '.join(f'{match:g}%' for match in result.matches)}"
    if result.stalled:
        yield "stalled"
    if result.aborted:
        yield "aborted"
    if result.message and not (result.counts and _BARE_SHARE.fullmatch(result.message)):
        yield result.message
