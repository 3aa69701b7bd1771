import pytest

from batonlog.domain.errors import BadInput
from batonlog.formats.planning import document
from batonlog.formats.planning.field_shapes import sentences
from batonlog.formats.text import decode
from tests.formats.planning.trees import FOLDER, read, summary

FIELDS = "phase: 03-search\nduration: 4min\nkey-decisions:\n  - Index on write\n"
BODY = "\n# Phase 3 Plan 1: Word Index Summary\n\n**An index of words**\n\n## Notes\n\nNothing more.\n"
CLEAN = f"---\n{FIELDS}---\n{BODY}"


def fields(text):
    return document.parse(f"---\n{text}\n---\n", "file").fields


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        f"{CLEAN}\n---\nstatus: failed\nduration: 9h\n---\n".encode(),
        f"<!-- generated\nfile -->\n\n{CLEAN}".encode(),
        f"---\n{FIELDS}{BODY}".encode(),
        f"```yaml\n---\n{FIELDS}---\n```\n{BODY}".encode(),
        BODY.replace("## Notes", f"---\n{FIELDS}---\n## Notes").encode(),
        BODY.replace("## Notes", f"## Metadata\n```yaml\n{FIELDS}```\n## Notes").encode(),
    ],
    ids=["mark", "utf-16", "crlf", "second block", "comment", "unclosed", "fenced", "below title", "under heading"],
)
def test_however_it_was_saved_a_summary_gives_the_same_facts(saved):
    assert summary(decode(saved, place="file").text).facts == summary(CLEAN).facts


@pytest.mark.parametrize(
    "text",
    [
        "@scope/name replaces the loader",
        "`walk()` is lazy",
        "% of hits is rounded",
        "> 5 retries give up",
        "*.log is ignored",
        '"fast" mode is the default',
        '"fast" beats "exact"',
        "Two tiers: memory, then disk",
        "name: must be unique",
        "Closes #314 for good",
        "Lines with # are comments",
        "[Rule 1] keep it [short]",
    ],
)
def test_a_sentence_that_yaml_would_cut_or_refuse_stays_whole(text):
    assert sentences(fields(f"decisions:\n  - {text}\n  - Another\nwave: 1")["decisions"]) == (text, "Another")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('"Cache: one for each run"', "Cache: one for each run"),
        ('"Say \\"no\\" early"', 'Say "no" early'),
        ('"Say "no" early"', 'Say "no" early'),
        ("Wrapped over\n    two lines", "Wrapped over two lines"),
        ("Wrapped without\n  an indent", "Wrapped without an indent"),
        ("Cache: wrapped after\n    a colon", "Cache: wrapped after a colon"),
        (">\n    Folded\n    text", "Folded text"),
        ("src/a.py # a remark", "src/a.py"),
        ("id: D1\n    choice: Use a trie\n    why: It is small", "Use a trie — why: It is small"),
        ("{decision: Use a trie, rationale: small}", "Use a trie — rationale: small"),
    ],
)
def test_a_member_is_read_as_it_was_meant(written, meant):
    assert sentences(fields(f"decisions:\n  - {written}")["decisions"]) == (meant,)


def test_scalars_keep_their_spelling():
    assert fields("a: 06\nb: 3.10\nc: no\nd: [01, '02']") == {"a": "06", "b": "3.10", "c": "no", "d": ["01", "02"]}


def test_an_alias_is_followed():
    assert fields("a: &files [x.py]\nb: *files")["b"] == ["x.py"]


def alias_bomb():
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]
    return "\n".join(["a0: &a0 [x, y]", *levels])


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (alias_bomb(), 7, "expands past the limit"),
        ("a: " + "[" * 5000 + "]" * 5000, 2, "64 levels"),
        ("a:\n" + "- " * 5000 + "x", 3, "64 levels"),
        ("\n".join(" " * depth + "a:" for depth in range(200)), 67, "64 levels"),
        ("a: 1\n<<<<<<< HEAD\nstatus: done\n=======\nstatus: failed\n>>>>>>> other", 3, "merge conflict"),
    ],
    ids=["aliases", "brackets", "dashes", "indents", "merge markers"],
)
def test_an_unreadable_file_is_named_by_line_and_the_rest_are_read(text, line, cause):
    bad, good = read({"03-01-SUMMARY.md": f"---\n{text}\n---\n", "03-02-SUMMARY.md": CLEAN})
    assert isinstance(bad, BadInput)
    assert (bad.place, good.task) == (f"{FOLDER}/03-01-SUMMARY.md:{line}", "03-search/03-02")
    assert cause in bad.cause


def test_merge_markers_in_a_code_sample_are_no_conflict():
    assert summary(f"{CLEAN}\n```\n<<<<<<< HEAD\n```\n").facts == summary(CLEAN).facts
