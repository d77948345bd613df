"""Checks on what the interviewing model writes. Pure: its words are a proposal, and code decides."""

import re
from collections.abc import Iterable, Sequence

from ..text.reasoning import without_reasoning
from ..text.sentences import is_question, split_sentences
from ..text.terms import content_terms, words

_LONGEST_PROBE = 400
_SAME = 0.75  # the share of two questions' terms that makes them one question
_COVERED = 0.6  # the share of a question's terms that a sentence needs, to be a possible answer
_LABEL = re.compile(
    r"""^[\s>*_"“-]*(?:(?:interviewer|assistant|(?:follow-up )?question|q)\W{0,3}:[\s*_"“]*)?""", re.I
)
_FOREIGN = re.compile(
    r"[<>]|\b(?:user|assistant|participant|respondent|interviewer)\)?\s?:|\bthe participant\b", re.I
)
_ATTRIBUTION = re.compile(
    r"\byou(?:'ve| have)?(?: \w+)? (?:said|mentioned|told me|described|noted)\b([^,;?]*)", re.I
)
# Words that ask, and say nothing of what is asked about.
_ASKING = frozenset(
    content_terms("tell describe explain please little bit talk walk say said mention earlier")
)


def usable_probe(reply: str, questions: Iterable[str], answers: Sequence[str]) -> str | None:
    """The first question in the reply, unless it repeats one of `questions` or misquotes the `answers`."""
    sentences = [_LABEL.sub("", each).strip('*_"” ') for each in _sentences(without_reasoning(reply))]
    at = next((i for i, each in enumerate(sentences) if is_question(each)), None)
    if at is None:
        return None
    question = sentences[at]
    lead = sentences[at - 1] if at and _ATTRIBUTION.search(sentences[at - 1]) else ""
    probe = f"{lead} {question}".strip()
    if len(probe) > _LONGEST_PROBE or _FOREIGN.search(probe) or repeats(question, questions):
        return None
    return None if _misquotes(probe, answers) else probe


def repeats(question: str, others: Iterable[str]) -> bool:
    said, terms = words(question), _subject(question)
    for other in (each for text in others for each in (text, *_sentences(text))):
        theirs = _subject(other)
        if said == words(other) or (terms and len(terms & theirs) >= _SAME * len(terms | theirs)):
            return True
    return False


def possible_answer(question: str, answers: Sequence[str]) -> str | None:
    """The sentence of an earlier answer that shares most of the question's words, if there is one."""
    terms = _subject(question)
    if len(terms) < 2:
        return None
    shared = [
        (len(terms & set(content_terms(sentence))), sentence)
        for answer in answers
        for sentence in _sentences(answer)
        if not is_question(sentence)
    ]
    count, best = max(shared, default=(0, ""))
    return best if count >= _COVERED * len(terms) else None


def _misquotes(probe: str, answers: Sequence[str]) -> bool:
    """A figure that was never given, or a "you said" whose words mostly were not."""
    said = {term for answer in answers for term in content_terms(answer)}
    if any(term[0].isdigit() and term not in said for term in content_terms(probe)):
        return True
    claims = [_subject(claim.split(". ")[0]) for claim in _ATTRIBUTION.findall(probe)]
    return any(len(claim & said) < _COVERED * len(claim) for claim in claims)


def _subject(text: str) -> set[str]:
    return set(content_terms(text)) - _ASKING


def _sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text)]
