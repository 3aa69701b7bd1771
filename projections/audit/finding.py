"""What an audit finds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from batonlog.domain.wording import counted, listed, one_line

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")
"""The gravest first."""


class Place(NamedTuple):
    """The event behind a finding, and the imported file that the event came from."""

    task: str | None
    position: int
    source: str | None


class Remark(NamedTuple):
    """What a rule has to say. The table of findings gives it its name."""

    severity: Severity
    place: Place
    message: str
    details: Sequence[str] = ()


@dataclass(frozen=True)
class AuditFinding:
    finding: str
    severity: Severity
    run: str
    task: str | None
    message: str
    """One sentence, which stands by itself."""
    position: int
    source: str | None
    details: tuple[str, ...] = ()
    """The whole list of the files, commits or results that the message may cut short."""


def tally(findings: Iterable[AuditFinding]) -> str:
    """`2 errors, 1 warning, 5 info findings`."""
    counts = Counter(finding.severity for finding in findings)
    nouns = {"info": "info finding"}
    return ", ".join(counted(counts[each], nouns.get(each, each)) for each in SEVERITIES if counts[each])


def some(names: Sequence[object]) -> str:
    """As many names as fit in a sentence."""
    return listed(names, most=3)


def quoted(reason: str | None) -> str:
    """Somebody's own words, for the end of a sentence."""
    words = one_line(reason or "")
    return f' ("{words if len(words) <= 120 else words[:119] + "…"}")' if words else ""
