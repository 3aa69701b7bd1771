"""Recording one version of a file: the file itself, and then what is new in it."""

from collections import Counter
from collections.abc import Sequence

from pydantic_core import to_json

from batonlog.app.importing.additions import additions
from batonlog.app.importing.ledger import Ledger, Placement, RunLedger, fingerprint, version_key
from batonlog.app.importing.redacted_text import masked_as_before
from batonlog.app.importing.tick_batches import in_batches
from batonlog.app.importing.versions import FileVersion
from batonlog.domain import limits, secrets
from batonlog.domain.errors import BadInput
from batonlog.domain.events import TASK_LIST, Event, Fact, FileImported
from batonlog.journal.keys import digest
from batonlog.projections.import_outcome import FileOutcome, Result, failed_file


def unchanged(file: FileVersion, run: RunLedger, imported: FileImported, task: str | None) -> FileOutcome:
    return FileOutcome(file.path, "unchanged", None, imported.format, run.id, task, imported.version)


def record(
    ledger: Ledger, file: FileVersion, placement: Placement, root: str, runs: Sequence[RunLedger]
) -> FileOutcome:
    """`root` is the project root, needed if this file starts a run. `runs` are searched for earlier versions."""
    run, known = placement.run, placement.known
    histories = [*(each.files.get(file.identity) for each in runs if each is not run), known]
    read_as = file.read_as
    file = masked_as_before(file, [entry.event for each in histories if each for entry in each.versions])
    reading = (
        in_batches(file.reading, None if placement.starts_over else known, file.git_commit)
        if file.reading.format == TASK_LIST
        else file.reading
    )
    found = additions(reading, placement)
    is_same = known is not None and known.latest.sha256 == file.sha256
    if known and is_same and not (placement.moved_from or found.new or found.superseded):
        return unchanged(file, run, known.latest, reading.task)
    imported = _imported(file, placement, found.superseded).model_copy(update={"read_as": read_as})
    if fault := _fault(file, [imported, *(fact.event for fact in found.new)]):
        return failed_file(file.path, fault)

    before = ledger.appended
    if run.start is None:
        ledger.start(run, root, file.path)
    _append(ledger, run, imported, reading.task, found.new)
    result: Result = "new" if known is None else "moved" if is_same and placement.moved_from else "changed"
    return FileOutcome(
        file.path,
        result,
        format=reading.format,
        run=run.id,
        task=reading.task,
        version=imported.version,
        git_commit=file.git_commit,
        recorded=ledger.appended - before,
        warnings=(*filter(None, [file.decoded.warning]), *reading.warnings, *found.warnings),
        moved_from=placement.moved_from,
    )


def _append(ledger: Ledger, run: RunLedger, imported: FileImported, task: str | None, facts: list[Fact]) -> None:
    key = version_key(run.id, imported)
    ledger.append(run, Fact(imported, task), key=key, source=imported.path)
    times_stated: Counter[str] = Counter()
    for fact in facts:
        request = fingerprint(fact)
        times_stated[request] += 1
        ledger.append(run, fact, key=digest(key, request, times_stated[request]), request=request, source=imported.path)


def _imported(file: FileVersion, placement: Placement, superseded: list[str]) -> FileImported:
    return FileImported(
        path=file.path,
        format=file.reading.format,
        identity=file.identity,
        version=max(entry.event.version for entry in placement.known.versions) + 1 if placement.known else 1,
        sha256=file.sha256,
        content=file.decoded.content,
        encoding=file.decoded.encoding,
        document=file.reading.document,
        git_commit=file.git_commit,
        moved_from=placement.moved_from,
        supersedes=tuple(superseded),
    )


def _fault(file: FileVersion, events: list[Event]) -> BadInput | None:
    """Why the store would refuse one of the events. Asked beforehand, so that no file is recorded in part."""
    tasks = [file.reading.task, *(fact.task for fact in file.reading.facts)]
    names = set(filter(None, (*tasks, *(getattr(event, "gate", None) for event in events))))
    if any(len(name) > limits.ID_LENGTH for name in names):
        return BadInput(f"names a task of more than {limits.ID_LENGTH} characters", place=file.path)
    if any(secrets.might_hold_secret(name) and secrets.mask(name, narrow=True)[1] for name in names):
        return BadInput("names a task or gate that looks like a secret", place=file.path, hint="rename it")
    is_large = len(file.data) > limits.MIB // 4
    if is_large and any(len(to_json(event)) > limits.EVENT_BYTES - limits.MIB // 16 for event in events):
        return BadInput(f"outgrows the limit of {limits.EVENT_BYTES // limits.MIB} MiB an event", place=file.path)
    return None
