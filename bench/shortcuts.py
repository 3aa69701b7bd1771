"""How often real commits raise a shortcut finding: `python -m bench.shortcuts REPOSITORY[@REV]...`.

Each commit is judged as a completed task that ran no gate, with its message as all that the task said. The findings
are printed, to be read: whether one is false cannot be counted.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from batonlog.app.questions.readings import CodeReader
from batonlog.formats.code.outline import needs_reading
from batonlog.project import git, snapshot
from batonlog.project.project import Project
from batonlog.project.working_files import differing
from batonlog.projections.audit.code_steps import CodeStep, Shortcut
from batonlog.projections.audit.shortcuts import shortcuts_in

COMMITS = 400
"""The latest of each repository, without merges."""


def judged(folder: Path, revision: str) -> Iterator[tuple[str, bool, list[Shortcut]]]:
    """Each commit's heading, whether it changes code, and its findings."""
    project = Project(folder, folder, in_git=True, folder=folder / ".batonlog")
    log = git.git_text(folder, "log", "-z", "--no-merges", "--min-parents=1", f"-{COMMITS}", "--format=%H %B", revision)
    for sha, _, message in (row.partition(" ") for row in (log or "").split("\0") if row):
        if (now := snapshot.of_commit(project, sha, ())) is None:
            continue
        reader = CodeReader(project, now)
        before = reader.commit(f"{sha}^") or {}
        paths = differing(before, now.files)
        step = CodeStep(reader.changes(before, now.files, paths), task=("", sha), said=message, is_done=True)
        yield (
            f"{sha[:8]} {message.splitlines()[0] if message else ''}",
            any(map(needs_reading, paths)),
            shortcuts_in([step]),
        )


def main() -> None:
    for name, _, revision in (argument.partition("@") for argument in sys.argv[1:]):
        commits = list(judged(Path(name).resolve(), revision or "HEAD"))
        warned = [(heading, found) for heading, _, found in commits if found]
        for heading, found in warned:
            print(heading, *(f"    {each.finding}: {each.message}" for each in found), sep="\n")
        print(
            f"{name}: {len(commits)} commits, {sum(row[1] for row in commits)} with code, {len(warned)} with findings"
        )


if __name__ == "__main__":
    main()
