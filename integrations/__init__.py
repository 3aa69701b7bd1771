"""Claude Code hooks, the MCP server and the live view: thin shells over `app`."""
