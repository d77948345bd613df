"""A discussion guide: its questions, their conditions, and what participants may be told."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..errors import InputError
from .language import Language, holds_any, words_of

_CONDITION_ENDS = re.compile(r"[,:;)\]–—，、：；）،]|\s-")
_OPENING_QUESTIONS = 3  # later, it is more likely consent to something else
_LONGEST_CONDITION = 60  # characters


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
    language: Language = field(default_factory=Language)


def persona_described(description: str) -> Persona:
    return Persona(f"persona-{_digest(description)[:6]}", description)


def with_max_probes(guide: Guide, most: int) -> Guide:
    return replace(guide, questions=tuple(replace(each, max_probes=most) for each in guide.questions))


def condition_in(text: str, language: Language) -> bool | None:
    """True for a question that opens with "If yes" or its like, and False for "If no".

    A pause or a question word must follow, or "If no one came" would be a condition too.
    """
    opening = words_of(_CONDITION_ENDS.split(text[:_LONGEST_CONDITION], maxsplit=1)[0])
    for key in ("if_yes", "if_no"):
        for phrase in language.hears(key):
            rest = opening[len(phrase) :]
            follows = not rest or holds_any(rest[:1], language.hears("asking") | language.hears("polite"))
            if opening[: len(phrase)] == phrase and follows:
                return key == "if_yes"
    return None


def asks_consent(text: str, language: Language) -> bool:
    return holds_any(words_of(text), language.hears("asks_consent"))


def completed(guide: Guide) -> Guide:
    """With its conditions linked. A question that asks for consent never stays one that a no would pass."""
    questions, language = guide.questions, guide.language
    for at, question in enumerate(() if guide.consent else questions[:_OPENING_QUESTIONS]):
        if asks_consent(question.text, language):
            if at:
                raise InputError(
                    f'question {at + 1} asks for consent, but a "no" to it would not end the interview. Put '
                    'it above the questions after "Consent:", or in TOML give it as consent = "...".'
                )
            guide, questions = replace(guide, consent=question.text), questions[1:]
            break
    return replace(guide, questions=_linked(questions, language))


def _linked(questions: Iterable[Question], language: Language) -> tuple[Question, ...]:
    """A conditional question that names no other depends on the last one before it that has no condition."""
    done: list[Question] = []
    last = ""
    for question in questions:
        when = condition_in(question.text, language) if question.when is None else question.when
        after = "" if when is None else question.after or last
        repeat = (
            sum((each.topic, each.text) == (question.topic, question.text) for each in done) if after else 0
        )
        done.append(replace(question, when=when if after else None, after=after, _repeat=repeat))
        last = last if after else question.key
    return tuple(done)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]
