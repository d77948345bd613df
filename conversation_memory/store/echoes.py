"""Finds where the words of a redacted message were repeated later. Pure.

Only what nobody else is the source of counts: words that stood in no earlier message, and that their speaker
says in no message that stays. Such a message is its speaker's own, and is never touched.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..text.sentences import Span, sentences_of
from ..text.terms import UNSPACED, has_digit, terms_in
from .records import REDACTED

_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+(?:[.,'’@-][^\W_{UNSPACED}]+)*")
_SENTENCE_ENDS = re.compile(r"[.!?:\n“\"]")
_RUN = 4  # words in a row, which are seldom the same by chance

Run = tuple[str, ...]


@dataclass(frozen=True)
class Said:
    """One message. A `derived` one was written from the others, as a follow-up or a model's probe is."""

    position: int
    role: str
    text: str = field(repr=False)
    derived: bool = False

    @cached_property
    def words(self) -> list[str]:
        return _words(self.text)


@dataclass(frozen=True)
class Echo:
    """What one redacted message alone had brought into the conversation."""

    source: Said
    terms: frozenset[str] = field(repr=False)
    specifics: frozenset[str] = field(repr=False)  # names, figures and addresses
    runs: frozenset[Run] = field(repr=False)

    def reaches(self, later: Said) -> bool:
        return later.position > self.source.position and (later.derived or later.role != self.source.role)

    def spans(self, text: str) -> Iterator[Span]:
        found = list(_WORD.finditer(text))
        words, sizes = [each[0].casefold() for each in found], set(map(len, self.runs))
        for at, word in enumerate(found):
            if not self.specifics.isdisjoint(terms_in(word[0])):
                yield word.span()
            for size in sizes:
                if at + size <= len(words) and tuple(words[at : at + size]) in self.runs:
                    yield word.start(), found[at + size - 1].end()

    def is_in(self, text: str) -> bool:
        """In any wording, as far as a single word of it shows."""
        return not self.terms.isdisjoint(terms_in(text)) or any(self.spans(text))


def echoes_of(said: Sequence[Said], positions: Collection[int]) -> list[Echo]:
    echoes = []
    for source in (each for each in said if each.position in positions):
        sources = [
            each
            for each in said
            if each.position not in positions
            and (each.position < source.position or (each.role == source.role and not each.derived))
        ]
        terms = terms_in(source.text).difference(*(terms_in(each.text) for each in sources))
        runs = {run for run in _runs(source.words) if terms_in(" ".join(run))}
        runs.difference_update(*(_runs(each.words) for each in sources))
        # A sentence that is shorter than a run may be quoted whole.
        short = (tuple(_words(each)) for each in sentences_of(source.text) if terms & terms_in(each))
        runs |= {each for each in short if 0 < len(each) < _RUN}
        specifics = terms & terms_in(" ".join(_specifics(source.text)))
        # A question's subject lives on in the answers, so a follow-up may still name it.
        answers = (each for each in said if each.role == "assistant" and not each.derived)
        terms = terms.difference(*(terms_in(each.text) for each in answers if each.position not in positions))
        echoes.append(Echo(source, frozenset(terms), frozenset(specifics), frozenset(runs)))
    return echoes


def struck(text: str, echoes: Iterable[Echo]) -> str:
    """With a marker in place of each stretch that repeats them."""
    pieces, done = list[str](), 0
    for start, end in sorted(span for echo in echoes for span in echo.spans(text)):
        if not pieces or _WORD.search(text, done, max(start, done)):
            pieces += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _specifics(text: str) -> Iterator[str]:
    """A capital marks a name only inside a sentence."""
    done = 0
    for word in _WORD.finditer(text):
        inside = done and not _SENTENCE_ENDS.search(text, done, word.start())
        if has_digit(word[0]) or "@" in word[0] or (inside and word[0][0].isupper()):
            yield word[0]
        done = word.end()


def _words(text: str) -> list[str]:
    return _WORD.findall(text.replace(REDACTED, " ").casefold())


def _runs(words: list[str]) -> Iterator[Run]:
    return zip(*(words[at:] for at in range(_RUN)), strict=False)
