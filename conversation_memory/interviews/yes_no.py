"""Yes and no: to the consent question, to stopping or deleting, and to a question that others depend on.

Pure. Consent and deletion need every word of the reply to be part of a yes; in doubt the answer is None.
"""

import re
from typing import Literal

from .clauses import LONGEST_CLAUSE, clauses_of, plain
from .intents import asks_to_delete, intent_of

Choice = Literal["delete", "stop", "continue"]

_LONGEST_YES = 20  # words
_YES = "yes|yeah|yea|yep|yup|y|aye|sure|absolutely|certainly|definitely|of course|ja|oui|s[ií]|sim|да|はい|是"
_NO = "no|nope|nah|n|never|nein|non|nee|não|нет|いいえ"
_CLEAR_YES = re.compile(
    rf"((({_YES})|agreed?|sure thing|i (do |fully |hereby |happily )?(agree|consent|accept)|"
    r"i (do|am)|i am in|"
    r"i give (you )?(my )?(consent|permission)|you have my (consent|permission)|count me in|by all means|"
    r"((that|it|this) is |sounds |that sounds )?(totally |perfectly |all )?(fine|good|great|ok|okay|alright)|"
    r"go (ahead|on|for it)|let us (go|start|begin|do (it|this)|get started)|you (can|may)( record)?|"
    r"(i am |i would be )?(happy|glad|willing|ready)( to)?|i am (fine|ok|okay)|gladly) "
    r"((to |with |by |for )?(me|that|this|it|help|take part|taking part|participate|proceed|continue|"
    r"be(ing)? (recorded|interviewed)|(in )?(the|this) (terms|interview|study|recording)) )*)+"
)
_COURTESY = re.compile(
    r"\b(oh|ah|u[hm]+|well|hi|hello|please|thanks|thank you|and|then|no (problem|worries)( at all)?|"
    r"i understand|understood) "
)
_REFUSAL = re.compile(
    rf"(sorry |actually )*(({_NO})|not (really|now|today|interested)|(absolutely|certainly|definitely) not) |"
    r"(.* )?(i (do not|can not|will not) (agree|consent|accept|(want|wish) to|give)|"
    r"i (disagree|decline|refuse)|"
    r"rather not|prefer not|not (comfortable|willing|ok|okay|happy)|count me out|i do not $)"
)
_OPENS_YES = re.compile(
    rf"(({_YES})(?! not)|(i|we) (do|did|have|are|am)(?= $)|"
    r"all the time|often|sometimes|once|twice) "
)
_OPENS_NO = re.compile(
    rf"({_NO}|none|not (really|yet|at all|once|so far|ever|that i (know of|recall|remember))|"
    r"(absolutely|certainly|definitely|of course) not|(no|not) (i|we) .*|(i|we) (have )?never( have| did)?|"
    r"(i|we) (do|did|have|are|am) not( yet)?|i do not think) "
)
_TURNS_ROUND = re.compile(
    r"\b(but|except|although|though|however|apart from|other than|only|yes|wait|used to)\b"
)
_HESITATION = re.compile(
    r"^((oh|ah|u[hm]+|hm+|well|honestly|actually|ok|okay) )+|^(no )+(?=never|no |not|none)"
)
_CONFIRMS = re.compile(rf"(({_YES}|i am sure|i do|do( it)?|go ahead|(i )?confirm(ed)?|correct) )+")
_LIMITS = re.compile(r"\b(no|not|never|keep|only|last|part|bit|except|but|if|unless|later)\b")
_KEEPS = re.compile(r"(?<!not )\bkeep (it|them|my|the|everything|$)|\bnot delete\b")
_GOES_ON = re.compile(r"(?<!not )\b(continue|go on|carry on|keep going|resume)\b|\bnot (want to )?stop\b")


def agreement(reply: str) -> bool | None:
    """True for a yes with no condition or question attached, False for a refusal, otherwise None."""
    if "?" in reply:
        return None
    text = _COURTESY.sub("", plain(reply[: LONGEST_CLAUSE * 10]))
    if len(reply) <= LONGEST_CLAUSE and len(text.split()) <= _LONGEST_YES and _CLEAR_YES.fullmatch(text):
        return True
    return False if _REFUSAL.match(text) and not _CLEAR_YES.match(text) else None


def choice_in(reply: str, offered: Choice) -> Choice | None:
    """The reply to an offer to stop or to delete. "No" to deleting leaves open whether to stop."""
    text = _COURTESY.sub("", plain(reply[: LONGEST_CLAUSE * 10]))
    if "?" in reply:
        return None
    if asks_to_delete(reply):
        return None if _LIMITS.search(text) or _GOES_ON.search(text) else "delete"
    if len(text) <= LONGEST_CLAUSE and _CONFIRMS.fullmatch(text):
        return offered
    if intent_of(reply) == "stop":
        return "stop"
    if _GOES_ON.search(text) or (offered == "stop" and re.fullmatch(rf"({_NO}) ", text)):
        return "continue"
    return "stop" if _KEEPS.search(text) else None


def polarity(answer: str) -> bool | None:
    """Whether an answer is a plain yes or a plain no. None if it is neither, or is qualified."""
    text = plain(answer)
    first = next(filter(None, (_HESITATION.sub("", each) for each in clauses_of(answer))), "")
    if _OPENS_NO.fullmatch(first):
        return None if _TURNS_ROUND.search(text) else False
    if _OPENS_YES.match(first):
        return None if re.search(r"\b(not|never|no|but)\b", text) else True
    return None
