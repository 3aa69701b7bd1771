import pytest

from batonlog.app.importing.ledger import unrecorded
from batonlog.domain.evolve import fold
from batonlog.formats.folder_names import FolderNames
from batonlog.formats.task_lists import locate, read_lists

PATH = ".kiro/specs/gift-cards/tasks.md"


def task(text):
    [reading] = read_lists({PATH: text}, [PATH], FolderNames())
    return fold("", [unrecorded(fact, PATH) for fact in reading.facts]).tasks[reading.task]


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("specs/001-cart/tasks.md", "specs/001-cart"),
        ("app/.kiro/specs/cart/tasks.md", "kiro/cart"),
        ("openspec/changes/archive/2026-01-31-cart/tasks.md", "openspec/cart"),
        (".kiro/settings/templates/specs/tasks.md", None),
        ("myspecs/cart/tasks.md", None),
        ("specs/001-cart/checklists/ux.md", None),
    ],
)
def test_a_path_says_whether_it_is_a_list(path, name):
    assert getattr(locate(path), "name", None) == name


@pytest.mark.parametrize(
    ("text", "status", "done", "total"),
    [
        ("* [X] One\n1. [x] Two\n+ [ ] Three", "in_progress", 2, 3),
        ("- [-] One\n- [ ] Two", "in_progress", 0, 2),
        ("- [ ] Same\n- [x] Same", "in_progress", 1, 2),
        ("- [x] One\n- [P] Runs in parallel\n- [x](link.md)", "completed", 1, 1),
        ("- [x] One\n```\n- [ ] An example\n```\n<!--\n- [ ] A comment\n-->", "completed", 1, 1),
        ("```markdown\n# Tasks\n- [x] One\n- [ ] Two\n```", "in_progress", 1, 2),
        ("- [x] 1 One\n- [ ]* 2 Two\n  - [ ] Under it\n- [ ]\\* 3 Three", "completed", 1, 4),
        ("- [x] T001 One\n- [ ] T002 (Optional) Two\n## Tests (OPTIONAL)\n- [ ] T003 Three", "completed", 1, 3),
        ("## Tests (optional)\n- [ ] One\n## Work\n- [x] Two\n- [ ] Add an optional flag", "in_progress", 1, 3),
        ("- [ ] 1. Parent\n- [x] 1.1 Part\n- [x] 1.2 Part two", "completed", 2, 3),
        ("- [ ] 1. Parent\n- [x] 1.1 Part\n- [ ] 1.2 Part two", "in_progress", 1, 3),
        ("- [ ]* 1. Only optional", "pending", 0, 1),
    ],
)
def test_the_boxes_give_the_status(text, status, done, total):
    read = task(text)
    assert (read.status, len(read.done), read.total) == (status, done, total)


@pytest.mark.parametrize(
    ("heading", "title"), [("# Tasks: Store credit", "Store credit"), ("# Implementation Plan", "Gift cards")]
)
def test_a_list_without_a_title_of_its_own_is_named_after_its_folder(heading, title):
    assert task(f"{heading}\n- [ ] One").title == title
