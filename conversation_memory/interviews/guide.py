"""A discussion guide: its questions, their conditions, and what participants may be told."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

_IF = re.compile(
    r"\W{0,2}if (?:(?P<yes>yes|so)|no|not)\s*(?:[,:;)\]–—-]|(?=\s(?:wh(?:at|o|en|ere|y|ich)|how|please)\b))",
    re.I,
)


@dataclass(frozen=True)
class Question:
    """One question. With `when`, it is only for those who said that, yes or no, to the question `after`."""

    text: str
    topic: str = ""
    probes: tuple[str, ...] = ()
    max_probes: int = 1
    when: bool | None = None
    after: str = ""  # the other question's key
    keywords: tuple[str, ...] = ()  # an earlier sentence with one of these is acknowledged
    _repeat: int = 0  # tells apart each "If yes, why?" of a topic

    @property
    def key(self) -> str:
        """Progress is kept by wording, so that a guide can be reordered or added to in mid-study."""
        return _digest(f"{self.topic}\n{self.text}" + "\n" * self._repeat)


@dataclass(frozen=True)
class Persona:
    """A respondent for a model to play."""

    id: str
    description: str


@dataclass(frozen=True)
class Guide:
    """What an interviewer asks and may say. Read one with `read_guide`."""

    questions: tuple[Question, ...]
    goal: str = ""
    opening: str = ""
    closing: str = ""
    skip_answered: bool = True
    personas: tuple[Persona, ...] = ()
    title: str = ""
    consent: str = ""
    information: tuple[str, ...] = ()
    definitions: tuple[tuple[str, str], ...] = ()


def persona_described(description: str) -> Persona:
    return Persona(f"persona-{_digest(description)[:6]}", description)


def with_max_probes(guide: Guide, most: int) -> Guide:
    return replace(guide, questions=tuple(replace(each, max_probes=most) for each in guide.questions))


def condition_in(text: str) -> bool | None:
    """True for a question that opens with "If yes" or "If so", False for "If no" or "If not"."""
    return bool(found["yes"]) if (found := _IF.match(text)) else None


def linked(questions: Iterable[Question]) -> tuple[Question, ...]:
    """A conditional question that names no other depends on the last one before it that has no condition."""
    done: list[Question] = []
    last = ""
    for question in questions:
        when = condition_in(question.text) if question.when is None else question.when
        after = "" if when is None else question.after or last
        repeat = (
            sum((each.topic, each.text) == (question.topic, question.text) for each in done) if after else 0
        )
        done.append(replace(question, when=when if after else None, after=after, _repeat=repeat))
        last = last if after else question.key
    return tuple(done)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]
