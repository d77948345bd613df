"""Memory for the OpenAI Agents SDK: `Agent(model=wrap("gpt-4o-mini", budget=8000), ...)`.

The hook is the model. An input filter would not see the tools that it has to count, a history that the server
holds, or the reply.
"""

import contextlib
import functools
from collections.abc import AsyncIterator, Callable
from dataclasses import fields, replace
from typing import Any, overload

from conversation_memory import InputError, Memory
from conversation_memory.seams import (
    RESPONSES,
    Condenser,
    Engine,
    Observe,
    Prepared,
    ResponsesFormat,
    Wire,
    arun,
    carried,
    dig,
    engine_for,
    needs_extra,
    reasoned_limit,
    request_for,
    split_options,
)

with needs_extra("agents"):
    from agents import FunctionTool, ModelSettings, ModelTracing, MultiProvider, OpenAIResponsesModel
    from agents.models.interface import Model, ModelProvider

__all__ = ["wrap"]

_ARGUMENTS = (
    "system_instructions",
    "input",
    "model_settings",
    "tools",
    "output_schema",
    "handoffs",
    "tracing",
)


@overload
def wrap(model: Model | str, *, memory: Memory | None = None, **options: Any) -> Model: ...


@overload
def wrap(model: ModelProvider, *, memory: Memory | None = None, **options: Any) -> ModelProvider: ...


def wrap(model: Model | str | ModelProvider, *, memory: Memory | None = None, **options: Any) -> Any:
    """A model with memory, or a provider of such models. Pass `Memory`'s options, or `memory=`.

    `context`, `pin` and `budget` go in `ModelSettings(extra_args={"conversation_memory": {...}})`.
    """
    if not isinstance(model, Model | str | ModelProvider):
        raise InputError("wrap takes a model of the Agents SDK, a model's name, or a model provider.")
    engine = engine_for(memory, options)
    return _Provider(model, engine) if isinstance(model, ModelProvider) else _Model(model, engine)


class _Items(ResponsesFormat):
    """The SDK keeps Claude's thinking blocks as reasoning items."""

    binds_thinking = True

    def without_thinking(self, message: Wire) -> Wire | None:
        source = message.get("provider_data") if message.get("type") == "reasoning" else None
        return None if dig(source, "thinking_blocks") or "claude" in str(dig(source, "model")) else message


_ITEMS = _Items()


class _Provider(ModelProvider):
    """Gives each of another provider's models memory."""

    def __init__(self, provider: ModelProvider, engine: Engine) -> None:
        self._provider, self._engine = provider, engine

    def get_model(self, model_name: str | None) -> Model:
        return _Model(self._provider.get_model(model_name), self._engine)

    async def aclose(self) -> None:
        await self._provider.aclose()

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_provider"), name)


class _Model(Model):
    """Another model, with memory in front of it."""

    def __init__(self, model: Model | str, engine: Engine) -> None:
        self._given: Model | str = model._given if isinstance(model, _Model) else model
        self._engine = engine

    @functools.cached_property
    def _model(self) -> Model:
        """A name is looked up on first use, as the SDK does, since that needs the API key."""
        return MultiProvider().get_model(self._given) if isinstance(self._given, str) else self._given

    async def get_response(self, *args: Any, **kwargs: Any) -> Any:
        response, observe = await self._exchange(args, kwargs, self._model.get_response)
        observe(response)
        return response

    async def stream_response(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        async def started(**call: Any) -> tuple[Any, Any]:
            """A refusal comes in place of the first event."""
            events = self._model.stream_response(**call)
            return await anext(events, None), events

        (event, events), observe = await self._exchange(args, kwargs, started)
        async with contextlib.aclosing(events) if hasattr(events, "aclose") else contextlib.nullcontext():
            while event is not None:
                observe(event)
                yield event
                event = await anext(events, None)

    async def _exchange(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], send: Callable[..., Any]
    ) -> tuple[Any, Observe]:
        call = dict(zip(_ARGUMENTS, args, strict=False)) | kwargs
        options, extra_args = split_options(call["model_settings"].extra_args)
        if extra_args != (call["model_settings"].extra_args or {}):
            call["model_settings"] = replace(call["model_settings"], extra_args=extra_args or None)
        body = _body(call) | {"model": getattr(self._model, "model", None)}
        endpoint = str(dig(self._model, "_client", "base_url") or dig(self._model, "base_url") or "")
        condenser = Condenser(
            functools.partial(self._condense, call["model_settings"]), (endpoint, str(body["model"]))
        )
        request = request_for(_ITEMS, body, endpoint=endpoint, condenser=condenser, **options)
        if request is None:
            return await send(**call), lambda reply: None

        def send_prepared(prepared: Prepared) -> Any:
            items = prepared.messages
            if not isinstance(call["input"], str):
                items = prepared._layout.restored(call["input"], items, lambda _, wire: wire)
            return send(**RESPONSES.body(call, items))

        return await arun(self._engine.exchange(request, send_prepared))

    async def _condense(self, callers: ModelSettings, messages: list[Wire]) -> str:
        kept = carried({field.name: getattr(callers, field.name) for field in fields(callers)})
        # Other models' servers disagree on the name of the output limit, and on `store`.
        if isinstance(self._model, OpenAIResponsesModel):
            kept |= {"max_tokens": reasoned_limit(callers.max_tokens), "store": False}
        held: dict[str, Any] = dict.fromkeys(("previous_response_id", "conversation_id", "prompt"))
        items = RESPONSES.condenser_body({}, "", messages)["input"]
        reply = await self._model.get_response(
            None, items, ModelSettings(**kept), [], None, [], ModelTracing.DISABLED, **held
        )
        whole = all(dig(item, "status") != "incomplete" for item in reply.output)
        return RESPONSES.condenser_text({"output": reply.output, "status": None if whole else "incomplete"})

    # What the runner asks of a model besides replies is the wrapped model's to answer.

    def get_default_model_settings(self) -> ModelSettings | None:
        return self._model.get_default_model_settings()

    def _get_request_settings(self, *args: Any, **kwargs: Any) -> ModelSettings:
        return self._model._get_request_settings(*args, **kwargs)

    def get_retry_advice(self, request: Any) -> Any:
        return self._model.get_retry_advice(request)

    async def _cleanup_on_run_end(self, owner: object) -> None:
        await self._model._cleanup_on_run_end(owner)

    async def close(self) -> None:
        await self._model.close()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("_given", "_model"):
            raise AttributeError(name)
        return getattr(self._model, name)


def _body(call: dict[str, Any]) -> dict[str, Any]:
    """As much of a Responses request as memory needs to know."""
    tools = [
        {"name": tool.name, "description": tool.description}
        | ({} if tool.defer_loading else {"parameters": tool.params_json_schema})
        if isinstance(tool, FunctionTool)
        else {"type": tool.name}
        for tool in call["tools"]
    ]
    tools += [
        {"name": to.tool_name, "description": to.tool_description, "parameters": to.input_json_schema}
        for to in call["handoffs"]
    ]
    schema, settings = call["output_schema"], call["model_settings"]
    return {
        "extra_body": settings.extra_body,
        "extra_args": settings.extra_args,
        "instructions": call["system_instructions"],
        "input": call["input"],
        "tools": tools,
        "text": schema.json_schema() if schema and not schema.is_plain_text() else None,
        "max_output_tokens": settings.max_tokens,
        "previous_response_id": call.get("previous_response_id"),
        "conversation": call.get("conversation_id"),
        "prompt": call.get("prompt"),
    }
