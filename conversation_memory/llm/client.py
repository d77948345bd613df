"""A small client for any OpenAI-compatible chat endpoint."""

import json
import math
import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from ssl import SSLContext, SSLEOFError, SSLError, SSLWantReadError
from typing import Any, Self

import httpx
import tenacity

from ..errors import InputError, ProviderError
from ..forks import after_fork
from ..formats.base import plain
from ..hosts import is_this_machine
from .replies import Reply, StreamReader, read_reply
from .retries import TransientError, error_for, policy
from .usage import LISTENER

Messages = Sequence[Mapping[str, Any]]

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class ChatClient:
    """A model: call it with chat messages to get the reply's text.

    `params`, such as `temperature` or `max_tokens`, go into every request; a call may add its own.
    """

    def __init__(
        self,
        base_url: str,
        model: str,
        *,
        api_key: str | None = None,
        timeout: float = 120.0,
        retries: int = 2,
        headers: Mapping[str, str] | None = None,
        **params: Any,
    ) -> None:
        self._url = _endpoint(base_url)
        if not isinstance(model, str) or not model:
            raise InputError("model must be the model's name, as the server knows it.")
        if (
            not isinstance(timeout, int | float)
            or not 0 < timeout < math.inf
            or not isinstance(retries, int)
            or retries < 0
        ):
            raise InputError("timeout must be a positive number of seconds, and retries zero or more.")
        self.base_url, self.model, self.params = base_url, model, params
        self._headers = _headers(api_key, headers or {})
        self._timeout = httpx.Timeout(timeout, connect=min(timeout, 10.0))
        self._retries = retries
        self._pool: httpx.Client | None = None
        after_fork(self._drop_pool)

    def __repr__(self) -> str:
        return f"ChatClient(host={self._url.host!r}, model={self.model!r})"

    def __call__(self, messages: Messages, **params: Any) -> str:
        body = self._body(messages, params, stream=False)
        reply = self._reply(body)
        _usage_of(body)(reply.usage)
        return reply.text

    async def acall(self, messages: Messages, **params: Any) -> str:
        body = self._body(messages, params, stream=False)
        async with self._async_http() as http:
            reply = read_reply((await self._asend(http, body)).content)
        _usage_of(body)(reply.usage)
        return reply.text

    def stream(self, messages: Messages, **params: Any) -> Iterator[str]:
        """Sends at once, so that a refusal is raised here. Nothing is retried once text has arrived."""
        body = self._body(messages, params, stream=True)
        return self._pieces(self._send(body), _usage_of(body))

    async def astream(self, messages: Messages, **params: Any) -> AsyncIterator[str]:
        body, reader = self._body(messages, params, stream=True), StreamReader()
        report = _usage_of(body)
        async with self._async_http() as http:
            response = await self._asend(http, body)
            with self._network_errors():
                async for fragment in response.aiter_bytes():
                    for piece in reader.feed(fragment):
                        yield piece
        for piece in reader.close():
            yield piece
        report(reader.usage)

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _http(self) -> httpx.Client:
        if self._pool is None:
            self._pool = httpx.Client(**self._connection())
        return self._pool

    def _drop_pool(self) -> None:
        """After a fork its locks and its connections are the parent's."""
        self._pool = None

    def _async_http(self) -> httpx.AsyncClient:
        """One per call: a pool is bound to its event loop, and a client may outlive several."""
        return httpx.AsyncClient(**self._connection())

    def _connection(self) -> dict[str, Any]:
        """HTTP_PROXY is the way to other machines. What is meant for this one must not leave it."""
        remote = not is_this_machine(self._url.host)
        return {"headers": self._headers, "timeout": self._timeout, "verify": _tls(), "trust_env": remote}

    def _body(self, messages: Messages, params: Mapping[str, Any], *, stream: bool) -> dict[str, Any]:
        """The method that was called decides whether to stream, and no parameter does."""
        body = {"model": self.model, **self.params, **params, "messages": plain(messages), "stream": True}
        if not stream:
            del body["stream"]
            body.pop("stream_options", None)
        return body

    def _reply(self, body: dict[str, Any]) -> Reply:
        return read_reply(self._send(body).content)

    def _send(self, body: dict[str, Any]) -> httpx.Response:
        def attempt() -> httpx.Response:
            with self._network_errors():
                response = self._http.send(self._request(self._http, body), stream="stream" in body)
                if not response.is_success:
                    response.read()
            return _accepted(response)

        return tenacity.Retrying(**policy(self._retries))(attempt)

    async def _asend(self, http: httpx.AsyncClient, body: dict[str, Any]) -> httpx.Response:
        async def attempt() -> httpx.Response:
            with self._network_errors():
                response = await http.send(self._request(http, body), stream="stream" in body)
                if not response.is_success:
                    await response.aread()
            return _accepted(response)

        return await tenacity.AsyncRetrying(**policy(self._retries))(attempt)

    def _request(self, http: httpx.Client | httpx.AsyncClient, body: dict[str, Any]) -> httpx.Request:
        try:
            return http.build_request("POST", self._url, content=json_bytes(body))
        except (TypeError, ValueError) as error:
            raise InputError(f"The request cannot be written as JSON ({type(error).__name__}).") from None

    def _pieces(self, response: httpx.Response, report: Callable[[object], None]) -> Iterator[str]:
        reader = StreamReader()
        try:
            with self._network_errors():
                for fragment in response.iter_bytes():
                    yield from reader.feed(fragment)
            yield from reader.close()
            report(reader.usage)
        finally:
            response.close()

    @contextmanager
    def _network_errors(self) -> Iterator[None]:
        place = self._url.netloc.decode()
        try:
            yield
        except httpx.TimeoutException as error:
            raise TransientError(
                f"{place} did not answer in time. Raise timeout= for a slow model."
            ) from error
        except httpx.TransportError as error:
            if isinstance(error, httpx.ConnectError) and tls_refused(error):
                raise ProviderError(
                    f"TLS with {place} failed. Check its certificate, and that it is an https server."
                ) from error
            raise TransientError(f"The connection to {place} failed. Is the server running?") from error
        except httpx.HTTPError as error:
            raise ProviderError(f"The reply from {place} could not be read.") from error


