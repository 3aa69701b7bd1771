"""All that is recorded of one task, or of the run outside its tasks. Every event has its anchor in one such view."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from batonlog.domain import events as e
from batonlog.domain import scoring
from batonlog.domain.events import Entry
from batonlog.domain.history import entries_of
from batonlog.domain.results import Finding
from batonlog.domain.state import Task
from batonlog.domain.wording import listed
from batonlog.projections.audit.finding import AuditFinding, errors_in
from batonlog.projections.describing import describe
from batonlog.projections.report import exceptions, phrases, points
from batonlog.projections.report.blocks import (
    Cells,
    EvidencePage,
    Line,
    Point,
    Points,
    Ref,
    Section,
    Span,
    badge,
    code,
    details,
    line,
    table,
    view,
)
from batonlog.projections.report.model import Report
from batonlog.projections.report.review import CLAIMS
from batonlog.projections.report.totals import metric_totals
from batonlog.projections.subjects import subject_of

E = TypeVar("E", bound=e.Event)
OF_THE_RUN = "the-run"
_NOTES = {"blocker": "Blockers", "decision": "Decisions", "deviation": "Deviations", "note": "Notes"}
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class TaskViews:
    """The run's history is split by task once, however many views are made."""

    def __init__(self, report: Report) -> None:
        self._report, self._history = report, report.history
        self._entries: dict[str | None, list[Entry[e.Event]]] = defaultdict(list)
        self._findings: dict[str | None, list[AuditFinding]] = defaultdict(list)
        self._attempts: dict[int, int] = {}
        now: dict[str | None, int] = {}
        for entry in report.history.recorded:
            self._entries[entry.task if entry.task in report.run.tasks else None].append(entry)
            if isinstance(entry.event, e.TaskStatusChanged) and entry.id not in report.history.hidden:
                now[entry.task] = entry.event.attempt
            self._attempts[entry.position] = now.get(entry.task, 0)
        for finding in report.findings:
            self._findings[finding.task].append(finding)
        self._standing = {gate.last.position: gate.last for gate in report.gates}
        self._totals = metric_totals(report.history)

    def every(self) -> list[EvidencePage]:
        return [self.of(task) for task in (*self._report.run.tasks, None)]

    def holding(self, position: int) -> EvidencePage | None:
        tasks = (task for task, entries in self._entries.items() if any(each.position == position for each in entries))
        return next(map(self.of, tasks), None)

    def of(self, name: str | None) -> EvidencePage:
        run = self._report.run
        task = None if name is None else run.tasks[name]
        made = [each for each in self._concessions if each.task == name]
        sections = (
            Section("Findings", points.findings(self._findings[name], run)),
            exceptions.section(made),
            self._claims(name),
            self._gates(name),
            *((_items(task), _files(task, self._of(name, e.FilesChanged))) if task else ()),
            self._commits(name),
            *(self._notes(name, kind) for kind in _NOTES),
            Section("Handoffs", Points(tuple(map(points.handoff, reversed(self._of(name, e.HandoffRecorded)))))),
            self._metrics(name),
            _tokens(self._of(name, e.UsageRecorded)),
            self._events(name),
        )
        if task is None:
            return view(OF_THE_RUN, line("The run and its phases"), None, {}, sections)
        errors = errors_in(self._findings[name])
        verdict = phrases.verdict(task.verdict, errors, so_far=not task.ending)
        heading = line("Task", code(task.id), badge(phrases.state_of(task)), verdict)
        tone = "FAIL" if errors or task.status == "failed" else task.verdict
        return view(Ref("task", task.id).anchor, heading, tone, _facts(task), sections)

    @cached_property
    def _concessions(self) -> list[exceptions.Concession]:
        return exceptions.exceptions_in(self._report)

    def _of(self, task: str | None, kind: type[E]) -> list[Entry[E]]:
        return [entry for entry in entries_of(self._entries[task], kind) if entry.id not in self._history.hidden]

    def _gates(self, task: str | None) -> Section:
        """With the results that no longer count, since a failure that was retracted is evidence too."""
        results = list(entries_of(self._entries[task], e.GateEvaluated))
        tried = [each for each in results if not each.event.halted_by and each.id not in self._history.hidden]
        tries, so_far, numbers = Counter(map(subject_of, tried)), Counter[object](), {}
        for entry in tried:
            so_far[subject := subject_of(entry)] += 1
            if tries[subject] > 1:
                numbers[entry.id] = f"try {so_far[subject]:,} of {tries[subject]:,}"

        def concern(entry: Entry[e.GateEvaluated]) -> int:
            return scoring.SEVERITY[entry.event.status] if entry.position in self._standing else 0

        ordered = sorted(results, key=concern)[::-1]
        lead = "What stands and did not pass comes first, and then the latest." if len(results) > 2 else None
        return Section("Gates", Points(tuple(self._result(each, numbers.get(each.id)) for each in ordered)), lead, 20)

    def _result(self, entry: Entry[e.GateEvaluated], number: str | None) -> Point:
        result, ran, attempt = entry.event, entry.event.execution, self._attempts[entry.position]
        subject = subject_of(entry)
        commit, is_dirty = (result.code.commit, bool(result.code.dirty)) if result.code else (None, False)
        tests = [
            line(badge(check.outcome), phrases.test(check.name), Span(check.message or "", "block"))
            for check in sorted(result.checks, key=lambda check: check.outcome)
            if check.outcome != "passed"
        ]
        members = (*tests, *map(_reported, sorted(result.findings, key=lambda finding: finding.rank)))
        return Point(
            line(
                result.gate,
                line("for", phrases.owner(subject).to(None)) if result.item or not entry.task else None,
                badge(None if result.halted_by else result.evidence),
                badge(self._history.hidden.get(entry.id)),
            ),
            result.status,
            line(
                ", ".join(filter(None, [number, f"attempt {attempt} of the task" if attempt > 1 else None])),
                _stamp(entry),
            ),
            details(
                ("Outcome", "; ".join(points.remarks(result))),
                ("Checks", phrases.tally(result.tally())),
                ("Score", None if result.score is None else str(result.score)),
                ("Took", phrases.length(result.duration_ms)),
                ("Read from", listed(report.path for report in result.reports)),
                (
                    "Code",
                    commit and commit[:12] + " with uncommitted changes" * is_dirty,
                ),
            ),
            members,
            "What it found",
            ran.command if ran else None,
            _COLOURS.sub("", ran.output_tail or "").strip("\n") if ran else None,
            is_open=result.status != "PASS",
            anchor=_anchor(entry),
        )

    def _claims(self, task: str | None) -> Section:
        """That the audit has no objection does not show a claim to be true, so none is marked as such."""
        doubted = {each.position: each for each in self._findings[task] if each.finding in CLAIMS}

        def point(entry: Entry[e.ClaimRecorded]) -> Point:
            found = doubted.get(entry.position)
            verdict = found.finding.removesuffix("-claim") if found else "claimed"
            origin = line(
                f"about {entry.event.gate} at", phrases.event(entry.position), phrases.moment(entry.occurred_at)
            )
            return Point(line(f"“{entry.event.sentence}”"), verdict, origin, anchor=_anchor(entry))

        ranks = {position: rank for rank, position in enumerate(reversed(doubted), 1)}
        claims = sorted(self._of(task, e.ClaimRecorded), key=lambda entry: ranks.get(entry.position, 0))[::-1]
        return Section("Claims", Points(tuple(map(point, claims))), most=5)

    def _commits(self, task: str | None) -> Section:
        """Those that the task cites, and those that git has of it."""
        messages = {each.sha: each.message for entry in self._of(task, e.FilesChanged) for each in entry.event.commits}
        for matched in self._of(task, e.CommitsMatched)[-1:] if task else ():
            for commit in matched.event.commits:
                messages = {sha: said for sha, said in messages.items() if sha not in commit.cited_as}
                messages[commit.sha] = commit.message
        rows: Iterable[Cells] = ({"Commit": code(sha[:12]), "Message": said} for sha, said in messages.items())
        return Section("Commits", table(rows), most=20)

    def _notes(self, task: str | None, kind: str) -> Section:
        notes = (entry for entry in self._of(task, e.NoteRecorded) if entry.event.kind == kind)
        return Section(_NOTES[kind], Points(tuple(Point(line(note.event.text)) for note in notes)))

    def _metrics(self, task: str | None) -> Section:
        totals = self._totals.get(task, {})
        return Section("Metrics", table({"Metric": code(name), "Value": str(total)} for name, total in totals.items()))

    def _events(self, task: str | None) -> Section:
        entries = self._entries[task]
        with_cards = {each.id for each in (*entries_of(entries, e.GateEvaluated), *self._of(task, e.ClaimRecorded))}
        rows: Iterable[Cells] = (
            {
                "Position": phrases.event(entry.position, str(entry.position)),
                "When": phrases.moment(entry.occurred_at),
                "By": code(entry.source) if entry.source else entry.actor,
                "Event": line(phrases.shortened(describe(entry.event), 240), badge(self._history.hidden.get(entry.id))),
            }
            for entry in entries
        )
        anchors = (None if entry.id in with_cards else _anchor(entry) for entry in entries)
        return Section("Events", table(rows, anchors=anchors), most=20)


