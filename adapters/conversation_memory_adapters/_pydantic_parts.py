"""pydantic-ai's messages as light wires, and back.

One request may hold the system prompt, tool returns and the next user prompt, which stay or go separately, so
each of its parts is a wire. A response is one wire.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pydantic_ai.messages as m

from conversation_memory.seams import (
    ANTHROPIC,
    MEASURES,
    RESPONSES,
    ChatFormat,
    Prepared,
    Reading,
    ToolCall,
    ToolOutput,
    Wire,
    as_json,
    check_pins,
    cut_field,
    parts_of,
    tool_call,
)

# Parts that stay in effect for the rest of the conversation.
_STANDING = (
    m.SystemPromptPart,
    m.InstructionCapabilityPart,
    m.InstructionBaselinePart,
    m.InstructionDeltaPart,
    m.ToolAvailabilityDeltaPart,
    m.CapabilityLoadDeltaPart,
    m.ModelSettingsDeltaPart,
    m.CompactionPart,
)


class _Parts(ChatFormat):
    """pydantic-ai's parts as chat messages."""

    binds_thinking = True
    held_fields = (*RESPONSES.held_fields, *ANTHROPIC.held_fields, "held")

    def read(self, message: Wire) -> Reading:
        reading = super().read({**message, "content": _without(message["content"], "thinking")})
        for block in parts_of(message["content"]):
            if block["type"] == "thinking":
                reading.add_reasoning(block["thinking"], block["signature"])
        for shown, sealed in message.get("unspoken", ()):
            reading.add_reasoning(shown, sealed)
            reading.guessed |= not sealed
        if not message.get("may_cut"):
            reading.texts, reading.results = reading.texts + reading.results, []
        if "retries" in message:
            reading.outputs = [ToolOutput.of(message["retries"], message["unspoken"][0][0], failed=True)]
        elif "returns" in message:
            reading.outputs = [ToolOutput.of(*returned) for returned in message["returns"]]
        elif "tool_call_id" not in message:
            reading.outputs = []
        return reading

    def _calls(self, message: Wire) -> list[ToolCall]:
        return [tool_call(*call) for call in message["tool_calls"]]

    def cut_arguments(self, message: Wire, cut: Callable[[str], str]) -> Wire:
        calls = [
            cut_field(call, 2, cut) if call[0] in message["may_cut"] else call
            for call in message["tool_calls"]
        ]
        return {**message, "tool_calls": calls}

    def hides_earlier(self, message: Wire) -> bool:
        return bool(message.get("summarises"))

    def can_join(self, message: Wire) -> bool:
        """Not if it holds objects of the caller's, which only its own part can give back."""
        return not any("item" in block for block in parts_of(message["content"]))

    def can_mark(self, message: Wire, part: Wire) -> bool:
        return message["role"] == "user" and super().can_mark(message, part)

    def without_thinking(self, message: Wire) -> Wire | None:
        return ANTHROPIC.without_thinking(message) or (
            {**message, "content": []} if message["tool_calls"] else None
        )


PARTS = _Parts()


