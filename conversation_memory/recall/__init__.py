"""Recall: verbatim passages of a conversation's past that bear on a message."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from ..core.analysis import Count, Passage, Ref
from ..core.context import in_context
from ..core.excerpt import Block, Excerpt
from ..core.log import Log
from ..core.plan import Want
from ..core.ranks import best_first, promising
from ..core.rendering import RECALL_FRAME
from ..core.selection import fill
from .dense import Embed, Embedder, MeaningRanker, fuse
from .gathering import BYTES_PER_TOKEN, passages
from .query import read_query
from .ranking import Hit, Past, WordRanker
from .weights import WEIGHTS

__all__ = ["Among", "Embed", "Embedder", "Past", "Search", "anyone"]

_TOKENS_PER_HIT = (25, 60)
_FEWEST_HITS = 8
_MOST_HITS = 600
_AROUND_A_HIT = 25  # tokens: its speaker, and what it brings along
_CHOSEN_SLACK = 1.3  # spoken words take more tokens than their bytes suggest
_SPARE = 4  # times as many entries are ranked as are wanted, since some are another speaker's

Among = Callable[[int], bool]  # whether an entry counts


def anyone(entry: int) -> bool:
    return True


class Search:
    """A text, as a search of the first `size` entries of a log. What a model has `chosen` goes first."""

    def __init__(
        self,
        log: Log,
        text: str,
        size: int,
        embed: Embed | None = None,
        chosen: Sequence[Passage] = (),
        *,
        follows_on: bool = True,
    ) -> None:
        self._log, self._embed, self._chosen = log, embed, chosen
        self._words = words = WordRanker(log, read_query(log, text, size, follows_on=follows_on), size)
        if embed and words.query.text and words.query.asks >= WEIGHTS.unmarked:  # it may share no word
            words.backward = max(words.backward, WEIGHTS.least)
        words.backward = 1 if chosen else words.backward
        part = (words.backward - WEIGHTS.least) / (1 - WEIGHTS.least)
        self._floor = WEIGHTS.floor + part * (WEIGHTS.lowest_floor - WEIGHTS.floor)
        self._room = 0 if part < 0 else int(WEIGHTS.room * 4**part)
        # A remark that happens to echo the past must not cost the window.
        self._unlimited = bool(chosen) or (part >= 1 and (words.query.has_question or words.query.explicit))

    def wanted(self, past: Past) -> Want:
        """About the tokens that the good matches would take."""
        words, end = self._words, past.end
        if self._chosen:
            groups = (in_context(self._log, one, words.size) or () for one in self._chosen)
            size = sum(self._log.sentence(ref).size for ref in set[Ref]().union(*groups)) / BYTES_PER_TOKEN
            return Want(int(size * _CHOSEN_SLACK) + _AROUND_A_HIT * (len(self._chosen) + 2), explicit=True)
        if not self._unlimited:
            return Want(self._block_asked_for(end))
        if not words.query.explicit and words.window_suffices(past):
            return Want()
        hits = [hit for hit in words.rank(past.reach, _MOST_HITS // 4) if past.holds(hit.entry)]
        floor = self._floor if words.query.explicit else WEIGHTS.borrowing_floor
        good = [*words.query.pointed, *(hit.entry for hit in hits if hit.score >= floor * hits[0].score)]
        # The best count twice, so that there is sure to be room for them whole, with their replies.
        best = {near for entry in good[:2] for near in (entry, entry + 1) if past.holds(near)}
        return Want(sum(map(self._size, [*{*good, *best}, *best])), words.query.explicit)

    def recall(self, past: Past, room: int, count: Count, carried: frozenset[Ref] = frozenset()) -> Block:
        """What bears on it. Of what is `carried`, only the best comes again."""
        log, end = self._log, past.end
        owed = self._replacements(carried, end)
        room = room if owed or self._unlimited else min(room, self._room + self._block_asked_for(end))
        most = room // self._tokens_per_hit(past.reach)
        hits = [hit for hit in self._hits(past.reach, most) if past.holds(hit.entry)] if self._room else []
        chosen = [one for one in self._chosen if past.holds(one.entry)]
        if not (hits or owed or chosen or self._words.query.pointed):
            return Block()

        def new(ranked: Iterator[Passage]) -> Iterator[Passage]:
            # A small model answers from what is nearest the question, so a rival must not stand there alone.
            # A tool's call that stood twice would seem to have been made twice.
            for rank, passage in enumerate(ranked):
                if (rank < WEIGHTS.restated and passage.entry not in log.steps) or not carried.issuperset(
                    passage.refs
                ):
                    yield passage

        excerpt = Excerpt(log, count, RECALL_FRAME, room)
        ranked = new(chain(chosen, passages(self._words, hits, end, self._floor, room)))
        # A call brings the later ones from the window too, so that its old state never stands last.
        fill(excerpt, chain(owed, ranked), end, calls_end=self._words.size)
        if self._unlimited:  # it may be asking in other words, or about everything
            fill(excerpt, _worthiest(log, end, excerpt.left, carried), end)
        return excerpt.finish()

    def best(self, end: int, most: int, room: int, among: Among = anyone) -> list[Passage]:
        """The best passage, of at most `room` tokens, of each of the best entries that match."""
        log, words = self._log, self._words
        words.backward = 1  # whatever its wording
        hits = [hit for hit in self._hits(end, _SPARE * most) if hit.sentences or words.matches(hit.entry)]
        matching = {entry for entry in (*(hit.entry for hit in hits), *words.query.pointed) if among(entry)}
        found = dict[int, Passage]()
        for passage in passages(words, hits, end, 0, room):
            if passage.entry in matching and len(log.text(passage)) < room * BYTES_PER_TOKEN:
                found.setdefault(passage.entry, passage)
            if len(found) >= most:
                break
        return list(found.values())

    def _block_asked_for(self, end: int) -> int:
        """The tokens of the code, table or list that a "Show me that again" matches, since it comes whole."""
        best = self._words.rank(end, 1)[:1] if self._words.backward >= 1 else []
        near = (entry for hit in best for entry in (hit.entry, hit.entry + 1) if entry < end)
        return sum(self._size(entry) * 3 // 2 for entry in near if self._log.entries[entry].has_blocks)

    def _size(self, entry: int) -> int:
        at = self._log.owners[entry]
        return self._log.messages[at].tokens // len(self._log.entries_of(at, at + 1)) + _AROUND_A_HIT

    def _replacements(self, carried: frozenset[Ref], end: int) -> list[Passage]:
        """Those that were marked after the record was made, which stays as it is until the next eviction."""
        replaced_by = self._log.marks.replaced_by
        quoted = (later for one, later in replaced_by.items() if not carried.isdisjoint(one.refs))
        return sorted(
            one for later in quoted for one in later if one.entry < end and not carried.issuperset(one.refs)
        )

    def _tokens_per_hit(self, end: int) -> int:
        """Fewer of a conversation's messages fit the room if they are long."""
        return min(max(self._log.index.totals[end] * 2 // (end or 1), _TOKENS_PER_HIT[0]), _TOKENS_PER_HIT[1])

    def _hits(self, end: int, most: int) -> list[Hit]:
        most, text = min(max(_FEWEST_HITS, most), _MOST_HITS), self._words.query.text
        hits = self._words.rank(end, most)
        if self._embed and text and (near := MeaningRanker(self._log, text, self._embed).rank(end, most)):
            return fuse(hits, near)
        return hits


def _worthiest(log: Log, end: int, room: int, carried: frozenset[Ref]) -> Iterator[Passage]:
    """What the record would take next, if it had this room too."""
    if room > 2 * _AROUND_A_HIT:
        entries = promising(log, end, len({ref.entry for ref in carried}) + room // _AROUND_A_HIT)
        yield from (one for one in best_first(log, entries, end) if not carried.issuperset(one.refs))
