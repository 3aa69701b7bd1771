"""`ROADMAP.md` and `STATE.md`: the milestones, the phases of each, what is ticked, and where the work stands."""

import re
from dataclasses import dataclass, field

from batonlog.domain.events import Fact, Milestone, RoadmapPhase, RoadmapStated
from batonlog.domain.milestones import covers, is_same_milestone, plan_number
from batonlog.domain.wording import plain_phase
from batonlog.formats.planning import markdown_parts, vocabulary
from batonlog.formats.planning.document import PlanningDocument
from batonlog.formats.planning.field_shapes import text_of
from batonlog.formats.planning.markdown_parts import HEADING

_ID = r"[A-Z]?\d{1,4}[a-zA-Z]?(?:\.\d+[a-z]?)*"
_NAME = r"v\d+(?:\.\d+)*|milestone \d+"
_MILESTONE = re.compile(
    rf"(?i)\W*(?:x\]\W*)?(?:(?:\w+ )?(?:milestone|roadmap)\b[^:\d]*?:? (?=v\d))?({_NAME})(?![\w.]|-v\d|-[A-Z]{{3}})(.*)"
)
_PHASE = re.compile(rf"\W*(?:\[[ xX]\]\W*|[xX ]\]\W*)?(?i:phase|fase) ({_ID})(?![\w-]|\.\d)(.*)")
_PLAN = re.compile(r"\W*(?i:plan )?(\d[\w.-]*)")
_TAG = re.compile(r"</?(?:details|summary|b|strong)\b[^<>]*>")
_RANGES = re.compile(rf"(?i:phases?) ((?:{_ID}(?: ?[-\u2013—] ?{_ID})?(?:, (?={_ID}(?! \w))| and | ?[+&] ?)?)+)")
_DONE = re.compile(
    r"[✅✓✔]|\[[xX]\]|(?:[-—(,:]\s*|\s(?=[A-Z]{4}))(?i:shipped|completed?|done|archived|released)\b(?! [a-z]{3})"
)
_NOT_DONE = re.compile(r"[🚧📋🔄]|(?i:\b(?:in progress|not (?:yet )?(?:started|shipped)|planned\)))")
_PARKED = re.compile(r"(?i)(?:^\W*|[-—(] ?)(?:backlog|deferred|parked|icebox|on hold|cancell?ed)\b")


@dataclass
class _PhaseMention:
    """One mention of a phase. A roadmap has up to three: a box, a section and a row."""

    id: str
    milestone: str | None
    title: str
    done: bool | None
    parked: bool
    plans: dict[str, bool] = field(default_factory=dict)


def read_roadmap(document: PlanningDocument) -> list[Fact]:
    outline = _RoadmapOutline()
    for line in document.lines:
        outline.read(line)
    for row in document.rows:
        outline.read_row(dict(row.cells))
    return [Fact(RoadmapStated(milestones=tuple(outline.milestones.values()), phases=outline.phases()))]


def read_state(document: PlanningDocument) -> list[Fact]:
    position = [*document.section("current position"), *document.opening]
    milestones = [text_of(document.fields, "milestone"), *markdown_parts.labelled(position, "(?:current )?milestone")]
    phases = [text_of(document.fields, "current_phase"), *markdown_parts.labelled(position, "(?:current )?phase")]
    milestone = next((found[0] for text in milestones if (found := re.match(rf"(?i){_NAME}", text))), None)
    phase = next((found[1] for text in phases if (found := re.match(rf"(?:Phase )?({_ID})\b", text))), None)
    return [Fact(RoadmapStated(current_milestone=milestone, current_phase=phase))]


