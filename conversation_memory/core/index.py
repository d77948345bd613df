"""An inverted index of evicted speech, which only grows.

Every question is asked of a prefix, so that its answer does not depend on how far the index has got.
"""

import math
from bisect import bisect_left
from collections import defaultdict, deque
from itertools import islice, repeat

from rapidfuzz.distance import OSA

from ..text.dates import day_of
from ..text.marks import ALL, MONEY
from .message import Message

_PREFIX = 4
_MOST_SPELLINGS = 200  # per prefix, beyond which the terms are identifiers and not words


class Index:
    """An entry is a message with something to say, so tool rounds and an "Okay" part no neighbours."""

    def __init__(self) -> None:
        self.messages: list[int] = []  # each entry's place in the history
        self.marks: list[frozenset[str]] = []
        self.totals = [0]  # totals[i] is the number of terms in the first i entries
        self.freshness: list[float] = []  # the share of its terms that the entries just before it lack
        self.speakers: dict[tuple[str, str | None], int] = {}  # each one's first entry
        self.days: defaultdict[str | None, list[int]] = defaultdict(list)
        self._postings: defaultdict[str, list[int]] = defaultdict(list)
        self._by_prefix: defaultdict[str, list[str]] = defaultdict(list)
        self._recent: deque[set[str]] = deque(maxlen=3)
        self._mark_sets: dict[frozenset[str], frozenset[str]] = {}

    def add(self, place: int, message: Message, said: set[str]) -> None:
        marks = ALL & said
        terms = said - marks
        if not terms or message.speech.is_backchannel:
            return
        entry, known = len(self.messages), len(self._postings)
        # Runs in C: this line is most of the cost of seeing a long history for the first time.
        deque(map(list.append, map(self._postings.__getitem__, terms), repeat(entry)), maxlen=0)
        if MONEY in marks:
            self._postings[MONEY].append(entry)
        self.messages.append(place)
        self.marks.append(self._mark_sets.setdefault(marks, marks))
        self.totals.append(self.totals[-1] + len(terms))
        for term in islice(reversed(self._postings), len(self._postings) - known):
            if len(term) > _PREFIX:
                self._by_prefix[term[:_PREFIX]].append(term)
        self.freshness.append(len(terms.difference(*self._recent)) / (len(terms) + 1))
        self._recent.append(terms)
        self.speakers.setdefault(message.speaker, entry)
        if message.time:
            self.days[day_of(message.time)].append(entry)

    def entries_before(self, place: int) -> int:
        return bisect_left(self.messages, place)

    def length(self, entry: int) -> int:
        return self.totals[entry + 1] - self.totals[entry]

    def postings(self, term: str) -> list[int]:
        return self._postings.get(term) or []

    def variants(self, term: str, size: int) -> list[str]:
        """Terms that are this one misspelt or with another ending, as "advert" is to "advertise"."""
        others = self._by_prefix.get(term[:_PREFIX], ()) if len(term) > _PREFIX and term.isalpha() else ()
        known = bisect_left(others, size, key=lambda other: self._postings[other][0])
        return sorted(
            other
            for other in (others[:known] if known <= _MOST_SPELLINGS else ())
            if other != term
            and (
                other.startswith(term)
                or term.startswith(other)
                or OSA.distance(term, other) <= (len(term) > 5)
            )
        )

    def halves(self, term: str, size: int) -> tuple[str, ...]:
        """The two known terms that an unknown one runs together, as "roadtrip" does."""
        if 7 <= len(term) <= 20 and term.isalpha() and not self.frequency(term, size):
            for at in range(4, len(term) - 2):
                if self.frequency(term[:at], size) and self.frequency(term[at:], size):
                    return term[:at], term[at:]
        return ()

    def frequency(self, term: str, size: int) -> int:
        """How many of the first `size` entries hold the term."""
        return bisect_left(self._postings.get(term, ()), size)


def idf(frequency: int, size: int) -> float:
    return math.log(1 + (max(0, size - frequency) + 0.5) / (frequency + 0.5))
