"""What kind of thing a sentence says. Cues only rank and pair sentences; they never change their words."""

import re
from collections.abc import Set

from . import marks
from .lexicon import EN, english_words, table, union
from .retractions import corrects
from .sentences import is_question
from .terms import content_terms, terms_and_marks, terms_of, words
from .tokens import Tokens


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
CHANGING = frozenset({"correction", "change"})

_BACKCHANNEL = union("acknowledgements hesitations") | {
    "mhm",
    "huh",
    "i",
    "got",
    "it",
    "gotcha",
    "go",
    "on",
    "s",
}
_POLAR = EN.polar | {"yup", "correct", "exactly", "always", "rarely", "ja", "nein", "oui", "non", "si", "sí"}
_POLAR |= {"да", "нет", "はい", "いい"}

ORDERS = (
    EN.verbs - table("directives")["statives"] | table("directives")["orders"]
)  # the verbs that may open an imperative

_NAME = re.compile(r"[A-ZÀ-ÞА-Я](?<=[\w,;] .)(?<!I(?!\w))[\w&-]*")
_LIST_NUMBER = re.compile(r"\d{1,2}[.)] ")
_POINTER = re.compile(r"\b(?:it|its|they|them|their|he|she|his|her)\b|\A(?:that|this|those|these)\b", re.I)
_ADDRESSEE = re.compile(r"(?:,|\b(?:Hi|Hey|Hello|Thanks|Bye|Wow|you)) [A-Z]\w+(?=[.,!?]|\Z)")

_DECIDING = (
    "decide|decided|decision|chose|picked|agreed|adopted|switched|moved|migrated|signed|founded|hired|bought|"
    "cancelled|canceled|settled on|went with"
)
_ABOUT_ONESELF = "office|team|company|wife|husband|partner|son|daughter|headquarters"
_CORRECTING = _terms("said told gave mentioned figure number amount price date year name wrong")
_CHANGE_SIGNS = _CORRECTING | marks.CHANGES | _terms("went fact days")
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
        _terms("remember call always") | {marks.CHANGE, marks.NEGATION},
        re.compile(r"\A(?:please )?(?:always|never|do not)\b|remember(?: that|[,:])|call me\b|from now on"),
    ),
    # Corrections that show in a sentence's shape. Those that show in a phrase are in the word lists.
    (
        "correction",
        _CORRECTING | {marks.NEGATION},
        _phrases(
            r"got the(?: \w+){1,3} wrong|(?:i|we) (?:said|told you|mentioned|gave)\b.{0,80}\b(?:earlier|"
            r"before|"
            r"but|wrong|ago)|(?:true|right|correct|real) (?:figure|number|amount|price|date|year|name)|"
            r"\d\w*,? not \W?\d\w*"
        ),
    ),
)
_PEOPLE = _phrases(
    "people|persons?|employees|staff|engineers|developers|headcount|payroll|of us|team|colleagues|full-time"
)
_REQUEST = re.compile(
    r"(?:(?:so|and|now|okay|please),? )*(?:tell|describe|explain|list|name|share|show|write|suggest|"
    r"summari[sz]e|remind (?:me|us)|repeat|"
    r"walk (?:me|us)|talk (?:me|us|to|about|a)|give (?:me|us) (?:an?|the|some|your|more|one|two|three|\d+)|"
    r"let's talk)\b(?! is\b|:)",
    re.IGNORECASE,
)
_INVERTED = re.compile(
    r"(?:(?:so|and|but|also),? )?(?:(?:wh(?:at|en|ere|ich|o|y)|how)(?: \w+)? (?:do|does|did|is|are|was|"
    r"were)\b|"
    r"(?:do|does|did|is|are|was|were|have|has|can|could|will|would) "
    r"(?:you|your|u|we|they|he|she|it|there)\b)",
    re.IGNORECASE,
)
_PROPOSAL = _phrases(
    r"(?:i|we)(?:'d| would)?(?: \w+ly)? (?:recommend|suggest|propose|advise)|(?:you|we) "
    r"(?:should|could|might)|"
    r"let's|how about|my (?:recommendation|suggestion|advice|proposal)|please|(?:want|need|like) you to"
)
_OTHER_FRAME = _phrases(
    r"never|stopped|no longer|used to|previous|former|ideal|fictional|made.up|invent|worst|dislike|avoid|"
    r"would you(?! (?:like|mind|say))|in \w+ years|want to be|competitors?|rivals?|"
    r"your \w+'s|your (?:last|old|first) \w+"
)
_STALL = _phrases(
    "let me (?:think|check|see|look)|one (?:moment|second|sec)|hold on|hang on|"
    "(?:good|great) question|thanks for asking"
)
_PRAISE = re.compile(
    r"(?:(?:wow|oh|aw+),? )?(?:(?:that|it|this)(?:'s| is| sounds| looks)(?: like)?(?: an?| so| really|"
    r" such an?)* "
    r"(?:great|good|wonderful|awesome|amazing|fantastic|lovely|cool|nice|fun|exciting)|i appreciate|i'm glad|"
    r"feel free to)"
    r"(?: (?!but\b|not\b)[a-z']+){0,6}(?:, \w+)?[.!]*\Z"
)
_REASON = re.compile(r"\b(?:because|reason|that's why|that is why)\b|, (?:as|since) (?:it|they|i|we)\b")
_CONDITION = re.compile(r"\b(?:unless|only if|provid(?:ed|ing) that)\b|(?:\A|, )(?:provided|assuming)\b")
_MOVED = _phrases("(?:went|gone) (?:up|down)|in fact|these days")
_LONGEST_COURTESY = 80  # characters
_LONGEST_NAME_CHANGE = 100  # characters; in a longer sentence a "now" and a name meet by chance


