"""Requests as references, so that a page holds each text once and can still write any request out exactly.

texts     every distinct string
message   {turn, wire, text, speech, time}: `text` stands for the wire's content when that is a string, and
          `speech` is what the message's quotes are taken from
form      [part, shortened, from a tool, *pieces], of many lines; a piece is a string or a span's number
line      a string, or a quote, which may hold line breaks: [form, turn, original text, start, end, ...]
block     the lines that memory puts ahead of a message's content
request   a list of [first, end) runs of unchanged messages, {message, blocks} and {message, cut}
cut       {wire, tokens before, cap, old}: a message as it was sent with results or arguments cleared
passage   [turn, text, start, end]
saying    [turn, text]: words that the page cites apart from any request

page/data.js reads this. Spans count UTF-16 units, as JavaScript does.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import Any

from ..core.analysis import Passage
from ..core.log import Log
from ..core.plan import Plan
from ..core.rendering import JOINER, MEMORY_FRAME, RECALL_FRAME, TRACE_FRAME, Quote, line_of
from ..core.report import Part, Report
from ..formats.base import Wire
from ..formats.chat import CHAT
from ..runtime.request import Prepared
from .script import Script

Carried = tuple[Part, Quote]


class Table:
    """Values by position, each made only when its key is new."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self._positions: dict[Hashable, int] = {}

    def position(self, key: Hashable, make: Callable[[], Any] | None = None) -> int:
        if (position := self._positions.get(key)) is None:
            self.values.append(make() if make else key)
            position = self._positions[key] = len(self.values) - 1
        return position


class Packer:
    """Fills the page's tables."""

    def __init__(self, script: Script, outgoing: Callable[[Wire], Wire]) -> None:
        self._script, self._outgoing = script, outgoing
        self._texts, self._forms, self._lines, self._blocks = Table(), Table(), Table(), Table()
        self._instructions, self._passages, self._cuts = Table(), Table(), Table()
        self._messages = [self._message(index) for index in range(len(script.wires))]

    def tables(self) -> dict[str, Any]:
        return {
            "texts": self._texts.values,
            "messages": self._messages,
            "forms": self._forms.values,
            "lines": self._lines.values,
            "blocks": self._blocks.values,
            "instructions": self._instructions.values,
            "passages": self._passages.values,
            "cuts": self._cuts.values,
        }

    def request(self, prepared: Prepared, plan: Plan) -> list[Any]:
        items: list[Any] = []
        for wire, index in zip(prepared.messages, prepared._layout.origins, strict=True):
            if wire != self._script.wires[index]:
                items.append(self._changed(wire, index, prepared.report, plan))
            elif items and isinstance(items[-1], list) and items[-1][1] == index:
                items[-1][1] += 1
            else:
                items.append([index, index + 1])
        return items

    def instructions(self, report: Report) -> int:
        carried = tuple(map(self.saying, report.instructions))
        return self._instructions.position((report.instructions_dropped, *carried))

    def saying(self, quote: Quote) -> tuple[int, int]:
        return quote.turn, self._texts.position(quote.text)

    def source(self, log: Log, entry: int) -> tuple[int, int]:
        """The turn and the text that a quote of this entry is taken from."""
        said = step.parts[-1] if (step := log.steps.get(entry)) else log.entries[entry]
        return log.turn_of(log.owners[entry]) + 1, self._texts.position(said.text)

    def passage(self, log: Log, passage: Passage) -> int:
        def make() -> list[int]:
            text, turn = log.entries[passage.entry].text, log.turn_of(log.owners[passage.entry]) + 1
            return [turn, self._texts.position(text), *(_units(text[:edge]) for edge in log.span(passage))]

        return self._passages.position(passage, make)

    def _message(self, index: int) -> dict[str, Any]:
        wire, said = self._outgoing(self._script.wires[index]), self._script.log.messages[index]
        source = said.results[0][1][0] if said.results else said.speech
        message = {"turn": self._script.turn_of(index), "speech": self._texts.position(source.text)}
        time = {"time": said.time} if said.time else {}
        if isinstance(content := wire.get("content"), str):
            text = self._texts.position(content)
            return {**message, **time, "wire": exact({**wire, "content": None}), "text": text}
        return {**message, **time, "wire": exact(wire)}

    def _changed(self, wire: Wire, index: int, report: Report, plan: Plan) -> dict[str, Any]:
        if blocks := _blocks_ahead(wire, self._script.wires[index]):
            return {"message": index, "blocks": [self._block(text, report) for text in blocks]}
        at = index - self._script.offset
        cut = {
            "wire": exact(self._outgoing(wire)),
            "tokens": self._script.log.messages[index].tokens,
            "cap": plan.caps.get(at),
            "old": at < plan.latest,
        }
        return {"message": index, "cut": self._cuts.position(repr(cut), lambda: cut)}

    def _block(self, text: str, report: Report) -> int:
        carried = tuple(_carried(text, report))
        return self._blocks.position((hash(text), carried), lambda: list(self._lines_of(text, carried)))

    def _lines_of(self, text: str, carried: Sequence[Carried]) -> Iterator[int]:
        rest = f"\n{text}"
        for part, quote in carried:
            line = line_of(quote)
            ahead, found, behind = rest.partition(f"\n{line}\n")
            if found:
                yield from map(self._lines.position, ahead.split("\n")[1:])
                yield self._lines.position((part, quote), partial(self._quote, line, part, quote))
                rest = f"\n{behind}"
        yield from map(self._lines.position, rest.split("\n")[1:])

    def _quote(self, line: str, part: Part, quote: Quote) -> list[Any]:
        original, done = quote.original, 0
        pattern: list[str | int] = []
        for number, (start, end) in enumerate(quote.spans):
            # Words that were changed on their way into the prompt, such as a line break, stay a string.
            if (found := line.find(original[start:end], done)) >= 0:
                pattern += [line[done:found], number]
                done = found + end - start
        return [
            self._forms.position((part, quote.shortened, quote.arguments is not None, *pattern, line[done:])),
            quote.turn,
            self._texts.position(original),
            *(_units(original[:edge]) for span in quote.spans for edge in span),
        ]


