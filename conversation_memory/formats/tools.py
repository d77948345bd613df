"""Tools: the definitions that a model is shown, and the text in what they return."""

import re
from collections.abc import Iterator
from typing import Any

BINARY = re.compile(r"data:[\w.+/-]+;base64,|[A-Za-z0-9+/_-]{512}")
LOADED_TOOL_TOKENS = 300  # a deferred definition, which the server puts in place of a reference to it

_OUTPUT_TEXTS = frozenset(
    {"text", "content", "title", "url", "source", "stdout", "stderr", "logs", "message", "error_code"}
)


def as_shown(tool: Any) -> Any:
    """Of a tool with `defer_loading`, OpenAI shows the name and description, and Anthropic nothing."""
    if not isinstance(tool, dict):
        return tool
    if isinstance(members := tool.get("tools"), list):  # a namespace, which speaks for its deferred members
        return {**tool, "tools": [member for member in members if as_shown(member) is member]}
    function = tool.get("function")
    if not (tool.get("defer_loading") or (isinstance(function, dict) and function.get("defer_loading"))):
        return tool
    if tool.get("type") == "function" and "name" in tool:
        return {"name": tool["name"], "description": tool.get("description")}
    return None


def output_texts(value: object) -> Iterator[str]:
    """The readable text in any provider's blocks, at any depth."""
    if isinstance(value, list):
        for item in value:
            yield from output_texts(item)
    elif isinstance(value, dict):
        for name, item in value.items():
            if name in _OUTPUT_TEXTS or (name == "data" and value.get("type") == "text"):
                yield from output_texts(item)
    elif isinstance(value, str) and value and (" " in value or not BINARY.match(value)):
        yield value
