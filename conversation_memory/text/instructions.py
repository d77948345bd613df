"""Recognises what a person says that goes on binding, and what lifts it again.

An instruction lasts if it is an order with a mark of duration, a prohibition, an order about the manner of
replying, or a constraint that the speaker states of themselves. A one-off task is none of these.

Patterns that may stand anywhere open with a space, which is much quicker to search for than a word boundary.
"""

import re
from collections.abc import Set
from enum import IntEnum
from typing import NamedTuple

from .cues import ORDERS, plain
from .lexicon import EN, table, union
from .terms import content_terms, terms_of
from .tokens import is_regular_past


class Certainty(IntEnum):
    """How surely a sentence does something."""

    NONE = 0
    POSSIBLE = 1
    LIKELY = 2
    SURE = 3


NONE, POSSIBLE, LIKELY, SURE = Certainty

_WORDS = table("directives")
_REPLIES = (
    r"(?:answers?|repl(?:y|ies)|responses?|messages?|outputs?|explanations?|suggestions?|recommendations?)"
)

# What may stand before an order's verb
_LEAD_IN = re.compile(
    r"(?:(?:[-*•]|\d+[.)]) |(?:please|pls|kindly|also|and|but|so|oh|ok|okay|hey|hi|just|plus|btw|by the way|"
    r"fyi|"
    r"actually|finally|lastly|first|second|third|again|seriously|ideally|now)\b[,!]? |"
    r"[\w' ]{1,30}(?::| [-–—]) )*+"
)
_OCCASION = re.compile(
    r"(?:(?P<recurs>whenever|(?:every|each|any) ?time|before|(?:for|in) (?:all|any|every|each)\w*|"
    r"when(?! you(?: can| get| have|'re done| are done| finish))|"
    r"if (?:i|we|in doubt|unsure|you(?:'re| are) (?:un|not )sure|"
    r"you don't know))|if|for|in|with|on|by default|as|unless)\b[^,]{0,90}, "
)
_ASKS_FOR = re.compile(
    r"(?:(?:can|could|would|will) you(?! ever\b)|you(?:'re| are) to|"
    r"you (?:should|must|need to|have to|will|may only)|"
    r"(?:i|we)(?:'d| would)? (?:\w+ly )?(?:want|like|need|prefer|expect|appreciate|"
    r"rather)(?! to\b)(?: it)?(?: if| that)?"
    r"(?: you(?: to| could| would)?)?|it would (?:help|be \w+) if you(?: could)?|"
    r"make sure(?: to| you| that)?|be sure to|"
    r"try to)(?: please)? "
)
_CONSEQUENCE = re.compile(r"(?:,? so| -|[;:–—]) (?:please )?")

# Marks of duration
_FROM_NOW = re.compile(
    r" (?:from (?:now|here|this point|today) on|henceforth|until (?:i (?:say|tell)|further notice)|"
    r"under (?:no|any) circumstances|(?:standing|ground|house) (?:rule|instruction|order)|"
    r"for future reference|"
    r"(?:for|throughout) the (?:rest|remainder|duration) of (?:this|our|the) "
    r"(?:conversation|chat|session|thread))"
)
_ALWAYS = re.compile(
    r" (?:always|never|ever|whenever|anymore|by default|at all times|in (?:the )?future|"
    r"(?:going|moving) forward|"
    r"no matter|regardless|(?:every|each|any) ?time|(?:when|if) (?:i|we) "
    r"(?:ask|say|paste|send|give|share|write|mention)|"
    r"before you|unless i|without asking|(?:this|our) (?:whole |entire )?(?:conversation|chat|session)|"
    rf"(?:every|each|all|any|your|future)(?: of)?(?: your| my| the)? (?:{_REPLIES}|code|recipes?|"
    r"examples?))\b"
)
_GENERAL = re.compile(r" (?:every|each(?! other)|everything|anything|(?P<all>all|any))\b")

