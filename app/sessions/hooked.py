"""Which steps of a transcript the session's hooks have already recorded.

A key tells, where both know the call's id. But Gemini CLI's hooks get none, a claim has none, and earlier releases
kept none, so each event of a hook is also paired with the step that is most like it.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from batonlog.app.sessions.messages import Message, key_of
from batonlog.app.sessions.session import runs_of
from batonlog.app.sessions.steps import TranscriptStep, checks_of
from batonlog.domain import events as e
from batonlog.domain import times
from batonlog.domain.events import Entry
from batonlog.domain.results import Execution
from batonlog.formats.transcripts.transcript import Transcript
from batonlog.journal.journal import Journal


class Hooked:
    def __init__(self, journal: Journal, main: Transcript) -> None:
        self._entries: list[Entry[e.Event]] = []
        if journal.exists:
            with journal.store.reading() as states:
                runs = runs_of(main.opening.session, states.catalog, states.run)
            actor = f'"actor":"{main.agent.actor}"'.encode()
            rows = (row for run in runs for row in journal.store.run_rows(run) if actor in row.parts.header)
            self._entries = list(map(journal.store.decode, rows))
        self.saw_it = bool(self._entries)

    def without_theirs(self, steps: Iterator[TranscriptStep]) -> Iterator[TranscriptStep]:
        if not self._entries:
            yield from steps
            return
        listed, hook_keys = list(steps), {entry.key for entry in self._entries}
        alike: dict[Hashable, list[int]] = defaultdict(list)
        settled = set()
        for index, step in enumerate(listed):
            if isinstance(step.what, Message):
                settled.add(key := key_of(step.what))
                for likeness in () if key in hook_keys else _likenesses(step.what):
                    alike[likeness].append(index)
        theirs = set()
        for entry in (entry for entry in self._entries if entry.key not in settled):
            if candidates := alike.get(_likeness(entry.event)):
                nearest = min(candidates, key=lambda index: _distance(entry, listed[index]))
                candidates.remove(nearest)
                theirs.add(nearest)
        yield from (step for index, step in enumerate(listed) if index not in theirs)


def _likenesses(message: Message) -> list[Hashable]:
    if message.command:
        return [(result.gate, message.command.line) for result in message.command.results]
    return [message.edit.path] if message.edit else [(claim.gate, claim.sentence) for claim in message.claims]


def _likeness(event: e.Event) -> Hashable:
    match event:
        case e.GateEvaluated(execution=Execution(command=line)):
            return event.gate, checks_of(line)
        case e.FilesChanged():
            return next(iter(event.created + event.modified + event.deleted), None)
        case e.ClaimRecorded():
            return event.gate, event.sentence
    return None


def _distance(entry: Entry[e.Event], step: TranscriptStep) -> tuple[bool, float]:
    results = step.what.command.results if isinstance(step.what, Message) and step.what.command else ()
    differs = isinstance(entry.event, e.GateEvaluated) and all(each.status != entry.event.status for each in results)
    apart = times.to_datetime(entry.occurred_at or entry.recorded_at) - times.to_datetime(step.at)
    return differs, abs(apart.total_seconds())
