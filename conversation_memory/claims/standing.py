"""What the talk around a sentence makes of it: supposed, quoted, limited, taken back or put right.

`around` finds all that might, since a wrong link there only makes a quotation longer. Here each is weighed.
"""

import re
from bisect import bisect_left
from itertools import islice

from ..core.analysis import Passage, Ref, Sentence
from ..core.context import in_context
from ..core.log import Log
from ..text.bonds import EARLIER, Bonds
from ..text.grammar import skip
from ..text.lexicon import EN, PHRASES, union
from ..text.retractions import denies, reopens, takes_back
from ..text.terms import has_digit
from ..text.tokens import Tokens, english_evidence
from .cues import announces_change, is_correction, subject_of, tells_of_replacing
from .evidence import asked, mentions, own_entry, statements

_BRIEF = 30  # characters, as of "Sorry, no."
_NEAR = 2  # entries, within which a retraction need not name its subject
_ROLE_PLAY_LASTS = 30  # entries
_MENTIONS = 20  # entries that are read for a later change
_ROLE_PLAY = re.compile(
    r"\b(?:let['’]s|let us|can we|please) (?:\w+ ){0,2}(?:role.?play|pretend)|\Apretend\b", re.I
)
_QUOTE_MARKS = frozenset('"“”„«»')


def around(log: Log, ref: Ref, end: int) -> set[Ref]:
    """The sentence, what it needs of its own message, and what it would be quoted with."""
    said, found, waiting = log.entries[ref.entry], {ref.sentence, EARLIER}, [ref.sentence]
    bonds = _passage(log, ref.entry)
    while waiting and not (said.structured or said.sentences[ref.sentence].literal):
        waiting += (needs := bonds.needs(waiting.pop()) - found)
        found |= needs
    near = in_context(log, Passage(ref.entry, ref.sentence, ref.sentence + 1), end) or ()
    changes = (part for change in changes_to(log, ref, end) for part in change)
    return {*near, *changes, *(Ref(ref.entry, at) for at in found - {EARLIER})}


def changes_to(log: Log, ref: Ref, end: int) -> list[list[Ref]]:
    """Its speaker's later sentences that announce a change on its subject, each with its new value."""
    subject, found = subject_of(log.sentence(ref)), []
    for entry in sorted(mentions(log, subject, end, _MENTIONS)) if ref.entry not in log.steps else ():
        if entry >= ref.entry and entry not in log.steps and log.same_speaker(entry, ref.entry):
            for later in (one for one in log.refs(entry) if one > ref and not log.sentence(one).asks):
                theirs = subject_of(log.sentence(later))
                # Of the longer one, or any rambling sentence would be on the subject of every short one.
                alike = 3 * len(subject & theirs) >= max(len(subject), len(theirs))
                if alike and announces_change(log.sentence(later)):
                    found.append(_with_new_value(log, later))
    return found


def _with_new_value(log: Log, ref: Ref) -> list[Ref]:
    """ "I got the rent wrong." is followed by the right one."""
    sentence, *following = log.entries[ref.entry].sentences[ref.sentence : ref.sentence + 2]
    follows = following and not (following[0].asks or following[0].literal or has_digit(sentence.text))
    return [ref, Ref(ref.entry, ref.sentence + 1)] if follows else [ref]


def owns_up(sentence: Sentence) -> bool:
    """Whether it says that something earlier was wrong."""
    return is_correction(sentence) or reopens(Tokens(sentence.text[:_BRIEF]))


def is_announced(log: Log, ref: Ref) -> bool:
    """Whether the sentence, or the one before it, tells of a correction or a change."""
    *before, sentence = log.entries[ref.entry].sentences[max(0, ref.sentence - 1) : ref.sentence + 1]
    if announces_change(sentence) or owns_up(sentence):
        return True
    return any(
        is_correction(one) or tells_of_replacing(one) or (not subject_of(one) and owns_up(one))
        for one in before
    )


def is_meant(log: Log, ref: Ref) -> bool:
    """Whether the words are the speaker's own, and not quoted, supposed or one case in a list."""
    return not (list(_passage(log, ref.entry).frames(ref.sentence)) or is_supposed(log, ref))


