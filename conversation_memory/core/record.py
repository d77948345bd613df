"""Record and notes: the bounded digest of everything that left the window.

Its room is given out in order of worth: an agent's task, lasting instructions, what tools did, a note for
each of the newest turns, and then the best passages of all turns, until it is full. What comes from turns
before the notes is the record, and only there are sentences shortened. It is always made from the originals.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from .allotments import Allotment
from .analysis import LONGEST_PART, SHORT, Count, Passage
from .excerpt import Block
from .filling import Evicted, Filling
from .log import Log
from .marks import IMPORTANT
from .ranks import best_first, promising, ranks
from .rendering import MEMORY_FRAME, TRACE_FRAME, Quote

_NOTES_SHARE, _LENT_SHARE = 0.35, 0.25  # each of the room that is left by then
_FEWEST_READ, _TOKENS_PER_READ = 60, 12  # entries that are weighed; or else one for so many tokens of room
_MOST_NOTED = 6  # entries of one turn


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
    allotments: tuple[Allotment, ...] = ()
    room: int = 0
    shortlist: int = 0  # how many entries were weighed, at most, beside those with marks
    lender: "Digest | None" = None  # the digest that this one stands in for while recall borrows


def build_digest(log: Log, evicted: Evicted, count: Count) -> Digest:
    start, noted, last = evicted.start, evicted.noted, log.turn_of(evicted.start - 1)
    first_noted = bisect_left(log.turn_starts, log.totals[start] - noted, key=log.totals.__getitem__)
    first_noted = min(first_noted, max(0, last)) if noted else first_noted
    filling = _filling(log, evicted, count, first_noted)
    end, chosen = filling.end, filling.add_what_binds()
    filling.keep_room_for_calls()
    notes = filling.add(list(_notes(log, range(first_noted, last + 1), end)), _NOTES_SHARE, "note")
    best = filling.add_last(best_first(log, promising(log, end, _most_read(evicted)), end), "rank")
    worth = {
        one: rank for entry in {one.entry for one in [*notes, *best]} for rank, one in ranks(log, entry, end)
    }
    rest = sorted({*notes, *best}, key=lambda one: (worth.get(one, 0), one), reverse=True)
    marked = [one for one in rest if (mark := log.marks.of.get(one)) and mark.weight >= IMPORTANT]
    firm = sum(count(log.text(one)) * 3 // 2 for one in [*chosen, *marked])
    return _digest(filling, evicted, first_noted, [*chosen, *rest], firm)


def lend(log: Log, digest: Digest, evicted: Evicted, count: Count) -> Digest:
    """The digest for one request, in which recall has borrowed older turns of the window, or its own room.

    Those turns get notes. If there is room, all else stays as it was, and so stays in a provider's cache.
    """
    if evicted.room <= 0:
        return Digest()
    filling = _filling(log, evicted, count, digest.first_noted)
    lent = filter(log.is_own_speech, log.entries_of(digest.start, evicted.start))
    chosen = filling.add_what_binds()
    filling.keep_room_for_calls()
    share = max(_LENT_SHARE * (evicted.room < digest.block.tokens), 1 - digest.block.tokens / evicted.room)
    chosen += filling.add(best_first(log, lent, filling.end), share, "lent")
    chosen += filling.add_last(list(digest.chosen), "held")
    return replace(_digest(filling, evicted, digest.first_noted, chosen, digest.firm), lender=digest)


def build_traces(log: Log, evicted: Evicted, digest: Digest, count: Count) -> Digest:
    """What the agent said and did in the rounds that have left the window's first turn."""
    opener = log.turn_starts[log.turn_of(evicted.start)]
    entries, most = log.entries_of(opener + 1, evicted.start), _most_read(evicted)
    if not entries:
        return Digest()
    filling = Filling(log, evicted, count, TRACE_FRAME, entries.start)
    filling.keep_room_for_calls()
    newest = filter(log.is_own_speech, reversed(entries[-most:]))
    filling.add(
        [passage for entry in newest for passage in _note(log, entry, entries.stop)], _NOTES_SHARE, "note"
    )
    best = best_first(log, promising(log, entries.stop, most, entries.start), entries.stop)
    filling.add_last(best, "rank", f"{digest.block.text} {log.messages[opener].speech.text[:LONGEST_PART]}")
    return _digest(filling, evicted, 0, [], 0)


def _filling(log: Log, evicted: Evicted, count: Count, first_noted: int) -> Filling:
    notes = min([evicted.start, *log.turn_starts[first_noted : first_noted + 1]])
    return Filling(log, evicted, count, MEMORY_FRAME, record_end=log.first_entries[notes])


def _digest(filling: Filling, evicted: Evicted, first_noted: int, chosen: list[Passage], firm: int) -> Digest:
    block, allotments = filling.finish()
    record = tuple(quote for quote in block.quotes if quote.turn <= first_noted)
    share = sum(len(one.text) for one in record) / max(1, sum(len(one.text) for one in block.quotes))
    notes = block.quotes[len(record) :]
    digest = Digest(
        block, evicted.start, record, notes, int(block.tokens * share), first_noted, tuple(chosen), firm
    )
    return replace(digest, allotments=allotments, room=evicted.room, shortlist=_most_read(evicted))


def _most_read(evicted: Evicted) -> int:
    return max(_FEWEST_READ, evicted.room // _TOKENS_PER_READ)


def _notes(log: Log, turns: range, end: int) -> Iterator[Passage]:
    """The newest turn comes first."""
    for turn in reversed(turns):
        entries = log.entries_of(log.turn(turn).start, log.turn(turn).stop)
        spoken = [one for one in entries if one < end and log.is_own_speech(one)]
        for entry in reversed(dict.fromkeys([*spoken[:1], *spoken[1 - _MOST_NOTED :]])):
            yield from _note(log, entry, end)


def _note(log: Log, entry: int, end: int) -> list[Passage]:
    """All of a short message, and else its best passage."""
    found = best_first(log, [entry], end)
    return found if log.entries[entry].size <= SHORT else found[:1]
