"""The JSON Schemas that batonlog publishes."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from pydantic.json_schema import models_json_schema

from batonlog.domain.events import EVENT_TYPES
from batonlog.domain.values import Model
from batonlog.formats.records import LINE_TYPES, Line

Schema = dict[str, Any]


def _record() -> Schema:
    line = Line.model_json_schema()
    return {**line, **_by_type("A line for `batonlog record`", {name: data for name, (data, _) in LINE_TYPES.items()})}


def _event() -> Schema:
    return _by_type("An event, as `batonlog log --json` prints it", EVENT_TYPES)


def _consolidation() -> Schema:
    from batonlog.projections.checkpoints import CONSOLIDATION_SCHEMA

    schema: Schema = json.loads(CONSOLIDATION_SCHEMA.read_text(encoding="utf-8"))
    return schema


def _by_type(title: str, models: Mapping[str, type[Model]]) -> Schema:
    """An object whose `type` picks the shape of its `data`."""
    references, definitions = models_json_schema([(model, "validation") for model in models.values()])
    choices = [
        {
            "properties": {"type": {"const": name}, "data": references[model, "validation"]},
            "required": ["type", "data"] if any(f.is_required() for f in model.model_fields.values()) else ["type"],
        }
        for name, model in models.items()
    ]
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": title, "type": "object", "oneOf": choices, **definitions}


SCHEMAS: dict[str, Callable[[], Schema]] = {"record": _record, "event": _event, "consolidation": _consolidation}
