import threading

import pytest

from batonlog.api.full_log import FullLog
from batonlog.integrations.viewer.server import Viewer


@pytest.fixture
def viewer(journal):
    with Viewer(FullLog(journal.project, say=journal.say), 0, journal.say) as server:
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02})
        thread.start()
        yield server
        server.shutdown()
        thread.join()
    assert not [message for message in journal.said if "failed" in message]
