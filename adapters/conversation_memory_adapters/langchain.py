"""Memory for LangChain agents: `create_agent(model, middleware=[MemoryMiddleware(budget=8000)])`.

The hook wraps the model call, so the graph's state and its checkpoints never hold memory.
"""

import logging
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from conversation_memory import Memory
from conversation_memory.seams import (
    ANTHROPIC,
    CHAT,
    RESPONSES,
    Call,
    ChatFormat,
    Condenser,
    Flow,
    Prepared,
    Reading,
    ToolCall,
    Wire,
    arun,
    as_json,
    cut_field,
    dig,
    engine_for,
    flattened,
    needs_extra,
    parts_of,
    request_for,
    run,
    split_options,
    tool_call,
)

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
    from langchain_core.messages import (
        AIMessage,
        BaseMessage,
        HumanMessage,
        SystemMessage,
        convert_to_messages,
    )
    from langchain_core.runnables import ensure_config
    from langchain_core.utils.function_calling import convert_to_openai_tool

    from ._langchain_models import ModelCall

__all__ = ["MemoryMiddleware"]

log = logging.getLogger("conversation_memory")

_CALL_BLOCKS = ("tool_use", "tool_call", "function_call")  # repeats of the message's tool_calls
_THOUGHT_BLOCKS = ("thinking", "redacted_thinking", "reasoning", "reasoning_content")


class MemoryMiddleware(AgentMiddleware[Any, Any]):
    """Pass `Memory`'s options, or `memory=`. List it last, so that it sees what other middleware adds.

    `context`, `pin` and `budget` go in `config={"configurable": {"conversation_memory": {...}}}`.
    """

    def __init__(self, *, memory: Memory | None = None, **options: Any) -> None:
        super().__init__()
        self._engine = engine_for(memory, options)
        self._warned_of_order = False

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        response: ModelResponse[Any] = run(self._call(request, handler, is_async=False))
        return response

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        response: ModelResponse[Any] = await arun(self._call(request, handler, is_async=True))
        return response

    def forget(self, messages: Iterable[Any]) -> None:
        """`Memory.forget`, for LangChain's messages."""
        self._engine.forget("", _MESSAGES, [_wire(message) for message in convert_to_messages(messages)])

    def _is_last(self, handler: Callable[..., Any]) -> bool:
        """Later middleware may mask the messages, or choose the model, and the condenser would bypass it."""
        is_last = getattr(handler, "__name__", "").startswith("_execute_model")  # LangChain's own last step
        if not (is_last or self._warned_of_order or self._engine.settings.condenser == "rules"):
            self._warned_of_order = True
            log.warning(
                "Other middleware handles model calls after MemoryMiddleware. A condenser would bypass it, "
                "so none is called, and rules choose the record. List MemoryMiddleware last."
            )
        return is_last

    def _call(self, call: ModelRequest[Any], handler: Callable[..., Any], *, is_async: bool) -> Flow[Any]:
        options, _ = split_options(ensure_config().get("configurable"))
        target = ModelCall.of(call.model, call.model_settings)
        model, settings = target.model, flattened(target.all_settings())
        history: list[Any] = convert_to_messages(call.messages)
        name = _first_text(model, "model_name", "model", "model_id")
        endpoint = (
            _first_text(model, "openai_api_base", "anthropic_api_url", "base_url") or type(model).__name__
        )
        system = _wire(call.system_message)["content"] if call.system_message else ""
        body = {
            **settings,
            "model": name,
            "messages": [_wire(message) for message in history],
            "system": system,
            "tools": [
                tool if isinstance(tool, dict) else convert_to_openai_tool(tool)
                for tool in call.tools or settings.get("tools") or ()
                if not dig(tool, "extras", "defer_loading")
            ],
            "response_format": _schemas(call.response_format),
        }
        if target.can_condense:
            options["condenser"] = Condenser(
                target.acondense if is_async else target.condense, (endpoint, name)
            )
        request = request_for(
            _MESSAGES, body, endpoint=endpoint, may_condense=self._is_last(handler), **options
        )
        if request is None:
            return (yield Call(lambda: handler(call)))

        def send(prepared: Prepared) -> Any:
            return handler(
                call.override(messages=prepared._layout.restored(history, prepared.messages, _with))
            )

        texts = _MESSAGES.read({"role": "system", "content": system}).texts
        response, observe = yield from self._engine.exchange(replace(request, system=tuple(texts)), send)
        observe({"usage": dig(response, "result", 0, "usage_metadata")})
        return response