def _facts(task: Task) -> Cells:
    change = task.last_change
    carried = task.carried_from and line(
        "from run",
        phrases.run(task.carried_from),
        "and not checked again, so it says nothing about the code as it is now.",
    )
    return {
        "Title": task.title,
        "Carried over": carried,
        "Reason": change.reason if change and not carried else None,
        "Score": task.score,
        "Phase": task.phase,
        "Agent": task.agent,
        "Attempts": task.attempt if task.attempt > 1 else None,
        "Needs": line(*map(phrases.task, task.needs)),
        "Gates left": ", ".join(task.gates_pending),
        "When": phrases.period(task.started_at, task.finished_at),
        "Took": phrases.length(task.duration_ms),
        "Read from": code(task.source),
    }


def _items(task: Task) -> Section:
    def row(name: str) -> Cells:
        item = task.done.get(name)
        return {
            "Item": name,
            "Status": badge(task.item_status(name) or ("completed" if item else "pending")),
            "Score": item.score if item else None,
            "File": phrases.file(item.file_path if item else None),
            "Found": "; ".join(finding.issue for finding in item.findings) if item else None,
        }

    def concern(name: str) -> tuple[int, bool]:
        return -scoring.SEVERITY[task.item_status(name) or "PASS"], name in task.done

    return Section("Items", table(map(row, sorted({**task.items, **task.done}, key=concern))), most=20)


