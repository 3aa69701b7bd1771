"""Importing agents' transcripts: finding a project's, and recording them session by session."""

import heapq
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from itertools import islice
from operator import attrgetter
from pathlib import Path

from batonlog.app.sessions.past import Recorder
from batonlog.app.sessions.steps import steps_of
from batonlog.app.sessions.usage import UsageLedger
from batonlog.domain.agents import AGENTS
from batonlog.domain.errors import BadInput
from batonlog.domain.paths import is_absolute, relative_path
from batonlog.domain.wording import counted
from batonlog.formats.transcripts import acts
from batonlog.formats.transcripts.streaming import Records
from batonlog.formats.transcripts.transcript import ENDINGS, Transcript, format_of
from batonlog.journal.journal import Journal
from batonlog.project.locating import locate, trees_of
from batonlog.project.project import Project
from batonlog.projections.import_outcome import FileOutcome, Imported, account, failed_file, remarks, skipped_file
from batonlog.store.transaction import Transaction

_STEPS_AT_ONCE = 2000
"""They are read before the write lock is taken, and recorded in one transaction."""
Writing = Callable[[], AbstractContextManager[Transaction]]


def import_any(
    journal: Journal, paths: Sequence[str | os.PathLike[str]], *, history: bool, dry_run: bool, find: bool
) -> Imported:
    """The transcripts among the paths and, with `find`, the project's own. Other paths go to the file importer."""
    named = {path: _named(path) for path in paths}
    given, others = list(filter(None, named.values())), [path for path in paths if not named[path]]
    of_files = account([], dry_run=dry_run)
    if others or not (paths or find):
        from batonlog.app.importing.importer import import_paths

        of_files = import_paths(journal, others, history=history, dry_run=dry_run)
    files = list(of_files.files)
    if given or find:
        files += (read := _import_transcripts(journal, given, find=find, dry_run=dry_run))
        for remark in remarks(read):
            journal.say(remark)
    matched = of_files.recorded - sum(file.recorded for file in of_files.files)
    return account(files, dry_run=dry_run, more_events=matched, commits=of_files.commits)


def may_exist(project: Project) -> bool:
    """Whether an agent's folder has files that could be this project's sessions. None is imported to tell."""
    trees = trees_of(str(project.root))
    return any(any(format_of(agent).candidates(trees)) for agent in AGENTS.values())


def _named(path: str | os.PathLike[str]) -> Transcript | None:
    """None if it is no transcript, or cannot be opened: the other importers say what is wrong with it then."""
    if not (os.fspath(path).endswith(ENDINGS) and os.path.isfile(path)):
        return None
    try:
        return Transcript.at(Path(path))
    except OSError:
        return None


def _import_transcripts(
    journal: Journal, given: Sequence[Transcript], *, find: bool, dry_run: bool
) -> list[FileOutcome]:
    """The given ones and, with `find`, the project's own. Sessions are recorded oldest first, and so before forks."""
    files: list[FileOutcome] = []
    trees = trees_of(str(journal.project.root))
    sessions = _by_session([*given, *(_of_project(journal.project, trees, files) if find else ())], files)
    done, total = 0, sum(each.size for session in sessions for each in session)

    def advance(size: int) -> None:
        nonlocal done
        journal.progress(done := min(total, done + size), total)

    with ExitStack() as stack:
        trial = stack.enter_context(journal.trial()) if dry_run and sessions else None
        writing: Writing = (lambda: nullcontext(trial)) if trial else journal.writing
        ledger = stack.enter_context(closing(UsageLedger(journal)))
        for session in sessions:
            files += _import_session(journal, session, trees, writing, ledger, advance)
    return files


def _of_project(project: Project, trees: list[str], unread: list[FileOutcome]) -> Iterator[Transcript]:
    for agent in AGENTS.values():
        for path, folder in format_of(agent).candidates(trees):
            if folder and not _is_within(project, trees, folder):
                continue
            if transcript := _opened(path, unread, is_ours=bool(folder), agent=agent.name):
                opening = transcript.opening._replace(folder=folder or transcript.opening.folder)
                if opening.folder and _is_within(project, trees, opening.folder):
                    yield transcript._replace(opening=opening)


