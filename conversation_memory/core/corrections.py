"""Pairs a sentence with the later ones that say that it was wrong, or that it has changed.

A wrong pair only makes a quotation longer, while a missed one leaves a stale fact standing alone. The rules
therefore lean towards pairing.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from ..text import cues, marks
from ..text.terms import content_terms
from .message import Ref, Sentence

if TYPE_CHECKING:
    from .archive import Archive

_MOST_PER_TERM = 8  # the next corrections that hold a term; later ones are reached through these
_MOST_CORRECTIONS = 3  # of one sentence: the best supported, among which the latest win ties
_FEW_TERMS = 4  # a sentence with no more than these leaves its subject to its neighbours
_LONGEST_CONTEXT = 20  # terms
_COMMON = 30  # a term used in more messages than this pairs nothing, unless the correction has few others
_RARE = 4
_NEXT_FEW = 3
_HOME = "#home"  # the subject that "I live in Austin." and "We moved to Seattle." share
_WHEREABOUTS = re.compile(r"\b(?:(?:live|living|based|located) in|(?:moved|relocated) to) [A-Z]")
_EMPTY = frozenset(
    content_terms("""actually sorry correction correct earlier said told mentioned wrong mistake meant think
    go one two way lot something want need make well back quick good great thanks""")
)
_NO_SUBJECT = _EMPTY | marks.ALL
_CUES = marks.CHANGES | {marks.SAYING}
_STATING = cues.CONCRETE | {"correction", "change"}

# The evidence that a pair needs, by what kind of value both sentences hold.
_FOR_MONEY, _FOR_FIGURES, _FOR_NAMES, _FOR_NONE = 1.5, 1.9, 2.3, 3.0
_SAME_NAME = 0.7  # for a short fact that names what the later sentence names
_OUTRIGHT = 1.4  # how much more the evidence counts when the later sentence owns up to an error


class _Correction(NamedTuple):
    ref: Ref
    refs: list[Ref]  # with the sentence that gives the new value
    kinds: frozenset[str]
    telling: dict[str, float]  # its subject; a term tells more the fewer times it had been used by then


class Corrections:
    """Messages that may hold a correction are filed by their rough sentences, and read only when needed."""

    def __init__(self, archive: "Archive") -> None:
        self._archive = archive
        self._by_term: defaultdict[str, list[int]] = defaultdict(list)
        self._filed: list[tuple[int, list[str]]] = []
        self._read: dict[int, list[_Correction]] = {}
        self._subjects: dict[Ref, frozenset[str]] = {}

    def file(self, message: int, sequence: list[str], said: set[str], before: list[str]) -> None:
        """`sequence` is the message's terms and marks in order, and `before` those of the message before."""
        if not cues.may_correct(said, True):
            return
        index, terms = self._archive.index, set[str]()
        size, start, context = index.entries_before(message), 0, before[-_LONGEST_CONTEXT:]
        sequence = [*sequence, marks.END]
        while start < len(sequence):
            stop = sequence.index(marks.END, start) + 1
            rough, start = sequence[start:stop], stop
            if not _CUES.isdisjoint(rough) and cues.may_correct(
                own := set(rough), marks.CAPITAL in rough[1:]
            ):
                own -= _NO_SUBJECT
                if len(own) <= 2 * _FEW_TERMS:
                    terms |= own
                    own = set(context[-2 * _LONGEST_CONTEXT :]) - _NO_SUBJECT
                terms.update([term for term in own if index.frequency(term, size) <= _COMMON])
                if "move" in rough or "reloc" in rough:
                    terms.add(_HOME)
            context = [*context[-_LONGEST_CONTEXT:], *rough] if start == len(rough) else rough
        if terms:
            self._filed.append((message, list(terms)))
            for term in terms:
                self._by_term[term].append(message)

    def terms_between(self, start: int, end: int) -> set[str]:
        """The terms under which these messages are filed."""
        first, last = (bisect_left(self._filed, (edge,)) for edge in (start, end))
        return {term for _, terms in self._filed[first:last] for term in terms}

    def of(self, ref: Ref, end: int) -> list[Ref]:
        """The evicted sentences that correct this one, with those that give the new value."""
        archive, subject = self._archive, self.subject(ref)
        sentence = archive.sentence(ref)
        if sentence.asks:
            return []
        found = []
        for message in self._filed_with(ref, subject, end):
            for correction in self._corrections_in(message):
                if correction.ref > ref and (margin := self._margin(correction, ref, subject)) >= 0:
                    found.append((margin, correction.refs))
        return [part for _, refs in sorted(found)[-_MOST_CORRECTIONS:] for part in refs]

    def _filed_with(self, ref: Ref, subject: frozenset[str], end: int) -> set[int]:
        """The messages worth reading: they share two terms, or one that is rare or much of a short fact."""
        sentence, index = self._archive.sentence(ref), self._archive.index
        short_fact = len(subject) <= 2 * _FEW_TERMS and not sentence.kinds.isdisjoint(cues.CONCRETE)
        seen: set[int] = set()
        found: set[int] = set()
        for term in self._by_term.keys() & subject:
            filed = self._by_term[term]
            first = bisect_left(filed, ref.message)
            messages = filed[first : min(first + _MOST_PER_TERM, bisect_left(filed, end))]
            found |= seen.intersection(messages)
            seen.update(messages)
            if sentence.weight >= 1:
                # Up to here, the term was rare.
                uses = index.postings(term)[_RARE : _RARE + 1]
                found.update(
                    messages[: bisect_right(messages, index.messages[uses[0]])] if uses else messages
                )
                found.update(messages[:_NEXT_FEW] if short_fact else ())
        return found

    def _corrections_in(self, message: int) -> list[_Correction]:
        found = self._read.get(message)
        if found is None:
            archive, found = self._archive, self._read.setdefault(message, [])
            size = archive.index.entries_before(message)
            for at, sentence in enumerate(archive.speech(message).sentences):
                if cues.may_correct(sentence.said, True) and announces_change(sentence):
                    refs = self.with_new_value(ref := Ref(message, at))
                    telling = {
                        term: 2 / max(2, archive.index.frequency(term, size)) for term in self.subject(ref)
                    }
                    found.append(
                        _Correction(ref, refs, sentence.kinds | archive.sentence(refs[-1]).kinds, telling)
                    )
        return found

    def subject(self, ref: Ref) -> frozenset[str]:
        """What a sentence is about: its own terms and, if it leaves that unsaid, those just before it."""
        subject = self._subjects.get(ref)
        if subject is None:
            archive = self._archive
            sentence = archive.sentence(ref)
            subject = sentence.terms - _EMPTY
            if sentence.kinds & _STATING and (len(subject) <= _FEW_TERMS or cues.points_back(sentence.text)):
                before = [Ref(ref.message, ref.sentence - 1)] if ref.sentence else []
                for other in before + (archive.question_of(ref.message)[-1:] if ref.sentence < 2 else []):
                    if len(terms := archive.sentence(other).terms) <= _LONGEST_CONTEXT:
                        subject |= terms - _EMPTY
            if "name" in sentence.kinds and _WHEREABOUTS.search(sentence.text):
                subject |= {_HOME}
            if ref.message < len(archive):
                self._subjects[ref] = subject
        return subject

    def with_new_value(self, ref: Ref) -> list[Ref]:
        """ "I got the rent wrong." is followed by the right one."""
        sentence, *following = self._archive.speech(ref.message).sentences[ref.sentence : ref.sentence + 2]
        if following and not following[0].asks:
            valued, complete = not marks.VALUES.isdisjoint(following[0].said), sentence.kinds & cues.CONCRETE
            if "correction" in sentence.kinds:
                follows = valued or not complete
            else:
                brief = len(sentence.terms) <= _FEW_TERMS and not complete
                follows = brief or (valued and cues.points_back(following[0].text))
            if follows:
                return [ref, Ref(ref.message, ref.sentence + 1)]
        return [ref]

    def _margin(self, correction: _Correction, earlier: Ref, subject: frozenset[str]) -> float:
        """By how much the evidence that it corrects the earlier sentence exceeds what is needed."""
        shared, amends = correction.telling.keys() & subject, "correction" in correction.kinds
        if not shared:
            return -1
        overlap = len(shared) / min(len(correction.telling), len(subject))
        evidence = (math.fsum(map(correction.telling.__getitem__, shared)) + 2 * overlap) * (
            _OUTRIGHT if amends else 1
        )
        if evidence < _FOR_MONEY and _HOME not in shared:
            return -1
        archive, messages = self._archive, self._archive.history.messages
        old = archive.sentence(earlier)
        alike = correction.kinds & old.kinds & cues.VALUES
        same_speaker = messages[correction.ref.message].speaker == messages[earlier.message].speaker
        if not (amends or (alike and (same_speaker or len(shared) > 1))):
            return -1
        if archive.sentence(correction.ref).text == old.text:
            return -1
        if _HOME in shared and same_speaker:
            return evidence
        if (
            "name" in alike
            and not shared.isdisjoint(cues.names_in(old.text))
            and len(subject) <= 2 * _FEW_TERMS
        ):
            evidence += _SAME_NAME
        if "money" in alike:
            return evidence - _FOR_MONEY
        return evidence - (_FOR_FIGURES if alike & cues.CONCRETE else _FOR_NAMES if alike else _FOR_NONE)


def announces_change(sentence: Sentence) -> bool:
    return ("correction" in sentence.kinds or "change" in sentence.kinds) and not sentence.asks
