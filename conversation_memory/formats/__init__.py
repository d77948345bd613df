"""Wire formats: how each provider writes messages, read for the core and written back."""

from typing import Any

from .anthropic import ANTHROPIC
from .base import Body, WireFormat, dig, listed
from .chat import CHAT
from .responses import RESPONSES

__all__ = ["ANTHROPIC", "CHAT", "FORMATS", "RESPONSES", "format_of"]

FORMATS = (CHAT, RESPONSES, ANTHROPIC)

_ANTHROPIC_BLOCKS = ("tool_use", "tool_result", "thinking", "redacted_thinking", "compaction")


def format_of(messages: list[Any], params: Body | None = None) -> WireFormat:
    """For callers who do not say. Plain text reads the same in every format."""
    for message in messages:
        if type(message) is dict and len(message) == 2 and type(message.get("content")) is str:
            continue
        content = listed(dig(message, "content"))
        kinds = [dig(part, "type") for part in content]
        if any(kind in _ANTHROPIC_BLOCKS for kind in kinds) or any(dig(part, "source") for part in content):
            return ANTHROPIC
        is_item = dig(message, "role") is None and (
            dig(message, "call_id") or dig(message, "type") == "reasoning"
        )
        if is_item or "input_text" in kinds or "output_text" in kinds:
            return RESPONSES
    system = (params or {}).get("system")
    return (
        ANTHROPIC if system and isinstance(system, str | list) and params and "max_tokens" in params else CHAT
    )
