"""The statements of an entry that are worth keeping. Notes and record both choose among these."""

import math
import re
from collections import Counter
from typing import NamedTuple

from ..text import cues
from ..text.terms import terms_of
from .analysis import Ref, Sentence
from .exchanges import question_of, questions_in, statements_in
from .log import Log

_MOST_HIGHLIGHTS = 12
_ANSWER_WEIGHT = 1.5
_FRAGMENT = 60  # characters
_OPENING = 36  # characters; a later pronoun mostly points to something in its own sentence
_FEWEST_WORDS, _FEWEST_TERMS = 3, 2
_PLAIN, _SPECIFIC, _DIRECT = 0.3, 1.55, 2.8
_FACTORS = {
    "about oneself": 1.6,  # later answers must agree with it
    "about the other": 0.35,
    "listed": 0.35,  # in a model's reply, an item of a list is advice or an example
    "announces": 0.15,  # what the speaker is about to say
    "beside a question": 0.6,
    "points elsewhere": 0.55,
    "runs on": 0.6,  # from the sentence before, and has no figure or date of its own
    "quotes": 0.3,  # someone else's words
    "hedged": 0.5,
    "vague": 0.4,
    "figure of speech": 0.7,  # "a dozen", "one or two"
    "cut off": 0.3,
}

_HEADING = re.compile(r"#|(?:[-*+•] |\d+[.)] )?\*\*[^*]+\*\*:?\Z")
_UNFINISHED = re.compile(
    r"(?:[,:：–—-]\**|\.\.\.|…|\b(?:and|but|or|so|the|an?|of|because|if|um|uh|like|we|i|my|our|is|are|just|"
    r"very)[.,]?)\Z",
    re.IGNORECASE,
)
# These read a sentence in lower case, after a space.
_STUMBLE = re.compile(r" (?:u[mh]+|(\w++)(?: \w++)?,? \1)\b| (?:like|you know),| --| \\?\[")
_ANNOUNCES = re.compile(
    r" (?:(?:i|we)(?:'ll| will|(?:'m| am|'re| are) (?:gonna|going to)| want to)|let's|"
    r"let me)(?: \w+)? (?:ask|"
    r"move on|continue|discuss|talk|explain|show|walk|break|go (?:over|through)|look|make sure|"
    r"start (?:by|with)|say|mention|give you|help)\b"
)
_POINTS = re.compile(r" (?:it|this|they|them|he|she|these|those|that(?=['.,]| is| was))\b")
_RUNS_ON = re.compile(r"(?: u[mh],)? (?:and|but|so|or|like|well|now|i mean|cause)\b")
_QUOTES = re.compile(r"\A\W*[\"“]|(?:like|said|says|:),? [\"“]")
_HEDGED = re.compile(r" (?:maybe|might|if|probably|sometimes|wasn't sure|don't know|for example)\b")
_YOU = re.compile(r" your?\b(?! know)")


class Highlight(NamedTuple):
    """A statement, with what it is worth whatever else is carried."""

    worth: float
    ref: Ref
    sentence: Sentence
    direct: bool  # whether it is a brief answer in itself
    specific: bool  # whether it is that, or has a value or a stance


def highlights_of(log: Log, entry: int) -> list[Highlight]:
    """Worthiest first."""
    memo = log.memo["highlights"]
    if entry not in memo:
        found = [] if entry in log.calls or log.entries[entry].pasted else _weigh(log, entry)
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
        worth = _PLAIN + sentence.weight + _ANSWER_WEIGHT * (direct or not telling.isdisjoint(sentence.terms))
        worth = max(worth, _DIRECT * direct)
        if said.structured or _stands_alone(sentence, direct):
            worth *= _clarity(log, ref, direct) if worth >= 1 else 1
            found.append(Highlight(worth, ref, sentence, direct, direct or sentence.weight >= _SPECIFIC))
    return found


def _clarity(log: Log, ref: Ref, answers: bool) -> float:
    """The factor for whose fact a sentence is, and for how well it reads away from its place."""
    said, sentence = log.entries[ref.entry], log.sentence(ref)
    text, concrete = f" {cues.plain(sentence.text)}", not sentence.kinds.isdisjoint(cues.CONCRETE)
    if said.structured:
        return 1
    signs = {
        "about oneself": "first person" in sentence.kinds,
        "about the other": _YOU.search(text),
        "listed": len(said.block_of(ref.sentence)) > 1 and log.message_of(ref.entry).side == "assistant",
        "announces": _ANNOUNCES.search(text),
        "beside a question": not concrete and not answers and questions_in(log, ref.entry),
        "points elsewhere": not answers
        and (_POINTS.search(text, 0, _OPENING) or text.startswith((" which", " like", " because"))),
        "runs on": not concrete and not answers and _RUNS_ON.match(text),
        "quotes": ('"' in text or "“" in text) and _QUOTES.search(text),
        "hedged": _HEDGED.search(text),
        "vague": len(sentence.terms - terms_of("vague")) < _FEWEST_TERMS + (not sentence.kinds & cues.VALUES)
        and not answers,
        "figure of speech": "figure" in sentence.kinds and not answers and not any(map(str.isdigit, text)),
        "cut off": "unintelligible" in text
        or (sentence.text[0].islower() and any(other.text[0].isupper() for other in said.sentences[:3])),
    }
    factor = math.prod(_FACTORS[name] for name, sign in signs.items() if sign)
    return factor / (1 + len(_STUMBLE.findall(text)) / 5)


def _stands_alone(sentence: Sentence, answers: bool) -> bool:
    """Whether it is a finished statement about something other than the conversation itself."""
    text = sentence.text
    if _HEADING.match(text) or _UNFINISHED.search(text[-12:]):
        return False
    if answers and (cues.is_polar(text) or sentence.kinds & cues.CONCRETE):
        return True
    whole = answers or not text.isascii() or text.count(" ") + 1 >= _FEWEST_WORDS
    return whole and _has_substance(sentence.terms)


def _has_substance(terms: frozenset[str]) -> bool:
    rest = terms - terms_of("courtesies") - terms_of("arrangements") - terms_of("date", "marks")
    return not all(map(cues.is_figure, rest))
