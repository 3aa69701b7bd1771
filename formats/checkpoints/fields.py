"""Lenient access to a checkpoint's fields: one that cannot be used gives a warning and null."""

import json
import re
from functools import cache
from typing import Annotated, Any, NamedTuple

from pydantic import Field, StrictBool, TypeAdapter, ValidationError

from batonlog.domain.errors import BadInput
from batonlog.domain.events import Fact, TaskStatusChanged
from batonlog.domain.policy import check_settings
from batonlog.domain.values import (
    GateStatus,
    Id,
    Json,
    Milliseconds,
    Moment,
    Number,
    PhaseId,
    Score,
    TaskStatus,
    Text,
    Verdict,
)
from batonlog.formats.items import gate_status, is_elision, plain_word

_KINDS: dict[str, Any] = {
    "text": Text,
    "a name on one line": Id,
    "a phase": PhaseId,
    "a number": Number,
    "a score from 0 to 100": Score,
    "a number of milliseconds": Milliseconds,
    "a count": Annotated[int, Field(strict=True, ge=0, lt=2**53)],
    "true or false": StrictBool,
    "an ISO 8601 time": Moment,
    "a value that can be stored": Json,
}
_NUMERIC = ("a number", "a score from 0 to 100", "a number of milliseconds", "a count")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,15})?")
_TASK_STATUS_WORDS: dict[TaskStatus, tuple[str, ...]] = {
    "pending": ("pending", "not_started"),
    "in_progress": ("in_progress", "inprogress", "running", "started"),
    "completed": ("completed", "complete", "done", "finished", "success", "succeeded"),
    "failed": ("failed", "failure", "error"),
    "blocked": ("blocked",),
}
_USUAL_WORDS = (*_TASK_STATUS_WORDS, "complete")


class CheckpointContent(NamedTuple):
    """What the reader of one format found."""

    phase: str | None
    task: str | None = None
    facts: tuple[Fact, ...] = ()


def task_status(word: object) -> TaskStatus | None:
    """The status that a word plainly means, in any case."""
    plain = plain_word(word)
    return next((status for status, words in _TASK_STATUS_WORDS.items() if plain in words), None)


def shown(value: object) -> str:
    """A value as the file spells it, cut short for a message."""
    spelled = json.dumps(value, ensure_ascii=False)
    return spelled if len(spelled) <= 40 else f"{spelled[:39]}…"


