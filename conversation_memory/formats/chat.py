"""OpenAI chat completions."""

import re
from collections.abc import Callable
from typing import Any

from ..core.analysis import Role
from ..errors import InputError
from .base import (
    Body,
    Reading,
    ToolCall,
    ToolOutput,
    Wire,
    WireFormat,
    as_json,
    column,
    cut_field,
    dig,
    listed,
    parts_of,
    text_in,
    tool_call,
)
from .condenser import carried, chat_limits, whole_text
from .media import AUDIO_TOKENS

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_UNSPOKEN_FIELDS = ("tool_calls", "function_call", "tool_call_id")
_PARSED = "parsed_arguments"  # a copy that the openai SDK's helpers send along, and no model reads
_REASONING_BLOCKS = ("thinking_blocks", "reasoning_details")  # LiteLLM's and OpenRouter's
_REASONING_TEXTS = ("reasoning_content", "reasoning")  # which repeat those blocks, where there are any
# Gemini's, beside a call or, through LiteLLM, within its id. Arguments are escaped, and so never match.
_THOUGHT_SIGNATURE = re.compile(r'(?:thought_?[sS]ignature": "|__thought__)([\w+/=-]+)')


class ChatFormat(WireFormat):
    """Messages with a role each, where a tool's result is a message of its own."""

    path = "/chat/completions"
    schema_fields = ("tools", "functions", "response_format")
    reply_limit_fields = ("max_completion_tokens", "max_tokens")
    unseen_fields: tuple[str, ...] = ("web_search_options", "plugins", "data_sources")

    def read(self, message: Wire) -> Reading:
        wire_role = message.get("role")
        if not isinstance(wire_role, str) or wire_role not in _ROLES:
            raise InputError(f"its role must be one of {', '.join(_ROLES)}")
        reading = self.reading(_ROLES[wire_role])
        said = _read_content(message.get("content"), reading)
        if reading.role == "tool":
            reading.results = said
            # The older role "function" names its call by the function's name.
            call_id = message.get("tool_call_id") or message.get("name")
            reading.outputs.append(ToolOutput.of(call_id, said, message.get("status") == "error"))
        else:
            reading.texts += said
        if len(message) > 2 or "content" not in message:
            said = said + _read_other_fields(message, reading)
        if reading.role in ("user", "assistant"):
            reading.set_speech(said)
        if reading.role == "assistant" and (message.get("tool_calls") or message.get("function_call")):
            reading.calls_tools, reading.calls = True, self._calls(message)
        return reading

    def _calls(self, message: Wire) -> list[ToolCall]:
        calls = []
        for call in listed(message.get("tool_calls")):
            called = dig(call, "function") or dig(call, "custom")
            arguments = dig(called, "arguments") or dig(called, "input")
            calls.append(tool_call(dig(call, "id"), dig(called, "name"), arguments))
        if name := dig(message, "function_call", "name"):
            calls.append(tool_call(name, name, dig(message, "function_call", "arguments")))
        return calls

    def condenser_body(self, body: Body, endpoint: str, messages: list[Wire]) -> Wire:
        return {**carried(body), "messages": messages, **chat_limits(body, endpoint)}

    def condenser_text(self, reply: object) -> str:
        choice = dig(reply, "choices", 0)
        cut_off = dig(choice, "finish_reason") in ("length", "content_filter")
        return whole_text([dig(choice, "message", "content")], cut_off=cut_off)

    def cut_results(self, message: Wire, cut: Callable[[str], str]) -> Wire:
        content = message["content"]
        if isinstance(content, str):
            return {**message, "content": cut(content)}
        parts = [
            {**part, "text": cut(part["text"])} if part.get("type") == "text" else part for part in content
        ]
        return {**message, "content": parts}

    def cut_arguments(self, message: Wire, cut: Callable[[str], str]) -> Wire:
        def within(holder: Any, name: str, field: str) -> Any:
            return (
                {**holder, name: cut_field(holder[name], field, cut)}
                if isinstance(holder, dict) and name in holder
                else holder
            )

        if calls := listed(message.get("tool_calls")):
            calls = [within(_unparsed(call), "function", "arguments") for call in calls]
            calls = [within(call, "custom", "input") for call in calls]
            message = {**message, "tool_calls": calls}
        return within(message, "function_call", "arguments")  # type: ignore[no-any-return]

    def holds_thinking(self, messages: list[Wire]) -> bool:
        return self.binds_thinking or any(any(column(messages, name)) for name in _REASONING_BLOCKS)

    def without_thinking(self, message: Wire) -> Wire | None:
        """Claude's, where LiteLLM and OpenRouter put it."""
        if message.get("thinking_blocks"):
            own = message.get("provider_specific_fields")
            repeated = (
                {"provider_specific_fields": _less(own, "thinking_blocks")} if isinstance(own, dict) else {}
            )
            return _less(message, "thinking_blocks") | repeated
        details = message.get("reasoning_details")
        if isinstance(details, list) and any("anthropic" in str(dig(item, "format")) for item in details):
            return _less(message, "reasoning_details")
        return message


