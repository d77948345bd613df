"""Reads a message as a search: its terms, whose words it wants and of what date, and how far it just asks."""

from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from rapidfuzz.distance import JaroWinkler

from ..core.analysis import BRIEF, size_of
from ..core.index import idf
from ..core.log import Log
from ..text.dates import Period, date_of, period_in
from ..text.sentences import is_question, sentences_of
from ..text.terms import content_terms, terms_in, words
from ..text.values import NUMBERS
from .position import pointed_at
from .weights import WEIGHTS

_COMMON = 0.08  # a word in more than this share of the entries stands for no other
_RAREST = 4  # terms, which are what a good match holds
_EDGE = 1000  # characters read at each end of a long message
_FEW_TERMS = 20
_MOST_TERMS = 20
_MOST_EXPANDED = 12  # a longer message has words enough of its own
_MOST_SPEAKERS = 50
_MOST_BORROWED = 6

Speaker = tuple[str, str | None]


class Term(NamedTuple):
    """One word of the message, or the words that may stand for it."""

    stems: tuple[str, ...]
    weight: float
    stands_for: int | None = None  # the position of the message's own word, beside which this adds nothing


@dataclass(frozen=True)
class Query:
    """A message, as something to search for."""

    text: str  # with the turn before, if it borrows from that; empty if it names nothing to look for
    terms: list[Term]
    whole: float  # what a passage that matched well would weigh
    speakers: frozenset[Speaker]  # those that it names
    period: Period | None
    pointed: list[int]  # the entries that it points at by their place
    asks: float  # how far it is just a brief question, from 0 to 1
    has_question: bool

    @property
    def explicit(self) -> bool:
        """Whether it says in so many words that it asks about the past."""
        named = self.has_question and self.asks > WEIGHTS.unmarked / 2 and (self.speakers or self.period)
        return bool(self.pointed or named)


def read_query(log: Log, text: str, end: int, *, follows_on: bool = True) -> Query:
    """For a message that follows the first `end` entries, or for a search of them, which borrows no words."""
    text = text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]} {text[-_EDGE:]}"
    sentences = sentences_of(text)
    question = " ".join(filter(is_question, sentences))
    speakers, names = _named_speakers(log, question or text, end)
    asked = terms_in(question or text)
    said = {
        term: 1.0 if term in asked else WEIGHTS.preface for term in content_terms(text) if term not in names
    }
    own, asks, period = list(said), _asks(sentences, asked), _period(log, text, end)
    pointed = pointed_at(log, text.lower(), end)
    for word in filter(NUMBERS.__contains__, words(text)[:_MOST_TERMS]):
        said.setdefault(str(NUMBERS[word]), WEIGHTS.variant)
    for term in own[:_MOST_EXPANDED]:
        for half in log.index.halves(term, end):
            said.setdefault(half, WEIGHTS.variant)
    is_terse = size_of(text) <= BRIEF and len(own) <= (len(words(text)) <= 3)
    if follows_on and question and is_terse:  # "And the year?"
        before = _turn_before(log, end)
        text, borrowed = " ".join([*reversed(before), text]), _borrowed(log, before, end)
        said = dict.fromkeys(borrowed, WEIGHTS.borrowed / (len(borrowed) or 1) ** 0.5) | said
    terms, whole = _weighed(log, said, own, end)
    if not (asks or question):  # the two or three words of a "Thanks, go on" have met before by chance
        whole = max(whole, WEIGHTS.fewest * idf(1, end) ** WEIGHTS.sharpness)
    return Query(text if said else "", terms, whole, speakers, period, pointed, asks, bool(question))


def _asks(sentences: list[str], asked: set[str]) -> float:
    """What stands before a question is news. What follows it mostly says how to answer."""
    if not any(map(is_question, sentences)):
        share = WEIGHTS.unmarked if len(sentences) == 1 < len(asked) else 0
    else:
        before = list(takewhile(lambda one: not is_question(one), sentences))
        told = len(terms_in(" ".join(before)) - asked) + len(before) / 2
        share = min(1, max(0, ((len(asked) + 1) / (len(asked) + 1 + told) - 0.55) / 0.4))
    return share * min(1, _FEW_TERMS / (len(terms_in(" ".join(sentences))) or 1))


def _weighed(log: Log, said: dict[str, float], own: list[str], end: int) -> tuple[list[Term], float]:
    """The rarest terms and then what may stand for them; and what a passage that matched well would weigh."""
    index, marked = log.index, log.marks.postings
    counts = {term: index.frequency(term, end) + len(marked.get(term, ())) for term in said}
    weights = {
        term: share * idf(max(1, counts[term]), end) ** WEIGHTS.sharpness for term, share in said.items()
    }
    found = sorted((term for term in said if counts[term]), key=lambda term: -weights[term])[:_MOST_TERMS]
    terms = [Term((term,), weights[term]) for term in found]
    for term in own if len(own) <= _MOST_EXPANDED and WEIGHTS.variant else ():
        # A common word would drown the rare ones that it is grouped with.
        known = {
            other: count
            for other in index.variants(term)
            if other not in said and 0 < (count := index.frequency(other, end)) <= 3 + end * _COMMON
        }
        if known:
            rarity = idf(min(end, sum(known.values()) + counts[term]), end) ** WEIGHTS.sharpness
            terms.append(
                Term(tuple(known), WEIGHTS.variant * rarity, found.index(term) if term in found else None)
            )
    asked = [weights[term] * (1 if counts[term] else WEIGHTS.unknown) for term in said]
    return terms, sum(sorted(asked, reverse=True)[:_RAREST])


def _turn_before(log: Log, end: int) -> list[str]:
    """The last things said, nearest first, back to a user's message that names a subject."""
    found = []
    for entry in log.before(end):
        found.append(log.entries[entry].body[-200:])
        if log.message_of(entry).side == "user" and len(content_terms(found[-1])) > 1:
            break
    return found


def _borrowed(log: Log, before: list[str], end: int) -> list[str]:
    counts = {
        term: log.index.frequency(term, end) for text in reversed(before) for term in content_terms(text)
    }
    # Each has been said once, just now.
    recurring = (term for term in counts if 1 < counts[term] <= 3 + end * _COMMON)
    return sorted(recurring, key=counts.__getitem__)[:_MOST_BORROWED]


def _named_speakers(log: Log, text: str, end: int) -> tuple[frozenset[Speaker], set[str]]:
    """The speakers that the text names, even misspelt, and the terms that named them."""
    known = [
        one for one, first in log.speakers.items() if first < end and one[1] and one[1].lower() != one[0]
    ]
    said = terms_in(text) if known else set()
    capitalised = terms_in(" ".join(word for word in text.split() if known and word[0].isupper()))
    strange = [term for term in capitalised if len(term) > 3 and log.index.frequency(term, end) < 3]
    speakers, names = set(), set()
    for speaker in known[:_MOST_SPEAKERS]:
        for part in content_terms(speaker[1] or ""):
            if naming := said & {part} or {
                one for one in strange if JaroWinkler.similarity(one, part) >= 0.86
            }:
                speakers.add(speaker)
                names |= naming
    return frozenset(speakers), names


def _period(log: Log, text: str, end: int) -> Period | None:
    days = (date_of(day) for day, entries in reversed(log.days.items()) if entries[0] < end)
    return period_in(text, today) if (today := next(filter(None, days), None)) else None
