"""Wire formats: how each provider writes messages, read for the core and written back."""

from itertools import compress
from operator import not_
from typing import Any

from .anthropic import ANTHROPIC
from .base import Body, WireFormat, column, holds_parts, parts_in, records
from .chat import CHAT
from .responses import RESPONSES

__all__ = ["ANTHROPIC", "CHAT", "FORMATS", "RESPONSES", "format_of"]

FORMATS = (CHAT, RESPONSES, ANTHROPIC)

_RESPONSES_PARTS = ("input_text", "output_text", "input_image", "input_file")
_ANTHROPIC_BLOCKS = (
    "server_tool_use",
    "mcp_tool_use",
    "tool_use",
    "tool_result",
    "thinking",
    "redacted_thinking",
    "compaction",
)


def format_of(messages: list[Any], params: Body | None = None) -> WireFormat:
    """For callers who do not say. Plain text reads the same in every format."""
    if holds_parts(messages):
        parts = parts_in(messages)
        kinds = set(filter(str.__instancecheck__, column(parts, "type")))
        roles = set(filter(str.__instancecheck__, column(messages, "role")))
        if "tool" in roles or "function" in roles:
            return CHAT
        if not kinds.isdisjoint(_RESPONSES_PARTS):
            return RESPONSES
        if "developer" not in roles and (
            not kinds.isdisjoint(_ANTHROPIC_BLOCKS) or any(column(parts, "source"))
        ):
            return ANTHROPIC
    if not all(column(messages, "role")):
        fields = records(messages)
        if any(compress(column(fields, "type"), map(not_, column(fields, "role")))):
            return RESPONSES
    system = (params or {}).get("system")
    return (
        ANTHROPIC if system and isinstance(system, str | list) and params and "max_tokens" in params else CHAT
    )
