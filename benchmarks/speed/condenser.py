"""Whether a request ever waits for the condenser or for I/O, and the tokens that condensing takes."""

import asyncio
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache

from .systems import Ours, Summariser, System
from .table import Table
from .workload import MODEL, Message, Workload, size, tokens

TURNS = 200

_PATIENCE = 2.0  # seconds; a request that has not returned by then is taken to be waiting for us
_BLOCKING = ("open", "socket.", "sqlite3.", "subprocess.", "os.listdir", "os.scandir", "time.sleep")
_watched = threading.local()


class OursAsync(Ours):
    name = "conversation-memory, async"

    def open(self) -> None:
        super().open()
        self.loop = asyncio.Runner()
        self.loop.get_loop()

    def request(self) -> list[Message]:
        return self.loop.run(self.memory.aprepare(self.messages, model=MODEL)).messages

    def settle(self) -> None:
        async def running() -> None:
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

        self.loop.run(running())

    def close(self) -> None:
        self.loop.close()


class Gate:
    """A summariser that answers only once the request has returned, and so learns whether it was awaited."""

    def __init__(self, working: Summariser) -> None:
        self._working, self._caller = working, threading.current_thread()
        self.returned = threading.Event()
        self.calls = self.awaited = self.read = self.written = 0

    def __call__(self, prompt: list[Message]) -> str:
        if threading.current_thread() is self._caller or not self.returned.wait(_PATIENCE):
            self.awaited += 1
        reply = self._working(prompt)
        self.calls += 1
        self.read += size(prompt)
        self.written += tokens(reply)
        return reply


def condenser(workload: Workload, peers: list[type[System]]) -> Iterator[Table]:
    table = Table(
        f"Condenser or summariser over the first {TURNS} turns",
        ["Library", "Calls", "Tokens read", "Tokens written", "Calls waited for", "Blocking I/O"],
    )
    messages = workload.conversation(TURNS, "condenser")
    for kind in (Ours, OursAsync, *(peer for peer in peers if peer.summarises)):
        watch(kind, workload, workload.conversation(60, "imports"))  # lazy imports open files, once
        gate, blocking = watch(kind, workload, messages)
        events = blocking if issubclass(kind, Ours) else "not measured"
        table.add(kind.name, gate.calls, f"{gate.read:,}", f"{gate.written:,}", gate.awaited, events)
    yield table


def watch(kind: type[System], workload: Workload, messages: list[Message]) -> tuple[Gate, int]:
    gate, events = Gate(kind.working_summariser(workload)), []
    with closing(kind(gate, exact=True)) as system:
        for asked in range(0, len(messages), 2):
            gate.returned.clear()
            with blocking_calls(events):
                system.add(messages[max(0, asked - 1) : asked + 1])
                system.request()
            gate.returned.set()
            system.settle()
    return gate, len(events)


@contextmanager
def blocking_calls(events: list[str]) -> Iterator[None]:
    """Collects this thread's file, socket, database and process events from Python's audit hook."""
    _install_hook()
    _watched.events = events
    try:
        yield
    finally:
        _watched.events = None


@cache
def _install_hook() -> None:
    blocking, watched = _BLOCKING, _watched  # the hook outlives this module's names

    def hook(event: str, arguments: object) -> None:
        if event.startswith(blocking) and (events := getattr(watched, "events", None)) is not None:
            events.append(event)

    sys.addaudithook(hook)
