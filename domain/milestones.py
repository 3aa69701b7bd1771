"""Which milestone a planning file belongs to, by its path and by what the roadmaps state."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from batonlog.domain.events import Milestone, RoadmapPhase, RoadmapStated
from batonlog.domain.state import Run, Task
from batonlog.domain.wording import natural_order, plain_phase

QUICK = "quick"
"""The phase of all quick tasks."""
_WORKSTREAM = re.compile(r"(?:^|/)workstreams/([^/]+)/")
_ARCHIVE = re.compile(r"(?:^|/)(?:milestones|[._]?archive[ds]?)/([^/]+)")
_VERSION = re.compile(r"v\d+(?:\.\d+)*", re.IGNORECASE)
_BACKLOG_PHASE = re.compile(r"999(?:\.|$)")


class Membership(NamedTuple):
    """What the roadmap and the archive say of one phase folder."""

    milestone: str | None = None
    is_shipped: bool = False
    """Its milestone was shipped, or its files were archived."""
    is_parked: bool = False
    """It is in the backlog."""
    listed: RoadmapPhase | None = None

    @property
    def is_called_complete(self) -> bool:
        return self.is_shipped or bool(self.listed and self.listed.done)


def workstream_of(path: str | None) -> str:
    """Each workstream has a roadmap and phase numbers of its own. Empty for the main line of work."""
    return found[1] if (found := _WORKSTREAM.search(_inside(path))) else ""


def is_archived(path: str | None) -> bool:
    return _archive(path) is not None


def archived_as(path: str | None) -> str | None:
    """`v1.0` for what lies in `milestones/v1.0-phases/`, and for `milestones/v1.0-ROADMAP.md`."""
    return found[0] if (found := _VERSION.match(_archive(path) or "")) else None


def is_same_milestone(one: str | None, other: str | None) -> bool:
    """`v1`, `v1.0` and `V1.0.0` are one."""
    return re.sub(r"(?:\.0)+$", "", (one or "").lower()) == re.sub(r"(?:\.0)+$", "", (other or "").lower())


def covers(milestone: Milestone, phase: str) -> bool:
    """A phase that was inserted after a range's last, as 4.1 after 4, is in the range."""
    return any(
        natural_order(first) <= natural_order(phase) <= natural_order(last) or phase.startswith(f"{last}.")
        for first, last in milestone.phases
    )


def plan_number(task: str) -> str:
    """`4-2` for the task `04-search/04-02-ranking`. Empty if its plan has no number."""
    stem = re.sub(r"\b(?:PLAN-|P(?=\d))", "", task.rpartition("/")[2])
    found = re.match(r"(?i)\d{1,4}[a-z]?(?:\.\d+[a-z]?)*(?:-\d+[a-z]?(?:\.\d+)*)*(?![^\W_])", stem)
    return plain_phase(found[0]).lower() if found else ""


def _inside(path: str | None) -> str:
    return f"/{path or ''}".rpartition("/.planning/")[2]


def _archive(path: str | None) -> str | None:
    return found[1] if (found := _ARCHIVE.search(_WORKSTREAM.sub("/", _inside(path)))) else None


