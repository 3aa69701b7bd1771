"""The report as one HTML file that needs nothing else, and the frame that the live view shares."""

import base64
import hashlib
from collections.abc import Sequence
from typing import Any

from batonlog.projections.report import templating
from batonlog.projections.report.model import Report
from batonlog.projections.report.sections import sections
from batonlog.projections.report.summary import meters, summary
from batonlog.projections.report.templating import environment

_TONES = {
    "good": ("pass", "completed", "finished", "closed", "witnessed", "improved", "met", "shipped"),
    "warn": ("warn", "warning", "blocked", "interrupted", "paused", "gaps", "forced", "unverified", "partial"),
    "bad": (
        "fail",
        "failed",
        "error",
        "abandoned",
        "critical",
        "serious",
        "blocker",
        "high",
        "major",
        "regressed",
        "unmet",
    ),
    "live": ("in progress", "open", "parsed"),
    "hollow": ("claimed",),
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words}


class Pages:
    """Each page holds its style and script, and its policy admits those two by their hashes."""

    def __init__(
        self, *packages: str, styles: Sequence[str] = (), scripts: Sequence[str] = (), allow: Sequence[str] = ()
    ) -> None:
        """`styles` and `scripts` are files among the templates of `packages`. `allow` names `'self'` directives."""
        self._templates = environment(*packages, autoescape=True, tone=_tone)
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


def render(report: Report) -> str:
    return Pages().render("report.html.jinja", **report_context(report))


def report_context(report: Report) -> dict[str, Any]:
    return {"report": report, "summary": summary(report), "meters": meters(report), "sections": sections(report)}


def _tone(word: str | None) -> str:
    """A class name of our own, whatever the word."""
    return _TONE_OF.get((word or "").lower().replace("_", " "), "plain")


def _hash_source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
