"""Connections to the one upstream.

This uses httpx's transports, not its client, which would keep one caller's cookies for the next, add headers
of its own and obey HTTP_PROXY. Each transport holds one connection: httpx's pool looks at every connection
for every idle one, at each request, which takes most of the processor at a few hundred streams.
"""

import json
import time
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from ..errors import ProviderError
from ..llm.client import tls_refused
from .bodies import Inflater, serialise
from .headers import Headers, end_to_end, value_of
from .refusals import Refusal
from .settings import MEGABYTE

_KEEP_ALIVE = 4.0  # seconds; many servers hang up after five, and a request sent just then would be lost
_CONNECT_TIMEOUT = 10.0
_LONGEST_OWN_REPLY = 16 * MEGABYTE


class Reply:
    """An upstream's answer, whose body is still to be read. It must be closed."""

    def __init__(
        self, response: httpx.Response, transport: httpx.AsyncHTTPTransport, upstream: "Upstream"
    ) -> None:
        self.status = response.status_code
        self.headers = end_to_end(response.headers.raw)
        self.ends_by_closing = not {"content-length", "transfer-encoding"} & response.headers.keys()
        self._response, self._upstream = response, upstream
        self._transport: httpx.AsyncHTTPTransport | None = transport
        self._rest = response.aiter_raw()
        self._peeked = bytearray()

    @property
    def is_stream(self) -> bool:
        return b"text/event-stream" in value_of(self.headers, b"content-type").lower()

    def inflater(self) -> Inflater:
        return Inflater(value_of(self.headers, b"content-encoding"))

    async def peek(self, limit: int) -> bytes:
        """About the first `limit` bytes, decompressed. `fragments` still gives the whole body."""
        with _network_errors():
            async for fragment in self._rest:
                self._peeked += fragment
                if len(self._peeked) > limit:
                    break
        try:
            return self.inflater().feed(bytes(self._peeked), limit)
        except ValueError:
            return b""

    async def fragments(self) -> AsyncIterator[bytes]:
        """The body exactly as it was sent, as soon as each part of it arrives."""
        if self._peeked:
            yield bytes(self._peeked)
        with _network_errors():
            async for fragment in self._rest:
                yield fragment

    async def close(self) -> None:
        """Hangs up if the body was not read to its end, which is how a model is told to stop."""
        transport, self._transport = self._transport, None
        if transport:
            await self._response.aclose()
            await self._upstream.release(transport)


class Upstream:
    """The model's server, and the idle connections to it."""

    def __init__(self, base: httpx.URL, timeout: float) -> None:
        self.base = base
        self._timeout = httpx.Timeout(timeout, connect=min(timeout, _CONNECT_TIMEOUT)).as_dict()
        self._tls = httpx.create_ssl_context(verify=base.scheme == "https")  # certificates are slow to load
        self._idle: deque[tuple[float, httpx.AsyncHTTPTransport]] = deque()

    async def open(
        self, method: str, url: httpx.URL, headers: Headers, content: bytes | AsyncIterable[bytes] | None
    ) -> Reply:
        request = httpx.Request(
            method, url, headers=headers, content=content, extensions={"timeout": self._timeout}
        )
        transport = self._idle.pop()[1] if self._idle else self._new_transport()
        try:
            with _network_errors():
                return Reply(await transport.handle_async_request(request), transport, self)
        except BaseException:
            await transport.aclose()
            raise

    async def fetch(self, url: httpx.URL, headers: Headers, body: dict[str, Any] | None = None) -> Any:
        """The JSON that answers one of the proxy's own calls."""
        if body is None:
            reply = await self.open("GET", url, headers, None)
        else:
            typed = [*headers, (b"content-type", b"application/json")]
            reply = await self.open("POST", url, typed, serialise(body))
        try:
            data = await reply.peek(_LONGEST_OWN_REPLY)
        finally:
            await reply.close()
        if reply.status != 200:
            body_text = data.decode("utf-8", "replace")
            raise ProviderError(f"The upstream answered with status {reply.status}.", reply.status, body_text)
        try:
            return json.loads(data)
        except (ValueError, RecursionError):
            raise ProviderError("The upstream's reply is not JSON.", reply.status) from None

    async def release(self, transport: httpx.AsyncHTTPTransport) -> None:
        now = time.monotonic()
        self._idle.append((now + _KEEP_ALIVE, transport))
        while self._idle and self._idle[0][0] < now:
            await self._idle.popleft()[1].aclose()

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop()[1].aclose()

    def _new_transport(self) -> httpx.AsyncHTTPTransport:
        limits = httpx.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE)
        return httpx.AsyncHTTPTransport(verify=self._tls, limits=limits)


@contextmanager
def _network_errors() -> Iterator[None]:
    """httpx's own messages can quote a header, and so a key."""
    try:
        yield
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        hint = "TLS failed: check its certificate." if tls_refused(error) else "Is it running?"
        raise Refusal(502, "upstream_unreachable", f"The upstream could not be reached. {hint}") from None
    except httpx.TimeoutException:
        message = "The upstream did not answer in time. The proxy's --timeout sets how long it waits."
        raise Refusal(504, "upstream_timeout", message) from None
    except httpx.TransportError:
        raise Refusal(502, "upstream_failed", "The connection to the upstream broke.") from None
