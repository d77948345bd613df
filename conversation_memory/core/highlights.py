"""The statements of a message that are most worth keeping. Notes and record both choose among these."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from ..text.cues import is_filler
from .message import Ref, Sentence

if TYPE_CHECKING:
    from .archive import Archive

_MOST_HIGHLIGHTS = 12
_FEWEST_HIGHLIGHTS = 2  # plain sentences make up this number
_ANSWER_WEIGHT = 1.5
_FRAGMENT = 60  # characters


class Highlight(NamedTuple):
    density: float  # worth per character, without regard to what else is carried
    ref: Ref
    sentence: Sentence
    answers: float  # what it gains by speaking to the question that was asked

    @property
    def weight(self) -> float:
        return self.sentence.weight + self.answers


def highlights_of(archive: "Archive", message: int) -> list[Highlight]:
    """Weightiest first. Among equals, content comes before a "Good question.", then the earlier sentence."""
    statements = [(ref, archive.sentence(ref)) for ref in archive.statements(message)]
    question = archive.question_of(message)
    asked = frozenset[str]().union(*(archive.sentence(ref).terms for ref in question))
    echoes = Counter(term for _, sentence in statements for term in sentence.terms & asked) if asked else {}
    telling = {term for term, times in echoes.items() if times <= 2}
    # A brief first sentence is the answer itself, and the next one explains it.
    first = statements[0][1].text if question and statements else ""
    brief = 0 < len(first) <= _FRAGMENT and not is_filler(first)
    found = []
    for ref, sentence in statements:
        direct = brief and ref.sentence <= (len(first) <= _FRAGMENT // 2)
        answers = _ANSWER_WEIGHT if direct or not telling.isdisjoint(sentence.terms) else 0.0
        density = (sentence.weight + answers + 0.3) / (len(sentence.text) + 80) if sentence.terms else 0.0
        found.append(Highlight(density, ref, sentence, answers))
    found.sort(key=lambda one: (-one.weight, -min(len(one.sentence.terms), 3), one.ref))
    most = _MOST_HIGHLIGHTS + len(statements) // 4
    return [one for at, one in enumerate(found[:most]) if at < _FEWEST_HIGHLIGHTS or one.weight >= 1]
