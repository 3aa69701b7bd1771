"""Importing the files that other tools leave: planning trees, JSON checkpoints and bundles."""

from batonlog.app.importing.importer import import_bytes, import_paths
from batonlog.app.importing.outcome import FileOutcome, ImportOutcome

__all__ = ["FileOutcome", "ImportOutcome", "import_bytes", "import_paths"]
