"""Memory for the Anthropic SDK: `client = wrap(Anthropic(), budget=8000)`.

The hook is the resources' `_post`, which every way of making a message goes through. The SDK's middleware
would run once per retry, and only after the SDK had walked over the whole history.
"""

import functools
from typing import Any, TypeVar

from conversation_memory import InputError, Memory
from conversation_memory.seams import ANTHROPIC, REPLY_TIMEOUT, Engine, carried, engine_for, needs_extra

from ._sdk import Hook, Params, taking_options, with_memory

with needs_extra("anthropic"):
    # The bases that the Bedrock and Vertex clients share with Anthropic's own.
    from anthropic._base_client import AsyncAPIClient, SyncAPIClient

__all__ = ["wrap"]

Client = TypeVar("Client", bound=SyncAPIClient | AsyncAPIClient)


def wrap(client: Client, *, memory: Memory | None = None, **options: Any) -> Client:
    """A copy of `client` whose Messages calls have memory. Pass `Memory`'s options, or `memory=`.

    Calls also take `context`, `pin` and `budget`. Wrapping a wrapped client replaces its memory.
    """
    if not isinstance(client, SyncAPIClient | AsyncAPIClient):
        raise InputError("wrap takes a client of the Anthropic SDK. For a function, use Memory.wrap.")
    return with_memory(client, functools.partial(_hook, engine_for(memory, options)), _resources)


def _resources(client: Any) -> list[Any]:
    return [client.messages, client.beta.messages]


def _hook(engine: Engine, client: Any) -> None:
    post = client.post

    def post_with_memory(path: str, **call: Any) -> Any:
        if path.partition("?")[0] != "/v1/messages" or not isinstance(call.get("body"), dict):
            return post(path, **call)
        options = call.get("options", {})

        def send(body: Params, extra: Params | None) -> Any:
            return post(path, **{**call, "body": body, "options": {**options, "extra_json": extra}})

        def ask(body: Params, extra: Params | None) -> Any:
            routing = carried({name: options[name] for name in ("headers", "params") if name in options})
            own = {**routing, "extra_json": extra, "timeout": REPLY_TIMEOUT}
            return post(path, body=body, options=own, cast_to=object)

        return hook.drive(hook.call(call["body"], options.get("extra_json"), send, ask))

    hook = Hook(engine, ANTHROPIC, client, isinstance(client, AsyncAPIClient))
    for resource in _resources(client):
        resource._post = post_with_memory
        for name in ("create", "parse", "stream"):
            if method := getattr(resource, name, None):
                setattr(resource, name, taking_options(method))
        if runner := getattr(resource, "tool_runner", None):
            # Left to itself it hands the history to the server, where there is nothing to shorten.
            resource.tool_runner = taking_options(
                functools.wraps(runner)(functools.partial(runner, thread=False))
            )
