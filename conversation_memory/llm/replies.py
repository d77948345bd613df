"""Chat completion replies, whole or streamed, turned into text. No I/O."""

import codecs
import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..errors import ProviderError
from .events import EventReader

_BROKE_OFF = "The model's reply broke off before its end."
_EARLY_ENDS = ("length", "content_filter")


class CutOff(str):
    """The text of a reply that the server ended early. A stream that was so ended closes with an empty one.

    It is a string so that it passes through any function that a caller puts around a model.
    """

    __slots__ = ()


def joined(pieces: Iterable[str]) -> str:
    """A reply's pieces as one text, which is `CutOff` if the reply was."""
    pieces = list(pieces)
    return (CutOff if any(isinstance(piece, CutOff) for piece in pieces) else str)("".join(pieces))


@dataclass(frozen=True)
class Reply:
    """A model's answer, or one event's part of it."""

    text: str
    finish_reason: str | None = None
    usage: object = field(default=None, compare=False)


class _ReportedError(ProviderError):
    """The server's own word on a failure, under status 200."""


def read_reply(body: bytes) -> Reply:
    reply = _read(body, "message")
    text = _units(reply.text).decode("utf-16-le", "replace")
    return Reply(
        CutOff(text) if reply.finish_reason in _EARLY_ENDS else text, reply.finish_reason, reply.usage
    )


class StreamReader:
    """Takes server-sent events in fragments of any size, and gives back the text that they carry."""

    def __init__(self) -> None:
        self._events = EventReader()
        # JSON escapes a character such as an emoji as two halves, which may come in two events.
        self._characters = codecs.getincrementaldecoder("utf-16-le")("replace")
        self._complete = self._cut_off = False
        self.usage: object = None

    def feed(self, fragment: bytes) -> list[str]:
        return list(filter(None, map(self._piece, self._events.feed(fragment))))

    def close(self) -> list[str]:
        """A stream that just stops would otherwise pass for a whole reply."""
        try:
            pieces = list(map(self._piece, self._events.close()))
        except _ReportedError:
            raise
        except ProviderError:
            raise ProviderError(_BROKE_OFF) from None
        if whole := self._events.other_lines:  # the server does not stream
            text = read_reply(bytes(whole)).text
            pieces, self._cut_off = [text], isinstance(text, CutOff)
        elif not self._complete:
            raise ProviderError(_BROKE_OFF)
        pieces = list(filter(None, [*pieces, self._characters.decode(b"", final=True)]))
        return [*pieces, CutOff()] if self._cut_off else pieces

    def _piece(self, data: bytes) -> str:
        if data == b"[DONE]":
            self._complete = True
            return ""
        reply = _read(data, "delta")
        self._complete |= bool(reply.finish_reason)
        self._cut_off |= reply.finish_reason in _EARLY_ENDS
        self.usage = reply.usage or self.usage
        return self._characters.decode(_units(reply.text))


def _read(body: bytes, key: str) -> Reply:
    text = body.decode("utf-8-sig", "replace")
    try:
        data = json.loads(text)
        # Azure, and a stream's closing usage event, send no choices.
        choice = (data.get("choices") or [{}])[0]
        if data.get("error") or data.get("object") == "error" or choice.get("finish_reason") == "error":
            raise _ReportedError("The model's server reported an error in its reply.", 200, text)
        if key == "delta" and choice.get("index"):  # with n > 1, the other replies come in between
            return Reply("")
        message = choice[key] if key == "message" else choice.get(key) or {}
        content = message.get("content") or message.get("refusal") or ""
        if not isinstance(content, str):
            content = "".join(part.get("text", "") for part in content)
        return Reply(content, choice.get("finish_reason"), data.get("usage"))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ProviderError("The reply is not a chat completion. Check the base URL.", 200, text) from None


def _units(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")