def _opened(path: Path, unread: list[FileOutcome], *, is_ours: bool, agent: str) -> Transcript | None:
    """A file with no message in it is normal. One that may be another project's is named only if it is damaged."""
    try:
        if transcript := Transcript.at(path, AGENTS[agent]):
            return transcript
        records = Records(path)
        if not any(islice(records, 100)) and records.damage:
            unread.append((failed_file if is_ours else skipped_file)(str(path), records.damage))
    except OSError as error:
        unread.append(failed_file(str(path), f"cannot be read ({error.strerror})"))
    return None


def _is_within(project: Project, trees: list[str], folder: str) -> bool:
    """A repository inside the project's folder is another project."""
    real = os.path.realpath(folder)
    if all(is_absolute(relative_path(os.path.join(real, "_"), tree)) for tree in trees):
        return False
    there = locate(start=real)
    return not there.in_git or there.root == str(project.root)


def _by_session(transcripts: Iterable[Transcript], unread: list[FileOutcome]) -> list[list[Transcript]]:
    """Each with its main transcript first."""
    by_path = {os.path.realpath(each.path): each for each in transcripts}
    for main in list(by_path.values()):
        for path in main.companions():
            companion = _opened(path, unread, is_ours=True, agent=main.agent.name)
            if companion and companion.opening.subagent:
                opening = companion.opening._replace(session=main.opening.session)
                by_path[os.path.realpath(path)] = companion._replace(opening=opening)
    sessions = defaultdict(list)
    for each in sorted(by_path.values(), key=_age):
        sessions[each.agent.name, each.opening.session].append(each)
    return sorted(sessions.values(), key=lambda session: _age(session[0])[1:])


def _age(transcript: Transcript) -> tuple[bool, str, float]:
    return transcript.opening.subagent is not None, transcript.opening.started_at, transcript.written_at


def _import_session(
    journal: Journal,
    transcripts: list[Transcript],
    trees: list[str],
    writing: Writing,
    ledger: UsageLedger,
    advance: Callable[[int], None],
) -> list[FileOutcome]:
    main = transcripts[0]
    is_ours = not main.opening.folder or _is_within(journal.project, trees, main.opening.folder)
    root = journal.project.root.as_posix() if is_ours else main.opening.folder or ""
    records = [Records(each.path, advance) for each in transcripts]
    recorder = Recorder(journal, main, root, ledger)
    steps = recorder.unhooked(steps_of(_acts(transcripts, records), main, trees if is_ours else [root]))
    try:
        is_last = False
        while not is_last and ((chunk := list(islice(steps, _STEPS_AT_ONCE))) or recorder.run):
            with writing() as transaction:
                recorder.record(transaction, chunk)
                if is_last := len(chunk) < _STEPS_AT_ONCE:
                    recorder.finish(transaction)
    except BadInput as error:
        return [failed_file(str(main.path), error)]
    return [
        _outcome(each, read, recorder, is_main=each is main) for each, read in zip(transcripts, records, strict=True)
    ]


def _acts(transcripts: list[Transcript], records: list[Records]) -> Iterator[acts.Act]:
    """Those of all the session's files, in order of time. A subagent's own file knows more than a copy in another."""
    with_files = {each.opening.subagent for each in transcripts}

    def own_acts(transcript: Transcript, its_records: Records) -> Iterator[acts.Act]:
        for act in transcript.acts(its_records):
            is_copy = act.agent != transcript.opening.subagent and act.agent in with_files
            is_seen = isinstance(act.deed, acts.Unseen) and act.deed.subagent and act.deed.subagent in with_files
            if not (is_seen or is_copy) or isinstance(act.deed, acts.Began):
                yield act

    if None not in with_files:
        yield acts.Act(transcripts[0].opening.started_at, None, "", acts.Unseen())
    yield from heapq.merge(*map(own_acts, transcripts, records), key=attrgetter("at"))


def _outcome(transcript: Transcript, records: Records, recorder: Recorder, *, is_main: bool) -> FileOutcome:
    """The session's events are counted with its main file."""
    more = f", nor {'is' if records.damaged_lines == 2 else 'are'} {counted(records.damaged_lines - 1, 'later line')}"
    damage = records.damage and f"{records.damage}{more * (records.damaged_lines > 1)}; the rest was read"
    return FileOutcome(
        str(transcript.path),
        "unchanged" if not recorder.recorded else "new" if recorder.is_new else "changed",
        format=f"{transcript.agent.name}-{'transcript' if is_main else 'subagent'}",
        run=recorder.run,
        task=transcript.opening.subagent,
        recorded=recorder.recorded if is_main else 0,
        warnings=(damage,) if damage else (),
    )
