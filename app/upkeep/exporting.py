"""The log, or one run of it, as files for another store or another tool."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Literal, get_args

from batonlog.app.trust import bundles
from batonlog.domain.errors import BadInput, StoreError
from batonlog.domain.periods import ChosenPeriod
from batonlog.domain.values import require_one_of
from batonlog.domain.wording import listed
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.project.saving import saving

Format = Literal["bundle", "cloudevents", "parquet", "duckdb"]
_EXTENSIONS: dict[str, Format] = {".parquet": "parquet", ".duckdb": "duckdb"}


@dataclass(frozen=True)
class Exported:
    format: Format
    out: str
    events: int


def export(
    journal: Journal,
    out: Path,
    format: Format | None = None,
    run: str | None = None,
    period: ChosenPeriod | None = None,
) -> Exported:
    """For Parquet, `out` is a folder. Each file appears whole or not at all."""
    format = format or _EXTENSIONS.get(out.suffix.lower(), "bundle")
    require_one_of("format", format, get_args(Format))
    journal.require_store()  # With no store, an empty export would only hide a wrong folder.
    _check_target(journal, out, format)
    runs = None if run is None else _runs_named(journal, run)
    if period:
        from batonlog.app.questions.querying import runs_in

        if not (runs := runs_in(journal, period, runs)):
            journal.say(f"Warning: no run has work {period}, so the export is empty")
    if format == "bundle":
        return Exported(format, str(out), bundles.export_bundle(journal, out, runs))
    if run and runs and len(runs) > 1:
        journal.say(f"Warning: only a bundle holds several chosen runs, so this leaves out {listed(runs[:-1])}")
        runs = runs[-1:]
    return Exported(format, str(out), _export_views(journal, out, format, runs))


def _runs_named(journal: Journal, names: str) -> list[str]:
    """One run, or several between commas."""
    several = [names] if names in histories.run_ids(journal) else names.split(",")
    return list(dict.fromkeys(histories.run_to_read(journal, name) for name in several))


def _check_target(journal: Journal, out: Path, format: Format) -> None:
    if Path(os.path.realpath(out)).is_relative_to(journal.project.folder.resolve()):
        raise BadInput("is in the store's own folder", place=str(out), hint="export to another place")
    if os.path.exists(out) and os.path.isdir(out) != (format == "parquet"):
        wanted = "a folder, for a Parquet file of each view" if format == "parquet" else "a file"
        raise BadInput(f"is a {'folder' if os.path.isdir(out) else 'file'}", place=str(out), hint=f"name {wanted}")
    # DuckDB would replay the old database's log into the new one.
    if format == "duckdb" and os.path.exists(f"{out}.wal"):
        raise BadInput("has changes that are still in its .wal file", place=str(out), hint="close it, or name another")


def _export_views(journal: Journal, out: Path, format: Format, runs: list[str] | None) -> int:
    import duckdb

    from batonlog.app.questions.querying import with_views
    from batonlog.projections.analytics import catalog, exports

    cloudevents = exports.cloudevent_batch if out.suffix.lower() == ".json" else exports.cloudevent_lines
    writer = {"parquet": exports.parquet, "duckdb": exports.database, "cloudevents": cloudevents}[format]
    names = ["events"] if format == "cloudevents" else catalog.NAMES
    with TemporaryDirectory(prefix="batonlog-") as scratch:
        try:
            exported = with_views(
                journal, names, lambda views: exports.write(writer, views, runs, Path(mkdtemp(dir=scratch)))
            )
        except duckdb.Error as error:
            cause = str(error).partition("\n")[0]
            raise StoreError(f"the export failed ({cause})", hint="TMPDIR names the folder that it works in") from None
        for path in exported.files:
            with path.open("rb") as file, saving(out / path.name if format == "parquet" else out) as stream:
                shutil.copyfileobj(file, stream)
    return exported.events
