"""Turns the caller's messages into the core's, counting their tokens."""

from dataclasses import dataclass

from ..core.analysis import Analysis, Count, Message
from ..core.arguments import long_values, replaced
from ..core.outputs import judged, output_parts
from ..core.parts import may_have_parts, speech_parts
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

    def judged(self, reading: Reading) -> Analysis:
        return judged(self.speech(reading), [output_parts(output.text) for output in reading.outputs])

    def message(self, wire: Wire, reading: Reading) -> Message:
        speech, parts = self.speech(reading), None
        if may_have_parts(speech.text):
            parts = speech_parts(speech, by_model=reading.role == "assistant")
        outputs = reading.outputs if self.tool_results else ()
        if outputs and not speech.text:
            parts = ()
        tokens = self.size(reading)
        return Message(
            reading.role,
            tokens,
            speech,
            reading.name,
            reading.time,
            reading.calls_tools,
            reading.leads_on,
            self._value_sizes(wire, tokens) if reading.calls else tuple(map(self.count, reading.results)),
            tuple(reading.calls),
            parts,
            tuple((call_id, output_parts(text, failed)) for call_id, text, failed in outputs),
        )

    def _value_sizes(self, wire: Wire, tokens: int) -> tuple[int, ...]:
        """Of its long arguments. Formats escape them differently, so the message is counted without them."""
        lengths = list[int]()

        def emptied(arguments: str) -> str:
            values = long_values(arguments)
            lengths.extend(self.count(value.text) for value in values)
            return replaced(arguments, values, [""] * len(values))

        bare = self.format.cut_arguments(wire, emptied)
        saved = tokens - self.size(self.format.read(bare)) if lengths else 0
        return tuple(max(0, saved) * length // (sum(lengths) or 1) for length in lengths)
