"""Moments and ages as text.

A moment is a UTC time (`2026-02-05T14:32:15Z`, with microseconds if it has any) or a bare date
(`2026-02-05`), which says that the time of day is not known.
"""

import re
from datetime import UTC, date, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAIVE_EPOCH = EPOCH.replace(tzinfo=None)
_AGE_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def moment(text: str) -> str:
    """The plain form of an ISO 8601 date or time. A time without an offset is taken as UTC."""
    text = text.strip().upper()
    try:
        if len(text) <= len("2026-02-05"):
            return date.fromisoformat(text).isoformat()
        return from_datetime(to_datetime(text))
    except (ValueError, OverflowError):
        raise ValueError(f"{text[:40]!r} is not an ISO 8601 date or time, such as 2026-02-05T14:32:15Z") from None


def has_time(when: str) -> bool:
    return "T" in when


def to_datetime(when: str) -> datetime:
    """A moment for arithmetic and sorting. A bare date becomes its midnight, which must not be shown."""
    parsed = datetime.fromisoformat(when)
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def from_datetime(when: datetime) -> str:
    return when.astimezone(UTC).isoformat().replace("+00:00", "Z")


def from_microseconds(since_epoch: int) -> str:
    return f"{(_NAIVE_EPOCH + timedelta(0, 0, since_epoch)).isoformat()}Z"


def milliseconds_between(start: str | None, end: str | None) -> int | None:
    """None unless both times are known and in order."""
    if not (start and end and has_time(start) and has_time(end)):
        return None
    span = to_datetime(end) - to_datetime(start)
    return span // timedelta(milliseconds=1) if span >= timedelta(0) else None


def age(text: str) -> timedelta:
    """A length of time such as `90s`, `2h`, `7d` or `1h30m`."""
    part = r"(\d{1,6}(?:\.\d+)?)\s*([smhdw])\s*"
    spelled = text.strip().lower()
    if not re.fullmatch(f"(?:{part}){{1,5}}", spelled):
        raise ValueError(f"{text[:40]!r} is not an age, such as 90s, 15m, 2h or 7d")
    return sum((timedelta(**{_AGE_UNITS[unit]: float(n)}) for n, unit in re.findall(part, spelled)), timedelta())


def is_later(one: str, other: str) -> bool:
    """A bare date is neither before nor after a time on that day."""
    if has_time(one) and has_time(other):
        return to_datetime(one) > to_datetime(other)
    return one[:10] > other[:10]
