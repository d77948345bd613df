"""Chat completion replies, whole or streamed, turned into text. No I/O."""

import json
import re
from dataclasses import dataclass

from ..errors import ProviderError

_LINE_END = re.compile(rb"\r\n|\r|\n")  # not str.splitlines, which also breaks on U+2028 inside JSON
_LONGEST_EVENT = 16 * 1024 * 1024


@dataclass(frozen=True)
class Reply:
    text: str
    finish_reason: str | None = None


def read_reply(body: bytes, key: str = "message") -> Reply:
    text = body.decode("utf-8", "replace")
    try:
        data = json.loads(text)
        if data.get("error"):
            raise ProviderError("The model's server reported an error in its reply.", 200, text)
        # Azure, and a stream's closing usage event, send no choices.
        choice = data["choices"][0] if key == "message" else (data.get("choices") or [{}])[0]
        message = choice[key] if key == "message" else choice.get(key) or {}
        content = message.get("content") or message.get("refusal") or ""
        if not isinstance(content, str):
            content = "".join(part.get("text", "") for part in content)
        return Reply(content, choice.get("finish_reason"))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ProviderError("The reply is not a chat completion. Check the base URL.", 200, text) from None


class StreamReader:
    """Takes server-sent events in fragments of any size, and gives back the text that they carry."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._data: list[bytes] = []
        self._size = 0
        self._after_return = False
        self._complete = False

    def feed(self, fragment: bytes) -> list[str]:
        if not fragment:
            return []
        skip = self._after_return and fragment.startswith(b"\n")
        self._after_return = fragment.endswith(b"\r")
        *ends, rest = _LINE_END.split(fragment[skip:])
        pieces = []
        for end in ends:
            pieces.append(self._line(bytes(self._partial + end)))
            self._partial.clear()
        self._partial += rest
        if len(self._partial) + self._size > _LONGEST_EVENT:
            raise ProviderError("The model's server sent a stream event of more than 16 MB.")
        return [piece for piece in pieces if piece]

    def close(self) -> list[str]:
        """A stream that just stops would otherwise pass for a whole reply."""
        pieces = self.feed(b"\n\n\n")
        if not self._complete:
            raise ProviderError("The model's reply broke off before its end.")
        return pieces

    def _line(self, line: bytes) -> str:
        if line.startswith(b"data:"):
            self._data.append(line[5:].strip())
            self._size += len(line)
        if line:
            return ""
        data, self._data, self._size = b"\n".join(self._data), [], 0
        if data in (b"", b"[DONE]"):
            self._complete |= bool(data)
            return ""
        reply = read_reply(data, "delta")
        self._complete |= reply.finish_reason is not None
        return reply.text