class History:
    """A run's messages, their wires, and the way back from the wires that were kept."""

    def __init__(self, messages: Sequence[m.ModelMessage], run_id: str | None = None) -> None:
        self._messages = messages
        self.wires: list[Wire] = []
        self._places: list[tuple[int, int]] = []  # of each wire: its message, and its part if in a request
        for index, message in enumerate(messages):
            if isinstance(message, m.ModelResponse):
                found = [(0, _response_wire(message))]
            else:
                found = list(
                    _request_wires(message, self._starts_run(index, run_id), index == len(messages) - 1)
                )
            self.wires += [wire for _, wire in found]
            self._places += [(index, at) for at, _ in found]

    def pins(self, pin: object) -> list[int]:
        """The wires of the pinned messages, and of the provider's newest summary."""
        pinned = {*check_pins(pin, len(self._messages))}
        for index in reversed(range(len(self._messages))):
            if any(map(_is_summary, self._messages[index].parts)):
                pinned.add(index)
                break
        return [at for at, (index, _) in enumerate(self._places) if index in pinned]

    def restored(self, prepared: Prepared) -> list[m.ModelMessage]:
        layout = prepared._layout
        kept: dict[int, dict[int, Wire | None]] = {}
        for origin, wire in zip(layout.origins, prepared.messages, strict=True):
            index, at = self._places[origin]
            kept.setdefault(index, {})[at] = wire if origin in layout.changed else None
        evicted = set(self._places) - {self._places[origin] for origin in layout.origins}
        first = min(
            (self._places[origin][0] for origin in layout.origins if self.wires[origin]["role"] != "system"),
            default=0,
        )
        restored = []
        message: Any
        for index, message in enumerate(self._messages):
            wires = kept.get(index, {})
            if isinstance(message, m.ModelResponse):
                parts = _response_parts(message, wires[0]) if wires else []
            else:
                # A part that has no wire is no longer shown to the model, and stays while its message does.
                parts = [
                    _with(part, changed) if (changed := wires.get(at)) else part
                    for at, part in enumerate(message.parts)
                    if at in wires or (index >= first and (index, at) not in evicted)
                ]
            if list(map(id, parts)) == list(map(id, message.parts)) and (parts or index >= first):
                restored.append(message)
            elif parts:
                restored.append(replace(message, parts=parts))
        return restored

    def _starts_run(self, index: int, run_id: str | None) -> bool:
        before = self._messages[index - 1].run_id if index else None
        after = self._messages[index + 1].run_id if index + 1 < len(self._messages) else run_id
        return before is None or before != after


def _request_wires(request: m.ModelRequest, starts_run: bool, newest: bool) -> Iterator[tuple[int, Wire]]:
    """In the order that keeps each with its own turn: instructions, tool returns, prompts, asides."""
    answers_tools = any(isinstance(part, m.BaseToolReturnPart | m.RetryPromptPart) for part in request.parts)
    prompts = [at for at, part in enumerate(request.parts) if isinstance(part, m.UserPromptPart)]
    # What a tool adds to its return looks like a user prompt. Only a new run's prompt is the user's own.
    spoken = prompts if not answers_tools else prompts[-1:] if starts_run else []
    ranked: list[tuple[int, int, Wire]] = []
    for at, part in enumerate(request.parts):
        if getattr(part, "scope", None) == "request" and not newest:
            continue
        if isinstance(part, _STANDING):
            ranked.append((0, at, {"role": "system", "content": _text_of(part)}))
        elif isinstance(part, m.BaseToolReturnPart):
            content = [
                {"type": "text", "text": part.model_response_str(wrap_if_error=False)},
                *_blocks(part.files),
            ]
            wire: Wire = {"role": "tool", "content": content, "tool_call_id": part.tool_call_id}
            ranked.append((1, at, wire | {"may_cut": part.tool_kind is None, "status": _status(part)}))
        elif isinstance(part, m.UserPromptPart):
            wire = {
                "role": "user" if at in spoken else "tool",
                "content": _blocks(part.content),
                "may_cut": True,
            }
            ranked.append((2 if at in spoken else 1, at, wire))
        elif isinstance(part, m.SpeechPart):
            ranked.append((2, at, {"role": "user", "content": part.transcript or ""}))
        else:
            wire = {"role": "tool", "content": "", "unspoken": [[_text_of(part), None]]}
            if isinstance(part, m.RetryPromptPart) and part.tool_name:
                wire["retries"] = part.tool_call_id
            ranked.append((1 if isinstance(part, m.RetryPromptPart) else 3, at, wire))
    return ((at, wire) for _, at, wire in sorted(ranked, key=lambda entry: entry[:2]))


def _response_wire(response: m.ModelResponse) -> Wire:
    content: list[Wire] = []
    calls, unspoken, returns = [], [], []
    for part in response.parts:
        if isinstance(part, m.TextPart | m.SpeechPart):
            content.append({"type": "text", "text": part.content})
        elif isinstance(part, m.ThinkingPart) and _is_bound(part):
            content.append({"type": "thinking", "thinking": part.content, "signature": part.signature})
        elif isinstance(part, m.BaseToolCallPart):
            calls.append([part.tool_call_id, part.tool_name, part.args_as_json_str()])
        elif isinstance(part, m.FilePart):
            content += _blocks([part.content])
        else:
            unspoken.append([_text_of(part), getattr(part, "signature", None)])
            if isinstance(part, m.BaseToolReturnPart):  # of a tool that the provider ran
                returns.append([part.tool_call_id, _text_of(part), _status(part) == "error"])
    wire = {"role": "assistant", "content": content, "tool_calls": calls, "unspoken": unspoken}
    own = [part.tool_call_id for part in response.tool_calls if part.tool_kind is None]
    return wire | {"returns": returns, "may_cut": own, "summarises": any(map(_is_summary, response.parts))}


