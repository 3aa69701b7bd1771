"""Which work was about this? Texts are embedded here, when they are first searched, and never on a write."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

from batonlog.domain.errors import BadInput
from batonlog.domain.values import require_one_of
from batonlog.domain.wording import plain_phase
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.projections.plan_checkpoints import Checkpoint
from batonlog.projections.search.embedding import NoModel, load_model
from batonlog.projections.search.passages import PassageCache, Searchable, subjects
from batonlog.projections.search.ranking import Embedder, SearchResult, ranked, terms
from batonlog.store import snapshots
from batonlog.store.store import Store
from batonlog.version import VERSION

Mode = Literal["auto", "keyword", "semantic"]
_PHASE = re.compile(r"\bphase[ -]?(\d+(?:\.\d+)*[a-z]?)\b", re.IGNORECASE)
_STATE = re.compile(
    r"\b(?:(?P<open>incomplete|unfinished|in[ -]progress|not (?:yet )?(?:finished|completed?|done)"
    r"|open(?= phase| plan))|(?:finished|completed?)(?= phase| plan|$))(?: plans?)?\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Found:
    mode: Mode
    """The one that was used, so never `auto`."""
    results: list[SearchResult]


def search(
    journal: Journal,
    query: str,
    *,
    run: str | None = None,
    phase: str | None = None,
    limit: int = 10,
    mode: Mode = "auto",
) -> Found:
    """Over all runs, unless one is named."""
    require_one_of("mode", mode, get_args(Mode))
    if limit < 1:
        raise BadInput(f"the limit must be at least 1, not {limit}")
    runs = [histories.run_to_read(journal, run)] if run and journal.exists else histories.run_ids(journal)
    among = [each for each in _subjects(journal, runs) if phase is None or each.phase == plain_phase(phase)]
    return _search(journal, query, among, limit, mode)


def search_checkpoints(
    journal: Journal, query: str, checkpoints: Sequence[Checkpoint], unfinished: Sequence[Checkpoint], limit: int
) -> tuple[Mode, list[Checkpoint]]:
    """Of checkpoints of different plans, those whose plan was about the query, the best first.

    No text tells a plan's phase or whether it is finished, so a query that names either puts the plans that fit first.
    """
    by_task = {(each.handoff.run, each.handoff.task): each for each in reversed(checkpoints)}
    runs = list(dict.fromkeys(run for run, _ in by_task))
    among = [each for each in _subjects(journal, runs) if (each.run, each.task) in by_task]
    found = _search(journal, query, among, len(among), "auto")
    best = [by_task[result.run, result.task] for result in found.results]
    phases = {plain_phase(phase) for phase in _PHASE.findall(query)}
    state, open_ids = _STATE.search(query), {each.id for each in unfinished}

    def fit(plan: Checkpoint) -> tuple[bool, bool]:
        return not phases or plan.phase in phases, not state or (plan.id in open_ids) == bool(state["open"])

    if (phases or state) and not terms(_STATE.sub("", _PHASE.sub("", query))):
        best += [plan for plan in checkpoints if all(fit(plan)) and plan not in best]
    return found.mode, sorted(best, key=fit, reverse=True)[:limit]


def _subjects(journal: Journal, runs: Sequence[str]) -> list[Searchable]:
    if not runs:
        return []
    store, cache = journal.store, PassageCache(journal.project.cache / "search" / "passages")
    keys = _cache_keys(store)
    found = [each for run in runs for each in cache.subjects(keys[run], partial(_folded_subjects, store, run))]
    # The keys are read again, since after a redaction in the meantime what was just saved would hold erased text.
    cache.keep_only(_cache_keys(store).values())
    return found


def _folded_subjects(store: Store, run: str) -> list[Searchable]:
    return subjects(store.history(run))


def _cache_keys(store: Store) -> dict[str, str]:
    """By run, a name that changes with its last event and with the code that folds it."""
    keys = {}
    with store.reading() as states:
        for run in states.catalog.runs:
            position = states.run(run).position
            leaf = b"".join(leaf for _, leaf in store.leaves(position - 1, position))
            keys[run] = f"{VERSION}-{snapshots.SHAPE}-{position}-{leaf.hex()[:32]}"
    return keys


def _search(journal: Journal, query: str, among: Sequence[Searchable], limit: int, mode: Mode) -> Found:
    embed = None
    if mode == "semantic" or (mode == "auto" and among):
        try:
            embed = _embedder(journal)
        except NoModel as reason:
            if mode == "semantic":
                raise
            journal.say(f"Searching by keyword only: {reason}")
    query = query.encode(errors="replace").decode()
    return Found("semantic" if embed else "keyword", ranked(query, among, limit, embed))


def _embedder(journal: Journal) -> Embedder:
    model = load_model(journal.say)
    from batonlog.projections.search.vectors import vectors_of  # It needs the extra, which is now known to be there.

    return partial(vectors_of, model=model, folder=journal.project.cache / "search", progress=journal.progress)
