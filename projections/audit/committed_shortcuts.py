"""The tests that an imported plan's commits lost and the stubs that they left, for the rules on shortcuts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from batonlog.domain.events import CommitsMatched, Entry, FileImported
from batonlog.domain.history import History
from batonlog.domain.pieces import CodeReading, PieceChange
from batonlog.projections.audit.code_steps import CodeStep, Shortcut
from batonlog.projections.audit.shortcuts import shortcuts_in

_SAME_PLACE = 3
"""In lines."""


def committed_shortcuts(history: History) -> Iterator[Shortcut]:
    """If several plans were squashed into one commit, the text of any of them can explain its changes."""
    last = {entry.task: entry for entry in history.events(CommitsMatched) if entry.task in history.run.tasks}
    if not (read := [entry for entry in last.values() if entry.event.reading]):
        return
    texts: dict[str | None, list[str]] = defaultdict(list)
    for file in {entry.event.identity: entry for entry in history.events(FileImported)}.values():
        texts[file.task].append(file.event.content)
    for entry in read:
        commits = entry.event.commits
        hashes = {commit.sha for commit in commits}
        sharing = [task for task, each in last.items() if any(commit.sha in hashes for commit in each.event.commits)]
        said = [*(text for task in sharing for text in texts[task]), *(commit.message or "" for commit in commits)]
        yield from _of_task(entry, "\n\n".join(said), is_done=history.run.tasks[entry.task or ""].status == "completed")


def _of_task(entry: Entry[CommitsMatched], said: str, *, is_done: bool) -> Iterator[Shortcut]:
    own, later = (CodeReading.parse(each or {}).changes for each in (entry.event.reading, entry.event.later_reading))
    unexplained = [change for change in own if not _is_explained(change, own, said)]
    step = CodeStep(unexplained, task=(entry.run, entry.task), said=said, is_done=is_done, entry=entry)
    for found in shortcuts_in([step, CodeStep(later, is_foreign=True)]):
        if found.finding in ("lost-test", "leftover-stub"):
            yield found._replace(message=f"In task {entry.task}: {found.message}")


def _is_explained(change: PieceChange, changes: Sequence[PieceChange], said: str) -> bool:
    """No gate saw it fail, so a deleted test is excused if the task says so, or wrote another in its very place."""
    test = change.before
    if test is None or test.kind != "test" or change.after:
        return False
    names = (test.own_name, test.path.rpartition("/")[2])
    removals = (line for line in said.split("\n") if re.search(r"(?i)\b(?:remov|delet|drop|replac|rewr[io]t)", line))
    added = (each.after for each in changes if each.after and not each.before and each.after.kind == "test")
    return any(name in line for line in removals for name in names) or any(
        other.path == test.path and abs(other.line - test.line) <= _SAME_PLACE and len({*other.uses} & {*test.uses}) > 1
        for other in added
    )