def _less(fields: Wire, name: str) -> Wire:
    return {key: value for key, value in fields.items() if key != name}


def _read_content(content: Any, reading: Reading) -> list[str]:
    if content is None or isinstance(content, str):
        return [content] if content else []
    said = []
    for part in parts_of(content):
        kind = part.get("type")
        if kind == "text" or (kind == "refusal" and reading.role == "assistant"):
            said.append(text_in(part, kind))
        elif not reading.add_media(part):
            reading.add_structure(part)
    return said


def _unparsed(call: Any) -> Any:
    function = call.get("function") if isinstance(call, dict) else None
    return {**call, "function": _less(function, _PARSED)} if isinstance(function, dict) else call


def _read_other_fields(message: Wire, reading: Reading) -> list[str]:
    """Count what stands beside the content, and return any of it that was spoken."""
    if (name := message.get("name")) is not None:
        if not isinstance(name, str):
            raise InputError("its name must be a string")
        reading.name = name
        reading.texts.append(name)
        reading.extra_tokens += 1
    if isinstance(time := message.get("time") or message.get("timestamp"), str):
        reading.time = time
    for value in filter(None, map(message.get, _UNSPOKEN_FIELDS)):
        text = value if isinstance(value, str) else as_json(value)
        if _PARSED in text and isinstance(value, list):
            text = as_json(list(map(_unparsed, value)))
        if "thought" in text:
            for signature in set(_THOUGHT_SIGNATURE.findall(text)) if reading.role == "assistant" else ():
                reading.add_reasoning("", signature)
                reading.guessed = True
            text = _THOUGHT_SIGNATURE.sub("", text)
        reading.texts.append(text)
    _read_reasoning(message, reading)
    said = []
    if isinstance(refusal := message.get("refusal"), str):
        said.append(refusal)
        reading.texts.append(refusal)
    if isinstance(audio := message.get("audio"), dict):
        reading.extra_tokens += AUDIO_TOKENS
        reading.guessed = True
        if isinstance(transcript := audio.get("transcript"), str):
            said.append(transcript)
    return said


def _read_reasoning(message: Wire, reading: Reading) -> None:
    blocks = next(filter(None, map(listed, map(message.get, _REASONING_BLOCKS))), [])
    shown = [dig(block, "thinking") or dig(block, "text") or dig(block, "summary") for block in blocks]
    for block, text in zip(blocks, shown, strict=True):
        reading.add_reasoning(str(text or ""), dig(block, "signature") or dig(block, "data"))
    for value in () if any(shown) else filter(None, map(message.get, _REASONING_TEXTS)):
        reading.texts.append(value if isinstance(value, str) else as_json(value))


CHAT = ChatFormat()
