"""Turns the caller's messages into the core's, counting their tokens."""

from dataclasses import dataclass

from ..core.analysis import Analysis, Message
from ..core.excerpt import Count
from ..core.parts import may_have_parts, output_parts, speech_parts
from ..errors import InputError
from ..formats.base import Reading, Wire, WireFormat, plain
from ..recall.lookup import TOOL_NAME

MOST_MESSAGES = 1_000_000
MOST_CHARACTERS = 20_000_000  # in one message, apart from its media


@dataclass(frozen=True)
class Reader:
    """Equal readers give equal messages, so a reader is part of every cache key."""

    format: WireFormat
    count: Count
    speech_field: str | None
    tool_results: bool = False  # whether to remember them

    def parse(self, message: object, position: int) -> tuple[Wire, Reading]:
        try:
            wire = plain(message)
            if not isinstance(wire, dict):
                raise InputError(f"it must be a dict or an SDK message object, not {type(message).__name__}")
            reading = self.format.read(wire)
            if self.length(reading) > MOST_CHARACTERS:
                raise InputError(f"it holds more than {MOST_CHARACTERS:,} characters of text")
            return wire, reading
        except InputError as error:
            raise InputError(f"messages[{position}] cannot be used: {error}.") from None

    def length(self, reading: Reading) -> int:
        return sum(map(len, reading.texts)) + sum(map(len, reading.results))

    def size(self, reading: Reading) -> int:
        return (
            reading.extra_tokens + sum(map(self.count, reading.texts)) + sum(map(self.count, reading.results))
        )

    def speech(self, reading: Reading) -> Analysis:
        return Analysis(reading.speech, self.speech_field)

    def message(self, reading: Reading) -> Message:
        speech, parts = self.speech(reading), None
        if may_have_parts(speech.text):
            parts = speech_parts(speech, by_model=reading.role == "assistant")
        if reading.outputs and self.tool_results:
            outputs = [part for output in reading.outputs for part in output_parts(*output)]
            parts = (*outputs, *((speech,) if parts is None else parts)[: len(speech.text)])
        # What our own search tool returned is memory already.
        calls = tuple(call for call in reading.calls if call.name != TOOL_NAME) if reading.calls else ()
        return Message(
            reading.role,
            self.size(reading),
            speech,
            reading.name,
            reading.time,
            reading.calls_tools,
            reading.leads_on,
            tuple(map(self.count, reading.results)) if reading.results else (),
            calls,
            parts,
        )
