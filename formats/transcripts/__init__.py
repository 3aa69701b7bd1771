"""Agents' transcripts, read as a stream of acts. Each agent of `domain.agents` has a module here."""
