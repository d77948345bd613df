"""What kind of thing a sentence says. Cues only rank and pair sentences; they never change their words."""

import re
from collections.abc import Set

from . import marks
from .marks import word_set
from .sentences import is_question
from .terms import content_terms, terms_and_marks, words


def _phrases(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


def _terms(text: str) -> frozenset[str]:
    return frozenset(content_terms(text))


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
VALUES = CONCRETE | {"name"}

_BACKCHANNEL = word_set("""ok okay right sure yeah yes yep mm mhm hmm hm uh huh um oh ah wow i see got it
    gotcha go on ahead cool nice great interesting thanks thank you alright all so and well please continue
    take your time that s good makes sense really exactly true""")
_POLAR = word_set("""yes no yeah yep yup nope nah never absolutely definitely correct exactly sure not maybe
    probably sometimes always rarely ja nein oui non si sí да нет はい いい""")

_CAPITALISED = re.compile(r"\b[A-ZÀ-ÞА-Я]\w+")
_NAME = re.compile(r"[A-ZÀ-ÞА-Я](?<=[\w,;] .)(?<!I(?!\w))[\w&-]*")
_LIST_NUMBER = re.compile(r"\d{1,2}[.)] ")
_POINTER = re.compile(r"\b(?:it|its|they|them|their|he|she|his|her)\b|\A(?:that|this|those|these)\b", re.I)

_DECIDING = (
    "decide|decided|decision|chose|picked|agreed|adopted|switched|moved|migrated|signed|founded|hired|bought|"
    "cancelled|canceled|settled on|went with"
)
_ABOUT_ONESELF = "office|team|company|wife|husband|partner|son|daughter|headquarters"
# A kind, the terms or marks of which a sentence of that kind holds at least one, and its pattern.
_PATTERNS = (
    ("decision", _terms(_DECIDING), _phrases(_DECIDING)),
    (
        "decision",
        _terms("plan use pay started") | {marks.FUTURE},
        _phrases("(?:we|i)(?:'ll| will| plan| use| pay| started)"),
    ),
    (
        "stance",
        _terms("stand fan find view opinion preference") | {marks.STANCE, marks.LIKING},
        _phrases(
            r"(?:i|we)(?:(?:'d|'m|'re|'ve)?(?: [\w']+){0,2}? (?:prefer|love|hate|dislike|distrust|trust|"
            r"believe|refuse|rather|can't stand|enjoy|oppose|convinced|worry|worried|against|a fan|avoid|"
            r"regret)| (?:really |don't |do not )?like| find)|"
            r"(?:my|our) (?:favou?rite|view|opinion|preference)"
        ),
    ),
    (
        "self",
        _terms(f"name allergic based live located work {_ABOUT_ONESELF}") | {marks.ORIGIN},
        _phrases(
            r"my name|(?:i|we)(?:'m|'re| am| are)? (?:allergic|based|live|living|located|work|from)|"
            rf"(?:my|our) (?:{_ABOUT_ONESELF})"
        ),
    ),
    (
        "denial",
        frozenset({marks.NEGATION}),
        _phrases(
            r"(?:never|won't) \w+ (?:me|us)|(?:i|we)(?:'ve|'ll|'d| have| do| did| will| would)? "
            r"(?:never|not|no longer|won't|don't(?! know| think| mean))"
        ),
    ),
    (
        "instruction",
        _terms("remember call") | {marks.CHANGE},
        _phrases(r"remember that|remember(?=[,:])|call me|from now on"),
    ),
    ("correction", frozenset({marks.AMENDS}), re.compile(marks.UNSPACED_AMENDS)),
    (
        "correction",
        frozenset({marks.AMENDS, marks.SAYING}),
        _phrases(
            r"correction|misspoke|misremembered|my mistake|mistaken|i was wrong|i meant|scratch that|"
            r"got (?:that|it|the(?: \w+){1,3}) wrong|earlier,? (?:when )?i|no longer|anymore|"
            r"(?:to|should|must|me) correct|"
            r"(?:i|we) (?:said|told you|mentioned|gave)\b.{0,80}\b(?:earlier|before|but|wrong|ago)|"
            r"(?:true|right|correct|real) (?:figure|number|amount|price|date|year|name)|\d\w*,? not \W?\d\w*|"
            rf"(?:was|is|'s) (?:wrong|not correct)|{'|'.join(marks.FOREIGN_AMENDS.split())}"
        ),
    ),
)
_INSTRUCTION = re.compile(r"(?:please )?(?:always|never|do not)\b")
_PEOPLE = _phrases(
    "people|persons?|employees|staff|engineers|developers|headcount|payroll|of us|team|colleagues|full-time"
)
_REQUEST = re.compile(
    r"(?:(?:so|and|now|okay|please),? )*(?:tell|describe|explain|list|name|share|show|write|suggest|"
    r"summari[sz]e|"
    r"walk (?:me|us)|talk (?:me|us|to|about|a)|give (?:me|us) (?:an?|the|some|your|more|one|two|three|\d+)|"
    r"let's talk)\b(?! is\b|:)",
    re.IGNORECASE,
)
_INVERTED = re.compile(
    r"(?:(?:so|and|but|also),? )?(?:do|does|did|is|are|was|were|have|has|can|could|will|would) "
    r"(?:you|your|u|we|they|he|she|it|there)\b",
    re.IGNORECASE,
)
_OTHER_FRAME = _phrases(
    r"never|stopped|no longer|used to|previous|former|ideal|fictional|made.up|invent|worst|dislike|avoid|"
    r"would you(?! (?:like|mind|say))|in \w+ years|want to be|competitors?|rivals?|"
    r"your \w+'s|your (?:last|old|first) \w+"
)
_PLEASANTRY = re.compile(
    r"(?i:(?:(?:oh|ah|aw+|wow|woah|whoa|haha|lol|hey|hi|hello|thanks|thank you|"
    r"congrats|congratulations|cool|nice|"
    r"(?:that['’]s |that is |that sounds |sounds )?(?:so |really )?(?:great|awesome|amazing|cool|fun|lovely))"
    r"\b[ ,!.]*)+)(?:(?<=[ ])[A-Z][a-z]+[!.]*)?"
)
_STALL = _phrases(
    "let me (?:think|check|see|look)|one (?:moment|second|sec)|hold on|hang on|"
    "(?:good|great) question|thanks for asking"
)
_CHANGES = _phrases(
    r"sorry|actually|really(?= \W?\d)|in fact|now|nowadays|these days|raised|dropped|updated?|rose|"
    r"(?:in|de)creased|grown|grew|shrunk|(?:went|gone) (?:up|down)|turns out|"
    r"lowered|reduced|bumped|doubled|halved"
)
_REASON = re.compile(r"\b(?:because|reason|that's why|that is why)\b|, (?:as|since) (?:it|they|i|we)\b")
_CONDITION = re.compile(r"\b(?:unless|only if|provid(?:ed|ing) that)\b|(?:\A|, )(?:provided|assuming)\b")
_NUMBER_TERMS = _terms(" ".join(marks.NUMBER_WORDS))
_CHANGING = frozenset({marks.CHANGE, marks.SAYING})
_LONGEST_STALL = 60  # characters
_LONGEST_NAME_CHANGE = 100  # characters; in a longer sentence a "now" and a name meet by chance


def plain(sentence: str) -> str:
    return sentence.lower().replace("’", "'")


def kinds_of(sentence: str, said: Set[str]) -> frozenset[str]:
    """`said` is the sentence's terms and marks, which spare most sentences most of the patterns."""
    if marks.FIGURE in said and (number := _LIST_NUMBER.match(sentence)):
        said = terms_and_marks(sentence[number.end() :])
    lower, personal = plain(sentence), marks.SELF in said
    kinds = {kind for kind, needs, found in _PATTERNS if not needs.isdisjoint(said) and found.search(lower)}
    if personal:
        kinds.add("first person")
    if _INSTRUCTION.match(lower):
        kinds.add("instruction")
    if marks.MONEY in said and (marks.FIGURE in said or marks.YEAR in said):
        kinds.add("money")
    elif marks.FIGURE in said:
        kinds.update(("figure", "headcount") if _PEOPLE.search(lower) else ("figure",))
    if marks.YEAR in said or marks.DATE in said:
        kinds.add("date")
    if _NAME.search(sentence):
        kinds.add("name")
    if not kinds.isdisjoint(VALUES) and "correction" not in kinds:
        plausible = len(sentence) <= _LONGEST_NAME_CHANGE or not kinds.isdisjoint(CONCRETE)
        if marks.REPLACES in said or (
            plausible and not _CHANGING.isdisjoint(said) and _CHANGES.search(lower)
        ):
            kinds.add("change")
    explains = (marks.REASON in said or ", as " in lower) and (personal or "decision" in kinds)
    if explains and _REASON.search(lower):
        kinds.add("reason")
    if marks.CONDITION in said and ("decision" in kinds or _CONDITION.search(lower)):
        kinds.add("condition")
    return frozenset(kinds)


def promise_of(said: Set[str], length: int) -> float:
    """A quick guess at a whole message's worth, to pick those to read closely in a very long history."""
    facts = 1.5 * (marks.FIGURE in said) + 2.5 * (marks.MONEY in said)
    facts += 1.5 * (marks.YEAR in said or marks.DATE in said)
    stance = marks.STANCE in said and marks.SELF in said
    return facts + stance * (1 + (marks.REASON in said)) + 160 / (80 + length)


def may_correct(said: Set[str], named: bool) -> bool:
    """A quick test of a sentence's marks, which most fail."""
    if marks.AMENDS in said:
        return True
    if marks.VALUES.isdisjoint(said):
        return named and (marks.REPLACES in said or (marks.CHANGE in said and len(said) < 16))
    return marks.SAYING in said or not marks.CHANGES.isdisjoint(said)


def is_figure(term: str) -> bool:
    return term[0].isdigit() or term in _NUMBER_TERMS


def facts_in(text: str) -> set[str]:
    """Figures and names, in lower case."""
    figures = {word for word in words(text) if word[0].isdigit() or word in marks.NUMBER_WORDS}
    return figures | {word for name in _NAME.findall(text) for word in words(name)}


def capitalised(text: str) -> set[str]:
    return set(content_terms(" ".join(_CAPITALISED.findall(text))))


def names_in(text: str) -> set[str]:
    """The terms of the words that are capitalised inside a sentence."""
    return set(content_terms(" ".join(_NAME.findall(text))))


def asks(sentence: str) -> bool:
    unmarked = sentence[-1:].isalnum() and _INVERTED.match(sentence)  # as people type in a chat
    return is_question(sentence) or bool(unmarked or _REQUEST.match(sentence))


def is_yes_or_no_question(sentence: str) -> bool:
    return bool(_INVERTED.match(sentence))


def shifts_frame(question: str) -> bool:
    """Whether the answer will not be about the speaker here and now, though it may sound so."""
    return bool(_OTHER_FRAME.search(plain(question)))


def is_polar(sentence: str) -> bool:
    """Whether the sentence opens with a yes, a no or the like, which mean nothing without a question."""
    opening = [word for word in words(sentence[:30]) if word not in ("oh", "well", "um", "uh", "hmm")]
    return bool(opening) and opening[0] in _POLAR


def is_backchannel(text: str) -> bool:
    return len(text) < 40 and _BACKCHANNEL.issuperset(words(text))


def is_pleasantry(sentence: str) -> bool:
    return len(sentence) < 48 and bool(_PLEASANTRY.fullmatch(sentence))


def is_filler(sentence: str) -> bool:
    """Whether a sentence only marks time, as "Good question." and "Let me see." do."""
    if len(sentence) > _LONGEST_STALL:
        return False
    return is_backchannel(sentence) or is_pleasantry(sentence) or bool(_STALL.search(plain(sentence)))


def is_stall(text: str) -> bool:
    """Whether a reply puts off its answer, so that the question still stands."""
    return len(text) <= _LONGEST_STALL and not is_polar(text) and all(map(is_filler, text.split(". ")))


def points_back(sentence: str) -> bool:
    """Whether an early word stands for something that was named before."""
    return bool(_POINTER.search(sentence, 0, 48))
