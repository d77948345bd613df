import pytest


@pytest.fixture(autouse=True)
def short_condenser_replies(monkeypatch):
    """So small a model rambles to its limit, and the server answers nobody else meanwhile."""
    monkeypatch.setattr("conversation_memory.formats.condenser.SHORT_REPLY", 24)
