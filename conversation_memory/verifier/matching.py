"""Pairs each statement of a line with the one sentence of the source that it shortens."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ..text.bonds import Bonds
from ..text.lexicon import EN
from ..text.tokens import Tokens
from . import checks
from .alignment import alignments, earliest
from .checks.punctuation import fault_in
from .cut import Cut, Match
from .reasons import Reason, for_deletion

_ENDS_TRIED = 3
_SENTENCE_END = frozenset(".!?…\n。！？؟।۔")


@dataclass
class Matcher:
    """Reads the source from start to end, and gives each sentence the longest statement that it can take."""

    line: Tokens
    source: Bonds
    reasons: list[Reason] = field(default_factory=list)
    _furthest: int = 0

    def match(self, avoiding: Collection[int] = ()) -> list[Match] | None:
        line = self.line
        if len(self.source) == 1:
            return self._walk([len(line)], avoiding)
        pauses = [at for at in range(1, len(line) + 1) if line.pauses[at] or line.keys[at] in ("and", "but")]
        full_stops = [at for at in pauses if at == len(line) or not _SENTENCE_END.isdisjoint(line.gaps[at])]
        # A line may join two sentences with a comma, but that reading comes second.
        return self._walk(full_stops, avoiding) or (
            self._walk(pauses, avoiding) if pauses != full_stops else None
        )

    def _walk(self, ends: Sequence[int], avoiding: Collection[int]) -> list[Match] | None:
        matches, start, keys = [], 0, self.line.keys
        for index in range(len(self.source)):
            if index in avoiding or keys[start] not in (said := self.source[index]).keys:
                continue
            positions = earliest(keys, start, said.keys)
            possible = bisect_right(ends, start + len(positions))
            for stop in reversed(ends[max(0, possible - _ENDS_TRIED) : possible]):
                if stop > start and (match := self._judge(index, start, positions[: stop - start])):
                    matches.append(match)
                    start = stop
                    break
            if start == len(keys):
                return matches
        return None

    def _judge(self, index: int, start: int, first: list[int]) -> Match | None:
        line, said, stop = self.line, self.source[index], start + len(first)
        runs_on = start > 0 and _SENTENCE_END.isdisjoint(line.gaps[start])
        reasons: list[Reason] = []
        for kept in alignments(line.keys[start:stop], said.keys, first):
            cut = Cut(said, kept, line.pauses[start:stop], runs_on=runs_on)
            if cut.gaps and not self.source.is_english(index):
                reasons = [Reason.LANGUAGE]
                break
            unexplained, loses_phrase = checks.judge(cut)
            if unexplained:
                reasons = reasons or for_deletion(cut, *unexplained)
            elif fault := fault_in(cut, line, start):
                reasons = [fault]
            elif runs_on and said.keys[kept[0]] in EN.prepositions and line.keys[start - 1] not in EN.polar:
                reasons = [
                    Reason.ORDER
                ]  # "We pay $5. For Figma, we ..." is not "We pay $5, for Figma, we ..."
            else:
                return Match(index, cut, loses_phrase)
        if stop > self._furthest:
            self._furthest, self.reasons = stop, reasons
        return None
