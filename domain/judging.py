"""From what was reported about a gate to its status, its score, and whether it halts the later gates."""

from collections.abc import Callable
from typing import NamedTuple

from batonlog.domain import scoring
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.policy import Policy
from batonlog.domain.results import GateReport
from batonlog.domain.values import GateStatus


class Judgement(NamedTuple):
    status: GateStatus
    score: float | None
    halts: bool = False
    stalled: bool = False


def judge_gate_report(report: GateReport, policy: Policy, *, compliance: bool) -> Judgement:
    rule = _COMPLIANCE_GATES.get(report.gate, _general) if compliance else _general
    if report.matches or report.aborted:
        if rule in (_accessibility, _responsive):
            raise BadInput(
                f"{report.gate} has no iterations",
                hint="--match and --aborted are for the gate visual",
                in_python="`matches` and `aborted` are for the gate visual",
            )
        rule = _visual
    judged = rule(report, policy)
    return judged._replace(halts=policy.fail_fast_enabled and (judged.halts or judged.status == "FAIL"))


def _general(report: GateReport, policy: Policy) -> Judgement:
    """A stated status; else any failed check; else the score; else passed checks."""
    if report.status:
        return Judgement(report.status, report.score)
    checks = report.tally()
    if checks.failed:
        return Judgement("FAIL", report.score)
    if report.score is not None:
        return Judgement(scoring.band(report.score, policy), report.score)
    if checks.passed or checks.skipped:
        return Judgement("PASS" if checks.passed else "SKIPPED", None)
    raise BadInput(
        f"nothing says how {report.gate} came out",
        hint="give --status, --score, --passed, --failed or --from",
        in_python="give `status`, `score`, `passed`, `failed` or `reports`",
    )


def _accessibility(report: GateReport, policy: Policy) -> Judgement:
    """All or nothing."""
    status = _general(report, policy).status
    if report.status is None and report.score is not None and report.score < 100:
        status = "FAIL"
    return Judgement(status, {"PASS": 100, "FAIL": 0}.get(status) if report.score is None else report.score)


def _responsive(report: GateReport, policy: Policy) -> Judgement:
    """The checks are breakpoints. Any failure is a warning, and too many halt."""
    checks, score = report.tally(), report.score
    if score is None and (tested := checks.passed + checks.failed):
        score = scoring.rounded(100 * checks.passed / tested, places=0)
    if report.status or score is None:
        return Judgement(_general(report, policy).status, score)
    status: GateStatus = "WARN" if checks.failed or score < 100 else "PASS"
    return Judgement(status, score, halts=scoring.rounded(score) < policy.warn_score_threshold)


def _visual(report: GateReport, policy: Policy) -> Judgement:
    """Each match is an iteration, and the last is the score. A loop that was aborted never passes."""
    matches = report.matches
    if len(matches) > policy.max_visual_iterations:
        raise Refused(
            f"{len(matches)} iterations are more than max_visual_iterations ({policy.max_visual_iterations})",
        )
    if matches and report.score not in (None, matches[-1]):
        raise BadInput(f"the last match ({matches[-1]}) is the score, so the score cannot be {report.score}")
    scored = report.model_copy(update={"score": matches[-1]}) if matches else report
    if report.aborted and not (scored.status or scored.checks or scored.score is not None):
        return Judgement("WARN", None)
    status = _general(scored, policy).status
    stalled = (
        len(matches) > 1
        and scoring.band(matches[-1], policy) != "PASS"
        and scoring.rounded(matches[-1] - matches[-2]) < policy.visual_improvement_threshold
    )
    return Judgement("WARN" if report.aborted and status == "PASS" else status, scored.score, stalled=stalled)


_COMPLIANCE_GATES: dict[str, Callable[[GateReport, Policy], Judgement]] = {
    "accessibility": _accessibility,
    "responsive": _responsive,
    "visual": _visual,
}
