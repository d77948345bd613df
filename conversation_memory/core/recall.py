"""Recall: verbatim passages of evicted turns that bear on the newest message."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from .archive import Archive, Ref
from .excerpt import Block, Count, Excerpt
from .rendering import RECALL_FRAME
from .terms import content_terms

Embedder = Callable[[list[str]], Sequence[Sequence[float]]]

_MOST_MESSAGES = 30


class Recall:
    """An index of evicted messages, which grows as they leave the window."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._postings: defaultdict[str, list[int]] = defaultdict(list)
        self._indexed = 0

    def passages(self, asked: int, end: int, room: int, count: Count, carried: frozenset[Ref]) -> Block:
        """What bears on message `asked`, from before `end`, leaving out what the prompt already carries."""
        archive = self._archive
        for index in range(self._indexed, end):
            for term in set(content_terms(archive.speech(index).text)):
                self._postings[term].append(index)
        self._indexed = max(self._indexed, end)
        query = set(content_terms(archive.speech(asked).text))
        scores: Counter[int] = Counter()
        for term in sorted(query):
            found = [index for index in self._postings.get(term, ()) if index < end]
            scores.update(dict.fromkeys(found, round(100 * math.log(1 + end / (len(found) + 0.5)))))
        excerpt = Excerpt(archive, count, RECALL_FRAME, room)
        for index in heapq.nlargest(_MOST_MESSAGES, scores, key=scores.__getitem__):
            relevant = [ref for ref in archive.statements(index) if archive.sentence(ref).terms & query]
            group = archive.closure(relevant, end)
            if group and group.isdisjoint(carried) and excerpt.cost(group) <= excerpt.left:
                excerpt.add(group)
        return excerpt.finish()
