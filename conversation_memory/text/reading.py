"""The sentences of a text, each read closely only when a rule asks for it."""

from .grammar import is_acknowledgement
from .sentences import Span
from .terms import words
from .tokens import Tokens, english_evidence

Bond = tuple[int, int]  # a sentence, and one that it needs
Skimmed = list[tuple[str, list[str]]]

_SAMPLE = 20  # sentences that decide the language of one whose own words do not tell
_MOST_ACKNOWLEDGEMENTS = 4


class Sentences:
    def __init__(self, text: str, spans: list[Span]) -> None:
        self.text, self.spans = text, spans
        self._read: dict[int, Tokens] = {}
        self._mostly_english: bool | None = None

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, at: int) -> Tokens:
        said = self._read.get(at)
        if said is None:
            start, end = self.spans[at]
            said = self._read[at] = Tokens(self.text[start:end])
        return said

    def forget(self) -> None:
        """Tokens take many times the room of their text."""
        self._read = {}

    def skim(self) -> Skimmed:
        """Each sentence, and roughly its words: enough to see cheaply that a rule cannot apply."""
        texts = [self.text[start:end] for start, end in self.spans]
        return [(text, words(text)) for text in texts]

    def is_english(self, at: int) -> bool:
        if evidence := english_evidence(self[at]):
            return evidence > 0
        if self._mostly_english is None:
            self._mostly_english = (
                sum(english_evidence(self[at]) for at in range(min(len(self), _SAMPLE))) > 0
            )
        return self._mostly_english

    def last_statement(self, before: int) -> int:
        """The nearest earlier sentence that is more than a "Yeah.", or -1."""
        nearby = range(before - 1, max(-1, before - 1 - _MOST_ACKNOWLEDGEMENTS), -1)
        return next((at for at in nearby if not is_acknowledgement(self[at])), nearby.stop)
