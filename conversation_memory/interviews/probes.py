"""Checks on what the interviewing model writes. Pure: its words are a proposal, and code decides."""

import re
from collections.abc import Iterable, Sequence

from ..text.reasoning import without_reasoning
from ..text.sentences import is_question, sentences_of
from ..text.terms import content_terms, words
from ..text.values import numbers_in

_LONGEST_PROBE = 400
_SAME = 0.75  # the share of two questions' terms that makes them one question
COVERED = 0.6  # the share of a question's terms that a sentence needs, to be a possible answer
_LABEL = re.compile(
    r"""^[\s>*_"“-]*(?:(?:interviewer|assistant|(?:follow-up )?question|q)\W{0,3}:[\s*_"“]*)?""", re.I
)
_FOREIGN = re.compile(
    r"[<>]|\b(?:user|assistant|participant|respondent|interviewer)\)?\s?:|\bthe participant\b", re.I
)
_ATTRIBUTION = re.compile(
    r"\byou(?:'ve| have)?(?: \w+)? (?:said|mentioned|told me|described|noted)\b([^,;?]*)", re.I
)
_PROMISE = re.compile(
    r"\byour (?:answers?|responses?|name)\b|\b(?:we|I)(?: will|'ll| promise)\b|anonym", re.I
)
# A probe need not end in a question mark, but one that does not must end, or the reply was cut off.
_INVITES = re.compile(
    r"(?:please |now,? )?(?:(?:walk|take|talk) (?:me|us) through|tell (?:me|us)|describe|explain|say more|"
    r"give (?:me|us) an example|help me understand|i(?:'d| would) (?:like|love) to (?:hear|know))\b.*\.$",
    re.I,
)
_QUOTATION = re.compile(r'[“„«「"]([^“”„«»「」"]{1,400})[”“»」"]')
# Words that ask, and say nothing of what is asked about.
_ASKING = frozenset(
    content_terms("tell describe explain please little bit talk walk say said mention earlier")
)


def usable_probe(reply: str, questions: Iterable[str], answers: Sequence[str]) -> str | None:
    """The first question in the reply, unless it repeats one of `questions` or misquotes the `answers`."""
    sentences = [_LABEL.sub("", each).strip('*_"” ') for each in sentences_of(without_reasoning(reply))]
    at = next((i for i, each in enumerate(sentences) if is_question(each) or _INVITES.match(each)), None)
    if at is None:
        return None
    question = sentences[at]
    lead = sentences[at - 1] if at and _ATTRIBUTION.search(sentences[at - 1]) else ""
    probe = f"{lead} {question}".strip()
    if len(probe) > _LONGEST_PROBE or _FOREIGN.search(probe) or repeats(question, questions):
        return None
    return None if _misquotes(probe, answers) else probe


def repeats(question: str, others: Iterable[str]) -> bool:
    said, terms = words(question), subject_of(question)
    for other in (each for text in others for each in (text, *sentences_of(text))):
        theirs = subject_of(other)
        if said == words(other) or (terms and len(terms & theirs) >= _SAME * len(terms | theirs)):
            return True
    return False


def usable_explanation(reply: str, question: str) -> str | None:
    """The reply's first sentence, unless it asks, brings a figure of its own or speaks for the study."""
    first = next((_LABEL.sub("", each).strip("*_ ") for each in sentences_of(without_reasoning(reply))), "")
    whole = first.rstrip('"”').endswith((".", "。")) and len(first) <= _LONGEST_PROBE
    foreign = _FOREIGN.search(first) or _PROMISE.search(first) or _new_figures(first, [question])
    return first if whole and not foreign and words(first) != words(question) else None


def _misquotes(probe: str, answers: Sequence[str]) -> bool:
    """A figure or a quotation that was never given, or a "you said" whose words mostly were not."""
    quotations = _QUOTATION.findall(probe)
    if _new_figures(probe, answers) or not all(any(holds(a, each) for a in answers) for each in quotations):
        return True
    said = {term for answer in answers for term in content_terms(answer)}
    claims = [subject_of(claim.split(". ")[0]) for claim in _ATTRIBUTION.findall(probe)]
    claims = [{term for term in claim if not numbers_in(term)} for claim in claims]
    return any(len(claim & said) < COVERED * len(claim) for claim in claims)


def _new_figures(text: str, said: Sequence[str]) -> set[float]:
    # "One" is more often a pronoun than a figure.
    pronoun = {1.0} if "1" not in text else set()
    return numbers_in(text).difference(pronoun, *map(numbers_in, said))


def holds(text: str, phrase: str) -> bool:
    return bool(wanted := " ".join(words(phrase))) and f" {wanted} " in f" {' '.join(words(text))} "


def subject_of(text: str) -> set[str]:
    return set(content_terms(text)) - _ASKING
