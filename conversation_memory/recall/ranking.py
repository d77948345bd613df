"""BM25 over a log's entries, each scored with its neighbours.

A term counts once in an entry. Which of the query's terms an entry holds is a bit mask, so a neighbour adds
just the terms that the entry lacks.
"""

import heapq
from bisect import bisect_left
from collections.abc import Set
from functools import reduce
from operator import or_
from typing import NamedTuple

from ..core.context import question_of
from ..core.log import Log
from ..text.dates import date_of
from .query import Query
from .weights import WEIGHTS

_MOST_POSTINGS = 1000  # scanned per query; commoner terms are only looked up in the best entries
_BEST = 30  # entries
_SHORT_NEIGHBOUR = 26  # terms; a longer one holds many by chance
_LAST_EXCHANGE = 3  # entries
_LONG_EXCHANGE = 150  # terms
_LONG_HISTORY = 800  # entries
_DAYS_AFTER = 3
_MOST_DATED = 300


class Hit(NamedTuple):
    """An entry that bears on a query."""

    score: float
    entry: int
    sentences: range = range(0)  # where in it, if the ranker knows


class Past(NamedTuple):
    """The entries that a request does not carry whole: the first `end`, and those cleared in the window."""

    end: int
    cleared: frozenset[int] = frozenset()

    @property
    def reach(self) -> int:
        return max(self.end, max(self.cleared, default=-1) + 1)

    def holds(self, entry: int) -> bool:
        return entry < self.end or entry in self.cleared


class TermWeights(dict[int, float]):
    """What each set of the query's terms weighs."""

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


