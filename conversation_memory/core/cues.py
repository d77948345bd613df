"""What kind of thing a sentence says. Cues only rank and pair sentences; they never change their words."""

import re
from collections.abc import Iterable

from ..verify.sentences import is_question
from .terms import words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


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
    "condition": 1.2,
    "correction": 1.5,
    "first person": 0.6,
}

_NUMBER_WORDS = _set("""two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred
    thousand million billion dozen twice""")
_DATE_WORDS = _set("""january february april june july august september october november december monday
    tuesday wednesday thursday friday saturday sunday""")
_MONEY_WORDS = _set("dollar dollars euro euros pounds bucks cents usd eur gbp yen rupees francs quid")
_FIRST_PERSON = _set("i we my our me us")
_REASONS = _set("because since reason why")
_CONDITIONS = _set("if unless provided")
_BACKCHANNEL = _set("""ok okay right sure yeah yes yep mm mhm hmm hm uh huh um oh ah wow i see got it gotcha
    go on ahead cool nice great interesting thanks thank you alright all so and well please continue take
    your time that s good makes sense really exactly true""")
_POLAR = _set("""yes no yeah yep yup nope nah never absolutely definitely correct exactly sure not maybe
    probably sometimes always rarely ja nein oui non si sí да нет はい いい""")
_CHANGE_WORDS = _set("""sorry correction correct misspoke mistake mistaken wrong earlier meant actually now
    nowadays longer anymore changed switched raised dropped update updated instead rose went gone scratch
    kidding moved increased grown turns wait rather cancelled canceled stopped""")

_CURRENCY = re.compile(r"[$€£¥₹₽₩]\s?\d|\d\s?[$€£¥₹₽₩円元]")
_TIMESTAMP = re.compile(r"\[[\d:\\]{3,12}\]|\A\d{1,2}[.)] ")
_YEAR = re.compile(r"(?:19|20)\d\d\Z")
_NAME = re.compile(r"(?<=[\w,;] )(?!I\b)[A-ZÀ-ÞА-Я][\w&-]*")
_PATTERNS = {
    "decision": _phrases(
        "decided?|decision|chose|picked|agreed|adopted|switched|moved|migrated|signed|settled on|"
        "went with|founded|hired|bought|cancell?ed|(?:we|i)(?:'ll| will| plan| use| pay| started)"
    ),
    "stance": _phrases(
        r"(?:i|we)(?:'d|'m|'re|'ve)?(?: \w+'?t?){0,2}? (?:prefer|love|hate|dislike|distrust|trust|believe|"
        r"refuse|rather|can't stand|enjoy|oppose|convinced|worry|worried|against|a fan|avoid|regret)|"
        r"(?:i|we) (?:really |don't |do not )?like|(?:my|our) (?:favou?rite|view|opinion)|i find"
    ),
    "instruction": _phrases(
        r"remember(?: that|,|:)|call me|from now on|\A(?:please )?(?:always|never|do not)"
    ),
    "self": _phrases(
        r"my name|(?:i|we)(?:'m|'re| am| are)? (?:allergic|based|live|living|located|work|from)|"
        r"(?:my|our) (?:office|team|company|wife|husband|partner|son|daughter|headquarters)"
    ),
    "denial": _phrases(r"(?:i|we)(?:'ve| have| do| did)? (?:never|not|no longer|don't(?! know| think))"),
}
_PEOPLE = _phrases(
    "people|persons?|employees|staff|engineers|developers|headcount|of us|team|colleagues|full-time"
)
_REQUEST = re.compile(
    r"(?:(?:so|and|now|okay|please),? )*"
    r"(?:tell|describe|explain|walk|talk|give|list|name|share|show|write|summari[sz]e|let's talk)\b"
)
_STALL = _phrases("let me (?:think|check|see|look)|one (?:moment|second|sec)|hold on|hang on|good question")
_RETRACTS = re.compile(
    r"(?:(?:oh|oops|ah|um|uh|hmm|well|no)\W+)*(?:sorry|wait|actually|correction|scratch that|make that|"
    r"just kidding|i meant?|or rather|my mistake|that's (?:wrong|not right)|no\W+(?:it's |it was )?\W?\d)"
)
_CORRECTS = _phrases(
    "correction|misspoke|my mistake|mistaken|i was wrong|got (?:that|it) wrong|i meant|scratch that|"
    r"(?:i|we) (?:said|told you|mentioned|gave)\b.{0,80}\b(?:earlier|before|but)|earlier,? i|no longer|"
    "anymore|(?:to|should|must|me) correct"
)
_CHANGES = _phrases(
    "sorry|actually|now|nowadays|changed|switched|raised|dropped|updated?|instead|rose|increased|grown|"
    "(?:went|gone) (?:up|down)|moved|turns out|cancell?ed|stopped"
)


def _plain(sentence: str) -> str:
    return sentence.lower().replace("’", "'")


def kinds_of(sentence: str) -> frozenset[str]:
    sentence = _TIMESTAMP.sub("", sentence)
    plain, said = _plain(sentence), set(words(sentence))
    figures = {word for word in said if word[0].isdigit()} | (said & _NUMBER_WORDS)
    years = {figure for figure in figures if _YEAR.match(figure)}
    personal = not said.isdisjoint(_FIRST_PERSON)
    kinds = {kind for kind, pattern in _PATTERNS.items() if pattern.search(plain)}
    if figures and (_CURRENCY.search(sentence) or said & _MONEY_WORDS):
        kinds.add("money")
    elif figures - years:
        kinds.update(("figure", "headcount") if _PEOPLE.search(plain) else ("figure",))
    found = {
        "date": years or said & _DATE_WORDS,
        "name": _NAME.search(sentence),
        "first person": personal,
        "reason": kinds & {"stance", "decision", "denial"} and said & _REASONS,
        "condition": personal and "decision" in kinds and said & _CONDITIONS,
    }
    kinds.update(kind for kind, evidence in found.items() if evidence)
    concrete = kinds & {"money", "figure", "date", "name"}
    if may_correct(said) and (_CORRECTS.search(plain) or (concrete and _CHANGES.search(plain))):
        kinds.add("correction")
    return frozenset(kinds)


def promise_of(said: set[str], length: int) -> float:
    """A quick guess at a whole message's worth, to pick those to read closely in a very long history."""
    figures = sum(word[0].isdigit() for word in said) + len(said & _NUMBER_WORDS)
    return (min(figures, 3) + 2 * bool(said & _MONEY_WORDS) + bool(said & _DATE_WORDS)) + 40 / (40 + length)


def may_correct(said: Iterable[str]) -> bool:
    return not _CHANGE_WORDS.isdisjoint(said)


def facts_in(text: str) -> set[str]:
    """Figures and names, in lower case."""
    figures = {word for word in words(text) if word[0].isdigit() or word in _NUMBER_WORDS}
    return figures | {word for name in _NAME.findall(text) for word in words(name)}


def asks(sentence: str) -> bool:
    return is_question(sentence) or bool(_REQUEST.match(_plain(sentence[:60])))


def retracts(sentence: str) -> bool:
    """Whether the sentence opens by taking back what was just said."""
    return bool(_RETRACTS.match(_plain(sentence[:80])))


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
    return is_backchannel(text) or bool(_STALL.search(_plain(text)))
