"""What a quoted sentence must bring along in order to stay true. Everything is quoted through `closure`.

    refers to    an antecedent, a frame or a limit within its own message       `Analysis.needs`
    answers      the question, or the words, that it replies to                 `_behind`
    outcome      the reply that settles it, or its speaker's own retraction     `_outcome`
    corrected    a later statement that says it was wrong, or has changed       `updates.py`
    revoked      what lifts a lasting instruction                               `instructions.py`

A wrong link only makes a quotation longer, while a missed one leaves a sentence to mislead, so the rules lean
towards linking. Only the first `end` entries are considered: the rest of the conversation is in the window.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..text import cues, marks
from ..text.bonds import EARLIER
from ..text.lexicon import EN
from ..text.retractions import concedes, denies, reopens
from ..text.terms import words
from ..text.tokens import Tokens
from .analysis import Ref
from .exchanges import opening_of, question_of, reply_to
from .log import Log
from .updates import corrections_of, subject_of, with_new_value

_MOST_SENTENCES = 40  # beyond those that were asked for; what needs more is not quoted
_OPENING = 3  # sentences of an answer that stand under its question
_FEW_TERMS = 6
_SHORT = 60  # characters
_SHORT_REPLY = 160
_ROLE_PLAY_LASTS = 30  # entries

_YOU = re.compile(r"\byour?\b", re.IGNORECASE)
_SUPPOSES = re.compile(
    r"(?:(?:so|and|now|okay|just|let's|but),? )*(?:imagine|suppose|pretend|say you|what if|hypothetically|"
    r"in an ideal world|if you (?:had|could|were|won))\b"
)
_ROLE_PLAY = re.compile(
    r"\b(?:let's|let us|can we|we'll|please) (?:\w+ ){0,2}(?:role.?play|pretend)|\Apretend\b"
)


def closure(log: Log, refs: Iterable[Ref], end: int) -> frozenset[Ref] | None:
    """These sentences and all that they need, or None if that is too much to quote."""
    log.read_up_to(end)
    asked = list(refs)
    # An entry that is quoted whole cannot lack a sentence of its own, which spares most of the reading.
    whole = asked[0].entry if asked and len(asked) > 1 and asked == log.refs(asked[0].entry) else None
    # A plain reaction is followed one step only, or a chat of short messages would be one long chain.
    waiting = [*asked, *(reaction for ref in asked for reaction in _ahead(log, ref, end).reaction)]
    found: set[Ref] = set()
    answers: list[Ref] = []
    while waiting:
        if (ref := waiting.pop()) not in found:
            found.add(ref)
            if len(found) > len(asked) + _MOST_SENTENCES:
                return None
            ahead = _ahead(log, ref, end)
            waiting += ahead.needs
            answers += ahead.answer
            if ref.entry != whole or ref.sentence < _OPENING - 1:
                waiting += _needs_behind(log, ref)
        if answers and not waiting:  # any part of its answer will do for a question
            quoted = {ref.entry for ref in found}
            waiting, answers = [ref for ref in answers if ref.entry not in quoted], []
    # What may have lifted an instruction is a guess, so what that needs in its turn is not followed.
    instructions = found & log.instructions.given.keys()
    return frozenset(found.union(*(log.instructions.revocations_of(ref, end) for ref in instructions)))


class _Ahead(NamedTuple):
    """What a sentence needs of the entries after it, as of `end`."""

    end: int = 0
    horizon: int = 0  # how far its replies were looked for
    outcome: tuple[Ref, ...] = ()
    reaction: tuple[Ref, ...] = ()
    answer: tuple[Ref, ...] = ()
    needs: tuple[Ref, ...] = ()


def _ahead(log: Log, ref: Ref, end: int) -> _Ahead:
    memo = log.memo["ahead"]
    known: _Ahead = memo.get(ref) or _Ahead()
    if known.end == end or ref.entry in log.calls:
        return known
    _, horizon, outcome, reaction, answer, _ = known
    if horizon != (horizon := min(end, log.horizon(ref.entry))):
        outcome, reaction = tuple(_outcome(log, ref, horizon)), tuple(_reaction(log, ref, horizon))
        reply = reply_to(log, ref.entry, horizon) if log.sentence(ref).asks else None
        answer = () if reply is None else tuple(opening_of(log, reply))
    needs = (*outcome, *corrections_of(log, ref, end))
    if ref in log.instructions.given:  # only its giver can change it
        needs = tuple(later for later in needs if log.same_speaker(ref.entry, later.entry))
    memo[ref] = known = _Ahead(end, horizon, outcome, reaction, answer, needs)
    return known


def _needs_behind(log: Log, ref: Ref) -> tuple[Ref, ...]:
    memo = log.memo["behind"]
    if ref not in memo:
        memo[ref] = tuple(_behind(log, ref))
    return memo[ref]  # type: ignore[no-any-return]


def _behind(log: Log, ref: Ref) -> Iterator[Ref]:
    entry, sentence = ref.entry, log.sentence(ref)
    needs = log.entries[entry].needs(ref.sentence)
    yield from (Ref(entry, other) for other in needs if other != EARLIER)
    if entry in log.calls:
        return
    if "correction" in sentence.kinds:
        yield from with_new_value(log, ref)[1:]
        if ref.sentence and subject_of(log, ref) - sentence.terms:  # its subject came before
            yield Ref(entry, ref.sentence - 1)
    if ref.sentence == 0 and (retracted := _retracted_by(log, entry)) is not None:
        yield from _contested(log, retracted, entry)
    if not sentence.asks:
        yield from _make_believe(log, ref)
    if ref in log.instructions.given and not sentence.text.lower().startswith(("yes", "no,")):
        return
    if ref.sentence == 0 and cues.is_polar(sentence.text):
        yield from question_of(log, entry) or _last_words(log, entry, by_other=True)
    elif sentence.is_courtesy and sentence.terms:  # it asserts nothing, so it cannot mislead
        return
    elif EARLIER in needs:
        yield from question_of(log, entry) or _last_words(log, entry, by_other=False)
    elif ref.sentence < _OPENING and not sentence.asks and (question := question_of(log, entry)):
        yield from question if _is_framed(log, ref, question) else ()


def _outcome(log: Log, ref: Ref, end: int) -> Iterator[Ref]:
    """An exchange is the unit: what awaits a reply is quoted with it, and what was denied with the denial."""
    entry, sentence = ref.entry, log.sentence(ref)
    for later in log.after(entry, end):
        if log.same_speaker(entry, later):
            if _retracted_by(log, later) == entry and ref in _contested(log, entry, later):
                yield from _objection(log, later)
            break
    reply = reply_to(log, entry, end)
    if reply is None:
        return
    if sentence.asks:
        decisive = cues.is_yes_or_no_question(sentence.text) or cues.is_polar(log.entries[reply].body)
        yield from opening_of(log, reply) if decisive else ()
    elif not (sentence.literal or ref in log.instructions.given) and cues.proposes(sentence.text):
        yield from opening_of(log, reply)
    elif _objects(log, reply, entry):
        # What is said about the other speaker holds only if their reply lets it stand.
        about_them = sentence.weight >= 1 and _YOU.search(sentence.text)
        if about_them or (not question_of(log, reply) and ref in _contested(log, entry, reply)):
            yield from _objection(log, reply)


def _reaction(log: Log, ref: Ref, end: int) -> list[Ref]:
    """A reply that is short, or opens by pointing back, belongs to the facts that it follows."""
    entry, sentence = ref.entry, log.sentence(ref)
    if entry in log.calls or sentence.asks or sentence.kinds.isdisjoint(cues.VALUES | {"decision"}):
        return []
    reply = reply_to(log, entry, end)
    if reply is None or question_of(log, reply) or ref in log.instructions.given:
        return []
    said = log.entries[reply]
    first = next((at for at, one in enumerate(said.sentences[:2]) if not one.is_courtesy), None)
    if first is None or said.sentences[first].asks or len(said.sentences[first].text) > _SHORT_REPLY:
        return []
    reaction = said.sentences[first]
    if (
        sentence.kinds.isdisjoint(cues.CONCRETE)
        and len(reaction.terms) > _OPENING
        and marks.NEGATION not in reaction.said
    ):
        return []  # in a chat, most remarks hold a name
    follows = len(said.body) <= _SHORT_REPLY or EARLIER in said.needs(first)
    concerned = len(log.entries[entry].sentences) <= _OPENING or ref in _contested(log, entry, reply)
    return [Ref(reply, first)] if follows and concerned else []


def _objects(log: Log, reply: int, entry: int) -> bool:
    """Whether a reply denies an entry, or answers its figure with another."""
    memo, opening = log.memo["objects"], log.entries[reply].sentences[0]
    if (reply, entry) not in memo:
        about_them = opening.kinds & cues.CONCRETE and _YOU.search(log.entries[entry].body[-200:])
        memo[reply, entry] = (
            about_them or denies(Tokens(opening.text[:_SHORT])) or _refigures(log, reply, entry)
        )
    return bool(memo[reply, entry])


def _retracted_by(log: Log, entry: int) -> int | None:
    """The speaker's own last entry, if this one takes it back, unprompted or after a "Really?"."""
    memo = log.memo["retracted"]
    if entry not in memo:
        memo[entry] = _find_retracted(log, entry)
    return memo[entry]  # type: ignore[no-any-return]


