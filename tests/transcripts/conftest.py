import pytest

from conversation_memory import read_transcript


@pytest.fixture
def saved(tmp_path):
    def save(content, name="t.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def turns(saved):
    """Who said what, as (name or role, words) pairs."""

    def read(content, name="t.txt", **options):
        messages = read_transcript(saved(content, name), **options).messages
        return [(message.get("name", message["role"]), message["content"]) for message in messages]

    return read
