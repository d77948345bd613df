"""A ChatClient that counts its calls and their tokens."""

import threading
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpx

from ..errors import ProviderError
from .client import ChatClient, Messages, _usage_of
from .replies import Reply

_CHARACTERS_A_TOKEN = 4
# The condenser goes straight to `_reply`, for the reason that a reply ended. Everyone else calls the client.
_CALLED: ContextVar[bool] = ContextVar("conversation_memory_called", default=False)


@dataclass
class Usage:
    """What some calls took. It is `estimated` if a server did not say."""

    calls: int = 0
    failures: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    estimated: bool = False


class MeteredClient(ChatClient):
    """Counts the blocking calls, with the condenser's apart. `key_hint` ends the message of a 401."""

    def __init__(self, *args: Any, key_hint: str = "", **options: Any) -> None:
        super().__init__(*args, **options)
        self._key_hint = key_hint
        self.usage, self.condenser_usage = Usage(), Usage()
        self.condenses = True  # False if it only reads, which takes the condenser's route
        self._counting = threading.Lock()

    def __call__(self, messages: Messages, **params: Any) -> str:
        token = _CALLED.set(True)
        try:
            return super().__call__(messages, **params)
        finally:
            _CALLED.reset(token)

    def stream(self, messages: Messages, **params: Any) -> Iterator[str]:
        body = self._body(messages, params, stream=True)
        reported: list[object] = [None]
        report = _usage_of(body)

        def counted(pieces: Iterator[str]) -> Iterator[str]:
            text = ""
            try:
                for piece in pieces:
                    text += piece
                    yield piece
            finally:
                self._count(self.usage, body, Reply(text, usage=reported[-1]))
            report(reported[-1])

        try:
            return counted(self._pieces(self._send(body), reported.append))
        except ProviderError:
            self._count(self.usage, body, None)
            raise

    def _reply(self, body: dict[str, Any]) -> Reply:
        reply = None
        try:
            return (reply := super()._reply(body))
        finally:
            self._count(
                self.condenser_usage if self.condenses and not _CALLED.get() else self.usage, body, reply
            )

    def _send(self, body: dict[str, Any]) -> httpx.Response:
        try:
            return super()._send(body)
        except ProviderError as error:
            if error.status_code != 401 or not self._key_hint:
                raise
            raise ProviderError(f"{error} {self._key_hint}", error.status_code, error.body) from None

    def _count(self, usage: Usage, body: dict[str, Any], reply: Reply | None) -> None:
        with self._counting:
            usage.calls += 1
            match reply:
                case None:
                    usage.failures += 1
                case Reply(usage={"prompt_tokens": int(prompt), "completion_tokens": int(completion)}) if (
                    prompt
                ):
                    usage.prompt_tokens += prompt
                    usage.completion_tokens += completion
                case _:
                    sent = sum(len(str(each.get("content") or "")) for each in body["messages"])
                    usage.prompt_tokens += -(-sent // _CHARACTERS_A_TOKEN)
                    usage.completion_tokens += -(-len(reply.text) // _CHARACTERS_A_TOKEN)
                    usage.estimated = True
