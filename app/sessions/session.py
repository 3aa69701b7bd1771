"""A session's run, its agents' tasks and their conflicts with other sessions, as one message finds them."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from itertools import count, takewhile

from batonlog.domain import commands as c
from batonlog.domain import times
from batonlog.domain.addressing import MAIN_TASK
from batonlog.domain.agents import Agent
from batonlog.domain.decide import decide
from batonlog.domain.events import ConflictRecorded, Fact, NoteRecorded, RunStarted, TaskDeclared
from batonlog.domain.run_catalogs import Catalog
from batonlog.domain.state import SESSIONS, WHOLE, Run, Task
from batonlog.domain.unread_commands import UNREAD_NOTES
from batonlog.domain.values import Evidence, Json
from batonlog.journal import keys
from batonlog.journal.journal import Journal
from batonlog.journal.writing import new_run
from batonlog.store.transaction import Transaction

_MOST_OTHERS = 32
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def run_of(session: str, catalog: Catalog, load: Callable[[str], Run]) -> str:
    """The open run of a session, or the one that it would start: `session-3f2a9c1d`, then `session-3f2a9c1d.2`.

    The name is longer if another session has had the short one, as happens with UUIDs that begin with the time.
    """
    whole = re.sub(r"[^\w-]", "_", session)[:100]
    names = [whole[:8], whole[:13], whole] if _UUID.fullmatch(session) else [whole]
    for name in (*names, f"{whole}-{keys.digest(session)[:8]}"):
        run = next(run for run in _series(f"{SESSIONS}-{name}") if run not in catalog.runs or catalog.runs[run].is_open)
        known = run if run in catalog.runs else f"{SESSIONS}-{name}"
        if known not in catalog.runs or _is_of(load(known), session):
            break
    return run


def runs_of(session: str, catalog: Catalog, load: Callable[[str], Run]) -> list[str]:
    """All that it has had, oldest first."""
    first = run_of(session, catalog, load).partition(".")[0]
    return list(takewhile(catalog.runs.__contains__, _series(first)))


def _series(first: str) -> Iterator[str]:
    return (f"{first}.{number}" if number > 1 else first for number in count(1))


def _is_of(run: Run, session: str) -> bool:
    """A run that does not name its session is taken for this one's."""
    first = next(iter(run.tasks), None)
    return first is None or run.tasks[first].settings.get("session", session) == session


