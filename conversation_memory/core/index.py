"""An inverted index of a log's entries.

Every question is asked of the first `end` entries, so that its answer does not depend on what came after
them.
"""

import math
from array import array
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Sequence
from functools import partial
from itertools import islice, repeat

from rapidfuzz.distance import OSA

_PREFIX = 4
_NONE = array("I")


class Index:
    """For each term, the entries that hold it, in order."""

    def __init__(self) -> None:
        self.totals = array("Q", [0])  # totals[i] is the number of terms in the first i entries
        self._postings: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
        self._by_prefix: defaultdict[str, list[str]] = defaultdict(list)

    def append(self, terms: Sequence[str]) -> None:
        entry, known = len(self.totals) - 1, len(self._postings)
        # Runs in C: this line is much of the cost of seeing a long history for the first time.
        deque(map(array.append, map(self._postings.__getitem__, terms), repeat(entry)), maxlen=0)
        self.totals.append(self.totals[-1] + len(terms))
        if len(self._postings) > known:
            for term in islice(reversed(self._postings), len(self._postings) - known):
                if len(term) > _PREFIX and term.isalpha():
                    self._by_prefix[term[:_PREFIX]].append(term)

    def pop(self, terms: Sequence[str]) -> None:
        """Take back the last entry, which held these terms."""
        self.totals.pop()
        for term in terms:
            self._postings[term].pop()
            if not self._postings[term]:
                del self._postings[term]
                if len(term) > _PREFIX and term.isalpha():
                    self._by_prefix[term[:_PREFIX]].remove(term)

    def prefix(self, end: int) -> "Index":
        index = Index()
        index.totals = self.totals[: end + 1]
        for term, postings in self._postings.items():
            if postings[0] < end:
                index._postings[term] = postings[: bisect_left(postings, end)]
        for start, terms in self._by_prefix.items():
            index._by_prefix[start] = [term for term in terms if term in index._postings]
        return index

    @property
    def terms(self) -> int:
        return len(self._postings)

    def length(self, entry: int) -> int:
        return self.totals[entry + 1] - self.totals[entry]

    def postings(self, term: str) -> Sequence[int]:
        return self._postings.get(term, _NONE)

    def frequency(self, term: str, end: int) -> int:
        return bisect_left(self._postings.get(term, _NONE), end)

    def variants(self, term: str) -> list[str]:
        """Terms that are this one misspelt or with another ending, as "advert" is to "advertise"."""
        others = self._by_prefix.get(term[:_PREFIX], ()) if len(term) > _PREFIX else ()
        return sorted(
            other
            for other in others
            if other != term
            and (
                other.startswith(term)
                or term.startswith(other)
                or OSA.distance(term, other) <= (len(term) > 5)
            )
        )

    def halves(self, term: str, end: int) -> tuple[str, ...]:
        """The two known terms that an unknown one runs together, as "roadtrip" does."""
        if 7 <= len(term) <= 20 and term.isalpha() and not self.frequency(term, end):
            for at in range(4, len(term) - 2):
                if self.frequency(term[:at], end) and self.frequency(term[at:], end):
                    return term[:at], term[at:]
        return ()


def idf(frequency: int, size: int) -> float:
    return math.log(1 + (max(0, size - frequency) + 0.5) / (frequency + 0.5))
