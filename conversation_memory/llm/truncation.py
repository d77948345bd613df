"""Plain truncation, the baseline that memory is shown beside."""

from collections.abc import Callable, Sequence
from typing import Any


def truncated(
    messages: Sequence[dict[str, Any]], budget: int, count: Callable[[str], int]
) -> list[dict[str, Any]]:
    """The system prompt and the newest whole turns that fit. For messages of plain text."""
    front = [message for message in messages[:1] if message["role"] == "system"]
    used = 3 + sum(count(message["content"]) + 4 for message in front)
    start = len(messages)
    for index in reversed(range(len(front), len(messages))):
        used += count(messages[index]["content"]) + 4
        if used > budget and start < len(messages):
            break
        if messages[index]["role"] == "user" or index == len(front):
            start = index
    return [*front, *messages[start:]]
