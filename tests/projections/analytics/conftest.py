import pytest

from batonlog.app.questions import querying


@pytest.fixture
def rows(journal):
    return lambda query: querying.sql(journal, query).rows


@pytest.fixture
def folder(journal):
    return journal.project.cache / "analytics"
