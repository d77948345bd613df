"""Recognises what a person says that goes on binding, and what lifts it again.

An instruction lasts if it is an order with a mark of duration, a prohibition, an order about the manner of
replying, or a constraint that the speaker states of themselves. A one-off task is none of these.
"""

import re
from collections.abc import Set
from typing import NamedTuple

from .cues import ORDERS, plain
from .lexicon import EN, table, union
from .terms import content_terms, terms_of
from .tokens import is_regular_past

SURE, LIKELY, POSSIBLE = 3, 2, 1


def _any(name: str) -> str:
    return "|".join(sorted(table("directives")[name]))


_LEAD_IN = re.compile(
    r"(?:(?:[-*•]|\d+[.)]) |(?:please|pls|kindly|also|and|but|so|oh|ok|okay|hey|hi|just|plus|btw|by the way|"
    r"fyi|"
    r"actually|finally|lastly|first|second|third|again|seriously|ideally|now)\b[,!]? |"
    r"[\w' ]{1,30}(?::| [-–—]) )*+"
)
_REPLIES = (
    r"(?:answers?|repl(?:y|ies)|responses?|messages?|outputs?|explanations?|suggestions?|recommendations?)"
)
_FROM_NOW = re.compile(
    r" (?:from (?:now|here|this point|today) on|from now\b|(?:going|moving) forward|henceforth|"
    r"in (?:the )?future,|"
    r"(?:for|throughout|during) (?:the (?:rest|remainder|duration) of )?(?:this|our|the) (?:whole |entire )?"
    r"(?:conversation|chat|session|thread)|until (?:i (?:say|tell)|further notice)|"
    r"under (?:no|any) circumstances|"
    r"(?:standing|ground|house|general) (?:rule|instruction|order)|as a rule|for future reference)"
)
_ALWAYS = re.compile(
    r" (?:always|never|ever|whenever|anymore|by default|at all times|in (?:the )?future|no matter|regardless|"
    rf"(?:every|each|any) ?time|(?:when|if) (?:i|we) (?:ask|say|paste|send|give|share|write|mention|request)|"
    rf"(?:every|each|all|any|your|future)(?: of)?(?: your| my| the)? (?:{_REPLIES}|code|recipes?|examples?)|"
    r"everything)\b"
)
_OCCASION = re.compile(
    r"(?:(?P<recurs>whenever|(?:every|each|any) ?time|before|for (?:all|any|every|each)|"
    r"in (?:all|any|every|each)|"
    r"(?:when|if)(?! you(?: can| could| get| have| want| don't mind|'re done| are done| finish)| possible|"
    r" so| not))|"
    r"for|in|with|on|by default|as|unless)\b[^,]{0,90}, "
)
_ASKS_FOR = re.compile(
    r"(?:(?:can|could|would|will) you|you(?:'re| are) to|you (?:should|must|need to|have to|will|may only)|"
    r"(?:i|we)(?:'d| would)? (?:\w+ly )?(?:want|like|need|prefer|expect|appreciate)(?: it)?(?: if|"
    r" that)?(?: you)?"
    r"(?: to| could| would)?|make sure(?: to| you| that)?|be sure to|try to|let's)(?: please)? "
)
_ALWAYS_FIRST = re.compile(r"(?:always|never(?: ever)?|only ever),? (?!mind\b)(\w+)")
_PROHIBITION = re.compile(
    r"(?:don'?t|do not|you (?:must not|mustn't|should not|shouldn't|may not)|not) "
    r"(?!worry|know|think|get me|remember|you\b|"
    r"feel|care|have\b|see\b|like\b|want\b|understand|mind|bother|forget|hesitate|need|sure|really|at all|"
    r"yet)(?P<verb>\w+)|"
    r"(?:avoid|refrain from|steer clear of|stay away from|lay off|go easy on|no more|enough with)\b|"
    r"(?:stop|quit) (?:\w+ing|with)\b"
)
_NO_THING = re.compile(
    r"(?:no|nothing with|nothing that|zero) (?!problem|worries|idea|way\b|thank|one\b|clue|doubt|wonder|"
    r"kidding|luck|rush|"
    r"need|longer|no\b|not\b|i\b|we\b|it\b|that\b|you\b|he\b|she\b|they\b|the\b|but\b|just\b|reason|matter|"
    r"big)[^?]{2,70}\Z"
)
_RULE = re.compile(
    r"(?:all|every|any|each|everything|anything|your|our|the code|code|dates|prices|"
    rf"{_REPLIES})\b[^,?]{{0,60}} "
    r"(?:must|should|ha(?:s|ve) to|needs? to|(?:is|are) to be)\b"
)
_REMEMBER = re.compile(
    r"(?:remember|(?:keep|bear) in mind|don'?t forget|note|(?:just )?so you know|you should know|"
    r"for the record)"
    r"(?: that|[,:]| (?=i\b|we\b|my\b|our\b))"
)
_ADDRESS = re.compile(
    r" (?:(?:call|address) me (?!at\b|on\b|when|if\b|back|later|tomorrow|in\b|after|before|an? |crazy)|"
    r"refer to me\b|"
    r"i go by\b|my (?:name is|name's|pronouns)|i use \w+/\w+)"
)
_CONDITION = re.compile(
    r" (?:i|we|my(?: \w+){1,2}|our \w+)(?:'m|'re|'ve|'s| am| are| is| have| has| suffer from| keep| use|"
    r" take| follow| eat)"
    rf"(?: [\w-]+){{0,3}}[ -](?:{_any('conditions')}|screen reader|hard of hearing|"
    r"blood (?:pressure|thinners?)|"
    r"diet|medication|disease|condition)\b"
)
_CONSTRAINT = re.compile(
    r" (?:(?:i|we|my \w+)(?: \w+ly)? (?:can'?t|cannot|don'?t|do not|doesn't|never|only|mustn't|"
    r"(?:am|are) not allowed to) "
    r"(?:eat|drink|have (?:an? (?:car|oven|licen[cs]e)|dairy|nuts|sugar|caffeine|alcohol)|drive|fly|swim|"
    r"tolerate|afford|spend|"
    r"speak|read|walk|climb|lift|cook with)|(?:i|we)(?:'d| would)?(?: \w+ly| much)? (?:prefer|rather)|"
    r"(?:my|our) (?:\w+ )?(?:budget|limit|preference|time ?zone) is)\b"
)
_TASTE = re.compile(
    r"(?:i|we)(?: really| absolutely)? (?:hate|dislike|can't stand|don't (?:like|want|use)|"
    r"only (?:use|have|want|work)|"
    r"can(?:'t|not) use|can only)\b|(?:i'm|i am) (?:an? (?:\w+ )?(?:beginner|novice)|new to|on a)\b"
)
_ONE_OFF = re.compile(
    r"\b(?:this (?:one|time|once)|for now|right now|yet|today|tonight|the following|below|above)\b|"
    r"\A\w+(?: me| us)? (?:it (?!short|brief|simple|concise|casual|formal)|(?:this|that|these|an?|the)\b)"
)
_RELEASE = re.compile(
    r" (?:(?:is|are|\w+'s) (?:\w+ly )?(?:fine|ok|okay|alright|allowed|welcome|back)|no longer|any ?more|"
    r"never ?mind|"
    r"forget|ignore|disregard|scrap|drop|cancel|lift|(?:go|going|switch|change|revert)(?:ed)? back|back to|"
    r"you (?:can|may)|"
    r"feel free|go ahead|no need|(?:don't|do not) (?:need|have to|mind|bother)|needn't|changed my mind|"
    r"after all|instead|"
    r"stop(?:ped)?|quit|g[ai]ven? up|turns out|outgr[eo]wn?|enough|"
    r"not (?:actually |really )?(?:allergic|vegan|vegetarian))\b"
)
_AGAIN = re.compile(r" (?:again|now|actually|started|switch(?:ed)?|these days)\b")
_RELEASES_ANYTHING = re.compile(
    r" (?:(?:fine|ok|okay|allowed) (?:again|now|after all)|you (?:can|may)\b.{1,50}\b(?:again|now)\b|"
    r"back to normal|"
    r"(?:forget|ignore|disregard|scrap|drop|cancel|lift|reset)\b.{0,30}\b(?:rules?|instructions?|"
    r"restrictions?|"
    r"preferences?|what i (?:said|asked|told))|(?:however|whatever|whichever) "
    r"(?:\w+ )?you (?:like|want|prefer)|"
    r"no longer appl)"
)
_FOREIGN = re.compile(
    r"\b(?:siempre|a partir de ahora|de ahora en adelante|toujours|désormais|immer|ab jetzt|ab sofort|sempre|"
    r"всегда)\b"
    r".{0,40}\b(?:español|inglés|français|anglais|deutsch|englisch|italiano|português|русском)|"
    r"\b(?:alérgic[oa]|allergique|allergisch|allergic[oa]|аллергия)\b|以后|从现在|请始终|过敏|今後|これからは|アレルギー"
)
_QUOTED = re.compile(r'["“][^"”]{25,}["”]')
_ROUGH_END = re.compile(r"(?<=[.!?])\s+|[\n。]")
_EDGE = 1500  # characters read at each end of a long message; what lies between is mostly pasted
_LONGEST = 700  # characters
_SHORT = 120