def _usage_of(body: dict[str, Any]) -> Callable[[object], None]:
    """Takes this request's usage to the memory that is making the call, if there is one."""
    listener = LISTENER.get()
    return partial(listener, body["messages"]) if listener else lambda usage: None


def json_bytes(body: object) -> bytes:
    """Text that was cut between two surrogates holds half a character, which goes out as a \\u escape."""
    text = json.dumps(body, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.encode("utf-8", "backslashreplace")


def http_url(address: str) -> httpx.URL | None:
    """A base URL without its last slash, or /chat/completions. None if it is no http or https address."""
    try:
        url = httpx.URL(address)
        if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 65536:
            return None
    except (httpx.InvalidURL, TypeError, ValueError):
        return None
    path, mark, query = url.raw_path.partition(b"?")
    path = path.rstrip(b"/").removesuffix(b"/chat/completions")
    return url.copy_with(raw_path=path + mark + query, fragment=None)


@cache
def _tls() -> SSLContext:
    """Loading the certificates takes tens of milliseconds, so it is done once."""
    return httpx.create_ssl_context()


def _endpoint(base_url: str) -> httpx.URL:
    if (url := http_url(base_url)) is None:
        raise InputError("base_url must be an http or https address, such as http://127.0.0.1:11434/v1.")
    path, mark, query = url.raw_path.partition(b"?")
    return url.copy_with(raw_path=path.rstrip(b"/") + b"/chat/completions" + mark + query)


def _headers(api_key: str | None, given: Mapping[str, str]) -> httpx.Headers:
    """Checked here, because httpx would quote a bad value, which may be a key, in its error."""
    headers = httpx.Headers({"Content-Type": "application/json"})
    if api_key and (key := _header_value(api_key, "api_key")):
        headers["Authorization"] = f"Bearer {key}"
    for name, value in given.items():
        if not isinstance(name, str) or not _HEADER_NAME.fullmatch(name):
            raise InputError("headers holds a name that HTTP does not allow.")
        headers[name] = _header_value(value, f"The header {name}")
    return headers


def _header_value(value: object, what: str) -> str:
    if not isinstance(value, str) or not (value.isascii() and value.strip().isprintable()):
        raise InputError(f"{what} must be a string, with no character that cannot be sent in a header.")
    return value.strip()


def tls_refused(error: BaseException | None) -> bool:
    """A bad certificate or protocol stays bad, unlike a connection that dropped during the handshake."""
    while error and not isinstance(error, SSLError):
        error = error.__cause__ or error.__context__
    return error is not None and not isinstance(error, SSLEOFError | SSLWantReadError)


def _accepted(response: httpx.Response) -> httpx.Response:
    if not response.is_success:
        raise error_for(response.status_code, response.headers, response.content.decode("utf-8", "replace"))
    return response
