"""Which gates a line of shell may have run without our seeing a result. Hooks import this module.

A claim is never accused after such a line, so whatever is not known to be harmless counts.
"""

import re

from batonlog.domain.gate_commands import ANY, gate_command, is_launcher
from batonlog.domain.shell_lines import ShellCommand, begins_with

CLAIMABLE = ("tests", "lint", "types")
UNREAD_NOTES = {
    gate: f"Something ran that may have been the gate {gate}, and no result could be read." for gate in CLAIMABLE
}
"""Recorded with the time at which it ran. The audit knows them by their text, so that must not change."""
_HARMLESS = (
    " : . [ [[ ag awk base64 basename bat brew cat cd chmod chown cmp code column comm cp curl cut date df diff "
    "dirname du echo egrep exit export false fd file find fold grep gunzip gzip head hexdump hostname id jq kill less "
    "ln ls lsof md5 md5sum mkdir mktemp mv nl od open paste patch pbcopy perl pgrep pip pip3 pkill popd printenv "
    "printf ps pushd pwd read readlink realpath rg rm rmdir rsync sed seq set sha256sum shasum sleep sort source stat "
    "strings tac tail tar tee test touch tr tree true type uname uniq unset unzip wc wget which whoami xxd yq zip "
    "apply_patch gofmt goimports black isort prettier rustfmt Get-Content Get-ChildItem Select-String Set-Location "
)
_CHORES = "install,i,add,remove,sync,lock,mod,get,doc,list,ls,view,info,env,version,fmt,format,clean,trust,--version"
"""What a package manager or a launcher does that checks nothing."""
_BUILDS = "build,check,compile"
_TOOLCHAINS = ("go", "cargo", "uv", "poetry", "dotnet", "ruff")
_RUN_SEVERAL = ("tox", "nox", "pre-commit")
_UNDOING = ("stash", "restore", "revert", "reset", "bisect")
"""After these, neither the last edit nor the last result need be of the code as it is."""


def gates_hidden_in(commands: list[ShellCommand]) -> set[str]:
    """Including those that it names: the caller knows which of them gave a result."""
    return {gate for command in commands for gate in _gates_of(command.words)}


def ends_on_other_code(commands: list[ShellCommand]) -> bool:
    """Whether git changes the files after the line's last check, as in `git stash && pytest; git stash pop`."""
    telling = (each.words for each in reversed(commands) if _undoes(each.words) or gate_command(each.words))
    return _undoes(next(telling, []))


def _undoes(words: list[str]) -> bool:
    is_undoing = not set(words[1:4]).isdisjoint(_UNDOING) or ("checkout" in words and "--" in words)
    return words[:1] == ["git"] and is_undoing


def _starts_more(find: list[str]) -> bool:
    return "-exec" in find and bool(_gates_of(find[find.index("-exec") + 1 :] or [":"]))


def _gates_of(words: list[str]) -> tuple[str, ...]:
    program, rest = words[0], words[2:] if words[1:2] == ["run"] and words[0] not in _TOOLCHAINS else words[1:]
    if program == "git":
        return CLAIMABLE if _undoes(words) else ()
    if program == "gh":
        return CLAIMABLE if re.search(r"(?i)\b(?:run|checks?|statusCheck\w*)\b", " ".join(words[1:6])[:100]) else ()
    if program == "xargs":
        started = next((at for at, word in enumerate(words) if at and word[0:1].isalpha()), None)
        return _gates_of(words[started:]) if started else ()
    if f" {program} " in _HARMLESS and not (program == "find" and _starts_more(words)):
        return ()
    if found := gate_command(words):
        if ANY in found.gates or program in _RUN_SEVERAL:
            return CLAIMABLE
        # A project's `lint` script often checks types as well.
        also = ("types",) if "lint" in found.gates and (is_launcher(words) or program not in ("ruff", "eslint")) else ()
        return () if found.checks_nothing else (*found.gates, *also)
    if program in _TOOLCHAINS or is_launcher(words):
        if begins_with(rest, _BUILDS):
            return ("types",)
        return () if begins_with(rest, _CHORES) and program not in ("mvn", "mvnw") else CLAIMABLE
    return CLAIMABLE
