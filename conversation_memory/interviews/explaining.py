"""Answers to a participant's own questions. Only the guide speaks for the study; a model never does."""

import re
from collections.abc import Callable

from ..conversations.quoting import one_line
from ..text.reasoning import without_reasoning
from ..text.sentences import is_question
from ..text.terms import content_terms
from .answered import holds
from .clauses import plain, sentences_of
from .guide import Guide
from .probes import usable_explanation

_MOST_SENTENCES = 2
_UNKNOWN = (
    "I don't know: the study's information does not say. You may say “stop” or “delete my answers” at any "
    "time. For anything else, please ask the researcher who invited you."
)
_AUTOMATED = "I am an automated interviewer, not a person."
_OWN_SENSE = "I have no further explanation, so please take it in the sense that fits you best."
_EXPLAIN = (
    "You are a research interviewer. The participant did not understand a question. Explain what it means in "
    "one short, plain sentence. Do not answer it, and do not suggest an answer."
)
_EXAMPLE = (
    "How do you handle churn?",
    "What do you mean by churn?",
    "By churn I mean customers who stop buying from you.",
)
_WHO_ASKS = re.compile(
    r"\b(are you|am i (talking|speaking|chatting) (to|with)|is this) "
    r".*\b(person|human|bot|ai|robot|machine|real)\b"
)
_HOW_FAR = re.compile(r"\bhow (many (more|questions)|much (longer|more))\b")
# What participants ask about, and the words that answer it. The first match counts.
_TOPICS = (
    (r"contact|complain|get in touch|e ?mail", r"contact|e ?mail|write to|call|phone"),
    (r"paid|pay|compensat|voucher|reward|incentive", r"paid|pay|compensat|voucher|reward|gift|incentive"),
    (
        r"delet|eras|keep|kept|retain|stor(e|ing)|happens? to",
        r"delet|eras|keep|kept|retain|stor(e|ing)|destroy",
    ),
    (r"anonym|my name|identif|publish|quoted", r"anonym|pseudonym|name|identif|publish|quot"),
    (r"see\b|sees|read|access|share|confidential|private", r"see\b|seen|sees|read|access|share|confidential"),
    (r"record", r"record"),
    (r"how long|how much time", r"minutes?\b|hours?\b"),
    (r"who (is|are|runs|funds)|behind", r"run by|runs|conduct|fund|universit|led by|sponsor"),
    (r"withdraw|stop|have to|voluntary|skip", r"withdraw|stop|voluntary|skip"),
    (
        r"purpose|for $|about $|why",
        r"purpose|aim|(study|research|interview) is (about|on|for)|to (learn|understand)",
    ),
)
_OF_ANY_STUDY = frozenset(content_terms("answer study research interview question data"))


def answer_enquiry(enquiry: str, guide: Guide, left: int) -> str:
    """The guide's own sentences, word for word. `left` is the number of questions still to come."""
    text = plain(enquiry)
    if _WHO_ASKS.search(text):
        return _AUTOMATED
    if _HOW_FAR.search(text):
        return f"The guide has at most {left} more question{'s' * (left != 1)}, and I may follow some up."
    sources = (*guide.information, guide.opening, guide.consent)
    known = [each for source in sources for each in sentences_of(source) if not is_question(each)]
    terms = set(content_terms(enquiry)) - _OF_ANY_STUDY
    shared = {each: len(terms.intersection(content_terms(each))) for each in known}
    if cue := next((told for asked, told in _TOPICS if re.search(rf"\b(?:{asked})", text)), None):
        found = [each for each in shared if re.search(rf"\b(?:{cue})", plain(each))]
    else:
        found = [each for each in shared if 2 * shared[each] >= max(len(terms), 1)]
    best = sorted(found, key=lambda each: -shared[each])[:_MOST_SENTENCES]
    quoted = " ".join(f"“{each}”" for each in found if each in best)
    return f"The study's information says: {quoted}" if best else _UNKNOWN


def defined(request: str, question: str, guide: Guide) -> str | None:
    """The guide's definitions of the terms that the participant names, or else the question holds."""
    for text in (request, question):
        terms = " ".join(content_terms(text))
        named = [(term, meaning) for term, meaning in guide.definitions if holds(terms, _stems(term))]
        if named:
            return " ".join(f"“{term}”: {meaning.rstrip('.')}." for term, meaning in named)
        if set(content_terms(request)) & set(content_terms(question)):  # it names a term that has none
            break
    return None


def explain(request: str, question: str, ask: Callable[[list[dict[str, str]]], str]) -> str:
    def case(asked: str, said: str) -> dict[str, str]:
        return {"role": "user", "content": f"Question: {one_line(asked)}\nParticipant: {one_line(said)}"}

    shown = [case(*_EXAMPLE[:2]), {"role": "assistant", "content": _EXAMPLE[2]}]
    reply = ask([{"role": "system", "content": _EXPLAIN}, *shown, case(question, request)])
    return usable_explanation(without_reasoning(reply), question) or _OWN_SENSE


def _stems(term: str) -> str:
    return " ".join(content_terms(term))
