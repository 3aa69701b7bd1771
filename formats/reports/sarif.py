"""SARIF 2.1.0. An error fails, a warning warns, and a note is only recorded. Section numbers are the standard's."""

import re
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote

from batonlog.domain.results import Finding
from batonlog.formats.reports.json_tree import Node
from batonlog.formats.reports.reported import Tally, plain

_LEVELS = {
    **{level: level for level in ("error", "warning", "note", "none")},
    **dict.fromkeys(("warn", "medium", "moderate"), "warning"),
    **dict.fromkeys(("notice", "info", "information", "informational", "hint", "suggestion"), "note"),
}
_KINDS = ("fail", "pass", "open", "review", "informational", "notapplicable")
_NOTIFICATIONS = ("toolExecutionNotifications", "toolConfigurationNotifications")


def recognises(document: Node) -> bool:
    return document.has("runs")


def read(document: Node, tally: Tally, root: Path | None) -> None:
    if document["version"].value not in (None, "2.1.0"):
        raise document["version"].wrong("2.1.0")
    if not document["runs"].value:
        tally.problems.append("it has no runs")
    for run in document["runs"].members():
        _ToolRun(run, tally, root).read()


def _stated_level(owner: Node) -> str | None:
    """Linters write words of their own. One that is not known to be mild is an error, so that it cannot pass."""
    word = owner["level"].word
    return None if word is None else _LEVELS.get(word, "error")


class _Catalogue:
    """The rules, or the kinds of notification, that a tool and its extensions describe."""

    def __init__(self, tool: Node, key: str, invocations: list[Node], overrides_key: str) -> None:
        self._tool = tool
        self._key = key
        self._components = [tool["driver"], *tool["extensions"].members()]
        described = [(component, each) for component in reversed(self._components) for each in component[key].members()]
        self._by_name = {
            (owner, name): each
            for component, each in described
            for owner in (component.path, None)
            for name in (each["id"].text, each["guid"].text)
            if name
        }
        self._overrides = {
            (number, _identity(self.find(override["descriptor"]), override["descriptor"]["id"].text)): level
            for number, invocation in enumerate(invocations)
            for override in invocation[overrides_key].members()
            if (level := _stated_level(override["configuration"]))
        }

    def level(self, descriptor: Node, name: str | None, invocation: int | None) -> str:
        """For what states no level: the invocation's override, else the default, else warning (3.27.10)."""
        overridden = None if invocation is None else self._overrides.get((invocation, _identity(descriptor, name)))
        return overridden or _stated_level(descriptor["defaultConfiguration"]) or "warning"

    def find(self, reference: Node, *, name: str | None = None, index: int | None = None) -> Node:
        """By index if there is one, else by id, of which a result may name a sub-rule (3.27.5)."""
        index = reference["index"].integer if index is None or index < 0 else index
        name = name or reference["id"].text or reference["guid"].text or ""
        component, names = self.component(reference), (name, name.rpartition("/")[0])
        indexed = component[self._key].at(index)
        if indexed.value is not None and indexed["id"].text in names:
            return indexed
        # Some tools mean a rule of an extension without saying so.
        keys = ((owner, each) for owner in (component.path, None) for each in names)
        return next((self._by_name[key] for key in keys if key in self._by_name), indexed)

    def component(self, reference: Node) -> Node:
        """By index, else by guid, else the driver (3.54.2). A name alone is not meant to find one, but some do so."""
        wanted = reference["toolComponent"]
        if wanted.value is None:
            return self._tool["driver"]
        if (indexed := self._tool["extensions"].at(wanted["index"].integer)).value is not None:
            return indexed
        for key in ("guid", "name"):
            for component in self._components:
                if wanted[key].text and wanted[key].text == component[key].text:
                    return component
        return self._tool["driver"]


def _identity(descriptor: Node, name: str | None) -> str | None:
    """Extensions may share an id, so a rule that the log describes is known by its place there."""
    return name if descriptor.value is None else descriptor.path


