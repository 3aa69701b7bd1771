"""axe-core results: one page's object, a list of them, the raw reporter's rules, or just the list of violations.

Each rule on each page is a check. One that axe could not decide is skipped, and warns. One that crashed is
a problem.
"""

from itertools import islice
from typing import Any

from batonlog.domain.results import Finding
from batonlog.domain.wording import counted
from batonlog.formats.reports.json_tree import Node, Packed
from batonlog.formats.reports.reported import Tally, plain

_GROUPS = ("violations", "incomplete", "passes", "inapplicable")
_RULE_KEYS = ("id", "impact", "description", "help", "helpUrl", "tags")
_NODE_KEYS = ("target", "html", "impact", "failureSummary")
_MOST_NODES = 25
_MOST_MEMBERS = 25


def recognises(document: Node) -> bool:
    document = _unwrapped(document)
    first = document.at(0)
    return document.has("violations") or document.value == [] or first.has("violations") or _is_violation(first)


def read(document: Node, tally: Tally) -> None:
    document = _unwrapped(document)
    for entry in document.members() if document.is_list else [document]:
        if _is_violation(entry):
            _violation(entry, entry["nodes"], tally)
        elif not entry["violations"].is_list:
            raise entry["violations"].wrong("a list")
        elif entry.has("id") and entry.has("result"):
            _read_raw_rule(entry, tally)
        else:
            _read_page(entry, tally, page=entry["url"].text if document.length > 1 else None)
    if document.value == []:
        tally.problems.append("it has no results")
    elif not (tally.problems or tally.counts["passed"] or tally.counts["failed"]):
        # axe can be told to leave out what passed, and no rule may have applied.
        tally.check("axe", "passed")


def _unwrapped(document: Node) -> Node:
    """The `rawEnv` reporter puts the raw rules beside a description of the browser."""
    return document["raw"] if document.has("raw") and document.has("env") else document


def _is_violation(entry: Node) -> bool:
    return entry.has("id") and entry.has("nodes") and (entry.has("impact") or entry.has("help"))


def _read_page(results: Node, tally: Tally, *, page: str | None) -> None:
    if all(results[group].value == [] for group in _GROUPS):
        tally.problems.append("axe ran no rules" + (f" on {page}" if page else ""))
    if failure := results["error"].text:
        tally.problems.append(f"axe failed to run ({failure})")
    for rule in results["violations"].members():
        _violation(rule, rule["nodes"], tally, page=page)
    for rule in results["incomplete"].members():
        _undecided(rule, tally, page=page)
    # A rule is listed under passes if any one element passed it.
    not_passed = {rule["id"].text for group in ("violations", "incomplete") for rule in results[group].members()}
    for rule in results["passes"].members():
        if rule["id"].text not in not_passed:
            tally.check(_name(rule, page), "passed")


def _read_raw_rule(rule: Node, tally: Tally) -> None:
    is_violated = rule["violations"].value or rule["result"].value == "failed"
    if is_violated:
        _violation(rule, rule["violations"], tally)
    if rule["incomplete"].value or rule["error"].value:
        _undecided(rule, tally)
    elif rule["passes"].value and not is_violated:
        tally.check(_name(rule), "passed")


def _undecided(rule: Node, tally: Tally, *, page: str | None = None) -> None:
    if rule["error"].value is not None:
        tally.problems.append(f"axe failed to run the rule {_name(rule, page)}")
    tally.check(_name(rule, page), "skipped", f"needs a person's review: {_issue(rule)}")
    tally.warned = True


def _violation(rule: Node, elements: Node, tally: Tally, *, page: str | None = None) -> None:
    count = elements.length
    nodes = [_node(element) for element in islice(elements.members(), _MOST_NODES)] if count else []
    details = {key: _trimmed(rule[key].value) for key in _RULE_KEYS if rule.has(key)} | {"nodes": nodes}
    if count > _MOST_NODES:
        details["nodes_omitted"] = count - _MOST_NODES
    first = nodes[0] if nodes else {}
    finding = Finding(
        issue=_issue(rule),
        severity=rule["impact"].text,
        rule=rule["id"].text,
        location=" ".join(filter(None, (page, _selector(first.get("target"))))) or None,
        fix=elements.at(0)["failureSummary"].text,
        details=details,
    )
    tally.check(_name(rule, page), "failed", finding.issue + (f" ({counted(count, 'element')})" if count else ""))
    tally.find(finding, is_failure=True)


def _node(element: Node) -> dict[str, Any]:
    """An element as the usual reporters give it. The raw one has other names for the same things."""
    raw = {"target": element["node"]["selector"].value, "html": element["node"]["source"].value}
    values = {key: element[key].value or raw.get(key) for key in _NODE_KEYS}
    return {key: _trimmed(value) for key, value in values.items() if value is not None}


def _trimmed(value: Any, depth: int = 2) -> Any:
    """These fields hold text, or lists of it that go two deep for a shadow DOM."""
    if isinstance(value, str):
        return plain(value, 1000)
    if isinstance(value, list | Packed) and depth:
        return [_trimmed(member, depth - 1) for member in islice(value, _MOST_MEMBERS if depth == 2 else 4)]
    return None


def _selector(target: Any) -> str:
    """The way through frames and shadow roots to an element."""
    return plain(" ".join(map(_selector, target))) if isinstance(target, list) else target or ""


def _name(rule: Node, page: str | None = None) -> str:
    name = rule["id"].text or "axe"
    return f"{name} at {page}" if page else name


def _issue(rule: Node) -> str:
    return rule["help"].text or rule["description"].text or _name(rule)
