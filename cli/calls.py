"""What all commands share: their common options, their log, and the choice of JSON or text."""

import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import click

from batonlog.cli import output
from batonlog.domain import limits
from batonlog.domain.errors import BadInput
from batonlog.project.project import Project

if TYPE_CHECKING:
    from batonlog.api.full_log import FullLog
    from batonlog.api.writer import Writer
    from batonlog.formats.text import Input
    from batonlog.journal.writing import Recorded

Function = Callable[..., None]
_OPTIONS = {
    "run": ("ID", "The run: an id, `latest` or `previous`.  [env: BATONLOG_RUN]"),
    "task": ("ID", "The task, if not the only one in progress.  [env: BATONLOG_TASK]"),
    "key": ("KEY", "Makes a retry safe: a repeat with the same key records nothing."),
    "actor": ("NAME", "Who is recording.  [env: BATONLOG_ACTOR]"),
    "store": ("FOLDER|URL", "Where the log is kept, if not in this project.  [env: BATONLOG_STORE]"),
}
ONLY_RUN = "Only this run, not all: an id, `latest` or `previous`.  [env: BATONLOG_RUN]"
"""The help of --run for a command that spans all runs."""
WRITE = ("run", "task", "key", "actor")


@dataclass
class Call:
    """One invocation. An option that the command does not take is None."""

    as_json: bool
    store: str | None = None
    run: str | None = None
    task: str | None = None
    key: str | None = None
    actor: str | None = None
    ambient: frozenset[str] = frozenset()
    """The options that were not typed, but come from the environment."""
    keyed_settings: dict[str, Any] | None = field(default=None, init=False)
    """As in a `Target`."""
    _bar: Callable[[int, int], None] | None = field(default=None, init=False)

    @functools.cached_property
    def project(self) -> Project:
        return Project.find(self.store)

    @functools.cached_property
    def log(self) -> "FullLog":
        from batonlog.api.full_log import FullLog

        log = FullLog(
            self.project, actor=self.actor, say=output.say, progress=lambda *done: self._bar and self._bar(*done)
        )
        return click.get_current_context().with_resource(log)

    @property
    def writer(self) -> "Writer":
        from batonlog.domain.targets import Target

        target = Target(self.run, self.task, self.key, run_is_ambient="run" in self.ambient)
        return self.log.writer(target._replace(keyed_settings=self.keyed_settings))

    @contextmanager
    def progress(self, label: str) -> Iterator[None]:
        with output.progress(label) as bar:
            self._bar = bar
            yield

    def read(self, name: str, *, limit: int = limits.DOCUMENT_BYTES) -> "Input":
        """A file that a flag names."""
        from batonlog.formats.text import read_input

        return read_input(name, output.say, limit=limit)

    def take(self, option: Literal["run", "task"], argument: str | None) -> None:
        """Lets an argument stand for a common option. It overrides the environment, but may not contradict a flag."""
        typed = None if option in self.ambient else getattr(self, option)
        if argument and typed not in (None, argument):
            raise BadInput(f"{argument} and --{option} {typed} are two {option}s", hint="give one")
        if argument:
            setattr(self, option, argument)
            self.ambient -= {option}

    def show(self, data: object, text: str, *, empty: str = "") -> None:
        """`empty` is said when there is no text."""
        if self.as_json:
            output.as_json(data)
        elif text:
            output.text(text)
        elif empty:
            output.say(empty)

    def show_rows(self, rows: Sequence[Mapping[str, Any]], columns: Sequence[str], *, empty: str = "") -> None:
        """A JSON list, or a table of some of its keys; `empty` is said when there are no rows."""
        if self.as_json:
            output.as_json(rows)
        elif rows:
            output.table(columns, ([row[column] for column in columns] for row in rows))
        else:
            output.say(empty)

    def doubt(self, run: str, verdict: str | None, at: int | None = None) -> str | None:
        """What to show in place of a verdict that the audit contradicts."""
        from batonlog.projections.diff import in_doubt

        if verdict == "FAIL":
            return None
        if (errors := self.log.errors_in_passing(run, at)) is None:
            output.say(f"Run {run} was not audited for this answer; `batonlog audit --run {run}` does that.")
        return in_doubt(verdict, errors) if errors else None

    def show_recorded(self, recorded: "Recorded", **more: object) -> None:
        from batonlog.projections.describing import describe, entry_json

        if self.as_json:
            data = {"run": recorded.run, "task": recorded.task, "recorded": len(recorded.entries)}
            data |= {"repeated": recorded.repeated, "position": recorded.position}
            output.as_json({**data, "events": list(map(entry_json, recorded.entries)), **more})
        elif not recorded.entries:
            output.say("Already recorded under this key." if recorded.repeated else "Nothing new to record.")
        else:
            for entry in recorded.entries:
                output.say(f"#{entry.position} {entry.task or entry.run}: {describe(entry.event)}")


def takes(*names: str, json_flags: Sequence[str] = ("--json",), run_help: str = "") -> Callable[[Function], Function]:
    """Adds --store, --json and the named common options, and passes them as a `Call` before the rest.

    It goes directly above the function, so that the common options come last in the help.
    """
    names = (*names, "store")

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def invoke(as_json: bool, **given: Any) -> None:
            before = click.get_current_context().find_root().params
            _pass_on(before, given)
            typed = {name: value for name in names if (value := given.pop(name))}
            ambient = {name: value for name in names if name not in typed and (value := _from_environment(name))}
            as_json = as_json or bool(before.get("as_json"))
            function(Call(as_json, **typed, **ambient, ambient=frozenset(ambient)), **given)

        decorated: Function = click.option(*json_flags, "as_json", is_flag=True, help="Print JSON.")(invoke)
        for name in reversed(names):
            metavar, text = _OPTIONS[name]
            text = run_help if run_help and name == "run" else text
            decorated = click.option(f"--{name}", metavar=metavar, help=text)(decorated)
        return decorated

    return decorate


def _pass_on(before: Mapping[str, Any], given: dict[str, Any]) -> None:
    """Give a command the common options that came before its name, or say that they do not count."""
    for name in filter(before.get, _OPTIONS):
        value = (before[name],) if isinstance(given.get(name), tuple) else before[name]
        if name not in given:
            if name != "actor":  # Who is asking would not change an answer.
                output.say(f"Warning: this command does not use --{name}")
        elif not given[name]:
            given[name] = value
        elif given[name] != value:
            output.say(f"Warning: --{name} was given before the command too, and only the last counts")


def options(*decorators: Callable[[Function], Function]) -> Callable[[Function], Function]:
    """Several options as one, for commands that share them."""
    return lambda function: functools.reduce(lambda decorated, add: add(decorated), reversed(decorators), function)


AT = click.option(
    "--at", "point", metavar="POINT", help="As it stood at an event's number, an ISO time or an age such as 2h."
)
PERIOD = options(
    click.option("--since", metavar="WHEN", help="Only the runs with work since a date, a time or an age such as 30d."),
    click.option("--until", metavar="WHEN", help="Only those with work until then. A date includes its whole day."),
)


def example(*lines: str) -> str:
    """A command's epilog."""
    return f"\b\nExample{'s' if len(lines) > 1 else ''}:\n" + "\n".join(f"  batonlog {line}" for line in lines)


def _from_environment(name: str) -> str | None:
    return os.environ.get(f"BATONLOG_{name.upper()}") or None if name in ("run", "task") else None
