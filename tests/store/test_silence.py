"""A server that stops answering, without closing its connections."""

import socket
import threading
from contextlib import ExitStack, suppress

import pytest
from sqlalchemy import make_url

from conversation_memory import Memory, StoreError
from conversation_memory.store import database
from tests.support.conversations import planted_interview, text_of, user


class Relay:
    """Passes bytes to the test server, until it has seen `last_words`. Then it swallows them."""

    def __init__(self, url, exits):
        self.last_words, self.silent, self.connections = None, False, 0
        self._server, self._exits = make_url(url), exits
        self._listener = exits.enter_context(socket.create_server(("127.0.0.1", 0)))
        relayed = self._server.set(port=self._listener.getsockname()[1])
        self.url = relayed.update_query_dict({"timeout": "0.2", "connect_timeout": "2"}).render_as_string(
            False
        )
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while near := self._exits.enter_context(self._listener.accept()[0]):
                self.connections += 1
                far = self._exits.enter_context(
                    socket.create_connection((self._server.host, self._server.port))
                )
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                self.silent |= self.last_words is not None and self.last_words in data
                if not self.silent:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def relay(postgres_url, monkeypatch):
    monkeypatch.setattr(database, "_ANSWER_WAIT", 0.5)
    monkeypatch.setattr("conversation_memory.store.postgres.PING_WAIT", 0.5)
    with ExitStack() as exits:
        yield Relay(postgres_url, exits)


@pytest.mark.timeout(30)
def test_prepare_goes_on_without_the_store_and_does_not_keep_asking(relay):
    memory = Memory(budget=1500, store=relay.url)
    memory.conversations()
    relay.silent = True
    assert "$49" in text_of(memory.prepare(planted_interview(200)).messages)
    tried = relay.connections
    memory.prepare(planted_interview(200, seed=1))
    assert relay.connections == tried > 1


@pytest.mark.timeout(30)
def test_a_write_that_gets_no_answer_raises_and_the_next_one_works(relay):
    conversation = Memory(budget=1500, store=relay.url).conversation("a")
    conversation.append(user("One."))
    relay.last_words = b"INSERT"
    with pytest.raises(StoreError, match="stopped answering"):
        conversation.append(user("Two."))
    relay.last_words, relay.silent = None, False
    conversation.append(user("Three."))
    assert text_of(conversation.prepare().messages) == "One.\nThree."
