"""A model that answers at once, whatever the size of the request."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress

from conversation_memory.core.condensing import INSTRUCTION
from tests.support.chat_server import completion
from tests.support.conversations import dropping_fillers

from .wire import read_message

Handler = Callable[[bytes, bytes, asyncio.StreamWriter], Awaitable[None]]

_REPLY = {**completion("Noted."), "usage": {"prompt_tokens": 100, "completion_tokens": 2}}


def is_condensing(body: bytes) -> bool:
    return INSTRUCTION[:30].encode() in body[:300]


async def answer_at_once(head: bytes, body: bytes, writer: asyncio.StreamWriter) -> None:
    reply = _REPLY
    if is_condensing(body):
        asked = json.loads(body)
        line = dropping_fillers(asked.get("messages") or asked["input"])
        reply = completion(line) | {  # in all three formats at once
            "content": [{"type": "text", "text": line}],
            "output": [{"content": [{"type": "output_text", "text": line}]}],
        }
    data = json.dumps(reply).encode()
    start = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(data)
    writer.write(start + data)


class MockUpstream:
    def __init__(self) -> None:
        self.handler: Handler = answer_at_once
        self.port = 0

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/v1"

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                await self.handler(*await read_message(reader), writer)


@asynccontextmanager
async def mock_upstream() -> AsyncIterator[MockUpstream]:
    upstream = MockUpstream()
    with closing(await asyncio.start_server(upstream.serve, "127.0.0.1", 0, backlog=1024)) as server:
        upstream.port = server.sockets[0].getsockname()[1]
        yield upstream
