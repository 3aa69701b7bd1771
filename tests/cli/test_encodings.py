from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        ("import", ".planning/phases/01-menu/01-01-SUMMARY.md", "---\nphase: 1\nplan: 1\n---\n# Café menu\n"),
        ("gate record tests --from", "results.xml", '<testsuite><testcase name="café"/></testsuite>'),
        ("record", "events.jsonl", '{"type": "gate.evaluated", "data": {"gate": "café", "status": "PASS"}}\n'),
    ],
    ids=["import", "report", "input"],
)
def test_a_file_that_is_not_unicode_is_read_with_a_warning(baton, command, name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="cp1252")
    assert f"Warning: {name}: is not valid Unicode, so it was read as Windows-1252" in baton(command, name).stderr
