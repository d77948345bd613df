"""Memory for the OpenAI SDK: `client = wrap(OpenAI(), budget=8000)`.

The hook is on the resources' methods, ahead of the SDK's own walk over every message, whose cost would
otherwise grow with the whole history. Raw and streaming responses are built on those same methods.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from conversation_memory import InputError, Memory
from conversation_memory.seams import CHAT, REPLY_TIMEOUT, RESPONSES, Engine, engine_for, needs_extra

from ._sdk import Hook, Params, taking_options, with_memory

with needs_extra("openai"):
    from openai import AsyncOpenAI, OpenAI

__all__ = ["wrap"]

Client = TypeVar("Client", bound=OpenAI | AsyncOpenAI)


def wrap(client: Client, *, memory: Memory | None = None, **options: Any) -> Client:
    """A copy of `client` whose chat and Responses calls have memory. Pass `Memory`'s options, or `memory=`.

    Calls also take `context`, `pin` and `budget`. Wrapping a wrapped client replaces its memory.
    """
    if not isinstance(client, OpenAI | AsyncOpenAI):
        raise InputError(
            "wrap takes an OpenAI, AsyncOpenAI or Azure client. For a function, use Memory.wrap."
        )
    return with_memory(client, functools.partial(_hook, engine_for(memory, options)), _resources)


def _resources(client: Any) -> list[Any]:
    return [client.chat.completions, client.responses]


def _hook(engine: Engine, client: Any) -> None:
    for resource, wire_format in zip(_resources(client), (CHAT, RESPONSES), strict=True):
        hook, create = Hook(engine, wire_format, client, isinstance(client, AsyncOpenAI)), resource.create
        resource.create = _around(hook, create, create)
        resource.parse = _around(hook, resource.parse, create)
        resource.stream = taking_options(resource.stream)  # which calls `create`


def _around(hook: Hook, method: Callable[..., Any], create: Callable[..., Any]) -> Callable[..., Any]:
    def send(params: Params, extra: Params | None) -> Any:
        return method(**params, extra_body=extra)

    def ask(params: Params, extra: Params | None) -> Any:
        return create(**params, extra_body=extra, timeout=REPLY_TIMEOUT)

    @taking_options
    def call(extra_body: Any = None, **params: Any) -> Any:
        return hook.drive(hook.call(params, extra_body, send, ask))

    async def acall(**params: Any) -> Any:
        return await call(**params)

    return functools.wraps(method)(acall if hook.is_async else call)
