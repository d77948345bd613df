"""Many conversations stream at once. Every prompt and every reply is searched for another's text."""

import asyncio
import json
import re
from dataclasses import dataclass

from conversation_memory.core.rendering import MEMORY_FRAME
from tests.support.conversations import assistant, filler, user

from .upstream import MockUpstream, answer_at_once, is_condensing
from .wire import connect

_MARK = re.compile(rb"Site(\d+)")
_CONVERSATION = re.compile(rb"x-conversation: (\d+)", re.IGNORECASE)
_SHARED_TURNS = 8  # every conversation opens alike, so that they look alike to the caches
_PATIENCE = 120.0
_BETWEEN_EVENTS = 0.05


@dataclass
class Load:
    completed: int = 0
    errors: int = 0
    crossings: int = 0
    with_memory: int = 0  # prompts that held notes
    condenser_calls: int = 0
    most_open: int = 0


def _history(number: int, turns: int) -> list[dict[str, str]]:
    messages = filler(turns)
    for turn in range(_SHARED_TURNS, turns):
        fact = f"Honestly, we paid the supplier at Site{number}, um, ${100 + turn} for the spring order."
        messages[2 * turn + 1] = assistant(f"{fact} {messages[2 * turn + 1]['content']}")
    return messages


def _events(number: int, count: int) -> list[bytes]:
    deltas = [{"choices": [{"delta": {"content": f"Site{number} part {at}. "}}]} for at in range(count)]
    return [f"data: {data}\n\n".encode() for data in [*map(json.dumps, deltas), "[DONE]"]]


async def hold_streams(
    upstream: MockUpstream, port: int, *, streams: int, rounds: int, turns: int, events: int
) -> Load:
    """In each round, no stream gets past its first event until all of them are open."""
    load, all_open, open_now = Load(), asyncio.Barrier(streams), 0

    def search(text: bytes, number: int) -> None:
        load.crossings += bool({int(mark) for mark in _MARK.findall(text)} - {number})

    async def stream(head: bytes, body: bytes, writer: asyncio.StreamWriter) -> None:
        nonlocal open_now
        number = int(_CONVERSATION.search(head)[1])
        search(body, number)
        if is_condensing(body):
            load.condenser_calls += 1
            return await answer_at_once(head, body, writer)
        load.with_memory += MEMORY_FRAME[0].encode() in body
        open_now += 1
        load.most_open = max(load.most_open, open_now)
        writer.write(
            b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
        )
        for at, event in enumerate(_events(number, events)):
            writer.write(b"%x\r\n%b\r\n" % (len(event), event))
            await (asyncio.sleep(_BETWEEN_EVENTS) if at else all_open.wait())
        open_now -= 1
        return writer.write(b"0\r\n\r\n")

    async def converse(number: int) -> None:
        history = _history(number, turns)
        async with asyncio.timeout(_PATIENCE), connect(port) as connection:
            for _ in range(rounds):
                history.append(user("What did you pay the supplier for the spring order?"))
                body = json.dumps({"model": "gpt-4o", "messages": history, "stream": True}).encode()
                reply = await connection.post("/chat/completions", body, number)
                search(reply, number)
                load.completed += 1
                load.errors += reply != b"".join(_events(number, events))
                history.append(assistant(f"The supplier at Site{number} has the figures."))

    upstream.handler = stream
    outcomes = await asyncio.gather(*map(converse, range(streams)), return_exceptions=True)
    load.errors += sum(outcome is not None for outcome in outcomes)
    return load
