"""Pairs of one speaker's statements that cannot both be right, by rules.

A pair is judged by what had been said up to the later of the two, so the judgement never changes.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ..core.analysis import Ref
from ..core.index import idf
from ..core.log import Log
from ..core.rendering import quotes_of
from ..core.report import Conflict
from ..recall import Among
from .comparing import Outcome, compare, other_figure, same_time
from .evidence import asked, is_announced, is_meant, statements
from .figures import DATES
from .reading import Statement, is_plain
from .vocabulary import spellings, stems

_ENTRIES = 12  # that are read for each statement
_SENTENCES = 100
_REACH = 200  # mentions of each term
_OWN = ("we", "")  # the persons of a statement about the speaker's affairs


def conflicts(log: Log) -> list[Conflict]:
    """In the order in which they arose."""
    return [conflict for entry in log.spoken for conflict in _brought_by(log, entry)]


def newest_conflicts(log: Log, length: int) -> tuple[Conflict, ...]:
    """Those that the newest answer among the first `length` messages brought, over all its tool rounds."""
    answers = (at for at in reversed(range(length)) if log.messages[at].role == "assistant")
    newest = next((at for at in answers if log.messages[at].speech.text.strip()), None)
    if newest is None:
        return ()
    entries = log.entries_of(log.turn(log.turn_of(newest)).start, newest + 1)
    spoken = (entry for entry in entries if log.message_of(entry).role == "assistant")
    return tuple(one for entry in spoken if entry not in log.steps for one in _brought_by(log, entry))


def mentioning(log: Log, one: Statement, end: int, among: Among) -> list[Ref]:
    """In order: sentences of the entries that hold most of its terms, or that reply to one which does."""
    terms, scores = one.terms - stems("vague") or one.terms, defaultdict[int, float](float)
    wanted = [
        spelling
        for term in sorted(terms | (one.topic if len(terms) < 3 else terms))
        for spelling in spellings(term)
    ]
    for postings in map(log.index.postings, wanted):
        stop = bisect_left(postings, end)
        weight = idf(stop, end)
        for entry in postings[max(0, stop - _REACH) : stop]:
            scores[entry] += weight
            scores[entry + 1] += weight / 2
    ranked = sorted(zip(scores.values(), scores, strict=True), reverse=True)
    entries, spelled = (entry for _, entry in ranked if entry < end and among(entry)), frozenset(wanted)
    found = {
        (entry, sentence.text): at  # of a sentence that a message repeats, only the last
        for entry in islice(entries, _ENTRIES)
        for at, sentence in enumerate(log.entries[entry].sentences)
        if at < 2 or not spelled.isdisjoint(sentence.terms)
    }
    return sorted(Ref(entry, at) for (entry, _), at in found.items())[-_SENTENCES:]


def rivals(log: Log, ref: Ref) -> Iterator[Ref]:
    """The statements that disagree with this one, made by its speaker or by the one that it calls "you"."""
    for one in statements(log, ref) if ref.entry not in log.steps else ():
        among = _spoken_by(log, ref.entry, other=one.person == "you")
        for other in mentioning(log, one, len(log.entries), among):
            outcomes = {
                _difference(replace(one, person="we") if one.person == "you" else one, each)
                for each in statements(log, other)
            }
            if other != ref and outcomes - {None, "same"} and is_meant(log, other):
                yield other


def _spoken_by(log: Log, entry: int, *, other: bool = False) -> Among:
    return lambda each: each not in log.steps and log.same_speaker(each, entry) != other


def _brought_by(log: Log, entry: int) -> Iterator[Conflict]:
    for ref in {log.sentence(ref).text: ref for ref in log.refs(entry)}.values():
        if not log.sentence(ref).text.startswith(("#", "**", "|")):  # a heading or a row states nothing
            yield from dict.fromkeys(filter(None, (_conflict(log, ref, one) for one in statements(log, ref))))


def _conflict(log: Log, ref: Ref, later: Statement) -> Conflict | None:
    """With the speaker's last word on the subject, so that a drift counts once, though it be repeated."""
    if not (is_plain(later) or later.limits == {"when"}):
        return None
    among, announced = _spoken_by(log, ref.entry), is_announced(log, ref)
    later = replace(later, tense="") if announced else later  # "I meant that it is ..."
    before = statements(log, Ref(ref.entry, ref.sentence - 1))[-1:] if ref.sentence else []
    # "Sorry, I meant 16."
    amends = bool(announced and later.figures and later.terms <= stems("vague"))
    if later.points and not later.subject and before and before[0].subject:  # "The fair moved. It is in May."
        later, amends = replace(later, topic=later.topic.union(before[0].subject)), False
    if amends:
        near = [one for entry in islice(filter(among, log.before(ref.entry)), 1) for one in log.refs(entry)]
    elif later.person not in _OWN:
        return None
    else:
        near = mentioning(log, later, ref.entry + 1, among)
    # One message lists cases more often than it drifts.
    for other in (one for one in reversed(near) if one < ref and (announced or one.entry != ref.entry)):
        for earlier in statements(log, other):
            if amends:
                kind = _difference(earlier, replace(earlier, figures=later.figures))
            else:
                kind = _difference(earlier, later)
            if kind == "same":
                return None
            if kind and is_meant(log, other) and is_meant(log, ref):
                questions = {one for each in (other, ref) if (one := asked(log, each))}
                first, second = (quotes_of(log, [each])[0] for each in (other, ref))
                return Conflict(first, second, announced, kind, tuple(quotes_of(log, questions)))
    return None