def exact(value: Any) -> Any:
    """Guards the numbers and keys that JavaScript would round or reorder. `exactJson` undoes it."""
    if isinstance(value, dict):
        return {f"\0{key}" if str(key).isdigit() else key: exact(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(exact, value))
    is_altered = (type(value) is int and abs(value) >= 2**53) or (type(value) is float and value.is_integer())
    return {"\0": repr(value)} if is_altered else value


def _carried(text: str, report: Report) -> Iterator[Carried]:
    """The quotes in this text, in their order. The only notes of a turn in the window are its traces."""
    traced = [quote for quote in report.notes if quote.turn in report._window_turns]
    frames: Sequence[tuple[str, Part, Sequence[Quote]]] = (
        (MEMORY_FRAME[0], "record", report.record),
        (MEMORY_FRAME[0], "notes", report.notes),
        (RECALL_FRAME[0], "recall", report.recall),
        (TRACE_FRAME[0], "notes", traced),
    )
    return ((part, quote) for opening, part, quotes in frames if opening in text for quote in quotes)


def _blocks_ahead(sent: Wire, original: Wire) -> list[str]:
    """The blocks that turn `original` into `sent`, if there are such blocks."""
    content, own = sent.get("content"), original.get("content")
    if isinstance(content, list) and isinstance(own, list):
        blocks = [str(part.get("text")) for part in content[: len(content) - len(own)]]
    else:
        blocks = [str(content).removesuffix(f"{JOINER}{own}") if own else str(content)]
    for block in reversed(blocks):
        original = CHAT.open_with(original, block)
    return blocks if original == sent else []


def _units(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2
