"""One conversation's state: its messages in turns and rounds, what can be quoted of them, and the index.

A log only grows, by `append`, until an edit takes its end away. Whatever else is worked out about the
conversation is a function of the log and of the condenser's `marks`, and is kept in `memo`.

A message is a position in the request. An entry is one speaker's or one tool's text: most messages are one
entry, and `parts.py` has the exceptions.
"""

import hashlib
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import Any, Protocol

from ..text.dates import day_of
from ..text.sentences import Span
from ..text.terms import terms_in
from .analysis import Analysis, Message, Passage, Ref, Sentence, ToolCall
from .index import Index
from .marks import Line, Marks

_LOOK_AROUND = 8  # spoken entries to search for a question or its answer
_INDEXED_ARGUMENTS = 2000  # characters
_KEY_CONTEXT = 3  # spoken entries


@dataclass
class Memo:
    """What has been worked out about entries. Each value depends on its entry and on those before it."""

    promise: list[float] = field(default_factory=list)  # of the first so many entries
    worths: dict[tuple[int, int], list[float]] = field(default_factory=dict)  # by the last entry counted too
    plain_instructions: list[Passage] = field(default_factory=list)
    searched: int = 0  # entries, for those
    instruction_quotes: dict[Passage, Any] = field(default_factory=dict)  # for reports
    tidied: dict[tuple[Ref, Line | None], Line | None] = field(default_factory=dict)  # by the line offered
    statements: dict[Ref, Any] = field(default_factory=dict)  # as claims read them
    opened: set[int] = field(default_factory=set)  # the entries that were divided into sentences

    def prefix(self, end: int) -> "Memo":
        return Memo(
            self.promise[:end],
            {key: worths for key, worths in self.worths.items() if key[1] < end},
            [passage for passage in self.plain_instructions if passage.entry < end],
            min(self.searched, end),
            {},
            {key: line for key, line in self.tidied.items() if key[0].entry < end},
            {ref: read for ref, read in self.statements.items() if ref.entry < end},
            {entry for entry in self.opened if entry < end},
        )


class Adjacency(Protocol):
    """Which entries can be replies to which. In a conversation all can; a journal's may be days apart."""

    def __call__(self, log: "Log", earlier: int, later: int) -> bool:
        """Whether `later` may follow on from `earlier`, which is one of the few entries just before it."""


