"""Memory for the OpenAI SDK: `client = wrap(OpenAI(), budget=8000)`.

The hook is on the resources' methods, ahead of the SDK's own walk over every message, whose cost would
otherwise grow with the whole history. Raw and streaming responses are built on those same methods.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from conversation_memory import InputError, Memory
from conversation_memory.extras import needs_extra
from conversation_memory.formats.chat import CHAT
from conversation_memory.formats.responses import RESPONSES
from conversation_memory.memory import engine_for
from conversation_memory.runtime.engine import Engine

from ._sdk import Hook, hooked_copy, taking_options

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
    return hooked_copy(client, functools.partial(_hook, engine_for(memory, options)))


def _hook(engine: Engine, client: Any) -> None:
    for resource, wire_format in (
        (client.chat.completions, CHAT),
        (client.responses, RESPONSES),
    ):
        hook = Hook(engine, wire_format, client, isinstance(client, AsyncOpenAI), resource.create)
        resource.create = _around(hook, resource.create)
        resource.parse = _around(hook, resource.parse)
        resource.stream = taking_options(resource.stream)  # which calls `create`


def _around(hook: Hook, method: Callable[..., Any]) -> Callable[..., Any]:
    @taking_options
    def call(extra_body: Any = None, **params: Any) -> Any:
        return hook.drive(hook.call(params, extra_body, lambda sent, extra: method(**sent, extra_body=extra)))

    async def acall(**params: Any) -> Any:
        return await call(**params)

    return functools.wraps(method)(acall if hook.is_async else call)
