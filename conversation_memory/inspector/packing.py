"""Requests as references, so that a page holds each text once and can still write any request out exactly.

texts     every distinct string
message   {turn, wire, text, speech}: `text` stands for the wire's content when that is a string
form      [part, shortened, *pieces], shared by many lines; a piece is a string or the number of a span
line      a string, or a quote: [form, turn, original text, start, end, start, end, ...]
block     the lines that memory puts ahead of a message's content
request   a list of [first, end) runs of unchanged messages, {message, blocks} and {message, wire}

page/data.js reads this. Spans count UTF-16 units, as JavaScript does.
"""

import re
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

from ..core.rendering import JOINER, MEMORY_FRAME, RECALL_FRAME, Quote, quotable
from ..core.report import Part, Report
from ..formats.base import Wire
from ..formats.chat import CHAT
from .script import Script

Carried = tuple[Part, Quote]

_AFTER_A_BLOCK = re.compile("|".join(f"(?<={end}){JOINER}" for _, end in (MEMORY_FRAME, RECALL_FRAME)))


class Table:
    """Values by position, each made only when its key is new."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self._positions: dict[Hashable, int] = {}

    def position(self, key: Hashable, make: Callable[[], Any] | None = None) -> int:
        if key not in self._positions:
            self.values.append(make() if make else key)
            self._positions[key] = len(self.values) - 1
        return self._positions[key]


class Packer:
    def __init__(self, script: Script, outgoing: Callable[[Wire], Wire]) -> None:
        self._script, self._outgoing = script, outgoing
        self._texts, self._forms, self._lines, self._blocks = Table(), Table(), Table(), Table()
        self._messages = [self._message(index) for index in range(len(script.wires))]

    def tables(self) -> dict[str, Any]:
        return {
            "texts": self._texts.values,
            "messages": self._messages,
            "forms": self._forms.values,
            "lines": self._lines.values,
            "blocks": self._blocks.values,
        }

    def request(self, sent: Sequence[Wire], end: int, report: Report) -> tuple[list[Any], list[int]]:
        """The request made from the first `end` messages, and the indexes of those that it holds."""
        items: list[Any] = []
        origins = self._origins(sent, end)
        for wire, index in zip(sent, origins, strict=True):
            if index is None or wire != self._script.wires[index]:
                items.append(self._changed(wire, index, report))
            elif items and isinstance(items[-1], list) and items[-1][1] == index:
                items[-1][1] += 1
            else:
                items.append([index, index + 1])
        return items, [index for index in origins if index is not None]

    def _message(self, index: int) -> dict[str, Any]:
        wire, speech = self._outgoing(self._script.wires[index]), self._script.log.messages[index].speech
        message = {"turn": self._script.turn_of(index), "speech": self._texts.position(speech.text)}
        if isinstance(content := wire.get("content"), str):
            return {**message, "wire": {**wire, "content": None}, "text": self._texts.position(content)}
        return {**message, "wire": wire}

    def _origins(self, sent: Sequence[Wire], end: int) -> list[int | None]:
        """Leading instructions match from the front, and the rest from the back, where the window is."""
        wires, front = self._script.wires, self._script.log.turn_starts[0]
        origins: list[int | None] = []
        for wire in reversed(sent[front:]):
            earlier = reversed(range(front, end))
            found = next((index for index in earlier if _comes_from(wire, wires[index])), None)
            end = end if found is None else found
            origins.append(found)
        return [*range(front), *reversed(origins)]

    def _changed(self, wire: Wire, index: int | None, report: Report) -> dict[str, Any]:
        blocks = None if index is None else _blocks_ahead(wire, self._script.wires[index])
        if blocks is None:
            return {"message": index, "wire": self._outgoing(wire)}
        return {"message": index, "blocks": [self._block(text, report) for text in blocks]}

    def _block(self, text: str, report: Report) -> int:
        parts: dict[Part, Sequence[Quote]] = (
            {"recall": report.recall}
            if text.startswith(RECALL_FRAME[0])
            else {"record": report.record, "notes": report.notes}
        )
        carried = tuple((part, quote) for part, quotes in parts.items() for quote in quotes)
        return self._blocks.position((hash(text), carried), partial(self._lines_of, text, carried))

    def _lines_of(self, text: str, carried: Sequence[Carried]) -> list[int]:
        waiting, positions = deque(carried), []
        for line in text.split("\n"):
            if waiting and line.endswith(f"“{quotable(waiting[0][1].text)}”"):
                part, quote = waiting.popleft()
                positions.append(self._lines.position((part, quote), partial(self._quote, line, part, quote)))
            else:
                positions.append(self._lines.position(line))
        return positions

    def _quote(self, line: str, part: Part, quote: Quote) -> list[Any]:
        original, done = quote.original, 0
        pattern: list[str | int] = []
        for number, (start, end) in enumerate(quote.spans):
            # Words that were changed on their way into the prompt, such as a line break, stay a string.
            if (found := line.find(original[start:end], done)) >= 0:
                pattern += [line[done:found], number]
                done = found + end - start
        return [
            self._forms.position((part, quote.shortened, *pattern, line[done:])),
            quote.turn,
            self._texts.position(original),
            *(_units(original[:edge]) for span in quote.spans for edge in span),
        ]


def _comes_from(sent: Wire, original: Wire) -> bool:
    if sent == original or _blocks_ahead(sent, original) is not None:
        return True
    return sent["role"] in ("tool", "function") and {**sent, "content": 0} == {**original, "content": 0}


def _blocks_ahead(sent: Wire, original: Wire) -> list[str] | None:
    """The blocks that turn `original` into `sent`, or None if there are no such blocks."""
    content = sent.get("content") or ""
    if isinstance(content, str):
        opening = _AFTER_A_BLOCK.split(content, 2)[:2]
    else:
        opening = [str(part.get("text")) for part in content[:2]]
    blocks: list[str] = []
    for text in opening:
        if not text.startswith((MEMORY_FRAME[0], RECALL_FRAME[0])):
            break
        blocks.append(text)
        opened = original
        for block in reversed(blocks):
            opened = CHAT.open_with(opened, block)
        if opened == sent:
            return blocks
    return None


def _units(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2