class Log:
    """Leading system messages are no part of it. Later ones are, but belong to no turn's size."""

    def __init__(self, adjacent: Adjacency | None = None) -> None:
        self.messages: list[Message] = []
        self.totals = array("Q", [0])  # totals[i] is the size of messages[:i]
        self.turn_starts: list[int] = []
        self.round_starts: list[int] = []
        self.system_messages: list[int] = []

        self.entries: list[Analysis] = []
        self.first_entries = array("I", [0])  # first_entries[i] is the number of entries in messages[:i]
        self.owners = array("I")  # each entry's message
        self.spoken = array("I")  # the entries that are speech
        self.outputs = array("I")  # those that are a tool's
        self.calls: dict[int, ToolCall] = {}  # that gave each output
        self.speakers: dict[tuple[str, str | None], int] = {}  # each one's first entry
        self.days: defaultdict[str | None, list[int]] = defaultdict(list)  # the spoken entries of each
        self.index = Index()
        self.marks = Marks()
        self.memo = Memo()
        self.opened_sentences = 0  # of the entries in `memo.opened`
        self._adjacent = adjacent

    def append(self, message: Message) -> None:
        position = len(self.messages)
        if message.role == "system":
            self.system_messages.append(position)
        elif message.role == "user" or not self.turn_starts:
            self.turn_starts.append(position)
        elif message.role == "assistant" and self._opens_round(message):
            self.round_starts.append(position)
        self.messages.append(message)
        self.totals.append(self.totals[-1] + (0 if message.role == "system" else message.tokens))
        for analysis in (message.speech,) if message.parts is None else message.parts:
            if analysis.call_id is None:
                self._append_speech(analysis, message)
            elif call := self._call(analysis.call_id):
                self._append_output(analysis, call)
        self.first_entries.append(len(self.entries))

    def truncate(self, length: int) -> None:
        """Take back the newest messages."""
        end = self.first_entries[length]
        for entry in reversed(range(end, len(self.entries))):
            self.index.pop(self._terms(entry))
        self._take(self, length)

    def prefix(self, length: int) -> "Log":
        """A new log of the first `length` messages."""
        log = Log(self._adjacent)
        log.index = self.index.prefix(self.first_entries[length])
        log._take(self, length)
        return log

    # Messages

    def tokens(self, start: int, end: int) -> int:
        return self.totals[end] - self.totals[start]

    def turn_of(self, position: int) -> int:
        return bisect_right(self.turn_starts, position) - 1

    def turn(self, number: int) -> range:
        starts = self.turn_starts
        return range(starts[number], starts[number + 1] if number + 1 < len(starts) else len(self.messages))

    def rounds(self, turn: int) -> list[int]:
        """Where the turn may be divided without parting a tool call from its results."""
        span, starts = self.turn(turn), self.round_starts
        return starts[bisect_left(starts, span.start) : bisect_left(starts, span.stop)]

    def round_of(self, position: int) -> range:
        turn = self.turn(self.turn_of(position))
        edges = [turn.start, *self.rounds(self.turn_of(position)), turn.stop]
        after = bisect_right(edges, position)
        return range(edges[after - 1], edges[after])

    def entries_of(self, start: int, end: int) -> range:
        return range(self.first_entries[start], self.first_entries[end])

    def key(self, position: int) -> str:
        """What a message's marks are kept under: a hash of its words, and one of those just before them.

        "Yes." is thus judged anew in each place, while an edit leaves most of the marks after it in force.
        """
        message, at = self.messages[position], bisect_left(self.spoken, self.first_entries[position])
        earlier = self.spoken[max(0, at - _KEY_CONTEXT) : at]
        context = " ".join([message.side, *(self.message_of(entry).speech.digest for entry in earlier)])
        return message.speech.digest + hashlib.blake2b(context.encode(), digest_size=8).hexdigest()

    # Entries

    def message_of(self, entry: int) -> Message:
        return self.messages[self.owners[entry]]

    def sentence(self, ref: Ref) -> Sentence:
        return self.entries[ref[0]].sentences[ref[1]]

    def refs(self, entry: int) -> list[Ref]:
        return self.whole(entry).refs

    def whole(self, entry: int) -> Passage:
        return Passage(entry, 0, self._edges(entry)[-1])

    def passages(self, entry: int) -> list[Passage]:
        return [Passage(entry, first, stop) for first, stop in pairwise(self._edges(entry))]

    def passage_of(self, ref: Ref) -> Passage:
        at = bisect_right(edges := self._edges(ref.entry), ref.sentence)
        return Passage(ref.entry, edges[at - 1], edges[at])

    def span(self, passage: Passage) -> Span:
        sentences = self.entries[passage.entry].sentences
        return sentences[passage.first].span[0], sentences[passage.stop - 1].span[1]

    def text(self, passage: Passage) -> str:
        return self.entries[passage.entry].text[slice(*self.span(passage))]

    def asks(self, passage: Passage) -> bool:
        return self.entries[passage.entry].sentences[passage.first].asks

    def same_speaker(self, one: int, other: int) -> bool:
        return self.message_of(one).speaker == self.message_of(other).speaker

    def before(self, entry: int) -> Iterator[int]:
        """The spoken entries that this one may follow on from, nearest first."""
        at, adjacent = bisect_left(self.spoken, entry), self._adjacent
        nearest = reversed(self.spoken[max(0, at - _LOOK_AROUND) : at])
        if adjacent is None or entry >= len(self.entries):
            return nearest
        return takewhile(lambda earlier: adjacent(self, earlier, entry), nearest)

    def after(self, entry: int, end: int) -> Iterator[int]:
        """The spoken entries before `end` that may follow on from this one, nearest first."""
        at = bisect_right(self.spoken, entry)
        for later in self.spoken[at : at + _LOOK_AROUND]:
            if later < end and (self._adjacent is None or entry in self.before(later)):
                yield later

    def _edges(self, entry: int) -> list[int]:
        if entry not in self.memo.opened:
            self.memo.opened.add(entry)
            self.opened_sentences += len(self.entries[entry].sentences)
        return self.entries[entry].edges

    def _append_speech(self, analysis: Analysis, message: Message) -> None:
        entry, said = len(self.entries), analysis.said
        self.entries.append(analysis)
        self.owners.append(len(self.messages) - 1)
        self.index.append(said)
        if said or analysis.body.strip():
            self.spoken.append(entry)
            self.speakers.setdefault(message.speaker, entry)
            if message.time:
                self.days[day_of(message.time)].append(entry)

    def _append_output(self, analysis: Analysis, call: ToolCall) -> None:
        entry = len(self.entries)
        self.entries.append(analysis)
        self.owners.append(len(self.messages) - 1)
        self.outputs.append(entry)
        self.calls[entry] = call
        self.index.append(self._terms(entry))

    def _terms(self, entry: int) -> tuple[str, ...]:
        """An output is also found by the words of its call."""
        said = self.entries[entry].said
        if call := self.calls.get(entry):
            return tuple(terms_in(f"{call.name} {call.arguments[:_INDEXED_ARGUMENTS]}").union(said))
        return said

    def _call(self, call_id: str) -> ToolCall | None:
        earlier = range(len(self.messages) - 1, self.turn_starts[-1] - 1, -1)
        return next((call for at in earlier for call in self.messages[at].calls if call.id == call_id), None)

    def _opens_round(self, message: Message) -> bool:
        before = next(earlier for earlier in reversed(self.messages) if earlier.role != "system")
        return before.role != "assistant" or not (
            before.calls_tools or before.leads_on or message.calls_tools
        )

    def _take(self, source: "Log", length: int) -> None:
        """Hold what `source` holds of its first `length` messages, apart from the index."""
        end = source.first_entries[length]
        self.messages, self.totals = source.messages[:length], source.totals[: length + 1]
        self.turn_starts, self.round_starts, self.system_messages = (
            positions[: bisect_left(positions, length)]
            for positions in (source.turn_starts, source.round_starts, source.system_messages)
        )
        self.first_entries = source.first_entries[: length + 1]
        self.entries, self.owners = source.entries[:end], source.owners[:end]
        self.spoken, self.outputs = (
            found[: bisect_left(found, end)] for found in (source.spoken, source.outputs)
        )
        self.calls = {entry: source.calls[entry] for entry in self.outputs}
        self.speakers = {speaker: first for speaker, first in source.speakers.items() if first < end}
        days = ((day, entries[: bisect_left(entries, end)]) for day, entries in source.days.items())
        self.days = defaultdict(list, {day: entries for day, entries in days if entries})
        self.marks, self.memo = source.marks.prefix(length, end), source.memo.prefix(end)
        self.opened_sentences = sum(len(self.entries[entry].sentences) for entry in self.memo.opened)
