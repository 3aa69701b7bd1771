"""`HANDOFF.json` and `.continue-here.md`: where work paused. They declare no task and change no status."""

import posixpath
import re
from collections.abc import Sequence

from batonlog.domain.errors import BadInput
from batonlog.domain.events import Event, Fact, HandoffRecorded, NoteRecorded
from batonlog.formats import lenient_json
from batonlog.formats.planning import markdown_parts, moments, notes, vocabulary
from batonlog.formats.planning.document import PlanningDocument
from batonlog.formats.planning.field_shapes import distinct, field, members, says_nothing, sentence, sentences, text_of
from batonlog.formats.planning.front_matter import Value
from batonlog.formats.planning.layout import Folder, PlanningFile, phase_in

_CHECKBOX = re.compile(r"^\[[ xX]\] ")
_TICKED = re.compile(r"(?i)^\[x\]|(?:[✅✓]|[-—:] done)\W{0,4}$")
_OPEN = re.compile(
    r"(?i)^\[ \]|(?: [-—] |\(|, )(?:partial|awaiting|pending|blocked|todo)\b|"
    r"(?: [-—] |\(|[,:] )(?:not.started|in.progress)\b"
)
_CONSTRAINT = re.compile(r"[-* ]{0,8}(?:\[[ xX]\] )?\**CONSTRAINT\**:\** (.+)")
_STATE = "current (?:state|status|position)|where "


def read_json(text: str, file: PlanningFile, folder: Folder, tree: Sequence[Folder], warnings: list[str]) -> list[Fact]:
    parsed = lenient_json.parse(text, place=file.path)
    if not isinstance(parsed.value, dict):
        raise BadInput("is not a JSON object", place=f"{file.path}:1", hint="pause the work again to rewrite it")
    warnings += parsed.repairs
    fields = _as_text(parsed.value)
    steps = members(field(fields, "remaining_tasks", "remaining"))
    task = _task(fields, [text_of(step, "plan") for step in steps], folder, tree)
    when = moments.moment(text_of(fields, "timestamp", "last_updated"))
    return _facts(_json_handoff(fields), sentences(field(fields, "decisions")), task, when, warnings)


def read_markdown(
    document: PlanningDocument, folder: Folder, tree: Sequence[Folder], warnings: list[str]
) -> list[Fact]:
    def part(tag: str, title: str) -> Sequence[str]:
        return document.tagged(tag) or document.section(title)

    is_titled_state = re.match(_STATE, document.heading, re.IGNORECASE)
    state = _paragraphs(part("current_state", _STATE) or (document.below_title if is_titled_state else ()))
    said = "\n".join(filter(None, (state, _paragraphs(part("context", "context")))))
    constraints = [markdown_parts.plain(found[1]) for line in document.lines if (found := _CONSTRAINT.match(line))]
    worked = notes.entries(part("completed_work", "completed|done|what (?:was|is|has been) (?:done|completed)"))
    remaining = notes.entries(part("remaining_work", "remaining|what(?: is|'s)? (?:left|remain)|to.?do|open"))
    ticked = [step for step in remaining if step.lower().startswith("[x]")]
    left = [step for step in remaining if not step.lower().startswith("[x]")]
    open_steps = _without_boxes(left or [step for step in worked if _is_open(step)])
    # The command to resume with tends to stand in a code block.
    resumption = document.with_code(_as_command).section(r"(?:\w+ )?next\b|resume|how to resume")
    handoff = HandoffRecorded(
        paused=True,
        notes=_notes([said], constraints) if said else _paragraphs(document.lines) or None,
        current_step=next(iter(open_steps), None),
        done_steps=_without_boxes([*(step for step in worked if not _is_open(step)), *ticked]),
        open_steps=open_steps,
        next_steps=_next_steps(document.tagged("next_action") or resumption),
        blockers=notes.blockers(part("blockers", "blockers")),
    )
    dates = [text_of(document.fields, "last_updated", "timestamp", "paused_at", "paused", "date")]
    dates += markdown_parts.labelled(document.opening, "created|date|paused(?: at)?|(?:last )?updated")
    decisions = notes.entries(part("decisions_made", notes.DECISIONS))
    task = _task(document.fields, re.findall(r"(?i)\bplan (\d[\d.]*-\d+|\d+)\b", state)[:1], folder, tree)
    return _facts(handoff, decisions, task, moments.most_exact(dates), warnings)


