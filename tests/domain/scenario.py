"""given(...).when(...).then(...) for the rules, with no store."""

from copy import deepcopy

import pytest

from batonlog.domain import commands as c
from batonlog.domain.decide import decide
from batonlog.domain.errors import Refused
from batonlog.domain.events import Entry, GateWaived, RunStarted, TaskDeclared
from batonlog.domain.evolve import evolve
from batonlog.domain.results import GateReport, ItemResult
from batonlog.domain.state import Run
from batonlog.projections.describing import describe

NOON = "2026-01-01T12:00:00Z"


def given(*commands, settings=None):
    """A run whose task `t` has had these commands."""
    scenario = Scenario().when(c.StartRun(RunStarted(settings=settings)))
    for command in commands:
        scenario.when(command)
    return scenario


class Scenario:
    def __init__(self):
        self.run = Run("r")
        self.events = []

    @property
    def task(self):
        return self.run.tasks["t"]

    def when(self, command, task="t"):
        before = deepcopy(self.run)
        facts = decide(command, self.run, task)
        assert self.run == before, "deciding changed the state"
        for fact in facts:
            at = self.run.position + 1
            evolve(
                self.run, Entry(at, f"e{at}", "r", fact.task, "a", "o", at, NOON, NOON, None, None, None, fact.event)
            )
        self.events = [fact.event for fact in facts]
        return self

    def then(self, *lines):
        """The events of the last command, as `log` words them. None means that nothing happens."""
        assert [describe(event) for event in self.events] == list(lines)
        return self

    def refuses(self, command, saying, error=Refused, task="t"):
        with pytest.raises(error, match=saying):
            self.when(command, task)
        return self


def start(resume=False, **declared):
    return c.StartTask(TaskDeclared(**declared), resume=resume)


def batch(*names, **scores):
    scored = [ItemResult(name=name, score=score) for name, score in scores.items()]
    return c.CompleteBatch((*(ItemResult(name=name) for name in names), *scored))


def gate(name, status=None, passed=(), failed=(), **fields):
    checks = [{"name": n, "outcome": "passed"} for n in passed] + [{"name": n, "outcome": "failed"} for n in failed]
    return c.RecordGate(GateReport(gate=name, status=status, checks=checks, **fields))


def waive(name, item=None):
    return c.WaiveGate(GateWaived(gate=name, item=item, reason="agreed"))


finish = c.FinishTask
fail = c.StopTask("failed", "it broke")
