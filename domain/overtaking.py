"""Which GSD plans, task lists and handoff files look unfinished, but have been overtaken by later work.

`resume` and `ready` do not offer those. The evidence is the roadmap, the archive and the order of commits.
"""

from bisect import bisect
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from batonlog.domain import times
from batonlog.domain.events import Entry, HandoffRecorded
from batonlog.domain.milestones import QUICK, Roadmaps, is_archived, plan_number, workstream_of
from batonlog.domain.state import InGit, Run, Task
from batonlog.domain.wording import SortKey, counted, natural_order

_LATER_LISTS = 3
"""Task lists are worked on side by side, so it takes this many later ones to leave one behind."""


class Overtaken(NamedTuple):
    reason: str
    """A clause for messages, such as `the roadmap ticks it`."""
    is_built: bool = False
    """Something says that its work was done, so it holds up no other task."""
    is_intended: bool = False
    """It is meant to have no summary, as in the backlog."""
    is_guess: bool = False
    """The only sign that it was built is a completed task that needs it."""


_LEFT_BEHIND = Overtaken("the work has moved on since it last changed")


def commits_without_summary(task: Task) -> str | None:
    """`it has 2 commits and no summary`, for a plan that git shows to be begun while its files do not."""
    if task.status != "pending" or not (task.in_git and task.in_git.commits):
        return None
    return f"it has {counted(len(task.in_git.commits), 'commit')} and no {'ticked box' if task.is_list else 'summary'}"


