"""What the OpenAI and Anthropic SDKs have in common, as they come from one generator."""

import contextlib
import functools
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from conversation_memory.seams import (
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
)

from ._options import KEY, split_options

Client = TypeVar("Client")
Params = dict[str, Any]
Send = Callable[[Params, Params | None], Any]  # takes the parameters and the extra body

log = logging.getLogger("conversation_memory")

_METHODS = ("create", "parse", "stream")


class _Done(list[Any]):
    """Messages that need no memory, should the SDK route them through a hook."""


def with_memory(
    original: Client, hook: Callable[[Any], None], resources: Callable[[Any], list[Any]]
) -> Client:
    """Another library's patches are bound to the original, so no copy can take them along."""
    ours = vars(original).get("_own_methods", ())
    patched = (vars(resource).get(name) for resource in resources(original) for name in _METHODS)
    if any(method and method not in ours for method in patched):
        log.warning(
            "Another library has wrapped this client, and will not see the calls that have memory. "
            "Add memory first, as in wrap_openai(wrap(client, budget=8000))."
        )

    def hook_and_note(client: Any) -> None:
        hook(client)
        methods = [vars(resource).get(name) for resource in resources(client) for name in _METHODS]
        vars(client)["_own_methods"] = methods

    return _hooked_copy(original, hook_and_note)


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
            params["extra_body"] = {**extra, KEY: given | options}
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
