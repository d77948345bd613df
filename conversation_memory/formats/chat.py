"""OpenAI chat completions."""

from collections.abc import Callable
from typing import Any

from ..core.message import Role
from ..errors import InputError
from .base import AUDIO_TOKENS, FRAMING, Dialect, Reading, Wire, as_json, parts_of, text_in, without_reasoning
from .replies import dig

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_UNSPOKEN_FIELDS = ("tool_calls", "function_call", "tool_call_id", "reasoning_content", "reasoning")


class ChatDialect(Dialect):
    def read(self, message: Wire) -> Reading:
        wire_role = message.get("role")
        if not isinstance(wire_role, str) or wire_role not in _ROLES:
            raise InputError(f"its role must be one of {', '.join(_ROLES)}")
        reading = Reading(_ROLES[wire_role], extra_tokens=FRAMING)
        said = _read_content(message.get("content"), reading)
        if reading.role == "tool":
            reading.results = said
        else:
            reading.texts += said
        if len(message) > 2 or "content" not in message:
            said = said + _read_other_fields(message, reading)
        if reading.role == "user":
            reading.speech = "\n\n".join(said)
        elif reading.role == "assistant":
            reading.speech = without_reasoning("\n\n".join(said))
            reading.calls_tools = bool(message.get("tool_calls") or message.get("function_call"))
        return reading

    def cut_results(self, message: Wire, cut: Callable[[str], str]) -> Wire:
        content = message["content"]
        if isinstance(content, str):
            return {**message, "content": cut(content)}
        parts = [
            {**part, "text": cut(part["text"])} if part.get("type") == "text" else part for part in content
        ]
        return {**message, "content": parts}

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
        reading.texts.append(value if isinstance(value, str) else as_json(value))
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


CHAT = ChatDialect()