class Overtaking:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.roadmaps = Roadmaps(run)

    def of_task(self, task: Task) -> Overtaken | None:
        """None if the task is still to do. That includes any task that a command has recorded something on."""
        if task.status == "completed" or task.profile != "plan" or not task.declared_in or task.live_clock:
            return None
        return self._of_list(task) if task.is_list else self._of_plan(task)

    def is_built(self, task: Task) -> bool:
        """Completed, or evidently done though no summary says so."""
        overtaken = self.of_task(task)
        return task.status == "completed" or bool(overtaken and overtaken.is_built)

    def has_passed(self, pause: Entry[HandoffRecorded]) -> bool:
        """Whether work went on after a handoff file was written."""
        if pause.source is None:
            return False
        task, in_git = self._run.tasks.get(pause.task or ""), self._run.files_in_git.get(pause.source)
        if task and task.live_clock:
            return False
        if is_archived(pause.source) or (in_git and in_git.is_left_behind):
            return True
        if task and (self.roadmaps.of_task(task).is_called_complete or self.of_task(task)):
            return not self._is_newest(pause, in_git) or self.roadmaps.of_task(task).is_parked
        beyond = self._later_than(task) if task and task.status == "completed" else []
        if any(each.declared_clock > pause.clock for each in beyond) and not self._is_newest(pause, in_git):
            return True
        if task and task.status != "completed":
            later = [task, *self._later_than(task)]
        else:
            later = [each for each in self._plans if workstream_of(each.declared_in) == workstream_of(pause.source)]
        return any(_worked_after(each, pause, in_git) for each in later if each.phase != QUICK or each is task)

    def _is_newest(self, pause: Entry[HandoffRecorded], in_git: InGit | None) -> bool:
        """Whether it is known to be later than all the work, as when a finished phase was paused before the next."""
        if in_git and in_git.changed:
            return all(each.in_git is None or each.in_git.last < in_git.changed for each in self._plans)
        finished = [each.finished_at for each in self._plans if each.finished_at]
        when = pause.occurred_at
        return bool(when and finished) and not any(times.is_later(each, when or "") for each in finished)

    def _of_plan(self, task: Task) -> Overtaken | None:
        member, is_pending = self.roadmaps.of_task(task), task.status == "pending"
        is_ticked = ((member.listed and member.listed.plans) or {}).get(plan_number(task.id))
        if member.is_parked:
            return Overtaken("it is in the backlog", is_intended=True)
        if is_pending and self._is_umbrella(task):
            return Overtaken("its parts have summaries of their own", is_built=True, is_intended=True)
        if is_pending and is_ticked:
            return Overtaken("the roadmap ticks it", is_built=True)
        if member.is_shipped and not self._is_afterthought(task):
            return Overtaken(f"{member.milestone} is shipped" if member.milestone else "it is archived", is_built=True)
        if is_pending and member.is_called_complete and is_ticked is None and not self._is_afterthought(task):
            return Overtaken("the roadmap calls its phase complete", is_built=True)
        if is_pending and (built_on := next((each for each in self._completed if task.id in each.needs), None)):
            is_guess = commits_without_summary(task) is None
            return Overtaken(f"{built_on.id} was built on it", is_built=True, is_guess=is_guess)
        is_awaited = is_ticked is False or bool(member.listed and not member.listed.done)
        return self._by_later_work(task, is_awaited=is_pending and is_awaited)

    def _by_later_work(self, task: Task, *, is_awaited: bool) -> Overtaken | None:
        """Phases may be built out of order, so a plan without commits stands while the roadmap waits for it."""
        is_begun = commits_without_summary(task) is not None
        if task.in_git and task.in_git.is_left_behind:
            return _LEFT_BEHIND
        if self.roadmaps.is_current_phase(task) or (is_awaited and not is_begun):
            return None
        later = next((each for each in self._later_than(task) if _ended_after(each, task)), None)
        return Overtaken(f"the work has moved on to {later.id}", is_built=is_begun) if later else None

    def _of_list(self, task: Task) -> Overtaken | None:
        """Only Spec Kit numbers its task lists. One with no number that nobody has begun is a proposal, and stays."""
        is_begun = task.status != "pending" or commits_without_summary(task)
        if not (task.in_git and task.in_git.changed and (is_begun or plan_number(task.id))):
            return None
        since = task.in_git.last
        later = sum(bool(each.in_git and (each.in_git.added or 0) > since) for each in self._completed)
        return _LEFT_BEHIND if later >= _LATER_LISTS or task.in_git.is_left_behind else None

    def _later_than(self, task: Task) -> list[Task]:
        """The completed plans of later phases in its workstream or, for a quick task, the later quick tasks."""
        line = self._lines.get((workstream_of(task.declared_in), task.phase == QUICK), []) if task.phase else []
        return line[bisect(line, _place_in_line(task), key=_place_in_line) :]

    def _is_umbrella(self, task: Task) -> bool:
        """A plan for a whole phase, such as `06-PLAN.md` beside `06-01-SUMMARY.md`."""
        if plan_number(task.id) != task.phase and not task.id.endswith("/PLAN"):
            return False
        parts = [each for each in self._plans if each.folder == task.folder and "-" in plan_number(each.id)]
        return bool(parts) and all(each.status == "completed" for each in parts)

    def _is_afterthought(self, task: Task) -> bool:
        """Whether it was added to a phase that was called complete, as to close gaps, and nothing has ended since."""
        if is_archived(task.declared_in) or task.status != "pending":
            return False
        siblings = [each for each in self._completed if each.folder == task.folder]
        if any(each.in_git for each in siblings):
            return not any(_ended_after(each, task) for each in self._completed if each.phase != QUICK)
        is_added = bool(siblings) and not any(_ended_after(each, task) for each in siblings)
        return is_added or ((task.wave or "").startswith("gaps") and not self._later_than(task))

    @cached_property
    def _plans(self) -> list[Task]:
        return [task for task in self._run.tasks_in_order() if task.declared_in and task.profile == "plan"]

    @cached_property
    def _lines(self) -> dict[tuple[str, bool], list[Task]]:
        """By workstream and by whether they are quick tasks, the completed plans that are still current, in order."""
        lines = defaultdict(list)
        for task in self._completed:
            member = self.roadmaps.of_task(task)
            if task.phase and not (member.is_shipped or member.is_parked):
                lines[workstream_of(task.declared_in), task.phase == QUICK].append(task)
        return lines

    @cached_property
    def _completed(self) -> list[Task]:
        return [task for task in self._plans if task.status == "completed"]


def _place_in_line(task: Task) -> SortKey:
    return natural_order(task.id if task.phase == QUICK else task.phase)


def _ended_after(done: Task, task: Task) -> bool:
    """Whether `done` ended after `task` last changed: in git's order, uncommitted work last, or else import order."""
    ended, written = done.in_git and done.in_git.changed, task.in_git and task.in_git.added and task.in_git.last
    if ended or written:
        return bool(written) and (not ended or ended >= (written or 0))
    return done.declared_clock > task.declared_clock


def _worked_after(task: Task, pause: Entry[HandoffRecorded], in_git: InGit | None) -> bool:
    if in_git and in_git.changed and task.in_git:
        return task.in_git.worked > in_git.changed
    return bool(task.finished_at and pause.occurred_at and times.is_later(task.finished_at, pause.occurred_at))
