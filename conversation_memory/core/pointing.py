"""How a model points: it is shown numbered passages, and answers with their numbers.

Code turns the numbers back into offsets, so a bad model can choose badly, but cannot add a word.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from ..text.reasoning import without_reasoning
from ..text.sentences import Span
from .analysis import Analysis, Count, Passage
from .log import Log
from .outputs import Output
from .rendering import call_label, label, quotable

_AROUND_A_PASSAGE = 4  # tokens: its number, and a share of its speaker's name
_LONGEST_ARGUMENTS = 160  # characters


class UnusableReplyError(ValueError):
    """The reply does not follow the form that was asked for. The message never quotes it."""


class Sized(Protocol):
    """Whatever can stand under a number in a prompt."""

    @property
    def tokens(self) -> int: ...


T = TypeVar("T", bound=Sized)


class Shown(NamedTuple):
    """A passage with all that is needed to show it, so that a model can be asked while the log grows."""

    position: int  # of its message
    span: Span  # in the text that its marks point into
    passage: Passage
    said: Analysis
    speaker: str
    by_user: bool
    turn: int  # counted from 1
    tokens: int

    @property
    def text(self) -> str:
        sentences = self.said.sentences
        return self.said.text[
            sentences[self.passage.first].span[0] : sentences[self.passage.stop - 1].span[1]
        ]

    @property
    def by_tool(self) -> bool:
        return isinstance(self.said, Output)


def shown(log: Log, passage: Passage, count: Count) -> Shown:
    position, message = log.owners[passage.entry], log.message_of(passage.entry)
    (start, end), offset, step = (
        log.span(passage),
        log.offset(passage.entry) or 0,
        log.steps.get(passage.entry),
    )
    return Shown(
        position,
        (offset + start, offset + end),
        passage,
        log.entries[passage.entry],
        call_label(step.call.name, step.brief[:_LONGEST_ARGUMENTS]) if step else label(message),
        message.side == "user" and not step,
        log.turn_of(position) + 1,
        count(log.text(passage)) + _AROUND_A_PASSAGE * (3 if step else 1),
    )


def parts(passages: Iterable[Shown], room: int) -> Iterator[list[Shown]]:
    """Runs of at most `room` tokens, unless one passage is larger. It reads no further than it must."""
    part, size = list[Shown](), 0
    for one in passages:
        if part and size + one.tokens > room:
            yield part
            part, size = [], 0
        part.append(one)
        size += one.tokens
    if part:
        yield part


def numbered(passages: Sequence[Shown], first: int = 1, remarks: Sequence[str] = ()) -> str:
    """Each passage is one line, so its text cannot pass for a number, a speaker or a heading."""
    lines, source = [], None
    for at, one in enumerate(passages):
        if (one.position, one.speaker) != source:
            lines.append(f"{one.speaker}:")
        source = one.position, one.speaker
        remark = f"({remarks[at]}) " if remarks and remarks[at] else ""
        lines.append(f"[{first + at}] {remark}{quotable(one.text)}")
    return "\n".join(lines)


class Answer(Generic[T]):
    """A JSON object in a reply, whose numbers stand for what was shown."""

    def __init__(self, fields: dict[str, Any], passages: Sequence[T]) -> None:
        self.fields, self._passages = fields, passages

    @classmethod
    def of(cls, reply: str, passages: Sequence[T]) -> "Answer[T]":
        """A reply that was cut off does not parse, whatever its server says of it."""
        text = without_reasoning(reply)
        try:
            return cls(json.JSONDecoder().raw_decode(text, text.index("{"))[0], passages)
        except (ValueError, RecursionError):
            raise UnusableReplyError("Its reply held no whole JSON object.") from None

    def require(self, *names: str) -> None:
        """Silence must be meant: a reply about something else does not say that there was nothing."""
        if self.fields.keys().isdisjoint(names):
            raise UnusableReplyError("Its reply had none of the fields that were asked for.")

    def passages(self, name: str) -> list[T]:
        return [self._passage(number) for number in self._field(name, list)]

    def text(self, name: str) -> str:
        return " ".join(self._field(name, str).split())

    def objects(self, name: str) -> "list[Answer[T]]":
        found = self._field(name, list)
        if not all(isinstance(one, dict) for one in found):
            raise UnusableReplyError(f'Its "{name}" was no list of objects.')
        return [Answer(one, self._passages) for one in found]

    def groups(self, name: str) -> list[list[T]]:
        found = self._field(name, list)
        if not all(isinstance(group, list) for group in found):
            raise UnusableReplyError(f'Its "{name}" was no list of lists.')
        return [list(map(self._passage, group)) for group in found]

    def pairs(self, name: str) -> list[tuple[T, T]]:
        groups = self.groups(name)
        if any(len(group) < 2 for group in groups):
            raise UnusableReplyError(f'Its "{name}" was no list of pairs.')
        return [(first, other) for first, *others in groups for other in others]

    def texts(self, name: str) -> list[tuple[T, str]]:
        found = [
            (number, " ".join(map(str, text)) if isinstance(text, list) else text)
            for number, text in self._field(name, dict).items()
        ]
        return [(self._passage(number), text) for number, text in found if isinstance(text, str)]

    def _field(self, name: str, kind: type) -> Any:
        if not isinstance(value := self.fields.get(name) or kind(), kind):
            raise UnusableReplyError(f'Its "{name}" had the wrong form.')
        return value

    def _passage(self, number: object) -> T:
        """A model that makes up one number cannot be trusted to have counted the others."""
        written = str(number)
        if not (written.isdecimal() and len(written) < 9 and 0 < int(written) <= len(self._passages)):
            raise UnusableReplyError("It pointed at a passage that it was not shown.")
        return self._passages[int(written) - 1]
