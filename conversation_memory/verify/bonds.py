"""Which sentences of one message must stay together. The verifier, notes and recall share these rules."""

from collections.abc import Sequence
from functools import cached_property

from .antecedents import EARLIER, antecedents
from .quotations import Bond, frames
from .retractions import retractions
from .sentences import Span
from .tokens import Tokens, english_evidence

__all__ = ["EARLIER", "Passage", "bonds"]


class Passage:
    """A text, read sentence by sentence. A bond is a sentence, and one that it needs."""

    def __init__(self, text: str, spans: Sequence[Span]) -> None:
        self.text, self.spans = text, spans
        self.sentences = [Tokens(text[start:end]) for start, end in spans]

    @cached_property
    def english(self) -> list[bool]:
        """A sentence whose words do not tell is in the language of the rest."""
        evidence = [english_evidence(said.keys) for said in self.sentences]
        mostly = sum(evidence) > 0
        return [score > 0 or (score == 0 and mostly) for score in evidence]

    @cached_property
    def limits(self) -> list[Bond]:
        return list(retractions(self.sentences, self.english)) if len(self.spans) > 1 else []

    @cached_property
    def frames(self) -> list[Bond]:
        return list(frames(self.text, self.spans, self.sentences)) if len(self.spans) > 1 else []

    @cached_property
    def antecedents(self) -> list[Bond]:
        return list(antecedents(self.sentences, self.english))


def bonds(text: str, sentences: Sequence[Span]) -> list[set[int]]:
    """For each sentence, the others without which it would be untrue or could be misread."""
    passage = Passage(text, sentences)
    needs: list[set[int]] = [set() for _ in sentences]
    for sentence, needed in (*passage.limits, *passage.frames, *passage.antecedents):
        needs[sentence].add(needed)
    return needs
