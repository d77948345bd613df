"""The conversation to be replayed: its messages, its turns, and where a model was asked to speak."""

from collections.abc import Iterable
from typing import Any

from ..core.log import Log
from ..errors import InputError
from ..formats import format_of
from ..formats.base import Wire, message_list
from ..formats.chat import CHAT
from ..runtime.reader import Reader


class Script:
    def __init__(self, messages: Iterable[Any], reader: Reader) -> None:
        self.wires: list[Wire] = []
        self.log = Log()
        given = message_list(messages)
        if format_of(given) is not CHAT:
            raise InputError(
                "The inspector takes chat completions messages, not Anthropic's or Responses items."
            )
        for position, message in enumerate(given):
            wire, reading = reader.parse(message, position)
            self.wires.append(wire)
            self.log.append(reader.message(wire, reading))
        if not self.log.turn_starts:
            raise InputError("There is nothing to inspect: the conversation has no turns.")
        self.offset = self.log.turn_starts[0]  # leading instructions, which the engine's log lacks
        self.turns = len(self.log.turn_starts)

    def turn_of(self, index: int) -> int:
        """Counted from 1. Instructions belong to no turn, and give 0."""
        return 0 if self.log.messages[index].role == "system" else self.log.turn_of(index) + 1

    def requests(self, turn: int) -> list[int]:
        """The length of the history at each of a turn's model calls. A turn with no reply counts as one."""
        span = self.log.turn(turn - 1)
        ends = self.log.rounds(turn - 1)
        last = next(m for m in reversed(self.log.messages[span.start : span.stop]) if m.role != "system")
        return ends if ends and last.role == "assistant" else [*ends, span.stop]
