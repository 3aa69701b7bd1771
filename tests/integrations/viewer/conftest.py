import threading

import pytest

from batonlog.integrations.viewer.server import Viewer


@pytest.fixture
def viewer(workspace):
    with Viewer(workspace, 0) as server:
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02})
        thread.start()
        yield server
        server.shutdown()
        thread.join()
    assert not [message for message in workspace.said if "failed" in message]
