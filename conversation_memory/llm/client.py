"""A small client for any OpenAI-compatible chat endpoint."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from ssl import SSLContext
from typing import Any, Self

import httpx
import tenacity

from ..dialects.base import plain
from ..errors import InputError, ProviderError
from .replies import Reply, StreamReader, read_reply
from .retries import TransientError, error_for, policy

Messages = Sequence[Mapping[str, Any]]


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
            or timeout <= 0
            or not isinstance(retries, int)
            or retries < 0
        ):
            raise InputError("timeout must be a positive number of seconds, and retries zero or more.")
        if api_key and not (api_key.isascii() and api_key.strip().isprintable()):
            raise InputError("api_key holds a character that cannot be sent in a header.")
        self.base_url, self.model, self.params = base_url, model, params
        self._headers = {
            **({"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}),
            **(headers or {}),
        }
        self._timeout = httpx.Timeout(timeout, connect=min(timeout, 10.0))
        self._retries = retries

    def __repr__(self) -> str:
        return f"ChatClient(host={self._url.host!r}, model={self.model!r})"

    def __call__(self, messages: Messages, **params: Any) -> str:
        return self._reply(messages, params).text

    async def acall(self, messages: Messages, **params: Any) -> str:
        async with self._async_http() as http:
            response = await self._asend(http, self._body(messages, params), stream=False)
        return read_reply(response.content).text

    def stream(self, messages: Messages, **params: Any) -> Iterator[str]:
        """Sends at once, so that a refusal is raised here. Nothing is retried once text has arrived."""
        return self._pieces(self._send(self._body(messages, {**params, "stream": True}), stream=True))

    async def astream(self, messages: Messages, **params: Any) -> AsyncIterator[str]:
        reader = StreamReader()
        async with self._async_http() as http:
            response = await self._asend(http, self._body(messages, {**params, "stream": True}), stream=True)
            with self._network_errors():
                async for fragment in response.aiter_bytes():
                    for piece in reader.feed(fragment):
                        yield piece
        for piece in reader.close():
            yield piece

    def close(self) -> None:
        if http := self.__dict__.pop("_http", None):
            http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client(headers=self._headers, timeout=self._timeout, verify=_tls())

    def _async_http(self) -> httpx.AsyncClient:
        """One per call: a pool is bound to its event loop, and a client may outlive several."""
        return httpx.AsyncClient(headers=self._headers, timeout=self._timeout, verify=_tls())

    def _body(self, messages: Messages, params: Mapping[str, Any]) -> dict[str, Any]:
        return {"model": self.model, **self.params, **params, "messages": plain(messages)}

    def _reply(self, messages: Messages, params: Mapping[str, Any]) -> Reply:
        return read_reply(self._send(self._body(messages, params), stream=False).content)

    def _send(self, body: dict[str, Any], *, stream: bool) -> httpx.Response:
        def attempt() -> httpx.Response:
            with self._network_errors():
                response = self._http.send(self._request(self._http, body), stream=stream)
                if not response.is_success:
                    response.read()
            return _accepted(response)

        return tenacity.Retrying(**policy(self._retries))(attempt)

    async def _asend(self, http: httpx.AsyncClient, body: dict[str, Any], *, stream: bool) -> httpx.Response:
        async def attempt() -> httpx.Response:
            with self._network_errors():
                response = await http.send(self._request(http, body), stream=stream)
                if not response.is_success:
                    await response.aread()
            return _accepted(response)

        return await tenacity.AsyncRetrying(**policy(self._retries))(attempt)

    def _request(self, http: httpx.Client | httpx.AsyncClient, body: dict[str, Any]) -> httpx.Request:
        try:
            return http.build_request("POST", self._url, json=body)
        except (TypeError, ValueError) as error:
            raise InputError(f"The request cannot be written as JSON ({type(error).__name__}).") from None

    def _pieces(self, response: httpx.Response) -> Iterator[str]:
        reader = StreamReader()
        try:
            with self._network_errors():
                for fragment in response.iter_bytes():
                    yield from reader.feed(fragment)
            yield from reader.close()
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
            raise TransientError(f"The connection to {place} failed. Is the server running?") from error
        except httpx.HTTPError as error:
            raise ProviderError(f"The reply from {place} could not be read.") from error


@cache
def _tls() -> SSLContext:
    """Loading the certificates takes tens of milliseconds, so it is done once."""
    return httpx.create_ssl_context()


def _endpoint(base_url: str) -> httpx.URL:
    try:
        url = httpx.URL(base_url)
    except (httpx.InvalidURL, TypeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError("base_url must be an http or https address, such as http://127.0.0.1:11434/v1.")
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")


def _accepted(response: httpx.Response) -> httpx.Response:
    if not response.is_success:
        raise error_for(response.status_code, response.headers, response.text)
    return response
