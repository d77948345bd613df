"""Turns the caller's messages into the core's, counting their tokens."""

from dataclasses import dataclass

from ..core.excerpt import Count
from ..core.message import Message, Speech
from ..errors import InputError
from ..formats.base import Reading, Wire, WireFormat, plain

MOST_MESSAGES = 1_000_000
MOST_CHARACTERS = 20_000_000  # in one message, apart from its media


@dataclass(frozen=True)
class Reader:
    """Equal readers give equal messages, so a reader is part of every cache key."""

    format: WireFormat
    count: Count
    speech_field: str | None

    def parse(self, message: object, position: int) -> tuple[Wire, Reading]:
        try:
            wire = plain(message)
            if not isinstance(wire, dict):
                raise InputError(f"it must be a dict or an SDK message object, not {type(message).__name__}")
            reading = self.format.read(wire)
            if sum(map(len, reading.texts)) + sum(map(len, reading.results)) > MOST_CHARACTERS:
                raise InputError(f"it holds more than {MOST_CHARACTERS:,} characters of text")
            return wire, reading
        except InputError as error:
            raise InputError(f"messages[{position}] cannot be used: {error}.") from None

    def size(self, reading: Reading) -> int:
        return (
            reading.extra_tokens + sum(map(self.count, reading.texts)) + sum(map(self.count, reading.results))
        )

    def speech(self, reading: Reading) -> Speech:
        return Speech(reading.speech, self.speech_field)

    def message(self, reading: Reading) -> Message:
        return Message(
            reading.role,
            self.size(reading),
            self.speech(reading),
            reading.name,
            reading.time,
            reading.calls_tools,
            reading.leads_on,
            tuple(map(self.count, reading.results)) if reading.results else (),
        )
