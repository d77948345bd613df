"""What kind of thing a sentence says. Cues only rank and pair sentences; they never change their words."""

import re
from collections.abc import Set

from ..verify.sentences import is_question
from .terms import (
    AMENDS,
    CHANGE,
    CONDITION,
    DATE,
    FIGURE,
    FOREIGN_AMENDS,
    MONEY,
    NUMBER_WORDS,
    REASON,
    SELF,
    STANCE,
    YEAR,
    content_terms,
    terms_and_marks,
    word_set,
    words,
)


def _phrases(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


# How much a sentence of each kind is worth keeping.
WEIGHTS = {
    "money": 3.5,
    "figure": 2.0,
    "headcount": 1.5,
    "date": 2.0,
    "name": 1.2,
    "decision": 1.5,
    "stance": 2.2,
    "reason": 1.0,
    "instruction": 2.2,
    "self": 1.5,
    "denial": 1.5,
    "condition": 1.8,
    "correction": 1.5,
    "change": 1.0,
    "first person": 0.6,
}
CONCRETE = frozenset({"money", "figure", "date"})

_BACKCHANNEL = word_set("""ok okay right sure yeah yes yep mm mhm hmm hm uh huh um oh ah wow i see got it
    gotcha go on ahead cool nice great interesting thanks thank you alright all so and well please continue
    take
    your time that s good makes sense really exactly true""")
_POLAR = word_set("""yes no yeah yep yup nope nah never absolutely definitely correct exactly sure not maybe
    probably sometimes always rarely ja nein oui non si sí да нет はい いい""")

_CAPITALISED = re.compile(r"\b[A-ZÀ-ÞА-Я]\w+")
_NAME = re.compile(r"(?<=[\w,;] )(?!I\b)[A-ZÀ-ÞА-Я][\w&-]*")
_DECIDING = (
    "decide|decided|decision|chose|picked|agreed|adopted|switched|moved|migrated|signed|founded|hired|bought|"
    "cancelled|canceled"
)
_PERSONAL = frozenset({SELF})
# A kind, the terms or marks of which a sentence of that kind holds at least one, and its pattern.
_PATTERNS = (
    ("decision", frozenset(content_terms(_DECIDING)), _phrases(_DECIDING)),
    (
        "decision",
        _PERSONAL,
        _phrases("settled on|went with|(?:we|i)(?:'ll| will| would only| plan| use| pay| started)"),
    ),
    (
        "stance",
        _PERSONAL,
        _phrases(
            r"(?:i|we)(?:(?:'d|'m|'re|'ve)?(?: [\w']+){0,2}? (?:prefer|love|hate|dislike|distrust|"
            r"trust|believe|"
            r"refuse|rather|can't stand|enjoy|oppose|convinced|worry|worried|against|a fan|avoid|regret)|"
            r" (?:really |don't |do not )?like| find)|(?:my|our) (?:favou?rite|view|opinion|preference)"
        ),
    ),
    (
        "self",
        _PERSONAL,
        _phrases(
            r"my name|(?:i|we)(?:'m|'re| am| are)? (?:allergic|based|live|living|located|work|from)|"
            r"(?:my|our) (?:office|team|company|wife|husband|partner|son|daughter|headquarters)"
        ),
    ),
    (
        "denial",
        _PERSONAL,
        _phrases(
            r"(?:never|won't) \w+ (?:me|us)|(?:i|we)(?:'ve|'ll|'d| have| do| did| will|"
            r" would)? (?:never|not|no longer|won't|don't(?! know| think| mean))"
        ),
    ),
    (
        "instruction",
        frozenset({"rememb", "call", CHANGE}),
        _phrases(r"remember that|remember(?=[,:])|call me|from now on"),
    ),
)
_INSTRUCTION = re.compile(r"(?:please )?(?:always|never|do not)\b")
_PEOPLE = _phrases(
    "people|persons?|employees|staff|engineers|developers|headcount|of us|team|colleagues|full-time"
)
_REQUEST = re.compile(
    r"(?:(?:so|and|now|okay|please),? )*"
    r"(?:tell|describe|explain|walk (?:me|us)|talk (?:me|us|to|about|a)|list|name|share|show|write|"
    r"summari[sz]e|"
    r"give (?:me|us) (?:an?|the|some|your|more|one|two|three|\d+)|let's talk)\b(?! is\b|:)"
)
_STALL = _phrases("let me (?:think|check|see|look)|one (?:moment|second|sec)|hold on|hang on|good question")
_AMENDS = _phrases(
    "correction|misspoke|misremembered|my mistake|mistaken|i was wrong|got (?:that|it|"
    "the \\w+) wrong|i meant|"
    r"scratch that|(?:i|we) (?:said|told you|mentioned|gave)\b.{0,80}\b(?:earlier|before|but|wrong|ago)|"
    "trompée?|meinte|geirrt|korrektur|equivoqué|corrección|sbagliato|enganei|ошиб\\w+|"
    "(?:true|right|correct|real) (?:figure|number|amount|price|date|year|name)|"
    r"earlier,? (?:when )?i|no longer|anymore|(?:to|should|must|me) correct|(?:was|is|'s) (?:wrong|"
    r"not correct)"
)
_CHANGES = _phrases(
    "sorry|actually|(?:is|was|'s) really|in fact|now|nowadays|these days|changed|switched|raised|"
    "dropped|updated?|instead|rose|"
    "(?:in|de)creased|grown|grew|shrunk|(?:went|gone) (?:up|down)|moved|turns out|cancell?ed|stopped|"
    "replaced|lowered|reduced|bumped|postponed|rescheduled|migrated|relocated|doubled|halved"
)
_REASON = re.compile(r"\b(?:because|reason|that's why|that is why)\b|, (?:as|since) (?:it|they|i|we)\b")
_CONDITION = re.compile(r"\b(?:unless|only if|provid(?:ed|ing) that)\b|(?:\A|, )(?:provided|assuming)\b")
_POINTER = re.compile(
    r"\b(?:it|its|they|them|their|he|she|his|her)\b|\A(?:that|this|those|these)\b", re.IGNORECASE
)
_LIST_NUMBER = re.compile(r"\d{1,2}[.)] ")
_NUMBER_TERMS = frozenset(content_terms(" ".join(NUMBER_WORDS)))
_CONCRETE_MARKS = frozenset({FIGURE, YEAR, DATE})
_AMENDING_TERMS = frozenset(
    content_terms(
        "correction misspoke misremembered mistake mistaken wrong earlier meant longer anymore scratch "
        + FOREIGN_AMENDS
    )
)
_MOVING_TERMS = frozenset(content_terms("changed switched moved replaced migrated relocated instead dropped"))


def plain(sentence: str) -> str:
    return sentence.lower().replace("’", "'")


def kinds_of(sentence: str, said: Set[str]) -> frozenset[str]:
    """`said` is the sentence's terms and marks, which spare most sentences most of the patterns."""
    if FIGURE in said and (number := _LIST_NUMBER.match(sentence)):
        said = terms_and_marks(sentence[number.end() :])
    lower, personal = plain(sentence), SELF in said
    kinds = {
        kind for kind, needs, pattern in _PATTERNS if not needs.isdisjoint(said) and pattern.search(lower)
    }
    if _INSTRUCTION.match(lower):
        kinds.add("instruction")
    if MONEY in said and (FIGURE in said or YEAR in said):
        kinds.add("money")
    elif FIGURE in said:
        kinds.update(("figure", "headcount") if _PEOPLE.search(lower) else ("figure",))
    if YEAR in said or DATE in said:
        kinds.add("date")
    if _NAME.search(sentence):
        kinds.add("name")
    if AMENDS in said and _AMENDS.search(lower):
        kinds.add("correction")
    elif CHANGE in said and not kinds.isdisjoint(CONCRETE | {"name"}) and _CHANGES.search(lower):
        kinds.add("change")
    if (REASON in said or ", as " in lower) and (personal or "decision" in kinds) and _REASON.search(lower):
        kinds.add("reason")
    if personal:
        kinds.add("first person")
    if CONDITION in said and ("decision" in kinds or _CONDITION.search(lower)):
        kinds.add("condition")
    return frozenset(kinds)


def promise_of(said: Set[str], length: int) -> float:
    """A quick guess at a whole message's worth, to pick those to read closely in a very long history."""
    facts = 1.5 * (FIGURE in said) + 2.5 * (MONEY in said) + 1.5 * (YEAR in said or DATE in said)
    stance = STANCE in said and SELF in said
    return facts + stance * (1 + (REASON in said)) + 40 / (40 + length)


def may_correct(said: Set[str]) -> bool:
    """A quick test of a whole message, which most fail."""
    if AMENDS in said and (not _AMENDING_TERMS.isdisjoint(said) or FIGURE in said or "correct" in said):
        return True
    return CHANGE in said and not (_CONCRETE_MARKS.isdisjoint(said) and _MOVING_TERMS.isdisjoint(said))


def is_figure(term: str) -> bool:
    return term[0].isdigit() or term in _NUMBER_TERMS


def figures_in(text: str) -> set[str]:
    return set(filter(is_figure, content_terms(text)))


def facts_in(text: str) -> set[str]:
    """Figures and names, in lower case."""
    figures = {word for word in words(text) if word[0].isdigit() or word in NUMBER_WORDS}
    return figures | {word for name in _NAME.findall(text) for word in words(name)}


def capitalised(text: str) -> set[str]:
    return set(content_terms(" ".join(_CAPITALISED.findall(text))))


def names_in(text: str) -> set[str]:
    """The terms of the words that are capitalised inside a sentence."""
    return set(content_terms(" ".join(_NAME.findall(text))))


def asks(sentence: str) -> bool:
    return is_question(sentence) or bool(_REQUEST.match(plain(sentence[:60])))


def is_polar(sentence: str) -> bool:
    """Whether the sentence opens with a yes, a no or the like, which mean nothing without a question."""
    opening = [word for word in words(sentence[:30]) if word not in ("oh", "well", "um", "uh", "hmm")]
    return bool(opening) and opening[0] in _POLAR


def is_backchannel(text: str) -> bool:
    return len(text) < 40 and _BACKCHANNEL.issuperset(words(text))


def is_stall(text: str) -> bool:
    """Whether a reply puts off its answer, so that the question still stands."""
    if len(text) > 60 or is_polar(text):
        return False
    return is_backchannel(text) or bool(_STALL.search(plain(text)))


def points_back(sentence: str) -> bool:
    """Whether an early word stands for something that was named before."""
    return bool(_POINTER.search(sentence[:48]))


def is_filler(sentence: str) -> bool:
    """Whether a sentence only marks time, as "Good question." and "Let me see." do."""
    return is_backchannel(sentence) or bool(_STALL.search(plain(sentence)))