class Directive(NamedTuple):
    """What one sentence lays down or lifts."""

    text: str  # in lower case
    strength: int  # how surely it goes on binding: SURE, LIKELY, POSSIBLE or 0
    releases: bool  # whether it lifts an earlier instruction on its subject
    releases_anything: bool  # whether it plainly lifts something, even if it names no known subject
    subject: frozenset[str]  # its terms, and the topics that they belong to


def directives_in(text: str) -> tuple[Directive, ...]:
    ends = text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"
    return tuple(filter(None, map(directive_in, _ROUGH_END.split(ends))))


def directive_in(sentence: str) -> Directive | None:
    if len(sentence) > _LONGEST:
        return None
    # A pattern that may stand anywhere opens with a space, which is much quicker to search for than \b.
    text = " " + _QUOTED.sub("x", plain(sentence).strip("*_"))
    strength, anything = _strength(text), bool(_RELEASES_ANYTHING.search(text))
    releases = anything or bool(_RELEASE.search(text))
    if not (strength or releases or (len(text) <= _SHORT and _AGAIN.search(text))):
        return None
    terms = frozenset(content_terms(sentence)) - terms_of("generic", "directives")
    topics = _topics(terms)
    if not (strength or releases or topics):
        return None
    return Directive(text, strength, releases or not strength, anything, terms | topics)


