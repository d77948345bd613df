"""Record and notes: the bounded digest of everything that left the window.

Its room is given out in order of worth: lasting instructions, what tools did, a note for each of the newest
turns, and then the best passages of all turns, until it is full. What comes from turns before the notes is
the record, and only there are sentences shortened. A digest is always made from the originals.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from .analysis import SHORT, Passage, Ref
from .excerpt import Block, Count, Excerpt
from .instructions import standing
from .log import Log
from .marks import IMPORTANT
from .ranks import best_first, promising, ranks
from .rendering import MEMORY_FRAME, Quote
from .selection import fill
from .shortening import shortest
from .traces import traces_of

# Each of the room that is left by then.
_INSTRUCTIONS_SHARE, _TRACES_SHARE, _NOTES_SHARE, _LENT_SHARE = 0.6, 0.5, 0.35, 0.25
_FEWEST_READ, _TOKENS_PER_READ = 60, 12  # entries that are weighed; or else one for so many tokens of room
_MOST_NOTED = 6  # entries of one turn


class Evicted(NamedTuple):
    """The messages that a digest stands for, and its room."""

    start: int  # the first message of the window
    room: int
    kept: frozenset[int] = frozenset()  # earlier messages that the request carries whole
    noted: int = 0  # the tokens of history, just before `start`, whose turns have notes


@dataclass(frozen=True)
class Digest:
    """Record and notes, as one block."""

    block: Block = field(default_factory=Block)
    start: int = 0  # the first message that it does not stand for
    record: tuple[Quote, ...] = ()
    notes: tuple[Quote, ...] = ()
    record_tokens: int = 0  # the block's tokens are divided by the lengths of the two
    first_noted: int = 0  # turn
    chosen: tuple[Passage, ...] = ()  # worthiest first
    firm: int = 0  # the tokens, about, of those that last or that the condenser found important


def build_digest(log: Log, evicted: Evicted, count: Count) -> Digest:
    start, room, _, noted = evicted
    first_noted = bisect_left(log.turn_starts, log.totals[start] - noted, key=log.totals.__getitem__)
    filling = _Filling(
        log, evicted, count, min(first_noted, max(0, log.turn_of(start - 1))) if noted else first_noted
    )
    end, instructions = filling.end, filling.instructions
    chosen = filling.add(instructions, _INSTRUCTIONS_SHARE)
    filling.add_traces(_TRACES_SHARE)
    notes = filling.add(
        list(_notes(log, range(filling.first_noted, log.turn_of(start - 1) + 1), end)), _NOTES_SHARE
    )
    entries = promising(log, end, max(_FEWEST_READ, room // _TOKENS_PER_READ))
    best = filling.add(best_first(log, entries, end), 1)
    filling.add_traces(1)
    worth = {
        one: rank for entry in {one.entry for one in [*notes, *best]} for rank, one in ranks(log, entry, end)
    }
    rest = sorted({*notes, *best}, key=lambda one: (worth.get(one, 0), one), reverse=True)
    marked = [one for one in rest if (mark := log.marks.of.get(one)) and mark.weight >= IMPORTANT]
    return filling.finish(
        [*chosen, *rest], firm=sum(count(log.text(one)) * 3 // 2 for one in [*chosen, *marked])
    )


def lend(log: Log, digest: Digest, evicted: Evicted, count: Count) -> Digest:
    """The digest for one request, in which recall has borrowed older turns of the window, or its own room.

    Those turns get notes. If there is room, all else stays as it was, and so stays in a provider's cache.
    """
    if evicted.room <= 0:
        return Digest()
    filling = _Filling(log, evicted, count, digest.first_noted)
    lent = [one for one in log.entries_of(digest.start, evicted.start) if one not in log.calls]
    chosen = filling.add(filling.instructions, _INSTRUCTIONS_SHARE)
    filling.add_traces(_TRACES_SHARE)
    share = max(_LENT_SHARE * (evicted.room < digest.block.tokens), 1 - digest.block.tokens / evicted.room)
    chosen += filling.add(
        best_first(log, (one for one in lent if not log.entries[one].pasted), filling.end), share
    )
    return filling.finish([*chosen, *filling.add(list(digest.chosen), 1)], digest.firm)


class _Filling:
    """A digest in the making."""

    def __init__(self, log: Log, evicted: Evicted, count: Count, first_noted: int) -> None:
        self._log, self._evicted, self._excerpt = (
            log,
            evicted,
            Excerpt(log, count, MEMORY_FRAME, evicted.room),
        )
        self.end, self.first_noted = log.first_entries[evicted.start], first_noted
        self.instructions = standing(log, self.end)
        notes = log.turn_starts[first_noted : first_noted + 1]
        verbatim = frozenset(ref for passage in self.instructions for ref in passage.refs)
        self._vet = partial(self._vetted, log.first_entries[notes[0]] if notes else self.end, verbatim)

    def add(self, ranked: list[Passage], share: float) -> list[Passage]:
        excerpt, owners, kept = self._excerpt, self._log.owners, self._evicted.kept
        wanted = (passage for passage in ranked if owners[passage.entry] not in kept)
        return fill(excerpt, wanted, self.end, keeping=excerpt.left * (1 - share), vet=self._vet)

    def add_traces(self, share: float) -> None:
        log, keeping, shown = self._log, self._excerpt.left * (1 - share), set()
        for trace in traces_of(log, range(self.end), self._evicted.kept):
            entry = min(trace).entry
            if (call := (*log.calls[entry][1:], log.entries[entry].text)) not in shown:
                shown.add(call)
                if not self._excerpt.add_if_room(trace, keeping):
                    return

    def finish(self, chosen: list[Passage], firm: int) -> Digest:
        block = self._excerpt.finish()
        record = tuple(quote for quote in block.quotes if quote.turn <= self.first_noted)
        share = sum(len(quote.text) for quote in record) / max(
            1, sum(len(quote.text) for quote in block.quotes)
        )
        notes, tokens = block.quotes[len(record) :], int(block.tokens * share)
        return Digest(
            block, self._evicted.start, record, notes, tokens, self.first_noted, tuple(chosen), firm
        )

    def _vetted(self, record_end: int, verbatim: frozenset[Ref], group: frozenset[Ref]) -> frozenset[Ref]:
        """Without what the request carries whole, and shortened where it belongs to the record."""
        group = frozenset(ref for ref in group if self._log.owners[ref.entry] not in self._evicted.kept)
        for ref in group - verbatim - self._excerpt.refs:
            if ref.entry < record_end and (line := shortest(self._log, ref)):
                self._excerpt.lines[ref] = line
        return group


def _notes(log: Log, turns: range, end: int) -> Iterator[Passage]:
    """Of each message, all if it is short and else its best passage. The newest turn comes first."""
    for turn in reversed(turns):
        entries = log.entries_of(log.turn(turn).start, log.turn(turn).stop)
        spoken = [
            one for one in entries if one < end and one not in log.calls and not log.entries[one].pasted
        ]
        for entry in reversed(dict.fromkeys([*spoken[:1], *spoken[1 - _MOST_NOTED :]])):
            found = best_first(log, [entry], end)
            yield from found if log.entries[entry].size <= SHORT else found[:1]
