"""What users would pick instead. Each records `steps` steps of ten items durably, and returns the seconds taken.

Setting up is not timed. Every SQLite file has `synchronous=FULL`.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, TypedDict

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

from bench.measuring import timed

os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false", OTEL_SDK_DISABLED="true")
Peer = Callable[[Path, int], float]
LIBRARIES = """
import click, eventsourcing.sqlite, pydantic
class Gate(pydantic.BaseModel):
    name: str
"""
"""A program that does nothing but load what any write needs."""


class BareTask(Aggregate):
    def __init__(self) -> None:
        self.done: list[str] = []

    @event("BatchCompleted")
    def complete_batch(self, items: list[str]) -> None:
        self.done += items


def items(step: int, size: int = 10) -> list[str]:
    return [f"component-{step * size + offset}" for offset in range(size)]


def durable(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON"):
        connection.execute(f"PRAGMA {pragma}")
    return connection


def raw_sqlite(folder: Path, steps: int) -> float:
    def work() -> None:
        for step in range(steps):
            database.execute("INSERT INTO events (body) VALUES (?)", [json.dumps({"step": step, "items": items(step)})])

    with closing(durable(folder / "raw.db")) as database:
        database.execute("CREATE TABLE events (position INTEGER PRIMARY KEY, body TEXT)")
        return timed(work)


def bare_eventsourcing(folder: Path, steps: int, size: int) -> float:
    """An aggregate that stays in memory, and one `save` for each of its events."""

    def work() -> None:
        for step in range(steps):
            task.complete_batch(items(step, size))
            application.save(task)

    settings = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(folder / "events.db")}
    with closing(Application(env=settings)) as application:
        application.save(task := BareTask())
        return timed(work)


def rewritten_json(folder: Path, steps: int) -> float:
    """The habit that batonlog replaces, done with care: a new file, fsync, a rename, and fsync of the folder."""

    def work() -> None:
        done: list[str] = []
        for step in range(steps):
            done += items(step)
            with open(folder / "checkpoint.tmp", "w") as file:
                file.write(json.dumps({"current_batch": step, "completed_components": done}, indent=2))
                file.flush()
                os.fsync(file.fileno())
            os.replace(folder / "checkpoint.tmp", folder / "checkpoint.json")
            os.fsync(directory)

    directory = os.open(folder, os.O_RDONLY)
    try:
        return timed(work)
    finally:
        os.close(directory)


def langgraph(folder: Path, steps: int) -> float:
    """With `DeltaChannel`, which stores each step's items once."""
    from langgraph.channels import DeltaChannel
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph

    def extended(done: list[str], writes: Sequence[list[str]]) -> list[str]:
        return [*done, *(item for write in writes for item in write)]

    class State(TypedDict):
        step: int
        done: Annotated[list[str], DeltaChannel(extended)]

    graph = StateGraph(State)
    graph.add_node("batch", lambda state: {"step": state["step"] + 1, "done": items(state["step"])})
    graph.add_edge(START, "batch")
    graph.add_conditional_edges("batch", lambda state: "batch" if state["step"] < steps else END)
    with closing(durable(folder / "langgraph.db")) as database:
        database.isolation_level = "DEFERRED"
        saver = SqliteSaver(database)
        saver.setup()
        compiled = graph.compile(checkpointer=saver)
        config: Any = {"configurable": {"thread_id": "bench"}, "recursion_limit": steps + 10}
        return timed(lambda: compiled.invoke({"step": 0, "done": []}, config, durability="sync"))


def dbos(folder: Path, steps: int) -> float:
    """As it comes, which is with SQLite's rollback journal."""
    from dbos import DBOS

    url = f"sqlite:///{folder / 'dbos.db'}"
    DBOS(config={"name": "bench", "system_database_url": url, "enable_otlp": False, "log_level": "ERROR"})
    batch = DBOS.step()(lambda step: items(step))

    @DBOS.workflow()
    def work() -> None:
        for step in range(steps):
            batch(step)

    DBOS.launch()
    try:
        return timed(work)
    finally:
        DBOS.destroy(destroy_registry=True)


def dbos_with_wal(folder: Path, steps: int) -> float:
    durable(folder / "dbos.db").close()
    return dbos(folder, steps)
