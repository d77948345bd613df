"""The user's lasting instructions, each linked to what lifted or replaced it as that is said.

A link is a guess, so it never removes an instruction from a prompt: the two are quoted together.
"""

from collections import defaultdict

from ..text.instructions import Directive
from .analysis import Analysis, Ref

_MOST_LINKED = 8  # earlier instructions for each term; older ones are reached through these


class Instructions:
    """Part of a log, and like it asked only about its first `end` entries."""

    def __init__(self) -> None:
        self.given: dict[Ref, int] = {}  # in spoken order, with how surely each goes on binding
        self._texts: dict[Ref, str] = {}
        self._said: list[tuple[Ref, Directive]] = []
        self._by_subject: defaultdict[str, list[Ref]] = defaultdict(list)
        self._followed: defaultdict[Ref, list[tuple[Ref, bool]]] = defaultdict(list)  # and whether lifted
        self._sweeping: list[Ref] = []  # releases that named no known subject

    def append(self, entry: int, analysis: Analysis) -> None:
        """Take in one of the user's entries. Few are worth dividing into sentences."""
        if any(map(self._matters, analysis.rough_directives)):
            for at, directive in analysis.directives().items():
                self._link(Ref(entry, at), directive)

    def prefix(self, end: int) -> "Instructions":
        instructions = Instructions()
        for ref, directive in self._said:
            if ref.entry < end:
                instructions._link(ref, directive)
        return instructions

    def in_force(self, end: int) -> list[Ref]:
        """In spoken order. One that was repeated stands where it was last said."""
        return [ref for ref in self.standing(end) if not self.is_revoked(ref, end)]

    def standing(self, end: int) -> list[Ref]:
        """The same with those that were revoked."""
        return sorted({text: ref for ref, text in self._texts.items() if ref.entry < end}.values())

    def is_revoked(self, ref: Ref, end: int) -> bool:
        return any(lifts and later.entry < end for later, lifts in self._followed.get(ref, ()))

    def revocations_of(self, ref: Ref, end: int) -> list[Ref]:
        """Its first and last release, the last word on its subject, and releases that may be of anything."""
        if ref not in self.given:
            return []
        followed = [(later, lifts) for later, lifts in self._followed.get(ref, ()) if later.entry < end]
        releases = [later for later, lifts in followed if lifts]
        sweeping = [later for later in self._sweeping if ref < later and later.entry < end]
        return [*releases[:1], *releases[-1:], *(later for later, _ in followed[-1:]), *sweeping[-2:]]

    def _matters(self, directive: Directive) -> bool:
        if directive.strength or (directive.releases_anything and self.given):
            return True
        return not self._by_subject.keys().isdisjoint(directive.subject)

    def _link(self, ref: Ref, directive: Directive) -> None:
        self._said.append((ref, directive))
        concerned = {
            one for term in directive.subject for one in self._by_subject.get(term, ())[-_MOST_LINKED:]
        }
        for earlier in concerned:
            self._followed[earlier].append((ref, directive.releases and earlier.entry < ref.entry))
        if directive.releases_anything and not concerned:
            self._sweeping.append(ref)
        if directive.strength:
            self.given[ref], self._texts[ref] = directive.strength, directive.text
            for term in directive.subject:
                self._by_subject[term].append(ref)
