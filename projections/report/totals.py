"""What a task's metrics come to over all its attempts, as the `metric_totals` view has them."""

from collections import defaultdict
from typing import NamedTuple

from batonlog.domain.events import MetricsRecorded, TaskStatusChanged
from batonlog.domain.history import History


class Total(NamedTuple):
    by_attempt: dict[int, float]

    def __str__(self) -> str:
        values = list(self.by_attempt.values())
        if len(values) == 1:
            return str(values[0])
        # A share such as coverage means nothing as a sum, so its parts are shown too.
        return f"{round(sum(values), 9)} over {len(values)} attempts ({' + '.join(map(str, values))})"


def metric_totals(history: History) -> dict[str | None, dict[str, Total]]:
    """By task and name. What a fork carried over was spent in another run."""
    attempts: dict[str | None, int] = {}
    totals: dict[str | None, dict[str, Total]] = defaultdict(dict)
    for entry in history.entries:
        match event := entry.event:
            case TaskStatusChanged():
                attempts[entry.task] = max(event.attempt, 1)
                if event.carried_from:
                    totals.pop(entry.task, None)
            case MetricsRecorded():
                for name, value in event.metrics.items():
                    totals[entry.task].setdefault(name, Total({})).by_attempt[attempts.get(entry.task, 1)] = value
    return dict(totals)
