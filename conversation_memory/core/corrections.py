"""Pairs a sentence with the later ones that say that it was wrong, or that it has changed.

A wrong pair only makes a quotation longer, while a missed one leaves a stale fact standing alone. The rules
therefore lean towards pairing.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from typing import TYPE_CHECKING

from . import cues
from .message import Ref, Sentence
from .terms import AMENDS, CHANGE, content_terms

if TYPE_CHECKING:
    from .archive import Archive

_MOST_PER_TERM = 12  # a term in more corrections than this says nothing about what they correct
_FEW_TERMS = 4  # a sentence with no more than these leaves its subject to its neighbours
_LONGEST_CONTEXT = 20  # terms
_HOME = "#home"  # the subject that "I live in Austin." and "We moved to Seattle." share
_WHEREABOUTS = re.compile(r"\b(?:(?:live|living|based|located) in|(?:moved|relocated) to) [A-Z]")
_EMPTY = frozenset(
    content_terms("""actually sorry correction correct earlier said told mentioned wrong mistake meant
    think go one two way lot something want need make well back quick good great thanks""")
)


class Corrections:
    def __init__(self, archive: "Archive") -> None:
        self._archive = archive
        self._by_term: defaultdict[str, list[Ref]] = defaultdict(list)
        self._subjects: dict[Ref, frozenset[str]] = {}

    def read(self, message: int) -> None:
        for at, sentence in enumerate(self._archive.speech(message).sentences):
            if (CHANGE in sentence.said or AMENDS in sentence.said) and announces_change(sentence):
                ref = Ref(message, at)
                for term in self.subject(ref):
                    self._by_term[term].append(ref)

    def of(self, ref: Ref, end: int) -> list[Ref]:
        """The evicted sentences that correct this one, with those that give the new value."""
        sentence = self._archive.sentence(ref)
        if sentence.asks or not sentence.terms or not self._by_term:
            return []
        shared: dict[Ref, list[str]] = {}
        for term in self.subject(ref):
            if (refs := self._by_term.get(term)) and refs[-1] > ref:
                first, last = bisect_right(refs, ref), bisect_left(refs, (end, 0))
                if last - first <= _MOST_PER_TERM:
                    for later in refs[first:last]:
                        shared.setdefault(later, []).append(term)
        corrections = sorted(later for later, terms in shared.items() if self._corrects(later, ref, terms))
        return [part for later in corrections for part in self.with_new_value(later)]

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
        sentences = self._archive.speech(ref.message).sentences
        following = sentences[ref.sentence + 1 : ref.sentence + 2]
        if following and not following[0].asks:
            amends = "correction" in sentences[ref.sentence].kinds
            if amends or (following[0].kinds & cues.CONCRETE and cues.points_back(following[0].text)):
                return [ref, Ref(ref.message, ref.sentence + 1)]
        return [ref]

    def _corrects(self, later: Ref, earlier: Ref, shared: list[str]) -> bool:
        archive = self._archive
        new, old = archive.sentence(later), archive.sentence(earlier)
        amends = "correction" in new.kinds
        if not amends and not old.kinds & _VALUES:
            return False
        messages = archive.history.messages
        same_speaker = messages[later.message].speaker == messages[earlier.message].speaker
        if not (amends or same_speaker or len(shared) > 1):
            return False
        if _HOME in shared and same_speaker:
            return True
        new_kinds = new.kinds.union(*(archive.sentence(part).kinds for part in self.with_new_value(later)))
        alike = new_kinds & old.kinds & _VALUES
        if not (alike or amends) or new.text == old.text:
            return False
        # A term tells more the fewer times it had been used when the correction was made.
        size = archive.index.entries_before(later.message)
        telling = sum(sorted(_telling(archive.index.frequency(term, size)) for term in shared))
        overlap = len(shared) / min(len(self.subject(later)), len(self.subject(earlier)))
        evidence = (telling + 2 * overlap) * (1.4 if amends else 1.0)
        return evidence >= (
            1.5 if "money" in alike else 1.9 if alike & cues.CONCRETE else 2.3 if alike else 3.0
        )


_VALUES = cues.CONCRETE | {"name"}
_STATING = cues.CONCRETE | {"correction", "change"}


def announces_change(sentence: Sentence) -> bool:
    return ("correction" in sentence.kinds or "change" in sentence.kinds) and not sentence.asks


def _telling(frequency: int) -> float:
    return 1.0 if frequency <= 2 else 2 / frequency
