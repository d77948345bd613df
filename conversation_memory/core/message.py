"""Messages as the core sees them, whatever wire format they came in. Analysis is lazy and kept."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import fsum
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from ..text import cues, marks
from ..text.bonds import EARLIER, bonds
from ..text.sentences import Span, split_sentences
from ..text.structured import read_structured
from ..text.terms import terms_and_marks

Role = Literal["system", "user", "assistant", "tool"]
T = TypeVar("T")


class Ref(NamedTuple):
    """One sentence of one message. Refs sort in spoken order."""

    message: int
    sentence: int


class _kept(Generic[T]):
    """`functools.cached_property` without the lock that Python 3.11 shares among all instances."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: object = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = self._compute(instance)
        setattr(instance, self._compute.__name__, value)
        return value


class Sentence:
    def __init__(self, source: str, span: Span) -> None:
        self.span = span
        self.text = source[span[0] : span[1]]

    @_kept
    def said(self) -> frozenset[str]:
        """Its terms and its marks."""
        return frozenset(terms_and_marks(self.text))

    @_kept
    def kinds(self) -> frozenset[str]:
        return cues.kinds_of(self.text, self.said)

    @_kept
    def weight(self) -> float:
        return fsum(map(cues.WEIGHTS.__getitem__, self.kinds))

    @_kept
    def terms(self) -> frozenset[str]:
        return self.said - marks.ALL

    @_kept
    def asks(self) -> bool:
        return cues.asks(self.text)


class Speech:
    """What one message said aloud. Every offset in the package points into `text`."""

    def __init__(self, said: str, speech_field: str | None = None) -> None:
        self.text, self.structured = read_structured(said, speech_field)

    @_kept
    def digest(self) -> str:
        return hashlib.blake2b(self.text.encode("utf-8", "surrogatepass"), digest_size=16).hexdigest()

    @_kept
    def sentences(self) -> list[Sentence]:
        spans = _line_spans(self.text) if self.structured else split_sentences(self.text)
        return [Sentence(self.text, span) for span in spans]

    @_kept
    def needs(self) -> Sequence[set[int]]:
        if self.structured:
            return [{EARLIER} for _ in self.sentences]
        return bonds(self.text, [sentence.span for sentence in self.sentences])

    @_kept
    def is_backchannel(self) -> bool:
        return cues.is_backchannel(self.text)

    def with_needs(self, indexes: Iterable[int]) -> list[int]:
        """These sentences, and those of this message that they need, in order."""
        found, waiting = {EARLIER}, list(indexes)
        while waiting:
            if (index := waiting.pop()) not in found:
                found.add(index)
                waiting.extend(self.needs[index])
        return sorted(found - {EARLIER})


@dataclass(frozen=True, slots=True, eq=False)
class Message:
    """`role` places it in a turn. A "tool" message may still hold speech, which is then the user's."""

    role: Role
    tokens: int
    speech: Speech
    name: str | None = None
    time: str | None = None
    calls_tools: bool = False
    leads_on: bool = False  # such as a reasoning item, which is invalid without what follows it
    result_tokens: tuple[int, ...] = ()  # the size of each tool result that may be cut

    @property
    def side(self) -> Literal["user", "assistant"]:
        return "assistant" if self.role == "assistant" else "user"

    @property
    def speaker(self) -> tuple[str, str | None]:
        return self.side, self.name


def _line_spans(text: str) -> list[Span]:
    spans, start = [], 0
    for line in text.split("\n"):
        if line:
            spans.append((start, start + len(line)))
        start += len(line) + 1
    return spans