class Roadmaps:
    """All that a run's roadmaps and state files say."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._live: dict[str, list[RoadmapStated]] = defaultdict(list)
        self._archived: dict[str, list[tuple[str, RoadmapStated]]] = defaultdict(list)
        self._known: dict[tuple[str, str | None, str | None], Membership] = {}
        for path in sorted(run.roadmaps, key=natural_order):
            if not is_archived(path):
                self._live[workstream_of(path)].append(run.roadmaps[path])
            elif milestone := archived_as(path):
                self._archived[workstream_of(path)].append((milestone, run.roadmaps[path]))

    def of_task(self, task: Task) -> Membership:
        return self.of_file(task.declared_in, task.phase) if task.declared_in else Membership()

    def of_file(self, path: str | None, phase: str | None) -> Membership:
        key = workstream, archive, _ = workstream_of(path), _archive(path), phase
        if key not in self._known:
            if archive is not None:
                self._known[key] = Membership(self._spelled(workstream, archived_as(path)), is_shipped=True)
            elif phase and _BACKLOG_PHASE.match(phase):
                self._known[key] = Membership(is_parked=True)
            else:
                self._known[key] = self._of_phase(workstream, phase) if phase and phase != QUICK else Membership()
        return self._known[key]

    def milestones(self, workstream: str = "") -> list[Milestone]:
        return [milestone for roadmap in self._live[workstream] for milestone in roadmap.milestones]

    def current(self, workstream: str = "") -> str | None:
        """The one that is being worked on: the state file's, or else the first that is not shipped."""
        stated = next(filter(None, (each.current_milestone for each in self._live[workstream])), None)
        if stated and not self._is_shipped(workstream, stated):
            return self._spelled(workstream, stated)
        unshipped = (each for each in self.milestones(workstream) if not self._is_shipped(workstream, each.id))
        return next((each.id for each in unshipped if not each.parked), None)

    def is_current_phase(self, task: Task) -> bool:
        """Whether the state file says that work stands in the task's phase."""
        stated = (each.current_phase for each in self._live[workstream_of(task.declared_in)])
        return task.phase is not None and task.phase in stated

    def unplanned_phases(self) -> Iterator[RoadmapPhase]:
        """The phases that the roadmap still has open, and that have no GSD plan yet."""
        planned = {
            (workstream_of(task.declared_in), task.phase) for task in self._plans if not is_archived(task.declared_in)
        }
        for workstream, roadmaps in list(self._live.items()):
            for phase in (phase for roadmap in roadmaps for phase in roadmap.phases):
                member = self._listed_as(workstream, phase)
                if not (member.is_called_complete or member.is_parked or (workstream, phase.id) in planned):
                    yield phase

    def _of_phase(self, workstream: str, phase: str) -> Membership:
        """Milestones may count from 1 again, so an open one comes before one that was shipped."""
        listed = (each for roadmap in self._live[workstream] for each in roadmap.phases if each.id == phase)
        options = [self._listed_as(workstream, each) for each in listed]
        options += [
            Membership(each.id, self._is_shipped(workstream, each.id), each.parked)
            for each in reversed(self.milestones(workstream))
            if covers(each, phase)
        ]
        options += [
            Membership(self._spelled(workstream, milestone), is_shipped=True)
            for milestone, roadmap in self._archived[workstream]
            if any(each.id == phase and each.done for each in roadmap.phases)
        ]
        # If a milestone's folder for this phase number is already archived, this folder belongs to another.
        taken = [archived_as(task.declared_in) for task in self._plans if task.phase == phase]
        options = [
            each for each in options if not any(is_same_milestone(each.milestone, name) for name in taken if name)
        ]
        return min(options, key=lambda each: each.is_shipped, default=Membership(self.current(workstream)))

    def _listed_as(self, workstream: str, phase: RoadmapPhase) -> Membership:
        name = phase.milestone or self.current(workstream)
        is_parked = any(each.parked and each.id == name for each in self.milestones(workstream))
        is_parked = is_parked or phase.parked or bool(_BACKLOG_PHASE.match(phase.id))
        return Membership(name, name is not None and self._is_shipped(workstream, name), is_parked, phase)

    def _is_shipped(self, workstream: str, name: str) -> bool:
        """As the roadmap says, if it lists the milestone. Otherwise a milestone is shipped if it was archived."""
        if listed := [each for each in self.milestones(workstream) if is_same_milestone(each.id, name)]:
            return listed[0].shipped
        archived = (*(each for each, _ in self._archived[workstream]), *self._archived_milestones)
        return any(is_same_milestone(each, name) for each in archived)

    def _spelled(self, workstream: str, name: str | None) -> str | None:
        return next((each.id for each in self.milestones(workstream) if is_same_milestone(each.id, name)), name)

    @cached_property
    def _plans(self) -> list[Task]:
        return [task for task in self._run.tasks_in_order() if task.declared_in]

    @cached_property
    def _archived_milestones(self) -> set[str]:
        return {name for task in self._plans if (name := archived_as(task.declared_in))}
