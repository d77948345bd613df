"""What a reply wants, as far as its language's short lists of phrases tell. Pure.

These alone decide consent and confirmations, and they stand in when there is no model. A phrase counts only
where nothing but politeness stands beside it: "please delete my data", and never "we delete my data weekly".
"""

import re
from typing import Literal

from ..text.sentences import is_question, sentences_of
from .language import Language, holds_any, words_of

Intent = Literal["answer", "delete", "stop", "skip", "repeat", "explain", "enquire"]
Choice = Literal["delete", "stop", "continue"]

_BREAK = re.compile(r"[,;:.!?…\n–—，、；：。！？،؛؟]+|\s-+\s")
_LONGEST = 40  # words; no request is longer
_SHORTEST_CLAUSE = 3  # words; beside other clauses, a bare "stop" is more likely part of an answer


def intent_of(reply: str, language: Language) -> Intent:
    """The weightiest thing that the reply asks for."""
    clauses = [each for each in _BREAK.split(reply) if len(words_of(each)) >= _SHORTEST_CLAUSE]
    if any(_consists(each, language, "delete", "stop") for each in (reply, *clauses)):
        return "delete"
    if any(_consists(each, language, "stop") for each in (reply, *clauses)):
        return "stop"
    if _consists(reply, language, "skip"):
        return "skip"
    if _consists(reply, language, "repeat"):
        return "repeat"
    said = words_of(reply)
    asks = len(said) <= _LONGEST and all(map(is_question, sentences_of(reply)))
    if _consists(reply, language, "explain") or (asks and holds_any(said, language.hears("explain"))):
        return "explain"
    return "enquire" if asks and holds_any(said, language.hears("asking")) else "answer"


def plainly_deletes(reply: str, language: Language) -> bool:
    """Whether the whole reply spells out a request for deletion, which no model may then overrule."""
    return len(words_of(reply)) >= _SHORTEST_CLAUSE and _consists(reply, language, "delete", "stop")


def agreement(reply: str, language: Language) -> bool | None:
    """True for a yes with no condition or question attached, False for a refusal, otherwise None."""
    if _asks(reply):
        return None
    if _consists(reply, language, "yes", "agree") or _consists(reply, language, "agree"):
        return True
    opening = _opening(reply, language)
    refuses = _consists(opening, language, "no", "refuse") or _consists(opening, language, "refuse")
    return False if refuses else None


def choice_in(reply: str, offered: Choice, language: Language) -> Choice | None:
    """The reply to an offer to stop or to delete. "No" to deleting leaves open whether to stop."""
    if _asks(reply):
        return None
    if _consists(reply, language, "delete", "yes", "stop"):
        return "delete"
    if _consists(reply, language, "yes"):
        return offered
    # Only after a comma is a "no" an answer to the offer, and not part of "no stop".
    rest = reply
    if _consists(opening := _opening(reply, language), language, "no"):
        rest = reply.partition(opening)[2]
        if offered == "stop" and not words_of(rest):
            return "continue"
    if _consists(rest, language, "stop", "keep", "yes") or _consists(rest, language, "keep"):
        return "stop"
    return "continue" if _consists(rest, language, "go_on", "yes") else None


def polarity(answer: str, language: Language) -> bool | None:
    """Whether an answer opens with a plain yes or a plain no. None if it is neither, or is qualified."""
    opening, said = _opening(answer, language), words_of(answer)
    if holds_any(said, language.hears("but")):
        return None
    for key, other in (("yes", "no"), ("no", "yes")):
        if _consists(opening, language, key):
            taken_back = any(_consists(each, language, other) for each in _BREAK.split(answer))
            return None if taken_back else key == "yes"
    return None


def _asks(reply: str) -> bool:
    return any(mark in reply for mark in "?？؟")


def _opening(reply: str, language: Language) -> str:
    """The first clause that is more than politeness."""
    clauses = (each for each in _BREAK.split(reply) if words_of(each))
    return next((each for each in clauses if not _consists(each, language, "polite")), "")


def _consists(text: str, language: Language, key: str, *beside: str) -> bool:
    """Whether it is a phrase of the list `key`, with nothing else but politeness and phrases of `beside`."""
    said, wanted = words_of(text), language.hears(key)
    if len(said) > _LONGEST:
        return False
    allowed = [wanted, *map(language.hears, ("polite", *beside))]
    reached = {0: False}  # how far phrases reach from the start, and whether a wanted one is among them
    for start in range(len(said)):
        for end in range(start + 1, len(said) + 1) if start in reached else ():
            if any(said[start:end] in phrases for phrases in allowed):
                reached[end] = reached.get(end, False) or reached[start] or said[start:end] in wanted
    return reached.get(len(said), False)