class _Messages(ChatFormat):
    """Chat messages whose content may be in any provider's blocks, or in LangChain's standard ones."""

    binds_thinking = True
    held_fields = (*RESPONSES.held_fields, *ANTHROPIC.held_fields, "use_previous_response_id")
    unseen_fields = (*CHAT.unseen_fields, *RESPONSES.unseen_fields, *ANTHROPIC.unseen_fields)

    def read(self, message: Wire) -> Reading:
        if isinstance(message["content"], str):
            return super().read(message)
        if _holds_results(message):
            return ANTHROPIC.read(message)
        blocks = parts_of(message["content"])
        skipped = _THOUGHT_BLOCKS + (_CALL_BLOCKS if message.get("tool_calls") else ())
        reading = super().read({**message, "content": [b for b in blocks if b.get("type") not in skipped]})
        for block in blocks:
            if (kind := block.get("type")) in _THOUGHT_BLOCKS:
                sealed = _signature(block) or block.get("encrypted_content")
                reading.add_reasoning(str(block.get(kind) or block.get("summary") or ""), sealed)
                reading.guessed |= not sealed
        return reading

    def _calls(self, message: Wire) -> list[ToolCall]:
        return [tool_call(*call) for call in message["tool_calls"]]

    def needed(self, messages: list[Any]) -> set[int]:
        summaries = (at for at in reversed(range(len(messages))) if _holds_summary(messages[at]))
        return set(islice(summaries, 1))

    def hides_earlier(self, message: Wire) -> bool:
        return ANTHROPIC.hides_earlier({"content": _blocks_as_sent(message)})

    def cut_results(self, message: Wire, cut: Callable[[str], str]) -> Wire:
        return (ANTHROPIC if _holds_results(message) else CHAT).cut_results(message, cut)

    def cut_arguments(self, message: Wire, cut: Callable[[str], str]) -> Wire:
        return {**message, "tool_calls": [cut_field(call, 2, cut) for call in message["tool_calls"]]}

    def without_thinking(self, message: Wire) -> Wire | None:
        blocks = message["content"]
        if (
            message["role"] != "assistant"
            or isinstance(blocks, str)
            or message.get("provider") == "google_genai"
        ):
            return message
        kept = [block for block in blocks if not (block.get("type") in _THOUGHT_BLOCKS and _signature(block))]
        if len(kept) == len(blocks):
            return message
        return {**message, "content": kept or ""} if kept or message.get("tool_calls") else None


_MESSAGES = _Messages()


def _signature(block: Wire) -> object:
    places = [("signature",), ("data",), ("extras", "signature"), ("reasoning_content", "signature")]
    return next(filter(None, (dig(block, *place) for place in places)), None)


def _blocks_as_sent(message: Wire) -> list[Any]:
    """LangChain's standard form wraps the blocks that it does not know."""
    blocks = () if isinstance(message["content"], str) else message["content"]
    return [block.get("value") if block.get("type") == "non_standard" else block for block in blocks]


def _holds_summary(message: Wire) -> bool:
    """Anthropic's or OpenAI's. One that failed holds nothing."""
    summaries = (block for block in _blocks_as_sent(message) if dig(block, "type") == "compaction")
    return any(block.get("content") or block.get("encrypted_content") for block in summaries)


def _holds_results(message: Wire) -> bool:
    blocks = parts_of(message["content"])
    return message["role"] == "user" and any(block.get("type") == "tool_result" for block in blocks)


def _wire(message: BaseMessage) -> Wire:
    content = message.content
    if not isinstance(content, str):
        content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in content]
    wire: Wire = {"role": "tool", "content": content}
    if isinstance(message, AIMessage):
        calls = [[c["id"], c["name"], c["args"]] for c in (*message.tool_calls, *message.invalid_tool_calls)]
        wire |= {
            "role": "assistant",
            "tool_calls": calls,
            "provider": message.response_metadata.get("model_provider"),
        }
    elif isinstance(message, HumanMessage | SystemMessage):
        wire["role"] = "user" if isinstance(message, HumanMessage) else "system"
    elif role := getattr(message, "role", None):
        wire["role"] = {"human": "user", "ai": "assistant"}.get(role, role)
    else:
        wire["tool_call_id"] = getattr(message, "tool_call_id", None)
        wire["status"] = getattr(message, "status", None)
    return wire | {"name": message.name} if message.name else wire


def _with(message: Any, wire: Wire) -> Any:
    if not wire.get("tool_calls"):
        return message.model_copy(update={"content": wire["content"]})
    pairs = zip((*message.tool_calls, *message.invalid_tool_calls), wire["tool_calls"], strict=True)
    calls, valid = [{**call, "args": arguments} for call, (*_, arguments) in pairs], len(message.tool_calls)
    content, waiting = wire["content"], list(calls)
    if isinstance(content, list):
        content = [
            _repeating(block, waiting) if block.get("type") in _CALL_BLOCKS else block for block in content
        ]
    return message.model_copy(
        update={"content": content, "tool_calls": calls[:valid], "invalid_tool_calls": calls[valid:]}
    )


def _repeating(block: Wire, calls: list[Wire]) -> Wire:
    """A block that repeats a call, with that call's arguments. It takes the call off the list."""
    call = next((call for call in calls if call["id"] in (block.get("call_id"), block.get("id"))), None)
    if call is None:
        return block
    calls.remove(call)
    written = call["args"] if isinstance(call["args"], str) else as_json(call["args"])
    forms = {"input": call["args"], "args": call["args"], "arguments": written, "partial_json": written}
    return block | {name: form for name, form in forms.items() if name in block}


def _schemas(strategy: object) -> list[object]:
    """Of any strategy for structured output."""
    specs = dig(strategy, "schema_specs") or [dig(strategy, "schema_spec")]
    schemas = [dig(spec, "json_schema") or dig(strategy, "schema") for spec in specs]
    return list(filter(None, schemas))


def _first_text(model: object, *names: str) -> str | None:
    return next((text for name in names if isinstance(text := getattr(model, name, None), str)), None)
