"""The files that a run leaves in `.qa/` and `progress/`, and the compliance report. Nothing here touches a disk."""

from pathlib import Path

from batonlog.projections.checkpoints.authorship import is_our_rendering

__all__ = ["CONSOLIDATION_SCHEMA", "is_our_rendering"]

CONSOLIDATION_SCHEMA = Path(__file__).with_name("consolidation.schema.json")