class _RoadmapOutline:
    def __init__(self) -> None:
        self.milestones: dict[str, Milestone] = {}
        self._mentions: list[_PhaseMention] = []
        self._sections: list[tuple[int, str | None, bool]] = []
        """For each open section: its level, its milestone, and whether it is a backlog. `<details>` has level 0."""
        self._phase: _PhaseMention | None = None

    def read(self, line: str) -> None:
        text = markdown_parts.plain(_TAG.sub("", line))
        box = markdown_parts.checkbox(text)
        if "<summary" in line:
            self._open(0, text)
        elif heading := HEADING.match(line):
            level = len(heading[1])
            while self._sections and self._sections[-1][0] >= level:
                self._sections.pop()
            self._open(level, markdown_parts.plain(heading[2]))
        elif box and (plan := _PLAN.match(box.text)):
            self._note_plan(plan_number(plan[1]), is_ticked=box.is_ticked)
        elif box and (phase := _PHASE.match(box.text)):
            self._phase = self._list(phase[1], phase[2], done=box.is_ticked)
        elif line.startswith(("- ", "* ", "+ ")) and not self._phase:
            self._note_milestone(text)
        elif self._phase and (status := next(markdown_parts.labelled([line], "status"), None)):
            self._phase.done = self._phase.done or vocabulary.is_plainly_completed(status) or None
        if "</details>" in line:
            while any(level == 0 for level, _, _ in self._sections):
                self._sections.pop()
            self._phase = None

    def read_row(self, cells: dict[str, str]) -> None:
        """Read a row of the progress table."""
        phase = re.match(rf"(?:Phase )?({_ID})(?![\w-])(.*)", cells.get("phase") or cells.get("#") or "")
        if phase and (status := cells.get("status")):
            named = _MILESTONE.match(cells.get("milestone", ""))
            is_done = vocabulary.is_plainly_completed(status) or status.strip() in ("✅", "✓")
            milestone = self._spelled(named[1]) if named else None
            is_parked = bool(_PARKED.search(status))
            mention = _PhaseMention(plain_phase(phase[1]), milestone, _title(phase[2]), is_done or None, is_parked)
            self._mentions.append(mention)

    def phases(self) -> tuple[RoadmapPhase, ...]:
        mentions: dict[tuple[str | None, str], list[_PhaseMention]] = {}
        for mention in self._mentions:
            mentions.setdefault((mention.milestone or self._milestone_of(mention.id), mention.id), []).append(mention)
        return tuple(
            RoadmapPhase(
                id=phase,
                title=next(filter(None, (each.title for each in same)), None),
                milestone=milestone,
                done=any(each.done for each in same),
                parked=any(each.parked for each in same),
                plans={number: is_ticked for each in same for number, is_ticked in each.plans.items()} or None,
            )
            for (milestone, phase), same in mentions.items()
        )

    def _open(self, level: int, title: str) -> None:
        if phase := _PHASE.match(title):
            self._phase = self._list(phase[1], phase[2], done=_is_done(title) or None)
            return
        milestone = self._note_milestone(title)
        if milestone or level <= 3:
            self._phase = None
        self._sections.append((level, milestone, bool(_PARKED.search(title))))

    def _list(self, phase: str, rest: str, *, done: bool | None) -> _PhaseMention:
        milestone = next((name for _, name, _ in reversed(self._sections) if name), None)
        is_parked = any(is_backlog for _, _, is_backlog in self._sections) or "(BACKLOG)" in rest.upper()
        self._mentions.append(_PhaseMention(plain_phase(phase), milestone, _title(rest), done, is_parked))
        return self._mentions[-1]

    def _note_plan(self, number: str, *, is_ticked: bool) -> None:
        if self._phase and number:
            self._phase.plans[number] = is_ticked

    def _note_milestone(self, text: str) -> str | None:
        """A milestone is named in a list and again in a heading. The first to give its state or its phases counts."""
        if not (found := _MILESTONE.match(text)):
            return None
        name = self._spelled(found[1])
        known = self.milestones.get(name) or Milestone(id=name)
        ranges = _RANGES.search(found[2])
        spans = re.findall(rf"({_ID})(?: ?[-\u2013—] ?({_ID}))?", ranges[1] if ranges else "")
        is_shipped = known.shipped or _is_done(text)
        self.milestones[name] = Milestone(
            id=name,
            title=known.title or _title(found[2]) or None,
            shipped=is_shipped,
            parked=not is_shipped and (known.parked or bool(_PARKED.search(found[2]))),
            phases=known.phases or tuple((plain_phase(first), plain_phase(last or first)) for first, last in spans),
        )
        return name

    def _spelled(self, name: str) -> str:
        return next((known for known in self.milestones if is_same_milestone(known, name)), name)

    def _milestone_of(self, phase: str) -> str | None:
        """For a phase that is mentioned outside any milestone. An unticked phase is never in a shipped one."""
        same = [each for each in self._mentions if each.id == phase]
        names = [each.milestone for each in same if each.milestone]
        names += [name for name, milestone in self.milestones.items() if covers(milestone, phase)][::-1]
        unshipped = [name for name in names if name not in self.milestones or not self.milestones[name].shipped]
        is_open = any(each.done is False and not each.milestone for each in same)
        return next(iter(unshipped if is_open else unshipped or names), None)


def _is_done(text: str) -> bool:
    return bool(_DONE.search(text)) and not _NOT_DONE.search(text)


def _title(rest: str) -> str:
    """The name after a number, without the remarks that follow it."""
    words = " " + rest.lstrip(" .:—-")
    name = re.split(r" (?:-{1,2}|[—\u2013]) |\s*\(|\s*[✅✓🚧]", words, maxsplit=1)[0].strip()
    return "" if re.match(r"(?i)phases? \d|shipped\b", name) else name[:140]
