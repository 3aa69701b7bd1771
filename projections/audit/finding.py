"""What an audit finds."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from batonlog.domain.errors import listed

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")
"""The gravest first."""


class Place(NamedTuple):
    """The event behind a finding, and the imported file that the event came from."""

    task: str | None = None
    position: int | None = None
    source: str | None = None


class Remark(NamedTuple):
    """What a rule has to say. The table of findings gives it its name."""

    severity: Severity
    place: Place
    message: str
    details: Sequence[str] = ()


class AuditFinding(NamedTuple):
    finding: str
    severity: Severity
    run: str
    task: str | None
    message: str
    """One sentence, which stands by itself."""
    position: int | None
    source: str | None
    details: tuple[str, ...] = ()
    """The whole list of the files, commits or results that the message may cut short."""
    members: tuple["AuditFinding", ...] = ()
    """For a group, the findings that it stands for. Its position and source are those of the first."""


def finding_json(finding: AuditFinding) -> dict[str, Any]:
    members = [finding_json(member) for member in finding.members]
    return {**finding._asdict(), "details": list(finding.details), "members": members}


def some(names: Sequence[object]) -> str:
    """As many names as fit in a sentence."""
    return listed(names, most=3)


def quoted(reason: str | None) -> str:
    """Somebody's own words, for the end of a sentence."""
    words = " ".join((reason or "").split())
    return f' ("{words if len(words) <= 120 else words[:119] + "…"}")' if words else ""