def _response_parts(response: m.ModelResponse, wire: Wire | None) -> list[Any]:
    """Without the thinking that its wire has lost, and with the arguments that it has now."""
    if wire is None:
        return list(response.parts)
    thinks = any(block["type"] == "thinking" for block in wire["content"])
    arguments, parts = (call[2] for call in wire["tool_calls"]), list[Any]()
    for part in response.parts:
        if isinstance(part, m.BaseToolCallPart) and (now := next(arguments)) != part.args_as_json_str():
            parts.append(replace(part, args=now))
        elif thinks or not _is_bound(part):
            parts.append(part)
    return parts


def _is_summary(part: object) -> bool:
    """A compaction that failed holds nothing."""
    return isinstance(part, m.CompactionPart) and bool(part.content or part.encrypted_content)


def _status(part: m.BaseToolReturnPart) -> str:
    return "success" if part.outcome == "success" else "error"


def _is_bound(part: object) -> bool:
    """Whether it is one of Claude's thinking blocks, whichever cloud served it."""
    provider = str(getattr(part, "provider_name", ""))
    return (
        isinstance(part, m.ThinkingPart)
        and bool(part.signature)
        and ("anthropic" in provider or "bedrock" in provider)
    )


def _blocks(content: str | Sequence[Any]) -> Any:
    """`item` is the place of the caller's own object, which a block only stands in for."""
    if isinstance(content, str):
        return content
    blocks: list[Wire] = []
    for at, item in enumerate(content):
        if isinstance(item, m.CachePoint):
            if blocks:
                blocks[-1]["cache_control"] = {"ttl": item.ttl}
        elif isinstance(item, str):
            blocks.append({"type": "text", "text": item})
        elif isinstance(item, m.TextContent):
            blocks.append({"type": "text", "text": item.content, "item": at})
        else:
            kind = getattr(item, "media_type", "") if isinstance(item, m.BinaryContent) else item.kind
            kind = next((name for name in ("image", "audio") if name in kind), "file")
            size = MEASURES.of(item.data, kind) if isinstance(item, m.BinaryContent) else None
            detail = (getattr(item, "vendor_metadata", None) or {}).get("detail")
            blocks.append({"type": kind, "item": at, "measured": size, "detail": detail})
            if kind == "file" and size == [] and not item.is_video:
                blocks[-1]["data"] = item.data  # it may be text
    return blocks


def _with(part: Any, wire: Wire) -> Any:
    content = wire["content"]
    if isinstance(part, m.BaseToolReturnPart):
        text, *files = [part.files[b["item"]] if "item" in b else b["text"] for b in parts_of(content)]
        return replace(part, content=[text, *files] if files else text) if wire["may_cut"] else part
    if isinstance(part, m.SpeechPart) or isinstance(content, str):
        return (
            replace(part, content=content)
            if isinstance(part, m.UserPromptPart)
            else m.UserPromptPart(_items(part, content))
        )
    return replace(part, content=_items(part, content))


def _items(part: Any, content: Any) -> list[Any]:
    items: list[Any] = []
    for block in parts_of(content):
        own = part.content[block["item"]] if "item" in block else None
        items.append(
            own if own is not None and getattr(own, "content", None) == block.get("text") else block["text"]
        )
        if marker := block.get("cache_control"):
            items.append(m.CachePoint(ttl=marker["ttl"]))
    return items


def _text_of(part: Any) -> str:
    for name in ("model_response_str", "model_response", "model_content"):
        if callable(render := getattr(part, name, None)):
            content = render()
            break
    else:
        content = getattr(part, "content", None) or ""
    content = getattr(content, "content", content)
    return content if isinstance(content, str) else as_json(_blocks(content))


def _without(content: Any, kind: str) -> Any:
    return content if isinstance(content, str) else [block for block in content if block["type"] != kind]
