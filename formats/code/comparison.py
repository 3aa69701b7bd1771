"""Two versions of the code, compared piece by piece."""

from collections.abc import Iterable

from batonlog.domain.pieces import Piece, PieceChange, PieceKey, differ, is_assertion

Outline = dict[PieceKey, Piece]
_MOST_LINES = 5


def outline_of(pieces: Iterable[Piece]) -> Outline:
    return {piece.key: piece for piece in pieces}


def compare(before: Outline, after: Outline) -> list[PieceChange]:
    """Each side keeps a few of the lines that the other lacks."""
    pairs = ((before.get(key), after.get(key)) for key in sorted(before.keys() | after.keys()))
    return [
        PieceChange(before=_shortened(old, new), after=_shortened(new, old)) for old, new in pairs if differ(old, new)
    ]


def replayed(committed: Outline, changes: Iterable[PieceChange]) -> Outline:
    """The outline of files that were never committed, from that of their commit and what was read of them then."""
    outline = dict(committed)
    for change in changes:
        old = outline.pop(change.piece.key, None)
        if new := change.after:
            known = {**((old and old.excerpt) or {}), **(new.excerpt or {})}
            excerpt = {line: known[line] for line in new.lines if line in known}
            outline[new.key] = new.model_copy(update={"excerpt": excerpt})
    return outline


def _shortened(piece: Piece | None, other: Piece | None) -> Piece | None:
    if piece is None or not piece.excerpt:
        return piece
    shared = set(other.lines) if other else set()
    own = {line: text for line, text in piece.excerpt.items() if line not in shared}
    kept = sorted(own, key=lambda line: not is_assertion(own[line]))[:_MOST_LINES]
    return piece.model_copy(update={"excerpt": {line: own[line] for line in own if line in kept} or None})