def _find_retracted(log: Log, entry: int) -> int | None:
    earlier = list(log.before(entry))
    own = next((other for other in earlier if log.same_speaker(other, entry)), None)
    if own is None or log.entries[entry].sentences[0].literal:
        return None
    between = "" if earlier[0] == own else log.entries[earlier[0]].body
    opening = Tokens(log.entries[entry].sentences[0].text[: 2 * _SHORT])
    retracts = reopens(opening)
    echoes = between.endswith("?") and len(words(between)) <= 2 and retracts  # "Six?"
    if echoes or (len(between) <= _SHORT and not EN.challenges.isdisjoint(words(between))):
        return own if retracts or concedes(opening) or _refigures(log, entry, own) else None
    if question_of(log, entry):
        return None
    # "We paid $12." after "We paid $11." is a log. So is a third bare figure after a second.
    bare = len(between) <= _SHORT // 4 and _refigures(log, entry, own) and _is_bare(log, entry)
    return own if retracts or (bare and not _is_bare(log, own)) else None


def _is_bare(log: Log, entry: int) -> bool:
    return all(term in marks.ALL or cues.is_figure(term) for term in log.entries[entry].said)


def _refigures(log: Log, entry: int, earlier: int) -> bool:
    """Whatever the language, a few words that bring a new figure, and nothing else, may put one right."""
    said = log.entries[entry]
    if len(said.body) > _SHORT or "?" in said.body:
        return False
    before = log.entries[earlier].said
    new = set(said.said).difference(before, marks.ALL)
    return bool(new) and all(map(cues.is_figure, new)) and not marks.VALUES.isdisjoint(before)


