"""An index of the few events that `check` and the audit look for in the whole log, so that they need not scan it.

The database keeps it up to date, whichever release writes. A store without it gives the same answers, more slowly.
Indexes are known by name, so one whose entries change needs a new name.
"""

from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum
from typing import Any

from pydantic_core import to_json

from batonlog.domain.events import EventRetracted, FindingAccepted, GateEvaluated, TaskStatusChanged
from batonlog.domain.state import SESSIONS
from batonlog.store.backend import Backend
from batonlog.store.reader import Reader, Row, as_bytes

_PAGE = 1000


class Landmark(IntEnum):
    """An erased event counts as having every field, since it has to be decoded to tell."""

    RESULT_ON_TREE = 1
    """A gate result with the hash of the files that it ran on."""
    RESULT_WITHOUT_CODE = 2
    """One that was claimed or seen in a session, and says nothing of the code."""
    OTHER_RESULT = 3
    READING = 4
    """A change of a task's status that says how the code changed."""
    RETRACTION = 5


def create_indexes(backend: Backend) -> None:
    """Unless they exist. The second serves `Reader.rows`, so its condition is spelled as the recorder spells it."""
    kind, on = _kind(backend), "CREATE INDEX IF NOT EXISTS {} ON stored_events".format
    # Every result has a kind, so its bytes need not be searched a second time for the condition.
    has_kind = f"topic = '{GateEvaluated.type}' OR {kind} IS NOT NULL"
    backend.execute(f"{on('landmarks')} ({kind}, originator_version, originator_id) WHERE {has_kind}")
    backend.execute(f"{on('acceptances')} (topic) WHERE topic IN ('{FindingAccepted.type}')")


def latest_runs(store: Reader, kind: Landmark, most: int, besides: Collection[str] = ()) -> list[tuple[int, str]]:
    """The runs that last had one, each after the position of its last, and the latest first."""
    found: dict[str, int] = {}
    page, before = True, 2**62
    while page and len(found) < most:
        known = [*besides, *found]
        others = f"originator_version < ? AND NOT {_among(known)}"
        rows = _select(store, "", [kind], f"{others} ORDER BY 1 DESC LIMIT {_PAGE}", before, *known)
        for before, run in rows:
            found.setdefault(run, before)
        page = len(rows) == _PAGE
    return [(position, run) for run, position in found.items()][:most]


def rows_in(store: Reader, runs: Collection[str], kinds: Collection[Landmark]) -> Iterator[Row]:
    """In no particular order."""
    where = f"originator_version >= ? AND {_among(runs)}"
    return _as_rows(_select(store, ", topic, state", kinds, where, _start_of(store, runs), *runs))


def results_without_code(store: Reader, runs: Collection[str], gate: str, after: int) -> Iterator[Row]:
    """Those of one gate that come after a position, the latest first."""
    between = "originator_version > ? AND originator_version < ?"
    where = f"{between} AND {_among(runs)} AND {store.backend.holds.format('?')}"
    after, before = max(after, _start_of(store, runs) - 1), 2**62
    while rows := _select(
        store,
        ", topic, state",
        [Landmark.RESULT_WITHOUT_CODE],
        f"{where} ORDER BY 1 DESC LIMIT 1",
        *(after, before, *runs, b'"gate":' + to_json(gate)),
    ):
        yield from _as_rows(rows)
        before = rows[-1][0]


def _kind(backend: Backend) -> str:
    def has(text: str) -> str:
        return backend.holds.format(f"'{text}'")

    tree, code, reading, salt = (has(f'"{field}":') for field in ("tree", "code", "reading", "salt"))
    is_claimed, is_in_session = (
        has('"evidence":"claimed"},"body_hash"'),
        f"substr(originator_id, 1, {len(SESSIONS)}) = '{SESSIONS}'",
    )
    return f"""(CASE topic
        WHEN '{GateEvaluated.type}' THEN CASE
            WHEN {tree} OR NOT {salt} THEN {Landmark.RESULT_ON_TREE}
            WHEN ({is_claimed} OR {is_in_session}) AND NOT ({code} OR {reading}) THEN {Landmark.RESULT_WITHOUT_CODE}
            ELSE {Landmark.OTHER_RESULT} END
        WHEN '{TaskStatusChanged.type}' THEN CASE WHEN {reading} OR NOT {salt} THEN {Landmark.READING} END
        WHEN '{EventRetracted.type}' THEN {Landmark.RETRACTION} END)"""


def _select(
    store: Reader, more_columns: str, kinds: Collection[Landmark], rest: str, *parameters: object
) -> Sequence[Sequence[Any]]:
    """A query for each kind, since SQLite uses the index only for an equality."""
    columns, kind = f"originator_version, originator_id{more_columns}", _kind(store.backend)
    with store.guard:
        return [
            row
            for each in kinds
            for row in store.backend.execute(
                f"SELECT {columns} FROM stored_events WHERE {kind} = {each} AND {rest}", *parameters
            )
        ]


def _start_of(store: Reader, runs: Collection[str]) -> int:
    query = "SELECT min(originator_version) FROM stored_events WHERE originator_id = ?"
    with store.guard:
        return min((int(store.backend.execute(query, run)[0][0]) for run in runs), default=0)


def _as_rows(rows: Sequence[Sequence[Any]]) -> Iterator[Row]:
    return (Row(position, run, topic, as_bytes(state)) for position, run, topic, state in rows)


def _among(runs: Collection[str]) -> str:
    """An expression, or the planner would go through all the events of those runs by the primary key."""
    return f"originator_id || '' IN (''{', ?' * len(runs)})"