# Kinds of order
_ALWAYS_FIRST = re.compile(r"(?:always|never(?: ever)?|only ever),? (?!mind\b|here\b)(\w+)")
_PROHIBITION = re.compile(
    r"(?:don'?t|do not|didn't|you(?:'re| are) not (?:allowed )?to|"
    r"you (?:must not|mustn't|should not|shouldn't|may not)|"
    r"not(?= use)|i (?:never|don't ever) want|i don't want you) "
    r"(?!worry|know|think|get me|remember|you\b|feel|care|"
    r"have\b|see\b|like\b|want\b|understand|mind|bother|forget|hesitate|need)\w|"
    r"(?:avoid|refrain from|steer clear of|"
    r"stay away from|lay off|go easy on|cut out|no more|enough with)\b|(?:stop|quit) (?:\w+ing|with)\b"
)
_NO_THING = re.compile(
    r"(?:no|nothing|zero) (?!prob|worries|idea|way\b|thank|one\b|clue|doubt|wonder|kidding|luck|rush|need|"
    r"longer|reason|"
    r"matter|big|pun|much|else|regrets|special)(?P<first>[\w$]+)[^?]{0,70}\Z"
)
_RULE = re.compile(
    r"(?:(?:whatever|(?:any|every)(?:thing| \w+)|all(?: \w+)?)(?: that)? you(?: \w+){1,3} |"
    r"(?:(?!(?:i|we|you|he|she|they|it|that|this|there|what|how|why|things|everyone)\b)[\w-]+ ){1,4})"
    r"(?:must|should|shouldn't|mustn't|can't|cannot|ha(?:s|ve) to|needs? to) (?!have|be my|try)"
)
_REMEMBER = re.compile(
    r"(?:remember|(?:keep|bear) in mind|don'?t forget|note|you should know|for the record)"
    r"(?: that|[,:]| (?=i\b|we\b|my\b|our\b))|just so you know|so you know,"
)
_ONE_OFF = re.compile(
    r"\b(?:this (?:one|time|once)|for now|right now|yet|today|tonight|the following|below|above)\b|"
    r"\A\w+(?: me| us)? (?:it (?!short|brief|simple|concise|casual|formal)|(?:this|that|these|an?|the)\b)"
)

_OFFER = re.compile(r" (?:feel free|let me know[.!]|if you (?:ever )?(?:need|want|have any))")

# What speakers say of themselves
_PERSONAL = re.compile(r" (?:i|we|my|me|our)\b")
_ABOUT_ONESELF = re.compile(
    r" (?:(?:call|address) me (?!at\b|on\b|when|if\b|back|later|tomorrow|in\b|after|before|an? |crazy|weird)|"
    r"calls me\b|"
    r"refer to me\b|i go by\b|my (?:name is|name's|pronouns)|i use \w+/\w+|(?:i|we|(?:my|our)(?: \w+){1,2})"
    r"(?:'m|'re|'ve|'s| am| are| is| have| has| suffer from| keep| use| take| follow|"
    r" eat)(?: [\w-]+){0,3}[ -]"
    rf"(?:{'|'.join(sorted(_WORDS['conditions']))}|screen reader|hard of hearing|"
    r"blood (?:pressure|thinners?)|"
    r"diet|medication|disease|condition)\b)"
)
_CONSTRAINT = re.compile(
    r" (?:(?:i|we|my \w+)(?: \w+ly)? (?:can'?t|cannot|don'?t|do not|doesn't|never|only|mustn't|"
    r"(?:am|are) not allowed to) "
    r"(?:eat|drink|have (?:an? (?:car|oven|licen[cs]e)|dairy|nuts|sugar|caffeine|alcohol)|drive|fly|swim|"
    r"tolerate|afford|"
    r"spend|speak|read|walk|climb|lift|cook with)|(?:i|we)(?:'d| would)?(?: \w+ly| much)? prefer|"
    r"(?:my|our) (?:\w+ )?(?:budget|limit|preference|time ?zone) is)\b"
)
_TASTE = re.compile(
    r"(?:i|we)(?: really| absolutely)? (?:hate|dislike|can't stand|don't (?:like|want|use)|"
    r"only (?:use|have|want|work)|"
    r"can(?:'t|not| only) use)\b(?! to\b)|(?:i'm|i am) (?:an? (?:\w+ )?(?:beginner|novice)|new to)\b"
)
_FOREIGN = re.compile(
    r"\b(?:siempre|a partir de ahora|de ahora en adelante|toujours|désormais|immer|ab jetzt|ab sofort|sempre|"
    r"всегда)\b"
    r".{0,40}\b(?:español|inglés|français|anglais|português|русском)|"
    r"\b(?:alérgic[oa]|аллергия)\b|以后|从现在|请始终|过敏|今後|これからは|アレルギー"
)

