"""A period of time, as `--since` and `--until` give it."""

from datetime import datetime, timedelta
from typing import NamedTuple

from batonlog.domain import times
from batonlog.domain.errors import BadInput


class ChosenPeriod(NamedTuple):
    """It includes both ends. An end that is None sets no limit."""

    since: datetime | None = None
    until: datetime | None = None

    @classmethod
    def of(cls, since: str | None, until: str | None, now: datetime) -> "ChosenPeriod | None":
        """None if neither is given. A bare date stands for its whole day, in UTC."""
        if since is None and until is None:
            return None
        first = None if since is None else _bound("since", since, now, timedelta())
        last = None if until is None else _bound("until", until, now, timedelta(days=1, microseconds=-1))
        if first and last and first > last:
            raise BadInput(f"the period ends ({until}) before it begins ({since})", hint="swap the two")
        return cls(first, last)

    def may_hold(self, moment: str | None) -> bool:
        """Whether the moment lies in the period, or is unknown."""
        if moment is None:
            return True
        when = times.to_datetime(moment)
        return (self.since or when) <= when <= (self.until or when)

    def __str__(self) -> str:
        ends = (("since", self.since), ("until", self.until))
        return " ".join(f"{word} {when.date()}" for word, when in ends if when)


def _bound(name: str, text: str, now: datetime, into_the_day: timedelta) -> datetime:
    try:
        if "-" not in text:
            return now - times.age(text)
        moment = times.moment(text)
        return times.to_datetime(moment) + (timedelta() if times.has_time(moment) else into_the_day)
    except (ValueError, OverflowError):
        hint = "give a date (2026-02-05), an ISO time or an age (30d)"
        raise BadInput(f"{text!r:.60} is not a time", place=name, hint=hint) from None
