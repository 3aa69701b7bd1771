"""`batonlog.toml`: the gates that a project requires, each with the one command that counts for it."""

import glob
import os
from pathlib import Path
from typing import Annotated

from pydantic import Field

from batonlog.domain.errors import BadInput
from batonlog.domain.values import Id, Model, Text
from batonlog.domain.wording import listed
from batonlog.formats import toml
from batonlog.formats.text import decode, read_bytes

FILE_NAME = "batonlog.toml"
_EXAMPLE = 'write [gates.tests], command = ["pytest", "-q"] and, if it writes any, reports = ["junit.xml"]'


class PinnedGate(Model):
    command: Annotated[tuple[str, ...], Field(min_length=1)]
    reports: tuple[Text, ...] = ()
    """Files or globs, from the top of the project."""

    def reports_in(self, folder: Path) -> list[str]:
        return [os.path.join(glob.escape(os.path.relpath(folder)), report) for report in self.reports]


class _PinnedFile(Model):
    gates: dict[Id, PinnedGate] = Field(default_factory=dict)


def read_pinned_gates(content: bytes, *, place: str) -> dict[str, PinnedGate]:
    document = toml.parse(decode(content, place=place).text, place=place)
    try:
        return _PinnedFile.parse(document, place=place).gates
    except BadInput as error:
        raise BadInput(error.cause, place=place, hint=_EXAMPLE) from None


def pinned_in(folder: Path) -> dict[str, PinnedGate]:
    path = folder / FILE_NAME
    return read_pinned_gates(read_bytes(path, place=FILE_NAME), place=FILE_NAME) if path.exists() else {}


def pinned_gate(folder: Path, gate: str) -> PinnedGate:
    if pin := (pinned := pinned_in(folder)).get(gate):
        return pin
    pins = f"pins only {listed(pinned)}" if pinned else "at the top of the repository pins none"
    raise BadInput(
        f"there is no command to run, and {FILE_NAME} {pins}",
        hint=f"put one after `--`, as in `batonlog gate run tests -- pytest -q`, or add [gates.{gate}] to that file",
        in_python=f"give one, or add [gates.{gate}] to that file",
    )
