"""The agents that batonlog knows. A new one is a row here, and a file in hooks/ and in formats/transcripts/."""


class Agent:
    def __init__(self, name: str, title: str, actor: str, settings: str, first: str = "") -> None:
        self.name, self.title = name, title
        self.actor = actor
        """Who records what its hooks see, and the `agent` of a session's main task."""
        self.settings = settings
        """The file of a project that holds its hooks."""
        self.first = first
        """What its user has to do before it runs them."""


CLAUDE = Agent("claude", "Claude Code", "claude-code", ".claude/settings.json")
"""The agent of a hook or a message that names none."""
AGENTS = {
    agent.name: agent
    for agent in (
        CLAUDE,
        Agent("codex", "Codex", "codex", ".codex/hooks.json", "trust the project, and then the hooks with /hooks"),
        Agent("gemini", "Gemini CLI", "gemini-cli", ".gemini/settings.json", "trust the folder"),
    )
}
