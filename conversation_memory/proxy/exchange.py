"""The caller's side of one request: its body, its leaving, and the bytes that go back to it."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any

from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from .bodies import too_large
from .headers import Headers, value_of, without
from .refusals import Refusal
from .upstream import Reply

OWN_HEADER = "x-conversation-memory-"
BODY_PATIENCE = 60.0  # seconds between two parts of a request's body


class CallerLeft(Exception):
    """Nobody is waiting for the answer any more."""


class Exchange:
    """One HTTP request and its response, over ASGI."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.method: str = scope["method"]
        self.path: str = scope["raw_path"].decode("latin-1")
        self.query: bytes = scope["query_string"]
        self.headers: Headers = scope["headers"]
        self.status: int | None = None  # once the answer has begun
        self.id = secrets.token_hex(8)
        self.facts: dict[str, object] = {}  # for the response's headers and the log; never any text
        self._scope, self._receive, self._send_as_is = scope, receive, send
        self._body_read = asyncio.Event()

    async def attend(self, work: Coroutine[Any, Any, None]) -> None:
        """Carries the work out, but cancels it and raises CallerLeft as soon as the caller hangs up."""
        working, leaving = asyncio.create_task(work), asyncio.create_task(self._hang_up())
        leaving.add_done_callback(lambda _: working.cancel())
        try:
            await working
        except asyncio.CancelledError:
            if leaving.done():
                raise CallerLeft from None
            raise
        finally:
            leaving.cancel()

    async def fragments(self) -> AsyncIterator[bytes]:
        while not self._body_read.is_set():
            try:
                async with asyncio.timeout(BODY_PATIENCE):
                    message = await self._receive()
            except TimeoutError:
                raise Refusal(408, "request_timeout", "The request's body stopped arriving.") from None
            if message["type"] == "http.disconnect":
                raise CallerLeft
            if not message.get("more_body"):
                self._body_read.set()
            yield message.get("body", b"")

    async def read(self, limit: int) -> bytes:
        if int(value_of(self.headers, b"content-length") or 0) > limit:
            raise too_large(limit)
        body = bytearray()
        async for fragment in self.fragments():
            body += fragment
            if len(body) > limit:
                raise too_large(limit)
        return bytes(body)

    async def unread_body(self) -> AsyncIterator[bytes] | None:
        """For routes that pass through, where an upload of any size is never held."""
        if value_of(self.headers, b"content-length") or value_of(self.headers, b"transfer-encoding"):
            return self.fragments()
        await self.read(0)
        return None

    async def relay(self, reply: Reply, watch: Callable[[bytes], None]) -> None:
        """Leaves the answer open: `finish` ends it, and without that the caller sees it break off."""
        await self._send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
        async for fragment in reply.fragments():
            await self._send({"type": "http.response.body", "body": fragment, "more_body": True})
            watch(fragment)

    async def finish(self) -> None:
        await self._send({"type": "http.response.body"})

    async def refuse(self, refusal: Refusal, *, anthropic: bool) -> None:
        await self.answer(refusal.response(anthropic=anthropic))
        await self.finish()

    async def answer(self, response: Response) -> None:
        """An answer of the proxy's own, which `finish` ends too."""
        start = {"status": response.status_code, "headers": response.raw_headers}
        await self._send({"type": "http.response.start", **start})
        await self._send({"type": "http.response.body", "body": response.body, "more_body": True})

    async def _send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status, facts = message["status"], {"request-id": self.id, **self.facts}
            own = {f"{OWN_HEADER}{name}".encode(): str(value).encode() for name, value in facts.items()}
            message["headers"] = [*without(message["headers"], own), *own.items()]
        await self._send_as_is(message)

    async def _hang_up(self) -> None:
        await self._body_read.wait()
        await self._receive()  # after the body, the only news is that the caller has gone
