"""Where to carry on: all that a fresh agent needs to know about one piece of unfinished work, and its prompt."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import NamedTuple

from batonlog.domain import plan_progress
from batonlog.domain.events import FilesChanged, HandoffRecorded, NoteRecorded, RunFinished, TaskStatusChanged
from batonlog.domain.history import History
from batonlog.domain.overtaking import commits_without_summary
from batonlog.domain.state import WHOLE, Run, Task
from batonlog.domain.unfinished import Work, finish_of
from batonlog.domain.wording import clipped, counted, listed, one_line
from batonlog.projections.checkpoints.documents import as_imported
from batonlog.projections.hindsight import Hindsight

EVENTS = (HandoffRecorded, TaskStatusChanged, NoteRecorded, FilesChanged, RunFinished)
"""What a history must hold, beside the run's state."""
_MOST_OWED = 2


@dataclass(frozen=True)
class NextBatch:
    number: int
    of: int | None
    items: list[str]


@dataclass(frozen=True)
class OtherWork:
    run: str
    task: str | None
    title: str | None
    status: str


@dataclass
class Resumption:
    found: bool = False
    run: str | None = None
    finish_position: int | None = None
    """Of the event that finished the run, if the work was imported after that."""
    task: str | None = None
    title: str | None = None
    phase: str | None = None
    status: str | None = None
    """The task's, or `paused` for a handoff file that names none."""
    interrupted: bool = False
    attempt: int | None = None
    reason: str | None = None
    updated_at: str | None = None
    source: str | None = None
    paused: bool = False
    context: str | None = None
    current_step: str | None = None
    completed: list[str] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)
    elided: bool = False
    next_batch: NextBatch | None = None
    gates_pending: list[str] = field(default_factory=list)
    """Still to be run, those that fail-fast skipped included."""
    gates_halted: list[str] = field(default_factory=list)
    gates_skipped: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    files_planned: list[str] = field(default_factory=list)
    decisions: list[str] = field(default_factory=list)
    blockers: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)
    others: list[OtherWork] = field(default_factory=list)
    commits: list[str] = field(default_factory=list)
    """Those that an import matched to the task."""
    notices: list[str] = field(default_factory=list)
    """What else a planning tree has open, or has left behind."""

    def prompt(self, max_chars: int | None = None) -> str:
        """As Markdown for a fresh agent, shortened to fit."""
        return _prompt(self, max_chars)


def resumption(work: Work, history: History, others: Sequence[Work] = ()) -> Resumption:
    found = Resumption(True, work.run.id, status="paused", updated_at=work.updated_at, others=mentions(others))
    if finish := finish_of(history):
        found.finish_position = finish.position
    if work.task:
        _add_task(found, work.run, work.task)
        _add_gates(found, work.task)
        _add_history(found, work.task, history)
    if work.pause:
        _add_pause(found, work.pause.event, work.task)
        found.source = work.pause.source
        notes = (entry.event for entry in history.events(NoteRecorded) if entry.source == work.pause.source)
        stated = [note.text for note in notes if note.kind == "decision"] if work.pause.source else []
        found.decisions = _distinct([*found.decisions, *stated])
    elif work.task and work.task.pause:
        found.blockers = _distinct([*found.blockers, *work.task.pause.blockers])
        if steps := paused_steps(work.task):
            found.completed, found.pending = steps
            found.current_step, found.next_batch = current_step(work.task), None
    return found


def mentions(work: Sequence[Work]) -> list[OtherWork]:
    return [
        OtherWork(
            piece.run.id, piece.task.id, piece.task.title, "paused" if piece.kind == "paused" else piece.task.status
        )
        if piece.task
        else OtherWork(piece.run.id, None, piece.pause.source if piece.pause else None, "paused")
        for piece in work
    ]


