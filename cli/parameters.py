"""What click lacks: numbers, ages, and flags that take several values at once, as in `--modified a.py b.py`."""

import os
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple

import click

from batonlog.cli import output
from batonlog.cli.calls import Call
from batonlog.domain import times
from batonlog.domain.errors import BadInput
from batonlog.formats.settings import read_number


class _Number(click.ParamType[int | float]):
    """An integer stays an integer, and a percent sign is allowed."""

    name = "number"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> int | float:
        number = read_number(str(value).removesuffix("%"))
        if number is None:
            self.fail(f"{value!r} is not a number", param, ctx)
        return number


class _Age(click.ParamType[timedelta]):
    name = "age"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> timedelta:
        try:
            return times.age(str(value))
        except ValueError as error:
            raise BadInput(str(error), place=param.opts[0] if param else None) from None


NUMBER = _Number()
AGE = _Age()


_LIST = "..."
"""Marks in the help the flags that take a list."""


class _Word(NamedTuple):
    """An argument that is neither a flag nor a flag's first value."""

    at: int
    text: str
    flag: str | None
    """The flag whose list it can continue."""


class TakesLists(click.Command):
    """For a command with at most one argument, which may itself come after a list."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for option in self.params:
            # A sentence that lost its quotes must not become a list of words.
            if option.multiple and option.metavar != "TEXT":
                option.metavar = f"{option.metavar}{_LIST}"

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        wraps_a_command = any(param.nargs < 0 for param in self.params)
        if ctx.resilient_parsing or (wraps_a_command and "--" not in args):
            return super().parse_args(ctx, args)
        words = list(self._words(args))
        values = [word for word in words if word.flag]
        if values and values == words and (argument := self._argument_among(ctx, args, values)):
            values.remove(argument)
        return super().parse_args(ctx, _repeated(args, values))

    def _words(self, args: list[str]) -> Iterator[_Word]:
        options = {flag: each for each in self.params if isinstance(each, click.Option) for flag in each.opts}
        option, remaining = None, enumerate(args)
        for at, text in remaining:
            if text == "--":
                return
            if not text.startswith("-"):
                yield _Word(at, text, option.opts[0] if option and _continues(option, text) else None)
                continue
            flag, has_value, _ = text.partition("=")
            option = options.get(flag)
            if option and not option.is_flag and not has_value:
                next(remaining, None)

    def _argument_among(self, ctx: click.Context, args: list[str], words: list[_Word]) -> _Word | None:
        """An argument that can be left out is a task, so the log says whether a word is one."""
        argument = next((param for param in self.params if isinstance(param, click.Argument)), None)
        if argument is None:
            return None
        if argument.required:
            if len(words) > 1:
                name = argument.make_metavar(ctx)
                raise BadInput(f"it is not clear which word is the {name}", hint=f"put it before {words[0].flag}")
            return words[0]

        trial = click.Context(self, ctx.parent, ctx.info_name)
        super().parse_args(trial, _repeated(args, words))
        store = trial.params.get("store") or ctx.find_root().params.get("store")
        tasks = Call(as_json=False, store=store).log.open_tasks()
        word = next((word for word in reversed(words) if word.text in tasks), None)
        if word is None:
            return None
        named = trial.params.get("task") or ctx.find_root().params.get("task") or os.environ.get("BATONLOG_TASK")
        if own := next((each for each in reversed(words) if each.text == named), None):
            word = own
        elif named:
            output.say(f"Warning: {word.text} is read as a value of {word.flag}, since the task is {named}")
            return None
        if os.path.lexists(word.text):
            output.say(f"Warning: {word.text} is read as the task; for the path, write {word.flag}={word.text}")
        return word


def _continues(option: click.Option, word: str) -> bool:
    metavar = option.metavar or ""
    return metavar.endswith(_LIST) and ("=" in word or "=" not in metavar)


def _repeated(args: list[str], values: list[_Word]) -> list[str]:
    flagged = {word.at: f"{word.flag}={word.text}" for word in values}
    return [flagged.get(at, text) for at, text in enumerate(args)]