def _objection(log: Log, entry: int) -> list[Ref]:
    """Its opening, and the right value if that follows."""
    sentences = log.entries[entry].sentences[:_OPENING]
    value = next((at for at, sentence in enumerate(sentences) if sentence.kinds & cues.CONCRETE), None)
    brief = len(sentences) > 1 and len(sentences[0].terms) < 3 and not sentences[1].asks
    return [Ref(entry, 0), Ref(entry, int(brief) if value is None else value)]


def _contested(log: Log, entry: int, objection: int) -> list[Ref]:
    """The sentences that a "Sorry, no, 15." may be about: those that are like it, or else the last."""
    sentences, fixes = log.entries[entry].sentences, list(map(log.sentence, _objection(log, objection)))
    concrete, terms = any(fix.kinds & cues.CONCRETE for fix in fixes), fixes[0].terms | fixes[1].terms
    alike = [
        at
        for at, sentence in enumerate(sentences)
        if len(sentence.terms & terms) > 1 or (concrete and not marks.VALUES.isdisjoint(sentence.said))
    ]
    return [Ref(entry, at) for at in alike[-8:] or [len(sentences) - 1]]


def _is_framed(log: Log, ref: Ref, question: list[Ref]) -> bool:
    """Whether an early sentence of an answer leaves it to the question to say what it is about."""
    sentence, asked = log.sentence(ref), list(map(log.sentence, question))
    if any(cues.shifts_frame(one.text) for one in asked):
        return True
    if not all(before.is_courtesy for before in log.entries[ref.entry].sentences[: ref.sentence]):
        return False
    if not sentence.kinds & {"name", "first person"}:
        return True
    return len(sentence.terms) <= _FEW_TERMS and all(sentence.terms.isdisjoint(one.terms) for one in asked)


def _make_believe(log: Log, ref: Ref) -> list[Ref]:
    """The earlier sentences that open a role-play, or ask the speaker to suppose something."""
    memo, entry = log.memo["make-believe"], ref.entry
    if entry not in memo:
        question = question_of(log, entry)
        asked = question[0].entry if question else next(log.before(entry), None)
        refs = [] if asked is None or asked in log.calls else log.refs(asked)[-4:]
        found = [one for one in refs if _SUPPOSES.match(cues.plain(log.sentence(one).text[:_SHORT]))]
        for postings in map(log.index.postings, ("pretend", "roleplay", "role")):
            recent = postings[
                bisect_left(postings, entry - _ROLE_PLAY_LASTS) : bisect_left(postings, entry + 1)
            ]
            spoken = (other for other in recent if not (other in log.calls or log.entries[other].pasted))
            opened = (one for other in spoken for one in log.refs(other))
            found += [one for one in opened if _ROLE_PLAY.search(cues.plain(log.sentence(one).text))][-1:]
        memo[entry] = found
    return [one for one in memo[entry] if one < ref]


def _last_words(log: Log, entry: int, *, by_other: bool) -> list[Ref]:
    for earlier in log.before(entry):
        said = log.entries[earlier]
        if by_other and log.same_speaker(earlier, entry):
            return []
        if by_other or not said.is_backchannel:
            last = [Ref(earlier, len(said.sentences) - 1)]
            return [] if said.sentences[-1].literal else last
    return []
