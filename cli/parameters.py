"""Types of flag values that click does not have."""

import click

from batonlog.formats.settings import read_number


class _Number(click.ParamType[int | float]):
    """An integer stays an integer, and a percent sign is allowed."""

    name = "number"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> int | float:
        number = read_number(str(value).removesuffix("%"))
        if number is None:
            self.fail(f"{value!r} is not a number", param, ctx)
        return number


NUMBER = _Number()
