"""Where an imported file disagrees with a live event, which is one that a command recorded, the live event wins."""

from collections.abc import Sequence

from batonlog.domain import events as e
from batonlog.domain import times
from batonlog.domain.events import Entry, Fact
from batonlog.domain.history import entries_of
from batonlog.domain.values import ENDED


class LiveWork:
    """What commands recorded for one task."""

    def __init__(self, entries: Sequence[Entry[e.Event]]) -> None:
        self._entries = [entry for entry in entries if entry.source is None]
        self._imported = [entry for entry in entries if entry.source]
        self.last_change = next(entries_of(reversed(self._entries), e.TaskStatusChanged), None)
        self.warnings: list[str] = []

    def not_overruled(self, facts: Sequence[Fact]) -> list[Fact]:
        """The facts, less what is already recorded live and what would undo it."""
        if not self._entries:
            return list(facts)
        kept = ((fact, self._rest_of(fact)) for fact in facts)
        return [fact._replace(event=event) for fact, event in kept if event]

    def agrees_with(self, stated: e.Event) -> bool:
        """Whether it is the ending that a command has already recorded."""
        live = self.last_change.event.status if self.last_change else None
        return isinstance(stated, e.TaskStatusChanged) and stated.status == live and live in ENDED

    def steps_as_planned(self) -> tuple[str, ...] | None:
        """The GSD plan's steps plus those completed live. None unless a saved plan has other steps, still open."""
        planned = _declared_items(self._imported)
        steps = dict.fromkeys((*planned, *self._done()))
        return tuple(steps) if planned and any(step not in steps for step in _declared_items(self._entries)) else None

    def _done(self) -> dict[str, None]:
        return {item.name: None for live in entries_of(self._entries, e.BatchCompleted) for item in live.event.items}

    def _rest_of(self, fact: Fact) -> e.Event | None:
        match event := fact.event:
            case e.TaskStatusChanged():
                return event if self._allows_status(event, fact.occurred_at) else None
            case e.GateEvaluated():
                return event if self._allows_gate(event) else None
            case e.TaskDeclared():
                return self._undeclared(event)
            case e.BatchCompleted():
                done = self._done()
                items = tuple(item for item in event.items if item.name not in done)
                return event.model_copy(update={"items": items}) if items or not event.items else None
            case e.CheckpointExpired():
                return None if self.last_change else event
            case e.MetricsRecorded():
                named = {name for live in entries_of(self._entries, e.MetricsRecorded) for name in live.event.metrics}
                metrics = {name: value for name, value in event.metrics.items() if name not in named}
                return e.MetricsRecorded(metrics=metrics) if metrics else None
        return None if any(live.event == event for live in self._entries) else event

    def _allows_status(self, stated: e.TaskStatusChanged, when: str | None) -> bool:
        """A file may end an attempt that a command began. To undo a stop or a retry, it must state a later time."""
        if self.last_change is None:
            return True
        live, live_time = self.last_change.event, self.last_change.occurred_at or self.last_change.recorded_at
        is_later = when is not None and times.to_datetime(when) > times.to_datetime(live_time)
        if stated.status == live.status:
            return False
        match live.status, stated.status:
            case ("pending", _) | ("in_progress", "completed"):
                is_allowed = True
            case ("completed", _) | ("in_progress", "pending"):
                is_allowed = False
            case ("in_progress", _):
                is_allowed = live.attempt == 1 or is_later
            case _:
                is_allowed = is_later
        if not is_allowed:
            self.warnings.append(f"says {stated.status}, but the task was recorded live as {live.status}, which stands")
        return is_allowed

    def _allows_gate(self, stated: e.GateEvaluated) -> bool:
        """A file's result counts only for a gate that no command has recorded or waived."""
        results = [
            live.event
            for live in self._entries
            if isinstance(live.event, e.GateEvaluated | e.GateWaived)
            and (live.event.gate, live.event.item) == (stated.gate, stated.item)
        ]
        if results and (status := getattr(results[-1], "status", "waived")) != stated.status:
            self.warnings.append(
                f"says {stated.status} for {stated.gate}, but the gate was recorded live as {status}, which stands"
            )
        return not results

    def _undeclared(self, stated: e.TaskDeclared) -> e.TaskDeclared:
        """A file can add to a live declaration, but change nothing in it."""
        rest = dict(stated)
        for live in entries_of(self._entries, e.TaskDeclared):
            for name in ("phase", "title", "agent", "profile", "gates", "needs"):
                rest[name] = rest[name] if getattr(live.event, name) is None else None
            if live.event.items is not None or live.event.more_items:
                rest |= {"items": None, "more_items": stated.items or (), "elided": False}
            settings = (rest["settings"] or {}).items()
            rest["settings"] = {key: value for key, value in settings if key not in (live.event.settings or {})} or None
        return stated.model_copy(update=rest)


def _declared_items(entries: Sequence[Entry[e.Event]]) -> list[str]:
    declarations = (entry.event for entry in entries_of(entries, e.TaskDeclared))
    return [item for declared in declarations for item in (*(declared.items or ()), *declared.more_items)]
