"""The field types of commands and events. What they accept can be stored and read back unchanged."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from batonlog.domain import limits, times, wording
from batonlog.domain.errors import BadInput
from batonlog.domain.wording import listed

Verdict = Literal["PASS", "WARN", "FAIL"]
GateStatus = Literal["PASS", "WARN", "FAIL", "SKIPPED"]
TaskStatus = Literal["pending", "in_progress", "completed", "failed", "blocked"]
ENDED: tuple[TaskStatus, ...] = ("completed", "failed")
"""The statuses that come with a final verdict."""
Evidence = Literal["claimed", "parsed", "witnessed"]
Change = Literal["created", "modified", "deleted", "touched", "planned"]

_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]"
_EXACT_INTEGERS = 2**53


class Model(BaseModel):
    """Frozen and closed. A schema is built on first use, so a command pays only for those it needs."""

    # A length limit makes pydantic decode each string, which refuses a lone surrogate by field name.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, str_max_length=limits.EVENT_BYTES)

    @classmethod
    def parse(cls, data: Mapping[str, Any] | object, *, place: str | None = None) -> Self:
        """Validate data from outside. Raises BadInput, naming each bad field."""
        try:
            parsed: Self = cls.__pydantic_validator__.validate_python(data)
        except ValidationError as error:
            raise BadInput(explain(error), place=place) from None
        return parsed


def explain(error: ValidationError) -> str:
    """Pydantic's complaints on one line, as `field: reason`."""
    complaints = []
    for detail in error.errors():
        field = ".".join(str(part) for part in detail["loc"])
        reason = "no such field" if detail["type"] == "extra_forbidden" else detail["msg"].removeprefix("Value error, ")
        reason = reason.replace("a valid tuple", "a list").replace("a valid dictionary", "an object")
        complaints.append(f"{field}: {reason[:1].lower()}{reason[1:]}" if field else reason)
    return listed(complaints, most=3)


def require_one_of(name: str, given: object, choices: Collection[str]) -> None:
    if given not in choices:
        raise BadInput(f"there is no {name} {given!r}", hint=f"choose from {listed(choices)}")


def identifier(text: str) -> str:
    """Ids go into headers, which can never be erased, so they are short and on one line."""
    if not text or text != text.strip():
        raise ValueError("an id cannot be empty, or begin or end with a space")
    if len(text) > limits.ID_LENGTH:
        raise ValueError(f"an id has at most {limits.ID_LENGTH} characters")
    if not text.isprintable() and re.search(_UNPRINTABLE, text):
        raise ValueError("an id cannot hold control characters")
    return text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("cannot be empty")
    return text


def _phase(value: object) -> object:
    is_spelling = isinstance(value, str | int | float) and not isinstance(value, bool)
    return identifier(wording.plain_phase(str(value))) if is_spelling else value


def _number(value: object) -> int | float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"must be a number, not {value!r:.40}")
    if isinstance(value, int) and abs(value) >= _EXACT_INTEGERS:
        raise ValueError("must be smaller than 2**53, past which JSON readers round integers")
    if not math.isfinite(value):
        raise ValueError(f"must be a finite number, not {value}")
    return value


def _score(value: object) -> int | float:
    if not 0 <= (number := _number(value)) <= 100:
        raise ValueError(f"a score is from 0 to 100, not {number}")
    return number


def _not_negative(value: object) -> int | float:
    if (number := _number(value)) < 0:
        raise ValueError(f"cannot be negative, as {number} is")
    return number


def _json(value: object, path: str = "", depth: int = 0) -> Any:
    if depth > limits.NESTING:
        raise ValueError(f"is nested deeper than the limit of {limits.NESTING} levels")
    if isinstance(value, list | tuple):
        return [_json(member, f"{path}[{index}]", depth + 1) for index, member in enumerate(value)]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {_json(key, path): _json(member, f"{path}.{key}", depth + 1) for key, member in value.items()}
    try:
        if isinstance(value, str):
            value.encode()
        elif isinstance(value, int | float) and not isinstance(value, bool):
            _number(value)
        elif not (value is None or isinstance(value, bool)):
            raise ValueError(f"is a {type(value).__name__}, which JSON cannot hold")
    except ValueError as error:
        reason = "is not valid Unicode" if isinstance(error, UnicodeError) else error
        raise ValueError(f"{path.lstrip('.')} {reason}".lstrip()) from None
    return value


Id = Annotated[str, AfterValidator(identifier)]
Text = Annotated[str, AfterValidator(_not_blank)]
PhaseId = Annotated[str, BeforeValidator(_phase)]
Moment = Annotated[str, AfterValidator(times.moment)]
# An integer stays an integer: checkpoint files say 100, not 100.0.
Number = Annotated[int | float, BeforeValidator(_number)]
Score = Annotated[int | float, BeforeValidator(_score)]
Milliseconds = Annotated[int | float, BeforeValidator(_not_negative)]
Json = Annotated[Any, AfterValidator(lambda value: _json(value))]
Settings = dict[Text, Json]