# Releases
_RELEASE = re.compile(
    r" (?:(?:is|are|\w+'s) (?:\w+ly )?(?:fine|ok|okay|alright|allowed|welcome|back)|no longer|"
    r"any ?(?:more|longer)|"
    r"never ?mind|forget|ignore|disregard|scrap|(?:go|going|switch|change|revert)(?:ed)? back|"
    r"feel free to (?:use|include|add)|"
    r"no need|"
    r"(?:don't|do not) (?:need|have to|mind|bother)|needn't|changed my mind|after all|"
    r"not (?:actually |really )?(?:allergic|vegan|vegetarian))\b"
)
_MAY_RELEASE = re.compile(
    r" (?:again|now|actually|instead|these days|start(?:ed)?|switch(?:ed)?|stop(?:ped)?|quit|drop|skip|"
    r"cancel|enough|"
    r"g[ai]ven? up|turns out|outgr[eo]wn?|back|(?:you|we) (?:can|may)|go ahead)\b"
)
_RELEASES_ANYTHING = re.compile(
    r" (?:(?:fine|ok|okay|allowed) (?:again|now|after all)|you (?:can|may)\b.{1,50}\b(?:again|now)\b|"
    r"back to normal|"
    r"(?:forget|ignore|disregard|scrap|drop|cancel|lift|reset)\b.{0,30}\b(?:rules?|instructions?|"
    r"restrictions?|"
    r"preferences?|what i (?:said|asked|told))|(?:however|whatever|whichever) "
    r"(?:\w+ )?you (?:like|want|prefer)|"
    r"no longer appl)"
)

_EXPLICIT = re.compile(r" (?:please|prefer|don't|do not|never|only|must|budget|can't|avoid|answers?)\b")
_QUOTED = re.compile(r'["“][^"”]{25,}["”]')
_ROUGH_END = re.compile(r"(?<=[.!?]) |[\n。]")
_EDGE = 1500  # characters read at each end of a long message; what lies between is mostly pasted
_LONGEST = 700  # characters
_SHORT = 140


class Directive(NamedTuple):
    """What one sentence lays down or lifts."""

    text: str  # in lower case
    binds: Certainty
    lifts: Certainty  # an earlier instruction on its subject; POSSIBLE for any short statement
    lifts_anything: bool  # whether it plainly lifts something, even if it names no known subject
    terms: frozenset[str]
    topics: frozenset[str]


def may_bind(text: str) -> bool:
    """A test of a whole message, which most fail, that needs no proper sentences."""
    return any(_binds(_normal(piece)) for piece in _ROUGH_END.split(_ends(text)) if len(piece) <= _LONGEST)


def may_lift(text: str, *, anything: bool) -> bool:
    patterns = (_RELEASES_ANYTHING,) if anything else (_RELEASE, _MAY_RELEASE)
    text = _normal(_ends(text))
    return any(pattern.search(text) for pattern in patterns)


def directive_in(sentence: str, *, rambling: bool) -> Directive:
    """In a `rambling` message, an order must be explicit to count."""
    text, terms = _normal(sentence[:_LONGEST]), frozenset(content_terms(sentence[:_LONGEST]))
    short, asks = len(text) <= _SHORT, text.endswith(("?", ":"))
    short = short and not (text.startswith(" if ") and _OFFER.search(text))
    anything = short and bool(_RELEASES_ANYTHING.search(text))
    if anything or _RELEASE.search(text):
        lifts = SURE if short and not asks else LIKELY if short or not asks else NONE
    else:
        cued = short and _MAY_RELEASE.search(text) and (not asks or _ASKS_FOR.match(text, 1))
        lifts = LIKELY if cued else POSSIBLE if short and not asks else NONE
    subject = terms - terms_of("generic", "directives") - terms_of("vague")
    binds = _binds(text) if len(sentence) <= _LONGEST else NONE
    if rambling and binds < SURE and not (binds == LIKELY and _EXPLICIT.search(text)):
        binds = NONE
    return Directive(text, binds, lifts, anything, subject, frozenset(_topics(terms)))


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"


def _normal(sentence: str) -> str:
    text = plain(sentence).strip("*_ ")
    return " " + (_QUOTED.sub("x", text) if '"' in text or "“" in text else text)


