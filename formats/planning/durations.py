"""Lengths of time and moments, in the spellings that agents use."""

import re

from batonlog.domain import times

_UNITS = {
    "ms|msecs?|milliseconds?": 1,
    "s|secs?|seconds?|segundos?|secondes?|秒": 1000,
    "m|mins?|minutes?|minutos?|minuten|分钟|分|분|мин": 60_000,
    "h|hrs?|hours?|horas?|heures?|小时|時間": 3_600_000,
    "d|days?": 86_400_000,
}
_PART = re.compile(rf"(\d{{1,9}}(?:\.\d+)?)\+?[ -]?({'|'.join(_UNITS)})(?![a-z])(?:,? (?:and )?)?")
_HEDGE = re.compile(r"(?:[\s~≈<>*`\"']|approx(?:imately|\.)?|about|around|roughly|under|less than|est(?:imated|\.)?)*")
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d):([0-5]\d)\b")
_MOMENT = re.compile(
    r"\W*(\d{4}-\d\d-\d\d)(?:(T| )(\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(?![\d:])"
    r" ?(Z|UTC|GMT)?([+-]\d\d(?::?\d\d)?)?( ?[A-Z])?)?"
)


def milliseconds(text: str) -> int | None:
    """The length of time that the text begins with. A range or a number without a unit is none."""
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text.lower())
    text = re.sub(r"(?<=\d),(?=\d\d?\b)", ".", text)
    position = hedge.end() if (hedge := _HEDGE.match(text)) else 0
    if clock := _CLOCK.match(text, position):
        return ((int(clock[1]) * 60 + int(clock[2])) * 60 + int(clock[3])) * 1000
    parts: dict[int, float] = {}
    while part := _PART.match(text, position):
        unit = next(size for names, size in _UNITS.items() if re.fullmatch(names, part[2]))
        if parts and unit >= min(parts):
            break
        parts[unit] = float(part[1])
        position = part.end()
    if list(parts) == [3_600_000] and (minutes := re.match(r"(?<=h)[0-5]\d\b|[0-5]\d$", text[position:])):
        parts[60_000] = int(minutes[0])
    return round(sum(unit * amount for unit, amount in parts.items())) if parts else None


def moment(text: str) -> str | None:
    """The date or time that the text begins with. A time in a zone that is only named gives its date alone."""
    if not (found := _MOMENT.match(text)):
        return None
    date, _, clock, utc, offset, other_zone = found.groups()
    spellings = [f"{date}T{clock}{offset or 'Z'}"] if clock and (utc or offset or not other_zone) else []
    for spelling in (*spellings, date):
        try:
            return times.moment(spelling)
        except ValueError:
            continue
    return None


def most_exact(texts: list[str]) -> str | None:
    """The first moment among the texts, or a later one that gives the same day its time."""
    known = [(text, when) for text in texts if (when := moment(text))]
    if not known:
        return None
    first = known[0][1]
    timed = (when for text, when in known if times.has_time(when) and (first in text or first in when))
    return first if times.has_time(first) else next(timed, first)
