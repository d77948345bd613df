"""All that one message yields by itself, whatever its wire format and whatever stands around it.

Nothing here is worked out twice. A text's terms are read when it joins the log. Its sentences are read when
it is first quoted or weighed, which most messages of a long history never are.
"""

import hashlib
import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from math import fsum
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from ..text import cues, marks
from ..text.bonds import EARLIER, Passage
from ..text.instructions import Directive, directive_in, may_bind, may_lift
from ..text.layout import Layout, layout_marks, layout_of, lines
from ..text.sentences import Span
from ..text.structured import read_structured
from ..text.terms import terms_and_marks

Role = Literal["system", "user", "assistant", "tool"]
T = TypeVar("T")

_JSON = re.compile(r"\s*[{[`]")
_RAMBLING = 400  # characters
_EDGE = 25  # sentences at each end of a long message
_FULLY_INDEXED = 200_000  # characters at the start of a text; further on, only words and sums of money are
_WORD_OR_SUM = re.compile(r"(?<![\w-])(?:[^\W\d_]{2,20}+(?![\w-])|[$€£]\d[\d,.]*)")


class once(Generic[T]):
    """`functools.cached_property` without the lock that Python 3.11 shares among all instances."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: object = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = self._compute(instance)
        object.__setattr__(instance, self._compute.__name__, value)
        return value


class Ref(NamedTuple):
    """One sentence of one entry of a log. Refs sort in spoken order."""

    entry: int
    sentence: int


class Sentence:
    """The smallest piece that is quoted: a sentence or, if `literal`, some lines of code or data."""

    def __init__(self, source: str, span: Span, literal: bool = False) -> None:
        self.span, self.literal = span, literal
        self.text = source[span[0] : span[1]]

    @once
    def said(self) -> frozenset[str]:
        """Its terms and its marks."""
        return frozenset(terms_and_marks(self.text))

    @once
    def terms(self) -> frozenset[str]:
        return self.said - marks.ALL

    @once
    def kinds(self) -> frozenset[str]:
        return frozenset() if self.literal else cues.kinds_of(self.text, self.said)

    @once
    def weight(self) -> float:
        return fsum(map(cues.WEIGHTS.__getitem__, self.kinds))

    @once
    def asks(self) -> bool:
        return not self.literal and cues.asks(self.text)

    @once
    def is_courtesy(self) -> bool:
        return not self.literal and cues.is_courtesy(self.text)


class Analysis:
    """What one message said aloud. Every offset in the package points into `text`."""

    start = 0  # of `body` in `text`
    whole = True  # whether it stands for all of a message's speech
    pasted = False  # the inside of a very long text, which is searched but not read unasked
    call_id: str | None = None  # if it is a tool's output
    failed = False
    vectors: list[Any] | None = None  # of its pieces, once an embedder has been asked

    def __init__(self, said: str, speech_field: str | None = None) -> None:
        self.text, self.structured = (
            read_structured(said, speech_field) if _JSON.match(said) else (said, False)
        )
        self.body = self.text

    @once
    def said(self) -> tuple[str, ...]:
        """Its terms and marks, in no order but that those of its layout come last."""
        body = self.body
        # Each distinct identifier in a dump of data would cost more than counting its tokens does.
        if self.start > _FULLY_INDEXED and self.start + len(body) < len(self.text):
            body = " ".join(set(_WORD_OR_SUM.findall(body)))
        said = terms_and_marks(body)
        return (*said, *layout_marks(body)) if "\n" in body else tuple(said)

    @once
    def digest(self) -> str:
        return hashlib.blake2b(self.text.encode("utf-8", "surrogatepass"), digest_size=16).hexdigest()

    @once
    def layout(self) -> Layout:
        """With offsets into `body`."""
        return Layout(lines(self.body)) if self.structured else layout_of(self.body)

    @once
    def sentences(self) -> list[Sentence]:
        start, (spans, literal, _) = self.start, self.layout
        return [Sentence(self.text, (start + a, start + b), at in literal) for at, (a, b) in enumerate(spans)]

    @once
    def is_backchannel(self) -> bool:
        return self.call_id is None and cues.is_backchannel(self.body)

    @once
    def may_bind(self) -> bool:
        """Whether it may hold a lasting instruction."""
        return not (self.pasted or self.structured) and may_bind(self.body)

    @once
    def may_lift_anything(self) -> bool:
        return may_lift(self.body, anything=True)

    @once
    def changing(self) -> frozenset[str]:
        """The terms in and just before what may announce a change, found without proper sentences."""
        if not cues.may_change(frozenset(self.said)):
            return frozenset()
        pieces = [(piece, terms_and_marks(piece)) for piece in self.body.split(". ")]
        found = (
            said | before
            for (_, before), (piece, said) in pairwise([pieces[0], *pieces])
            if cues.may_change(said) and not cues.CHANGING.isdisjoint(cues.kinds_of(piece, said))
        )
        return frozenset().union(*found)

    @once
    def directives(self) -> dict[int, Directive]:
        """The sentences that may lay down or lift one, unless they are someone else's words."""
        rambling = len(self.body) > _RAMBLING and not self.layout.blocks
        ends = {*range(len(self.sentences))[:_EDGE], *range(len(self.sentences))[-_EDGE:]}
        found = {
            at: directive_in(self.sentences[at].text, rambling=rambling)
            for at in sorted(ends)
            if not self.sentences[at].literal
        }
        return {
            at: one
            for at, one in found.items()
            if (one.lifts or one.binds) and not (one.binds and self._bonds.is_reported(at))
        }

    def is_laid_out(self, at: int) -> bool:
        """Whether the line breaks around a sentence mean something."""
        return self.sentences[at].literal or any(at in block for block in self.layout.blocks)

    def block_of(self, at: int) -> range:
        """The code, table or list that a sentence belongs to, or else the sentence alone."""
        return next((block for block in self.layout.blocks if at in block), range(at, at + 1))

    def marks_of(self, block: range) -> list[str]:
        """Whether the block is code, a table or a list."""
        return layout_marks(
            "\n" + self.text[self.sentences[block[0]].span[0] : self.sentences[block[-1]].span[1]]
        )

    def needs(self, at: int) -> tuple[int, ...]:
        """The sentences without which this one would be untrue or could be misread. One may be EARLIER."""
        if at not in self._needs:
            self._needs[at] = tuple(self._find_needs(at))
        return self._needs[at]

    def with_needs(self, indexes: Iterable[int]) -> list[int]:
        """These sentences, and those of this message that they need, in order."""
        found, waiting = {EARLIER}, list(indexes)
        while waiting:
            if (index := waiting.pop()) not in found:
                found.add(index)
                waiting.extend(self.needs(index))
        return sorted(found - {EARLIER})

    def _find_needs(self, at: int) -> set[int]:
        if self.structured:
            return {EARLIER}
        sentences, block = self.sentences, self.block_of(at)
        # Code keeps its opening fence, XML its tag, and a row the head of its table.
        if sentences[at].literal:
            first = next(
                (other for other in reversed(block) if other < at and not sentences[other].literal), None
            )
            return {block.start if first is None else first + 1, *self._bonds.frames(at)} - {at}
        needs = self._bonds.needs(at)
        if sentences[at].text.startswith("|"):
            needs.add(next(other for other in block if sentences[other].text.startswith("|")))
        return needs - {at}

    @once
    def _needs(self) -> dict[int, tuple[int, ...]]:
        return {}

    @once
    def _bonds(self) -> Passage:
        return Passage(self.body, self.layout.spans)


class ToolCall(NamedTuple):
    """A model's call of a tool. `arguments` is the JSON or the text that it wrote."""

    id: str
    name: str
    arguments: str


class Message(NamedTuple):
    """`role` places it in a turn. A "tool" message may still hold speech, which is then the user's."""

    role: Role
    tokens: int
    speech: Analysis
    name: str | None = None
    time: str | None = None
    calls_tools: bool = False
    leads_on: bool = False  # such as a reasoning item, which is invalid without what follows it
    result_tokens: tuple[int, ...] = ()  # the size of each tool result that may be cut
    calls: tuple[ToolCall, ...] = ()
    parts: tuple[Analysis, ...] | None = None  # what can be quoted of it, if that is not simply its speech

    @property
    def side(self) -> Literal["user", "assistant"]:
        return "assistant" if self.role == "assistant" else "user"

    @property
    def speaker(self) -> tuple[str, str | None]:
        return self.side, self.name
