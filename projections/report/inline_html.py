"""Lines and table cells as HTML. A large report has half a million, which a template draws three times slower.

Templates take what comes from here as markup, so all text must pass through `escape`.
"""

from collections.abc import Callable, Sequence
from html import escape

from batonlog.projections.report.blocks import Line, Ref, Span

Addresses = Callable[[Ref], str | None]
"""Where a link leads, or None if there is nowhere to go."""

_TONES = {
    "good": (
        *("pass", "passed", "completed", "finished", "closed", "witnessed", "improved", "ceased to fail", "met"),
        "shipped",
    ),
    "warn": (
        *("warn", "warning", "blocked", "interrupted", "paused", "gaps", "forced", "unverified", "partial"),
        *("waived", "accepted", "removed", "retracted", "unbacked"),
    ),
    "bad": (
        *("fail", "failed", "error", "abandoned", "critical", "serious", "blocker", "high", "major", "regressed"),
        *("in doubt", "began to fail", "contradicted", "unmet"),
    ),
    "live": ("in progress", "open", "parsed"),
    "hollow": ("claimed", "carried over"),
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words}


def tone(word: str | None) -> str:
    """A class name of our own, whatever the word."""
    return _TONE_OF.get((word or "").lower().replace("_", " "), "plain")


def badge(word: str) -> str:
    return f'<span class="badge {tone(word)}">{escape(word.replace("_", " "))}</span>'


def line(spans: Line, href: Addresses) -> str:
    return " ".join([_linked(span, href) for span in spans])


def cells(row: Sequence[Line], columns: Sequence[str], href: Addresses) -> str:
    return "".join([_cell(spans, column, href) for spans, column in zip(row, columns, strict=True)])


def _cell(spans: Line, column: str, href: Addresses) -> str:
    """The longer its text, the more freely it may wrap, so that a table fits its page."""
    if not spans:
        return "<td></td>"
    size = sum([len(span.text) for span in spans])
    wrapping = ' class="long"' if size > 22 else ' class="wraps"' if size > 16 else ""
    return f'<td data-label="{escape(column)}"{wrapping}>{line(spans, href)} </td>'


def _linked(span: Span, href: Addresses) -> str:
    if not (span.link and (address := href(span.link))):
        return _text(span)
    is_shortened = span.link.kind == "task" and span.link.name != span.text
    whole_id = f' data-id="{escape(span.link.name)}"' if is_shortened else ""
    return f'<a href="{escape(address)}"{whole_id}>{_text(span)}</a>'


def _text(span: Span) -> str:
    match span.kind:
        case "text":
            return escape(span.text)
        case "code":
            return f"<code>{escape(span.text)}</code>"
        case "block":
            return f"<pre>{escape(span.text)}</pre>"
        case "badge":
            return badge(span.text)
        case "date":
            return " ".join([f'<span class="date">{word}</span>' for word in escape(span.text).split()])


FILTERS: dict[str, Callable[..., str]] = {"tone": tone, "as_badge": badge, "as_line": line, "as_cells": cells}