class Session:
    """It has a run to itself, so that what hooks see never sways the addressing or the verdict of the user's runs."""

    evidence: Evidence = "witnessed"

    def __init__(
        self, journal: Journal, transaction: Transaction, client: Agent, name: str, key: str, occurred_at: str
    ) -> None:
        self.journal, self.transaction, self._key, self._occurred_at = journal, transaction, key, occurred_at
        self._client, self.actor = client, client.actor
        self._name, self._run_id = name, run_of(name, transaction.catalog, transaction.run)

    @property
    def run(self) -> Run:
        return self.transaction.run(self._run_id)

    def task_of(self, agent: str | None) -> Task | None:
        return self.run.tasks.get(agent or MAIN_TASK)

    def at_work(self, agent: str | None, agent_type: str | None) -> Task:
        """The agent's task, in progress. The run and the task start when they are first needed."""
        if not self.run.position:
            # A hook only watches, so a failing test halts nothing.
            self._start(RunStarted(kind="implicit", name=SESSIONS, settings={"fail_fast_enabled": False}))
        name = agent or MAIN_TASK
        if name not in self.run.active:
            title = f"{agent_type or 'A'} subagent" if agent else f"{self._client.title} session"
            settings: dict[str, Json] = {"session": self._name, **({"parent": MAIN_TASK} if agent else {})}
            declared = TaskDeclared(
                title=title, agent=agent_type or (None if agent else self._client.actor), settings=settings
            )
            self.do(name, c.StartTask(declared, automatic=agent is None))
        return self.run.tasks[name]

    def has_saved_plan(self) -> bool:
        """Whether an agent saves checkpoints of its own, which ours must not displace in `checkpoint latest`."""
        runs = map(self.transaction.run, self._open_runs(sessions=False))
        plans = (run.tasks[name] for run in runs for name in run.profiles.get("plan", ()))
        return any(plan.handoff and plan.status != "completed" for plan in plans)

    def others(self) -> list[Run]:
        """The open runs of other sessions: the latest, if there are very many."""
        names = [name for name in self._open_runs(sessions=True) if name != self._run_id]
        return [self.transaction.run(name) for name in names[-_MOST_OTHERS:]]

    def silence_of(self, run: Run) -> timedelta:
        """How long before this message the last event of a run happened."""
        last = self.transaction.entry(run.position)
        return self.since(last.occurred_at if last else None)

    def since(self, moment: str | None) -> timedelta:
        return timedelta(milliseconds=times.milliseconds_between(moment, self._occurred_at) or 0)

    def note_unread(self, unread: Mapping[str, str]) -> None:
        """Note a command that may have run a gate unseen, if it came after the gate's last recorded result."""
        for gate, at in unread.items():
            results = [task.gates[gate][WHOLE] for task in self.run.tasks.values() if WHOLE in task.gates.get(gate, ())]
            entries = filter(None, (self.transaction.entry(each.position) for each in results))
            is_later = [times.to_datetime(at) >= times.to_datetime(each.occurred_at or at) for each in entries]
            key = keys.digest("unread", self._run_id, gate, at)
            if gate in UNREAD_NOTES and is_later and all(is_later) and not self.transaction.keyed(key):
                note = Fact(NoteRecorded(text=UNREAD_NOTES[gate]), MAIN_TASK if self.task_of(None) else None)
                self.transaction.append(self._run_id, note._replace(occurred_at=at), actor=self.actor, key=key)

    def do(self, task: str | None, command: c.Command, *, run: Run | None = None) -> None:
        run = run or self.run
        for fact in decide(command, run, task):
            self.append(run, fact)

    def append(self, run: Run, fact: Fact) -> None:
        """Record a fact without asking the rules."""
        self.transaction.append(run.id, Fact(fact.event, fact.task, self._occurred_at), actor=self.actor, key=self._key)

    def _start(self, start: RunStarted) -> None:
        self.do(None, new_run(self.journal, self.transaction, start))

    def _open_runs(self, *, sessions: bool) -> list[str]:
        catalog = self.transaction.open_catalog
        return [name for name in catalog.in_order() if catalog.runs[name].is_session == sessions]


IDLE_AFTER = timedelta(minutes=30)
"""A session that has been silent this long is no longer at work on its files."""


def declare_conflicts(session: Session, task: Task, path: str) -> None:
    """An agent of another session is named `<run>/<task>`, and their conflict is kept in one of the two runs."""
    run = session.run
    # Delegating a file is no conflict, but changing it under a subagent that is still at work on it is one.
    rivals = [name for name in _at_work_on(run, path) if name != MAIN_TASK] if task.id == MAIN_TASK else []
    # A subagent that was cut off never says that it has stopped.
    rivals = [name for name in rivals if session.since(run.tasks[name].updated_at) < IDLE_AFTER]
    for other in session.others():
        if other.active and session.silence_of(other) < IDLE_AFTER:
            for name in _at_work_on(other, path):
                if f"{run.id}/{task.id}" not in _known_rivals(other, name, path):
                    rivals.append(f"{other.id}/{name}")
    known = _known_rivals(run, task.id, path)
    if new := [name for name in rivals if name not in known]:
        # The rules would refuse a task of another run.
        session.append(run, Fact(ConflictRecorded(file=path, tasks=(task.id, *new)), task.id))


def _at_work_on(run: Run, path: str) -> list[str]:
    return [name for name in run.active if path in run.tasks[name].files]


def _known_rivals(run: Run, task: str, path: str) -> set[str]:
    return {name for clash in run.conflicts if clash.file == path and task in clash.tasks for name in clash.tasks}
