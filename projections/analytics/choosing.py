"""The part of the views that a question is about: some runs, and in them a period."""

from collections.abc import Sequence
from datetime import datetime

from batonlog.domain.periods import ChosenPeriod
from batonlog.projections.analytics.catalog import literal, of_runs, over

_WHEN = {
    "runs": "NULL",
    "usage": "NULL",
    "tasks": "coalesce(finished_at, started_at)",
    "gates": "occurred_at",
}


def over_chosen(query: str, runs: Sequence[str] | None, period: ChosenPeriod | None) -> str:
    """The query reads `period`, or `chosen_gates` and the like. A row whose time is not known goes with its run."""
    tables = {"period": _bounds(period or ChosenPeriod())}
    for name, when in _WHEN.items():
        if f"chosen_{name}" in query:
            rows = f"SELECT {name}.* FROM {name}, period WHERE coalesce({when} BETWEEN since AND until, true)"
            tables[f"chosen_{name}"] = of_runs(rows, runs)
    return over(query, **tables)


def _bounds(period: ChosenPeriod) -> str:
    def timestamp(when: datetime | None, otherwise: str) -> str:
        return f"TIMESTAMP {literal(when.replace(tzinfo=None) if when else otherwise)}"

    return f"SELECT {timestamp(period.since, '-infinity')} AS since, {timestamp(period.until, 'infinity')} AS until"