def _whole(value: object) -> object:
    """JSON has one kind of number, so 3.0 is 3."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


@cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_KINDS[kind])


class Fields:
    """One object of a checkpoint. The objects inside it share its list of warnings."""

    def __init__(self, raw: dict[str, Any], *, warnings: list[str], prefix: str = "") -> None:
        self.raw = raw
        self.warnings = warnings
        self._prefix = prefix

    def warn(self, key: str, message: str) -> None:
        self.warnings.append(f"{self._prefix}{key}: {message}")

    def expect(self, *keys: str) -> None:
        for key in keys:
            if self.raw.get(key) is None:
                self.warn(key, "is missing")

    def text(self, key: str) -> str | None:
        text: str | None = None if self.raw.get(key) == "" else self._get(key, "text")
        return text

    def name(self, key: str) -> str | None:
        return self.as_name(key, self.raw.get(key))

    def as_name(self, key: str, value: object) -> str | None:
        name: str | None = self._checked(key, value.strip() if isinstance(value, str) else value, "a name on one line")
        return name

    def phase(self, otherwise: str | None) -> str | None:
        value = _whole(self.raw.get("phase"))
        phase: str | None = self._checked("phase", value, "a phase") or self._checked("phase", otherwise, "a phase")
        return phase

    def score(self, key: str) -> float | None:
        score: float | None = self._get(key, "a score from 0 to 100")
        return score

    def milliseconds(self, key: str) -> float | None:
        duration: float | None = self._get(key, "a number of milliseconds")
        return duration

    def count(self, key: str) -> int | None:
        count: int | None = self._checked(key, _whole(self.raw.get(key)), "a count")
        return count

    def flag(self, key: str) -> bool:
        return bool(self._get(key, "true or false"))

    def setting(self, key: str) -> Any:
        """A setting, checked as a command's would be. So a file cannot send its report outside the project."""
        if (value := _whole(self.raw.get(key))) is None:
            return None
        try:
            # Each is checked alone: an import keeps thresholds that contradict each other.
            check_settings({key: value}, inherited={"pass_score_threshold": 100})
        except BadInput as error:
            self.warn(key, f"was left out ({error.cause:.160})")
            return None
        return value

    def gate_status(self, key: str) -> GateStatus | None:
        status = gate_status(self.raw.get(key))
        if status is None:
            self._pass_over(key, self.raw.get(key), "PASS, WARN or FAIL")
        return status

    def verdict(self, key: str) -> Verdict | None:
        status = self.gate_status(key)
        if status == "SKIPPED":
            self._pass_over(key, self.raw[key], "PASS, WARN or FAIL")
            return None
        return status

    def task_status(self) -> TaskStatus | None:
        word = self.raw.get("status")
        if (status := task_status(word)) is None:
            self._pass_over("status", word, "a known status")
        elif word not in _USUAL_WORDS:
            self.warn("status", f"read {shown(word)} as {status}")
        return status

    def table(self, key: str) -> "Fields":
        return self.inner(key, self.raw.get(key))

    def inner(self, key: str, value: Any) -> "Fields":
        if not isinstance(value, dict):
            self._pass_over(key, value, "an object")
        return Fields(value if isinstance(value, dict) else {}, warnings=self.warnings, prefix=f"{self._prefix}{key}.")

    def members(self, key: str) -> list[tuple[str, Any]]:
        """A list's members with their places, less elisions. A lone value counts as a list of one."""
        value = self.raw.get(key)
        if not isinstance(value, list):
            if not value or not isinstance(value, str | dict):
                self._pass_over(key, value, "a list")
                return []
            self.warn(key, "is not a list, so it was read as a list of one")
            value = [value]
        if any(map(is_elision, value)):
            self.warn(key, 'leaves members out with "..."')
        return [(f"{key}[{index}]", member) for index, member in enumerate(value) if not is_elision(member)]

    def is_elided(self, key: str) -> bool:
        value = self.raw.get(key)
        return any(map(is_elision, value if isinstance(value, list) else [value]))

    def texts(self, key: str) -> tuple[str, ...]:
        texts = (self._checked(place, member, "text") for place, member in self.members(key))
        return tuple(dict.fromkeys(filter(None, texts)))

    def names(self, key: str) -> tuple[str, ...]:
        names = (self.as_name(place, member) for place, member in self.members(key))
        return tuple(dict.fromkeys(filter(None, names)))

    def numbers(self, *keys: str) -> dict[str, float]:
        """The numbers under these keys, or else under all."""
        numbers = {key: self._get(key, "a number") for key in keys or self.raw if key.strip()}
        return {key: number for key, number in numbers.items() if number is not None}

    def rest(self, *taken: str) -> dict[str, Any]:
        """The other keys, as they stand."""
        kept = {key: self._get(key, "a value that can be stored") for key in self.raw if key not in taken}
        return {key: value for key, value in kept.items() if key.strip() and (value is None) == (self.raw[key] is None)}

    def closing_facts(self, task: str, status: TaskStatus | None, **outcome: Any) -> list[Fact]:
        """The status event, which comes last. The file's timestamp dates only this event."""
        when = self._get("timestamp", "an ISO 8601 time") or self._get("last_checkpoint", "an ISO 8601 time")
        return [Fact(TaskStatusChanged(status=status, **outcome), task, when)] if status else []

    def _get(self, key: str, kind: str) -> Any:
        return self._checked(key, self.raw.get(key), kind)

    def _checked(self, key: str, value: Any, kind: str) -> Any:
        is_quoted = kind in _NUMERIC and isinstance(value, str) and _PLAIN_NUMBER.fullmatch(value)
        try:
            checked = (
                None if value is None else _adapter(kind).validate_python(json.loads(value) if is_quoted else value)
            )
        except ValidationError:
            self._pass_over(key, value, kind)
            return None
        if is_quoted:
            self.warn(key, f"read {shown(value)} as a number")
        return checked

    def _pass_over(self, key: str, value: Any, kind: str) -> None:
        if value is not None:
            self.warn(key, f"{shown(value)} is not {kind}, so it was left out")
