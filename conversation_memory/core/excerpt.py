"""A growing set of quoted sentences that stays within its room and never parts what belongs together."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .archive import Archive, Ref
from .rendering import Line, Quote, label, quotes_of, render, text_of

Count = Callable[[str], int]


@dataclass(frozen=True)
class Block:
    """Rendered quotes, as they open a message."""

    text: str = ""
    tokens: int = 0
    quotes: tuple[Quote, ...] = ()
    refs: frozenset[Ref] = frozenset()


class Excerpt:
    def __init__(self, archive: Archive, count: Count, frame: tuple[str, str], room: int) -> None:
        self.archive = archive
        self.refs: set[Ref] = set()
        self.lines: dict[Ref, Line] = {}
        self.spent = count("\n".join(frame))
        self._count, self._frame, self._room = count, frame, room
        self._groups: list[frozenset[Ref]] = []
        self._messages: set[int] = set()
        self._times: set[str | None] = {None}

    @property
    def left(self) -> int:
        return self._room - self.spent

    def cost(self, group: Iterable[Ref]) -> int:
        """About what these sentences would add. `finish` makes the exact count."""
        messages = self.archive.history.messages
        new = [ref for ref in group if ref not in self.refs]
        opened = [messages[index] for index in {ref.message for ref in new} - self._messages]
        return (
            sum(self._count(self._text(ref)) + 1 for ref in new)
            + sum(self._count(label(message)) + 2 for message in opened)
            + sum(self._count(time or "") + 2 for time in {message.time for message in opened} - self._times)
        )

    def add(self, group: frozenset[Ref]) -> None:
        self.spent += self.cost(group)
        self._groups.append(group - self.refs)
        self.refs |= group
        self._messages.update(ref.message for ref in group)
        self._times.update(self.archive.history.messages[ref.message].time for ref in group)

    def finish(self) -> Block:
        """Render, giving back the latest groups if the exact count turns out higher than the estimate."""
        while True:
            quotes = quotes_of(self.archive.history, self.refs, self.lines)
            text = render(quotes, self._frame)
            tokens = self._count(text) if text else 0
            if tokens <= self._room or not self._groups:
                return Block(text, tokens, tuple(quotes), frozenset(self.refs))
            while tokens > self._room and self._groups:
                group = self._groups.pop()
                self.refs -= group
                tokens -= self.cost(group)

    def _text(self, ref: Ref) -> str:
        if line := self.lines.get(ref):
            return text_of(self.archive.speech(ref.message).text, line)
        return self.archive.sentence(ref).text
