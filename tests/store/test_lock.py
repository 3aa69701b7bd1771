import subprocess
import sys

import pytest

from batonlog.store.lock import free_lock, holder, take_lock

HOLD = "from batonlog.store.lock import take_lock\ntake_lock('lock', 0); print(flush=True); input()"


def take(timeout):
    free_lock(take_lock("lock", timeout))
    return True


@pytest.mark.parametrize("timeout", [0, 0.05])
def test_a_waiter_that_gave_up_does_not_keep_the_lock(timeout):
    held = take_lock("lock", 0)
    with pytest.raises(TimeoutError):
        take(timeout)
    free_lock(held)
    assert take(30)


def test_the_lock_is_free_once_its_holder_is_killed():
    with subprocess.Popen([sys.executable, "-c", HOLD], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with pytest.raises(TimeoutError):
            take(0)
        assert holder("lock") == (process.pid if sys.platform == "linux" else None)
        process.kill()
    assert take(30)
