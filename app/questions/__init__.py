"""Use cases that only read the log."""
