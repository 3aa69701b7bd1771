"""Putting a process of batonlog in a bad place."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from batonlog.journal.journal import open_store
from batonlog.project.project import Project
from tests.shell import PROGRAM


def unprivileged(*arguments, exits=0, program=PROGRAM):
    """Runs batonlog bound by file modes, which root is only without two of its capabilities."""
    done = subprocess.run([*without_privilege(), *program, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == exits, done.stdout + done.stderr
    return done


def without_privilege():
    if os.geteuid():
        return []
    prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    if not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("root ignores file modes, and cannot give that up here")
    return prefix


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in (Path(folder), *Path(folder).rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


@contextmanager
def mounted(folder, megabytes):
    """A disk that is soon full."""
    folder.mkdir(exist_ok=True)
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "tmpfs", folder]
    if os.geteuid() or not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("cannot mount a small disk")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def lock_held():
    """By another connection to the working folder's store."""
    store = open_store(Project.find(), create=False, say=print)
    try:
        with store.locked():
            yield
    finally:
        store.close()
