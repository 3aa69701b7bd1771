"""The files that a run leaves in `.qa/` and `progress/`, and the compliance report. Nothing here touches a disk."""

from pathlib import Path

CONSOLIDATION_SCHEMA = Path(__file__).with_name("consolidation.schema.json")