def _difference(one: Statement, other: Statement) -> Outcome | None:
    """Either may be the briefer, and so stand as the claim. A figure needs only the same subject."""
    if one.person not in _OWN or other.person not in _OWN:
        return None
    if not (one.figures and other.figures) and (one.terms | one.topic).isdisjoint(other.terms | other.topic):
        return None
    one, other = _proper(one), _proper(other)
    if outcome := compare(one, other) or compare(other, one):
        return outcome if outcome != "negation" or _same_doing(one, other) else None
    if one.limits or other.limits or one.negated or other.negated or not same_time(one, other):
        return None
    if not ((pair := other_figure(one, other)) and _same_subject(one, other)):
        return None
    dated = [{figure.kind for figure in each.figures} & DATES for each in (one, other)]
    # A story has many "two people" in it.
    told = (
        pair[0].kind == "count"
        and "past" in (one.tense, other.tense)
        and one.terms & other.terms <= {pair[0].unit}
    )
    return "figure" if (pair[0].kind in DATES or dated[0] == dated[1]) and not told else None


def _same_doing(one: Statement, other: Statement) -> bool:
    """A fragment, or a "that was funny", is of something else each time."""
    return one.verb == other.verb and all(
        each.subject or (each.person and not each.points) for each in (one, other)
    )


def _proper(one: Statement) -> Statement:
    """Without its asides, its "mostly", and the tense of a "We raised it"."""
    if not (one.limits or one.verb in stems("changing") or any(word.aside for word in one.words)):
        return one
    named = {term for name in one.names for term in name.terms}
    words = tuple(word for word in one.words if not word.aside or word.term in named)
    end = min((word.at for word in one.words if word not in words), default=math.inf)
    return replace(
        one,
        words=words,
        terms=frozenset(word.term for word in words),
        figures=tuple(figure for figure in one.figures if figure.start < end) or one.figures,
        limits=frozenset() if is_plain(one) else one.limits,
        tense="" if one.verb in stems("changing") else one.tense,
    )


def _same_subject(one: Statement, other: Statement) -> bool:
    """Whether they share what they are about, and at most one of them says more of it."""
    idle = stems("vague") | stems("measuring") | stems("changing")
    ours, theirs = (each.terms - idle or each.topic - idle for each in (one, other))
    only_ours, only_theirs = ours - theirs - other.topic, theirs - ours - one.topic
    apart, heads = only_ours | only_theirs, {*one.subject[-1:], *other.subject[-1:]}
    if any(each.points and not (each.subject or each.topic) and apart for each in (one, other)):
        return False
    if (only_ours and only_theirs) or not apart.isdisjoint(stems("singling") | heads):
        return False
    return bool((ours | theirs) - apart) or (one.verb == other.verb == "pay" and not (ours and theirs))
