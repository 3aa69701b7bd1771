"""Recording one version of a file: the file itself, and then what is new in it."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from pydantic_core import to_json

from batonlog.app.importing.difference import Difference, difference, fingerprint, without_secrets
from batonlog.app.importing.erased import masked_as_before
from batonlog.app.importing.ledger import KnownFile, Ledger, RunLedger
from batonlog.app.importing.outcome import FileOutcome, Result
from batonlog.app.importing.versions import Version
from batonlog.app.writes.keys import digest
from batonlog.domain import limits, secrets
from batonlog.domain.entries import Fact
from batonlog.domain.errors import BadInput
from batonlog.domain.events import FileImported


class Placement(NamedTuple):
    """Where a version goes, and what it follows there."""

    run: RunLedger
    known: KnownFile | None = None
    moved_from: str | None = None
    is_rewritten: bool = True
    afresh: bool = False


def unchanged(version: Version, run: RunLedger, imported: FileImported, task: str | None) -> FileOutcome:
    return FileOutcome(version.path, "unchanged", None, imported.format, run.id, task, imported.version)


def record(ledger: Ledger, version: Version, placement: Placement, root: str) -> FileOutcome:
    """Keys depend only on the run and the file, so stores that import the same files can be merged."""
    run, known = placement.run, placement.known
    version = masked_as_before(version, known.latest) if known else version
    reading = version.reading
    found = difference(run, known or KnownFile(), reading, is_rewritten=placement.is_rewritten, afresh=placement.afresh)
    is_same = known is not None and known.latest.sha256 == version.sha256
    if known and is_same and not (placement.moved_from or found.new or found.superseded):
        return unchanged(version, run, known.latest, reading.task)
    imported = _imported(version, placement, found)
    facts = [Fact(imported, reading.task), *found.new]
    if fault := _fault(version, facts):
        return FileOutcome.of_error(version.path, fault)

    before = ledger.appended
    if run.start is None:
        ledger.start(run, root, version.path)
    key = digest(run.id, reading.identity, imported.version, without_secrets(to_json(imported.content).decode()))
    ledger.append(run, facts[0], key=key, source=version.path)
    seen: Counter[str] = Counter()
    for fact in found.new:
        seen[request := fingerprint(fact)] += 1
        ledger.append(run, fact, key=digest(key, request, seen[request]), request=request, source=version.path)

    result: Result = "new" if known is None else "moved" if is_same and placement.moved_from else "changed"
    outcome = FileOutcome(version.path, result, None, reading.format, run.id, reading.task, imported.version)
    warnings = (*reading.warnings, *found.warnings)
    return outcome._replace(git_commit=version.git_commit, events=ledger.appended - before, warnings=warnings)


def for_task(version: Version, task: str | None, facts: list[Fact]) -> Version:
    """The version, as being about another task."""
    moved = tuple(fact._replace(task=task) for fact in facts)
    return replace(version, reading=replace(version.reading, task=task, facts=moved))


def _imported(version: Version, placement: Placement, found: Difference) -> FileImported:
    return FileImported(
        path=version.path,
        format=version.reading.format,
        identity=version.reading.identity,
        version=max(entry.event.version for entry in placement.known.versions) + 1 if placement.known else 1,
        sha256=version.sha256,
        content=version.decoded.content,
        encoding=version.decoded.encoding,
        document=version.reading.document,
        git_commit=version.git_commit,
        moved_from=placement.moved_from,
        supersedes=tuple(found.superseded),
    )


def _fault(version: Version, facts: list[Fact]) -> BadInput | None:
    """What the store would refuse halfway through the file, when it would be too late to leave all of it out."""
    names = {name for fact in facts for name in (fact.task, getattr(fact.event, "gate", None)) if name}
    if any(len(name) > limits.ID_LENGTH for name in names):
        return BadInput(f"names a task of more than {limits.ID_LENGTH} characters", place=version.path)
    if any(secrets.might_hold_secret(name) and secrets.mask(name)[1] for name in names):
        return BadInput("names a task or gate that looks like a secret", place=version.path, hint="rename it")
    is_large = len(version.data) > limits.MIB // 4
    if is_large and any(len(to_json(fact.event)) > limits.EVENT_BYTES - limits.MIB // 16 for fact in facts):
        return BadInput(f"outgrows the limit of {limits.EVENT_BYTES // limits.MIB} MiB an event", place=version.path)
    return None