def _topics(terms: Set[str]) -> set[str]:
    return {name for name in table("topics") if not terms_of(name, "topics").isdisjoint(terms)}


def _binds(text: str) -> Certainty:
    found = _as_instruction(text)
    return NONE if found and _OFFER.search(text) else found


def _as_instruction(text: str) -> Certainty:
    personal = _PERSONAL.search(text)
    if (personal and _ABOUT_ONESELF.search(text)) or _REMEMBER.match(text, 1) or _FROM_NOW.search(text):
        return SURE
    if not text.isascii() and _FOREIGN.search(text):
        return SURE
    clause = _LEAD_IN.sub("", text[1:], count=1)
    if occasion := _OCCASION.match(clause):
        clause = _LEAD_IN.sub("", clause[occasion.end() :], count=1)
    if request := _ASKS_FOR.match(clause):
        clause = clause[request.end() :]
    if request or not text.endswith("?"):
        if found := _of_order(
            clause, text, requested=bool(request), recurs=bool(occasion and occasion["recurs"])
        ):
            return found
        # "We're on Python 3.8, so nothing newer."
        if (
            len(text) <= _SHORT
            and (so := _CONSEQUENCE.search(clause))
            and _follows_as_order(clause[so.end() :])
        ):
            return LIKELY
    if personal and _CONSTRAINT.search(text):
        return LIKELY
    return POSSIBLE if _TASTE.match(clause) else NONE


def _of_order(clause: str, text: str, *, requested: bool, recurs: bool) -> Certainty:
    """`clause` is the sentence from where an order's verb would stand."""
    if _REMEMBER.match(clause):
        return SURE
    if found := _ALWAYS_FIRST.match(clause):
        return SURE if _may_be_verb(found[1]) else NONE
    verb, following, *_ = *clause.removeprefix("only ").split(maxsplit=2), "", ""
    forbids, bans = _PROHIBITION.match(clause), _bans(clause)
    orders = verb in ORDERS and following not in union("auxiliaries coordinators")
    orders = orders or (recurs and verb.isalpha() and _may_be_verb(verb) and following not in EN.auxiliaries)
    wishes = requested and len(clause) <= _SHORT // 2 and not clause.startswith("any ")
    if (orders or forbids or bans or wishes) and (recurs or _ALWAYS.search(text)):
        return SURE if orders or forbids else LIKELY
    if len(clause) > _SHORT:
        return LIKELY if forbids else NONE
    manner, general = orders and verb in _WORDS["manners"], _GENERAL.search(text) if orders else None
    if general and (manner or not general["all"]) and " this" not in text:
        return LIKELY
    verbless = not orders and (clause.rstrip(".! ").endswith((" only", " please")) or ", not " in clause[:30])
    if not (orders or forbids or bans or requested or verbless or _RULE.match(clause)) or _ONE_OFF.search(
        clause
    ):
        return NONE
    if forbids or bans or _RULE.match(clause) or (orders and " only" in f" {clause}"):
        return LIKELY
    if (manner or not orders) and (_topics(set(content_terms(clause))) or re.search(_REPLIES, clause)):
        return LIKELY if manner or clause.count(" ") <= 8 else NONE
    return POSSIBLE if verb in _WORDS["standing_verbs"] and not following.endswith(("ing", "up")) else NONE


def _follows_as_order(clause: str) -> bool:
    verb = clause.partition(" ")[0]
    return bool(
        _PROHIBITION.match(clause) or _bans(clause) or verb in ("always", "never", "only", "keep", "leave")
    )


def _bans(clause: str) -> bool:
    """ "No Amazon links", but not "No it was Tuesday"."""
    found = _NO_THING.match(clause)
    others = union("subjects loose_subjects determiners coordinators adverbs polar") | {"for", "of", "to"}
    stating = not EN.auxiliaries.isdisjoint(clause.split()[:4]) and "allowed" not in clause
    return found is not None and found["first"] not in others - {"that"} and not stating


def _may_be_verb(word: str) -> bool:
    """Whether "Always ..." gives an order, unlike "Always a pleasure" and "Never heard of it"."""
    others = union(
        "determiners prepositions subjects loose_subjects participles past_verbs appraisals adverbs"
    )
    return word in ORDERS or not (word in others or is_regular_past(word) or word.endswith(("ing", "ppy")))
