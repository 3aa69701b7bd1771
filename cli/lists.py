"""Commands with flags that take one value each time, after which people and shells put several."""

import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

import click

from batonlog.domain.errors import BadInput


class _Word(NamedTuple):
    """An argument that is neither a flag nor a flag's value."""

    at: int
    after: str | None
    """The repeatable flag whose value it follows."""


def _bare_words(command: click.Command, args: list[str]) -> Iterator[_Word]:
    options = {flag: each for each in command.params if isinstance(each, click.Option) for flag in each.opts}
    after, words = None, enumerate(args)
    for at, word in words:
        if word == "--":
            return
        if not word.startswith("-"):
            yield _Word(at, after)
            continue
        flag, has_value, _ = word.partition("=")
        option = options.get(flag)
        after = flag if option and option.multiple else None
        if option and not option.is_flag and not has_value:
            next(words, None)


class TakesReports(click.Command):
    """Reads `GATE --from a.xml b.xml`, which is what a shell makes of `--from *.xml`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" in args or all(param.nargs > 0 for param in self.params):
            more = {word.at for word in list(_bare_words(self, args))[1:] if word.after == "--from"}
            args = [f"--from={word}" if at in more else word for at, word in enumerate(args)]
        return super().parse_args(ctx, args)


class ExplainsLists(click.Command):
    """Says how to write `--created a b c`, where `b` would be taken for the command's one argument."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = list(_bare_words(self, args))
        strays = [word for word in (words[1:] or words) if word.after]
        if strays and not ctx.resilient_parsing:
            flag, value = strays[0].after, args[strays[0].at]
            mistake = BadInput(
                f"{flag} takes one value each time", hint=f"repeat it: {flag} … {flag} {shlex.quote(value)}"
            )
            if len(words) > 1:
                raise mistake
            ctx.meta[__name__] = value, mistake
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BadInput as error:
            value, mistake = ctx.meta.get(__name__, (None, None))
            if mistake and error.cause.endswith(f" task {value}"):
                raise BadInput(f"{error.cause}, and {mistake.cause}", hint=mistake.hint) from None
            raise
