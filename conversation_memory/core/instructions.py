"""The user's lasting instructions, each linked to what may have lifted or replaced it, as that is said.

A link is a guess, so it never removes an instruction from a prompt: the two are quoted together.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from ..text.instructions import LIKELY, SURE, Certainty, Directive, may_lift
from ..text.terms import terms_of
from .analysis import Analysis, Ref
from .index import Index

_MOST_LINKED = 8  # earlier instructions for each term; older ones are reached through these
_FEW_TERMS, _MANY_TERMS = 4, 10
_BRIEF = 120  # characters
_MOST_QUOTED = 3  # later sentences beside one instruction
_RARE = 12  # entries; a term in no more is linked whatever a short statement says of it


class _Sequel(NamedTuple):
    """A later sentence on an instruction's subject."""

    likelihood: float  # that it lifts or replaces the instruction
    ref: Ref
    lifts: Certainty


class Instructions:
    """Part of a log, and like it asked only about its first `end` entries."""

    def __init__(self) -> None:
        self.given: dict[Ref, Directive] = {}  # in spoken order
        self._said: list[tuple[Ref, Directive, list[str]]] = []
        self._by_subject: defaultdict[str, list[Ref]] = defaultdict(list)  # by term, and by "#" and topic
        self._watched: set[str] = set()  # the terms of those subjects
        self._followed: defaultdict[Ref, list[_Sequel]] = defaultdict(list)
        self._sweeping: list[Ref] = []  # releases that named no known subject

    def append(self, entry: int, analysis: Analysis, index: Index) -> None:
        """Take in one of the user's entries. Few are worth dividing into sentences."""
        if analysis.may_bind or (self.given and self._may_follow(analysis, index)):
            for at, directive in analysis.directives.items():
                rare = [term for term in directive.terms if index.has_rare([term], _RARE)]
                self._link(Ref(entry, at), directive, rare)

    def prefix(self, end: int) -> "Instructions":
        instructions = Instructions()
        for ref, directive, rare in self._said:
            if ref.entry < end:
                instructions._link(ref, directive, rare)
        return instructions

    def standing(self, end: int) -> list[Ref]:
        """In order of their claim to room: the surest, the brief, the newest. Each text stands once."""
        latest = {directive.text: ref for ref, directive in self.given.items() if ref.entry < end}

        def order(ref: Ref) -> tuple[float, bool, int]:
            binds = min(self.given[ref].binds, LIKELY - 0.5 if self._lifted(ref, end, SURE) else SURE)
            return -binds, len(self.given[ref].text) > _BRIEF, -ref.entry

        return sorted(latest.values(), key=order)

    def in_force(self, end: int) -> list[Ref]:
        """Those that were not plainly lifted, each with what probably lifted it, in spoken order."""
        refs = [ref for ref in self.standing(end) if not self._lifted(ref, end, SURE)]
        return sorted({*refs, *(later for ref in refs for later in self._lifted(ref, end, LIKELY)[-1:])})

    def revocations_of(self, ref: Ref, end: int) -> list[Ref]:
        """What likeliest lifted it, its last plain release, and releases that may be of anything."""
        if ref not in self.given:
            return []
        likeliest = sorted(one for one in self._followed.get(ref, ()) if one.ref.entry < end)[-_MOST_QUOTED:]
        sweeping = [later for later in self._sweeping if ref < later and later.entry < end]
        return [*(one.ref for one in likeliest), *self._lifted(ref, end, SURE)[-1:], *sweeping[-2:]]

    def _lifted(self, ref: Ref, end: int, least: Certainty) -> list[Ref]:
        return [one.ref for one in self._followed.get(ref, ()) if one.lifts >= least and one.ref.entry < end]

    def _may_follow(self, analysis: Analysis, index: Index) -> bool:
        named = self._watched.intersection(analysis.said)
        if index.has_rare(named & self._by_subject.keys(), _RARE) or (
            named and may_lift(analysis.body, anything=False)
        ):
            return True
        return analysis.may_lift_anything

    def _link(self, ref: Ref, directive: Directive, rare: list[str]) -> None:
        self._said.append((ref, directive, rare))
        subject = [*directive.terms, *(f"#{topic}" for topic in directive.topics)]
        # The more else a sentence speaks of, the likelier it is to share a word by chance.
        size, cued = len(directive.terms), directive.lifts >= LIKELY or directive.binds >= LIKELY
        linked = subject if cued else rare if directive.lifts else ()
        shared = Counter(one for term in linked for one in self._by_subject.get(term, ())[-_MOST_LINKED:])
        least = (
            1 if size <= _FEW_TERMS + directive.lifts or directive.lifts == SURE else 2 + size // _MANY_TERMS
        )
        concerned = [earlier for earlier, count in shared.items() if count >= least]
        for earlier in concerned:
            if earlier.entry < ref.entry:
                likelihood = directive.lifts / 4 + shared[earlier] / (size + 1)
                self._followed[earlier].append(_Sequel(likelihood, ref, directive.lifts))
        if directive.lifts_anything and not concerned:
            self._sweeping.append(ref)
        if directive.binds:
            self.given[ref] = directive
            self._watched.update(directive.terms, *(terms_of(topic, "topics") for topic in directive.topics))
            for term in subject:
                self._by_subject[term].append(ref)
