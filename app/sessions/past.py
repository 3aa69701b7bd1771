"""Recording a session after the fact, beside whatever its hooks and earlier imports have recorded of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from batonlog.app.sessions import messages
from batonlog.app.sessions.hooked import Hooked
from batonlog.app.sessions.messages import Message
from batonlog.app.sessions.session import IDLE_AFTER, Session, runs_of
from batonlog.app.sessions.steps import TranscriptStep, Unread
from batonlog.app.sessions.usage import UsageLedger, UsageTally
from batonlog.domain import commands as c
from batonlog.domain import events as e
from batonlog.domain import times
from batonlog.domain.addressing import MAIN_TASK
from batonlog.domain.decide import decide
from batonlog.domain.errors import BadInput
from batonlog.domain.results import ItemResult
from batonlog.domain.state import WHOLE, Run, Task
from batonlog.formats.transcripts import acts
from batonlog.formats.transcripts.transcript import Transcript
from batonlog.journal import keys
from batonlog.journal.journal import Journal
from batonlog.store.transaction import Transaction

_Tallies = dict[tuple[str, str | None, str, str], UsageTally]
"""By run, agent, model and day."""


class PastSession(Session):
    """It may add to a run that has finished, since a transcript can grow. It has no conflicts with other sessions."""

    evidence = "parsed"

    def __init__(self, journal: Journal, transaction: Transaction, main: Transcript, root: str) -> None:
        super().__init__(journal, transaction, main.agent, main.opening.session, "", main.opening.started_at)
        self.actor, self._opening, self._root = journal.actor, main.opening, root
        self.runs = runs_of(self._name, transaction.catalog, transaction.run) or [self._run_id]
        self.is_copy = False
        """Whether it began with another session's records, whose times are not its own."""

    def move_to(self, at: str, key: str) -> str:
        """Gives the run of that time: hooks begin another run each time that a session is resumed."""
        self._occurred_at, self._key = at, key
        self._run_id = self.runs[0]
        for run in self.runs[1:]:
            if not _is_later(self.transaction.run(run).started_at, at):
                self._run_id = run
        return self._run_id

    def at_work(self, agent: str | None, agent_type: str | None) -> Task:
        """A task that ended before this moment goes on, in the same attempt."""
        if agent:
            self.at_work(None, None)
        task = self.task_of(agent)
        if task is None:
            at = self._occurred_at
            self._occurred_at = at if agent or self.is_copy or self.run.position else self._opening.started_at
            task = super().at_work(agent, agent_type)
            self._occurred_at = at
        elif task.ending and _is_later(self._occurred_at, task.finished_at):
            self.add(task, e.TaskStatusChanged(status="in_progress", attempt=task.attempt, automatic=True))
        return task

    def add(self, task: Task, event: e.Event) -> None:
        self.append(self.run, e.Fact(event, task.id))

    def do(self, task: str | None, command: c.Command, *, run: Run | None = None) -> None:
        run = self.run
        facts = decide(command, replace(run, finish=None) if run.finish else run, task)
        if isinstance(command, c.RecordGate) and self._is_overtaken(run.tasks[task or ""], command.report.gate):
            facts = [facts[0]._replace(event=facts[0].event.model_copy(update={"overtaken": True}))]
        elif isinstance(command, c.FinishTask):  # Items were left open, but nobody overruled anything.
            facts = [facts[0]._replace(event=facts[0].event.model_copy(update={"forced": False}))]
        for fact in facts:
            self.append(run, fact)

    def others(self) -> list[Run]:
        return []

    def _start(self, start: e.RunStarted) -> None:
        self.do(None, c.StartRun(start.model_copy(update={"root": self._root, "git_commit": self._opening.git_commit})))

    def _is_overtaken(self, task: Task, gate: str) -> bool:
        last = task.gates.get(gate, {}).get(WHOLE)
        if last is None or last.position > self.transaction.started_after:
            return False
        entry = self.transaction.entry(last.position)
        return entry is not None and _is_later(entry.occurred_at, self._occurred_at)


