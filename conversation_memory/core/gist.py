"""What is kept of a text that a tool returned or was given: its ends, its telling lines and its names."""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from rapidfuzz.distance import Prefix

from ..text.sentences import Span
from ..text.terms import has_digit
from .analysis import Analysis, Count
from .names import names_in, spelt_in
from .outputs import Output, output_parts, value_parts

Kind = Literal["old", "newest", "argument"]

MARKS: dict[Kind, str] = {
    "old": "[Output cleared: {} characters cut]",
    "newest": "[Output too long: {} characters cut]",
    "argument": "[Cleared after the call ran: {} characters cut]",
}

_PARTS_READ = 6  # at each end of a very long text
_UNBROKEN = 200, 0.7  # of the room past so many tokens, the share for the text's start and end
_LINES_SHARE = 0.5, 0.2  # of the rest, ahead of names: in text, and in JSON, whose lines are mostly keys
_ODD_SHARE = 0.3  # for the rows of JSON that differ from the others
_MISFITS = 6
_SMALLEST = 3  # tokens
_NOT_SPACE, _INDENT, _LINE_END = re.compile(r"\S"), re.compile(r"[ \t]*\Z"), re.compile(r"[ \t\r]*\n")


class Pick(NamedTuple):
    """A line of one part, or a stretch of that line."""

    part: int
    line: int
    span: Span


class Gist:
    """A growing choice from some texts. What is in `seen`, which it adds to, is not worth keeping again."""

    def __init__(self, parts: Sequence[Output], count: Count, seen: set[str]) -> None:
        self.picks: dict[Pick, None] = {}  # worthiest first
        self.parts, self._count, self._seen = parts, count, seen
        self._read = read_closely(parts)

    def cost(self, picks: Iterable[Pick]) -> int:
        return sum(self._count(self._text(pick)) + 1 for pick in picks if not self._holds(pick))

    def add(self, picks: list[Pick], room: float) -> int:
        """All of them or none. Like the other methods, it returns the tokens that it spent, about."""
        if (cost := self.cost(picks)) > room:
            return 0
        new = [pick for pick in picks if not self._holds(pick)]
        self.picks |= dict.fromkeys(new)
        for pick in new:
            self._seen.update(spelt_in(self._text(pick)))
            if pick == self._whole(pick.part, pick.line):
                self._seen.update(self.parts[pick.part].sentences[pick.line].terms)
        return cost

    def add_run(self, room: float, *, backwards: bool = False) -> int:
        spent, step = 0, -1 if backwards else 1
        for part in range(len(self.parts))[::step]:
            for line in range(len(self.parts[part].sentences))[::step]:
                if self.cost(whole := [self._whole(part, line)]) > room - spent:
                    return spent
                spent += self.add(whole, room - spent)
        return spent

    def add_lines(self, room: float, allowed: Callable[[str], bool] = bool) -> int:
        def is_new(part: int, at: int) -> bool:
            line = self.parts[part].sentences[at]
            return not self._seen.issuperset((*line.terms, *names_in(line.text))) and allowed(line.text)

        return self._add_each((self.line(*place) for place in self._best_lines() if is_new(*place)), room)

    def add_odd(self, room: float) -> int:
        return self._add_each((self.line(at, line) for at in self._read for line in self.parts[at].odd), room)

    def add_names(self, room: float, worths: Mapping[str, float] | None = None) -> int:
        """By their `worths` in the conversation, or else by their mentions here."""
        found = [
            (
                -(worths.get(text, 0) if worths else name.mentions) / (len(text) + 12),
                at,
                name.span,
                text,
            )
            for at in self._read
            for text, name in self.parts[at].names.items()
            if text not in self._seen
        ]
        unseen = (self._name(at, text) for _, at, _, text in sorted(found) if text not in self._seen)
        return self._add_each(unseen, room)

    def line(self, part: int, at: int) -> list[Pick]:
        return [self._whole(part, line) for line in (*head_of(self.parts[part], at), at)]

    def _add_each(self, groups: Iterable[list[Pick]], room: float) -> int:
        spent, patience = 0, _MISFITS
        for group in groups if room >= _SMALLEST else ():
            spent += (cost := self.add(group, room - spent))
            patience -= not cost
            if room - spent < _SMALLEST or not patience:
                break
        return spent

    def _best_lines(self) -> Iterator[tuple[int, int]]:
        """A result's last line often says how it came out, and its first what it is."""
        result = [at for at in self._read if self.parts[at].value is None and not self.parts[at].structured]
        yield from ((at, line) for at in self._read for line in self.parts[at].odd)
        if result:
            yield from ((result[-1], len(self.parts[result[-1]].sentences) - 1), (result[0], 0))
        ranked = ([(-worth, at, line) for worth, line in self.parts[at].telling] for at in self._read)
        yield from ((at, line) for _, at, line in heapq.merge(*ranked))

    def _name(self, part: int, text: str) -> list[Pick]:
        said, (at, (start, end), _) = self.parts[part], self.parts[part].names[text]
        label = said.label(at)
        if said.structured and said.text.endswith('": ', label[1], start):  # a figure stays with its key
            start = said.text.rfind('"', label[1], start - 3)
        if len(said.sentences[at].text) <= label[1] - label[0] + end - start + 4:
            return [self._whole(part, at)]
        return [Pick(part, at, span) for span in (label, (start, end)) if span[0] < span[1]]

    def _whole(self, part: int, line: int) -> Pick:
        return Pick(part, line, self.parts[part].sentences[line].span)

    def _text(self, pick: Pick) -> str:
        return self.parts[pick.part].text[slice(*pick.span)]

    def _holds(self, pick: Pick) -> bool:
        return pick in self.picks or self._whole(pick.part, pick.line) in self.picks


