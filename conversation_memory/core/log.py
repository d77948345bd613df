"""One conversation's state: its messages in turns and rounds, what can be quoted of them, and the index.

A log only grows, by `append`, until an edit takes its end away. Whatever else is worked out about the
conversation is a function of the log, and is kept in `memo`.

A message is a position in the request. An entry is one speaker's or one tool's text: most messages are one
entry, and `parts.py` has the exceptions.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, Protocol

from ..text import marks
from ..text.dates import day_of
from ..text.terms import terms_and_marks
from .analysis import Analysis, Message, Ref, Sentence, ToolCall
from .index import Index
from .instructions import Instructions

_LOOK_AROUND = 8  # spoken entries to search for a question or its answer
_ROUTINE = 8  # entries, and one in a hundred more
_PROMISING = marks.VALUES | {marks.STANCE, marks.SELF, marks.REASON}
_INDEXED_ARGUMENTS = 2000  # characters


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
        self.promise = array("f")  # a quick guess at each entry's worth to the record
        self.spoken = array("I")  # the entries that are speech
        self.outputs = array("I")  # those that are a tool's
        self.calls: dict[int, ToolCall] = {}  # that gave each output
        self.speakers: dict[tuple[str, str | None], int] = {}  # each one's first entry
        self.days: defaultdict[str | None, list[int]] = defaultdict(list)  # the spoken entries of each
        self.index = Index()
        self.instructions = Instructions()

        self.memo: defaultdict[str, dict[Any, Any]] = defaultdict(dict)
        self._memo_end = 0  # no entry from here on has gone into the memo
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

    def read_up_to(self, end: int) -> None:
        """Say that what goes into the memo next may depend on the first `end` entries."""
        self._memo_end = max(self._memo_end, end)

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

    # Entries

    def message_of(self, entry: int) -> Message:
        return self.messages[self.owners[entry]]

    def sentence(self, ref: Ref) -> Sentence:
        return self.entries[ref[0]].sentences[ref[1]]

    def refs(self, entry: int) -> list[Ref]:
        return [Ref(entry, at) for at in range(len(self.entries[entry].sentences))]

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

    def horizon(self, entry: int) -> int:
        """From here on, nothing can be a reply to the entry."""
        at = bisect_right(self.spoken, entry) + _LOOK_AROUND
        return self.spoken[at] if at < len(self.spoken) else len(self.entries)

    def _append_speech(self, analysis: Analysis, message: Message) -> None:
        entry, said = len(self.entries), analysis.said
        self.entries.append(analysis)
        self.owners.append(len(self.messages) - 1)
        self.promise.append(self._promise(said) if said and not analysis.pasted else 0)
        self.index.append(said)
        if said or analysis.body.strip():
            self.spoken.append(entry)
            self.speakers.setdefault(message.speaker, entry)
            if message.time:
                self.days[day_of(message.time)].append(entry)
            if message.role != "assistant":
                self.instructions.append(entry, analysis, self.index)

    def _append_output(self, analysis: Analysis, call: ToolCall) -> None:
        entry = len(self.entries)
        self.entries.append(analysis)
        self.owners.append(len(self.messages) - 1)
        self.promise.append(0)
        self.outputs.append(entry)
        self.calls[entry] = call
        self.index.append(self._terms(entry))

    def _terms(self, entry: int) -> tuple[str, ...]:
        """An output is also found by the words of its call."""
        said = self.entries[entry].said
        if call := self.calls.get(entry):
            return tuple(terms_and_marks(f"{call.name} {call.arguments[:_INDEXED_ARGUMENTS]}").union(said))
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
        self.entries, self.owners, self.promise = (
            source.entries[:end],
            source.owners[:end],
            source.promise[:end],
        )
        self.spoken, self.outputs = (
            found[: bisect_left(found, end)] for found in (source.spoken, source.outputs)
        )
        self.calls = {entry: source.calls[entry] for entry in self.outputs}
        self.speakers = {speaker: first for speaker, first in source.speakers.items() if first < end}
        days = ((day, entries[: bisect_left(entries, end)]) for day, entries in source.days.items())
        self.days = defaultdict(list, {day: entries for day, entries in days if entries})
        self.instructions = source.instructions.prefix(end)
        if self._memo_end > end:
            self.memo.clear()
            self._memo_end = 0

    def _promise(self, said: tuple[str, ...]) -> float:
        """Figures, dates and stances promise most. A heartbeat, with no new word, promises least."""
        found = _PROMISING.intersection(said)
        facts = 1.5 * (marks.FIGURE in found) + 2.5 * (marks.MONEY in found)
        facts += 1.5 * (marks.YEAR in found or marks.DATE in found)
        stance = marks.STANCE in found and marks.SELF in found
        promise = facts + stance * (1 + (marks.REASON in found)) + 16 / (8 + len(said))
        often = _ROUTINE + len(self.entries) // 100
        return (
            promise if self.index.has_rare(filter(str.isalpha, said), often) or len(said) < 4 else promise / 4
        )
