"""What a line of shell that an agent ran shows of its gates, as a message says it."""

from batonlog.domain.gate_commands import gate_command
from batonlog.domain.shell_lines import commands_in
from batonlog.domain.tool_calls import Ending
from batonlog.domain.unread_commands import ends_on_other_code, gates_hidden_in


def command_seen(
    line: str, ending: Ending | None, duration_ms: float | None, *, powershell: bool
) -> tuple[dict[str, object] | None, set[str]]:
    """The `command` of a message, if the line shows anything of a gate; and the gates that it may have run unread."""
    commands = commands_in(line.replace("\\", "/") if powershell else line)
    unread = gates_hidden_in(commands)
    if ending is None or not any(gate_command(command.words) for command in commands):
        return None, unread
    from batonlog.domain.witnessing import outcomes_of

    status, is_partial = 1 if ending.failed else ending.exit_status, ending.cut or ending.timed_out
    shown = outcomes_of(line, ending.output, status, lacks="end" if is_partial else None, powershell=powershell)
    settled = [gate for gate in shown if gate.status != "WARN"]
    results = [
        gate.as_report()
        | {"duration_ms": duration_ms if gate.is_alone else None}
        | ({"message": "the command failed"} if ending.failed and gate.status == "FAIL" else {})
        for gate in settled
    ]
    is_explained = any(gate.status == "FAIL" for gate in shown)
    in_doubt = [gate.gate for gate in shown if gate.may_have_failed and not is_explained]
    command: dict[str, object] = {"line": line, "results": results, "gates": in_doubt}
    command |= {"exit_status": ending.exit_status, "timed_out": ending.timed_out}
    read = set() if ends_on_other_code(commands) else {gate.gate for gate in settled}
    return command if results or in_doubt else None, unread - read
