"""A growing set of quoted sentences that stays within its room and never parts what belongs together."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from ..text.dates import day_of
from ..verifier.spans import read
from .analysis import Ref
from .log import Log
from .marks import Line
from .rendering import Quote, call_label, framed, label, quotes_of, render

Count = Callable[[str], int]

_AROUND_A_QUOTE = 1  # token; the other punctuation of a line merges with what is beside it
_AROUND_A_DAY = 2


@dataclass(frozen=True)
class Block:
    """Rendered quotes, as they open a message."""

    text: str = ""
    tokens: int = 0
    quotes: tuple[Quote, ...] = ()
    refs: frozenset[Ref] = frozenset()


class Excerpt:
    """A block in the making."""

    def __init__(self, log: Log, count: Count, frame: tuple[str, str], room: int) -> None:
        self.log = log
        self.refs: set[Ref] = set()
        self.lines: dict[Ref, Line] = {}
        self.left = room - count(framed([], frame))
        self._count, self._frame, self._room = count, frame, room
        self._groups: list[frozenset[Ref]] = []
        self._entries: set[int] = set()
        self._days: set[str | None] = {None}

    def cost(self, group: Iterable[Ref]) -> int:
        """About what these sentences would add. `finish` makes the exact count."""
        total, opened, days = 0, set(), set()
        for ref in group:
            if ref not in self.refs:
                total += self._count(self._text(ref))
                if ref.entry not in self._entries and ref.entry not in opened:
                    opened.add(ref.entry)
                    message, call = self.log.message_of(ref.entry), self.log.calls.get(ref.entry)
                    speaker = call_label(call.name, call.arguments) if call else label(message)
                    total += self._count(speaker) + _AROUND_A_QUOTE
                    if message.time and (day := day_of(message.time)) not in self._days and day not in days:
                        days.add(day)
                        total += self._count(day or "") + _AROUND_A_DAY
        return total

    def add_if_room(self, group: frozenset[Ref] | None, keeping: float = 0) -> bool:
        """Add the group if that leaves `keeping` tokens."""
        if group is None or (cost := self.cost(group)) > self.left - keeping:
            return False
        self.left -= cost
        self._groups.append(group - self.refs)
        self.refs |= group
        for ref in self._groups[-1]:
            self._entries.add(ref.entry)
            if time := self.log.message_of(ref.entry).time:
                self._days.add(day_of(time))
        return True

    def finish(self) -> Block:
        """Render, giving back the latest groups if the exact count turns out higher than the estimate."""
        while True:
            quotes = quotes_of(self.log, self.refs, self.lines)
            quotes = [replace(quote, time=day_of(quote.time)) if quote.time else quote for quote in quotes]
            text = render(quotes, self._frame)
            tokens = self._count(text) if text else 0
            if tokens <= self._room or not self._groups:
                return Block(text, tokens, tuple(quotes), frozenset(self.refs))
            while tokens > self._room and self._groups:
                group = self._groups.pop()
                self.refs -= group
                self._entries = {ref.entry for ref in self.refs}
                tokens -= self.cost(group)

    def _text(self, ref: Ref) -> str:
        if line := self.lines.get(ref):
            return read(self.log.entries[ref.entry].text, line)
        return self.log.sentence(ref).text