def notices(run: Run, history: History, work: Sequence[Work]) -> Iterator[str]:
    """What a planning tree has open. Shipped milestones and the backlog are left to the audit.

    `history` must hold `hindsight.EVENTS`.
    """
    hindsight = Hindsight(run, history)
    points = [point for point in hindsight.open_points() if not point.gate.member.is_shipped]
    owed = [point for point in points if point.kind == "owed"]
    for point in points:
        if point.kind in ("failed", "unnoticed") and point.details:
            yield f"{point.message} Open: {listed(point.details, most=3)}."
        elif point.kind != "owed":
            yield point.message
    yield from (point.message for point in owed[-_MOST_OWED:])
    if earlier := [point.gate.subject.folder for point in owed[:-_MOST_OWED]]:
        yield f"A person also owes checks in {listed(earlier, most=3)}; `batonlog audit unverified-phase` names them."
    passed = [
        (piece.task, piece.passed_over) for piece in work if piece.run is run and piece.task and piece.passed_over
    ]
    members = ((task, why, hindsight.roadmaps.of_task(task)) for task, why in passed)
    recent = [
        f"`{task.id}` ({', and '.join(filter(None, (commits_without_summary(task), why)))})"
        for task, why, member in members
        if not (member.is_shipped or member.is_parked)
    ]
    if recent:
        yield f"Not offered: {listed(recent[::-1], most=3)}."
    if phase := next(hindsight.roadmaps.unplanned_phases(), None):
        title = f" ({phase.title})" if phase.title else ""
        yield f"Phase {phase.id}{title} is open in the roadmap, and has no GSD plan yet."


def current_step(task: Task) -> str | None:
    """The one that the last handoff named, until that is done; then the first that is not."""
    stated = task.handoff.current_step if task.handoff else None
    if task.status == "completed":
        return None
    return stated if stated and stated not in task.done else plan_progress.first_open_step(task)


def paused_steps(task: Task) -> tuple[list[str], list[str]] | None:
    """The done and the open steps in the words of a handoff file, while those stand in for the plan's."""
    if task.status == "completed" or not (task.pause and (task.pause.done_steps or task.pause.open_steps)):
        return None
    done_since = [step for step in task.pause.open_steps if step in task.done]
    return [*task.pause.done_steps, *done_since], [step for step in task.pause.open_steps if step not in task.done]


def _add_task(found: Resumption, run: Run, task: Task) -> None:
    found.task, found.title, found.phase, found.source = task.id, task.title, task.phase, task.source
    found.status, found.attempt, found.elided = task.status, task.attempt, task.elided
    found.reason = task.last_change.reason if task.last_change else None
    found.interrupted = bool(task.last_change and task.last_change.interrupted)
    found.context, found.next_steps = task.handoff_notes, list(task.next_steps)
    found.commits = list(task.in_git.commits) if task.in_git else []
    found.reason = found.reason or commits_without_summary(task)
    found.files, found.decisions = list(task.files), _distinct(task.decisions)
    # The next attempt of a task that stopped does its failed items again.
    is_stopped = task.status in ("failed", "blocked")
    kept = {item: None for item in task.done if not (is_stopped and task.item_status(item) == "FAIL")}
    found.completed = list(kept)
    optional = set(task.optional).difference(task.done)
    found.pending = [item for item in {**task.items, **task.done} if item not in kept and item not in optional]
    if task.profile == "plan" or (task.handoff and task.handoff.current_step):
        found.current_step = current_step(task)
    elif found.pending:
        found.next_batch = _next_batch(task, found.pending, run.policy(task).checkpoint_batch_size)


def _next_batch(task: Task, pending: list[str], size: int) -> NextBatch:
    """Where an imported list has a gap, only its file knows how much is left, and nobody what comes next."""
    needed = task.batches + ceil(len(pending) / size)
    if not task.elided:
        return NextBatch(task.batches + 1, needed, pending[:size])
    stated = as_imported(task.document).get("total_batches")
    return NextBatch(task.batches + 1, max(needed, stated) if type(stated) is int else None, [])


