"""Claude Code: its hook events, and the settings that send them here."""
