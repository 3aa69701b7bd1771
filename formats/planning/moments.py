"""Dates, times and lengths of time, in the spellings that agents use."""

import re

from batonlog.domain import times

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_FIRST = re.compile(r"^\W*(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)日?")
_MONTH_NAMED = re.compile(rf"\W*(?:(\d\d?) )?({'|'.join(_MONTHS)})[a-z]*\.? (?:(\d\d?),? )?(\d{{4}})\b", re.IGNORECASE)
_MOMENT = re.compile(
    r"\W*(\d{4}-\d\d-\d\d)(?:(T| )(\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(?![\d:])"
    r" ?(Z|UTC|GMT)?([+-]\d\d(?::?\d\d)?)?( ?[A-Z]| ?[ap]m)?)?"
)


def moment(text: str) -> str | None:
    """The date or time that the text begins with.

    Only the date is kept of a time in a zone without an offset (`PST`), and of 00:00:00, which is what agents
    write when a template asks for a time that they do not know.
    """
    if not (found := _MOMENT.match(_with_iso_date(text))):
        return None
    date, _, clock, utc, offset, other_zone = found.groups()
    clock = clock if clock and clock.strip("0:.") else None
    spellings = [f"{date}T{clock}{offset or 'Z'}"] if clock and (utc or offset or not other_zone) else []
    for spelling in (*spellings, date):
        try:
            return times.moment(spelling)
        except ValueError:
            continue
    return None


def _with_iso_date(text: str) -> str:
    """`03/04/2031` is left as it is, since it names two days."""
    if (named := _MONTH_NAMED.match(text)) and (day := named[1] or named[3]):
        return f"{named[4]}-{_MONTHS.index(named[2].lower()) + 1:02}-{day:0>2}"
    return _YEAR_FIRST.sub(lambda date: f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}", text)


def most_exact(texts: list[str]) -> str | None:
    """The first moment among the texts, or a later one that gives the same day its time."""
    known = [(text, when) for text in texts if (when := moment(text))]
    if not known:
        return None
    first = known[0][1]
    timed = (when for text, when in known if times.has_time(when) and (first in text or first in when))
    return first if times.has_time(first) else next(timed, first)


_UNITS = {
    "ms|msecs?|milliseconds?": 1,
    "s|secs?|seconds?|segundos?|seg|secondes?|sekunden?|秒钟?|초|секунды|секунд|сек": 1000,
    "m|mins?|minutes?|minutos?|minuten|minuti|dk|dakika|phút|分钟|分鐘|分|분|минуты|минута|минут|мин": 60_000,
    "h|hrs?|hours?|horas?|heures?|stunden?|std|saat|giờ|个?小[时時]|時間|시간|часов|часа|час|ч": 3_600_000,
    "d|days?": 86_400_000,
}
_PART = re.compile(rf"(\d{{1,9}}(?:\.\d+)?)\+?[ -]?({'|'.join(_UNITS)})(?![a-z])(?:,? (?:and )?)?")
_HEDGE = re.compile(
    r"(?:[\s~\uff5e≈<>≤*`\"'(]|approx(?:imately|\.)?|about|around|roughly|under|over|less than|est(?:imated|\.)?|"
    r"aprox(?:imadamente|\.)?|cerca de|environ|ca\.|etwa|около|примерно|大?[约約]|약|"
    r"(?:\d+|one|two|single|multi)[ -]sessions?,?|pt(?=\d))*"
)
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d):([0-5]\d)\b")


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
