"""Memory for pydantic-ai: `Agent(model, capabilities=[MemoryCapability(budget=8000)])`.

The hook changes one attempt's request and nothing else, so `all_messages()` stays as it was said. A history
processor would overwrite it.
"""

import copy
import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from conversation_memory import Memory
from conversation_memory.seams import (
    Condenser,
    Exchange,
    Request,
    Wire,
    arun,
    carried,
    engine_for,
    needs_extra,
    reasoned_limit,
    request_for,
    split_options,
    whole_text,
)

with needs_extra("pydantic-ai"):
    from pydantic_ai import RetryModelRequest, RunContext
    from pydantic_ai import messages as m
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.direct import model_request
    from pydantic_ai.models import Model, ModelRequestContext
    from pydantic_ai.models.fallback import FallbackModel
    from pydantic_ai.models.wrapper import WrapperModel

    from ._pydantic_parts import PARTS, History

__all__ = ["MemoryCapability"]

_HELD_BY_SERVER = ("_previous_response_id", "_previous_message_id", "_conversation_id")


class MemoryCapability(AbstractCapability[Any]):
    """Pass `Memory`'s options, or `memory=`.

    `context`, `pin` and `budget` go in `model_settings={"conversation_memory": {...}}`.
    """

    def __init__(self, *, memory: Memory | None = None, **options: Any) -> None:
        super().__init__()
        self._engine = engine_for(memory, options)
        self._exchange: Exchange | None = None  # of the attempt under way
        self._resending_to: Model | None = None

    @classmethod
    def get_serialization_name(cls) -> str | None:
        return None  # its options may be functions, which no agent spec can hold

    def get_ordering(self) -> CapabilityOrdering:
        """Last, wherever it is listed, so that it counts what others add and never sees what they mask."""
        return CapabilityOrdering(position="innermost", wrapped_by=(AbstractCapability,))

    def forget(self, messages: Sequence[m.ModelMessage]) -> None:
        """`Memory.forget`, for pydantic-ai's messages."""
        self._engine.forget("", PARTS, History(messages).wires)

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        return copy.copy(self)  # runs share the engine, and each has its own attempts

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        options, settings = split_options(request_context.model_settings)
        call = replace(request_context, model_settings=settings or None)  # type: ignore[arg-type]
        history = History(call.messages, ctx.run_id)
        if self._resending_to is not call.model:
            request = _request(call, history, options, self._others(ctx))
            self._exchange = self._engine.begin(request) if request else None
        self._resending_to = None
        if self._exchange is None:
            return call
        return replace(call, messages=history.restored(await arun(self._exchange.prepare())))

    def _others(self, ctx: RunContext[Any]) -> list[AbstractCapability[Any]]:
        """The run's capabilities from outermost to innermost, less pydantic-ai's own."""
        found: list[AbstractCapability[Any]] = []
        if ctx.root_capability:
            ctx.root_capability.apply(found.append)
        return [one for one in found if not type(one).__module__.startswith("pydantic_ai.")]

    async def on_model_request_error(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, error: Exception
    ) -> m.ModelResponse:
        if self._exchange and self._exchange.may_resend(error):
            self._resending_to = request_context.model
            raise RetryModelRequest from error
        raise error

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: m.ModelResponse
    ) -> m.ModelResponse:
        if self._exchange:
            self._exchange.accepted()
            self._exchange.observe(response)
        return response


def _request(
    call: ModelRequestContext,
    history: History,
    options: dict[str, Any],
    others: list[AbstractCapability[Any]],
) -> Request | None:
    model, parameters = call.model, call.model_request_parameters
    settings: dict[str, Any] = {**(model.settings or {}), **(call.model_settings or {})}
    tools = [
        {"name": tool.name, "description": tool.description, "parameters": tool.parameters_json_schema}
        for tool in parameters.declared_tool_defs.values()
        if not tool.defer_loading
    ]
    caching = settings.get("anthropic_cache") or settings.get("anthropic_cache_messages")
    body = {
        "model": model.model_name,
        "messages": history.wires,
        "tools": tools + [{"type": tool.kind} for tool in parameters.native_tools],
        "response_format": parameters.output_object and parameters.output_object.json_schema,
        "max_tokens": settings.get("max_tokens"),
        "extra_body": settings.get("extra_body"),
        "held": any(value for name, value in settings.items() if name.endswith(_HELD_BY_SERVER)),
        "cache_control": caching and {"ttl": "1h" if caching == "1h" else "5m"},
    }
    endpoint = model.base_url or model.system
    condenser = Condenser(functools.partial(_condense, model, settings, others), (endpoint, model.model_name))
    options = options | {"pin": history.pins(options.get("pin"))}
    request = request_for(PARTS, body, endpoint=endpoint, condenser=condenser, **options)
    instructions = tuple(part.content for part in parameters.instruction_parts or ())
    return request and replace(request, system=instructions)


def _bare(model: Model) -> Model:
    """A copy whose own settings, which it would add to any request, are only those that are carried."""
    bare = copy.copy(model)
    if isinstance(bare, WrapperModel):
        bare.wrapped = _bare(bare.wrapped)
    elif isinstance(bare, FallbackModel):
        bare.models = list(map(_bare, bare.models))
    vars(bare)["_settings"] = carried(vars(model).get("_settings") or {})
    return bare


async def _condense(
    model: Model, callers: dict[str, Any], others: list[AbstractCapability[Any]], messages: list[Wire]
) -> str:
    prompt: list[m.ModelMessage] = []
    for message in messages:
        role, text = message["role"], message["content"]
        if role == "assistant":
            prompt.append(m.ModelResponse([m.TextPart(text)]))
        else:
            prompt.append(
                m.ModelRequest([m.SystemPromptPart(text) if role == "system" else m.UserPromptPart(text)])
            )
    settings: Any = carried(callers) | {"max_tokens": reasoned_limit(callers.get("max_tokens"))}
    model = _bare(model)
    for capability in reversed(others):  # a wrapper acts after every hook, and may mask
        model = capability.get_wrapper_model(model) or model
    reply = await model_request(model, prompt, model_settings=settings, instrument=False)
    return whole_text([reply.text], cut_off=reply.finish_reason in ("length", "content_filter"))
