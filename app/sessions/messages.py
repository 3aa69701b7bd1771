"""The messages that hooks post, and what each means for the log."""

from datetime import timedelta
from typing import Literal

from batonlog.app.sessions.session import Session, declare_conflicts
from batonlog.domain import commands as c
from batonlog.domain import events as e
from batonlog.domain.addressing import MAIN_TASK
from batonlog.domain.agents import AGENTS, CLAUDE
from batonlog.domain.conflicts import conflicts_in
from batonlog.domain.errors import BadInput
from batonlog.domain.results import Execution, GateReport
from batonlog.domain.state import Task, gate_status
from batonlog.domain.tool_calls import LONG_ID
from batonlog.domain.values import Id, Milliseconds, Model, Moment, Text
from batonlog.domain.wording import counted
from batonlog.journal import keys


class Edit(Model):
    path: Text
    created: bool = False
    deleted: bool = False
    only_comments: bool = False


class Version(Model):
    """A file as it was when the hook ran."""

    path: Text
    content: str | None
    """With `encoding`, it gives the bytes back. None if they must not wait in the inbox, and are read from disk."""
    encoding: str


class Command(Model):
    line: Text
    results: tuple[GateReport, ...] = ()
    gates: tuple[Id, ...] = ()
    """Those that ran without a result in the output, so that only the line's exit status speaks for them."""
    exit_status: int | None
    """None if it was not stated. For `gates`, that is a failure."""
    is_one_gate: bool = False
    """Whether a failure and the duration belong to `gates` alone. Only the first release's hooks post it."""
    timed_out: bool = False
    duration_ms: Milliseconds | None = None
    output_tail: str | None = None


class Message(Model):
    kind: Literal[
        "resumed",
        "started",
        "edited",
        "wrote",
        "ran",
        "committed",
        "claimed",
        "noted",
        "reported",
        "stopped",
        "compacting",
        "ended",
    ]
    client: str = CLAUDE.name
    session: Text
    agent: Id | None = None
    """None for the session's main agent."""
    agent_type: str | None = None
    call: str | None = None
    """The id of the tool call."""
    text: str | None = None
    edit: Edit | None = None
    version: Version | None = None
    command: Command | None = None
    commits: tuple[e.Commit, ...] = ()
    claims: tuple[e.ClaimRecorded, ...] = ()
    unread: dict[Id, Moment] | None = None
    """By gate, when something last ran that may have been it."""


_GONE_AFTER = timedelta(days=1)
"""A killed session never says that it has ended. If one was only idle, its next event starts another run."""


def key_of(message: Message) -> str | None:
    """For a tool call. It is the same for a hook that runs twice, a transcript, and a fork's copy of that."""
    if not message.call:
        return None
    scope = None if len(message.call) >= LONG_ID else message.session
    return keys.digest("call", scope, message.call, message.kind, message.edit and message.edit.path)


def record(session: Session, message: Message) -> None:
    session.note_unread(message.unread or {})
    match message:
        case Message(kind="resumed"):
            _interrupt_subagents(session, "its session was started again before it had stopped")
        case Message(kind="wrote", version=Version() as version):
            _import(session, version)
        case Message(kind="claimed"):
            _claimed(session, message)
        case Message(kind="stopped"):
            _stopped(session, message)
        case Message(kind="ended"):
            _ended(session)
        case _:
            _work(session, session.at_work(message.agent, message.agent_type), message)


def _work(session: Session, task: Task, message: Message) -> None:
    match message:
        case Message(kind="edited", edit=Edit() as edit):
            _edited(session, task, edit)
        case Message(kind="ran", command=Command() as command):
            _ran(session, task, command)
        case Message(kind="committed"):
            session.do(task.id, c.Record(e.FilesChanged(commits=message.commits)))
        case Message(kind="noted", text=str(text)):
            session.do(task.id, c.Record(e.NoteRecorded(text=text)))
        case Message(kind="reported"):
            _hand_back(session, task, message.text)
        case Message(kind="compacting"):
            _checkpoint(session, task, message.text)
        case _ if message.kind != "started":
            raise BadInput(f"a message of the kind {message.kind} lacks its details")


def _edited(session: Session, task: Task, edit: Edit) -> None:
    change = "created" if edit.created else "deleted" if edit.deleted else "modified"
    changed = e.FilesChanged.parse({change: (edit.path,), "only_comments": edit.only_comments})
    session.do(task.id, c.Record(changed))
    declare_conflicts(session, task, edit.path)


def _import(session: Session, version: Version) -> None:
    """It needs no key, since importing the latest version again records nothing."""
    from batonlog.app.importing.importer import import_bytes
    from batonlog.formats.text import read_bytes

    if version.content is None:
        data = read_bytes(session.journal.project.worktree / version.path, place=version.path)
    else:
        data = version.content.encode(version.encoding)
    for outcome in import_bytes(session.journal, session.transaction, version.path, data, session.actor):
        if outcome.result == "error":
            raise BadInput(outcome.reason or f"{outcome.path} cannot be read")


