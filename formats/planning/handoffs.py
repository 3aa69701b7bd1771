"""`HANDOFF.json` and `.continue-here.md`: where work paused. They declare no task and change no status."""

import posixpath
import re
from collections.abc import Sequence

from batonlog.domain.entries import Fact
from batonlog.domain.errors import BadInput
from batonlog.domain.events import Event, HandoffRecorded, NoteRecorded
from batonlog.formats import lenient_json
from batonlog.formats.planning import durations, markdown, notes
from batonlog.formats.planning.document import Document
from batonlog.formats.planning.fields import distinct, field, members, says_nothing, sentence, sentences, text_of
from batonlog.formats.planning.front_matter import Value
from batonlog.formats.planning.layout import File, Folder, phase_in

_OPEN = re.compile(r"(?i)^\[ \]|(?: [-—] |\(|, )(?:partial|not.started|in.progress|awaiting|pending|blocked|todo)\b")
_COMMAND = re.compile(r"\s*[\w/$.]")
_DONE = re.compile(r"(?i)done|complete|pass|verified|$")


def read_json(text: str, file: File, folder: Folder, tree: Sequence[Folder], warnings: list[str]) -> list[Fact]:
    parsed = lenient_json.parse(text, place=file.path)
    if not isinstance(parsed.value, dict):
        raise BadInput("is not a JSON object", place=f"{file.path}:1", hint="pause the work again to rewrite it")
    warnings += parsed.repairs
    fields = _as_text(parsed.value)
    worked = members(field(fields, "completed_tasks", "completed"))
    remaining = members(field(fields, "remaining_tasks", "remaining"))
    listed = {_step_key(step) for step in remaining}
    unfinished = [step for step in worked if not _DONE.match(text_of(step, "status"))]
    open_steps = distinct(map(_step, [*(step for step in unfinished if _step_key(step) not in listed), *remaining]))
    actions = members(field(fields, "human_actions_pending"))
    blocking = [action for action in actions if text_of(action, "blocking") == "true"]
    uncommitted = ", ".join(sentences(field(fields, "uncommitted_files")))
    progress = [f"{_step(step)}: {text}" for step in unfinished if (text := text_of(step, "progress"))]
    said = [sentence(field(fields, "context_notes", "notes")), *progress, uncommitted and f"Uncommitted: {uncommitted}"]
    handoff = HandoffRecorded(
        paused=True,
        notes="\n".join(filter(None, said)) or None,
        current_step=next(map(_step, unfinished), None) or next(iter(open_steps), None),
        done_steps=distinct(_step(step) for step in worked if step not in unfinished),
        open_steps=open_steps,
        next_steps=distinct(
            (
                *sentences(field(fields, "next_action", "next_steps")),
                *(_step(action) for action in actions if action not in blocking),
            )
        ),
        blockers=distinct((*map(_blocker, members(field(fields, "blockers"))), *map(_step, blocking))),
    )
    mentioned = [text_of(step, "plan") for step in remaining]
    task = _task(fields, mentioned, folder, tree)
    return _facts(handoff, sentences(field(fields, "decisions")), task, text_of(fields, "timestamp", "last_updated"))


def read_markdown(document: Document, folder: Folder, tree: Sequence[Folder]) -> list[Fact]:
    def part(tag: str, title: str) -> Sequence[str]:
        return document.tagged(tag) or document.section(title)

    state = _paragraphs(part("current_state", "current (?:state|status|position)|where "))
    context = _paragraphs(part("context", "context"))
    worked = notes.entries(part("completed_work", "completed|done|what (?:was|is|has been) (?:done|completed)"))
    remaining = notes.entries(part("remaining_work", "remaining|what(?: is|'s)? (?:left|remain)|to.?do|open"))
    open_steps = remaining or tuple(step for step in worked if _OPEN.search(step))
    next_action = document.tagged("next_action") or _with_commands(document, r"(?:\w+ )?next\b|resume|how to resume")
    handoff = HandoffRecorded(
        paused=True,
        notes="\n".join(filter(None, (state, context))) or _paragraphs(document.lines) or None,
        current_step=next(iter(open_steps), None),
        done_steps=tuple(step for step in worked if not _OPEN.search(step)),
        open_steps=open_steps,
        next_steps=_next_steps(next_action),
        blockers=notes.entries(part("blockers", "blockers")),
    )
    mentioned = re.findall(r"(?i)\bplan (\d[\d.]*-\d+|\d+)\b", state)[:1]
    dates = [text_of(document.fields, "last_updated", "timestamp", "paused_at", "date")]
    dates += markdown.labelled(document.opening, "created|date|paused(?: at)?|(?:last )?updated")
    decisions = notes.entries(part("decisions_made", "(?:key )?decisions"))
    task = _task(document.fields, mentioned, folder, tree)
    return _facts(handoff, decisions, task, durations.most_exact(dates) or "")


