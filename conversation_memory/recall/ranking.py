"""BM25 over evicted messages, each scored with its neighbours.

A term counts once in a message. Which of the question's terms a message holds is a bit mask, so a neighbour
adds just the terms that the message lacks.
"""

from bisect import bisect_left
from collections.abc import Set

from ..core.archive import Archive
from ..text.dates import date_of
from ..text.marks import SELF, WHEN
from .query import Query

_SEEDS = 30  # the best messages by their own words, which are then scored with their neighbours
_LONG = 25  # terms; where the average message is longer, fewer can be quoted
_LENGTH = 0.5  # BM25's b
# What a term counts for when only a neighbour holds it. The message before is often the question.
_NEIGHBOURS = ((-1, 0.7), (1, 0.35), (-2, 0.25), (2, 0.2), (-3, 0.15), (3, 0.15), (-4, 0.15), (4, 0.15))
_SHORT_NEIGHBOUR = 22  # terms
_ECHO = 0.1  # the share of a neighbour's own score that counts whatever its terms
_OTHER_SPEAKER, _OTHER_SIDE = 0.4, 0.8  # when the question names a speaker, or only says "you said"
_WANTED, _FIRST_PERSON, _DATED = 0.3, 0.2, 0.2  # gains for a message with such words
_FRESH = 0.7  # the gain for bringing something up, rather than echoing it
_AROUND, _REACH, _CHATTY = 0.3, 5, 18  # a gain; within so many entries; up to this average of terms
_RECENT = 0.04  # enough for the later of two like mentions to win
_DATE_WEIGHT = 6.0  # like one rare term
_DAYS_AFTER = 3
_MOST_POSTINGS = 800  # scanned per question; commoner terms are only looked up in the best messages
_MOST_DATED = 300


class Weights(dict[int, float]):
    """What each set of the question's terms weighs."""

    def __init__(self, query: Query) -> None:
        self._terms = query.terms
        self._bits: dict[str, int] = {}
        for at, term in enumerate(query.terms):
            for stem in term.stems:
                self._bits[stem] = self._bits.get(stem, 0) | 1 << at
        self._stems = frozenset(self._bits)

    def __missing__(self, mask: int) -> float:
        weight = 0.0
        if mask:
            at = mask.bit_length() - 1
            term, rest = self._terms[at], mask ^ 1 << at
            weight = self[rest] + (
                term.weight if term.stands_for is None or not rest >> term.stands_for & 1 else 0
            )
        self[mask] = weight
        return weight

    def mask(self, terms: Set[str]) -> int:
        mask = 0
        for stem in self._stems & terms:
            mask |= self._bits[stem]
        return mask


def rank(archive: Archive, query: Query, weights: Weights, size: int) -> list[tuple[float, int]]:
    """Scores and entries, best first."""
    index, messages = archive.index, archive.history.messages
    masks = _matches(archive, query, weights, size)
    totals, average = index.totals, index.totals[size] / size
    dated = _dated(archive, query, size)
    own = {
        entry: weights[mask]
        / (1 - _LENGTH + _LENGTH * ((totals[entry + 1] - totals[entry]) / average) ** 0.5)
        for entry, mask in masks.items()
    }
    for entry in dated:
        own[entry] = own.get(entry, 0.0) + _DATE_WEIGHT * dated[entry]
    best = sorted(zip(own.values(), own, strict=True), reverse=True)[
        : _SEEDS if average < _LONG else _SEEDS // 2
    ]
    mask_of, own_of = masks.get, own.get
    if not dated and not any(
        weights[mask_of(entry - 1, 0) | masks[entry] | mask_of(entry + 1, 0)] >= query.least
        for _, entry in best
    ):
        return []
    ranked = []
    for entry in {near for _, seed in best for near in range(max(0, seed - 1), min(size, seed + 3))}:
        score, held = own_of(entry, 0.0), mask_of(entry, 0)
        for step, share in _NEIGHBOURS:
            if mask := mask_of(entry + step):
                # A long neighbour holds many terms by chance.
                share *= min(1.0, _SHORT_NEIGHBOUR / index.length(entry + step))
                score += share * (weights[held | mask] - weights[held] + _ECHO * own[entry + step])
                held |= mask
        marks = index.marks[entry]
        if query.speakers and messages[index.messages[entry]].speaker not in query.speakers:
            score *= _OTHER_SPEAKER if query.named else _OTHER_SIDE
        if not marks.isdisjoint(query.wants):
            score *= 1 + _WANTED
        score *= (
            1 + _FIRST_PERSON * (SELF in marks) + _DATED * (WHEN in marks) + _FRESH * index.freshness[entry]
        )
        ranked.append((score * (1 + _RECENT * entry / size), entry))
    # A chat stays on a subject for several messages, so more of the answer lies around the best matches.
    tops = [top for _, top in sorted(ranked)[-2:]] if average < _CHATTY else []
    around = {near for top in tops for near in range(top - _REACH, top + _REACH + 1)}
    return sorted(
        ((score * (1 + _AROUND * (entry in around)), entry) for score, entry in ranked), reverse=True
    )


def _matches(archive: Archive, query: Query, weights: Weights, size: int) -> dict[int, int]:
    masks: dict[int, int] = {}
    mask_of, left, common = masks.get, _MOST_POSTINGS, []
    lists = [
        (bisect_left(postings, size), 1 << at, postings)
        for at, term in enumerate(query.terms)
        for postings in map(archive.index.postings, term.stems)
    ]
    for count, bit, postings in sorted(lists, key=lambda found: found[:2]):
        if count > left and masks:
            common.append((bit, postings))
            continue
        for entry in postings[max(0, count - left) : count]:
            masks[entry] = mask_of(entry, 0) | bit
        left -= count
    if common:
        best = sorted(zip(map(weights.__getitem__, masks.values()), masks, strict=True))[-_SEEDS:]
        for bit, postings in common:
            for _, entry in best:
                if (at := bisect_left(postings, entry)) < len(postings) and postings[at] == entry:
                    masks[entry] |= bit
    return masks


def _dated(archive: Archive, query: Query, size: int) -> dict[int, float]:
    """The entries of the period that the question names. What happened on a day is often told just after."""
    if query.period is None:
        return {}
    first, last = query.period
    found: dict[int, float] = {}
    for day, entries in archive.index.days.items():
        if when := date_of(day):
            late, early = (when - last).days, (first - when).days
            if late <= _DAYS_AFTER and early <= 1:
                found.update(
                    (entry, 1.0 if late <= 0 and early <= 0 else 0.7)
                    for entry in entries[:_MOST_DATED]
                    if entry < size
                )
    return found
