"""The statements of a log, each read with the question that it answers, and the talk that shakes them."""

import re
from bisect import bisect_left
from dataclasses import replace
from itertools import islice

from ..core.analysis import Passage, Ref
from ..core.context import in_context, question_of
from ..core.log import Log
from ..text.bonds import Bonds
from ..text.grammar import skip
from ..text.lexicon import EN, PHRASES, table, union
from ..text.retractions import corrects, denies, reopens, takes_back
from ..text.tokens import Tokens, english_evidence
from .reading import Statement, statements_of
from .vocabulary import stems

_LONGEST = 2000  # characters of a sentence that is read
_REPLIED_TO = 3  # the last sentences of a message, which a bare "No" or "Sorry" may mean
_ROLE_PLAY_LASTS = 30  # entries
_ROLE_PLAY = re.compile(
    r"\b(?:let['’]s|let us|can we|please) (?:\w+ ){0,2}(?:role.?play|pretend)|\Apretend\b", re.I
)
_QUOTE_MARKS = frozenset('"“”„«»')
_YES = frozenset({"yes", "yeah", "yep", "yup", "correct", "exactly", "absolutely"})
_NO = frozenset({"no", "nope", "nah", "never"})
_ECHO = union("subjects loose_subjects auxiliaries interjections") | {"right", "correct", "true", "not"}
_TURNED = {"you": "we", "your": "our", "i": "you", "my": "your", "any": ""}
_ASKING = frozenset({"what", "which", "who", "where", "when", "how"})
_HOW = frozenset({"many", "much", "big", "large", "long", "often", "far", "old", "heavy", "time"})


def statements(log: Log, ref: Ref) -> list[Statement]:
    """A question states nothing. A bare answer states what it was asked, with the gap filled."""
    memo = log.memo.statements
    if ref not in memo:
        memo[ref] = _read(log, ref)
    return memo[ref]  # type: ignore[no-any-return]


def asked(log: Log, ref: Ref) -> Ref | None:
    """The question that this sentence is the first to answer."""
    if ref.entry in log.steps or any(
        one.terms - stems("vague") for one in log.entries[ref.entry].sentences[: ref.sentence]
    ):
        return None
    return next((one for one in reversed(question_of(log, ref.entry)) if log.sentence(one).asks), None)


def is_meant(log: Log, ref: Ref, *, verbatim: bool = False) -> bool:
    """Whether the words are the speaker's own: not quoted, supposed, played or, unless `verbatim`, listed."""
    if ref.entry in log.steps:
        return not log.steps[ref.entry].parts[-1].failed
    for postings in map(log.index.postings, ("pretend", "roleplay", "role")):
        lately = postings[
            bisect_left(postings, ref.entry - _ROLE_PLAY_LASTS) : bisect_left(postings, ref.entry)
        ]
        if any(_ROLE_PLAY.search(log.entries[entry].body) for entry in lately):
            return False
    before = (
        Tokens(log.sentence(one).text) for at in islice(log.before(ref.entry), 1) for one in log.refs(at)[-4:]
    )
    frames = [Ref(ref.entry, at) for at in _bonds(log, ref.entry).frames(ref.sentence)]
    disowning = (one for one in frames if not verbatim or _disowns(log, one, ref))
    return not (any(map(_supposes, before)) or any(disowning))


def is_announced(log: Log, ref: Ref) -> bool:
    """Whether the sentence, or the one before it, tells of a correction or a change."""
    sentences = log.entries[ref.entry].sentences[max(0, ref.sentence - 1) : ref.sentence + 1]
    return any(
        _owns_up(said) or not table("claims")["announcing"].isdisjoint(said.keys)
        for said in (Tokens(one.text) for one in sentences)
    )


def shaken_by(log: Log, ref: Ref, *, verbatim: bool = False) -> list[Ref]:
    """The sentences that limit this one, take it back, deny it or may replace it.

    It takes more to shake a `verbatim` quotation, which claims only that the words were said.
    """
    if ref.entry in log.steps:
        return []
    found = [Ref(ref.entry, at) for at in _bonds(log, ref.entry).limits(ref.sentence) if at > ref.sentence]
    found = [one for one in found if not verbatim or _undoes(Tokens(log.sentence(one).text))]
    end, terms = len(log.entries), log.sentence(ref).terms - stems("vague")
    closes = len(log.entries[ref.entry].sentences) - ref.sentence <= _REPLIED_TO
    for entry in islice(log.after(ref.entry, end), 2 * closes):
        opening = Tokens(log.entries[entry].sentences[0].text)
        if log.same_speaker(entry, ref.entry):
            shakes = _takes_back(opening)
        else:  # "I don't ..." is about its own speaker, so it denies only what was said of them
            own = opening.key(skip(opening, 0, EN.interjections)) in ("i", "we")
            addressed = not {"you", "your"}.isdisjoint(Tokens(log.sentence(ref).text).keys)
            shakes = (
                denies(opening) and (addressed or not own) and not log.sentence(log.refs(ref.entry)[-1]).asks
            )
        found += log.refs(entry)[: 2 * shakes]
    brought = in_context(log, Passage(ref.entry, ref.sentence, ref.sentence + 1), end) or ()
    for later in sorted(one for one in brought if one > ref and log.same_speaker(one.entry, ref.entry)):
        theirs = log.sentence(later).terms - stems("vague")
        if 3 * len(terms & theirs) >= max(1, len(terms), len(theirs)) and is_announced(log, later):
            found.append(later)
    return found