def _json_handoff(fields: Value) -> HandoffRecorded:
    """A step's own status counts for more than the list that it stands in."""
    worked = members(field(fields, "completed_tasks", "completed"))
    later = members(field(fields, "remaining_tasks", "remaining"))
    begun = [step for step in worked if text_of(step, "status") and not _is_done(step)]
    remaining = [step for step in later if not _is_done(step)]
    listed = {_step_key(step) for step in remaining}
    open_steps = distinct(map(_step, [*(step for step in begun if _step_key(step) not in listed), *remaining]))
    actions = members(field(fields, "human_actions_pending"))
    blocking = [action for action in actions if text_of(action, "blocking") == "true"]
    uncommitted = ", ".join(sentences(field(fields, "uncommitted_files")))
    said = [
        sentence(field(fields, "context_notes", "notes", "current_state", "summary")),
        *(f"{_step(step)}: {text}" for step in begun if (text := text_of(step, "progress"))),
        uncommitted and f"Uncommitted: {uncommitted}",
    ]
    ahead = sentences(field(fields, "next_action", "next_actions", "next_steps", "resume_instructions"))
    jobs = map(_job, members(field(fields, "async_jobs")))
    return HandoffRecorded(
        paused=True,
        notes=_notes(said, [_step(each) for each in members(field(fields, "blocking_constraints"))]),
        current_step=next(map(_step, begun), None) or next(iter(open_steps), None),
        done_steps=distinct(map(_step, [*(step for step in worked if step not in begun), *filter(_is_done, later)])),
        open_steps=open_steps,
        next_steps=distinct((*ahead, *(_step(action) for action in actions if action not in blocking))),
        blockers=distinct((*jobs, *map(_blocker, members(field(fields, "blockers"))), *map(_step, blocking))),
    )


def _facts(
    handoff: HandoffRecorded, decisions: Sequence[str], task: str | None, when: str | None, warnings: list[str]
) -> list[Fact]:
    """Hooks leave handoffs with every field empty. As a pause, one would hide the next plan from `resume`."""
    if not (task or decisions) and handoff == HandoffRecorded(paused=True):
        warnings.append("names no work to resume")
        return []
    events: list[Event] = [*(NoteRecorded(kind="decision", text=text) for text in decisions), handoff]
    return [Fact(event, task, when) for event in events]


def _notes(said: Sequence[str], constraints: Sequence[str]) -> str | None:
    return "\n".join(filter(None, (*said, *(f"Constraint: {text}" for text in constraints if text)))) or None


def _is_done(step: Value) -> bool:
    return vocabulary.status_named_in(text_of(step, "status")) == "completed"


def _is_open(step: str) -> bool:
    return bool(_OPEN.search(step)) and not _TICKED.search(step)


def _without_boxes(steps: Sequence[str]) -> tuple[str, ...]:
    return distinct(_CHECKBOX.sub("", step) for step in steps)


def _as_command(code: str) -> str:
    return f"`{code.strip()}`" if re.match(r"\s*[\w/$.]", code) else ""


def _next_steps(lines: Sequence[str]) -> tuple[str, ...]:
    """One for each item or paragraph. Words that end in a colon stay with what follows."""
    steps: list[str] = []
    for block in markdown_parts.blocks([line for line in lines if not line.lstrip().startswith("```")]):
        if steps and steps[-1].endswith(":"):
            steps[-1] += f" {block.text}"
        else:
            steps.append(block.text)
    return distinct(steps)


def _paragraphs(lines: Sequence[str]) -> str:
    return "\n".join(
        f"- {block.text}" if block.kind == "item" else block.text for block in markdown_parts.blocks(lines)
    )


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


def _job(job: Value) -> str:
    """Work that was sent to a cluster or a service goes on during the pause, and must not be sent twice."""
    name, backend = text_of(job, "job_id", "id", "name") or sentence(job), text_of(job, "backend")
    check = text_of(job, "verification_command", "manifest")
    state = f"External job {name}{f' on {backend}' if backend else ''} was {text_of(job, 'status') or 'running'}"
    return f"{state} at the pause. Check it before you start it again{f': `{check}`' if check else '.'}"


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
    """The phase folder that the handoff names. Of several with that name, the one at its path, or else the newest."""
    path, phase = text_of(fields, "phase_dir").replace("\\", "/").rstrip("/"), text_of(fields, "phase")
    name = posixpath.basename(path) or phase
    at_path = [folder for folder in tree if path and f"/{path}".endswith(f"/{folder.path}")]
    by_name = [folder for folder in tree if name and posixpath.basename(folder.path) == name]
    if named := at_path or by_name:
        return named[-1]
    numbered = [folder for folder in tree if not path and folder.phase and folder.phase == phase_in(phase)]
    current = [folder for folder in numbered if "milestones/" not in folder.path] or numbered
    return current[0] if len(current) == 1 else None
