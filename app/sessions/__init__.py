"""Agent sessions: what hooks see of them, how that is recorded, and what a new session is told."""
