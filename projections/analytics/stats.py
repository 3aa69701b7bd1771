"""Time, pass rate and retries, by gate, agent and phase; and how sessions went, and what they spent."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from batonlog.domain.wording import natural_order
from batonlog.projections.analytics.answers import Answer

_OF_TASKS = ("tasks", "failed_tasks", "task_retries")


class Stats(NamedTuple):
    """Rows as JSON has them. Work with no agent or no phase is in a last row, whose name is None."""

    gates: list[dict[str, Any]]
    agents: list[dict[str, Any]]
    phases: list[dict[str, Any]]
    sessions: Sequence[dict[str, Any]] = ()
    """Worst first."""
    models: Sequence[dict[str, Any]] = ()

    @classmethod
    def of(cls, answer: Answer) -> "Stats":
        rows = sorted(answer.records(), key=lambda row: (row["name"] is None, natural_order(row["name"] or "")))
        return cls(_by("gate", rows, *_OF_TASKS), _by("agent", rows), _by("phase", rows))


def _by(what: str, rows: list[dict[str, Any]], *without: str) -> list[dict[str, Any]]:
    """The rows of one grouping, each with its name first, under the key `what`."""
    return [
        {what: row["name"], **{key: row[key] for key in row if key not in ("by_what", "name", *without)}}
        for row in rows
        if row["by_what"] == what
    ]
