"""What is read from a project's files: its tests, stubs and settings, as names, hashes and short excerpts."""

import re
from collections.abc import Iterable
from typing import Literal

from batonlog.domain.values import Model

PieceKind = Literal["test", "stub", "definition", "exclusion", "code", "support", "test-settings", "lint-settings"]
"""A `definition` is a function or a type, known only by its name. An `exclusion` is what settings keep from running.

The last four stand for the rest of a file. `support` is what tests rely on: fixtures, helpers, data and snapshots.
"""
TestState = Literal["runs", "guarded", "empty", "skipped", "expected-to-fail", "hidden"]
"""A `guarded` test is skipped on a condition. An `empty` one checks nothing, and no runner finds a `hidden` one."""
PieceKey = tuple[str, PieceKind, str]

LINE_HASH_LENGTH = 4
_ASSERTION = re.compile(r"(?i)assert|expect|\bshould\b|\brequire\.|\bverify|\braises\b|\bt\.(?:Error|Fatal)")


class Piece(Model):
    path: str
    kind: PieceKind
    name: str = ""
    """A test's name follows those of its classes or suites, as in `Cart > adds`."""
    line: int = 0
    digest: str = ""
    """Of what it says, whatever its name, comments and layout."""
    size: int = 0
    """Of a file's code, in tokens."""
    line_hashes: str = ""
    excerpt: dict[str, str] | None = None
    """A few of its lines, by their hashes."""
    state: TestState = "runs"
    mark: str | None = None
    """What gives a test its state, or makes a stub or an exclusion."""
    uses: tuple[str, ...] = ()
    """The names that a test calls."""
    has_cases: bool = False
    """A runner may count the test more than once."""

    @property
    def key(self) -> PieceKey:
        return self.path, self.kind, self.name

    @property
    def own_name(self) -> str:
        return self.name.rpartition(" > ")[2]

    @property
    def lines(self) -> list[str]:
        """Their hashes."""
        hashes = self.line_hashes
        return [hashes[at : at + LINE_HASH_LENGTH] for at in range(0, len(hashes), LINE_HASH_LENGTH)]

    def says_the_same(self, other: "Piece") -> bool:
        return (self.digest, self.state) == (other.digest, other.state)

    def lines_not_in(self, other: "Piece | None") -> list[str]:
        """As far as the excerpt has them."""
        shared = set(other.lines) if other else set()
        return [text for line, text in (self.excerpt or {}).items() if line not in shared]


class PieceChange(Model):
    """One side is null for a piece that was added or removed."""

    before: Piece | None = None
    after: Piece | None = None

    @property
    def piece(self) -> Piece:
        """As it was last seen."""
        if (piece := self.after or self.before) is None:
            raise ValueError("a change needs a piece")
        return piece


class CodeReading(Model):
    """How the code came to be what a gate ran on, or a task ended with."""

    since: str | None = None
    """The id of the event whose reading this one follows. Without it, the changes are since the task started."""
    earlier: tuple[PieceChange, ...] = ()
    """What changed before the task started."""
    changes: tuple[PieceChange, ...] = ()
    files: tuple[str, ...] = ()
    """All that changed, if only in a comment."""
    uncommitted: tuple[PieceChange, ...] | None = None
    """How the files differ from their commit, which git cannot tell the next reading. Null if that is as it was."""
    branch: str | None = None
    folder: str | None = None
    """Where the command ran, if not at the top of the project."""
    pulled_in: bool = False
    """Other people's commits arrived too. Their changes are left out."""
    messages: tuple[str, ...] = ()
    """Of the commits that were made meanwhile."""


def is_assertion(line: str) -> bool:
    return _ASSERTION.search(line) is not None


def net(changes: Iterable[PieceChange]) -> list[PieceChange]:
    """Changes that follow one another, as one. What was undone is left out."""
    first: dict[PieceKey, Piece | None] = {}
    last: dict[PieceKey, Piece | None] = {}
    for change in changes:
        first.setdefault(change.piece.key, change.before)
        last[change.piece.key] = change.after
    pairs = ((before, last[key]) for key, before in first.items())
    return [PieceChange(before=before, after=after) for before, after in pairs if differ(before, after)]


def differ(before: Piece | None, after: Piece | None) -> bool:
    return not before.says_the_same(after) if before and after else before is not after
