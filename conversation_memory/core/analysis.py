"""All that one message yields by itself, whatever its wire format and whatever stands around it.

Nothing here is worked out twice. A text's terms are read when it joins the log. Its sentences are read when
it is first quoted or weighed, which most messages of a long history never are.
"""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Callable
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

from ..text.layout import Layout, layout_of, lines
from ..text.sentences import Span, is_question
from ..text.structured import read_structured
from ..text.terms import terms_in

if TYPE_CHECKING:
    from .outputs import Output

Role = Literal["system", "user", "assistant", "tool"]
Count = Callable[[str], int]
T = TypeVar("T")

LONGEST_PART = 16_000  # characters that are indexed, and read closely, as one

_ENDS = 2000  # characters at each end of a text, where its sender speaks for themselves
_JSON = re.compile(r"\s*[{[`]")
_BLOCK_LINE = re.compile(r"\n[^\n\w]|\n\d")
_FULLY_INDEXED = 200_000  # characters at the start of a text; further on, only words and sums of money are
_WORD_OR_SUM = re.compile(r"(?<![\w-])(?:[^\W\d_]{2,20}+(?![\w-])|[$€£]\d[\d,.]*)")

# Sizes are in bytes of UTF-8, which say about as much in one script as in another.
BRIEF = 45  # a sentence so short leans on the one before it: "It cost $300.", "Sorry, no, 15."
SHORT = 200  # a message so short is one thought
_PASSAGE = 80, 400  # at least and, unless it is one sentence, about at most
_TAG = 16  # a question so short only rounds off a statement


def size_of(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "surrogatepass"))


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


class Passage(NamedTuple):
    """A run of one entry's sentences: the unit that is ranked, marked and recalled."""

    entry: int
    first: int
    stop: int

    @property
    def refs(self) -> list[Ref]:
        return [Ref(self.entry, at) for at in range(self.first, self.stop)]


class Sentence:
    """The smallest piece that is quoted: a sentence or, if `literal`, some lines of code or data."""

    def __init__(self, source: str, span: Span, literal: bool = False) -> None:
        self.span, self.literal = span, literal
        self.text = source[span[0] : span[1]]
        self.size = size_of(self.text)
        self.asks = not literal and is_question(self.text)

    @once
    def terms(self) -> frozenset[str]:
        return frozenset(terms_in(self.text))


class Analysis:
    """What one message said aloud. Every offset in the package points into `text`."""

    start = 0  # of `body` in `text`
    whole = True  # whether it stands for all of a message's speech
    pasted = False  # the inside of a very long text, which is searched but not read unasked
    vectors: list[Any] | None = None  # of its pieces, once an embedder has been asked

    def __init__(self, said: str, speech_field: str | None = None) -> None:
        self.text, self.structured = (
            read_structured(said, speech_field) if _JSON.match(said) else (said, False)
        )
        self.body = self.text

    @once
    def said(self) -> tuple[str, ...]:
        """Its terms, in no order."""
        body = self.body
        # Each distinct identifier in a dump of data would cost more than counting its tokens does.
        if self.start > _FULLY_INDEXED and self.start + len(body) < len(self.text):
            body = " ".join(set(_WORD_OR_SUM.findall(body)))
        return tuple(terms_in(body))

    @once
    def size(self) -> int:
        return size_of(self.body)

    @once
    def digest(self) -> str:
        return hashlib.blake2b(self.text.encode("utf-8", "surrogatepass"), digest_size=16).hexdigest()

    @once
    def layout(self) -> Layout:
        """With offsets into `body`."""
        return Layout(lines(self.body)) if self.structured else layout_of(self.body)

    @once
    def has_blocks(self) -> bool:
        """Whether it holds code, a table or a list. Most prose is cleared without being divided."""
        return _BLOCK_LINE.search(self.body) is not None and bool(self.layout.blocks)

    @once
    def sentences(self) -> list[Sentence]:
        start, (spans, literal, *_) = self.start, self.layout
        return [Sentence(self.text, (start + a, start + b), at in literal) for at, (a, b) in enumerate(spans)]

    @once
    def edges(self) -> list[int]:
        """The sentence at which each passage starts, and then the number of sentences."""
        edges, size = [0], 0
        for at, sentence in enumerate(self.sentences):
            if at and self._opens_passage(at, size):
                edges.append(at)
                size = 0
            size += sentence.size
        return [*edges, len(self.sentences)] if self.sentences else edges

    def _opens_passage(self, at: int, size: int) -> bool:
        before, sentence = self.sentences[at - 1 : at + 1]
        if self.structured or before.literal or sentence.literal or size + sentence.size > _PASSAGE[1]:
            return True
        # What someone states may be worth keeping long after what they asked has been answered.
        if sentence.asks and not before.asks and min(size, sentence.size) > _TAG:
            return True
        return self.size > SHORT and size >= _PASSAGE[0] and sentence.size > BRIEF

    def sentence_at(self, offset: int) -> int | None:
        """The sentence that holds this offset into `text`."""
        at = bisect_right(self.layout.spans, offset - self.start, key=itemgetter(1))
        return at if at < len(self.sentences) and self.sentences[at].span[0] <= offset else None

    def is_laid_out(self, at: int) -> bool:
        """Whether the line breaks around a sentence mean something."""
        return self.sentences[at].literal or any(at in block for block in self.layout.blocks)

    def block_of(self, at: int) -> range:
        """The code, table or list that a sentence belongs to, or else the sentence alone."""
        return next((block for block in self.layout.blocks if at in block), range(at, at + 1))


class Part(Analysis):
    """A stretch of a message's speech."""

    whole = False

    def __init__(self, source: Analysis, span: Span) -> None:
        self.text, self.structured = source.text, source.structured
        self.start, self._end = span
        self.pasted = min(self.start, self._end - self.start, len(self.text) - self._end) > _ENDS

    @property
    def body(self) -> str:  # type: ignore[override]  # not kept, since it would double a long text
        return self.text[self.start : self._end]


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
    cuttable: tuple[int, ...] = ()  # the size of each tool result, or long argument, that may be cut
    calls: tuple[ToolCall, ...] = ()
    parts: tuple[Analysis, ...] | None = None  # what can be quoted of it, if that is not simply its speech
    results: tuple[tuple[str, tuple["Output", ...]], ...] = ()  # to remember, each with its call's id

    @property
    def side(self) -> Literal["user", "assistant"]:
        return "assistant" if self.role == "assistant" else "user"

    @property
    def speaker(self) -> tuple[str, str | None]:
        return self.side, self.name
