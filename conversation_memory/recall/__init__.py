"""Recall: verbatim passages of evicted turns that bear on the newest message."""

from ..core.archive import Archive, Ref
from ..core.excerpt import Block, Count, Excerpt
from ..core.rendering import RECALL_FRAME
from .dense import Embed, Embedder, Vectors, fuse
from .gathering import Gathering
from .position import pointed_at
from .query import read_query
from .ranking import Weights, rank

__all__ = ["Embed", "Embedder", "Recall"]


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
        # Kept, so that a tool round repeats the answer even if the embedder would not.
        key = (self._archive.history.messages[asked], end, room, count, carried)
        if self._latest[0] != key:
            self._archive.extend(end)
            excerpt = Excerpt(self._archive, count, RECALL_FRAME, room)
            self._fill(excerpt, asked, end, carried, embed)
            self._latest = (key, excerpt.finish())
        return self._latest[1]

    def _fill(
        self, excerpt: Excerpt, asked: int, end: int, carried: frozenset[Ref], embed: Embed | None
    ) -> None:
        archive, size = self._archive, self._archive.index.entries_before(end)
        if size == 0:
            return
        query = read_query(archive, asked, size)
        gathering, weights = Gathering(excerpt, query, asked, end, carried), Weights(query)
        gathering.add_whole(pointed_at(archive, archive.speech(asked).text, asked, end))
        ranked = rank(archive, query, weights, size)
        near = self._vectors.nearest(query.text, size, embed) if embed and query.searches else []
        spots = {hit.entry: hit.refs for hit in near}
        gathering.add_ranked(fuse(ranked, near) if near else ranked, spots, weights, size)
