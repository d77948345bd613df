"""One sentence with some of its words deleted: what every check looks at."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..text.grammar import clause_end, clause_start, narrows
from ..text.lexicon import EN
from ..text.tokens import Tokens, is_figure


class Cut:
    """`kept` holds the position in `said` of each word of the line, and `pauses` whether one precedes it."""

    __slots__ = ("gaps", "kept", "keys", "line_pauses", "runs_on", "said")

    def __init__(self, said: Tokens, kept: list[int], pauses: list[bool], *, runs_on: bool) -> None:
        self.said, self.keys, self.kept = said, said.keys, kept
        self.line_pauses = dict(zip(kept, pauses, strict=True))
        self.runs_on = runs_on  # the line joins this sentence to an earlier one
        self.gaps: list[tuple[int, int]] = []
        start = 0
        for at in (*kept, len(said)):
            if at > start:
                self.gaps.append((start, at))
            start = at + 1

    def keeps(self, at: int) -> bool:
        return at in self.line_pauses

    def leads(self, at: int) -> bool:
        """Whether nothing before this position is kept."""
        return at <= self.kept[0]

    def kept_before(self, at: int, most: int) -> list[int]:
        """The positions of the last few kept words, if this word is deleted."""
        index = 0 if self.keeps(at) else bisect_left(self.kept, at)
        return self.kept[max(0, index - most) : index]

    def parts_two_values(self, at: int, stop: int) -> bool:
        """In "twenty, uh, five" or "on Tuesday, well, Wednesday" the filler shows a correction."""
        if not self.keeps(at - 1) or stop == len(self.keys):
            return False
        if is_figure(self.keys[at - 1]) and is_figure(self.keys[stop]):
            return True
        return self.said.is_name(at - 1) and self.said.is_name(stop) and not self.line_pauses[stop]

    def narrowed_before(self, at: int) -> bool:
        """Whether a "not", an "only" or an "if" earlier in the clause may govern this word."""
        return narrows(self.keys[clause_start(self.said, at) : at])

    def narrowed_around(self, at: int) -> bool:
        """The same, for the whole clause and for a condition anywhere."""
        clause = self.keys[clause_start(self.said, at) : clause_end(self.said, at)]
        return narrows(clause) or not EN.conditions.isdisjoint(self.keys)


class Match(NamedTuple):
    """A cut that passed, and the number of its sentence."""

    sentence: int
    cut: Cut
    loses_phrase: bool  # as opposed to single words, which nothing else could point at


# Given deleted words from `at` to `stop`, a rule says where a harmless deletion that starts at `at` may end.
Rule = Callable[[Cut, int, int], Iterable[int]]
