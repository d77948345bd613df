"""A growing set of quoted sentences that stays within its room and never parts what belongs together."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ..text.dates import day_of
from ..verifier.spans import read
from .allotments import Refusal
from .analysis import Count, Passage, Ref
from .log import Log
from .marks import Line
from .rendering import GAP, Quote, call_label, framed, label, quotes_of, render

_AROUND_A_QUOTE = 1  # token; the other punctuation of a line merges with what is beside it
_AROUND_A_DAY = 2


@dataclass(frozen=True)
class Block:
    """Rendered quotes, as they open a message."""

    text: str = ""
    tokens: int = 0
    quotes: tuple[Quote, ...] = ()
    refs: frozenset[Ref] = frozenset()  # that it quotes whole, or shortened
    remarks: tuple[str, ...] = ()


class Excerpt:
    """A block in the making."""

    def __init__(self, log: Log, count: Count, frame: tuple[str, str], room: int) -> None:
        self.log, self.count = log, count
        self.refs: set[Ref] = set()
        self.lines: dict[Ref, Line] = {}
        self.as_written: set[int] = set()  # entries whose line breaks stay
        self.left = room - count(framed([], frame))
        self.groups: list[frozenset[Ref]] = []  # what each addition brought that was new
        self.refused: dict[Passage, Refusal] = {}
        self._frame, self._room = frame, room
        self._remarks: list[str] = []
        self._entries: set[int] = set()
        self._days: set[str | None] = {None}

    def cost(self, group: Iterable[Ref]) -> int:
        """About what these sentences would add. `finish` makes the exact count."""
        total, opened, days = 0, set(), set()
        for ref in group:
            if ref not in self.refs:
                step = self.log.steps.get(ref.entry)
                total += self.count(self._text(ref)) + bool(step)
                if (source := self._source(ref)) not in self._entries and source not in opened:
                    opened.add(source)
                    message = self.log.message_of(ref.entry)
                    speaker = call_label(step.call.name, step.brief) if step else label(message)
                    total += self.count(speaker) + _AROUND_A_QUOTE
                    if message.time and (day := day_of(message.time)) not in self._days and day not in days:
                        days.add(day)
                        total += self.count(day or "") + _AROUND_A_DAY
        return total

    def add_if_room(self, group: frozenset[Ref] | None, keeping: float = 0) -> bool:
        """Add the group if that leaves `keeping` tokens."""
        if group is None or (cost := self.cost(group)) > self.left - keeping:
            return False
        self._add(group, cost)
        return True

    def add_lines(self, lines: Mapping[Ref, Line]) -> None:
        """Add stretches of a call's lines, whose room the caller has reckoned."""
        in_part = (ref for ref, line in lines.items() if line != (self.log.sentence(ref).span,))
        self.lines |= {ref: lines[ref] for ref in in_part if ref not in self.refs}
        self._add(frozenset(lines), self.cost(lines))

    def close_with(self, remark: str) -> None:
        """Add a line of ours after the quotes, if it fits."""
        if remark and self.count(remark) < self.left:
            self._remarks.append(remark)
            self.left -= self.count(remark) + 1

    def finish(self) -> Block:
        """Render, giving back the latest groups if the exact count turns out higher than the estimate."""
        while True:
            quotes = quotes_of(self.log, self.refs, self.lines, self.as_written)
            quotes = [replace(quote, time=day_of(quote.time)) if quote.time else quote for quote in quotes]
            text = render(quotes, self._frame, self._remarks)
            tokens = self.count(text) if text else 0
            if tokens > self._room and self._remarks and not self.groups:
                self._remarks.clear()
            elif tokens <= self._room or not self.groups:
                in_part = (ref for ref in self.lines if ref.entry in self.log.steps)
                return Block(
                    text,
                    tokens,
                    tuple(quotes),
                    frozenset(self.refs.difference(in_part)),
                    tuple(self._remarks),
                )
            while tokens > self._room and self.groups:
                group = self.groups.pop()
                self.refs -= group
                self._entries = set(map(self._source, self.refs))
                tokens -= self.cost(group)

    def _add(self, group: frozenset[Ref], cost: int) -> None:
        self.left -= cost
        self.groups.append(group - self.refs)
        self.refs |= group
        for ref in self.groups[-1]:
            self._entries.add(self._source(ref))
            if time := self.log.message_of(ref.entry).time:
                self._days.add(day_of(time))

    def _source(self, ref: Ref) -> int:
        return step.first if (step := self.log.steps.get(ref.entry)) else ref.entry

    def _text(self, ref: Ref) -> str:
        if (line := self.lines.get(ref)) is not None:
            said = self.log.entries[ref.entry].text
            return (
                GAP.join(said[start:end] for start, end in line)
                if ref.entry in self.log.steps
                else read(said, line)
            )
        return self.log.sentence(ref).text
