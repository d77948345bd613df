"""Recall: verbatim passages of evicted turns that bear on the newest message."""

import heapq
from collections.abc import Iterable
from itertools import count as count_from

from ..archive import Archive, Ref
from ..excerpt import Block, Count, Excerpt
from ..rendering import RECALL_FRAME
from .dense import Embed, Embedder, Vectors, fuse
from .later import Mention, later_mentions
from .passages import Passage, passage_of
from .position import pointed_at
from .query import Query, read_query
from .ranking import Weights, rank

__all__ = ["Embed", "Embedder", "Recall"]

_FLOOR = 0.15  # of the best score; what scores less is not worth uncached tokens
_FOCUS = 0.7  # how much of its score a long message loses if its matches lie far apart
_EXTRA = 0.8  # a message's further sentences yield to another message's first
_TRACED, _TRACED_WIDELY = 12, 4  # the best passages, whose facts are followed to their later mentions
_SMALLEST_PASSAGE = 12  # tokens
_MOST_MISFITS = 4  # passages that found no room, before the search for a smaller one ends
_POINTED_SHARE = 0.7


class Recall:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._vectors = Vectors(archive)
        self._latest: tuple[object, Block] = (None, Block())

    def passages(
        self,
        asked: int,
        end: int,
        room: int,
        count: Count,
        carried: frozenset[Ref],
        embed: Embed | None = None,
    ) -> Block:
        """What bears on message `asked`, from before `end`, leaving out what the prompt already carries."""
        archive = self._archive
        archive.extend(end)
        # Kept, so that a tool round repeats the answer even if the embedder would not.
        key = (archive.history.messages[asked], end, room, carried)
        if self._latest[0] != key:
            gathering = _Gathering(archive, Excerpt(archive, count, RECALL_FRAME, room), asked, end, carried)
            if size := archive.index.entries_before(end):
                query = read_query(archive, asked, size)
                gathering.add_pointed_at(query)
                weights = Weights(query)
                ranked, spots = rank(archive, query, weights, size), {}
                if embed and (near := self._vectors.nearest(query.text, size, embed)):
                    ranked, spots = fuse(archive, query, ranked, near), {hit.entry: hit.refs for hit in near}
                gathering.add_ranked(ranked, spots, query, weights, size)
            self._latest = (key, gathering.excerpt.finish())
        return self._latest[1]


class _Gathering:
    def __init__(
        self, archive: Archive, excerpt: Excerpt, asked: int, end: int, carried: frozenset[Ref]
    ) -> None:
        self.excerpt = excerpt
        self._archive, self._end, self._carried = archive, end, carried
        self._texts = {
            (archive.history.messages[ref.message].speaker, archive.sentence(ref).text) for ref in carried
        }
        self._asked = asked

    def add_pointed_at(self, query: Query) -> None:
        messages = pointed_at(self._archive, query.text, self._asked, self._end)
        reserve = self.excerpt.left * (1 - _POINTED_SHARE)
        for done, message in enumerate(messages):
            floor = self.excerpt.left - (self.excerpt.left - reserve) / min(2, len(messages) - done)
            for ref in [*self._archive.questions_in(message), *self._archive.refs(message)]:
                if self.excerpt.left > floor:
                    self._add([ref])

    def add_ranked(
        self,
        ranked: list[tuple[float, int]],
        spots: dict[int, list[Ref]],
        query: Query,
        weights: Weights,
        size: int,
    ) -> None:
        """Best first. A message is read only when it reaches the top, and what it offers joins the queue."""
        archive, order = self._archive, count_from()
        queue: list[tuple[float, int, int | Passage | list[Ref]]] = [
            (-score, next(order), entry) for score, entry in ranked
        ]
        best, taken, misfits = 0.0, 0, 0
        while queue and self.excerpt.left >= _SMALLEST_PASSAGE and misfits < _MOST_MISFITS:
            key, _, item = heapq.heappop(queue)
            if -key < _FLOOR * best:
                break
            if isinstance(item, int):
                passage = passage_of(archive, archive.index.messages[item], query, weights)
                if item in spots and passage.extras:
                    passage = Passage([*passage.main, *spots[item]], passage.extras, 1.0)
                if passage.focus < 1:
                    heapq.heappush(queue, (key * (1 - _FOCUS + _FOCUS * passage.focus), next(order), passage))
                    continue
                item = passage
            if isinstance(item, list):
                misfits += self._add(item) is False
                continue
            best = max(best, -key)
            mentions = self._mentions(item, size) if taken < _TRACED else []
            if taken >= _TRACED_WIDELY:
                mentions = [mention for mention in mentions if mention.strength >= 1]
            taken += 1
            changes = [ref for mention in mentions[:1] if mention.strength >= 1 for ref in mention.refs]
            if (changes and self._add([item.main[0], *changes])) or self._add(item.main[:1]) is not False:
                for ref in item.main[1:]:
                    self._add([ref])
                for share, ref in item.extras:
                    heapq.heappush(queue, (key * share * _EXTRA, next(order), [ref]))
                for strength, refs in mentions:
                    heapq.heappush(queue, (key * min(1.0, strength), next(order), refs))
            else:
                misfits += 1

    def _mentions(self, passage: Passage, size: int) -> list[Mention]:
        archive = self._archive
        refs = [*passage.main[:2], *(ref for share, ref in passage.extras[:1] if share > 0.7)]
        facts = [ref for ref in refs if archive.sentence(ref).weight >= 1 and not archive.sentence(ref).asks]
        return sorted(
            (mention for ref in facts for mention in later_mentions(archive, ref, size)), reverse=True
        )[:3]

    def _add(self, refs: Iterable[Ref]) -> bool | None:
        """True if the sentences are now quoted, False if there is no room, None if they cannot be quoted."""
        excerpt = self.excerpt
        new = [ref for ref in refs if ref not in excerpt.refs and ref not in self._carried]
        if not new:
            return True
        group = self._archive.closure(new, self._end)
        if group is None or not group.isdisjoint(self._carried):
            return None
        if excerpt.cost(group) > excerpt.left:
            return False
        excerpt.add(group)
        return True