def _disowns(log: Log, frame: Ref, ref: Ref) -> bool:
    """Whether a frame makes a sentence someone else's or nobody's, which it does not show by itself."""
    text = log.sentence(frame).text
    if frame > ref or not _QUOTE_MARKS.isdisjoint(log.sentence(ref).text):
        return False
    hands_over = text.endswith(":") and _bonds(log, ref.entry).is_reported(ref.sentence)
    return (
        hands_over
        or _supposes(said := Tokens(text))
        or PHRASES.frames.within(said.keys)
        or not _QUOTE_MARKS.isdisjoint(text)
    )


def _undoes(said: Tokens) -> bool:
    edges = said.keys[:3] + said.keys[-2:]
    return _takes_back(said) or not union("conditions verdicts").isdisjoint(edges)


def _takes_back(said: Tokens) -> bool:
    return corrects(said) or takes_back(said, english=english_evidence(said) > 0)


def _owns_up(said: Tokens) -> bool:
    return corrects(said) or reopens(said)


def _bonds(log: Log, entry: int) -> Bonds:
    return Bonds(log.entries[entry].body, log.entries[entry].layout.spans)


def _supposes(said: Tokens) -> bool:
    start = skip(said, 0, EN.interjections)
    unreal = said.key(start) == "if" and not {"would", "could", "were", "will"}.isdisjoint(said.keys)
    return (
        unreal
        or bool(PHRASES.frame_openers.ends(said.keys, start))
        or PHRASES.past_settings.within(said.keys)
    )


def _read(log: Log, ref: Ref) -> list[Statement]:
    sentence = log.sentence(ref)
    if sentence.asks or len(sentence.text) > _LONGEST or (sentence.literal and ref.entry not in log.steps):
        return []
    own, question = statements_of(sentence.text), asked(log, ref)
    if question is None or len(text := log.sentence(question).text) > _LONGEST:
        return own
    asking = Tokens(text)
    if filled := _confirmed(asking, Tokens(sentence.text), own):
        return filled
    parts = statements_of(text)
    elsewhere = any(
        one.negated or one.limits - {"can", "could", "when"} or one.terms & stems("elsewhere")
        for one in parts
    )
    if own and _is_bare(own[0]) and not elsewhere and (whole := _filled(asking, sentence.text)):
        return whole
    if elsewhere:
        return [replace(one, limits=one.limits | {"would"}) if _is_bare(one) else one for one in own]
    topic = frozenset[str]().union(*(one.terms for one in parts)) - stems("vague")
    return [replace(one, topic=topic) for one in own[:1]] + own[1:]


def _is_bare(one: Statement) -> bool:
    verbless = not one.verb or (one.verb == "be" and one.points and not one.subject)
    return verbless and bool(one.figures or one.names)


def _filled(question: Tokens, answer: str) -> list[Statement]:
    """ "What do you pay?" and "$49." give "we pay $49"."""
    start = skip(question, 0, EN.interjections)
    verb = next((at for at in range(start, len(question)) if question.keys[at] in EN.auxiliaries), None)
    if question.key(start) not in _ASKING or verb is None or "and" in question.keys[start:]:
        return []
    if any(question.pauses[verb + 1 : -1]):
        return []
    said = Tokens(answer)
    opening = skip(said, 0, EN.interjections)
    opening += 2 * (said.key(opening) in ("it", "that") and said.key(opening + 1) in EN.copulas)
    stop = said.next_pause(opening) if opening < len(said) else opening
    value = [said.words[at] if said.words[at].istitle() else said.keys[at] for at in range(opening, stop)]
    counted = [key for key in question.keys[start + 1 : verb] if key not in _HOW and key not in value]
    if question.key(start) == "where" and said.key(opening) not in EN.prepositions:
        value.insert(0, "in")
    rest = answer[said.starts()[stop] :]
    return _uninverted(question, verb, f"{' '.join([*value, *counted])}{rest}")


def _confirmed(question: Tokens, said: Tokens, own: list[Statement]) -> list[Statement]:
    """ "Do you have a car?" and "No." give "we have no car". A reply that says more speaks for itself."""
    keys = set(said.keys)
    if own and any(one.figures or one.terms - {"correct", "true"} for one in own):
        return []
    agrees, denies = not _YES.isdisjoint(keys), not _NO.isdisjoint(keys)
    if agrees == denies or not keys <= _ECHO | _YES | _NO or (agrees and "not" in keys):
        return []
    start = skip(question, 0, EN.interjections)
    if question.key(start) in EN.auxiliaries:
        found = _uninverted(question, start, "")
    elif agrees and question.keys[-1] in ("right", "correct") and question.pauses[-2]:  # "..., right?"
        if question.key(start) == "you" and question.key(start + 1) in ("said", "mentioned"):
            start += 2
        found = statements_of(_turned(question, range(start, len(question) - 1)))
    else:
        return []
    if len(found) != 1 or found[0].negated or found[0].limits:
        return []
    return [replace(found[0], negated=denies)]


def _uninverted(question: Tokens, verb: int, ending: str) -> list[Statement]:
    auxiliary, rest = question.keys[verb], range(verb + 1, len(question))
    if auxiliary in ("do", "does", "did"):
        text = _turned(question, rest)
    elif question.key(verb + 1) in union("subjects loose_subjects"):
        text = f"{_turned(question, rest[:1])} {auxiliary} {_turned(question, rest[1:])}"
    else:
        text = f"{_turned(question, rest)} {auxiliary}"
    found = statements_of(f"{text} {ending}")
    if auxiliary == "did":
        found[:1] = [replace(one, tense="past") for one in found[:1]]
    return found


def _turned(question: Tokens, span: range) -> str:
    """The words as the one who is asked would say them."""
    keys = question.keys
    return " ".join(
        question.words[at] if question.is_name(at) else _TURNED.get(keys[at], keys[at]) for at in span
    )
