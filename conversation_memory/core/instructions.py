"""The user's lasting instructions, each linked to what may have lifted or replaced it, as that is said.

A link is a guess, so it never removes an instruction from a prompt: the two are quoted together.
"""

from collections import defaultdict

from ..text.instructions import LIKELY, SURE, Certainty, Directive, may_lift
from ..text.terms import terms_of
from .analysis import Analysis, Ref

_MOST_LINKED = 8  # earlier instructions for each term; older ones are reached through these
_FIRST_MENTIONS = 4  # of an instruction's term, which are linked whatever they say of it


class Instructions:
    """Part of a log, and like it asked only about its first `end` entries."""

    def __init__(self) -> None:
        self.given: dict[Ref, Directive] = {}  # in spoken order
        self._said: list[tuple[Ref, Directive]] = []
        self._by_subject: defaultdict[str, list[Ref]] = defaultdict(list)  # by term, and by "#" and topic
        self._watched: set[str] = set()  # the terms of those subjects
        self._mentions: dict[str, int] = {}  # of each term, that are still to be linked
        self._followed: defaultdict[Ref, list[tuple[Ref, Certainty]]] = defaultdict(list)
        self._sweeping: list[Ref] = []  # releases that named no known subject

    def append(self, entry: int, analysis: Analysis) -> None:
        """Take in one of the user's entries. Few are worth dividing into sentences."""
        if analysis.may_bind or (self.given and self._may_follow(analysis)):
            for at, directive in analysis.directives.items():
                self._link(Ref(entry, at), directive)

    def prefix(self, end: int) -> "Instructions":
        instructions = Instructions()
        for ref, directive in self._said:
            if ref.entry < end:
                instructions._link(ref, directive)
        return instructions

    def standing(self, end: int) -> list[Ref]:
        """In the order in which they deserve room: the surest, then the newest. Each text stands once."""
        latest = {directive.text: ref for ref, directive in self.given.items() if ref.entry < end}

        def order(ref: Ref) -> tuple[float, int]:
            return -min(
                self.given[ref].binds, LIKELY - 0.5 if self._lifted(ref, end, SURE) else SURE
            ), -ref.entry

        return sorted(latest.values(), key=order)

    def in_force(self, end: int) -> list[Ref]:
        """Those that were not plainly lifted, each with what probably lifted it, in spoken order."""
        refs = [ref for ref in self.standing(end) if not self._lifted(ref, end, SURE)]
        return sorted({*refs, *(later for ref in refs for later in self._lifted(ref, end, LIKELY)[-1:])})

    def revocations_of(self, ref: Ref, end: int) -> list[Ref]:
        """Its likeliest releases, the last word on its subject, and releases that may be of anything."""
        if ref not in self.given:
            return []
        sure, likely, any_word = (self._lifted(ref, end, Certainty(least)) for least in (3, 2, 1))
        sweeping = [later for later in self._sweeping if ref < later and later.entry < end]
        return [*sure[-1:], *likely[:1], *likely[-1:], *any_word[:1], *any_word[-1:], *sweeping[-2:]]

    def _lifted(self, ref: Ref, end: int, least: Certainty) -> list[Ref]:
        return [later for later, lifts in self._followed.get(ref, ()) if lifts >= least and later.entry < end]

    def _may_follow(self, analysis: Analysis) -> bool:
        named = self._watched.intersection(analysis.said)
        if any(map(self._mentions.get, named)) or (named and may_lift(analysis.body, anything=False)):
            return True
        return may_lift(analysis.body, anything=True)

    def _link(self, ref: Ref, directive: Directive) -> None:
        self._said.append((ref, directive))
        subject = [*directive.terms, *(f"#{topic}" for topic in directive.topics)]
        fresh = [term for term in directive.terms if self._mentions.get(term)]
        self._mentions.update({term: self._mentions[term] - 1 for term in fresh})
        linked = subject if directive.lifts >= LIKELY or directive.binds else fresh if directive.lifts else ()
        concerned = {one for term in linked for one in self._by_subject.get(term, ())[-_MOST_LINKED:]}
        for earlier in concerned:
            if earlier.entry < ref.entry:
                self._followed[earlier].append((ref, max(directive.lifts, Certainty.POSSIBLE)))
        if directive.lifts_anything and not concerned:
            self._sweeping.append(ref)
        if directive.binds:
            self.given[ref] = directive
            self._mentions.update(dict.fromkeys(directive.terms, _FIRST_MENTIONS))
            self._watched.update(directive.terms, *(terms_of(topic, "topics") for topic in directive.topics))
            for term in subject:
                self._by_subject[term].append(ref)
