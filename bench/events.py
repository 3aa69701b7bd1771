"""The cost of one event from Python, beside its floor and beside other libraries."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

from eventsourcing.persistence import StoredEvent

import batonlog
from batonlog.domain import commands as c
from batonlog.domain.decide import decide
from batonlog.domain.events import Entry, Event, NoteRecorded, TaskStatusChanged
from batonlog.domain.evolve import evolve
from batonlog.domain.results import GateReport, ItemResult
from batonlog.domain.secrets import might_hold_secret
from batonlog.domain.state import Run
from batonlog.store import form
from batonlog.store.merkle import leaf_hash
from batonlog.store.reader import Reader
from batonlog.store.sqlite import SQLiteBackend
from bench import peers
from bench.measuring import Figure, in_turn, size_on_disk, timed
from bench.workloads import Bench

STEPS = 1000


class Kind(NamedTuple):
    """A kind of event, by the number of its step."""

    record: Callable[[batonlog.Task, int], object]
    command: Callable[[int], c.Command]
    items: int = 1
    """As many as bare eventsourcing saves in its place."""


def _batch(size: int) -> Kind:
    return Kind(
        lambda task, step: task.complete_batch(peers.items(step, size)),
        lambda step: c.CompleteBatch(tuple(ItemResult(name=name) for name in peers.items(step, size))),
        size,
    )


TEN_ITEMS = _batch(10)
KINDS = {
    "A note": Kind(
        lambda task, step: task.note(f"Step {step} is done"),
        lambda step: c.Record(NoteRecorded(text=f"Step {step} is done")),
    ),
    "A batch of one item": _batch(1),
    "A gate": Kind(
        lambda task, step: task.gate("tests", status="PASS"),
        lambda step: c.RecordGate(GateReport(gate="tests", status="PASS")),
    ),
    "A batch of ten items": TEN_ITEMS,
}


def through_the_api(store: Path | str, steps: int, kind: Kind = TEN_ITEMS) -> float:
    def work() -> None:
        for step in range(steps):
            kind.record(task, step)

    with batonlog.Log(store) as log:
        task = log.run().task("bench")
        return timed(work)


def floor(folder: Path, steps: int, kind: Kind) -> float:
    """What every write must do, in one loop: validate, decide, look for secrets, hash, append under the lock, fold.

    It has no API, finds no task, keeps no key, snapshot or checkpoint file, and warns of nothing.
    """

    def work() -> None:
        for step in range(steps):
            command = kind.command(step)
            with backend.lock(1), backend.transaction(write=True):
                backend.check_format()
                (fact,) = decide(command, run, "task")
                might_hold_secret((data := form.event_data(fact.event)).decode())
                parts = form.encode(entry := next_entry(fact.event), data)
                backend.events.insert_events([StoredEvent("run", entry.position, fact.event.type, bytes(parts))])
                backend.execute("INSERT INTO leaves VALUES (?, ?, ?)", entry.position, leaf_hash(parts.header), 0)
                evolve(run, entry)

    def next_entry(event: Event) -> Entry[Event]:
        at, now = reader.head().position + 1, datetime.now(UTC).isoformat()
        return Entry(at, os.urandom(16).hex(), "run", "task", "me", "", at, now, now, None, None, None, event)

    SQLiteBackend.create(folder, timeout=1)
    with closing(SQLiteBackend(folder)) as backend:
        backend.add_indexes()
        reader, run = Reader(backend), Run("run")
        evolve(run, next_entry(TaskStatusChanged(status="in_progress")))
        return timed(work)


def api(bench: Bench) -> Iterator[Figure]:
    """A new database commits more slowly until its WAL has grown, and ours grows less. So two lengths are measured."""
    for (steps, rounds), (name, kind) in product([(STEPS, 21), (bench.size(10 * STEPS), 5)], KINDS.items()):
        contenders = {
            "ours": partial(through_the_api, kind=kind),
            "bare": partial(peers.bare_eventsourcing, size=kind.items),
            "floor": partial(floor, kind=kind),
        }
        took = _per_step(bench, contenders, steps, rounds)
        yield _ratio(
            f"{name} from Python, {steps:,} times, over bare eventsourcing", took["ours"], took["bare"], at_most=1.15
        )
        yield _ratio("Its floor, over the same", took["floor"], took["bare"])


def others(bench: Bench) -> Iterator[Figure]:
    contenders: dict[str, peers.Peer] = {
        "batonlog": through_the_api,
        "raw SQLite": peers.raw_sqlite,
        "a LangGraph step": peers.langgraph,
        "a DBOS step": peers.dbos,
        "a DBOS step, its database switched to WAL": peers.dbos_with_wal,
        "a rewritten JSON file": peers.rewritten_json,
    }
    took = _per_step(bench, contenders, STEPS, rounds=9)
    ours = took.pop("batonlog")
    for name, theirs in took.items():
        yield _ratio(f"A batch of ten items from Python, over {name}", ours, theirs)


def _per_step(bench: Bench, contenders: Mapping[str, peers.Peer], steps: int, rounds: int) -> dict[str, float]:
    each = {name: lambda peer=peer: peer(bench.folder(), steps) / steps for name, peer in contenders.items()}
    return in_turn(each, rounds)


def _ratio(work: str, ours: float, theirs: float, at_most: float | None = None) -> Figure:
    detail = f"{ours * 1e6:,.0f} against {theirs * 1e6:,.0f} µs"
    return Figure(work, ours / theirs, detail, at_most=at_most)


def disk(bench: Bench) -> Iterator[Figure]:
    ours, theirs = bench.folder(), bench.folder()
    through_the_api(ours, STEPS)
    peers.langgraph(theirs, STEPS)
    mine, other = size_on_disk(ours), size_on_disk(theirs)
    detail = f"{mine / 1e6:.2f} against {other / 1e6:.2f} MB"
    yield Figure(
        "Disk for 1,000 steps of 10 items, over LangGraph with `DeltaChannel`", mine / other, detail, at_most=0.5
    )
