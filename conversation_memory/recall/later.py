"""Later mentions of a recalled fact, which may have changed it without saying so."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from math import fsum
from typing import NamedTuple

from ..core.archive import Archive, Ref
from ..core.corrections import announces_change
from ..core.index import idf
from ..text import cues, marks

_LEAST_SHARED = 0.4  # where a term that only the two sentences hold weighs 1
_LEAST_PROMISE = 0.7
_UNIQUE = 3  # a term in no more messages than this is likely to mean the same thing in each
_MOST_POSTINGS = 12  # the latest, for each term
_READ_PER_FACT = 3  # messages
_READ_PER_CALL = 12


class Mention(NamedTuple):
    strength: float  # from 1 up, the fact is not quoted without it
    refs: list[Ref]


class LaterMentions:
    """One call's search, among the first `size` entries of the index."""

    def __init__(self, archive: Archive, size: int) -> None:
        self._archive, self._size = archive, size
        self._read: set[int] = set()

    def of(self, ref: Ref) -> list[Mention]:
        """The sentences most likely to give a newer value for the same thing."""
        archive, index, sentence = self._archive, self._archive.index, self._archive.sentence(ref)
        if sentence.weight < 1 or sentence.asks or len(self._read) >= _READ_PER_CALL:
            return []
        weights, likely = self._search(ref)
        mentions: list[Mention] = []
        for later in likely:
            message = index.messages[later]
            self._read.add(message)
            refs = archive.statements(message)
            end = index.messages[self._size - 1] + 1
            if archive.questions_in(message) and (answer := archive.answer_to(message, end)):
                refs += archive.statements(answer)[:2]
            mentions += filter(None, (_mention(archive, ref, other, weights) for other in refs))
        return mentions

    def _search(self, ref: Ref) -> tuple[dict[str, float], list[int]]:
        """The weight of each term of the fact, and the entries worth reading."""
        archive, index, size = self._archive, self._archive.index, self._size
        entry, rarest = index.entries_before(ref.message), idf(2, size)
        weights: dict[str, float] = {}
        scores: defaultdict[int, float] = defaultdict(float)
        unique: set[int] = set()
        for term in sorted(archive.corrections.subject(ref)):
            postings = index.postings(term)
            count = bisect_left(postings, size)
            weight = weights[term] = (idf(max(2, count), size) / rarest) ** 2
            for later in postings[max(bisect_right(postings, entry), count - _MOST_POSTINGS) : count]:
                scores[later] += weight
                if count <= _UNIQUE:
                    unique.add(later)
        values = archive.sentence(ref).said & marks.VALUES
        likely = []
        for later, score in scores.items():
            if score >= _LEAST_SHARED:
                signs = len(values & index.marks[later]) + (not marks.CHANGES.isdisjoint(index.marks[later]))
                # In a long message, shared words and a figure mostly meet by chance.
                promise = score * (1 + signs / 2) * (30 / (index.length(later) + 20)) ** 0.5
                if promise >= _LEAST_PROMISE or later in unique:
                    likely.append((promise + (later in unique), later))
        return weights, [later for _, later in sorted(likely, reverse=True)[:_READ_PER_FACT]]


def _mention(archive: Archive, earlier: Ref, later: Ref, weights: dict[str, float]) -> Mention | None:
    old, new = archive.sentence(earlier), archive.sentence(later)
    if new.terms.isdisjoint(weights) and new.said.isdisjoint(marks.VALUES):
        return None
    shared = archive.corrections.subject(later) & weights.keys()
    weight = fsum(map(weights.__getitem__, shared))
    if weight < _LEAST_SHARED or new.text == old.text:
        return None
    refs = archive.corrections.with_new_value(later)
    alike = old.kinds & new.kinds.union(*(archive.sentence(ref).kinds for ref in refs))
    named = shared & cues.capitalised(old.text) & cues.capitalised(new.text)
    signs = (
        0.7 * bool(alike & cues.CONCRETE)
        + 0.7 * ("money" in alike)
        + 0.6 * announces_change(new)
        + 0.5 * bool(named)
        + 0.3 * ("name" in alike and not cues.names_in(new.text) <= old.terms)
    )
    messages = archive.history.messages
    same_speaker = messages[earlier.message].speaker == messages[later.message].speaker
    return Mention(min(weight, 1.5) * (0.3 + signs) * (1 if same_speaker else 0.6), refs)
