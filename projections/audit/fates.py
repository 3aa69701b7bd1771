"""What became of each test in a change to the code, and whether the task's own words account for it."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from batonlog.domain.pieces import Piece, PieceChange, PieceKey

_RUNNING = ("runs", "guarded")
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_IDLE_WORDS = "test spec should when with without and the for not from that into return doe are use all has its file"
_REMOVAL = re.compile(
    r"(?i)\b(?:remov|delet|drop|retir|deprecat|revert|replac|eliminat|rip(?:ped)? out|strip|prun|supersed|sunset"
    r"|no longer|get rid|dead code|unused)"
)
_OF_TESTS = re.compile(r"(?i)\b(?:flaky|failing|broken) (?:\S+ ){0,2}(?:tests?|specs?)(?![a-z])")
"""To remove those is not to remove a feature."""
_ONLY_ASSERTS = re.compile(
    r"(?i)(?:await |self\.|t\.)?(?:assert\w*\b(?! *=)|expect[.(]|require\.|verify\w*\(|(?:error|fatal)f?\()"
    r"(?!.*(?:\{$|:=))|[\w.()]*\.(?:should\b|assert_\w+\()"
)
"""Not `expected = total()`, nor a `with raises(AssertionError):` around what was there."""
_IMPORTS = re.compile(
    r"(?:import|use|using) [^;]*;?$|from \S+ import [^;]*$|(?:const|let|var) [^=]*= require\([^()]*\);?$"
    r'|[A-Za-z_]\w*,$|"[\w./-]+"$|sys\.path\.|[\w.:]*pythonpath ='
)
_MOST_PAIRS = 250_000
"""Past this, only tests of one file are compared for likeness."""


class Fate(NamedTuple):
    """A test that used to run, and what it is now, under whichever name."""

    before: Piece
    after: Piece | None
    is_replaced: bool = False
    """`after` is another test of the same thing, written in its place."""

    @property
    def is_lost(self) -> bool:
        return self.after is None or (self.after.state not in (*_RUNNING, "empty", self.before.state))

    @property
    def is_weaker(self) -> bool:
        """Whether its body changed, other than by gaining assertions."""
        before, after = self.before, self.after
        if after is None or after.digest == before.digest:
            return False
        later = iter(after.lines)
        if not all(line in later for line in before.lines):
            return True
        gained = after.lines_not_in(before)
        only_asserts = gained and all(map(_ONLY_ASSERTS.match, gained))
        return len(gained) < len(after.lines) - len(before.lines) or not only_asserts


def fates_in(changes: Iterable[PieceChange], copies: Iterable[Piece] = ()) -> dict[PieceKey, Fate]:
    """Of the tests that changed. `copies` were added earlier, perhaps as the first half of a move."""
    fates: dict[PieceKey, Fate] = {}
    added: list[Piece] = []
    grown: list[Piece] = []
    for before, after in ((change.before, change.after) for change in changes if change.piece.kind == "test"):
        if before and _was_checking(before):
            fates[before.key] = Fate(before, after)
            grown += [after] if after and len(after.lines) > len(before.lines) else []
        elif after:
            added.append(after)
    gone = [fate.before for fate in fates.values() if fate.after is None or fate.after.state == "hidden"]
    if not gone:
        return fates
    added.sort(key=lambda test: test.state not in _RUNNING)
    found = _paired(gone, [*added, *copies], lambda test: test.digest)
    found |= _paired(
        _without(gone, found), _without(added, [t.key for t in found.values()]), lambda test: test.own_name
    )
    fates |= {key: Fate(fates[key].before, after) for key, after in found.items()}
    spare = [test for test in _without(added, [test.key for test in found.values()]) if test.state in _RUNNING]
    return fates | _by_likeness(_without(gone, found), spare, grown)


def is_repair(change: PieceChange, unknown: Collection[str]) -> bool:
    """Whether it only imports, or spells anew, names that the runner could not find. Such a test never got to check."""
    before, after = change.before, change.after
    if after is None or after.kind not in ("test", "support", "test-settings"):
        return False
    if after.state != (before or after).state or (after.kind == "test" and not before):
        return False
    old, new = before.lines_not_in(after) if before else [], after.lines_not_in(before)
    if len(old) + len(new) != len(set(before.lines if before else ()) ^ set(after.lines)):
        return False  # The excerpts do not have every line.
    if not (old or new):
        return before is None and after.path.endswith(("conftest.py", "__init__.py"))
    if after.kind != "test":
        old, new = ([line for line in lines if not _IMPORTS.match(line)] for lines in (old, new))
    was, now = (re.findall(r"\w+|\S", " ".join(lines)) for lines in (old, new))
    return len(was) == len(now) and all(
        one == other or (one in unknown and other.isidentifier()) for one, other in zip(was, now, strict=True)
    )


def _was_checking(test: Piece) -> bool:
    """In Rust and JUnit 4, a test that expects a failure is an ordinary test of an error."""
    return test.state in _RUNNING or (test.mark or "").startswith(("#[should_panic", "@Test(expected"))


def _without(tests: Iterable[Piece], keys: Iterable[PieceKey]) -> list[Piece]:
    taken = set(keys)
    return [test for test in tests if test.key not in taken]


def _paired(gone: Iterable[Piece], added: Iterable[Piece], sign: Callable[[Piece], str]) -> dict[PieceKey, Piece]:
    by_sign = defaultdict(list)
    for test in added:
        by_sign[sign(test)].append(test)
    pairs = {}
    for test in gone:
        if others := [other for other in by_sign[sign(test)] if other.key != test.key]:
            pairs[test.key] = next((other for other in others if other.own_name == test.own_name), others[0])
            by_sign[sign(test)].remove(pairs[test.key])
    return pairs


class _Traits(NamedTuple):
    test: Piece
    lines: set[str]
    words: set[str]
    uses: set[str]

    @classmethod
    def of(cls, test: Piece) -> "_Traits":
        return cls(test, set(test.lines), words_in(test.own_name), set(test.uses))


def _by_likeness(gone: Sequence[Piece], added: Sequence[Piece], grown: Sequence[Piece]) -> dict[PieceKey, Fate]:
    """The likest pairs go first. A table of cases, or a test that grew, can take the place of several."""
    heirs = [_Traits.of(test) for test in (*added, *grown)]
    old = {test.key for test in grown}
    pairs = []
    for one in map(_Traits.of, gone):
        for other in heirs:
            is_near = _subject(one.test.path) == _subject(other.test.path)
            if not is_near and len(gone) * len(heirs) > _MOST_PAIRS:
                continue
            lines, words = _overlap(one.lines, other.lines), _overlap(one.words, other.words)
            uses = len(one.uses & other.uses) / len(one.uses) if one.uses else 0
            if other.test.key in old:
                is_heir = is_near and uses >= 0.5 and (one.lines <= other.lines or (other.test.has_cases and words > 0))
            else:
                is_heir = lines >= 0.5 or words >= 0.7 or (is_near and words + lines >= 0.25 and words + uses >= 0.7)
            if is_heir:
                pairs.append((lines + words + uses, lines < 0.5 or other.test.key in old, one.test, other.test))
    fates: dict[PieceKey, Fate] = {}
    taken: set[PieceKey] = set()
    for _, is_replaced, before, after in sorted(pairs, key=lambda pair: -pair[0]):
        if before.key not in fates and (after.key not in taken or after.has_cases or after.key in old):
            fates[before.key] = Fate(before, after, is_replaced)
            taken.add(after.key)
    return fates


def _overlap(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one and other else 0


def words_in(text: str) -> set[str]:
    """Of a name or a sentence, in the singular."""
    return {word.lower().removesuffix("s") for word in _WORD.findall(text)}.difference(_IDLE_WORDS.split())


@lru_cache(maxsize=4096)
def _subject(path: str) -> frozenset[str]:
    """The same for `cart.py`, `test_cart.py` and `CartTest.java`."""
    return frozenset(words_in(path.rpartition("/")[2].partition(".")[0]))


class Removal:
    """What a change took out of the code, where the task says that it takes something out."""

    def __init__(self, changes: Collection[PieceChange], said: str) -> None:
        sentences = [each for each in re.split(r"\n\s*\n|\n\s*[-*]|[.;] ", said) if _REMOVAL.search(each)]
        of_features = (each for each in sentences if not _OF_TESTS.search(each))
        self._words = words_in(" ".join(of_features)) if sentences else None
        removed = [change.before for change in changes if change.before and not change.after]
        kept = {change.after.name for change in changes if change.after and change.after.kind == "definition"}
        self._names = {piece.name for piece in removed if piece.kind == "definition"} - kept
        self._files = {_subject(piece.path) for piece in removed if piece.kind == "code"}
        sizes = ((change.before, change.after) for change in changes if change.piece.kind == "code")
        self._has_shrunk = bool(self._names) or any(old and (new is None or new.size < old.size) for old, new in sizes)

    def took_the_subject_of(self, test: Piece) -> bool:
        """Whether what the test calls, or the file that it is named after, is gone."""
        is_gone = self._names.intersection(test.uses) or _subject(test.path) in self._files
        return self._words is not None and bool(is_gone)

    def is_about(self, test: Piece) -> bool:
        """Whether some code is gone, and the task describes that in a word of the test's name."""
        return bool(self._words and self._has_shrunk and self._words & (words_in(test.name) | _subject(test.path)))
