"""A conversation's messages, divided into turns and tool rounds, with running token totals."""

from bisect import bisect_left, bisect_right

from .message import Message


class History:
    """Leading system messages are no part of it. Later ones are, but belong to no turn's size."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.turn_starts: list[int] = []
        self.round_starts: list[int] = []
        self.instructions: list[int] = []
        self.totals = [0]  # totals[i] is the size of messages[:i]

    def append(self, message: Message) -> None:
        index = len(self.messages)
        if message.role == "system":
            self.instructions.append(index)
        elif message.role == "user" or not self.turn_starts:
            self.turn_starts.append(index)
        elif self._opens_round(message):
            self.round_starts.append(index)
        self.messages.append(message)
        self.totals.append(self.totals[-1] + (0 if message.role == "system" else message.tokens))

    def truncate(self, length: int) -> None:
        del self.messages[length:], self.totals[length + 1 :]
        for indexes in (self.turn_starts, self.round_starts, self.instructions):
            del indexes[bisect_left(indexes, length) :]

    def tokens(self, start: int, end: int) -> int:
        return self.totals[end] - self.totals[start]

    def turn_of(self, index: int) -> int:
        return bisect_right(self.turn_starts, index) - 1

    def turn(self, number: int) -> range:
        starts = self.turn_starts
        return range(starts[number], starts[number + 1] if number + 1 < len(starts) else len(self.messages))

    def rounds(self, turn: int) -> list[int]:
        """Where the turn may be divided without parting a tool call from its results."""
        span, starts = self.turn(turn), self.round_starts
        return starts[bisect_left(starts, span.start) : bisect_left(starts, span.stop)]

    def round_of(self, index: int) -> range:
        turn = self.turn(self.turn_of(index))
        edges = [turn.start, *self.rounds(self.turn_of(index)), turn.stop]
        after = bisect_right(edges, index)
        return range(edges[after - 1], edges[after])

    def _opens_round(self, message: Message) -> bool:
        if message.role != "assistant":
            return False
        before = next(earlier for earlier in reversed(self.messages) if earlier.role != "system")
        return before.role != "assistant" or not (
            before.calls_tools or before.leads_on or message.calls_tools
        )
