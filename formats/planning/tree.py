"""From the texts of a whole tree to one reading a file. A file's task depends on its neighbours."""

import re
from collections.abc import Collection, Mapping, Sequence

from pydantic import ValidationError

from batonlog.domain.errors import BadInput
from batonlog.domain.events import Fact
from batonlog.domain.values import explain
from batonlog.formats.folder_names import FolderNames
from batonlog.formats.planning import (
    acceptance_tests,
    document,
    handoffs,
    layout,
    milestone_audits,
    plans,
    requirements,
    roadmaps,
    summaries,
    verifications,
)
from batonlog.formats.planning.layout import KINDS, OVERVIEWS, Folder, PlanningFile
from batonlog.formats.reading import Reading

_TOLERANT = ("summary", *OVERVIEWS)
"""The kinds that are read around a merge conflict."""


def read_tree(
    texts: Mapping[str, str], near: Collection[str] | None = None, names: FolderNames | None = None
) -> list[Reading | BadInput]:
    """One result for each path, in the order in which they should be recorded.

    That is by phase, and in a folder its plans, summaries, verifications (oldest first) and the rest.
    With `near`, only the folders that hold one of those paths are read.
    """
    tree = layout.folders(texts, names)
    chosen = [folder for folder in tree if near is None or any(path in near for path in folder.paths)]
    return [result for folder in chosen for result in _FolderReader(folder, tree, texts).read()]


def looks_like_summary(text: str) -> bool:
    """Whether a file of any name is a summary, by its front matter. `read_tree` reads such a file as one."""
    keys = set(re.findall(r"^([a-z_-]+):", text[:8000].replace("_", "-"), re.MULTILINE))
    return "phase" in keys and bool(keys & {"subsystem", "provides", "key-files", "key-decisions", "dependency-graph"})


class _FolderReader:
    def __init__(self, folder: Folder, tree: Sequence[Folder], texts: Mapping[str, str]) -> None:
        self._folder = folder
        self._tree = tree
        self._texts = texts
        self._steps: dict[PlanningFile | None, tuple[str, ...]] = {}

    def read(self) -> list[Reading | BadInput]:
        results: list[Reading | BadInput] = [
            Reading(path, "planning-copy", f"planning-copy:{path}", (), warnings=(f"is a copy of {original}",))
            for path, original in self._folder.copies.items()
        ]
        for kind in KINDS:
            readings = [self._reading(file) for file in self._folder.of_kind(kind)]
            results += sorted(readings, key=_stated_time) if kind in ("verification", "uat", "handoff") else readings
        return results

    def _reading(self, file: PlanningFile) -> Reading | BadInput:
        warnings: list[str] = []
        try:
            facts = self._facts(file, warnings)
        except BadInput as error:
            return error
        except ValidationError as error:
            return BadInput(f"states what cannot be recorded ({explain(error)})", place=f"{file.path}:1")
        return Reading(
            path=file.path,
            format=f"planning-{file.kind}",
            identity=f"overview:{file.path}" if file.kind in OVERVIEWS else f"planning:{self._folder.name}/{file.name}",
            facts=tuple(facts),
            task=facts[0].task if facts else None,
            warnings=tuple(warnings),
        )

    def _facts(self, file: PlanningFile, warnings: list[str]) -> list[Fact]:
        text, folder = self._texts[file.path], self._folder
        if file.name.endswith(".json"):
            return handoffs.read_json(text, file, folder, self._tree, warnings)
        parsed = document.parse(document.undisputed(text, warnings) if file.kind in _TOLERANT else text, file.path)
        match file.kind:
            case "plan":
                self._steps[file] = plans.steps(parsed)
                return plans.read(parsed, file, folder, self._tree, warnings)
            case "summary":
                facts = summaries.read(parsed, file, folder, self._steps.get(folder.plan_of.get(file), ()), warnings)
                first = self._reading(twin) if (twin := folder.twin_of(file)) else None
                return summaries.not_repeated(facts, first.facts) if isinstance(first, Reading) else facts
            case "verification":
                return verifications.read(parsed, file, folder, warnings)
            case "uat":
                return acceptance_tests.read(parsed, file, folder, warnings)
            case "roadmap":
                return roadmaps.read_roadmap(parsed)
            case "state":
                return roadmaps.read_state(parsed)
            case "requirements":
                return requirements.read_list(parsed)
            case "audit":
                return milestone_audits.read(parsed, file)
        return handoffs.read_markdown(parsed, folder, self._tree, warnings)


def _stated_time(result: Reading | BadInput) -> str:
    return (result.facts[-1].occurred_at or "") if isinstance(result, Reading) and result.facts else ""
