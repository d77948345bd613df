"""One conversation's state: its messages in turns and rounds, what can be quoted of them, and the index.

A log only grows, by `append`, until an edit takes its end away. Whatever else is worked out about the
conversation is a function of the log and of the condenser's `marks`, and is kept in `memo`.

A message is a position in the request. An entry is one speaker's or one tool's text: most messages are one
entry, and `parts.py` and `steps.py` have the exceptions.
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
from .arguments import long_values
from .index import Index
from .marks import Line, Marks
from .outputs import Output, judged, value_parts
from .steps import Step

SEARCH_TOOL = "search_conversation"
# A result or a long argument keeps so many tokens when it is cleared, and is left whole up to so many.
CLEARED, WORTH_CLEARING = 120, 180

_LOOK_AROUND = 8  # spoken entries to search for a question or its answer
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
    steps_on: dict[str, list[int]] = field(default_factory=dict)  # each subject, by their first entries
    steps_filed: int = 0
    replays: dict[Any, Any] = field(default_factory=dict)  # see `window.py`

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


def clearable(message: Message, cap: int = CLEARED) -> int:
    """The tokens that a message loses if its long results and arguments are cut to `cap`."""
    return sum(size - cap for size in message.cuttable if is_cut(size, cap))


def is_cut(size: int, cap: int) -> bool:
    return size > (cap if cap < CLEARED else max(cap, WORTH_CLEARING))


class Log:
    """Leading system messages are no part of it. Later ones are, but belong to no turn's size."""

    def __init__(self, adjacent: Adjacency | None = None) -> None:
        self.messages: list[Message] = []
        self.totals = array("Q", [0])  # totals[i] is the size of messages[:i]
        self.lean = array("Q", [0])  # and lean[i] their size when cleared
        self.tool_totals = array("Q", [0])  # of their calls and results alone
        self.turn_starts: list[int] = []
        self.round_starts: list[int] = []
        self.system_messages: list[int] = []

        self.entries: list[Analysis] = []
        self.first_entries = array("I", [0])  # first_entries[i] is the number of entries in messages[:i]
        self.owners = array("I")  # each entry's message
        self.spoken = array("I")  # the entries that are speech
        self.step_starts = array("I")
        self.steps: dict[int, Step] = {}  # of each entry that is not speech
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
        tokens = 0 if message.role == "system" else message.tokens
        self.totals.append(self.totals[-1] + tokens)
        self.lean.append(self.lean[-1] + tokens - (clearable(message) if message.cuttable else 0))
        self.tool_totals.append(
            self.tool_totals[-1] + tokens * (message.calls_tools or message.role == "tool")
        )
        for at, (call_id, result) in enumerate(message.results):
            # What our own search tool returned is memory already.
            if (call := self._call(call_id, at)) and call.name != SEARCH_TOOL:
                self._append_step(call, result)
        for analysis in (message.speech,) if message.parts is None else message.parts:
            self._append_speech(analysis, message)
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

    def step_entries(self, position: int) -> list[int]:
        """Those that quote a message's results or, if it made calls, the long arguments of its round."""
        if self.messages[position].role == "tool":
            return [entry for entry in self.entries_of(position, position + 1) if self.is_result(entry)]
        entries = self.entries_of(position, self.round_of(position).stop)
        return [entry for entry in entries if entry in self.steps and not self.is_result(entry)]

    def key(self, position: int) -> str:
        """What a message's marks are kept under: a hash of its words, and one of those just before them.

        "Yes." is thus judged anew in each place, while an edit leaves most of the marks after it in force.
        """
        message, at = self.messages[position], bisect_left(self.spoken, self.first_entries[position])
        earlier = self.spoken[max(0, at - _KEY_CONTEXT) : at]
        text = judged(message.speech, [result for _, result in message.results])
        side = message.side if text is message.speech else "tool"
        context = " ".join([side, *(self.message_of(entry).speech.digest for entry in earlier)])
        return text.digest + hashlib.blake2b(context.encode(), digest_size=8).hexdigest()

    def offset(self, entry: int) -> int | None:
        """Where an entry's text starts in the text that its message's marks point into, if it is there."""
        message, said = self.message_of(entry), self.entries[entry]
        if entry not in self.steps:
            return 0
        if message.speech.text or not self.is_result(entry):
            return None
        before = takewhile(lambda result: said not in result, (result for _, result in message.results))
        return sum(len(result[0].text) + 1 for result in before)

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

    def is_own_speech(self, entry: int) -> bool:
        return entry not in self.steps and not self.entries[entry].pasted

    def is_result(self, entry: int) -> bool:
        """Whether a tool wrote it. A call's arguments are the model's."""
        return (step := self.steps.get(entry)) is not None and entry >= step.first + step.result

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

    def _append_step(self, call: ToolCall, result: tuple[Output, ...]) -> None:
        values = long_values(call.arguments)
        given = [part for at, value in enumerate(values) for part in value_parts(value.text, at)]
        step = Step(call, values, len(self.entries), (*given, *result))
        self.step_starts.append(step.first)
        self.entries += step.parts
        for entry in step.entries:
            self.owners.append(len(self.messages) - 1)
            self.steps[entry] = step
            self.index.append(self._terms(entry))

    def _terms(self, entry: int) -> tuple[str, ...]:
        """Each entry of a step is also found by the words of its call."""
        said = self.entries[entry].said
        if step := self.steps.get(entry):
            return tuple(terms_in(" ".join([step.call.name, *step.short_values])).union(said))
        return said

    def _call(self, call_id: str, place: int) -> ToolCall | None:
        """What that result of the newest message answers. Among calls with one id, order decides."""
        turn = self.turn_starts[-1]
        in_round = self.messages[max([turn, *self.round_starts[-1:]]) :]
        calls = [call for message in in_round for call in message.calls if call.id == call_id]
        if calls:
            before = [
                *(one for message in in_round[:-1] for one in message.results),
                *in_round[-1].results[:place],
            ]
            return calls[min(len(calls) - 1, sum(other == call_id for other, _ in before))]
        earlier = (call for message in reversed(self.messages[turn:]) for call in message.calls)
        return next((call for call in earlier if call.id == call_id), None)

    def _opens_round(self, message: Message) -> bool:
        before = next(earlier for earlier in reversed(self.messages) if earlier.role != "system")
        return before.role != "assistant" or not (
            before.calls_tools or before.leads_on or message.calls_tools
        )

    def _take(self, source: "Log", length: int) -> None:
        """Hold what `source` holds of its first `length` messages, apart from the index."""
        end = source.first_entries[length]
        self.messages = source.messages[:length]
        self.totals, self.lean, self.tool_totals = (
            sums[: length + 1] for sums in (source.totals, source.lean, source.tool_totals)
        )
        self.turn_starts, self.round_starts, self.system_messages = (
            positions[: bisect_left(positions, length)]
            for positions in (source.turn_starts, source.round_starts, source.system_messages)
        )
        self.first_entries = source.first_entries[: length + 1]
        self.entries, self.owners = source.entries[:end], source.owners[:end]
        self.spoken, self.step_starts = (
            found[: bisect_left(found, end)] for found in (source.spoken, source.step_starts)
        )
        self.steps = {entry: step for entry, step in source.steps.items() if entry < end}
        self.speakers = {speaker: first for speaker, first in source.speakers.items() if first < end}
        days = ((day, entries[: bisect_left(entries, end)]) for day, entries in source.days.items())
        self.days = defaultdict(list, {day: entries for day, entries in days if entries})
        self.marks, self.memo = source.marks.prefix(length, end), source.memo.prefix(end)
        self.opened_sentences = sum(len(self.entries[entry].sentences) for entry in self.memo.opened)
