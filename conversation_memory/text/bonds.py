"""Which sentences of one message must stay together. The verifier, notes and recall share these rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from .antecedents import EARLIER, antecedents
from .grammar import is_acknowledgement
from .qualifiers import qualifies
from .quotations import frames
from .reading import Bond, Sentences
from .retractions import retractions
from .sentences import Span

__all__ = ["EARLIER", "Passage", "bonds"]

_LOOK_AHEAD = 4  # sentences such as "Yeah." may stand between a statement and its limit

_Needs = dict[int, list[int]]


class Passage(Sentences):
    """Says what each sentence needs. Only the bonds that reach far are found for all of them at once."""

    _far: tuple[_Needs, _Needs] | None = None

    def limits(self, at: int) -> Iterator[int]:
        """The sentences that take this one back, or that it is not true without."""
        yield from self._far_bonds()[0].get(at, ())
        if at + 1 == len(self) or (at and is_acknowledgement(self[at])):
            return
        for later in range(at + 1, min(at + 1 + _LOOK_AHEAD, len(self))):
            if qualifies(self[later], self[at], english=self.is_english(later)):
                yield later
            if not is_acknowledgement(self[later]):
                return

    def frames(self, at: int) -> Iterable[int]:
        """The sentences that show this one to be quoted, supposed or listed."""
        return self._far_bonds()[1].get(at, ())

    def antecedents(self, at: int) -> Iterable[int]:
        """The sentences that say what this one is about, among which may be EARLIER."""
        return antecedents(self, at)

    def _far_bonds(self) -> tuple[_Needs, _Needs]:
        if len(self) == 1:
            return {}, {}
        if self._far is None:
            skimmed = self.skim()
            self._far = _by_sentence(retractions(self, skimmed)), _by_sentence(frames(self, skimmed))
        return self._far


class _Bonds(Sequence[set[int]]):
    """Most sentences are never quoted, so each one's needs are worked out when they are first asked for."""

    def __init__(self, passage: Passage) -> None:
        self._passage = passage
        self._known: dict[int, set[int]] = {}

    def __len__(self) -> int:
        return len(self._passage)

    def __getitem__(self, at: int) -> set[int]:  # type: ignore[override]  # no slices
        passage, at = self._passage, range(len(self))[at]
        if at not in self._known:
            self._known[at] = {*passage.limits(at), *passage.frames(at), *passage.antecedents(at)}
            passage.forget()
        return self._known[at]


def bonds(text: str, sentences: Sequence[Span]) -> Sequence[set[int]]:
    """For each sentence, the others without which it would be untrue or could be misread."""
    return _Bonds(Passage(text, list(sentences)))


def _by_sentence(found: Iterable[Bond]) -> _Needs:
    needs = defaultdict(list)
    for sentence, needed in found:
        needs[sentence].append(needed)
    return needs
