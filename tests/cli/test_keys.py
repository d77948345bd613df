import pytest

from conversation_memory import ProviderError
from conversation_memory.cli.options import key_for, required_client
from tests.support.conversations import user


@pytest.fixture(autouse=True)
def openai_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-openai")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setattr("conversation_memory.cli.options.CLIENTS", [])


@pytest.mark.parametrize(
    ("url", "paired", "sent"),
    [
        ("https://api.openai.com/v1", "", True),
        ("https://eu.api.openai.com:443/v1", "", True),
        ("http://api.openai.com/v1", "", False),
        ("https://api.openai.com.example/v1", "", False),
        ("https://gateway.example/v1", "", False),
        ("https://gateway.example/v1", "https://gateway.example/v1/", True),
        ("https://gateway.example:8443/v1", "https://gateway.example/v1", False),
        ("https://api.openai.com/v1", "https://gateway.example/v1", False),
    ],
)
def test_openais_key_is_chosen_only_for_its_own_host(monkeypatch, url, paired, sent):
    monkeypatch.setenv("OPENAI_BASE_URL", paired)
    assert key_for(url) == ("sk-openai" if sent else None)


def test_another_server_gets_only_our_own_variable_and_its_refusal_names_it(server, monkeypatch):
    server.script = [(401, {}, {})]
    with required_client(server.url, "m") as client, pytest.raises(ProviderError, match="MEMORY_API_KEY"):
        client([user("Hello")])
    monkeypatch.setenv("CONVERSATION_MEMORY_API_KEY", "sk-local")
    with required_client(server.url, "m") as client:
        client([user("Hello")])
    assert [headers["Authorization"] for headers in server.headers] == [None, "Bearer sk-local"]
