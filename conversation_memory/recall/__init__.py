"""Recall: verbatim passages of a conversation's past that bear on a message."""

from ..core.analysis import Ref
from ..core.excerpt import Block, Count, Excerpt
from ..core.links import closure
from ..core.log import Log
from ..core.rendering import RECALL_FRAME
from .dense import Embed, Embedder, MeaningRanker, fuse
from .filling import Filling
from .gathering import CHARACTERS_PER_TOKEN, passages
from .query import read_query
from .ranking import Hit, WordRanker
from .weights import WEIGHTS

__all__ = ["Embed", "Embedder", "Search"]

_TOKENS_PER_HIT = (25, 60)
_FEWEST_HITS = 8


class Search:
    """A text, as a search of the first `size` entries of a log."""

    def __init__(self, log: Log, text: str, size: int, embed: Embed | None = None) -> None:
        self._log, self._embed = log, embed
        self._words = WordRanker(log, read_query(log, text, size), size)

    @property
    def looks_back(self) -> bool:
        """Whether the text asks for something that was said before, rather than carrying the talk on."""
        return self._words.looks_back

    def recall(self, end: int, room: int, count: Count, carried: frozenset[Ref] = frozenset()) -> Block:
        """What bears on it among the first `end` entries. Of what is `carried`, only the best comes again."""
        floor, room = self._words.graded(WEIGHTS.floor), int(min(room, self._words.graded(WEIGHTS.room)))
        hits = self._hits(end, room // self._tokens_per_hit(end))
        if not hits and not self._words.query.pointed:
            return Block()
        filling = Filling(Excerpt(self._log, count, RECALL_FRAME, room), self._words, end, carried)
        return filling.fill(passages(self._words, hits, end, floor, room))

    def best(self, end: int, most: int, room: int) -> list[tuple[int, frozenset[Ref]]]:
        """The best entries that match, each with a passage of at most `room` tokens and all it needs."""
        log, words = self._log, self._words
        words.backward = 1  # whatever its wording
        hits = [hit for hit in self._hits(end, most) if hit.sentences or words.matches(hit.entry)]
        matching, found = {hit.entry for hit in hits} | {*words.query.pointed}, dict[int, frozenset[Ref]]()
        for passage in passages(words, hits, end, 0, room):
            for refs in passage:
                fits = sum(len(log.sentence(ref).text) for ref in refs) < room * CHARACTERS_PER_TOKEN
                if fits and refs and refs[0].entry in matching and (group := closure(log, refs, end)):
                    found.setdefault(refs[0].entry, group)
            if len(found) >= most:
                break
        return list(found.items())

    def _tokens_per_hit(self, end: int) -> int:
        """Fewer of a conversation's messages fit the room if they are long."""
        return min(max(self._log.index.totals[end] * 2 // (end or 1), _TOKENS_PER_HIT[0]), _TOKENS_PER_HIT[1])

    def _hits(self, end: int, most: int) -> list[Hit]:
        hits, text = self._words.rank(end, max(_FEWEST_HITS, most)), self._words.query.text
        if (
            self._embed
            and text
            and self._words.backward >= WEIGHTS.ordinary
            and (near := MeaningRanker(self._log, text, self._embed).rank(end, most))
        ):
            return fuse(hits, near)
        return hits
