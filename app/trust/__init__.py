"""Proving the log, erasing secrets from it, and pooling it with others."""
