"""What an English sentence does in a conversation, as far as comparing claims needs to know."""

import re

from ..core.analysis import Sentence
from ..text.lexicon import EN, table
from ..text.retractions import corrects
from ..text.terms import content_terms, has_digit, terms_in, words
from ..text.tokens import Tokens
from .vocabulary import stems

NAME = re.compile(r"[A-ZÀ-ÞА-Я](?<=[\w,;] .)(?<!I(?!\w))[\w&-]*")
_ADDRESSEE = re.compile(r"(?:,|\b(?:Hi|Hey|Hello|Thanks|Bye|Wow|you)) [A-Z]\w+(?=[.,!?]|\Z)")
_ASKS = re.compile(
    r"(?:(?:so|and|now|okay|please),? )*(?:(?:tell|describe|explain|remind|walk) (?:me|us|the|your|how)\b|"
    r"(?:(?:wh(?:at|en|ere|ich|o|y)|how)(?: \w+)? (?:do|does|did|is|are|was|were)\b|"
    r"(?:do|does|did|is|are|was|were|have|has|can|could|will|would) (?:you|your|we|they|it|there)\b).*\w\Z)",
    re.IGNORECASE,
)
_CORRECTS = re.compile(
    r"\b(?:got the(?: \w+){1,3} wrong|(?:i|we) (?:said|told you|mentioned|gave)\b.{0,80}\b(?:earlier|before|"
    r"but|wrong|ago)|(?:true|right|correct|real) (?:figure|number|amount|price|date|year|name)|"
    r"\d\w*,? not \W?\d\w*)\b",
    re.IGNORECASE,
)
_OTHER_FRAME = re.compile(
    r"\b(?:never|stopped|no longer|used to|previous|former|ideal|fictional|made.up|invent|worst|dislike|"
    r"avoid|would you(?! (?:like|mind|say))|in \w+ years|want to be|competitors?|rivals?|"
    r"your \w+['’]s|your (?:last|old|first) \w+)\b",
    re.IGNORECASE,
)
_LONGEST_COURTESY = 80  # characters
_LONGEST_NAME_CHANGE = 100  # characters; in a longer sentence a "now" and a name meet by chance


def asks(sentence: Sentence) -> bool:
    return sentence.asks or (not sentence.literal and bool(_ASKS.match(sentence.text)))


def is_correction(sentence: Sentence) -> bool:
    return not sentence.literal and (bool(_CORRECTS.search(sentence.text)) or corrects(Tokens(sentence.text)))


def tells_of_replacing(sentence: Sentence) -> bool:
    return not table("claims")["replacing"].isdisjoint(words(sentence.text))


def announces_change(sentence: Sentence) -> bool:
    said, named = set(words(sentence.text)), bool(NAME.search(sentence.text))
    concrete = has_digit(sentence.text) or not said.isdisjoint(EN.number_words - {"one"} | EN.calendar)
    plausible = concrete or (named and len(sentence.text) <= _LONGEST_NAME_CHANGE)
    changes = plausible and not table("claims")["announcing"].isdisjoint(said)
    return changes or ((concrete or named) and tells_of_replacing(sentence)) or is_correction(sentence)


def subject_of(sentence: Sentence) -> frozenset[str]:
    return sentence.terms - terms_in(" ".join(table("claims")["no_subject"]))


def is_courtesy(text: str) -> bool:
    """Whether it states nothing, as "Thanks, Mel!", "Good question." and "Let me see." do."""
    if len(text) > _LONGEST_COURTESY or not EN.negations.isdisjoint(words(text)):
        return False
    return stems("courtesies").issuperset(terms_in(_ADDRESSEE.sub("", text)))


def names_in(text: str) -> set[str]:
    """The terms of the words that are capitalised inside a sentence."""
    return set(content_terms(" ".join(NAME.findall(text))))


def shifts_frame(question: str) -> bool:
    """Whether the answer will not be about the speaker here and now, though it may sound so."""
    return bool(_OTHER_FRAME.search(question))