def read_closely(parts: Sequence[Output]) -> list[int]:
    return [at for at in range(len(parts)) if not _PARTS_READ <= at < len(parts) - _PARTS_READ]


def telling_lines(parts: Sequence[Output], size: int) -> list[tuple[int, int]]:
    """The parts and lines, in order, that tell most in so many characters."""
    gist = Gist(parts, len, set())
    if parts[-1].size > size or len(parts) > 1:
        gist.add_lines(size)
    else:
        gist.add_run(2 * size)
    return sorted((part, line) for part, line, (start, end) in gist.picks if start < end)


def head_of(said: Analysis, at: int) -> list[int]:
    """The head of the table of which this line is a row."""
    head, line = said.sentences[0].text, said.sentences[at].text
    is_row = any(head.count(mark) == line.count(mark) > 0 for mark in "|\t,")
    return [0] if at and is_row and not (said.structured or has_digit(head)) else []


def cleared(text: str, kind: Kind, cap: int, count: Count, as_sent: Count) -> str:
    """A mark and the gist of the text, in at most `cap` tokens as they are sent, if the mark fits."""
    parts = output_parts(text) if kind == "old" else value_parts(text)
    gist, source = Gist(parts, count, set()), parts[0].text
    room = cap - count(MARKS[kind].format(len(source))) - 1
    unbroken = max(0, room - _UNBROKEN[0] * (kind != "newest")) * _UNBROKEN[1]
    room -= gist.add_run(unbroken * 0.75) + gist.add_run(unbroken * 0.25, backwards=True)
    room -= gist.add_odd(room * _ODD_SHARE) if parts[0].structured else 0
    room -= gist.add_lines(room * _LINES_SHARE[parts[0].structured])
    room -= gist.add_names(room)
    room -= gist.add_lines(room)
    gist.add_run(room)
    picks, gap = list(gist.picks), "..." if kind == "argument" else "…"  # which JSON may spell out
    while True:
        spans = merged(pick.span for pick in picks)
        mark = MARKS[kind].format(len(source) - sum(end - start for start, end in spans))
        kept = with_gaps(source, spans, gap) if spans else ""
        # A result that the model has yet to read starts as it did, and its mark stands where it breaks off.
        at = max(0, kept.find("…", Prefix.similarity(kept, source))) if kind == "newest" else 0
        shorter = "\n".join(filter(None, [kept[:at].rstrip(), mark, kept[at:]]))
        if (size := as_sent(shorter)) <= cap or not picks:
            return shorter
        del picks[min(len(picks) - 1, len(picks) * cap // size) :]


def merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    found = list[Span]()
    for start, end in sorted(spans):
        if found and start < found[-1][1]:
            found[-1] = found[-1][0], max(end, found[-1][1])
        else:
            found.append((start, end))
    return tuple(found)


def with_gaps(source: str, spans: Iterable[Span], gap: str = "…") -> str:
    """Those stretches, with a `gap` wherever something is left out. A whole line stays a line."""
    parts, done = [], 0
    for start, end in spans:
        opens = source.rfind("\n", done, start) + 1
        indent = source[opens:start] if opens and _INDENT.match(source, opens, start) else None
        if not _NOT_SPACE.search(source, done, start):
            parts.append(source[done:start] if done or indent is None else indent)
        else:
            before = _after(source, done)
            parts.append(f"{before}{gap} " if indent is None else f"{before}{gap}\n{indent}")
        parts.append(source[start:end])
        done = end
    if _NOT_SPACE.search(source, done):
        parts.append(_after(source, done) + gap)
    return "".join(parts)


def _after(source: str, end: int) -> str:
    return ("\n" if _LINE_END.match(source, end) else " ") if end else ""
