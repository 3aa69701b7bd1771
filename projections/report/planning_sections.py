"""A planning tree's work by milestone, and its requirements."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from batonlog.domain import scoring
from batonlog.domain.milestones import QUICK, Roadmaps
from batonlog.domain.wording import listed, natural_order
from batonlog.projections.report import phrases
from batonlog.projections.report.blocks import Cells, Ref, Section, badge, code, line, table
from batonlog.projections.report.model import MilestoneResult, PhaseResult, Report
from batonlog.projections.requirement_traces import Trace

_CONCERN = ("unmet", "undecided", None, "met")


def by_milestone(phases: Sequence[PhaseResult], roadmaps: Roadmaps) -> list[MilestoneResult]:
    """The current one, the other open ones, and then the shipped from the latest back. Empty if none has a name."""
    groups: dict[tuple[str | None, str], list[PhaseResult]] = defaultdict(list)
    for phase in phases:
        member = phase.member
        state = "parked" if member.is_parked else "shipped" if member.is_shipped else "open"
        is_apart = phase.phase in (None, QUICK) and not member.milestone
        groups[(None, "apart") if is_apart else (member.milestone, state)].append(phase)
    if not any(name for name, _ in groups):
        return []
    titles = {each.id: each.title for each in roadmaps.milestones()}

    def order(key: tuple[str | None, str]) -> tuple[int, bool]:
        return ("open", "shipped", "apart", "parked").index(key[1]), key[1] == "open" and key[0] != roadmaps.current()

    by_name = sorted(groups, key=lambda key: natural_order(key[0]))
    keys = sorted(
        [*(key for key in by_name if key[1] != "shipped"), *(key for key in by_name[::-1] if key[1] == "shipped")],
        key=order,
    )
    unnamed = {"open": "the current work", "shipped": "the archive", "apart": "other work", "parked": "the backlog"}
    return [
        MilestoneResult(
            milestone=name or unnamed[state],
            title=titles.get(name or ""),
            state=None if state == "apart" else state,
            verdict=scoring.verdict(phase.verdict for phase in groups[name, state]),
            phases=groups[name, state],
        )
        for name, state in keys
    ]


def milestones(report: Report) -> Section:
    rows: Iterable[Cells] = (
        {
            "Milestone": line(each.milestone, each.title),
            "State": badge(each.state),
            "Phases": listed(dict.fromkeys(phase.phase for phase in each.phases if phase.phase)),
            "Done": phrases.share(each.completed, each.tasks),
            "Verdict": line(badge(each.verdict), "so far" if each.verdict and each.completed < each.tasks else None),
        }
        for each in report.milestones
    )
    return Section("Milestones", table(rows), "The current one comes first.", most=8)


def requirements(report: Report) -> Section:
    traces = sorted(
        report.requirements,
        key=lambda each: (
            not _is_contradicted(each),
            each.source != report.requirements[0].source,
            _CONCERN.index(each.verification),
        ),
    )
    outcomes = Counter(each.verification or "in no verification" for each in traces)
    ticked = sum(each.ticked for each in traces)
    lead = f"{ticked:,} of {len(traces):,} are ticked. By their verifications: {phrases.tally(outcomes.most_common())}."
    return Section(
        "Requirements",
        table(map(_requirement, traces)),
        lead,
        most=max(10, sum(map(_is_contradicted, traces))),
        folded=len(traces) > 10,
    )


def _is_contradicted(trace: Trace) -> bool:
    return trace.ticked and trace.verification == "unmet"


def _requirement(trace: Trace) -> Cells:
    return {
        "Requirement": code(trace.requirement).to(Ref("event", str(trace.position))),
        "Text": phrases.shortened(trace.text or "", 120),
        "Milestone": trace.milestone,
        "Ticked": "yes" if trace.ticked else "no",
        "Plans": line(*(code(task.rpartition("/")[2]).to(Ref("task", task)) for task in trace.tasks)),
        "Verification": line(badge(trace.verification), phrases.shortened(trace.reason or "", 120)),
    }
