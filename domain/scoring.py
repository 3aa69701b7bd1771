"""From scores and checks to statuses, and to whether a gate halts. Sums are decimal, so that a half rounds up."""

from collections.abc import Callable, Iterable, Mapping
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple, TypeVar

from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.policy import Policy
from batonlog.domain.results import GateReport, ItemResult
from batonlog.domain.values import GateStatus, Verdict

Status = TypeVar("Status", bound=GateStatus)
SEVERITY: dict[GateStatus, int] = {"PASS": 0, "SKIPPED": 1, "WARN": 2, "FAIL": 3}


def rounded(score: float | Decimal, places: int = 1) -> float:
    """Half up. A whole result is an integer."""
    exact = Decimal(str(score)).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
    return int(exact) if exact == int(exact) else float(exact)


def mean(scores: Iterable[float | None]) -> float | None:
    known = [Decimal(str(score)) for score in scores if score is not None]
    return rounded(sum(known, Decimal()) / len(known)) if known else None


def weighted(scores: Mapping[str, float], policy: Policy) -> float | None:
    """The weights are rescaled over the parts that are present."""
    parts = [(Decimal(str(policy.weight(part))), Decimal(str(score))) for part, score in scores.items()]
    total = sum(weight for weight, _ in parts)
    return rounded(sum(weight * score for weight, score in parts) / total) if total else None


def band(score: float, policy: Policy) -> Verdict:
    score = rounded(score)
    if score >= policy.pass_score_threshold:
        return "PASS"
    return "WARN" if score >= policy.warn_score_threshold else "FAIL"


def worst(statuses: Iterable[Status | None]) -> Status | None:
    return max((status for status in statuses if status), key=SEVERITY.__getitem__, default=None)


def verdict(statuses: Iterable[GateStatus | None]) -> Verdict | None:
    """The worst status, where something skipped caps it at WARN. None when nothing was judged."""
    status = worst(statuses)
    return "WARN" if status == "SKIPPED" else status


def judge_item(item: ItemResult, policy: Policy) -> ItemResult:
    """Fill in the score and the status where they are not stated. What is stated is kept."""
    if item.score is None and not item.scores:
        return item
    parts = item.scores or {}
    computed = weighted(parts, policy)
    score = computed if item.score is None else item.score
    implied: list[Verdict | None] = [
        None if score is None else band(score, policy),
        "FAIL" if parts.get("a11y", 100) < 100 else None,
        "WARN" if parts.get("responsive", 100) < 100 else None,
        band(parts["visual"], policy) if "visual" in parts else None,
    ]
    status = item.status or worst(implied)
    return item.model_copy(update={"score": score, "computed_score": computed, "status": status})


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
    halts = policy.fail_fast_enabled and (judged.halts or judged.status == "FAIL")
    return judged if halts == judged.halts else judged._replace(halts=halts)


def _general(report: GateReport, policy: Policy) -> Judgement:
    """A stated status; else any failed check; else the score; else passed checks."""
    if report.status:
        return Judgement(report.status, report.score)
    checks = report.tally()
    if checks.failed:
        return Judgement("FAIL", report.score)
    if report.score is not None:
        return Judgement(band(report.score, policy), report.score)
    if checks.passed or checks.skipped:
        return Judgement("PASS" if checks.passed else "SKIPPED", None)
    flag, argument = ("--match, ", "`matches`, ") if report.gate == "visual" else ("", "")
    raise BadInput(
        f"nothing says how {report.gate} came out",
        hint=f"give {flag}--status, --score, --passed, --failed or --from",
        in_python=f"give {argument}`status`, `score`, `passed`, `failed` or `reports`",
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
        score = rounded(100 * checks.passed / tested, places=0)
    if report.status or score is None:
        return Judgement(_general(report, policy).status, score)
    status: GateStatus = "WARN" if checks.failed or score < 100 else "PASS"
    return Judgement(status, score, halts=rounded(score) < policy.warn_score_threshold)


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
        and band(matches[-1], policy) != "PASS"
        and rounded(matches[-1] - matches[-2]) < policy.visual_improvement_threshold
    )
    return Judgement("WARN" if report.aborted and status == "PASS" else status, scored.score, stalled=stalled)


_COMPLIANCE_GATES: dict[str, Callable[[GateReport, Policy], Judgement]] = {
    "accessibility": _accessibility,
    "responsive": _responsive,
    "visual": _visual,
}
