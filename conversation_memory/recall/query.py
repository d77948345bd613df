"""Reads a message as a search: its terms, whose words it wants, and of what sort and date."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import JaroWinkler

from ..core.index import idf
from ..core.log import Log
from ..text import cues, marks
from ..text.dates import Period, date_of, period_in
from ..text.sentences import split_sentences
from ..text.terms import content_terms, terms_and_marks, terms_of, words
from .position import pointed_at
from .weights import WEIGHTS

_COMMON = 0.08  # a word in more than this share of the entries stands for no other
_RAREST = 4  # terms, which are what a good match holds
_EDGE = 1000  # characters read at each end of a long message
_RARE = 4  # entries
_BRIEF = 16  # terms
_MOST_TERMS = 20
_MOST_EXPANDED = 12  # a longer message has words enough of its own
_SHORT_WORDS = 8
_MOST_SPEAKERS = 50
_MOST_BORROWED = 6

_WANTS = [
    (re.compile(rf" (?:{pattern})"), frozenset(wanted))
    for pattern, wanted in (
        (
            r"how much|price|cost|pay\b|paid|charge|spen[dt]|fee\b|salary|budget|revenue|dollars",
            {marks.MONEY},
        ),
        (r"how (?:many|big|large|old|long|often|much)|number of|headcount|size\b|percent", {marks.FIGURE}),
        (
            r"when (?:did|was|is|do|will)|(?:what|which|the) (?:year|month|date|day)",
            {marks.YEAR, marks.DATE, marks.WHEN},
        ),
        (r"why\b|reason", {marks.REASON}),
        (r"depend|condition|prerequisite|(?:has|have|needs?) to happen", {marks.CONDITION}),
        (r"(?:function|code|script|snippet|class|query|program|command|config|method|regex)\b", {marks.CODE}),
        (r"table\b", {marks.TABLE}),
        (r"(?:list|steps|checklist|options|ingredients|recipe|agenda|outline)\b", {marks.LIST}),
    )
]
_FOLLOWS_ON = re.compile(
    r"\A\W*(?:and|but|so|also|what about|how about)\b|\b(?:it|its|that|they|them|their|there|those|he|she)\b|"
    r"\A (?:那|还有|では|じゃあ|それ)|呢"
)
_LACKS_SUBJECT = re.compile(
    r" (?:(?:\w+ )?(?:why|when|where|who|whom|which|what|how)\b(?!.*\b(?:your|my|our|you|is an?)\b).*|"
    r"the \w+\?|.*\b(?:more|else|again)\W*)"
)
_SPOKE = (
    r"(?:'d|'ve| had| have)?(?: \w+ly| just)? (?:said|told|mentioned|recommended|suggested|gave|wrote|showed)"
)
_SPEAK = r" (?:say|tell|mention|recommend|suggest|give|write|show|ask)"
_YOURS = re.compile(rf" you{_SPOKE}| did you{_SPEAK}")
_MINE = re.compile(rf" i{_SPOKE}| (?:did|have) i\b")
_RECOLLECTS = re.compile(
    r" (?:we (?:discussed|talked about|agreed|decided|said|covered)|did we\b|remind (?:me|us)|(?:you|u) "
    r"(?:remember|recall)|"
    r"i (?:forg[eo]t|can't (?:remember|recall)|don't (?:remember|recall))|earlier|previously|last time|"
    r"so far\b|recap|"
    r"again\W*\Z|(?:go|going|come|coming) back to|(?:our|this|the) (?:conversation|chat|discussion)s?\b)|"
    r"刚才|之前|说过|さっき|言った"
)
_OWN = re.compile(r" (?:i|my)\b")
_ADDRESSES = re.compile(r" (?:your?|u)\b")
_POLITE = re.compile(r" (?:(?:can|could|will) you|(?:would|do) you (?:suggest|recommend|know))\b")
_PAST = re.compile(r" (?:did|was|were|had|has \w+ \w+(?:ed|en)|have (?:i|we)|my|our)\b")
_CHECKS = re.compile(r", (?:right|correct|yes|no|\w+n't \w+)\?")  # as in a claim to be checked
_TASK = re.compile(
    r"\A(?:please )?(?:write|explain|list|show|give|name|suggest|create|make)\b", re.IGNORECASE
)

Speaker = tuple[str, str | None]


class Term(NamedTuple):
    """One word of the message, or the words that may stand for it."""

    stems: tuple[str, ...]
    weight: float
    stands_for: int | None = None  # the position of the message's own word, beside which this adds nothing


class Wording(NamedTuple):
    """The signs, in a message alone, that it looks back."""

    recollects: bool
    asks: float
    past: bool
    rare_name: bool
    stranger: bool  # it asks, of nobody present, about a name that never came up
    carries_on: bool  # it gives an order, asks the other about themselves, or names no subject


@dataclass(frozen=True)
class Query:
    """A message, as something to search for."""

    text: str  # with the turn before, if it borrows from that; empty if it names nothing to look for
    terms: list[Term]
    whole: float  # what a passage that matched well would weigh
    speakers: frozenset[Speaker]
    named: bool  # whether the speakers were named, which is surer than "you said"
    wants: frozenset[str]  # the marks that an answer is likely to bear
    period: Period | None
    pointed: list[int]  # the entries that it points at by their place
    wording: Wording


def read_query(log: Log, text: str, end: int) -> Query:
    """For a message that follows the first `end` entries."""
    text = text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]} {text[-_EDGE:]}"
    plain, (question, asking) = f" {cues.plain(text)}", _question_in(text)
    asked = f" {cues.plain(question)}"
    speakers, names = _named_speakers(log, cues.without_addressee(question or text), end)
    said = _own_terms(log, text, question, names, end)
    own, wants, period, pointed = (
        list(said),
        _wants(plain),
        _period(log, text, end),
        pointed_at(log, plain, end),
    )
    # In a long message, a "you said" outside its questions is mostly a turn of phrase.
    telling = plain if len(own) <= _MOST_EXPANDED else asked
    yours, mine = bool(_YOURS.search(telling)), bool(_MINE.search(telling))
    recollects = bool(
        yours or mine or pointed or _RECOLLECTS.search(telling) or (question and (speakers or period))
    )
    past = bool(_PAST.search(asked) or _CHECKS.search(asked))
    follows_on = _follows_on(plain, len(own)) and not (recollects and wants & marks.LAYOUTS)
    carries_on = (
        follows_on or not cues.asks(question or "?") or bool(_ADDRESSES.search(_POLITE.sub("", asked)))
    )
    if follows_on:
        before = _turn_before(log, end)
        text = " ".join([*reversed(before), text])
        borrowed = _borrowed(log, before, end)
        said = dict.fromkeys(borrowed, WEIGHTS.borrowed / (len(borrowed) or 1) ** 0.5) | said
    mentioned = cues.names_in(text) - names
    terms, whole = _weighed(log, said, own, mentioned, end)
    # "You said $90, right?" and "Show me that function again." may share no word with what they are after.
    sorts = sorted(wants & (marks.LAYOUTS if terms else marks.LAYOUTS | {marks.MONEY})) if recollects else []
    terms += [Term((mark,), idf(log.index.frequency(mark, end), end) ** WEIGHTS.sharpness) for mark in sorts]
    named = bool(speakers)
    if not named and yours != (mine or bool(not yours and _OWN.search(asked))):
        speakers = frozenset(speaker for speaker in log.speakers if (speaker[0] == "assistant") == yours)
    rare_name = any(0 < log.index.frequency(name, end) <= _RARE for name in mentioned)
    stranger = not (past or carries_on) and any(not log.index.frequency(name, end) for name in mentioned)
    wording = Wording(
        recollects,
        max(asking, bool(question) * WEIGHTS.any_question * (1 + past)),
        past,
        rare_name,
        stranger,
        carries_on,
    )
    return Query(text if said else "", terms, whole, speakers, named, wants, period, pointed, wording)


def _question_in(text: str) -> tuple[str, float]:
    """The sentences that ask or order, and how far the message is just a brief question, from 0 to 1."""
    sentences = [text[start:end] for start, end in split_sentences(text)]
    questions = [one for one in sentences if cues.asks(one) or cues.orders(one)]
    question = " ".join(questions)
    asked = terms_and_marks(question) - marks.ALL
    told = terms_and_marks(text) - asked - marks.ALL - _small_talk()
    rest = len(told) + (len(sentences) - len(questions)) / 2
    share = (len(asked) + 1) / (len(asked) + 1 + rest) if question else 0
    return question, min(1, max(0, (share - 0.55) / 0.4)) * min(1, _BRIEF / (len(asked) or 1))


def _own_terms(log: Log, text: str, question: str, names: set[str], end: int) -> dict[str, float]:
    spoken = () if cues.is_backchannel(text) else content_terms(_TASK.sub("", text))
    skipped, vague = terms_of("asking") | names, terms_of("vague")
    said = {term: WEIGHTS.vague if term in vague else 1.0 for term in spoken if term not in skipped}
    for term in said.keys() - terms_and_marks(question or text):
        said[term] *= WEIGHTS.preface
    for term in list(said)[:_MOST_EXPANDED]:
        for half in log.index.halves(term, end):
            said.setdefault(half, WEIGHTS.variant)
    return said


def _wants(plain: str) -> frozenset[str]:
    """What the message asks for, and for "You said $90, right?" another value of that sort."""
    wants = {mark for pattern, wanted in _WANTS if pattern.search(plain) for mark in wanted}
    said = terms_and_marks(plain)
    return frozenset(wants | ({marks.MONEY} if marks.MONEY in said else said & {marks.FIGURE, marks.DATE}))


def _weighed(
    log: Log, said: dict[str, float], own: list[str], names: set[str], end: int
) -> tuple[list[Term], float]:
    """The rarest terms and then what may stand for them; and what a passage that matched well would weigh."""
    index = log.index
    counts = {term: index.frequency(term, end) for term in said}
    weights = {
        term: share * idf(max(1, counts[term]), end) ** WEIGHTS.sharpness for term, share in said.items()
    }
    found = sorted((term for term in said if counts[term]), key=lambda term: -weights[term])[:_MOST_TERMS]
    terms = [Term((term,), weights[term]) for term in found]
    for term in own if len(own) <= _MOST_EXPANDED else ():
        for share, others in (
            (WEIGHTS.variant, index.variants(term)),
            (WEIGHTS.related, _related().get(term, ())),
        ):
            # A common word would drown the rare ones that it is grouped with.
            known = {
                other: count
                for other in others
                if other not in said and 0 < (count := index.frequency(other, end)) <= 3 + end * _COMMON
            }
            if known and share:
                weight = share * idf(min(end, sum(known.values()) + counts[term]), end) ** WEIGHTS.sharpness
                terms.append(Term(tuple(known), weight, found.index(term) if term in found else None))
    # A word that was never said may be another word for one that was. A name hardly is.
    asked = [weights[term] * (1 if counts[term] else 2 if term in names else 0.5) for term in said]
    return terms, sum(sorted(asked, reverse=True)[:_RAREST])


def _follows_on(plain: str, terms: int) -> bool:
    """Whether the message is too short to name its own subject, as "and the year?" is."""
    if len(plain) > 12 * _SHORT_WORDS or cues.is_backchannel(plain):
        return False
    if not plain.isascii() and len(plain) <= _SHORT_WORDS + 3 and " " not in plain[1:]:
        return bool(_FOLLOWS_ON.search(plain)) or (terms <= 3 and cues.asks(plain))
    length = len(words(plain))
    if _FOLLOWS_ON.search(plain):
        return length <= _SHORT_WORDS and terms <= 2
    # "Which year?" and "What was the price?" lack a subject; "What is your headcount?" has one.
    return length <= 5 and terms <= 1 and bool(_LACKS_SUBJECT.fullmatch(plain.rstrip()))


def _turn_before(log: Log, end: int) -> list[str]:
    """The last things said, nearest first, back to a user's message that names a subject."""
    found = []
    for entry in log.before(end):
        found.append(log.entries[entry].body[-200:])
        if log.message_of(entry).side == "user" and len(content_terms(found[-1])) > 1:
            break
    return found


