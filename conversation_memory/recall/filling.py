"""Fills recall's room with passages, and says nothing twice without a reason."""

from collections.abc import Iterable

from ..core.analysis import Ref
from ..core.excerpt import Block, Excerpt
from ..core.links import closure
from .gathering import Passage
from .ranking import WordRanker
from .weights import WEIGHTS

_SMALLEST_PASSAGE = 12  # tokens
_MOST_MISFITS = 6  # passages that found no room, before the search for a smaller one ends
_FEW_TERMS = 2
_DISTINCTIVE = 30  # characters; a shorter sentence, such as "Yes, twice.", is no repeat when said again


class Filling:
    """One recall block in the making, beside record and notes that have `carried` some sentences already."""

    def __init__(self, excerpt: Excerpt, words: WordRanker, end: int, carried: frozenset[Ref]) -> None:
        self._excerpt, self._log, self._words = excerpt, excerpt.log, words
        self._end, self._carried = end, carried
        self._latest = {self._log.sentence(ref).text: ref for ref in sorted(carried)}

    def fill(self, passages: Iterable[Passage]) -> Block:
        misfits = 0
        for rank, passage in enumerate(passages):
            # A small model answers from what is nearest the question, so a rival must not stand there alone.
            # A tool's call that stood twice would seem to have been made twice.
            spoken = all(ref.entry not in self._log.calls for ref in passage[-1])
            carried = frozenset() if rank < WEIGHTS.restated and spoken else self._carried
            if not any(self._add(refs, carried) for refs in passage):
                misfits += len(passage) > 1 or self._excerpt.left < WEIGHTS.short
            if self._excerpt.left < _SMALLEST_PASSAGE or misfits > _MOST_MISFITS:
                break
        return self._excerpt.finish()

    def _add(self, refs: list[Ref], carried: frozenset[Ref]) -> bool:
        """Whether the prompt now has as much of these sentences as is worth having."""
        log, excerpt = self._log, self._excerpt
        new = [ref for ref in refs if not (ref in carried or ref in excerpt.refs or self._is_repeated(ref))]
        if excerpt.cost(new) > excerpt.left or (group := closure(log, new, self._end)) is None:
            return False
        # What is carried comes again only for a statement that matters, and cannot stand without it.
        if not group.isdisjoint(carried) and not any(map(self._matters, new)):
            return True
        if added := excerpt.add_if_room(group):
            self._latest.update({log.sentence(ref).text: ref for ref in new})
        return added

    def _matters(self, ref: Ref) -> bool:
        sentence = self._log.sentence(ref)
        if sentence.asks:
            return False
        return (
            len(sentence.terms) > _FEW_TERMS
            or sentence.weight >= 1
            or bool(self._words.weights.mask(sentence.said))
        )

    def _is_repeated(self, ref: Ref) -> bool:
        """Whether the prompt has the same speaker saying the same words again, later."""
        log, sentence = self._log, self._log.sentence(ref)
        if sentence.literal or not (sentence.asks or len(sentence.text) >= _DISTINCTIVE):
            return False
        later = [
            entry for entry in range(self._end, self._words.size) if sentence.text in log.entries[entry].body
        ]
        if (other := self._latest.get(sentence.text, ref)) > ref and not sentence.asks:
            later.append(other.entry)
        return any(log.same_speaker(entry, ref.entry) for entry in later)