def plain(sentence: str) -> str:
    return sentence.lower().replace("’", "'")


def kinds_of(sentence: str, said: Set[str]) -> frozenset[str]:
    """`said` is the sentence's terms and marks, which spare most sentences most of the patterns."""
    if marks.FIGURE in said and (number := _LIST_NUMBER.match(sentence)):
        said = terms_and_marks(sentence[number.end() :])
    lower, personal = plain(sentence), marks.SELF in said
    kinds = {kind for kind, needs, found in _PATTERNS if not needs.isdisjoint(said) and found.search(lower)}
    if marks.AMENDS in said and corrects(Tokens(sentence)):
        kinds.add("correction")
    if personal:
        kinds.add("first person")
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
        if marks.REPLACES in said or (plausible and (marks.CHANGE in said or _MOVED.search(lower))):
            kinds.add("change")
    explains = (marks.REASON in said or ", as " in lower) and (personal or "decision" in kinds)
    if explains and _REASON.search(lower):
        kinds.add("reason")
    if marks.CONDITION in said and ("decision" in kinds or _CONDITION.search(lower)):
        kinds.add("condition")
    return frozenset(kinds)


def may_change(said: Set[str]) -> bool:
    """A quick test of a sentence's terms and marks, which every change passes and most others fail."""
    return not _CHANGE_SIGNS.isdisjoint(said) or (
        marks.NEGATION in said and not marks.VALUES.isdisjoint(said)
    )


def is_figure(term: str) -> bool:
    return term[-1].isdigit() or term in terms_of("figure", "marks")


def facts_in(text: str) -> set[str]:
    """Figures and names, in lower case."""
    figures = {word for word in words(text) if word[-1].isdigit() or word in table("marks")["figure"]}
    return figures | {word for name in _NAME.findall(text) for word in words(name)}


def names_in(text: str) -> set[str]:
    """The terms of the words that are capitalised inside a sentence."""
    return set(content_terms(" ".join(_NAME.findall(text))))


def asks(sentence: str) -> bool:
    unmarked = sentence[-1:].isalnum() and _INVERTED.match(sentence)  # as people type in a chat
    return is_question(sentence) or bool(unmarked or _REQUEST.match(sentence))


def is_yes_or_no_question(sentence: str) -> bool:
    return bool(_INVERTED.match(sentence)) and not sentence.lower().startswith(("wh", "how"))


def orders(sentence: str) -> bool:
    """Whether it opens with a verb and no subject. A word before "the" or "me" is taken for one."""
    first, second, *_ = *words(sentence[:40]), "", ""
    if sentence[len(first) : len(first) + 1] != " " or first in table("directives")["statives"]:
        return False
    if first in ORDERS:
        return second not in union("auxiliaries coordinators")
    plain_word = (
        first.isalpha() and first not in english_words() and not first.endswith(("ing", "ed", "ly", "s"))
    )
    return plain_word and second in ("the", "my", "our", "me", "all")


def proposes(sentence: str) -> bool:
    """Whether the sentence orders or suggests something, so that it stays open until the reply."""
    return orders(sentence) or bool(_PROPOSAL.search(plain(sentence)))


def shifts_frame(question: str) -> bool:
    """Whether the answer will not be about the speaker here and now, though it may sound so."""
    return bool(_OTHER_FRAME.search(plain(question)))


def is_polar(sentence: str) -> bool:
    """Whether the sentence opens with a yes, a no or the like, which mean nothing without a question."""
    opening = (word for word in words(sentence[:30]) if word not in ("oh", "well", "um", "uh", "hmm"))
    return next(opening, "") in _POLAR


def is_backchannel(text: str) -> bool:
    """Whether the words only show that the speaker is listening."""
    return len(text) < 40 and (
        _BACKCHANNEL.issuperset(words(text)) or plain(text) in ("go ahead.", "continue.")
    )


def without_addressee(sentence: str) -> str:
    return _ADDRESSEE.sub("", sentence)


def is_courtesy(sentence: str) -> bool:
    """Whether a sentence states nothing, as "Thanks, Mel!", "Good question." and "Let me see." do."""
    if len(sentence) > _LONGEST_COURTESY:
        return False
    if _PRAISE.match(plain(sentence)):
        return True
    said = terms_and_marks(without_addressee(sentence))
    return (
        terms_of("courtesies").issuperset(said - marks.ALL)
        and marks.NEGATION not in said
        and EN.negations.isdisjoint(words(sentence))
    )


def is_stall(text: str) -> bool:
    """Whether a reply puts off its answer, so that the question still stands."""
    if len(text) > _LONGEST_COURTESY or is_polar(text):
        return False
    return all(is_backchannel(part) or _STALL.search(plain(part)) for part in text.split(". "))


def points_back(sentence: str) -> bool:
    """Whether an early word stands for something that was named before."""
    return bool(_POINTER.search(sentence, 0, 48))
