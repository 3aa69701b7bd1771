"""Erasing a secret that slipped into the log."""

from collections.abc import Iterable
from typing import NamedTuple

from batonlog.app.trust import scrubbing
from batonlog.app.workspace import Workspace
from batonlog.domain.errors import BadInput, Refused, listed
from batonlog.domain.redaction import LONGEST, MASK, Secret
from batonlog.domain.state import Run
from batonlog.store import erasure, form

_SHORTEST_INFERRED = 6
_MOST_INFERRED = 100


class Holder(NamedTuple):
    """An id in a header, which can never be erased."""

    kind: str
    id: str
    """With the secret masked."""


class Redaction(NamedTuple):
    positions: list[int]
    """The events that it was erased from; none if it was in none, or is already erased."""
    ids: list[Holder]
    files: list[str]
    """The user's files that still hold it."""


def redact(workspace: Workspace, text: str, reason: str) -> Redaction:
    """Raises Refused, and erases nothing, if masking the text would change how anything came out."""
    secret = Secret(text)
    if not reason.strip():
        raise BadInput("the reason is empty", hint="say why the text must go")
    if secret.is_in(reason) or secret.is_in(workspace.actor):
        raise BadInput("the reason or the actor holds the text to erase, and would put it back in the log")
    with workspace.store.locked():
        with workspace.writing() as transaction:
            traces = erasure.find(transaction.rows(), secret)
            eraser = erasure.Eraser(transaction, workspace.actor)
            for run in list(traces.positions):
                before = _standing(transaction.history(run).run)
                eraser.mask(run, secret, traces, reason)
                if _standing(transaction.history(run).run) != before:
                    raise Refused(
                        f"masking that text would merge two items or gates of run {secret.mask(run)}",
                        hint="nothing was erased; give a longer text, which leaves their names different",
                    )
        scrubbing.scrub(workspace, [secret])
    holders = [Holder(kind, secret.mask(name)) for name, kind in traces.ids.items()]
    return Redaction(sorted(eraser.erased), holders, scrubbing.files_holding(workspace.project, [secret]))


def after_merge(workspace: Workspace, hidden: Iterable[str]) -> None:
    """Scrub, if the merge erased anything. `hidden` is what its redactions were seen to cover.

    Other events that hold it are only named: were they erased, the log would depend on the order of the merges.
    """
    texts = [
        text
        for text in sorted(hidden)
        if _SHORTEST_INFERRED <= len(text.strip()) <= LONGEST and text.strip() not in MASK
    ]
    secrets = [Secret(text) for text in texts[:_MOST_INFERRED]]
    if scrubbing.is_due(workspace):
        scrubbing.scrub(workspace, secrets)
    if not secrets:
        return
    bodies = ((row.position, form.Parts.of(row.state).body.decode(errors="replace")) for row in workspace.store.rows())
    if positions := [position for position, body in bodies if any(secret.is_in(body) for secret in secrets)]:
        workspace.say(
            f"Warning: text that was redacted elsewhere in the log is still at position {listed(positions)}; "
            "erase it with `batonlog redact`"
        )


def _standing(run: Run) -> object:
    """What two names that became one would change. Each event's own outcome is held by its header."""
    return len(run.phases), [
        (task.status, task.verdict, len(task.items), len(task.done), [len(each) for each in task.gates.values()])
        for task in run.tasks.values()
    ]