def _ran(session: Session, task: Task, command: Command) -> None:
    has_failed = command.exit_status != 0
    ending = "failed" if command.exit_status is None else f"exited {command.exit_status}"
    results = list(command.results)
    if command.gates and has_failed and not command.is_one_gate:
        text = f"`{command.line}` {ending}, which may not be the result of {' or '.join(command.gates)}"
        session.do(task.id, c.Record(e.NoteRecorded(text=text)))
    else:
        results += [
            GateReport(
                gate=gate,
                status="FAIL" if has_failed else "PASS",
                duration_ms=command.duration_ms if command.is_one_gate else None,
                message=f"the command {ending}" if has_failed else None,
            )
            for gate in command.gates
        ]
    execution = Execution(
        command=command.line,
        exit_status=command.exit_status,
        timed_out=command.timed_out,
        output_tail=command.output_tail,
    )
    for result in results:
        # In `ruff check && pytest`, the status of the tests is not that of the linter that passed.
        own = (
            execution.model_copy(update={"exit_status": None}) if result.status == "PASS" and has_failed else execution
        )
        session.do(task.id, c.RecordGate(result, session.evidence, execution=own))


def _claimed(session: Session, message: Message) -> None:
    """A subagent that has not started is one of the client's own helpers."""
    task = session.task_of(message.agent) if message.agent else session.at_work(None, message.agent_type)
    if task:
        for claim in message.claims:
            session.append(session.run, e.Fact(claim, task.id))


def _hand_back(session: Session, task: Task, text: str | None) -> None:
    if text and text != task.handoff_notes:
        session.do(task.id, c.Record(e.HandoffRecorded(notes=text, recipient=MAIN_TASK)))


def _stopped(session: Session, message: Message) -> None:
    task, main = session.task_of(message.agent), session.task_of(None)
    if task is None:
        # Claude Code's own helpers stop without having started, under the session's type or under none.
        if not message.agent_type or (main and main.agent == message.agent_type):
            return
        task = session.at_work(message.agent, message.agent_type)
        session.do(task.id, c.Record(e.NoteRecorded(text="It stopped, but its start was not seen.")))
    has_reported = task.status == "in_progress" and task.handoff and task.handoff.recipient == MAIN_TASK
    if not has_reported:
        _hand_back(session, task, message.text)
    if task.status == "in_progress":
        session.do(task.id, c.FinishTask(force="its agent stopped"))


def _checkpoint(session: Session, task: Task, trigger: str | None) -> None:
    """Record where the session stands, for the agent that is about to forget it."""
    lines = [f"Checkpoint before the context was compacted{f' ({trigger})' if trigger else ''}."]
    for each in session.run.tasks.values() if task.id == MAIN_TASK else [task]:
        gates = [f"{gate} {gate_status(subjects)}" for gate, subjects in each.gates.items()]
        facts = ", ".join([each.status.replace("_", " "), f"{counted(len(each.files), 'file')} changed", *gates])
        lines.append(f"- {each.id} ({each.agent or each.title}): {facts}.")
        if each.id != task.id and each.handoff_notes:
            lines[-1] += f" It reported: {' '.join(each.handoff_notes.split()):.300}"
    open_conflicts = [conflict for conflict in conflicts_in(session.run) if not conflict.resolution]
    lines += [f"- Conflict: {' and '.join(conflict.tasks)} changed {conflict.file}." for conflict in open_conflicts]
    if task.handoff_notes == "\n".join(lines):
        return
    if not session.has_saved_plan():
        session.do(task.id, c.DeclareTask(e.TaskDeclared(profile="plan")))
    session.do(task.id, c.Record(e.HandoffRecorded(notes="\n".join(lines))))


def _interrupt_subagents(session: Session, reason: str) -> None:
    for name in [name for name in session.run.active if name != MAIN_TASK]:
        session.do(name, c.StopTask("failed", reason, interrupted=True))


def _ended(session: Session) -> None:
    """A run with loose ends stays open, for `resume` and `conflict resolve`, until a later session has had its turn."""
    run = session.run
    if not run.position:
        return
    _finish_earlier_runs(session)
    _interrupt_subagents(session, "the session ended before it had stopped")
    if MAIN_TASK in run.active:
        session.do(MAIN_TASK, c.FinishTask(force="the session ended"))
    is_all_done = all(task.status == "completed" for task in run.tasks.values())
    if is_all_done and all(conflict.resolution for conflict in conflicts_in(run)):
        session.do(None, c.FinishRun())


def _finish_earlier_runs(session: Session) -> None:
    """Those of sessions that ended before this one began, and of sessions that were killed and never resumed."""
    began = next(session.transaction.rows(session.run.id)).position
    for other in session.others():
        is_over = session.silence_of(other) > _GONE_AFTER if other.active else other.position < began
        if is_over:
            # A session that was only imported had no hook to report its end.
            last = session.transaction.entry(other.position)
            is_hooked = last is not None and last.actor in {agent.actor for agent in AGENTS.values()}
            for name in list(other.active):
                lost = c.StopTask("failed", "its session was silent for a day", interrupted=True)
                is_lost = is_hooked or name != MAIN_TASK
                session.do(name, lost if is_lost else c.FinishTask(force="the session ended"), run=other)
            session.do(None, c.FinishRun(), run=other)
