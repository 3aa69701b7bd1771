"""The other front doors: installed hooks, the MCP server and the live view. They call the API, and hold no rule."""