class Recorder:
    """Takes the steps of one session, in as many transactions as it likes."""

    def __init__(self, journal: Journal, main: Transcript, root: str, ledger: UsageLedger) -> None:
        self._journal, self._main, self._root, self._ledger = journal, main, root, ledger
        self._hooked = Hooked(journal, main)
        self._unread: dict[str, str] = {}
        self._last_message, self._is_replay = "", False
        """The main agent's latest message, and whether the log had it already."""
        self._last_at = main.opening.started_at
        self.run: str | None = None
        self.recorded = 0
        self.is_new = False

    def unhooked(self, steps: Iterator[TranscriptStep]) -> Iterator[TranscriptStep]:
        return self._hooked.without_theirs(steps)

    def record(self, transaction: Transaction, steps: Sequence[TranscriptStep]) -> None:
        session, before = PastSession(self._journal, transaction, self._main, self._root), transaction.position
        self.is_new |= session.runs[0] not in transaction.catalog.runs
        self._ledger.catch_up()
        tallies: _Tallies = defaultdict(UsageTally)
        try:
            for step in steps:
                self._last_at = max(self._last_at, step.at)
                if isinstance(step.what, acts.Spent):
                    self._spend(session, step, step.what, tallies)
                else:
                    self._take(session, step)
            for (_, agent, model, _), tally in tallies.items():
                if tally.messages:
                    session.move_to(tally.at, keys.digest("usage", tally.messages))
                    session.add(session.at_work(agent, None), tally.event(model))
        except BadInput:
            self._ledger.forget()
            raise
        self._ledger.position = transaction.position
        self.recorded += transaction.position - before
        self.run = session.runs[0] if session.runs[0] in transaction.catalog.runs else None

    def finish(self, transaction: Transaction) -> None:
        """Finish the session's runs. An open one stays open if hooks record it too, or it was active a moment ago."""
        session, before = PastSession(self._journal, transaction, self._main, self._root), transaction.position
        is_over = datetime.now(UTC) - times.to_datetime(self._last_at) > IDLE_AFTER and not self._hooked.saw_it
        session.move_to(self._last_at, "")
        session.note_unread(self._unread)
        for run in map(transaction.run, session.runs):
            if run.position and (run.finish or is_over):
                ended_at = run.finished_at if run.id != session.runs[-1] else None
                ended_at = max(filter(None, [ended_at or self._last_at, run.finished_at]), key=times.to_datetime)
                session.move_to(ended_at, keys.digest("ended", run.id, ended_at, run.verdict_so_far()))
                if session.run.id == run.id:
                    _end(session, run)
        self.recorded += transaction.position - before

    def _spend(self, session: PastSession, step: TranscriptStep, spent: acts.Spent, tallies: _Tallies) -> None:
        run = session.move_to(step.at, "")
        tally = tallies[run, step.agent, spent.model, step.at.partition("T")[0]]
        is_new = self._ledger.add(step.id, spent, tally)
        if step.agent is None and step.id != self._last_message:
            self._last_message, self._is_replay = step.id, not is_new
            session.is_copy |= not is_new
        if is_new and not (tally.at and (step.agent or MAIN_TASK) in session.run.active):
            session.move_to(step.at, keys.digest("began", self._main.opening.session, step.agent, step.at))
            session.at_work(step.agent, None)
        tally.at = step.at if is_new else tally.at

    def _take(self, session: PastSession, step: TranscriptStep) -> None:
        match step.what:
            case Unread(gates):
                self._unread.update(dict.fromkeys(gates, step.at))
            case Message() as message:
                self._tell(session, step, message)
            case acts.Planned() as planned if not session.transaction.keyed(key := keys.digest("listed", step.id)):
                session.move_to(step.at, key)
                _update_list(session, session.at_work(step.agent, None), planned)
            case acts.Began() | acts.Stopped():
                key = keys.digest(type(step.what).__name__, self._main.opening.session, step.agent, step.at)
                session.move_to(step.at, key)
                # A fork replays the subagents of its parent, too.
                if not session.transaction.keyed(key) and (session.task_of(step.agent) or not self._is_replay):
                    _begin_or_stop(session, step)

    def _tell(self, session: PastSession, step: TranscriptStep, message: Message) -> None:
        key = messages.key_of(message) or keys.digest(self._main.opening.session, step.at, message)
        if holder := session.transaction.keyed(key):
            # A fork rests on what its parent ran, which is in the parent's run.
            if holder.run not in session.runs and message.command:
                self._unread.update((result.gate, step.at) for result in message.command.results)
            return
        if message.claims:
            claims = (each.model_copy(update={"unread_at": self._unread.get(each.gate)}) for each in message.claims)
            message = message.model_copy(update={"claims": tuple(claims)})
        session.move_to(step.at, key)
        session.at_work(step.agent, None)
        messages.record(session, message)


def _begin_or_stop(session: PastSession, step: TranscriptStep) -> None:
    task = session.task_of(step.agent)
    if isinstance(step.what, acts.Began):
        agent_type = step.what.agent_type
        if task is None:
            session.at_work(step.agent, agent_type)
        elif agent_type and not task.agent:
            session.add(task, e.TaskDeclared(title=f"{agent_type} subagent", agent=agent_type))
    elif task and task.status == "in_progress":
        session.do(task.id, c.FinishTask(force="its agent stopped"))


def _update_list(session: PastSession, task: Task, planned: acts.Planned) -> None:
    """An item that was done stays, when the agent goes on to another list. One that was dropped undone goes."""
    kept = (item for item in task.items if item in task.done or not (planned.is_whole or item == planned.dropped))
    items, known = tuple(dict.fromkeys([*kept, *planned.items])), tuple(task.items)
    done = [ItemResult(name=item) for item, is_done in planned.items.items() if is_done and item not in task.done]
    # Some event has to hold the key, or the next import would bring this list back.
    if set(items) != set(known) or not done:
        has_grown = items[: len(known)] == known
        session.add(task, e.TaskDeclared(more_items=items[len(known) :]) if has_grown else e.TaskDeclared(items=items))
    if done:
        session.add(task, e.BatchCompleted(number=task.batches + 1, items=tuple(done)))


def _end(session: PastSession, run: Run) -> None:
    has_gone_on = bool(run.active)
    for name in list(run.active):
        stop = c.StopTask("failed", "the session ended before it had stopped", interrupted=True)
        session.do(name, c.FinishTask(force="the session ended") if name == MAIN_TASK else stop)
    (finished,) = decide(c.FinishRun(), replace(run, finish=None))
    if has_gone_on or finished.event != run.finish:
        session.append(run, finished)


def _is_later(one: str | None, other: str | None) -> bool:
    return bool(one and other and times.to_datetime(one) > times.to_datetime(other))
