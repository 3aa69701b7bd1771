import json

from batonlog.projections.checkpoints.files import is_our_rendering
from tests.checkpoint_files import COMPLIANCE, derived, write
from tests.formats.checkpoint_samples import IN_PROGRESS


def test_every_version_that_we_wrote_is_known_and_no_edited_one(baton, journal):
    versions = set()
    for line in (
        "run start r",
        "task start check --profile compliance --gate lint",
        "batch a",
        "retract 4 --reason wrong",
        "gate record lint --status PASS",
        "task finish",
        "task start 002 --profile agent --phase 2",
        "task start 003 --profile agent --phase 2",
        "task finish 002 --modified a.py",
        "task finish 003 --modified a.py",
        "conflict resolve a.py --strategy merge",
        "phase close 2",
        "cleanup --older-than 0s",
    ):
        baton(line)
        versions.update((path, data.decode()) for path, data in derived().items())
    history = journal.store.history("r")
    assert len(versions) == 15
    for path, text in versions:
        assert is_our_rendering(history, path, text), text
        assert is_our_rendering(history, path, text.replace("\n", "\r\n"))
        assert not is_our_rendering(history, path, text.replace("a", "e", 1))


def test_an_earlier_imported_version_is_not_ours(baton, journal):
    versions = [IN_PROGRESS, IN_PROGRESS | {"remark": "second"}]
    for version in versions:
        write(COMPLIANCE, version)
        baton("import")
    history = journal.store.history("qa")
    assert [is_our_rendering(history, COMPLIANCE, json.dumps(version)) for version in versions] == [False, True]
