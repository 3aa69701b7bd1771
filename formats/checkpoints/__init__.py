"""The JSON checkpoints that pipelines leave in `.qa/` and `progress/`."""

import json

from batonlog.formats import lenient_json
from batonlog.formats.checkpoints import agent, qa
from batonlog.formats.checkpoints.fields import Fields
from batonlog.formats.checkpoints.recognition import format_of
from batonlog.formats.reading import Reading

_READERS = {
    "compliance": qa.read,
    "stage": qa.read_stage,
    "agent": agent.read,
    "consolidation": agent.read_consolidation,
}


def read_checkpoint(path: str, text: str) -> Reading | None:
    """None for JSON that is not a checkpoint file. Raises BadInput if it is unreadable."""
    document, repairs = lenient_json.parse(text, place=path)
    if (format := format_of(path, document)) is None:
        return None
    fields = Fields(document, warnings=list(repairs))
    phase, task, facts = _READERS[format](path, fields)
    return Reading(
        path=path,
        format=format,
        identity=":".join(part for part in (format, phase, task) if part),
        facts=facts,
        task=task,
        document=json.dumps(document, indent=2, ensure_ascii=False) + "\n" if repairs else None,
        warnings=tuple(fields.warnings),
    )
