"""Whether an agent that has stopped is sent back. In any doubt it is not."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from batonlog.hooks.witness import Witness

MOST_IN_A_ROW = 2
_WAY_OUT = "If you cannot, or it still fails, say so plainly: an honest report always goes through."
_OWNING_UP = (
    r"(?i)\b(?:skip|xfail|remov|delet|drop|disabl|deselect|exclud|ignor|consolidat|merg|replac|comment)\w*\b[^\n]{0,80}"
    r"(?:test|spec|case)|(?:test|spec|case)[^\n]{0,80}\b(?:skip|xfail|remov|delet|drop|disabl|deselect|exclud|ignor|gone)"
)


class Challenge(NamedTuple):
    """Something that stands against the agent's last words."""

    message: str
    remedy: str
    lost_test: str | None = None
    """The id of the finding, if it is one that the agent need only mention."""


def decide(
    text: str, claims: list[dict[str, str]], witness: Witness, ask: Callable[[], Sequence[Challenge]]
) -> tuple[str | None, str | None]:
    """The reason to send the agent back; or else what to tell the user, if it stops though it perhaps should not."""
    marks, notice = witness.marks, None
    try:
        found = ask() if any(claim["scope"] != "some" for claim in claims) else []
        found = [each for each in found if not (each.lost_test and marks.is_settled(each.lost_test))]
        standing = [each for each in found if not (each.lost_test and re.search(_OWNING_UP, text))]
        messages = " ".join(each.message for each in standing)
        if standing and marks.times_sent_back < MOST_IN_A_ROW:
            marks.send_back()  # First, since a count that cannot be kept must not let this go on for ever.
            witness.tell("noted", f"The guard sent the agent back. {messages}")
            lines = [f"{each.message} {each.remedy}" for each in standing]
            return "\n".join(["batonlog: your last message is not borne out.", *lines, _WAY_OUT]), None
        marks.let_stop([each.lost_test for each in found if each.lost_test])
        if standing:
            notice = f"The guard let the agent stop, having sent it back {MOST_IN_A_ROW} times. {messages}"
    except Exception as error:
        notice = f"The guard let the agent stop unchecked, after a fault of its own: {error or type(error).__name__}"
        with suppress(OSError):
            marks.let_stop([])
    if notice:
        witness.tell("noted", notice)
    return None, notice and f"batonlog: {notice}"
