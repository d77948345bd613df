"""Finds the later statements that give a fact a new value, whether or not they say so.

A pair is judged by what had been said up to the later of the two, so the judgement never changes, and each
fact is compared only with the entries that came since it was last looked at.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cache
from math import fsum, sqrt
from typing import NamedTuple

from ..text import cues, marks
from ..text.terms import terms_of
from .analysis import Ref, Sentence
from .exchanges import question_of
from .log import Log

_MOST_CORRECTIONS = 3  # of one sentence: the best supported, among which the latest win ties
_NEXT_MENTIONS = 6  # of each term; later ones are reached through these, or because they are short
_SHORT_MENTIONS = 60
_SHORT_ENTRY = 30  # terms
_FEW_ENTRIES = 40
_RARE = 4  # entries
_FEW_TERMS = 4  # a sentence with no more than these leaves its subject to its neighbours
_LONGEST_CONTEXT = 20  # terms
_LONGEST_UPDATE = 1200  # characters
_STATING = cues.CONCRETE | cues.CHANGING
_HOME = frozenset({"move", "reloc"})  # what "I live in Austin." shares with "We moved to Seattle."
_WHEREABOUTS = re.compile(r"\b(?:(?:live|living|based|located) in|(?:moved|relocated) to) [A-Z]")

# The evidence that a pair needs, by what kind of value both sentences hold.
_FOR_MONEY, _FOR_FIGURES, _FOR_NAMES, _FOR_NONE = 1.5, 1.9, 2.3, 3.0
_SAME_NAME = 1.0  # for a rare name that both hold
_OUTRIGHT = 1.4  # how much more the evidence counts when the later sentence owns up to an error
_BORROWED = 1.4  # beside 2
_WEAKEST = 0.5


class Update(NamedTuple):
    """A later statement on the same subject."""

    strength: float  # from 1 up, it is taken to replace the fact
    refs: list[Ref]  # with the sentence that gives the new value
    announced: bool


def corrections_of(log: Log, ref: Ref, end: int) -> list[Ref]:
    """The sentences that say that this one was wrong, or has changed. It is never quoted without them."""
    found = [one for one in _updates(log, ref, end, announced=True) if one.strength >= 1]
    return [part for one in sorted(found)[-_MOST_CORRECTIONS:] for part in one.refs]


def updates_of(log: Log, ref: Ref, end: int) -> list[Update]:
    """Also those that may have changed it without saying so, likeliest first."""
    log.read_up_to(end)
    return sorted(_updates(log, ref, end, announced=False), reverse=True)


def subject_of(log: Log, ref: Ref) -> frozenset[str]:
    """What a sentence is about: its own terms and, if it leaves that unsaid, those just before it."""
    memo = log.memo["subject"]
    if ref not in memo:
        sentence = log.sentence(ref)
        subject = sentence.terms - _no_subject()
        if sentence.kinds & _STATING and (len(subject) <= _FEW_TERMS or cues.points_back(sentence.text)):
            before = [Ref(ref.entry, ref.sentence - 1)] if ref.sentence else []
            for other in before + (question_of(log, ref.entry)[-1:] if ref.sentence < 2 else []):
                if len(terms := log.sentence(other).terms) <= _LONGEST_CONTEXT:
                    subject |= terms - _no_subject()
        memo[ref] = subject | _HOME if _tells_whereabouts(sentence) else subject
    return memo[ref]  # type: ignore[no-any-return]


def with_new_value(log: Log, ref: Ref) -> list[Ref]:
    """ "I got the rent wrong." is followed by the right one."""
    sentence, *following = log.entries[ref.entry].sentences[ref.sentence : ref.sentence + 2]
    if not following or following[0].asks or following[0].literal:
        return [ref]
    valued, complete = not marks.VALUES.isdisjoint(following[0].said), sentence.kinds & cues.CONCRETE
    if "correction" in sentence.kinds:
        follows = valued or not complete
    else:
        brief = len(sentence.terms) <= _FEW_TERMS and not complete
        follows = brief or (valued and cues.points_back(following[0].text))
    return [ref, Ref(ref.entry, ref.sentence + 1)] if follows else [ref]


def announces_change(sentence: Sentence) -> bool:
    return not cues.CHANGING.isdisjoint(sentence.kinds)


def _updates(log: Log, ref: Ref, end: int, *, announced: bool) -> list[Update]:
    sentence, memo = log.sentence(ref), log.memo["announced" if announced else "unannounced"]
    if sentence.asks or sentence.literal:
        return []
    seen, found = memo.get(ref) or (ref.entry, list[Update]())
    if seen < end:
        untouched = (
            announced
            and end - seen <= _FEW_ENTRIES
            and subject_of(log, ref).isdisjoint(_announced(log, seen, end))
        )
        for entry in () if untouched else _later_mentions(log, ref, seen, end, announced):
            later = (other for other in _stating(log, entry, announced) if other > ref)
            found.extend(filter(None, (_judge(log, ref, other) for other in later)))
        memo[ref] = (end, found)
    return [one for one in found if one.refs[0].entry < end]


def _announced(log: Log, start: int, end: int) -> set[str]:
    """The subjects of all changes that these entries announce. At an eviction, most facts are among none."""
    memo = log.memo["announced terms"]
    if (start, end) not in memo:
        refs = (ref for entry in range(start, end) for ref in _stating(log, entry, announced=True))
        memo[start, end] = {term for ref in refs for term in subject_of(log, ref)}
        if len(memo) > _FEW_ENTRIES:
            del memo[next(iter(memo))]
    return memo[start, end]  # type: ignore[no-any-return]


def _later_mentions(log: Log, ref: Ref, start: int, end: int, announced: bool) -> list[int]:
    """The entries worth reading: they share two terms, one that is rare, or one with a short fact."""
    sentence, subject, index = log.sentence(ref), subject_of(log, ref), log.index
    short_fact = len(subject) <= 2 * _FEW_TERMS and sentence.weight >= 1
    signs: defaultdict[int, int] = defaultdict(int)
    for term in subject:
        postings = index.postings(term)
        first = bisect_left(postings, ref.entry)
        stop = min(
            bisect_left(postings, end, first), first + (_SHORT_MENTIONS if short_fact else _NEXT_MENTIONS)
        )
        for at in range(bisect_left(postings, start - 1, first), stop):
            entry, is_next = postings[at], at < first + _NEXT_MENTIONS
            short = index.length(entry) <= _SHORT_ENTRY
            if short or is_next:
                signs[entry] += 1 + (
                    (at < _RARE and sentence.weight >= 1) or (short and short_fact and is_next)
                )
    found = {entry for entry, count in signs.items() if count > 1}
    found -= {entry for entry in found if log.entries[entry].pasted and entry != ref.entry}
    if announced:
        long = (entry for entry in found if index.length(entry) > _SHORT_ENTRY and entry != ref.entry)
        found -= {entry for entry in long if subject.isdisjoint(log.entries[entry].changing)}
    found |= {entry + 1 for entry in found if index.length(entry) <= _SHORT_ENTRY}  # it may answer a question
    return sorted(entry for entry in found if start <= entry < end and entry not in log.calls)


def _stating(log: Log, entry: int, announced: bool) -> list[Ref]:
    """The entry's statements, or those alone that announce a change."""
    memo = log.memo["announcing" if announced else "stating"]
    if entry not in memo:
        sentences = enumerate(log.entries[entry].sentences)
        memo[entry] = [
            Ref(entry, at)
            for at, one in sentences
            if not (one.literal or one.asks or len(one.text) > _LONGEST_UPDATE)
            and (not announced or (cues.may_change(one.said) and announces_change(one)))
        ]
    return memo[entry]  # type: ignore[no-any-return]


