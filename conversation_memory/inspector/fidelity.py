"""How many of the distinct content words, figures and names said so far a request still carries.

Sets of words are kept as the bits of an integer, since every turn takes the union of a hundred of them.
"""

import re
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import chain
from operator import or_

from ..core.log import Log
from ..core.report import Report
from ..text.lexicon import EN
from ..text.terms import STOP_WORDS, content_terms, words

KINDS = ("content word", "figure", "name")

_REPLY_FRAMING = 3
_NUMBER_WORDS = EN.number_words - {"one"}
_IN_MID_SENTENCE = re.compile(r"(?<=[\w,;] )(?![a-z]|I\b)\w[\w&-]*")


def facts_in(text: str) -> set[str]:
    """Figures and names, in lower case."""
    figures = {word for word in words(text) if word[-1].isdigit() or word in _NUMBER_WORDS}
    names = (word for word in _IN_MID_SENTENCE.findall(text) if word[0].isupper())
    return figures.union(*map(words, names))


class Fidelity:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._bits: dict[tuple[str, str], int] = {}
        self._known: dict[str, int] = {}
        self._said = [0 for _ in KINDS]
        self._read = 0
        # A name is known by its capital in mid-sentence, but is carried wherever it stands.
        self._facts = {word for message in log.messages for word in facts_in(message.speech.text)}

    def measure(self, end: int, kept: Iterable[int], report: Report | None) -> list[list[int]]:
        """For each kind: said, carried by this request, and carried by plain truncation. `end` only grows."""
        self._hear(end)
        ours = truncation = 0
        if report:
            carried = chain(report.record, report.notes, report.recall)
            quotes = (quote.text for quote in carried if quote.arguments is None)
            ours = self._carried(chain(self._speech(kept), quotes))
            room = report.budget - report.tokens["system"] - report.tokens["tools"] - _REPLY_FRAMING
            truncation = self._carried(self._speech(self._newest(end, room)))
        return [[(said & mask).bit_count() for mask in (said, ours, truncation)] for said in self._said]

    def _hear(self, end: int) -> None:
        for text in self._speech(range(self._read, end)):
            figures = facts_in(text.lower())
            found = (
                self._mask("stem", content_terms(text)),
                self._mask("word", figures & self._facts),
                self._mask("word", facts_in(text) - figures - STOP_WORDS),
            )
            self._said = [said | new for said, new in zip(self._said, found, strict=True)]
        self._read = end

    def _newest(self, end: int, room: int) -> range:
        start = end
        while start and self._log.tokens(start - 1, end) <= room:
            start -= 1
        return range(start, end)

    def _speech(self, indexes: Iterable[int]) -> Iterator[str]:
        messages = map(self._log.messages.__getitem__, indexes)
        return (message.speech.text for message in messages if message.role != "system")

    def _carried(self, texts: Iterable[str]) -> int:
        mask = 0
        for text in texts:
            if text not in self._known:
                facts = self._facts.intersection(words(text))
                self._known[text] = self._mask("stem", content_terms(text)) | self._mask("word", facts)
            mask |= self._known[text]
        return mask

    def _mask(self, form: str, found: Iterable[str]) -> int:
        return reduce(or_, (1 << self._bits.setdefault((form, w), len(self._bits)) for w in set(found)), 0)
