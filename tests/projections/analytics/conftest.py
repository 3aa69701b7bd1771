import pytest

from batonlog.app.questions import querying


@pytest.fixture
def rows(workspace):
    return lambda query: querying.sql(workspace, query).rows


@pytest.fixture
def folder(workspace):
    return workspace.project.cache / "analytics"
