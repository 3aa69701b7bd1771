"""`batonlog hook`: from an agent's event on stdin to a message in the inbox.

It runs on every tool call, so only the start and the end of a session, and the guard, need more than the standard
library. Unknown events and fields are ignored.
"""

import json
import os
import sys
import time

from batonlog.domain.agents import AGENTS, CLAUDE, Agent
from batonlog.domain.errors import BatonlogError
from batonlog.hooks import inbox
from batonlog.hooks.payload import Payload
from batonlog.hooks.witness import Witness, masked
from batonlog.project.locating import locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Protocol

    from batonlog.hooks.guard import Challenge
    from batonlog.project.locating import Location

    class LogReader(Protocol):
        """What needs the log itself. Each first records what waits in the inbox."""

        def context(self, location: Location, starting: str | None, say: Callable[[str], None]) -> str | None:
            """What a session that starts should know."""

        def challenges(self, location: Location, session: str, since: int) -> Sequence[Challenge]:
            """To the claims that a session posted since a time."""

    LoadReader = Callable[[], LogReader]

    class AgentHooks(Protocol):
        """What each agent's module has."""

        EVENTS: Mapping[str, Sequence[str]]
        """The events that are recorded, each with the tools that its matcher names."""
        STOP: str
        """The event with which the main agent ends a turn."""
        SEND_BACK: str
        """The decision that makes it go on."""
        PROJECT_VARIABLE: str | None

        def translate(self, name: str, event: Payload, witness: Witness) -> None: ...

        def last_words(self, event: Payload) -> str | None: ...

        def handler(self, words: list[str], event: str) -> dict[str, object]:
            """The entry in its settings that runs these words."""


def hooks_of(agent: Agent) -> "AgentHooks":
    module: AgentHooks = __import__(f"batonlog.hooks.{agent.name}", fromlist=["EVENTS"])
    return module


def answer(store: str | None, agent: str | None, log: "LoadReader", *, guard: bool) -> None:
    """Never raises, whatever happens: the agent must go on."""
    try:
        if (agent or CLAUDE.name) not in AGENTS:
            raise ValueError(f"there is no agent {agent}; the agents are {', '.join(AGENTS)}")
        if reply := _reply(_read_event(), store, AGENTS[agent or CLAUDE.name], log, guard):
            print(json.dumps(reply), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Exception, KeyboardInterrupt) as error:
        _say(f"batonlog hook: {error}")


def _read_event() -> Payload:
    if sys.stdin is None or sys.stdin.isatty():
        raise ValueError("expects a hook event on stdin; `batonlog install claude` sets that up")
    try:
        return Payload(json.loads(sys.stdin.buffer.read().decode(errors="replace").removeprefix("\ufeff")))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"stdin is not a JSON event ({error}), so nothing was recorded") from None


def _reply(event: Payload, store: str | None, agent: Agent, log: "LoadReader", guard: bool) -> dict[str, object] | None:
    hooks, name, location = hooks_of(agent), event.text("hook_event_name"), None
    if name is None or name not in hooks.EVENTS:
        return None
    try:
        # An agent can change its working folder, but its session stays in one project.
        location = locate(store, os.environ.get(hooks.PROJECT_VARIABLE or "") or event.text("cwd"))
        witness = Witness(location, agent, event)
        if name == hooks.STOP:
            return _stop(hooks, hooks.last_words(event) or "", witness, location, log if guard else None)
        if name == "SessionEnd":
            from batonlog.hooks.marks import drop_old_marks

            witness.tell("ended")
            drop_old_marks()
        elif name == "SessionStart" and event.text("source") == "resume":
            witness.tell("resumed")
        else:
            hooks.translate(name, event, witness)
    except Exception as error:
        cause = masked(_cause(error))
        if location:
            inbox.remember_loss(location.folder, f"{name}: {cause}")
        return _warning(f"batonlog could not record this {name} event ({cause}); `batonlog doctor` says more")
    return _session_edge(name, witness, location, log) if name in ("SessionStart", "SessionEnd") else None


def _stop(
    hooks: "AgentHooks", text: str, witness: Witness, location: "Location", log: "LoadReader | None"
) -> dict[str, object] | None:
    since, claims = time.time_ns() // 1000, witness.claimed(text)
    if not log:
        return None
    from batonlog.hooks.guard import decide

    reason, notice = decide(text, claims, witness, lambda: log().challenges(location, witness.session, since))
    return {"decision": hooks.SEND_BACK, "reason": reason} if reason else _warning(notice) if notice else None


def _session_edge(name: str, witness: Witness, location: "Location", log: "LoadReader") -> dict[str, object]:
    said: list[str] = []
    reply: dict[str, object] = {}
    try:
        if context := log().context(location, witness.session if name == "SessionStart" else None, said.append):
            reply["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
    except (BatonlogError, OSError) as error:
        said.append(f"the log cannot be read ({_cause(error)}); `batonlog doctor` says more")
    return reply | (_warning("\n".join(f"batonlog: {line}" for line in said[:5])) if said else {})


def _cause(error: Exception) -> str:
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)


def _warning(text: str) -> dict[str, object]:
    """The agents show the user a `systemMessage`, and keep stderr for their debug logs."""
    _say(text)
    return {"systemMessage": text}


def _say(text: str) -> None:
    try:  # noqa: SIM105 - contextlib is slow to import
        print(text, file=sys.stderr, flush=True)
    except OSError:
        pass
