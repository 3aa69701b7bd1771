"""The `doctor` command. It mends only what any other command would, and says how to mend the rest."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from batonlog.app.checkpoint_files import manifest
from batonlog.app.checkpoint_files.refreshing import CheckpointFiles
from batonlog.app.sessions.draining import problems
from batonlog.app.trust import proofs
from batonlog.domain.agents import CLAUDE
from batonlog.domain.errors import StoreError
from batonlog.domain.wording import counted, how_to_install, listed
from batonlog.hooks.claude import STOP
from batonlog.hooks.installed import is_ours
from batonlog.journal.journal import Journal, lock_timeout
from batonlog.project import git
from batonlog.project.project import Project
from batonlog.store.backend import Busy
from batonlog.store.form import FORMAT
from batonlog.store.sqlite import DATABASE, MOVE

_LOCK_PATIENCE = 5.0
_MIB = 1 << 20
_LEAST_SPACE, _AMPLE_SPACE = 1 * _MIB, 100 * _MIB
_RESTORE = "keep a copy of the store, and restore it from a backup or a bundle"
_EXTRAS = {
    "postgres": ("psycopg", "psycopg_pool"),
    "semantic": ("huggingface_hub", "numpy", "onnxruntime", "tokenizers"),
    "mcp": ("mcp",),
}


class Diagnosis(NamedTuple):
    name: str
    status: Literal["ok", "warning", "problem", "skipped"]
    """A warning is of something that mends itself, or has done no harm yet."""
    message: str
    next: str | None = None


class Examination(NamedTuple):
    checks: list[Diagnosis]
    unusable: StoreError | None = None
    """Why the store could not be opened."""


def examine(journal: Journal) -> Examination:
    project, unusable = journal.project, None
    try:
        checks = _of_store(journal) if journal.exists else _without_store(project)
    except StoreError as error:
        checks, unusable = [_failed("store", error)], error
    return Examination([*checks, _disk(project), *_repository(project), *_hooks(project), _extras()], unusable)


def _of_store(journal: Journal) -> list[Diagnosis]:
    def run(name: str, check: Callable[[Journal], Diagnosis]) -> Diagnosis:
        try:
            return check(journal)
        except StoreError as error:
            return _failed(name, error)

    writing = _writing(journal)
    integrity, log = run("integrity", _integrity), run("log", _log)
    # Comparing the files can wait for the lock, and they cannot be judged by a log that is wrong.
    can_compare = log.status == "ok" and not any(check.name == "lock" and check.next for check in writing)
    files = run("files", _files) if can_compare else Diagnosis("files", "skipped", "until the problem above is mended")
    return [
        Diagnosis("store", "ok", journal.store.backend.location),
        Diagnosis("format", "ok", str(FORMAT)),
        *writing,
        integrity,
        log,
        run("redaction", _redaction),
        files,
        run("cache", _cache),
    ]


def _without_store(project: Project) -> list[Diagnosis]:
    place = "in that database" if project.url else f"in {project.folder}"
    checks = [Diagnosis("store", "ok", f"there is none yet; the first write creates it {place}")]
    if not project.url and not os.access(parent := _nearest(project.folder), os.W_OK):
        checks.append(Diagnosis("writable", "problem", f"{parent} is read-only", MOVE))
    return checks


def _writing(journal: Journal) -> list[Diagnosis]:
    try:
        journal.store.try_writing(min(_LOCK_PATIENCE, lock_timeout()))
    except Busy as busy:
        return [_failed("lock", busy), Diagnosis("writable", "skipped", "until the lock is free")]
    except StoreError as error:
        return [_failed("writable", error)]
    return [Diagnosis("lock", "ok", "free"), Diagnosis("writable", "ok", "yes")]


def _integrity(journal: Journal) -> Diagnosis:
    store = journal.store
    with store.guard:
        flaws, unsafe = store.backend.flaws(), store.backend.unsafe_settings()
    if flaws:
        return Diagnosis("integrity", "problem", f"the database is damaged: {listed(flaws, 3)}", _RESTORE)
    if unsafe:
        message = f"the server has {listed(unsafe)} off, so a power cut can lose or damage events"
        return Diagnosis("integrity", "warning", message, "turn that on in postgresql.conf")
    return Diagnosis("integrity", "ok", "the database is sound")


def _log(journal: Journal) -> Diagnosis:
    found = proofs.verify(journal)
    if not found.problems:
        return Diagnosis("log", "ok", f"verified {counted(found.size, 'event')}, root {found.root.hex()}")
    is_in_snapshots = all(problem.position is None and "snapshots" in problem.message for problem in found.problems)
    step = "run `batonlog rebuild`" if is_in_snapshots else f"`batonlog verify` lists all; {_RESTORE}"
    return Diagnosis("log", "problem", listed(found.problems, 2), step)


def _redaction(journal: Journal) -> Diagnosis:
    if not journal.store.is_scrubbed():
        message = "one was interrupted, so the erased text may still be on disk"
        return Diagnosis("redaction", "problem", message, "run the same `batonlog redact` or `batonlog import` again")
    return Diagnosis("redaction", "ok", "none is unfinished")


def _files(journal: Journal) -> Diagnosis:
    files, differences = CheckpointFiles(journal).check()
    if not differences:
        return Diagnosis("files", "ok", f"{counted(len(files), 'derived file matches', 'derived files match')} the log")
    named = listed((f"{path} ({reason or state})" for path, state, reason in differences), 3)
    step = "run `batonlog rebuild`; to record another tool's changes, run `batonlog import` first"
    return Diagnosis("files", "problem", f"not as the log has them: {named}", step)


def _cache(journal: Journal) -> Diagnosis:
    cache = journal.project.cache
    if os.path.lexists(cache) and not (os.path.isdir(cache) and os.access(cache, os.R_OK | os.X_OK)):
        message = f"{cache} is not a folder that can be read, so a file that a crash left stale would stay so"
        return Diagnosis("cache", "problem", message, "delete it")
    if cache.is_dir() and not os.access(cache, os.W_OK):
        message = f"{cache} is read-only, so queries are slower and a crash can leave a file stale"
        return Diagnosis("cache", "warning", message, "make it writable, or delete it")
    if damaged := _damaged_caches(journal):
        step = "run `batonlog rebuild`, or leave it: each is made again when it is needed"
        return Diagnosis("cache", "warning", f"damaged or out of date in {cache}: {listed(damaged)}", step)
    return Diagnosis("cache", "ok", str(cache))


def _damaged_caches(journal: Journal) -> list[str]:
    from batonlog.projections.analytics.cache import Cache

    project, damaged = journal.project, []
    if (noted := project.manifest).exists() and not manifest.Manifest.load(project, journal.store):
        damaged.append(noted.name)
    if (analytics := Cache(project.cache / "analytics")).is_damaged():
        damaged.append(analytics.folder.name)
    return damaged


def _disk(project: Project) -> Diagnosis:
    """A redaction rewrites the database, which takes twice its size."""
    free = shutil.disk_usage(_nearest(project.folder)).free
    database = project.folder / DATABASE
    size = database.stat().st_size if os.path.isfile(database) else 0
    message = f"{free // _MIB:,} MiB free" + (" on this machine" if project.url else "")
    if free >= max(_AMPLE_SPACE, 2 * size):
        return Diagnosis("disk", "ok", message)
    step = f"free some space; {project.cache / 'analytics'} can be deleted"
    return Diagnosis("disk", "problem" if free < _LEAST_SPACE else "warning", f"only {message}", step)


def _repository(project: Project) -> list[Diagnosis]:
    troubles = {"git": git.refusal(project.worktree) if project.in_git else None, "worktree": project.peril}
    return [Diagnosis(name, "warning", found.cause, found.hint) for name, found in troubles.items() if found]


def _hooks(project: Project) -> list[Diagnosis]:
    failed = [_failed("hooks", problem) for problem in problems(project)]
    if os.path.isdir(project.inbox) and not os.access(project.inbox, os.R_OK | os.X_OK):
        failed.append(Diagnosis("hooks", "problem", f"{project.inbox} cannot be read", "make it readable"))
    if (hooked := set(_hooked_events(project))) and STOP not in hooked:
        message = f"Claude Code has no {STOP} hook of batonlog's, so the main agent's claims are not recorded"
        step = "run `batonlog install claude` again, with any --command or --store that you gave before"
        failed.append(Diagnosis("hooks", "warning", message, step))
    return failed or [Diagnosis("hooks", "ok", "no event was lost or set aside")]


def _hooked_events(project: Project) -> Iterator[str]:
    """Those at which Claude Code calls batonlog. Settings of an unexpected shape say nothing."""
    for name in (CLAUDE.settings, ".claude/settings.local.json"):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            for event, groups in json.loads((project.worktree / name).read_bytes())["hooks"].items():
                if any(is_ours(handler) for group in groups for handler in group.get("hooks", ())):
                    yield event


def _extras() -> Diagnosis:
    missing = [extra for extra, modules in _EXTRAS.items() if not all(map(find_spec, modules))]
    message = ", ".join(f"{extra} {'not installed' if extra in missing else 'installed'}" for extra in _EXTRAS)
    step = f"if you want them, {how_to_install(*missing)}" if missing else None
    return Diagnosis("extras", "ok", message, step)


def _failed(name: str, error: StoreError) -> Diagnosis:
    return Diagnosis(name, "problem", f"{error.place}: {error.cause}" if error.place else error.cause, error.hint)


def _nearest(folder: Path) -> Path:
    return next(each for each in (folder, *folder.parents) if os.path.isdir(each))