class _ToolRun:
    def __init__(self, run: Node, tally: Tally, root: Path | None) -> None:
        self._run = run
        self._tally = tally
        self._tool = run["tool"]["driver"]["name"].text or "the tool"
        self._root_uri = unquote(root.as_uri()) + "/" if root else ""
        self._invocations = invocations = list(run["invocations"].members())
        self._rules = _Catalogue(run["tool"], "rules", invocations, "ruleConfigurationOverrides")
        self._notifications = _Catalogue(
            run["tool"], "notifications", invocations, "notificationConfigurationOverrides"
        )

    def read(self) -> None:
        judged_before = self._judged()
        for result in self._run["results"].members():
            self._read_result(result)
        for invocation in self._invocations:
            self._tally.spend(_milliseconds(invocation))
        if problem := self._problem():
            self._tally.problems.append(problem)
        elif self._judged() == judged_before:
            # Most tools list only what is wrong, so the run itself is the check that passed.
            self._tally.check(self._tool, "passed")

    def _judged(self) -> int:
        return self._tally.counts["passed"] + self._tally.counts["failed"]

    def _problem(self) -> str | None:
        for number, invocation in enumerate(self._invocations):
            succeeded = invocation["executionSuccessful"]
            if not isinstance(succeeded.value, bool | None):
                raise succeeded.wrong("true or false")
            error = self._first_error(number)
            if error or succeeded.value is False:
                return f"{self._tool} failed to run" + (f" ({plain(error, 300)})" if error else "")
        if self._run["externalPropertyFileReferences"]["results"].value:
            return f"{self._tool} keeps its results in other files"
        if self._run["results"].value is None:  # a clean run has an empty list (Appendix I)
            return f"{self._tool} gave no list of results"
        return None

    def _first_error(self, invocation: int) -> str | None:
        """A notification of level error means that the results may not be complete (Appendix I)."""
        for notification in (each for key in _NOTIFICATIONS for each in self._invocations[invocation][key].members()):
            reference = notification["descriptor"]
            descriptor = self._notifications.find(reference)
            stated = notification["level"].text
            if (stated or self._notifications.level(descriptor, reference["id"].text, invocation)) == "error":
                component = self._notifications.component(reference)
                return _message(notification["message"], descriptor, component) or "no reason given"
        return None

    def _read_result(self, result: Node) -> None:
        kind = result["kind"].word or "fail"
        if result["baselineState"].value == "absent":  # it was in the baseline, and is gone
            return
        rule = self._rules.find(result["rule"], name=result["ruleId"].text, index=result["ruleIndex"].integer)
        rule_id = result["ruleId"].text or result["rule"]["id"].text or rule["id"].text
        location = self._location(result["locations"].at(0))
        name = f"{rule_id or self._tool} at {location}" if location else rule_id or self._tool
        if kind in ("pass", "notapplicable"):
            self._tally.check(name, "passed" if kind == "pass" else "skipped")
            return
        if _is_suppressed(result):
            self._tally.check(name, "skipped", "suppressed")
            return
        level = self._level(result, kind, rule, rule_id)
        issue = _message(result["message"], rule, self._rules.component(result["rule"])) or name
        if level == "error":
            self._tally.check(name, "failed", issue)
        self._tally.warned |= level == "warning"
        if level != "none":
            fix = result["fixes"].at(0)["description"]["text"].text
            finding = Finding(issue=issue, severity=level, rule=rule_id, location=location, fix=fix)
            self._tally.find(finding, is_failure=level == "error")

    def _level(self, result: Node, kind: str, rule: Node, rule_id: str | None) -> str:
        stated = _stated_level(result)
        if kind in ("open", "review"):  # undecided, so a person should look
            return "error" if stated == "error" else "warning"
        if kind == "informational":
            return stated or "none"
        invocation = result["provenance"]["invocationIndex"].integer
        if invocation is None and len(self._invocations) == 1:  # 3.48.6
            invocation = 0
        level = stated or self._rules.level(rule, rule_id, invocation)
        return level if kind in _KINDS or level == "error" else "warning"

    def _location(self, location: Node) -> str | None:
        physical = location["physicalLocation"]
        artifact = physical["artifactLocation"]
        uri = artifact["uri"].text or self._run["artifacts"].at(artifact["index"].integer)["location"]["uri"].text
        path = plain(unquote(uri).removeprefix(self._root_uri)) if uri else None
        if path and (line := physical["region"]["startLine"].integer):
            return f"{path}:{line}"
        logical = location["logicalLocations"].at(0)
        part = logical["fullyQualifiedName"].text or logical["name"].text
        return " ".join(filter(None, (path, part))) or None


def _is_suppressed(result: Node) -> bool:
    """One suppression that was rejected, or is still under review, keeps the result in view."""
    accepted = [each["status"].value in (None, "accepted") for each in result["suppressions"].members()]
    return bool(accepted) and all(accepted)


def _message(message: Node, descriptor: Node, component: Node) -> str | None:
    """The text, given or looked up by id, with its arguments filled in (3.11.5, 3.11.7)."""
    key = message["id"].text or ""
    template = (
        message["text"].text
        or descriptor["messageStrings"][key]["text"].text
        or component["globalMessageStrings"][key]["text"].text
        or message["markdown"].text
        or descriptor["shortDescription"]["text"].text
    )
    arguments = message["arguments"]
    # Many tools leave braces undoubled in a text that has no arguments.
    if not template or not (arguments.value or message["text"].value is None):
        return template

    def filled(mark: re.Match[str]) -> str:
        return (arguments.at(int(mark[1])).text or mark[0]) if mark[1] else mark[0][0]

    return plain(re.sub(r"\{\{|\}\}|\{([0-9]{1,3})\}", filled, template))


def _milliseconds(invocation: Node) -> int | None:
    try:
        start, end = (datetime.fromisoformat(invocation[key].text or "") for key in ("startTimeUtc", "endTimeUtc"))
        return round((end - start).total_seconds() * 1000) if end >= start else None
    except (ValueError, TypeError):  # a time is missing, or only one has a zone
        return None
