"""What the OpenAI and Anthropic SDKs have in common, as they come from one generator."""

import contextlib
import functools
import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from conversation_memory import InputError
from conversation_memory.seams import (
    OPTIONS_KEY,
    PER_CALL_OPTIONS,
    Call,
    Condenser,
    Engine,
    Flow,
    Observe,
    Prepared,
    WireFormat,
    arun,
    request_for,
    run,
    split_options,
)

Client = TypeVar("Client")
Params = dict[str, Any]
Send = Callable[[Params, Params | None], Any]  # takes the parameters and the extra body


class _Done(list[Any]):
    """Messages that need no memory, should the SDK route them through a hook."""


def with_memory(
    original: Client, hook: Callable[[Any], None], resources: Callable[[Any], list[Any]]
) -> Client:
    """Another library's patches are bound to the original, so no copy can take them along."""
    if any(patch not in vars(original).get("_own_patches", ()) for patch in _patches(original, resources)):
        raise InputError(
            "Another library has wrapped this client. Calls with memory would bypass it, and any masking "
            "that it does. Add memory first, as in wrap_openai(wrap(client, budget=8000))."
        )

    def hook_and_note(client: Any) -> None:
        hook(client)
        vars(client)["_own_patches"] = _patches(client, resources)

    return _hooked_copy(original, hook_and_note)


def _patches(client: Any, resources: Callable[[Any], list[Any]]) -> list[Any]:
    """What has been put in place of a method, on the client or on a resource that gets memory."""
    return [
        value
        for owner in (client, *resources(client))
        for name, value in vars(owner).items()
        if name not in ("copy", "with_options") and inspect.isfunction(getattr(type(owner), name, None))
    ]


def _hooked_copy(original: Client, hook: Callable[[Any], None], /, **options: Any) -> Client:
    """A copy that `hook` has changed, as it will change the copies of that copy."""
    # A wrapped client's own `copy` would hook the copy a second time.
    client: Any = (vars(original).get("_plain_copy") or original.copy)(**options)  # type: ignore[attr-defined]
    hook(client)
    copy = functools.wraps(client.copy)(functools.partial(_hooked_copy, client, hook))
    vars(client).update(_plain_copy=client.copy, copy=copy, with_options=copy)
    return client  # type: ignore[no-any-return]


def taking_options(method: Callable[..., Any]) -> Callable[..., Any]:
    """The SDKs refuse unknown arguments, so ours travel to the hook in `extra_body`."""

    @functools.wraps(method)
    def with_options(**params: Any) -> Any:
        if options := {name: params.pop(name) for name in PER_CALL_OPTIONS if name in params}:
            given, extra = split_options(params.get("extra_body"))
            params["extra_body"] = {**extra, OPTIONS_KEY: given | options}
        return method(**params)

    return with_options


@dataclass(frozen=True)
class Hook:
    """Memory for one resource of one client."""

    engine: Engine
    format: WireFormat
    client: Any
    is_async: bool

    def drive(self, flow: Flow[Any]) -> Any:
        return arun(flow) if self.is_async else run(flow)

    def call(self, params: Params, extra_body: Any, send: Send, ask: Send) -> Flow[Any]:
        """`send` makes the caller's call, and `ask` the condenser's."""
        options, extra = split_options(extra_body) if extra_body else ({}, {})
        field, endpoint = self.format.field, str(self.client.base_url)
        params = {
            name: list(value) if isinstance(value, Iterator) else value for name, value in params.items()
        }
        if field in extra:  # extra_body overrides the body
            params[field] = extra.pop(field)
        body = params | extra
        request = None
        if not isinstance(body.get(field), _Done):
            condense = functools.partial(self._condense, ask, body, extra.keys() - {"model"})
            condenser = Condenser(condense, (endpoint, str(body.get("model"))))
            request = request_for(self.format, body, endpoint=endpoint, condenser=condenser, **options)
        if request is None:
            return (yield Call(lambda: send(params, extra or None)))

        def send_prepared(prepared: Prepared) -> Any:
            return send(self.format.body(params, _Done(prepared.messages)), extra or None)

        result, observe = yield from self.engine.exchange(request, send_prepared)
        _watch(result, observe)
        return result

    def _condense(self, ask: Send, body: Params, extra_names: set[str], messages: list[Params]) -> Any:
        def flow() -> Flow[str]:
            params = self.format.condenser_body(body, str(self.client.base_url), messages)
            params[self.format.field] = _Done(params[self.format.field])
            extra = {name: params.pop(name) for name in extra_names & params.keys()}
            return self.format.condenser_text((yield Call(lambda: ask(params, extra or None))))

        return self.drive(flow())


def _watch(result: Any, observe: Observe) -> None:
    """Show `observe` the reply or its events, and leave the caller the SDK's own object."""
    events = getattr(result, "_iterator", None)
    if isinstance(events, Iterator):
        result._iterator = _watched(events, observe)
    elif isinstance(events, AsyncIterator):
        result._iterator = _awatched(events, observe)
    elif (raw := getattr(result, "http_response", None)) is None:
        observe(result)
    elif raw.is_closed:  # a raw response whose body has been read
        with contextlib.suppress(ValueError, RuntimeError):
            observe(raw.json())


def _watched(events: Any, observe: Observe) -> Iterator[Any]:
    try:
        with contextlib.closing(events):
            for event in events:
                observe(event)
                yield event
    except Exception as error:
        observe({"error": error})
        raise


async def _awatched(events: Any, observe: Observe) -> AsyncIterator[Any]:
    try:
        async with contextlib.aclosing(events):
            async for event in events:
                observe(event)
                yield event
    except Exception as error:
        observe({"error": error})
        raise