def _add_gates(found: Resumption, task: Task) -> None:
    waiting = set(task.gates_pending)
    for gate, subjects in task.gates.items():
        for subject, standing in subjects.items():
            name = gate if subject == WHOLE else f"{gate} ({subject})"
            if standing.halts:
                found.gates_halted.append(name)
            elif standing.status == "SKIPPED":
                found.gates_skipped.append(name)
                if subject == WHOLE and standing.result and standing.result.halted_by:
                    waiting.add(gate)
    found.gates_pending = [gate for gate in task.declared_gates if gate in waiting]


def _add_history(found: Resumption, task: Task, history: History) -> None:
    """Blockers and planned files are not part of a task's state. A completion clears the blockers before it."""
    blockers: list[str] = []
    planned: list[str] = []
    for entry in history.entries:
        match entry.event if entry.task == task.id else None:
            case NoteRecorded(kind="blocker", text=text):
                blockers.append(text)
            case TaskStatusChanged(status="completed"):
                blockers.clear()
            case FilesChanged(planned=paths):
                planned += paths
    handed = task.handoff.blockers if task.handoff and not task.handoff.paused else ()
    found.blockers = _distinct([*blockers, *handed])
    found.files_planned = [path for path in _distinct(planned) if path not in task.files]


def _add_pause(found: Resumption, pause: HandoffRecorded, task: Task | None) -> None:
    """A handoff file words the steps its own way, so its lists stand in for the plan's until one is done live."""
    found.paused = True
    found.context = pause.notes or found.context
    found.next_steps = list(pause.next_steps) or found.next_steps
    found.blockers = _distinct([*found.blockers, *pause.blockers])
    has_moved_on = task is not None and task.batches > 0
    if not has_moved_on and (pause.done_steps or pause.open_steps):
        found.completed, found.pending = list(pause.done_steps), list(pause.open_steps)
        found.current_step, found.next_batch = pause.current_step, None


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


class _Room(NamedTuple):
    """How many entries a list may show, and how many characters an entry and the context may have."""

    entries: int
    entry: int
    context: int


_ROOMS = (_Room(50, 2000, 20_000), _Room(25, 500, 4000), _Room(12, 300, 2500), _Room(6, 200, 1200), _Room(2, 100, 300))
_OTHERS = 5
_CLOSING = "Do not repeat work that is already completed."


def _prompt(found: Resumption, budget: int | None) -> str:
    """Within `budget` characters, if given: every section gets shorter before any is lost."""
    if not found.found:
        noticed = _notices(found, _ROOMS[1])
        return (_nothing(found.others) + (noticed and f"\n{noticed}\n"))[:budget]
    for room in _ROOMS:
        text = "\n\n".join(filter(None, _sections(found, room))) + "\n"
        if budget is None or len(text) <= budget:
            return text
    assert budget is not None
    ending = f"…\n\n{_CLOSING}\n"
    return (text[: max(0, budget - len(ending))] + ending)[:budget]


def _nothing(waiting: Sequence[OtherWork]) -> str:
    if not waiting:
        return "Nothing to resume.\n"
    names = listed(other.task for other in waiting)
    return f"Nothing to resume. Not started yet: {names}. `batonlog ready` lists the tasks that can start.\n"


def _sections(found: Resumption, room: _Room) -> Iterator[str]:
    yield f"# Resume: {_line(found.title or found.task or 'paused work', room)}"
    yield _standing(found, room)
    yield _section("Context", [clipped(found.context.strip(), room.context)] if found.context else [])
    yield _section("Current step", [_line(found.current_step, room)] if found.current_step else [])
    if batch := found.next_batch:
        title = f"Next batch: {batch.number}" + (f" of {batch.of}" if batch.of else "")
        yield _section(title, _list(batch.items, room) or ["Declare the items again to see what it holds."])
    yield _section(f"Completed ({len(found.completed):,})", _latest(found.completed, room, "- [x]"))
    gap = ["- … the imported list has a gap"] if found.elided else []
    yield _section(f"Remaining ({len(found.pending):,})", [*_list(found.pending, room, "- [ ]"), *gap])
    yield _section("Gates", _list(list(_gates(found)), room))
    yield _section("Commits so far", _latest(found.commits, room))
    yield _section("Files touched", _latest(found.files, room))
    yield _section("Files planned", _list(found.files_planned, room))
    yield _section("Decisions", _latest(found.decisions, room))
    yield _section("Blockers", _latest(found.blockers, room))
    yield _section("Next steps", _list(found.next_steps, room))
    yield _notices(found, room)
    others = [_other(other, found) for other in found.others]
    yield _section("Other unfinished work", _list(others, _Room(min(room.entries, _OTHERS), min(room.entry, 200), 0)))
    yield " ".join(filter(None, (_CLOSING, _how_to_reopen(found), _how_to_go_on(found))))


