"""A report can have any path, so it does not replace every file that it finds there."""

import shutil
from pathlib import Path

import pytest

from tests.checkpoint_files import COMPLIANCE, kept, write
from tests.formats.checkpoint_samples import IN_PROGRESS

MINE = b"print(1)\n"
DEFAULT = "docs/figma-reports/check-final.md"
START, FINISH = "task start check --run r --profile compliance", "task finish check --force now"
IN_THE_WAY = "a file that batonlog did not write"


@pytest.fixture
def bundle(baton, monkeypatch, tmp_path):
    """Records the lines in another project, and gives its bundle."""

    def made_by(lines):
        with monkeypatch.context() as elsewhere:
            elsewhere.chdir(tmp_path)
            baton.script(f"{lines}\nexport --out bundle")
        return tmp_path / "bundle"

    return made_by


@pytest.mark.parametrize(("path", "setting"), [("app.py", "--set output_file=app.py"), (DEFAULT, "")])
def test_a_merged_report_leaves_our_file_alone_then_and_later(baton, bundle, path, setting):
    write(path, MINE)
    assert IN_THE_WAY in baton("import", bundle(f"{START} {setting}\n{FINISH}")).stderr
    baton("note hunter2-alpha --task check")
    assert IN_THE_WAY in baton.error("rebuild", exits=3)
    baton("redact --text-from - --reason leak", stdin="hunter2-alpha")
    assert (Path(path).read_bytes(), kept()) == (MINE, [])
    Path(path).unlink()
    baton("rebuild")
    assert Path(path).read_text().startswith("# Compliance report")


def test_finishing_does_not_replace_a_file_that_a_bundle_named(baton, bundle):
    write("app.py", MINE)
    baton("import", bundle(f"{START} --set output_file=app.py"))
    assert IN_THE_WAY in baton(FINISH).stderr
    assert Path("app.py").read_bytes() == MINE


@pytest.mark.parametrize(("path", "is_replaced"), [("app.py", False), (DEFAULT, True)])
def test_an_imported_checkpoint_can_name_only_an_earlier_report_for_replacing(baton, path, is_replaced):
    write(path, MINE)
    write(COMPLIANCE, IN_PROGRESS | {"output_file": path})
    baton.script("import\ntask finish --force now")
    assert (Path(path).read_bytes() != MINE) == is_replaced


@pytest.mark.parametrize(("path", "setting"), [("result.md", "--set output_file=result.md"), (DEFAULT, "")])
def test_finishing_replaces_an_earlier_report_and_keeps_a_copy(baton, path, setting):
    write(path, b"# The old agent's report\n")
    baton.script(f"{START} {setting}\n{FINISH}\nrebuild --check")
    assert kept() == [b"# The old agent's report\n"]


def test_a_report_of_ours_is_mended_after_any_edit_and_known_without_the_cache(baton):
    baton.script(f"{START}\n{FINISH}")
    sound = Path(DEFAULT).read_bytes()
    write(DEFAULT, b"junk")
    baton("rebuild")
    write(DEFAULT, sound.replace(b"\n", b"\r\n") + b"junk")
    shutil.rmtree(".batonlog/cache")
    baton("rebuild")
    assert (Path(DEFAULT).read_bytes(), len(kept())) == (sound, 2)


def test_a_file_that_was_left_alone_still_counts_as_code(baton, bundle, repository):
    write("app.py", MINE)
    baton("import", bundle(f"{START} --set output_file=app.py\n{FINISH}"))
    baton("task start edit --run mine")
    write("app.py", b"print(2)\n")
    baton("task finish edit --from-git")
    assert baton.json("log --type files.changed")[0]["data"]["modified"] == ["app.py"]