def _borrowed(log: Log, before: list[str], end: int) -> list[str]:
    said = dict.fromkeys(term for text in reversed(before) for term in content_terms(text))
    counts = {term: log.index.frequency(term, end) for term in said if term not in terms_of("asking")}
    # Each has been said once, just now.
    return sorted((term for term in counts if 1 < counts[term] <= 3 + end * _COMMON), key=counts.__getitem__)[
        :_MOST_BORROWED
    ]


def _named_speakers(log: Log, text: str, end: int) -> tuple[frozenset[Speaker], set[str]]:
    """The speakers that the text names, even misspelt, and the terms that named them."""
    known = [
        one for one, first in log.speakers.items() if first < end and one[1] and one[1].lower() != one[0]
    ]
    if not known:
        return frozenset(), set()
    said = set(content_terms(text))
    strange = [term for term in cues.names_in(" " + text) if len(term) > 3]
    speakers, names = set(), set()
    for speaker in known[:_MOST_SPEAKERS]:
        for part in content_terms(speaker[1] or ""):
            alike = {term for term in strange if JaroWinkler.similarity(term, part) >= 0.86}
            if naming := said & {part} or {term for term in alike if log.index.frequency(term, end) < 3}:
                speakers.add(speaker)
                names |= naming
    return frozenset(speakers), names


def _period(log: Log, text: str, end: int) -> Period | None:
    days = (date_of(day) for day, entries in reversed(log.days.items()) if entries[0] < end)
    return period_in(text, today) if (today := next(filter(None, days), None)) else None


@cache
def _small_talk() -> frozenset[str]:
    return frozenset[str]().union(*map(terms_of, ("courtesies", "arrangements", "asking", "no_subject")))


@cache
def _related() -> dict[str, tuple[str, ...]]:
    lists = tomllib.loads(Path(__file__).with_name("related.toml").read_text("utf-8"))
    related: dict[str, dict[str, None]] = {}
    for name, lines in lists.items():
        for stems in map(content_terms, lines):
            for stem in stems if name == "alike" else stems[:1]:
                related.setdefault(stem, {}).update(dict.fromkeys(stems))
    return {stem: tuple(other for other in others if other != stem) for stem, others in related.items()}
