"""A diff, as sections whose rows lead to what they name."""

from collections.abc import Iterable

from batonlog.projections.diff import KINDS, Diff, Outcome, endings, in_brief
from batonlog.projections.report import phrases
from batonlog.projections.report.blocks import Cells, Line, Point, Points, Ref, Section, Span, badge, code, line, table
from batonlog.projections.subjects import Subject


def verdicts(diff: Diff) -> list[Line]:
    return [
        line(side, phrases.run(run), phrases.verdict(word, errors, so_far=is_open) or "no verdict")
        for side, (run, word, errors, is_open) in zip(("Before:", "After:"), endings(diff), strict=True)
    ]


def changes(diff: Diff) -> list[Section]:
    """What got worse comes first."""
    shown, (before, after) = in_brief(diff), diff.runs

    def of_kind(kind: str) -> Section:
        rows: Iterable[Cells] = (
            {
                "What": _subject(each.subject, after if each.now else before),
                "Was": _outcome(each.was, _ref(each.subject, before)),
                "Now": _outcome(each.now, _ref(each.subject, after)),
            }
            for each in shown
            if each.kind == kind
        )
        return Section(kind.capitalize(), table(rows), most=25)

    findings = tuple(
        Point(
            phrases.with_positions(each.message),
            each.severity,
            line(
                each.finding,
                each.id,
                "at",
                phrases.event(each.position, run=after),
                each.task and line("of", phrases.task(each.task, after)),
            ),
        )
        for each in diff.findings
    )
    tests: Iterable[Cells] = (
        {
            "Test": phrases.test(each.test),
            "Change": badge(each.change),
            "In": _subject(Subject(each.task, each.item, each.gate, each.phase), after),
        }
        for each in diff.tests
    )
    policy: Iterable[Cells] = (
        {"Setting": code(c.setting), "Task": phrases.task(c.task, after), "Was": str(c.was), "Now": str(c.now)}
        for c in diff.policy
    )
    regressed, *others = map(of_kind, KINDS)
    return [
        regressed,
        Section("New findings", Points(findings)),
        Section("Tests", table(tests), most=25),
        *others,
        Section("Policy", table(policy), most=25),
    ]


def _ref(subject: Subject, run: str) -> Ref:
    return Ref("task", subject.task, run) if subject.task else Ref("run", run)


def _subject(subject: Subject, run: str) -> Span:
    return Span(str(subject), link=_ref(subject, run))


def _outcome(outcome: Outcome | None, ref: Ref) -> Line:
    return line(badge(outcome.status).to(ref), outcome.score, str(outcome.grounds or "")) if outcome else ()