def is_supposed(log: Log, ref: Ref) -> bool:
    """Whether an earlier message makes this a role-play, a supposition or an answer about another time."""
    earlier = {
        *filter(None, [asked(log, ref)]),
        *(
            one
            for at in islice(log.before(ref.entry), 1)
            for one in log.refs(at)[-4:]
            if log.sentence(one).asks or not log.same_speaker(at, ref.entry)
        ),
    }
    for postings in map(log.index.postings, ("pretend", "roleplay", "role")):
        for entry in postings[
            bisect_left(postings, ref.entry - _ROLE_PLAY_LASTS) : bisect_left(postings, ref.entry)
        ]:
            earlier.update(one for one in log.refs(entry) if _ROLE_PLAY.search(log.sentence(one).text))
    for sentence in map(log.sentence, earlier):
        said = Tokens(sentence.text)
        if _supposes(said) or not {"pretend", "roleplay"}.isdisjoint(said.keys):
            return True
        if "role play" in " ".join(said.keys) or (sentence.asks and PHRASES.past_settings.within(said.keys)):
            return True
    return False


def doubts(log: Log, ref: Ref, quoted: list[Ref] | None = None) -> list[Ref]:
    """The sentences that keep this one from standing as it is, which may be itself.

    If the claim is the `quoted` sentences word for word, it takes more to shake it.
    """
    if ref.entry in log.steps:
        return [ref] if log.steps[ref.entry].parts[-1].failed and not quoted else []
    if quoted and log.sentence(ref).asks:
        return []
    passage, end = _passage(log, ref.entry), len(log.entries)
    frames = {Ref(ref.entry, at) for at in passage.frames(ref.sentence)}.difference(quoted or ())
    if any(not quoted or _disowns(log, frame, ref) for frame in frames) or is_supposed(log, ref):
        return [ref]
    limits = {Ref(ref.entry, at) for at in passage.limits(ref.sentence)}
    for other in sorted(around(log, ref, end).difference(quoted or ())):
        if other > ref and _takes_away(log, ref, other, limits=other in limits, strictly=not quoted):
            return [other]
    for other in own_entry(log, ref.entry, log.after(ref.entry, end))[:1]:  # "Six?" "Sorry, I meant 16."
        if owns_up(log.sentence(other)) and _refigures(log, ref, mended := _with_new_value(log, other)):
            return mended
    return next(
        (one for one in (() if quoted else changes_to(log, ref, end)) if _refigures(log, ref, one)), []
    )


def _passage(log: Log, entry: int) -> Bonds:
    said = log.entries[entry]
    return Bonds(said.body, said.layout.spans)


def _supposes(said: Tokens) -> bool:
    start = skip(said, 0, EN.interjections)
    unreal = said.key(start) == "if" and not {"would", "could", "were", "will"}.isdisjoint(said.keys)
    return unreal or bool(PHRASES.frame_openers.ends(said.keys, start))


def _disowns(log: Log, frame: Ref, ref: Ref) -> bool:
    """Whether a frame makes a sentence someone else's or nobody's, which it does not show by itself."""
    text = log.sentence(frame).text
    if frame > ref or not _QUOTE_MARKS.isdisjoint(log.sentence(ref).text):
        return False
    said = Tokens(text)
    hands_over = text.endswith(":") and _passage(log, ref.entry).is_reported(ref.sentence)
    return (
        hands_over or _supposes(said) or PHRASES.frames.within(said.keys) or not _QUOTE_MARKS.isdisjoint(text)
    )


def _takes_away(log: Log, ref: Ref, later: Ref, *, limits: bool, strictly: bool) -> bool:
    ours, sentence = log.sentence(ref), log.sentence(later)
    said, near = Tokens(sentence.text), later.entry <= ref.entry + _NEAR
    if sentence.asks:
        return False
    if not log.same_speaker(ref.entry, later.entry):
        # "I don't ..." is about its own speaker, so it denies only what was said of them.
        own = said.key(skip(said, 0, EN.interjections)) in ("i", "we")
        concerned = not own or not {"you", "your"}.isdisjoint(Tokens(ours.text).keys)
        return near and later.sentence == 0 and concerned and denies(said)
    if near and takes_back(said, english=english_evidence(said) > 0):
        return True
    if limits and (strictly or not union("conditions verdicts").isdisjoint(said.keys[:3] + said.keys[-2:])):
        return True
    if near and later.entry > ref.entry and later.sentence == 0 and denies(said) and not asked(log, later):
        return True
    subject = subject_of(ours)
    same = _refigures(log, ref, [later]) or 3 * len(subject & sentence.terms) >= len(subject) > 0
    return (announces_change(sentence) and same) or (near and is_correction(sentence))


def _refigures(log: Log, ref: Ref, later: list[Ref]) -> bool:
    ours, theirs = (
        [figure for each in refs for one in statements(log, each) for figure in one.figures]
        for refs in ([ref], later)
    )
    return any(a.excludes(b) for a in ours for b in theirs)
