"""What can go wrong, by what the caller should do about it."""


class BatonlogError(Exception):
    """The base of every error that batonlog raises on purpose: a cause, a place and a next step."""

    exit_status = 2

    def __init__(
        self, cause: str, *, place: str | None = None, hint: str | None = None, in_python: str | None = None
    ) -> None:
        """`in_python` takes the place of a `hint` that names a command or a flag, when a program made the call."""
        super().__init__(cause)
        self.cause = cause
        self.place = place
        self.hint = hint
        self._in_python = in_python

    def __str__(self) -> str:
        message = f"{self.place}: {self.cause}" if self.place else self.cause
        return f"{message}; {self.hint}" if self.hint else message


class Refused(BatonlogError):
    """The request was understood, and a rule says no."""

    exit_status = 1


class BadInput(BatonlogError):
    """An argument or a file cannot be used as it is."""

    exit_status = 2


class StoreError(BatonlogError):
    """The store cannot be read or written."""

    exit_status = 3
