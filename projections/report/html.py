"""The report as one HTML file that needs nothing else, and the frame that the live view shares."""

import base64
import hashlib
from collections.abc import Sequence
from typing import Any

from batonlog.projections.report import inline_html, templating
from batonlog.projections.report.blocks import EvidencePage, Point, Ref, Section
from batonlog.projections.report.contents import Contents
from batonlog.projections.report.templating import environment

_CHIPS = (
    *("FAIL", "failed", "in doubt", "error", "blocked", "interrupted", "WARN", "warning", "SKIPPED", "in progress"),
    *("pending", "carried over", "claimed", "PASS", "completed"),
)


class Pages:
    """Each page holds its style and script, and its policy admits those two by their hashes."""

    def __init__(
        self, *packages: str, styles: Sequence[str] = (), scripts: Sequence[str] = (), allow: Sequence[str] = ()
    ) -> None:
        """`styles` and `scripts` are files among the templates of `packages`. `allow` names `'self'` directives."""
        self._templates = environment(*packages, autoescape=True, chips=_chips, **inline_html.FILTERS)
        self._style = self._joined("page.css", *styles)
        self._script = self._joined("page.js", *scripts)
        sources = {
            "default-src": "'none'",
            "style-src": _hash_source(self._style),
            "script-src": _hash_source(self._script),
            "img-src": "data:",
            "base-uri": "'none'",
            "form-action": "'none'",
            **dict.fromkeys(allow, "'self'"),
        }
        self.policy = "; ".join(f"{directive} {source}" for directive, source in sources.items())

    def render(self, template: str, **context: Any) -> str:
        page = self._templates.get_template(template)
        return templating.visible(page.render(context, style=self._style, script=self._script, policy=self.policy))

    def _joined(self, *names: str) -> str:
        return "".join(self._templates.get_template(name).render() for name in names)


def render(contents: Contents, views: Sequence[EvidencePage] = ()) -> str:
    """A link is an anchor in the file. What the file does not hold is named without one."""
    parts = [*contents.sections, *(part for view in views for part in view.sections)]
    held = {*(view.anchor for view in views), *(row.anchor for part in parts for row in part.body.rows)}

    def href(ref: Ref) -> str | None:
        if ref.kind == "run" and (contents.kind, contents.name) == ("Run", ref.name):
            return "#overview"
        is_elsewhere = ref.run and (contents.kind, contents.name) != ("Run", ref.run)
        return f"#{anchor}" if not is_elsewhere and (anchor := ref.anchor) in held else None

    return Pages().render("report.html.jinja", **contents._asdict(), views=views, href=href)


def _chips(sections: Sequence[Section]) -> list[str]:
    """The statuses by which the rows can be filtered."""
    words = set()
    for row in (row for part in sections for row in part.body.rows):
        if isinstance(row, Point):
            words.add((row.badge or "").replace("_", " "))
        else:
            words.update(span.text for cell in row.cells for span in cell if span.kind == "badge")
    return [word for word in _CHIPS if word in words]


def _hash_source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