def _standing(found: Resumption, room: _Room) -> str:
    where = f"run `{found.run}`" + (f", phase {found.phase}" if found.phase else "")
    status = (found.status or "").replace("_", " ")
    if found.task is None:
        said = f"Work in {where} is paused"
    elif found.paused and found.status in ("pending", "completed"):
        said = f"Task `{found.task}` ({where}) is {'completed, and work is ' * (status == 'completed')}paused"
    else:
        attempt = f" on attempt {found.attempt}" if (found.attempt or 0) > 1 else ""
        reason = f": {_line(found.reason, room).rstrip('.')}" if found.reason else ""
        state = "was interrupted" if found.interrupted else "has failed" if status == "failed" else f"is {status}"
        said = f"Task `{found.task}` ({where}) {state}{attempt}{reason}"
    when = (found.updated_at or "")[:16].replace("T", " ")
    active = f" Last active {when}{' UTC' if ' ' in when else ''}." if when else ""
    return f"{said}.{active}" + (f" From `{found.source}`." if found.source else "")


def _notices(found: Resumption, room: _Room) -> str:
    return _section("Also worth knowing", _list(found.notices, room))


def _gates(found: Resumption) -> Iterator[str]:
    yield from (f"{gate}: failed, and halts the work until it passes or is waived" for gate in found.gates_halted)
    yield from (f"{gate}: skipped" for gate in found.gates_skipped)
    yield from (f"{gate}: pending" for gate in found.gates_pending if gate not in found.gates_skipped)


def _other(other: OtherWork, found: Resumption) -> str:
    run = "" if other.run == found.run else f", run `{other.run}`"
    name = f"`{other.task}`" if other.task else "A handoff"
    return f"{name} ({other.status.replace('_', ' ')}{run})" + (f": {other.title}" if other.title else "")


def _how_to_reopen(found: Resumption) -> str:
    if found.finish_position is None:
        return ""
    return f"The run has ended, so first open it again: `batonlog retract {found.finish_position} --reason reopened`."


def _how_to_go_on(found: Resumption) -> str:
    if found.task is None or found.status == "completed":
        return ""
    if found.status == "in_progress":
        return "Carry on from where it stands."
    if found.status == "pending" and found.commits:
        return "Read its commits first: the work may be done, and only the record of it missing."
    start = f"`batonlog task start {shlex.quote(found.task)} --run {shlex.quote(found.run or '')}`"
    return f"{start} {'begins its next attempt' if found.attempt else 'claims the task'}."


def _section(title: str, lines: Sequence[str]) -> str:
    return "\n".join([f"## {title}", "", *lines]) if lines else ""


def _list(texts: Sequence[str], room: _Room, mark: str = "-") -> list[str]:
    lines = [f"{mark} {_line(text, room)}" for text in texts[: room.entries]]
    left = len(texts) - len(lines)
    return [*lines, f"- … and {left:,} more (`batonlog resume --json` lists all)"] if left else lines


def _latest(texts: Sequence[str], room: _Room, mark: str = "-") -> list[str]:
    """Of work that is done, the most recent matters most."""
    lines = _list(texts[-room.entries :], room, mark)
    left = len(texts) - len(lines)
    return [f"- … {counted(left, 'earlier one')}", *lines] if left else lines


def _line(text: str, room: _Room) -> str:
    return clipped(one_line(text), room.entry)
