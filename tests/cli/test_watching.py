import json
import subprocess

from tests.shell import PROGRAM


def test_watch_shows_each_change_and_ends_with_the_run(baton):
    baton.script("run start r\ntask start t --item a")
    with subprocess.Popen([*PROGRAM, "status", "--watch", "--json"], stdout=subprocess.PIPE) as watcher:
        assert json.loads(watcher.stdout.readline())["tasks"][0]["done"] == 0
        baton("batch a")
        assert json.loads(watcher.stdout.readline())["tasks"][0]["done"] == 1
        baton("run finish")
        assert json.loads(watcher.stdout.readline())["status"] == "finished"
    assert watcher.returncode == 0


def test_follow_prints_new_events_as_they_come(baton):
    baton("note one")
    with subprocess.Popen(
        [*PROGRAM, "log", "--follow", "--json", "--type", "note"], stdout=subprocess.PIPE
    ) as follower:
        try:
            assert json.loads(follower.stdout.readline())["data"]["text"] == "one"
            baton("note two")
            assert json.loads(follower.stdout.readline())["data"]["text"] == "two"
        finally:
            follower.kill()