def _judge(log: Log, earlier: Ref, later: Ref) -> Update | None:
    subject, other = subject_of(log, earlier), subject_of(log, later)
    old, new = log.sentence(earlier), log.sentence(later)
    shared = subject & other
    # Neighbours borrow their subject from the same sentence, which says nothing about the two.
    whereabouts = _tells_whereabouts(old) and _tells_whereabouts(new)
    if new.text == old.text or shared.isdisjoint(old.terms | new.terms):
        return None
    refs, amends = with_new_value(log, later), "correction" in new.kinds
    alike = old.kinds & (new.kinds | log.sentence(refs[-1]).kinds) & cues.VALUES
    same_speaker = log.same_speaker(earlier.entry, later.entry)
    if not (amends or same_speaker or (alike and len(shared) > 1)):
        return None
    # A term tells more, the fewer times it had been used by then, and less if either only borrows it.
    own = shared & old.terms & new.terms
    counts = {term: log.index.frequency(term, later.entry) for term in shared}
    rarity = fsum((2 if term in own else _BORROWED) / (1 + max(1, counts[term])) for term in shared)
    overlap = max(_overlap(shared, subject, other), _overlap(own, old.terms & subject, new.terms & other))
    evidence = rarity + overlap
    names = cues.names_in(old.text) | cues.names_in(new.text)
    evidence += _SAME_NAME * any(counts[name] <= _RARE * 2 for name in own & names)
    needed = _FOR_MONEY if "money" in alike else _FOR_FIGURES if alike & cues.CONCRETE else _FOR_NAMES
    strength = evidence * (_OUTRIGHT if amends else 1) / (needed if alike else _FOR_NONE)
    if same_speaker and whereabouts:
        strength = max(strength, 1)
    elif not (alike or amends):
        strength = min(strength, 0.9)
    return Update(strength, refs, announces_change(new)) if strength >= _WEAKEST else None


def _overlap(shared: frozenset[str], one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(shared) / sqrt(max(1, len(one)) * max(_FEW_TERMS - 1, len(other)))


@cache
def _no_subject() -> frozenset[str]:
    return terms_of("no_subject") | terms_of("vague")


def _tells_whereabouts(sentence: Sentence) -> bool:
    return "name" in sentence.kinds and bool(_WHEREABOUTS.search(sentence.text))
