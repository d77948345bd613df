"""How far an interview has come. It is stored with each message, and holds places but none of the words."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from ..errors import InputError
from ..store.records import REDACTED
from .guide import Guide

Said = Sequence[Mapping[str, Any]]  # a transcript, in which the interviewer is `user`
Place = tuple[int, int, int]  # a message's index, and a start and an end in its text
Request = Literal["stop", "delete"]
Outcome = Literal[
    "asked", "unanswered", "acknowledged", "already answered", "not applicable", "skipped", "not reached"
]


@dataclass(frozen=True)
class Coverage:
    """What became of one question of the guide. `quote` is the earlier answer that covered it."""

    question: str
    outcome: Outcome
    quote: str | None = field(default=None, repr=False)
    turn: int | None = None


@dataclass(frozen=True)
class Progress:
    """An interview's state. Questions are named by their keys, and messages by their indexes."""

    asked: tuple[str, ...] = ()  # in order
    skipped: tuple[str, ...] = ()  # as already answered
    probes: int = 0  # on the latest question
    unmet: tuple[str, ...] = ()  # their condition did not hold
    passed: tuple[str, ...] = ()  # the participant chose not to answer
    replies: dict[str, int] = field(default_factory=dict)  # the first answer to each question
    evidence: dict[str, Place] = field(default_factory=dict)  # for those skipped or acknowledged
    open: tuple[int, int] | None = None  # the message with the latest question, and where that starts in it
    consent: int | None = None
    asides: tuple[int, ...] = ()  # replies that were requests, and no answers
    plain: dict[str, bool] = field(default_factory=dict)  # the yes or no that something depends on
    confirming: Request | None = None
    late: Request | None = None  # heard after the interview had gone on, and not yet put to them
    slow: bool = False  # the model last took too long, so it is not waited for
    stopped: bool = False

    @classmethod
    def of(cls, stored: object) -> "Progress":
        try:
            return cls() if stored is None else _STORED.validate_python(stored)
        except ValidationError:
            raise InputError(
                'The "progress" in the interview\'s metadata is not as it was written.'
            ) from None

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def done(self) -> set[str]:
        return {*self.asked, *self.skipped, *self.unmet}

    def covered(self, guide: Guide) -> int:
        done = self.done
        return sum(question.key in done for question in guide.questions)

    def answers(self, said: Said) -> dict[int, str]:
        others = {*self.asides, self.consent}
        spoken = enumerate(said)
        return {at: text_of(each) for at, each in spoken if each["role"] == "assistant" and at not in others}

    def coverage(self, guide: Guide, said: Said) -> list[Coverage]:
        outcomes: dict[str, Outcome] = dict.fromkeys(self.asked, "asked")
        outcomes.update(dict.fromkeys(self.evidence, "acknowledged"))
        outcomes.update(dict.fromkeys(self._unanswered(said), "unanswered"))
        outcomes.update(dict.fromkeys(self.skipped, "already answered"))
        outcomes.update(dict.fromkeys(self.unmet, "not applicable"))
        outcomes.update(dict.fromkeys(self.passed, "skipped"))
        found = []
        for question in guide.questions:
            quote = turn = None
            if place := self.evidence.get(question.key):
                quote, turn = quote_at(said, place), sum(each["role"] == "user" for each in said[: place[0]])
            found.append(Coverage(question.text, outcomes.get(question.key, "not reached"), quote, turn))
        return found

    def _unanswered(self, said: Said) -> list[str]:
        """Those that got only a request, and the open one if it has got nothing else yet."""
        found = [key for key, at in self.replies.items() if at in self.asides]
        since = self.open[0] if self.open else len(said) - 1
        waiting = not self.probes and not any(at >= since for at in self.answers(said))
        return found + list(self.asked[-1:] if waiting else ())


_STORED = TypeAdapter(Progress)


def text_of(message: Mapping[str, Any]) -> str:
    return content if isinstance(content := message.get("content"), str) else ""


def quote_at(said: Said, place: Place) -> str:
    at, start, end = place
    text = text_of(said[at]) if at < len(said) else REDACTED
    return text if text == REDACTED else text[start:end]
