import pytest


@pytest.fixture
def audit(baton):
    """`audit("flaky")`: the severity and the message of each finding."""
    return lambda words="": [(found["severity"], found["message"]) for found in baton.json(f"audit {words}")]