def _facts(handoff: HandoffRecorded, decisions: Sequence[str], task: str | None, when: str) -> list[Fact]:
    events: list[Event] = [*(NoteRecorded(kind="decision", text=text) for text in decisions), handoff]
    return [Fact(event, task, durations.moment(when)) for event in events]


def _with_commands(document: Document, title: str) -> Sequence[str]:
    """A section with its fenced code, where the command to resume with tends to stand."""
    lines = [
        shown or (f"`{written.strip()}`" if _COMMAND.match(written) else "")
        for shown, written in zip(document.lines, document.source, strict=True)
    ]
    return Document({}, lines, lines).section(title)


def _next_steps(lines: Sequence[str]) -> tuple[str, ...]:
    """One for each item or paragraph. Words that end in a colon stay with what follows."""
    steps: list[str] = []
    for block in markdown.blocks([line for line in lines if not line.lstrip().startswith("```")]):
        if steps and steps[-1].endswith(":"):
            steps[-1] += f" {block.text}"
        else:
            steps.append(block.text)
    return distinct(steps)


def _paragraphs(lines: Sequence[str]) -> str:
    return "\n".join(f"- {block.text}" if block.kind == "item" else block.text for block in markdown.blocks(lines))


def _as_text(value: object) -> Value:
    """JSON in the shape of front matter, whose scalars are all text."""
    if isinstance(value, dict):
        return {str(key): _as_text(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_as_text(member) for member in value]
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _step(step: Value) -> str:
    return text_of(step, "name", "action", "title", "task", "description") or sentence(step)


def _blocker(blocker: Value) -> str:
    text, workaround = _step(blocker), text_of(blocker, "workaround")
    if says_nothing(text):
        return ""
    return text if says_nothing(workaround) or workaround in text else f"{text} — workaround: {workaround}"


def _step_key(step: Value) -> tuple[str, str]:
    return text_of(step, "plan"), text_of(step, "id") or _step(step)


def _task(fields: Value, mentioned: Sequence[str], own: Folder, tree: Sequence[Folder]) -> str | None:
    """The plan that it names, or else the only one in its phase that has no summary yet."""
    folder = own if own.phase else _named_folder(fields, tree)
    if folder is None:
        return None
    stated = text_of(fields, "plan", "current_plan")
    if named := next((task for reference in (stated, *mentioned) if (task := folder.find(reference))), None):
        return named
    plans = folder.of_kind("plan")
    unfinished = [plan for plan in plans if plan not in folder.plan_of.values()]
    candidates = [plan for plan in plans if not plan.stem] or unfinished or plans
    return folder.task(candidates[0]) if len(candidates) == 1 and not stated.strip("0") else None


def _named_folder(fields: Value, tree: Sequence[Folder]) -> Folder | None:
    """Of namesakes, the one at the stated path, or else the newest."""
    path, phase = text_of(fields, "phase_dir").replace("\\", "/").rstrip("/"), text_of(fields, "phase")
    name = posixpath.basename(path) or phase
    at_path = [folder for folder in tree if path and f"/{path}".endswith(f"/{folder.path}")]
    by_name = [folder for folder in tree if name and posixpath.basename(folder.path) == name]
    if named := at_path or by_name:
        return named[-1]
    numbered = [folder for folder in tree if not path and folder.phase and folder.phase == phase_in(phase)]
    current = [folder for folder in numbered if "milestones/" not in folder.path] or numbered
    return current[0] if len(current) == 1 else None
