"""How the record's sentences get shorter: by the condenser's verified lines, or else by rules.

A line is offsets into the original. One that is empty, at the start of a sentence, says that the condenser
dropped the sentence. It is then not quoted for its own sake, but still comes along with any that needs it.
Where the condenser dropped most of an answer, each sentence that it kept has a line, whole if need be.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence

from ..text.lexicon import EN
from ..text.sentences import Span
from ..text.tokens import Tokens
from ..verifier import Verifier
from ..verifier.spans import read
from ..verifier.tidying import tidied
from .analysis import Analysis, Ref, Sentence
from .excerpt import Excerpt
from .highlights import Highlight, highlights_of
from .rendering import Line

_NEVER_DROPPED = frozenset({"correction", "instruction", "money"})
_DIGIT = re.compile(r"\d")


def may_drop(sentence: Sentence) -> bool:
    """Whether a model's word is enough to forget it."""
    return not (sentence.literal or _DIGIT.search(sentence.text) or sentence.kinds & _NEVER_DROPPED)


def dropping(speech: Analysis, at: int) -> Line:
    start = speech.sentences[at].span[0]
    return ((start, start),)


def is_drop(line: Line) -> bool:
    return len(line) == 1 and line[0][0] == line[0][1]


def shortens(sentence: Sentence, line: Line) -> bool:
    return not is_drop(line) and line != (sentence.span,)


def is_selective(kept: int, dropped: int) -> bool:
    """A model that copies nearly everything does not show what matters."""
    return kept <= dropped


def sentences_at(speech: Analysis, spans: Iterable[Span]) -> list[int]:
    """The sentences that these offsets lie in, in order."""
    found = set[int]()
    for start, end in spans:
        first = bisect_right(speech.sentences, start, key=lambda sentence: sentence.span[1])
        stop = bisect_left(speech.sentences, max(end, start + 1), key=lambda sentence: sentence.span[0])
        found.update(range(first, stop))
    return sorted(found)


def by_sentence(speech: Analysis, lines: Iterable[Line]) -> Mapping[int, Line]:
    return {at: line for line in lines for at in sentences_at(speech, line[:1])}


def holds(speech: Analysis, line: Line) -> bool:
    """Whether offsets are a faithful shortening of one sentence, read in its place among the others."""
    found = sentences_at(speech, line) if _is_ordered(speech, line) and not speech.structured else []
    if len(found) != 1:
        return False
    at, sentence = found[0], speech.sentences[found[0]]
    if is_drop(line):
        return line == dropping(speech, at) and may_drop(sentence)
    inside = sentence.span[0] <= line[0][0] and line[-1][1] <= sentence.span[1]
    return inside and Verifier(speech.text, speech.layout.spans).in_place(read(speech.text, line), at).ok


def could_have_held(speech: Analysis, line: Line) -> bool:
    """Whether any version of the verifier could have passed it. If not, it was damaged in the store.

    A line that only today's rules refuse is merely not used. No rules have ever let a stored line split a
    word, lose a figure, or lose nothing but a sentence's only negation.
    """
    if not _is_ordered(speech, line) or not (found := sentences_at(speech, line)):
        return False
    if is_drop(line):
        return line == dropping(speech, found[0])
    text, edges = speech.text, [edge for span in line for edge in span]
    if any(edge and text[edge - 1 : edge + 1].isalpha() and edge < len(text) for edge in edges):
        return holds(speech, line)  # some scripts put no space between sentences
    bounds = [speech.sentences[found[0]].span[0], *edges, speech.sentences[found[-1]].span[1]]
    gaps = [set(Tokens(text[start:end]).keys) for start, end in zip(bounds[::2], bounds[1::2], strict=True)]
    kept = set(Tokens(read(text, line)).keys)
    unsays = EN.negations.isdisjoint(kept) and any(gap and gap <= EN.negations for gap in gaps)
    return not unsays and not any(key[-1].isdigit() for gap in gaps for key in gap - kept)


def _is_ordered(speech: Analysis, line: Line) -> bool:
    edges = [0, *(edge for span in line for edge in span), len(speech.text)]
    return bool(line) and edges == sorted(edges)


class Shortening:
    """Shortens what an excerpt quotes from the entries before `end`. Lasting instructions stay as said."""

    def __init__(self, excerpt: Excerpt, end: int, known: Mapping[int, Sequence[Line] | None]) -> None:
        self._excerpt, self._end = excerpt, end
        self._dropped: set[Ref] = set()
        self._chosen: dict[Ref, Highlight] = {}
        for entry, lines in known.items():
            if lines:
                self._take_up(entry, by_sentence(excerpt.log.entries[entry], lines))
        self.tidy(excerpt.refs)

    def _take_up(self, entry: int, lines: Mapping[int, Line]) -> None:
        log, kept = self._excerpt.log, {at for at, line in lines.items() if not is_drop(line)}
        for at, line in lines.items():
            ref = Ref(entry, at)
            if at not in kept:
                self._dropped.add(ref)
            elif shortens(log.sentence(ref), line) and ref not in log.instructions.given:
                self._excerpt.lines[ref] = line
        if is_selective(len(kept), len(lines) - len(kept)):
            chosen = (one for one in highlights_of(log, entry) if one.ref.sentence in kept)
            self._chosen |= {one.ref: one for one in chosen}

    def sifted(self, candidates: list[Highlight]) -> list[Highlight]:
        """Less what the condenser dropped, plus what it singled out, whatever the rules see in that."""
        others = (one for one in candidates if one.ref not in self._dropped and one.ref not in self._chosen)
        return [*self._chosen.values(), *others]

    def tidy(self, refs: Iterable[Ref]) -> None:
        """For sentences that are taken, since few candidates are, and reading one closely is dear."""
        log, lines = self._excerpt.log, self._excerpt.lines
        memo = log.memo["tidied"]
        for ref in refs:
            if ref.entry < self._end and ref not in lines and ref not in log.instructions.given:
                if ref not in memo:
                    sentence = log.sentence(ref)
                    spoken = not (
                        sentence.literal or ref.entry in log.calls or log.entries[ref.entry].structured
                    )
                    memo[ref] = tidied(sentence.text, sentence.span[0]) if spoken else None
                if memo[ref]:
                    lines[ref] = memo[ref]
