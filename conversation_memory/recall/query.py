"""Reads the newest message as a search: its terms, whose words it wants, and of what sort and date."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import JaroWinkler

from ..core.archive import Archive
from ..core.index import idf
from ..text import cues
from ..text.dates import Period, date_of, period_in
from ..text.marks import CONDITION, DATE, FIGURE, MONEY, REASON, WHEN, YEAR
from ..text.terms import content_terms, terms_and_marks, words

_SHARPNESS = 1.3  # questions are short, and their one rare word matters more than BM25 would have it
_VARIANT_SHARE = 0.7
_RELATED_SHARE = 0.6
_VAGUE_SHARE = 0.6
_COMMON = 0.08  # a word in more than this share of the messages stands for no other
# The share of the question's rarest terms that some passage must hold, or nothing is recalled.
_LEAST_IF_PERSONAL, _LEAST_OTHERWISE, _RAREST = 0.1, 0.35, 4
_RARE = 2  # a term in no more messages than this is enough, unless the question names only strangers
_EDGE = 1000  # characters read at each end of a long message
_MOST_TERMS = 20
_MOST_EXPANDED = 12  # a longer message has words enough of its own
_SHORT_WORDS = 8
_MOST_SPEAKERS = 50
_MOST_BORROWED = 6

# Words about the asking itself.
_ASKING = frozenset(
    content_terms("""say tell mention remind remember recall ask earlier previously ago exactly please many
    conversation discuss talk describe express likely might type thanks thank hello hi hey bye goodbye
    correct depend happen wondering sorry actually anything something else""")
)
# Words that a question uses freely, and that a conversation is too small to show to be common.
_VAGUE = frozenset(
    content_terms("""someone somebody anyone everyone long big give get go come take make try use work new
    next last time day way good well want need keep hold put happen lot still ever usually""")
)
_WANTS = [
    (re.compile(rf"\b(?:{pattern})"), frozenset(marks))
    for pattern, marks in (
        (r"how much|price|cost|pay\b|paid|charge|spen[dt]|fee\b|salary|budget|revenue|dollars", {MONEY}),
        (r"how (?:many|big|large|old|long|often|much)|number of|headcount|size\b|percent", {FIGURE}),
        (
            r"\Awhen\b|when (?:did|was|is|do|will)|(?:what|which|the) (?:year|month|date|day)",
            {YEAR, DATE, WHEN},
        ),
        (r"why\b|reason", {REASON}),
        (r"depend|condition|prerequisite|(?:has|have|needs?) to happen", {CONDITION}),
    )
]
_FOLLOWS_ON = re.compile(
    r"\A\W*(?:and|but|so|also|what about|how about)\b|\b(?:it|its|that|they|them|their|there|those|he|she)\b|"
    r"\A(?:那|还有|では|じゃあ|それ)|呢"
)
_LACKS_SUBJECT = re.compile(
    r"(?:\w+ )?(?:why|when|where|who|whom|which|what|how)\b(?!.*\b(?:your|my|our|you|is an?)\b).*|"
    r"the \w+\?|.*\b(?:more|else|again)\W*"
)
_TAG = r", (?:right|correct|yes|no|\w+n't \w+)\?"  # as in a claim to be checked
_PERSONAL = re.compile(r"\b(?:you|your|yours|i|my|we|our|earlier|said|mentioned)\b|[你您我私]|" + _TAG)
_POLITE = re.compile(
    r"\b(?:(?:can|could|will|thank) you|do you know|(?:how|can|should) (?:do |can |should )?i)\b"
)
_TASK = re.compile(
    r"\A(?:please )?(?:write|explain|list|show|give|name|suggest|create|make)\b", re.IGNORECASE
)
_ABOUT_A_NAME = re.compile(r"\b(?:of|in|about|the) [A-Z]")  # a subject, where a bare name may be a speaker
_YOURS = re.compile(r"\byou(?:'d| had| have)? (?:sa(?:y|id)|t(?:ell|old)|mention|recommend|suggest|g[ai]ve)")
_MINE = re.compile(r"\bi(?:'d| had| have)? (?:sa(?:y|id)|t(?:ell|old)|mention|g[ai]ve)")

Speaker = tuple[str, str | None]


class Term(NamedTuple):
    """One word of the question, or the words that may stand for it."""

    stems: tuple[str, ...]
    weight: float
    stands_for: int | None = None  # the position of the question's own word, beside which this adds nothing


@dataclass(frozen=True)
class Query:
    text: str  # with the turn before, if it borrows from that
    searches: bool  # false for a "Thanks!", which names nothing to look for
    terms: list[Term]
    least: float  # what the best passage must weigh, for anything to be relevant
    speakers: frozenset[Speaker]
    named: bool  # whether the speakers were named, which is surer than "you said"
    wants: frozenset[str]  # the marks that an answer is likely to bear
    period: Period | None


def read_query(archive: Archive, asked: int, size: int) -> Query:
    """`size` is the number of index entries that may be searched."""
    text = _ends(archive.speech(asked).text)
    plain, period = cues.plain(text), _period(archive, text, size)
    speakers, names = _named_speakers(archive, text, size)
    spoken = () if cues.is_backchannel(text) else content_terms(_TASK.sub("", text))
    said = {
        term: _VAGUE_SHARE if term in _VAGUE else 1.0
        for term in spoken
        if term not in _ASKING and term not in names
    }
    for term in list(said)[:_MOST_EXPANDED]:
        for half in archive.index.halves(term, size):
            said.setdefault(half, _VARIANT_SHARE)
    own, wants = len(said), _wants(plain)
    if _follows_on(plain, own):
        before = _turn_before(archive, asked)
        text = " ".join([*(earlier[-200:] for earlier, _ in reversed(before)), text])
        for term, share in _borrowed(archive, before, size):
            if term not in names:
                said.setdefault(term, share)
    mentioned = cues.names_in(text)
    terms, whole = _weighed(archive, said, size, own, mentioned, 2.0 if _ABOUT_A_NAME.search(text) else 1.0)
    personal = speakers or period or len(said) > own or _PERSONAL.search(_POLITE.sub("", plain))
    least = whole * (_LEAST_IF_PERSONAL if personal else _LEAST_OTHERWISE)
    if not mentioned or any(archive.index.frequency(term, size) for term in mentioned):
        least = min(least, idf(_RARE, size) ** _SHARPNESS)
    if personal and MONEY in wants and not terms:  # "You said $90, right?"
        terms, least = [Term((MONEY,), 1.0)], 0
    named = bool(speakers)
    if not named and (yours := bool(_YOURS.search(plain))) != bool(_MINE.search(plain)):
        speakers = frozenset(
            speaker for speaker in archive.index.speakers if (speaker[0] == "assistant") == yours
        )
    return Query(text, bool(said), terms, least, speakers, named, wants, period)


def _wants(plain: str) -> frozenset[str]:
    """What the question asks for, and for "You said $90, right?" another value of that sort."""
    wants = {mark for pattern, marks in _WANTS if pattern.search(plain) for mark in marks}
    said = terms_and_marks(plain)
    return frozenset(wants | ({MONEY} if MONEY in said else said & {FIGURE, DATE}))


def _weighed(
    archive: Archive, said: dict[str, float], size: int, own: int, names: set[str], strange: float
) -> tuple[list[Term], float]:
    """The rarest terms and then what may stand for them; and what a passage that matched well would weigh."""
    index = archive.index
    counts = {term: index.frequency(term, size) for term in said}
    weights = {term: share * idf(max(1, counts[term]), size) ** _SHARPNESS for term, share in said.items()}
    found = sorted((term for term in said if counts[term]), key=lambda term: -weights[term])[:_MOST_TERMS]
    terms = [Term((term,), weights[term]) for term in found]
    for term in list(said)[:own] if own <= _MOST_EXPANDED else ():
        variants, related = index.variants(term, size), _related().get(term, ())
        for share, others in ((_VARIANT_SHARE, variants), (_RELATED_SHARE, related)):
            # A common word would drown the rare ones that it is grouped with.
            known = {
                other: count
                for other in others
                if other not in said and 0 < (count := index.frequency(other, size)) <= 3 + size * _COMMON
            }
            if known:
                weight = share * idf(min(size, sum(known.values()) + counts[term]), size) ** _SHARPNESS
                terms.append(Term(tuple(known), weight, found.index(term) if term in found else None))
    # A word that was never said may be another word for one that was. A name hardly is.
    asked = [
        weights[term] * (1 if counts[term] else 0.5) for term in said if counts[term] or term not in names
    ]
    asked += [strange * weights[term] for term in said if term in names and not counts[term]][:1]
    return terms, sum(sorted(asked, reverse=True)[:_RAREST])


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]} {text[-_EDGE:]}"


def _follows_on(plain: str, terms: int) -> bool:
    """Whether the message is too short to name its own subject, as "and the year?" is."""
    if len(plain) > 12 * _SHORT_WORDS or cues.is_backchannel(plain):
        return False
    if not plain.isascii() and len(plain) <= _SHORT_WORDS + 2 and " " not in plain:
        return bool(_FOLLOWS_ON.search(plain)) or (terms <= 3 and cues.asks(plain))
    length = len(words(plain))
    if _FOLLOWS_ON.search(plain):
        return length <= _SHORT_WORDS and terms <= 2
    # "Which year?" and "What was the price?" lack a subject; "What is your headcount?" has one.
    return length <= 5 and terms <= 1 and bool(_LACKS_SUBJECT.fullmatch(plain.strip()))


def _borrowed(archive: Archive, before: list[tuple[str, float]], size: int) -> list[tuple[str, float]]:
    shares: dict[str, float] = {}
    for text, share in before:
        for term in content_terms(text):
            shares[term] = max(share, shares.get(term, 0.0))
    counts = {term: archive.index.frequency(term, size) for term in shares if term not in _ASKING}
    known = [term for term, count in counts.items() if count]
    known.sort(key=lambda term: -shares[term] * idf(counts[term], size))
    return [(term, shares[term]) for term in known[:_MOST_BORROWED]]


def _turn_before(archive: Archive, asked: int) -> list[tuple[str, float]]:
    """The last things said, back to a user message that names a subject, each with its weight."""
    messages, found = archive.history.messages, []
    for index in range(asked - 1, max(-1, asked - 200), -1):
        if text := messages[index].speech.text[-_EDGE // 2 :]:
            found.append((text, 0.8 if messages[index].side == "user" or len(text) < 160 else 0.4))
            if len(found) == 6 or (messages[index].side == "user" and len(content_terms(text)) > 1):
                break
    return found


def _named_speakers(archive: Archive, text: str, size: int) -> tuple[frozenset[Speaker], set[str]]:
    """The speakers that the text names, even misspelt, and the terms that named them."""
    known = [
        s for s, first in archive.index.speakers.items() if first < size and s[1] and s[1].lower() != s[0]
    ]
    if not known:
        return frozenset(), set()
    said = set(content_terms(text))
    strange = [term for term in cues.names_in(" " + text) if len(term) > 3]
    speakers, names = set(), set()
    for speaker in known[:_MOST_SPEAKERS]:
        for part in content_terms(speaker[1] or ""):
            alike = {term for term in strange if JaroWinkler.similarity(term, part) >= 0.86}
            if naming := said & {part} or {term for term in alike if archive.index.frequency(term, size) < 3}:
                speakers.add(speaker)
                names |= naming
    return frozenset(speakers), names


def _period(archive: Archive, text: str, size: int) -> Period | None:
    days = (date_of(day) for day, entries in reversed(archive.index.days.items()) if entries[0] < size)
    today = next(filter(None, days), None)
    return period_in(text, today) if today else None


@cache
def _related() -> dict[str, tuple[str, ...]]:
    lists = tomllib.loads(Path(__file__).with_name("related.toml").read_text("utf-8"))
    related: dict[str, dict[str, None]] = {}
    for name, lines in lists.items():
        for stems in map(content_terms, lines):
            for stem in stems if name == "alike" else stems[:1]:
                related.setdefault(stem, {}).update(dict.fromkeys(stems))
    return {stem: tuple(other for other in others if other != stem) for stem, others in related.items()}
