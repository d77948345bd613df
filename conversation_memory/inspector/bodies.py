"""A file that holds a chat request is replayed as it is: a transcript keeps only the words."""

import json
import os
from contextlib import suppress
from typing import Any

from ..errors import InputError
from ..formats import format_of
from ..formats.base import Wire, dig
from ..formats.chat import CHAT
from ..transcripts import Transcript, read_text


def body_in(path: str | os.PathLike[str], encoding: str | None, transcript: Transcript) -> Wire | None:
    """The `messages`, and any `tools`, that the transcript was read from, if they could be sent."""
    bodies = [body for body in _bodies(path, encoding) if _spoken(body) == len(transcript.messages)]
    said = {message.get("content") for message in transcript.messages}

    def agreement(body: Wire) -> int:
        return sum(CHAT.read(message).speech in said for message in body["messages"])

    return max(bodies, key=agreement, default=None)


def _bodies(path: str | os.PathLike[str], encoding: str | None) -> list[Any]:
    """A list of messages, a request or a list of requests, as JSON or JSON Lines."""
    with suppress(InputError, ValueError):
        text = read_text(path, encoding=encoding)
        try:
            value = json.loads(text)
        except ValueError:
            value = [json.loads(line) for line in text.split("\n") if line.strip()]
        values = value if isinstance(value, list) else [value]
        return [{"messages": values}] if dig(values, 0, "role") else values
    return []


def _spoken(body: Any) -> int | None:
    """How many of its messages a transcript would keep, or None if it is no chat request."""
    messages = dig(body, "messages")
    if isinstance(messages, list) and all(isinstance(message, dict) for message in messages):
        with suppress(InputError):
            if format_of(messages) is CHAT:
                return sum(
                    bool(
                        one.speech or one.calls or one.role == "tool" or (one.role == "system" and one.texts)
                    )
                    for one in map(CHAT.read, messages)
                )
    return None
