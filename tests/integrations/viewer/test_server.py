import html
import json
import re
import signal
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.projections.report.runs import many_tasks
from tests.shell import PROGRAM


def ask(port, path="/", method="GET", **headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_it_works_before_the_store_exists_and_creates_none(viewer, baton):
    assert viewer.server_address[0] == "127.0.0.1"
    assert "Nothing is recorded yet" in ask(viewer.port)[1]
    assert ask(viewer.port, "/head") == (200, '{"position": 0}')
    assert ask(viewer.port, "/run")[0] == 404
    assert ask(viewer.port, "/search?q=x")[0] == 200
    assert list(Path().iterdir()) == []
    baton("run start 'a/b & c'")
    assert '<a href="/run?id=a%2Fb+%26+c">a/b &amp; c</a>' in ask(viewer.port)[1]
    assert ask(viewer.port, "/run?id=a%2Fb+%26+c")[0] == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:9", 200), ("127.0.0.1", 200), ("example.com", 403), ("localhost.example.com", 403), ("", 403)],
)
def test_only_a_loopback_name_is_served(viewer, host, status):
    assert ask(viewer.port, Host=host)[0] == status


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE", "HEAD"])
def test_only_get_is_served(viewer, method):
    assert ask(viewer.port, method=method)[0] == 405


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/log.db", "there is no such page"),
        ("/run?id=<b>", "there is no run &lt;b&gt;"),
        ("/run?id=r&step=9", "there is no step 9"),
        ("/run?id=r&step=x", "there is no step x"),
        ("/run?id=r&task=x", "run r has no task x"),
        ("/run?event=9", "there is no position 9"),
        ("/?from=x", "there is no run x"),
        ("/period?since=soon", "is not a time"),
        ("/diff", "there is no previous run"),
    ],
)
def test_a_wrong_address_says_what_is_wrong(viewer, baton, path, message):
    baton("run start r")
    status, page = ask(viewer.port, path)
    assert status == 404
    assert message in page


def test_a_task_that_came_stands_for_its_gates_in_a_diff(viewer, baton):
    baton.script("run start a\nrun finish\nrun start b\ngate record lint --status PASS")
    for shown in (ask(viewer.port, "/diff")[1], baton("diff a b").stdout):
        assert ("task main" in shown, "gate lint" in shown) == (True, False)


def test_a_taken_port_is_a_clear_error(viewer, baton):
    assert f"port {viewer.port} is in use; choose another" in baton.error(f"serve --port {viewer.port}")


def test_the_command_prints_its_address_and_stops_cleanly():
    def heed_interrupts():  # A shell's background jobs inherit that they are ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)

    command = [*PROGRAM, "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=heed_interrupts) as server:
        try:
            address = json.loads(server.stdout.readline())
            assert address["url"] == f"http://127.0.0.1:{address['port']}/"
            assert ask(address["port"])[0] == 200
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def test_the_list_of_runs_is_paged_and_filtered_over_all_its_pages(viewer, baton):
    lines = []
    for number in range(1, 121):
        result = {
            "gate": "tests",
            "status": "FAIL" if number == 3 else "PASS",
            "counts": {"failed": int(number == 119)},
        }
        events = [("run.started", {}), ("gate.evaluated", result), ("run.finished", {"status": "finished"})]
        lines += [json.dumps({"type": kind, "run": f"n-{number}", "data": data}) for kind, data in events]
    baton("record -", stdin="\n".join(lines))

    def listed(path):
        page = ask(viewer.port, path)[1]
        older = re.search(r'href="([^"]*)" data-key="Older"', page)
        return [*re.findall(r'href="/run\?id=n-(\d+)"', page), *(listed(html.unescape(older[1])) if older else ())]

    first = ask(viewer.port)[1]
    assert "1 to 50 of 120." in first
    assert re.findall(r'data-key="n-(\d+)">(?:(?!</tr>).)*in doubt', first, re.DOTALL) == ["119"]
    assert listed("/") == [str(number) for number in range(120, 0, -1)]
    assert (listed("/?only=in+doubt"), len(listed("/?only=PASS"))) == (["119"], 118)
    assert (listed("/?only=FAIL"), listed("/?find=n-11")) == (["3"], ["11"])


def test_a_search_that_is_cut_says_so_and_its_results_lead_to_their_tasks(viewer, baton):
    many_tasks(baton, 30)
    page = ask(viewer.port, "/search?q=module")[1]
    assert "there are more" in page
    more = ask(viewer.port, html.unescape(re.search(r'href="([^"]*)" data-key="More results"', page)[1]))[1]
    assert len(set(re.findall(r'href="/run\?id=r&amp;task=t\d+"', more))) == 30
