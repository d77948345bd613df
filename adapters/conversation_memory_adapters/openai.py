"""Memory for the OpenAI SDK: `client = wrap(OpenAI(), budget=8000)`.

The hook is on the resource's methods, ahead of the SDK's own walk over every message, whose cost would
otherwise grow with the whole history. Raw and streaming responses are built on those same methods.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from conversation_memory import InputError, Memory
from conversation_memory.extras import needs_extra
from conversation_memory.memory import engine_for
from conversation_memory.runtime.condenser import REPLY_TIMEOUT
from conversation_memory.runtime.engine import Engine
from conversation_memory.runtime.flow import Call, Flow, arun, run
from conversation_memory.runtime.models import condenser_params, whole_text
from conversation_memory.runtime.request import PER_CALL_OPTIONS, Condenser, chat_request, message_list

with needs_extra("openai"):
    from openai import AsyncOpenAI, OpenAI

__all__ = ["wrap"]

Client = TypeVar("Client", bound=OpenAI | AsyncOpenAI)


def wrap(client: Client, *, memory: Memory | None = None, **options: Any) -> Client:
    """A copy of `client` whose calls have memory. Pass `Memory`'s options, or `memory=`.

    Calls also take `context`, `pin` and `budget`. Wrapping a wrapped client replaces its memory.
    """
    if not isinstance(client, OpenAI | AsyncOpenAI):
        raise InputError(
            "wrap takes an OpenAI, AsyncOpenAI or Azure client. For a function, use Memory.wrap."
        )
    engine = engine_for(memory, options)
    return _hooked_copy(client, engine)


class _Prepared(list[Any]):
    """Messages that have been through memory, should the SDK route them through another hooked method."""


class _WithOptions(list[Any]):
    """Carries per-call options through `stream`, which accepts no unknown arguments, to `create`."""

    options: dict[str, Any]


def _hooked_copy(original: Client, engine: Engine, /, **options: Any) -> Client:
    # A wrapped client's own `copy` would hook the copy a second time.
    plain_copy: Callable[..., Client] = vars(original).get("_plain_copy", original.copy)
    client = plain_copy(**options)
    completions: Any = client.chat.completions
    hook = _ChatHook(client, engine, completions.create)
    completions.create = hook.around(completions.create)
    completions.parse = hook.around(completions.parse)
    completions.stream = _passing_options(completions.stream)
    copy = functools.wraps(client.copy)(functools.partial(_hooked_copy, client, engine))
    vars(client).update(_plain_copy=client.copy, copy=copy, with_options=copy)
    return client


class _ChatHook:
    def __init__(self, client: OpenAI | AsyncOpenAI, engine: Engine, create: Callable[..., Any]) -> None:
        self._engine, self._create = engine, create
        self._client = client
        self._is_async = isinstance(client, AsyncOpenAI)

    def around(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(**params: Any) -> Any:
            return run(self._flow(method, params))

        async def acall(**params: Any) -> Any:
            return await arun(self._flow(method, params))

        return functools.wraps(method)(acall if self._is_async else call)

    def _flow(self, method: Callable[..., Any], params: dict[str, Any]) -> Flow[Any]:
        options = _take_options(params)
        extra = params.get("extra_body") or {}
        if "messages" in extra:  # extra_body overrides the body
            params["messages"] = extra["messages"]
            params["extra_body"] = extra = {key: value for key, value in extra.items() if key != "messages"}
        messages = params.get("messages")
        if messages is None or isinstance(messages, _Prepared):
            return (yield Call(lambda: method(**params)))
        if isinstance(messages, _WithOptions):
            options = messages.options
        params.update({name: list(value) for name, value in params.items() if isinstance(value, Iterator)})
        body = {**params, **extra}
        endpoint = str(self._client.base_url)
        condenser = Condenser(functools.partial(self._condense, body), (endpoint, str(body.get("model"))))
        request = chat_request(params["messages"], body, endpoint=endpoint, condenser=condenser, **options)
        return (
            yield from self._engine.call(
                request, lambda sent: method(**{**params, "messages": _Prepared(sent)})
            )
        )

    def _condense(self, body: dict[str, Any], messages: list[dict[str, Any]]) -> Any:
        def flow() -> Flow[str]:
            params = condenser_params(str(self._client.base_url), body)
            reply = yield Call(
                lambda: self._create(model=body["model"], messages=messages, timeout=REPLY_TIMEOUT, **params)
            )
            return whole_text(reply.choices[0].message.content, reply.choices[0].finish_reason)

        return arun(flow()) if self._is_async else run(flow())


def _passing_options(stream: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(stream)
    def with_options(**params: Any) -> Any:
        if (options := _take_options(params)) and "messages" in params:
            params["messages"] = _WithOptions(message_list(params["messages"]))
            params["messages"].options = options
        return stream(**params)

    return with_options


def _take_options(params: dict[str, Any]) -> dict[str, Any]:
    return {name: params.pop(name) for name in PER_CALL_OPTIONS if name in params}
