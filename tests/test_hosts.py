import pytest

from conversation_memory.hosts import is_loopback, is_own_host


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "127.8.0.1", "::1", "::ffff:127.0.0.1", "LocalHost.", "a.localhost"]
)
def test_loopback(host):
    assert is_loopback(host)


@pytest.mark.parametrize("host", ["", "0.0.0.0", "::", "192.0.2.1", "localhost.example", "127.0.0.1.example"])
def test_not_loopback(host):
    assert not is_loopback(host)


@pytest.mark.parametrize(
    ("header", "own"),
    [
        ("localhost:8787", True),
        ("[::1]:8787", True),
        ("Chat.Example:443", True),
        ("other.example", False),
        ("other.example@localhost", False),
        ("localhost/other.example", False),
        ("[::1", False),
        ("", False),
    ],
)
def test_a_host_header(header, own):
    assert is_own_host(header, ["chat.example", ""]) is own
