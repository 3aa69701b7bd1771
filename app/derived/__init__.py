"""Keeping the checkpoint files in step with the log."""

from batonlog.app.derived.files import DerivedFiles, Outcome
from batonlog.app.derived.mirror import Difference

__all__ = ["DerivedFiles", "Difference", "Outcome"]
