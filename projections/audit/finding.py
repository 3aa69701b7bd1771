"""What an audit finds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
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
    subject: str | None = None
    """What its id is made from, if not its event and its message."""


@dataclass(frozen=True)
class Acceptance:
    by: str
    reason: str

    def __str__(self) -> str:
        return f"accepted by {self.by}: {one_line(self.reason)}"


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
    id: str = ""
    """The same in every store."""
    accepted: Acceptance | None = None


@dataclass(frozen=True)
class RequiredGate:
    gate: str
    ok: bool
    message: str
    command: str | None = None
    """What to run, if it is not `ok`."""
    run: str | None = None
    position: int | None = None


@dataclass(frozen=True)
class StandingFinding:
    id: str
    finding: str
    severity: Severity
    message: str
    details: tuple[str, ...]
    path: str | None
    line: int | None
    run: str | None
    """None if it comes from the comparison with the base."""
    accepted: Acceptance | None


@dataclass(frozen=True)
class MergeCheck:
    ok: bool
    commit: str | None
    dirty: bool
    gates: list[RequiredGate]
    findings: list[StandingFinding]
    accepted: list[StandingFinding]
    """The findings that would stand, had nobody accepted them."""

    def __bool__(self) -> bool:
        return self.ok


def finding_id(finding: str, subject: str) -> str:
    return sha256(f"{finding} {subject}".encode()).hexdigest()[:8]


def tally(findings: Iterable[AuditFinding]) -> str:
    """`2 errors, 1 warning, 5 info findings`."""
    counts = Counter("accepted" if finding.accepted else finding.severity for finding in findings)
    nouns = {"info": "info finding", "accepted": "accepted finding"}
    return ", ".join(counted(counts[each], nouns.get(each, each)) for each in (*SEVERITIES, "accepted") if counts[each])


def is_error(finding: AuditFinding) -> bool:
    """An error stops counting once it is accepted."""
    return finding.severity == "error" and not finding.accepted


def errors_in(findings: Iterable[AuditFinding]) -> int:
    return sum(map(is_error, findings))


def some(names: Sequence[object]) -> str:
    """As many names as fit in a sentence."""
    return listed(names, most=3)


def quoted(reason: str | None) -> str:
    """Somebody's own words, for the end of a sentence."""
    words = one_line(reason or "")
    return f' ("{words if len(words) <= 120 else words[:119] + "…"}")' if words else ""


def evidence_of(details: Sequence[str]) -> list[str]:
    """As many lines as fit under a message. The last, which has the counts, is always among them."""
    return list(details) if len(details) <= 10 else [*details[:8], f"and {len(details) - 9:,} more", details[-1]]
