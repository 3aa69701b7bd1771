"""Items as they were meant: a name however it is spelled, and a result whose keys are only nearly right."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, cast

from batonlog.domain import scoring, secrets
from batonlog.domain.errors import Refused
from batonlog.domain.policy import Policy
from batonlog.domain.results import PARTS, ItemResult
from batonlog.domain.state import Task
from batonlog.domain.values import GateStatus
from batonlog.domain.wording import listed

_STATUS, _OVERALL, _SCORES = "status", "overall", "scores"
_PARTS = {**{part: part for part in PARTS}, "accessibility": "a11y", "responsiveness": "responsive"}
_MEANINGS = {
    **dict.fromkeys(("status", "result", "verdict", "outcome", "passed", "success"), _STATUS),
    **dict.fromkeys(("score", "overallscore", "totalscore", "finalscore"), _OVERALL),
    **{spelling: part for word, part in _PARTS.items() for spelling in (f"{word}score", f"score{word}")},
    _SCORES: _SCORES,
}
"""By a key's letters and digits."""
_STATUS_WORD = (
    r"(?i)(?:(?P<PASS>pass|true)|(?P<WARN>warn)|(?P<FAIL>fail|error|false)|(?P<SKIPPED>skipp?))(?:ed|ing|ure)?"
)


def known_name(task: Task, name: str) -> str:
    """As the task has it, which may be masked or in another Unicode form. A name that it lacks stays as it is."""
    if name in task.items or name in task.done:
        return name
    spellings = [name] if name.isascii() else [name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))]
    if secrets.might_hold_secret(name):
        spellings += [*(secrets.mask_name(each)[0] for each in spellings), secrets.mask(name, narrow=True)[0]]
    return next((each for each in spellings if each in task.items or each in task.done), name)


def known_names(task: Task, names: list[str]) -> list[str]:
    """`known_name` of each. Most have only one spelling, which one look at all of them shows."""
    new = "\n".join(name for name in names if name not in task.items)
    is_plain = not new or (new.isascii() and not secrets.might_hold_secret(new))
    return names if is_plain else [known_name(task, name) for name in names]


def require_declared(task: Task, names: Iterable[str]) -> None:
    """A task that declares no items accepts any."""
    if not task.items or task.elided:
        return
    if not (unknown := [name for name in names if name not in task.items and name not in task.done]):
        return
    hint = f"still open: {listed(task.pending)}" if task.pending else "declare it among the task's items"
    parts = {item: set(map(str.strip, item.split(","))) for item in (*task.items, *unknown) if "," in item}
    if whole := next(
        (item for item in parts if not parts[item].isdisjoint(task.items if item in unknown else unknown)), None
    ):
        hint = f"{whole!r} is one name, since a comma does not separate items: give each by itself"
    raise Refused(f"{task.id} does not declare {listed(unknown)}", hint=hint)


def judged(item: ItemResult, policy: Policy) -> ItemResult:
    """With its score and status. Of two values for one thing the worse counts, so no spelling improves a result."""
    if not (item.details or (item.scores and item.scores.keys() - PARTS)):
        return scoring.judge_item(item, policy)
    scores: dict[str, Any] = {} if item.score is None else {_OVERALL: item.score}
    statuses = []
    for _, meant, value in _readings(item):
        if meant == _STATUS and value:
            statuses.append(cast("GateStatus", value))
        elif meant and value is not None:
            scores[meant] = min(value, scores.get(meant, value))
    item = item.model_copy(update={"score": scores.pop(_OVERALL, None), "scores": scores or None})
    item = scoring.judge_item(item, policy)
    return item.model_copy(update={"status": scoring.worst([item.status, *statuses])})


def unused_keys(item: ItemResult) -> list[str]:
    """Those that look like a status or a score, and yet do not count."""
    counting = (_STATUS, _OVERALL, *PARTS)
    return [key for key, meant, value in _readings(item) if meant not in counting or value is None]


def _readings(item: ItemResult) -> Iterator[tuple[str, str | None, Any]]:
    """(key, what it stands for, its value as that) for each score, and each detail that looks like part of a result."""
    for key, score in (item.scores or {}).items():
        yield key, _part(key) or key, score
    for key, value in (item.details or {}).items():
        # Only an object called `details` brings these two here, and there they are the reporter's own.
        if key in ("status", "score") or value is None:
            continue
        meant = _meaning(key)
        if meant == _SCORES and isinstance(value, dict):
            yield from ((f"{key}.{part}", _part(part), _score(score)) for part, score in value.items())
        elif meant == _STATUS:
            word = re.fullmatch(_STATUS_WORD, str(value).strip())
            yield key, meant, word and word.lastgroup
        elif meant or re.search("(?i)score|status|^findings?$", key) or (_part(key) and _score(value) is not None):
            yield key, meant, _score(value)


def _part(key: str) -> str | None:
    meant = key if key in PARTS else _meaning(key if "score" in key.lower() else f"{key}score")
    return meant if meant in PARTS else None


@lru_cache(maxsize=256)
def _meaning(key: str) -> str | None:
    """Whatever its case and separators, and despite a typing mistake."""
    from difflib import get_close_matches

    letters = re.sub("[^a-z0-9]", "", key[:60].lower())
    near = [letters] if letters in _MEANINGS else get_close_matches(letters, _MEANINGS, n=1, cutoff=0.9)
    return _MEANINGS[near[0]] if near else None


def _score(value: object) -> int | float | None:
    spelled = re.fullmatch(r"([0-9]{1,3}(\.[0-9]+)?)%?", str(value).strip())
    number = spelled and (float(spelled[1]) if spelled[2] else int(spelled[1]))
    return number if number is not None and number <= 100 else None
