"""The tests that a plan's commits lost and the stubs that they added. Other changes to the code are not stored."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from batonlog.domain.events import StoredReading
from batonlog.domain.pieces import CodeReading, PieceChange, net
from batonlog.formats.code import outline, stubs
from batonlog.formats.code.comparison import Outline, compare, outline_of
from batonlog.project.commit_log import BlobEdit, CommitLog, PastCommit
from batonlog.project.working_files import blobs
from batonlog.projections.audit.fates import fates_in

_MOST_FILES = 300
"""A larger change brings in somebody else's code, or moves the whole project."""
_MOST_CHANGES = 3000
_DECLARES = re.compile(
    rb"(?m)^\s*(?:(?:async )?def test|class |func (?:\(.*\) )?(?:Test|Fuzz|Example)|(?:it|test|describe|suite)\b ?[.(]"
    rb"|#\[(?:\w+::)?\w*test|@\w*Test|\[(?:Fact|Theory|Test)|(?:public )?(?:async )?(?:void|Task) |(?:async )?fn )"
)
_TURNS_OFF = re.compile(
    rb"(?im)skip\w*\s?[(=]|\.skip|[@\[](?:ignore|disabled|explicit)|xfail|expectedFailure|\.(?:only|todo|fail\w*)\b"
    rb"|\bx(?:it|test|describe)\b|__test__|^// ?(?:go:|\+)build|^\s*(?:/\*|return;?)\s*$|\bif\W+(?:false|0)\b"
)


class CommitReader:
    """Parsing is slow, so a file is parsed only if its lines show that it may have lost a test or gained a stub."""

    def __init__(self, log: CommitLog) -> None:
        self._log = log
        self._contents: dict[str | None, bytes] = {}
        self._outlines: dict[tuple[str, str], Outline] = {}

    def reading(self, commits: Sequence[PastCommit]) -> StoredReading | None:
        edits = _net_edits(commits)
        readable = [edit for edit in edits if outline.needs_reading(edit.path)]
        if len(readable) > _MOST_FILES:
            return None
        self._fetch(readable)
        changes = self._changes(filter(self._is_suspect, readable))
        paths = {each.piece.path for each in (*_lost(changes), *_stubs(changes))}
        if _lost(changes):  # A test may have moved to another file,
            changes = self._changes(edit for edit in readable if edit.path in paths or self._has_new_test(edit))
        if _lost(changes):  # or have gone with the code that it tested.
            paths |= {edit.path for edit in edits if self._has_new_test(edit) or self._has_shrunk(edit)}
            return _stored(self._changes(edit for edit in edits if edit.path in paths))
        return _stored([each for each in changes if each.piece.kind == "stub"]) if _stubs(changes) else None

    def later_reading(self, reading: StoredReading, depth: int) -> StoredReading | None:
        """What has been mended by HEAD: lost tests that are back, in whichever file, and stubs that are gone."""
        changes = CodeReading.parse(reading).changes
        lost, added = _lost(changes), _stubs(changes)
        names, own = {each.piece.own_name for each in lost}, {each.piece.path for each in (*lost, *added)}
        elsewhere = filter(outline.is_test_file, self._log.paths_changed_after(depth)) if lost else ()
        edits = [BlobEdit(path, None, self._log.blob_at_head(path)) for path in sorted({*own, *elsewhere})]
        self._fetch(edits)
        now: Outline = {}
        for edit in edits:
            if edit.path in own or any(name.encode() in self._contents.get(edit.after, b"") for name in names):
                now |= self._outline(edit.path, edit.after)
        left = {each.piece.key: each.after for each in changes}
        gone = [PieceChange(before=each.after) for each in (*lost, *added) if each.after and each.piece.key not in now]
        back = [
            PieceChange(before=left.get(key), after=piece.model_copy(update={"excerpt": None}))
            for key, piece in now.items()
            if piece.kind == "test" and piece.own_name in names and piece.state in ("runs", "guarded")
        ]
        return _stored([*gone, *back]) if gone or back else None

    def _is_suspect(self, edit: BlobEdit) -> bool:
        removed, added = self._lines(edit)
        if not outline.is_support(edit.path) and stubs.may_hold_stub(added.decode(errors="replace")):
            return True
        may_lose = edit.before and outline.may_hold_tests(edit.path)
        return bool(may_lose and (_DECLARES.search(removed) or _TURNS_OFF.search(added)))

    def _has_new_test(self, edit: BlobEdit) -> bool:
        return outline.may_hold_tests(edit.path) and _DECLARES.search(self._lines(edit)[1]) is not None

    def _has_shrunk(self, edit: BlobEdit) -> bool:
        return not outline.is_support(edit.path) and (edit.after is None or bool(self._lines(edit)[0]))

    def _lines(self, edit: BlobEdit) -> tuple[bytes, bytes]:
        """The lines that it removed, and the lines that it added."""
        before, after = (Counter(self._contents.get(blob, b"").splitlines()) for blob in (edit.before, edit.after))
        return b"\n".join(before - after), b"\n".join(after - before)

    def _changes(self, edits: Iterable[BlobEdit]) -> list[PieceChange]:
        pairs = ((self._outline(edit.path, edit.before), self._outline(edit.path, edit.after)) for edit in edits)
        return net(change for before, after in pairs for change in compare(before, after))

    def _outline(self, path: str, blob: str | None) -> Outline:
        if blob is None:
            return {}
        if (path, blob) not in self._outlines:
            content = self._contents.get(blob) if outline.needs_reading(path) else None
            pieces = outline.unread(path, blob) if content is None else outline.pieces_of(path, content)
            self._outlines[path, blob] = outline_of(pieces)
        return self._outlines[path, blob]

    def _fetch(self, edits: Iterable[BlobEdit]) -> None:
        wanted = {blob for edit in edits for blob in (edit.before, edit.after) if blob and blob not in self._contents}
        found = blobs(self._log.folder, wanted)
        self._contents.update((blob, data) for blob, data in found if len(data) <= outline.LARGEST_FILE)


def _net_edits(commits: Sequence[PastCommit]) -> list[BlobEdit]:
    """Consecutive edits of a file become one. They stay apart if another plan's commit came between them."""
    by_path: dict[str, list[BlobEdit]] = {}
    for edit in (edit for commit in commits for edit in commit.edits if edit.path.isprintable()):
        earlier = by_path.setdefault(edit.path, [])
        follows = earlier and earlier[-1].after == edit.before
        earlier.append(earlier.pop()._replace(after=edit.after) if follows else edit)
    return [edit for edits in by_path.values() for edit in edits if edit.before != edit.after]


def _lost(changes: Sequence[PieceChange]) -> list[PieceChange]:
    lost = {key for key, fate in fates_in(changes).items() if fate.is_lost}
    return [each for each in changes if each.piece.key in lost]


def _stubs(changes: Sequence[PieceChange]) -> list[PieceChange]:
    return [each for each in changes if each.piece.kind == "stub" and not each.before]


def _stored(changes: list[PieceChange]) -> StoredReading:
    kept = sorted(changes, key=lambda each: each.piece.kind not in ("test", "stub"))[:_MOST_CHANGES]
    return CodeReading(changes=tuple(kept)).model_dump(mode="json", exclude_defaults=True)
