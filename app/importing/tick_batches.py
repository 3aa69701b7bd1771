"""A task list states all its ticked boxes at once. The log has a batch for each version that ticked some."""

from collections import Counter
from dataclasses import replace

from batonlog.app.importing.ledger import KnownFile
from batonlog.domain.events import BatchCompleted, Fact
from batonlog.domain.history import entries_of
from batonlog.formats.reading import Reading
from batonlog.formats.task_lists import item_number


def in_batches(reading: Reading, known: KnownFile | None, git_commit: str | None) -> Reading:
    """Restate earlier batches without the boxes that are no longer ticked. A reworded box stays in its batch."""
    stated = next((fact for fact in reading.facts if isinstance(fact.event, BatchCompleted)), None)
    if stated is None or not isinstance(stated.event, BatchCompleted):
        return reading
    earlier = [entry.event for entry in entries_of(known.facts if known else (), BatchCompleted)]
    left = {item.name: item for item in stated.event.items}
    uses = Counter(map(item_number, left))
    recorded = {item.name for batch in earlier for item in batch.items}
    reworded = {
        number: name for name in left if name not in recorded and uses[number := item_number(name)] == 1 and number
    }
    batches = []
    for batch in earlier:
        names = (item.name if item.name in left else reworded.get(item_number(item.name) or "") for item in batch.items)
        if items := tuple(left.pop(name) for name in names if name in left):
            batches.append(batch.model_copy(update={"items": items}))
    if left:
        last = max((batch.number or 0 for batch in earlier), default=0)
        batches.append(BatchCompleted(number=last + 1, items=tuple(left.values()), git_commit=git_commit))
    place = reading.facts.index(stated)
    facts = (*reading.facts[:place], *(Fact(batch, reading.task) for batch in batches), *reading.facts[place + 1 :])
    return replace(reading, facts=facts)
