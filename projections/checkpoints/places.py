"""Where each checkpoint lives. No id or imported path can lead out of the two folders."""

import re
from functools import partial

from batonlog.domain.events import Profile
from batonlog.domain.run_catalogs import Catalog, Listing, is_foreign
from batonlog.domain.state import Document, Run, Task
from batonlog.domain.wording import plain_phase
from batonlog.projections.checkpoints.documents import as_imported

QA, PROGRESS = ".qa", "progress"
PROFILES: dict[str, tuple[Profile, ...]] = {QA: ("compliance", "stage"), PROGRESS: ("agent",)}
"""By folder, the kinds of checkpoint that it holds."""
PATTERNS = {QA: "checkpoint-*.json", PROGRESS: "phase-*-checkpoint.json"}
COMPLIANCE_PATH = f"{QA}/checkpoint-5-compliance-checker.json"
CORRUPT_BACKUP_PATH = f"{QA}/checkpoint-5-corrupted-backup.json"

_STAGE_NAME = re.compile(r"checkpoint-[\w.-]+\.json")
_AGENT_NAME = re.compile(r"phase-([\w.]+)-agent-([\w.-]+)-checkpoint\.json")
_PHASE_NAME = re.compile(r"phase-([\w.]+)-checkpoint\.json")


def shown_runs(catalog: Catalog) -> dict[str, str]:
    """By folder, the last run to start of this project's runs that use it."""
    return _last_of(catalog, own_only=True)


def last_runs(catalog: Catalog) -> dict[str, str]:
    """By folder, the last run to start of those that use it, whichever project they were imported from."""
    return _last_of(catalog, own_only=False)


def _last_of(catalog: Catalog, *, own_only: bool) -> dict[str, str]:
    last = {}
    for folder, uses_it in _USES.items():
        for run in reversed(catalog.where(uses_it)):
            if not (own_only and is_foreign(run, catalog.runs[run].kind)):
                last[folder] = run
                break
    return last


def _uses(folder: str, run: str, listing: Listing) -> bool:
    return any(profile in listing.profiles for profile in PROFILES[folder])


_USES = {folder: partial(_uses, folder) for folder in PROFILES}


def foreign_run(root: str, series: str) -> str:
    """The id of a run that holds another project's checkpoints: `shop.qa`. The dot is what tells it apart."""
    project = file_word(root.rpartition("/")[2])[:60].strip(".-")
    return f"{project or 'other'}.{series}"


def runs_with_files(catalog: Catalog) -> list[str]:
    """Oldest first."""
    return list(catalog.where(_has_files))


def _has_files(run: str, listing: Listing) -> bool:
    return any(_uses(folder, run, listing) for folder in PROFILES)


def folder_of(task: Task) -> str | None:
    return next((folder for folder, profiles in PROFILES.items() if task.profile in profiles), None)


def folder_at(path: str) -> str:
    return path.partition("/")[0]


def task_path(task: Task) -> str | None:
    """An imported file keeps its name, if that is one which its readers look for."""
    name, phase = _name(task.document), file_word(task.phase or "none")
    if task.profile == "compliance":
        return COMPLIANCE_PATH
    if task.profile == "stage":
        path = f"{QA}/{name}" if _STAGE_NAME.fullmatch(name) else f"{QA}/checkpoint-{phase}-{file_word(task.id)}.json"
        return None if path in (COMPLIANCE_PATH, CORRUPT_BACKUP_PATH) else path
    if task.profile != "agent":
        return None
    if task.document and (named := _AGENT_NAME.fullmatch(name)):
        is_apt = (plain_phase(named[1]), plain_phase(named[2])) == (task.phase, plain_phase(task.agent_id))
        if is_apt or not task.document.outdated:
            return f"{PROGRESS}/{name}"
    return f"{PROGRESS}/phase-{phase}-agent-{file_word(task.agent_id)}-checkpoint.json"


def phase_path(phase: str, imported: Document | None) -> str:
    name = _name(imported)
    return f"{PROGRESS}/{name if _PHASE_NAME.fullmatch(name) else f'phase-{file_word(phase)}-checkpoint.json'}"


def imported_consolidations(run: Run) -> dict[str, Document]:
    """By phase, the last one imported."""
    return {_phase_of(document): document for document in sorted(run.documents.values(), key=lambda each: each.clock)}


def _phase_of(consolidation: Document) -> str:
    named = _PHASE_NAME.fullmatch(_name(consolidation))
    return plain_phase(named[1] if named else str(as_imported(consolidation).get("phase")))


def _name(document: Document | None) -> str:
    return document.path.replace("\\", "/").rpartition("/")[2] if document else ""


def file_word(text: str) -> str:
    """An id as part of a file's name."""
    return re.sub(r"[^\w.-]+", "-", text)
