"""Finds the words with which a participant has already answered a question that is still to come.

The model only points: what is quoted or recorded is always the participant's own sentence.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..conversations.quoting import one_line
from ..text.reasoning import without_reasoning
from ..text.sentences import is_question, split_sentences
from ..text.terms import content_terms, words
from .guide import Question
from .probes import COVERED, holds, subject_of
from .progress import Place

Ask = Callable[[list[dict[str, str]]], str]

_MOST_SHOWN = 2400  # characters of earlier answers, so that a slow model does not keep a person waiting
_LONGEST_QUOTE = 400
_SPECIFIC = re.compile(r"\d|(?<=[a-z,] )[A-Z][A-Za-z]")  # a figure or a name
_CONFIRM = 'Question: {}\nStatement: "{}"\nDoes the statement fully answer the question? Reply yes or no.'
_FIND = "Copy the one sentence of the statement that answers the question. If no sentence does, reply NONE."
_CLASSES = "I teach maths in Leeds. My classes have about thirty pupils."
_CAR = "We moved last spring. I drive a Volvo, mostly to work."
_EXAMPLES = (
    (_CLASSES, "How large are your classes?", "My classes have about thirty pupils."),
    (_CLASSES, "How do you mark homework?", "NONE"),
    (_CAR, "Why did you move?", "NONE"),
    (_CAR, "What make is your car?", "I drive a Volvo, mostly to work."),
)


@dataclass(frozen=True)
class Evidence:
    """An earlier answer. It is `certain` only if the words and the model agree."""

    place: Place
    certain: bool = False


def earlier_answer(question: Question, answers: Mapping[int, str], ask: Ask) -> Evidence | None:
    sentences = {
        (at, start, end): text[start:end]
        for at, text in answers.items()
        for start, end in split_sentences(text)
        if end - start <= _LONGEST_QUOTE
        and len(words(text[start:end])) > 1
        and not is_question(text[start:end])
    }
    if not sentences:
        return None
    terms = subject_of(question.text)
    shared = {place: len(terms.intersection(content_terms(text))) for place, text in sentences.items()}
    best = max(shared, key=lambda place: (shared[place], place))
    if len(terms) > 1 and shared[best] >= COVERED * len(terms):
        verdict = ask(
            [{"role": "user", "content": _CONFIRM.format(question.text, one_line(sentences[best]))}]
        )
        if without_reasoning(verdict).strip(" \n*\"'").lower().startswith("yes"):
            return Evidence(best, certain=True)
    for place, text in sentences.items():
        if any(holds(text, keyword) for keyword in question.keywords):
            return Evidence(place)
    shown = _worth_showing(sentences, shared)
    reply = without_reasoning(ask(_request(question.text, " ".join(shown.values()))))
    pointed = [place for place, text in shown.items() if holds(reply, text)]
    pointed = pointed or [
        place for place, text in shown.items() if len(words(reply)) > 1 and holds(text, reply)
    ]
    # A model that copies everything has found nothing.
    return Evidence(max(pointed, key=shared.__getitem__)) if 0 < len(pointed) <= 2 else None


def _worth_showing(sentences: dict[Place, str], shared: dict[Place, int]) -> dict[Place, str]:
    """In spoken order: those that share the question's words, then those with specifics, then the newest."""
    chosen, room = [], _MOST_SHOWN
    for place in sorted(sentences, key=lambda at: (shared[at], bool(_SPECIFIC.search(sentences[at])), at))[
        ::-1
    ]:
        if (room := room - len(sentences[place])) < 0:
            break
        chosen.append(place)
    return {place: sentences[place] for place in sorted(chosen)}


def _request(question: str, statement: str) -> list[dict[str, str]]:
    messages = [{"role": "system", "content": _FIND}]
    for text, asked, reply in (*_EXAMPLES, (one_line(statement), question, "")):
        messages.append({"role": "user", "content": f"Statement: {text}\nQuestion: {asked}"})
        messages.append({"role": "assistant", "content": reply})
    return messages[:-1]
