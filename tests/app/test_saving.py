import os
import subprocess
from pathlib import Path

import pytest

from batonlog.domain.errors import BadInput
from batonlog.project import saving as module
from batonlog.project.saving import move_over, saving
from tests.shell import PROGRAM

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs file modes and /dev")


def save(path, data):
    with saving(Path(path)) as stream:
        stream.write(data)


def test_a_write_that_fails_leaves_the_old_file_and_no_draft():
    def fail_halfway():
        with saving(Path("out")) as stream:
            stream.write(b"half")
            raise OSError(28, "No space left on device")

    save("out", b"old")
    with pytest.raises(BadInput, match="No space left"):
        fail_halfway()
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"out": b"old"}


@posix_only
def test_a_private_file_stays_private():
    Path("out").touch(0o600)
    save("out", b"new")
    assert (Path("out").read_bytes(), Path("out").stat().st_mode & 0o777) == (b"new", 0o600)


@posix_only
def test_stdout_that_is_redirected_to_a_file_is_added_to(baton):
    baton("note hello")
    Path("summary.md").write_text("Earlier step\n")
    with Path("summary.md").open("ab") as summary:
        subprocess.run([*PROGRAM, "report", "--format", "md", "--out", "/dev/stdout"], stdout=summary, check=True)
    assert Path("summary.md").read_text().startswith("Earlier step\n# ")


@pytest.mark.parametrize("name", ["log.db", "LOG.DB-wal", "write.lock"])
def test_the_files_of_the_store_are_refused(baton, name):
    baton("note hello")
    with pytest.raises(BadInput, match="the store itself"):
        save(f".batonlog/{name}", b"")


def test_a_move_that_windows_refuses_is_tried_again(monkeypatch):
    refusals, replace = [PermissionError] * 20, os.replace

    def refusing(draft, target):
        if refusals:
            raise refusals.pop()
        replace(draft, target)

    monkeypatch.setattr(module, "_LONGEST_RETRY_SECONDS", 60)
    monkeypatch.setattr(os, "replace", refusing)
    Path("draft").write_text("new")
    move_over(Path("draft"), Path("out"))
    assert (Path("out").read_text(), refusals) == ("new", [])


def test_a_draft_that_a_killed_writer_left_goes_and_a_live_one_stays(tmp_path):
    with saving(tmp_path / "out") as first:
        (live,) = tmp_path.glob(".*.tmp")
        live.with_stem(f"{live.stem}0").write_text("half")
        with saving(tmp_path / "out") as second:
            second.write(b"second")
        assert list(tmp_path.glob(".*.tmp")) == [live]
        first.write(b"first")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]
