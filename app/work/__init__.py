"""Writes that take more than one command: running gates, asking git, saving plans."""
