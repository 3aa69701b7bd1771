"""From scores to statuses. Sums are decimal, so that a half always rounds up."""

from collections.abc import Iterable, Mapping
from decimal import ROUND_HALF_UP, Decimal
from typing import TypeVar

from batonlog.domain.policy import Policy
from batonlog.domain.results import ItemResult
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
