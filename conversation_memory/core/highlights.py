"""The statements of an entry that are worth keeping. Notes and record both choose among these."""

import re
from collections import Counter
from typing import NamedTuple

from ..text import cues
from ..text.terms import terms_of
from .analysis import Ref, Sentence
from .exchanges import question_of, statements_in
from .log import Log

_MOST_HIGHLIGHTS = 12
_ANSWER_WEIGHT = 1.5
_FRAGMENT = 60  # characters
_FEWEST_WORDS = 3
_ABOUT_ONESELF = 1.6  # later answers must agree with what a speaker says about themselves
_ABOUT_THE_OTHER = 0.5
_LISTED = 0.5  # an item of a list is advice or an example more often than a fact

_HEADING = re.compile(r"#|(?:[-*+•] |\d+[.)] )?\*\*[^*]+\*\*:?\Z|.*[:：]\**\Z", re.DOTALL)
_UNFINISHED = re.compile(
    r"(?:[,–—-]|\.\.\.|…|\b(?:and|but|or|so|the|an?|of|because|if|um|uh|like|we|i|my|our|is|are)[.,]?)\Z",
    re.IGNORECASE,
)
_STUMBLE = re.compile(r"\b(?:u[mh]+|(\w+)(?: \w+)?,? \1)\b|--|\\\[", re.IGNORECASE)
_YOU = re.compile(r"\byour?\b(?! know)", re.IGNORECASE)


class Highlight(NamedTuple):
    """A statement, with what it is worth whatever else is carried."""

    worth: float
    ref: Ref
    sentence: Sentence


def highlights_of(log: Log, entry: int) -> list[Highlight]:
    """Worthiest first."""
    memo = log.memo["highlights"]
    if entry not in memo:
        found = [] if entry in log.calls else _weigh(log, entry)
        found.sort(key=lambda one: (-one.worth, one.ref))
        memo[entry] = found[: _MOST_HIGHLIGHTS + len(found) // 4]
    return memo[entry]  # type: ignore[no-any-return]


def _weigh(log: Log, entry: int) -> list[Highlight]:
    said = log.entries[entry]
    statements = [(ref, log.sentence(ref)) for ref in statements_in(log, entry)]
    statements = [(ref, sentence) for ref, sentence in statements if not sentence.literal]
    question = question_of(log, entry)
    asked = frozenset[str]().union(*(log.sentence(ref).terms for ref in question))
    echoes = Counter(term for _, sentence in statements for term in sentence.terms & asked) if asked else {}
    telling = {term for term, times in echoes.items() if times <= 2}
    # A brief first sentence is the answer itself, and the next one explains it.
    first = statements[0][1] if statements and _has_substance(asked) else None
    brief = first and len(first.text) <= _FRAGMENT and (not first.is_courtesy or cues.is_polar(first.text))
    found = []
    for ref, sentence in statements:
        direct = bool(first and brief and ref.sentence <= (len(first.text) <= _FRAGMENT // 2))
        if not _HEADING.match(sentence.text) and (said.structured or _stands_alone(sentence, direct)):
            worth = (
                0.3 + sentence.weight + _ANSWER_WEIGHT * (direct or not telling.isdisjoint(sentence.terms))
            )
            if "first person" in sentence.kinds:
                worth *= _ABOUT_ONESELF
            elif not said.structured and len(said.block_of(ref.sentence)) > 1:
                worth *= _LISTED
            if _YOU.search(sentence.text):
                worth *= _ABOUT_THE_OTHER
            found.append(Highlight(worth / (1 + len(_STUMBLE.findall(sentence.text)) / 4), ref, sentence))
    return found


def _stands_alone(sentence: Sentence, answers: bool) -> bool:
    """Whether it is a finished statement about something other than the conversation itself."""
    text = sentence.text
    if _UNFINISHED.search(text[-12:]):
        return False
    if answers and (cues.is_polar(text) or sentence.kinds & cues.CONCRETE):
        return True
    whole = answers or not text.isascii() or text.count(" ") + 1 >= _FEWEST_WORDS
    return whole and _has_substance(sentence.terms)


def _has_substance(terms: frozenset[str]) -> bool:
    rest = terms - terms_of("courtesies") - terms_of("arrangements") - terms_of("date", "marks")
    return not all(map(cues.is_figure, rest))
