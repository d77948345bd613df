"""Which sentences of one message must stay together. They are the verifier's rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from .antecedents import EARLIER, antecedents
from .grammar import is_acknowledgement
from .lexicon import union
from .qualifiers import qualifies
from .quotations import frames
from .reading import Bond, Sentences
from .retractions import retractions
from .sentences import LIST_MARK

__all__ = ["EARLIER", "Bonds"]

_LOOK_AHEAD = 4  # sentences such as "Yeah." may stand between a statement and its limit

_Needs = dict[int, list[int]]


class Bonds(Sentences):
    """Says what each sentence needs. Only the bonds that reach far are found for all of them at once."""

    _far: tuple[_Needs, _Needs] | None = None

    def needs(self, at: int) -> set[int]:
        """The sentences without which this one would be untrue or could be misread."""
        found = {*self.limits(at), *self.frames(at), *self.antecedents(at)}
        self.forget()
        return found

    def is_reported(self, at: int) -> bool:
        """Whether the sentence is quoted, pasted or supposed, and no item of the speaker's own list."""
        return any(
            (
                not self[frame].text.rstrip("*").endswith((":", "："))
                and not LIST_MARK.match(self[frame].text)
                and self[frame].text[0] not in "#*"
            )
            or not union("attributions documents fictions").isdisjoint(self[frame].keys)
            for frame in self.frames(at)
        )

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


def _by_sentence(found: Iterable[Bond]) -> _Needs:
    needs = defaultdict(list)
    for sentence, needed in found:
        needs[sentence].append(needed)
    return needs