def _files(task: Task, changes: Sequence[Entry[e.FilesChanged]]) -> Section:
    changed = {path: str(file.change) for path, file in task.files.items()}
    planned = {path: "only planned" for entry in changes for path in entry.event.planned if path not in changed}
    rows: Iterable[Cells] = ({"File": phrases.file(path), "Change": how} for path, how in (changed | planned).items())
    return Section("Files", table(rows), most=20)


def _tokens(usage: Sequence[Entry[e.UsageRecorded]]) -> Section:
    def row(model: str) -> Cells:
        spent = [entry.event for entry in usage if entry.event.model == model]
        return {
            "Model": code(model),
            **{label: sum(getattr(each, kind) for each in spent) for kind, label in phrases.TOKENS.items()},
        }

    return Section("Tokens", table(map(row, dict.fromkeys(entry.event.model for entry in usage))))


def _reported(finding: Finding) -> Line:
    said = (("rule", finding.rule), ("expected", finding.expected), ("found", finding.found), ("fix", finding.fix))
    more = "; ".join(f"{label}: {text}" for label, text in details(*said))
    return line(badge(finding.severity), finding.issue, code(finding.location), more and f"({more})")


def _stamp(entry: Entry[e.Event]) -> Line:
    author = line("in", code(entry.source)) if entry.source else line("recorded by", entry.actor)
    return line("at", phrases.event(entry.position), author, phrases.moment(entry.occurred_at))


def _anchor(entry: Entry[e.Event]) -> str:
    return Ref("event", str(entry.position)).anchor
