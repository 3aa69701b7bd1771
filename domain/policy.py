"""The settings that rules and retention depend on."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from batonlog.domain.errors import BadInput
from batonlog.domain.paths import stays_inside


@dataclass(frozen=True)
class Policy:
    """Defaults, overridden by a run's settings and then by a task's."""

    typography_tolerance_px: float = 2
    spacing_tolerance_px: float = 4
    color_tolerance_pct: float = 1
    pass_score_threshold: float = 95
    warn_score_threshold: float = 85
    fail_fast_enabled: bool = True
    max_visual_iterations: int = 3
    visual_improvement_threshold: float = 10
    checkpoint_batch_size: int = 10
    gate_order: str = "accessibility,responsive,visual"
    checkpoint_retention_hours: float = 48
    plan_retention_hours: float = 24
    structure_weight: float = 20
    token_weight: float = 30
    asset_weight: float = 10
    a11y_weight: float = 20
    responsive_weight: float = 10
    visual_weight: float = 10

    @classmethod
    def of(cls, *layers: Mapping[str, Any] | None) -> "Policy":
        """Later layers win. A value that a rule could not use, as an imported one may be, is passed over."""
        policy = _DEFAULTS
        for layer in filter(None, layers):
            if layer.items() <= (current := vars(policy)).items():
                continue
            changes = {name: value for name, value in layer.items() if current.get(name, value) != value}
            if usable := {name: value for name, value in changes.items() if not _fault(name, value)}:
                policy = replace(policy, **usable)
        return policy

    def weight(self, part: str) -> float:
        return getattr(self, f"{part}_weight", 0)


_DEFAULTS = Policy()
POLICY_SETTINGS = {setting.name: setting.type for setting in fields(Policy)}
TEXT_SETTINGS = ("agent_id", "file_key", "output_file", "gate_order")
"""Kept as typed, even when they look like numbers."""


def check_settings(settings: Mapping[str, Any], inherited: Mapping[str, Any] | None = None) -> None:
    """Users may add settings of their own, but not misspell or misuse ours."""
    for name, value in settings.items():
        if name not in POLICY_SETTINGS and name not in TEXT_SETTINGS:
            from difflib import get_close_matches

            if meant := get_close_matches(name, [*POLICY_SETTINGS, *TEXT_SETTINGS], n=1, cutoff=0.88):
                raise BadInput(f"there is no setting {name}", hint=f"did you mean {meant[0]}?")
        elif fault := _fault(name, value):
            raise BadInput(f"the setting {name} must be {fault}, not {value!r}")
    if "warn_score_threshold" in settings:
        policy = Policy.of(inherited, settings)
        if policy.warn_score_threshold > policy.pass_score_threshold:
            raise BadInput(
                f"warn_score_threshold ({policy.warn_score_threshold}) "
                f"is above pass_score_threshold ({policy.pass_score_threshold})"
            )


def _fault(name: str, value: object) -> str | None:
    kind = POLICY_SETTINGS.get(name, str)
    if kind is str:
        return _text_fault(name, value)
    if kind is bool:
        return None if isinstance(value, bool) else "true or false"
    if kind is int:
        return None if type(value) is int and value >= 1 else "a whole number from 1"
    highest = 100 if name.endswith("_threshold") else 1_000_000
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= highest
    return None if is_number else f"a number from 0 to {highest:,}"


def _text_fault(name: str, value: object) -> str | None:
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        return "text on one line"
    if name == "file_key" and ("/" in value or "\\" in value):
        return "part of a file name, without slashes"
    if name == "output_file" and not stays_inside(value):
        return "a relative path inside the project"
    return None
