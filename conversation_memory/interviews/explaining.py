"""Answers to a participant's own questions. Only the guide speaks for the study; a model never does."""

from ..text.terms import content_terms
from .guide import Guide
from .hearing import Heard
from .probes import holds, usable_explanation


def informed(sentences: tuple[str, ...], guide: Guide) -> str:
    return guide.language.says("informed", quote=" ".join(sentences)) if sentences else ""


def answer_enquiry(enquiry: str, heard: Heard, guide: Guide) -> str:
    """The sentences that the model pointed at. If no model looked, all of them."""
    if found := informed(heard.information, guide) or defined(enquiry, "", guide):
        return found
    everything = "" if heard.intent else informed(guide.information, guide)
    return f"{everything} {guide.language.says('ask_researcher')}".strip()


def explain(request: str, question: str, heard: Heard, guide: Guide) -> str:
    explanation = defined(request, question, guide) or usable_explanation(heard.explanation, question)
    return explanation or guide.language.says("own_sense")


def defined(request: str, question: str, guide: Guide) -> str | None:
    """The guide's definitions of the terms that the participant names, or else the question holds."""
    for text in (request, question):
        terms = _stems(text)
        named = [
            (term, meaning)
            for term, meaning in guide.definitions
            if holds(terms, _stems(term)) or holds(text, term)
        ]
        if named:
            return " ".join(f"“{term}”: {meaning.rstrip('.。')}." for term, meaning in named)
        if set(content_terms(request)) & set(content_terms(question)):  # it names a term that has none
            break
    return None


def _stems(term: str) -> str:
    return " ".join(content_terms(term))