def _topics(terms: Set[str]) -> set[str]:
    return {f"#{name}" for name in table("topics") if not terms_of(name, "topics").isdisjoint(terms)}


def _strength(text: str) -> int:
    asks = text.endswith("?")
    if _FROM_NOW.search(text) or _CONDITION.search(text) or _ADDRESS.search(text):
        return SURE
    if _REMEMBER.match(text, 1) or (not text.isascii() and _FOREIGN.search(text)):
        return SURE
    clause = _LEAD_IN.sub("", text[1:], count=1)
    if occasion := _OCCASION.match(clause):
        clause = _LEAD_IN.sub("", clause[occasion.end() :], count=1)
    if request := _ASKS_FOR.match(clause):
        clause = clause[request.end() :]
    strength = (
        0
        if asks and not request
        else _of_order(clause, text, bool(request), bool(occasion and occasion["recurs"]))
    )
    return strength or (LIKELY if _CONSTRAINT.search(text) else POSSIBLE if _TASTE.match(clause) else 0)


def _of_order(clause: str, text: str, requested: bool, recurs: bool) -> int:
    """`clause` is the sentence from where an order's verb would stand."""
    if _REMEMBER.match(clause):
        return SURE
    if found := _ALWAYS_FIRST.match(clause):
        return SURE if _may_be_verb(found[1]) else 0
    verb, following, *_ = *clause.removeprefix("only ").split(maxsplit=2), "", ""
    forbids = (found := _PROHIBITION.match(clause)) and (requested or not clause.startswith("not "))
    orders = verb in ORDERS and following not in union("auxiliaries coordinators")
    if (orders or forbids or requested or verb == "no") and (recurs or _ALWAYS.search(text)):
        return SURE if orders or forbids else LIKELY
    if _ONE_OFF.search(clause):
        return 0
    if forbids or _RULE.match(clause):
        return LIKELY
    if _NO_THING.match(clause):
        return 0 if not EN.auxiliaries.isdisjoint(clause.split()[:4]) and "allowed" not in clause else LIKELY
    if orders and (clause.startswith("only ") or " only" in clause) and len(clause) <= _SHORT:
        return LIKELY
    verbless = clause.rstrip(".! ").endswith((" only", " please")) and clause.count(" ") <= 6
    mannered = (orders and verb in table("directives")["manners"]) or verbless or (requested and not orders)
    if (
        mannered
        and len(clause) <= _SHORT
        and (_topics(set(content_terms(clause))) or re.search(_REPLIES, clause))
    ):
        return LIKELY
    return POSSIBLE if verb in ("use", "keep", "stick", "assume", "treat", "prefer", "skip") and orders else 0


def _may_be_verb(word: str) -> bool:
    """Whether "Always ..." gives an order, unlike "Always a pleasure" and "Never heard of it"."""
    others = union("determiners prepositions subjects participles past_verbs appraisals adverbs coordinators")
    return word in ORDERS or not (word in others or is_regular_past(word) or word.endswith(("ing", "ppy")))