class WordRanker:
    """One query's matches among the entries before it, which are the first `size`."""

    def __init__(self, log: Log, query: Query, size: int) -> None:
        self.log, self.query, self.weights, self.size = log, query, TermWeights(query), size
        self._masks = masks = self._matches()
        totals, weights, power = log.index.totals, self.weights, WEIGHTS.length
        average = totals[size] / (size or 1) or 1
        self._own = {
            entry: weights[mask] / (0.5 + 0.5 * (totals[entry + 1] - totals[entry]) / average) ** (2 * power)
            for entry, mask in masks.items()
        }
        for entry, share in self._dated().items():
            self._own[entry] = self._own.get(entry, 0.0) + WEIGHTS.date * share
        self._by_score = sorted(self._own, key=self._own.__getitem__)[::-1]
        self.backward = self._backward()
        further = [(side * step, WEIGHTS.nearby) for step in range(2, WEIGHTS.reach + 1) for side in (-1, 1)]
        self._neighbours = [(-1, WEIGHTS.before), (1, WEIGHTS.after), *further]

    def matches(self, entry: int) -> bool:
        """Whether the entry itself, or the question that it answers, bears on the query."""
        answers = not all(sentence.asks for sentence in self.log.entries[entry].sentences)
        asked = map(self.log.sentence, question_of(self.log, entry) if answers else ())
        return entry in self._own or any(self.weights.mask(sentence.terms) for sentence in asked)

    def coverage(self, end: int) -> float:
        """How much of the query the best of the first `end` entries holds, with those beside it."""
        mask = self._masks.get
        spots = (mask(entry - 1, 0) | mask(entry, 0) | mask(entry + 1, 0) for entry in self._best(end - 1, 8))
        return min(1, max(map(self.weights.__getitem__, spots), default=0) / (self.query.whole or 1))

    def window_suffices(self, past: Past) -> bool:
        """Whether an entry that the request carries whole holds the query as well as any other."""
        old, new = (
            max(
                (self.weights[mask] for entry, mask in self._masks.items() if past.holds(entry) == side),
                default=0,
            )
            for side in (True, False)
        )
        return new >= old if self.query.asks < 1 or len(self.query.terms) < 3 else new > old

    def rank(self, end: int, most: int) -> list[Hit]:
        reach = WEIGHTS.reach if self.backward >= 1 else 1
        seeds = self._best(end, most)
        near = {entry for seed in seeds for entry in range(max(0, seed - reach), min(end, seed + reach + 1))}
        return sorted(
            (Hit(self._score(entry), entry) for entry in near if self.log.index.length(entry)), reverse=True
        )

    def _best(self, end: int, most: int) -> list[int]:
        return [entry for entry in self._by_score[: most + self.size - end] if entry < end][:most]

    def _backward(self) -> float:
        """From 0 to 1: how surely the message asks for something that was said before."""
        query, w = self.query, WEIGHTS
        if query.explicit:
            return 1
        asks, held = query.asks**w.only_asks, self.coverage(max(2, self.size - _LAST_EXCHANGE))
        # Some passage of a long history holds any few words by chance.
        returns = max(0, held - self._carried_on()) * min(1, _LONG_HISTORY / (self.size or 1)) ** w.chance
        return float(
            min(1, max(returns * (w.returns + (w.asks - w.returns) * asks), held**0.5 * asks * w.follows))
        )

    def _carried_on(self) -> float:
        """How much of the query the last exchange holds. A long one holds many words by chance."""
        last = range(max(0, self.size - _LAST_EXCHANGE), self.size)
        recent = reduce(or_, (self._masks.get(entry, 0) for entry in last), 0)
        telling = min(1, _LONG_EXCHANGE / (sum(map(self.log.index.length, last)) or 1)) ** 0.5
        return float(telling * self.weights[recent] / (self.query.whole or 1))

    def _score(self, entry: int) -> float:
        log, query, weights, masks, w = self.log, self.query, self.weights, self._masks, WEIGHTS
        score: float = self._own.get(entry, 0.0)
        held = masks.get(entry, 0)
        for step, share in self._neighbours:
            if (mask := masks.get(entry + step)) and log.owners[entry + step] != log.owners[entry]:
                share *= min(1.0, _SHORT_NEIGHBOUR / (log.index.length(entry + step) or 1))
                score += share * (weights[held | mask] - weights[held] + w.echo * self._own[entry + step])
                held |= mask
        if query.speakers and log.message_of(entry).speaker not in query.speakers and entry not in log.steps:
            score *= w.other_speaker
        return score * (1 + w.recent * entry / self.size)

    def _matches(self) -> dict[int, int]:
        masks: dict[int, int] = {}
        mask_of, left, common = masks.get, _MOST_POSTINGS, []
        lists = [
            (bisect_left(postings, self.size), 1 << at, postings)
            for at, term in enumerate(self.query.terms)
            for postings in map(self.log.index.postings, term.stems)
        ]
        for count, bit, postings in sorted(lists, key=lambda found: found[:2]):
            if count > left and masks:
                common.append((bit, postings))
                continue
            for entry in postings[max(0, count - left) : count]:
                masks[entry] = mask_of(entry, 0) | bit
            left -= count
        for at, term in enumerate(self.query.terms if self.log.marks.postings else ()):
            for entry in (entry for stem in term.stems for entry in self.log.marks.postings.get(stem, ())):
                if entry < self.size:
                    masks[entry] = mask_of(entry, 0) | 1 << at
        if common:
            best = heapq.nlargest(
                _BEST, zip(map(self.weights.__getitem__, masks.values()), masks, strict=True)
            )
            for entry in {entry for _, entry in best} | set(range(self.size)[-_LAST_EXCHANGE:]):
                for bit, postings in common:
                    if (at := bisect_left(postings, entry)) < len(postings) and postings[at] == entry:
                        masks[entry] = mask_of(entry, 0) | bit
        return masks

    def _dated(self) -> dict[int, float]:
        """The entries of the period that the query names. What happened on a day is often told just after."""
        if self.query.period is None:
            return {}
        first, last = self.query.period
        found: dict[int, float] = {}
        for day, entries in self.log.days.items():
            if (when := date_of(day)) and (when - last).days <= _DAYS_AFTER and (first - when).days <= 1:
                share = 1.0 if first <= when <= last else 0.7
                found.update((entry, share) for entry in entries[:_MOST_DATED] if entry < self.size)
        return found
