import subprocess
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from batonlog.app.questions import querying
from batonlog.projections.analytics import sandbox
from tests.shell import PROGRAM


def test_nobody_waits_for_a_query_that_is_under_way(baton, journal, monkeypatch):
    under_way, may_end, fetch = Event(), Event(), sandbox._fetch

    def slowly(*arguments):
        under_way.set()
        may_end.wait()
        return fetch(*arguments)

    def meanwhile(*words):
        return subprocess.run([*PROGRAM, *words], check=True, capture_output=True, text=True, timeout=60).stdout

    baton("note first")
    monkeypatch.setattr(sandbox, "_fetch", slowly)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(querying.sql, journal, "select text from notes", timeout=600)
        try:
            assert under_way.wait(60)
            meanwhile("note", "second")
            assert meanwhile("sql", "select count(*) as n from notes").split() == ["n", "2"]
        finally:
            may_end.set()
    assert answer.result().rows == [("first",)]
