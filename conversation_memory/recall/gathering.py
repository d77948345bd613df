"""Fills recall's room, best first, with nothing that the prompt already carries."""

import heapq
from collections.abc import Iterable
from itertools import count

from ..core.archive import Ref
from ..core.excerpt import Excerpt
from .later import LaterMentions, Mention
from .passages import Passage, passage_of
from .query import Query
from .ranking import Weights

_SHORT, _SHORT_SHARE = 110, 0.15  # a message within so many tokens and this share of the room is quoted whole
_FLOOR = 0.11  # of the best score; what scores less is not worth uncached tokens
_FLOOR_IF_LONG = 0.3  # one word in common says little about a long message
_FLOOR_IF_CARRIED = 0.25  # the notes hold the best match, and a lesser one would stand nearer the question
_FOCUS = 0.7  # how much of its score a long message loses if its matches lie far apart
_EXTRA = 0.8  # a message's further sentences yield to another message's first
_LONG_READ = 12  # long messages searched for their best sentences
_LONG_QUOTED = 9  # and those of them quoted; finding what a sentence needs is the dearest step of a call
_TRACED, _TRACED_WIDELY = 8, 3  # the best passages, whose facts are followed to their later mentions
_SMALLEST_PASSAGE = 12  # tokens
_MOST_MISFITS = 4  # passages that found no room, before the search for a smaller one ends
_POINTED_SHARE = 0.7
_DISTINCTIVE = 30  # characters; a shorter sentence, such as "Yes, twice.", is no repeat when said again


class Gathering:
    def __init__(self, excerpt: Excerpt, query: Query, asked: int, end: int, carried: frozenset[Ref]) -> None:
        self._excerpt, self._archive, self._query = excerpt, excerpt.archive, query
        self._end, self._carried = end, carried
        self._window = self._archive.history.messages[end:asked]
        self._window_text = "\n".join([message.speech.text for message in self._window])
        self._said = {self._archive.sentence(ref).text: ref for ref in sorted(carried)}
        self._queue: list[tuple[float, int, int | Passage | list[Ref]]] = []
        self._order = count()
        self._taken = self._misfits = 0
        self._floor = _FLOOR
        self._stems = frozenset(stem for term in query.terms for stem in term.stems)
        self._short = min(_SHORT, excerpt.left * _SHORT_SHARE)
        self._long: set[int] = set()

    def add_whole(self, messages: list[int]) -> None:
        """As much as there is room for, from each one's questions and its start."""
        archive, excerpt = self._archive, self._excerpt
        reserve = excerpt.left * (1 - _POINTED_SHARE)
        for done, message in enumerate(messages):
            floor = excerpt.left - (excerpt.left - reserve) / min(2, len(messages) - done)
            for ref in [*archive.questions_in(message), *archive.refs(message)[:200]]:
                if excerpt.left > floor:
                    self._add([ref])

    def add_ranked(
        self, ranked: list[tuple[float, int]], spots: dict[int, list[Ref]], weights: Weights, size: int
    ) -> None:
        """A message is read only when it reaches the top, and what it offers then joins the queue."""
        archive, later = self._archive, LaterMentions(self._archive, size)
        queue = self._queue = [(-score, next(self._order), entry) for score, entry in ranked]
        best, read = 0.0, 0
        while queue and self._excerpt.left >= _SMALLEST_PASSAGE and self._misfits < _MOST_MISFITS:
            key, _, item = heapq.heappop(queue)
            if (score := -key) < self._floor * best:
                break
            if isinstance(item, list):
                self._misfits += self._add(item) is False
            elif len(self._long) >= _LONG_QUOTED:
                continue
            elif isinstance(item, Passage):
                if score >= _FLOOR_IF_LONG * best:
                    best = max(best, score)
                    self._add_passage(item, score, later)
            elif archive.history.messages[message := archive.index.messages[item]].tokens <= self._short:
                best = max(best, score)
                self._add_passage(
                    passage_of(archive, message, self._query, weights, short=True), score, later
                )
            elif score >= _FLOOR_IF_LONG * best and (read := read + 1) <= _LONG_READ:
                passage = passage_of(archive, message, self._query, weights, short=False)
                if item in spots:
                    passage = Passage([*passage.main, *spots[item]], passage.extras, 1.0)
                self._push(score * (1 - _FOCUS + _FOCUS * passage.focus), passage)

    def _add_passage(self, passage: Passage, score: float, later: LaterMentions) -> None:
        main, *rest = passage.main
        if self._is_repeat(main):
            return
        if self._taken == 0 and main in self._carried:
            self._floor = _FLOOR_IF_CARRIED
        mentions = self._mentions(passage, later)
        self._taken += 1
        changes = [ref for mention in mentions[:1] if mention.strength >= 1 for ref in mention.refs]
        # Where there is no room for both, the change is worth more than what it changed.
        if changes and self._add([main, *changes]) is False:
            self._misfits += self._add(changes) is False
            return
        if self._add([main]) is False:
            self._misfits += 1
            return
        self._said[self._archive.sentence(main).text] = main
        for ref in rest:
            self._add([ref])
        for share, ref in passage.extras:
            self._push(score * share * _EXTRA, [ref])
        for strength, refs in mentions:
            self._push(score * min(1.0, strength), refs)

    def _mentions(self, passage: Passage, later: LaterMentions) -> list[Mention]:
        if self._taken >= _TRACED:
            return []
        refs = [*passage.main[:2], *(ref for share, ref in passage.extras[:1] if share > 0.7)]
        found = sorted((mention for ref in refs for mention in later.of(ref)), reverse=True)[:3]
        return found if self._taken < _TRACED_WIDELY else [one for one in found if one.strength >= 1]

    def _is_repeat(self, ref: Ref) -> bool:
        """Whether the prompt has the same speaker saying the same words again, later."""
        text, messages = self._archive.sentence(ref).text, self._archive.history.messages
        other = self._said.get(text, ref)
        return (
            len(text) >= _DISTINCTIVE
            and other > ref
            and messages[other.message].speaker == messages[ref.message].speaker
        )

    def _is_in_window(self, ref: Ref) -> bool:
        sentence, speaker = self._archive.sentence(ref), self._archive.history.messages[ref.message].speaker
        text = sentence.text
        if len(text) < _DISTINCTIVE or sentence.asks or text not in self._window_text:
            return False
        return any(message.speaker == speaker and text in message.speech.text for message in self._window)

    def _matters(self, ref: Ref) -> bool:
        sentence = self._archive.sentence(ref)
        return not sentence.asks and (sentence.weight >= 1 or not self._stems.isdisjoint(sentence.terms))

    def _push(self, score: float, item: Passage | list[Ref]) -> None:
        heapq.heappush(self._queue, (-score, next(self._order), item))

    def _add(self, refs: Iterable[Ref]) -> bool | None:
        """True if the sentences are now in the prompt, False for lack of room, None if they cannot be."""
        excerpt = self._excerpt
        new = [ref for ref in refs if ref not in excerpt.refs and ref not in self._carried]
        if not new:
            return True
        group = self._archive.closure(new, self._end)
        messages = self._archive.history.messages
        self._long.update(ref.message for ref in group or new if messages[ref.message].tokens > _SHORT)
        if group is None or any(map(self._is_in_window, group - excerpt.refs)):
            return None
        # A sentence of the notes is said again only for one that matters and cannot stand without it.
        if not group.isdisjoint(self._carried) and not any(map(self._matters, new)):
            return None
        return excerpt.add_if_room(group)
