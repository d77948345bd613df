"""Pairs of one speaker's statements that cannot both be right.

A pair is judged by what had been said up to the later of the two, so the judgement never changes.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from ..core.analysis import Ref
from ..core.log import Log
from ..core.rendering import quotes_of
from ..core.report import Conflict
from .comparing import disagreement, repeats
from .evidence import asked, distinct, mentions, own_entry, statements
from .reading import Statement, is_plain
from .standing import around, changes_to, is_announced, is_meant, owns_up
from .vocabulary import NEGATIONS, spellings, stems

_ENTRIES = 12  # that are read for each statement
_SENTENCES = 100
_REACH = 200  # mentions of each term
_DENIAL = re.compile(rf"\b(?:{'|'.join(sorted(NEGATIONS))}|nope|nah)\b|n['’o]?t\b", re.IGNORECASE)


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


def _brought_by(log: Log, entry: int) -> Iterator[Conflict]:
    for ref in distinct(log, log.refs(entry)):
        found = (_conflict(log, ref, one) for one in statements(log, ref) if one.person in ("we", ""))
        yield from dict.fromkeys(filter(None, found))


def _conflict(log: Log, ref: Ref, later: Statement) -> Conflict | None:
    """With the speaker's last word on the subject, so that a drift counts once, though it be repeated."""
    if not (is_plain(later) or later.figures):
        return None
    if log.sentence(ref).text.startswith(("#", "**", "|")):  # a heading or a row states nothing by itself
        return None
    if later.points and ref.sentence and not later.subject:  # "The fair has moved. It is in May."
        before = statements(log, Ref(ref.entry, ref.sentence - 1))
        later = replace(later, topic=later.topic.union(*(one.subject for one in before[-1:])))
    near = set(distinct(log, (other for other in _same_words(log, ref, later) if other < ref))[-_SENTENCES:])
    # Most statements could only disagree with a denial, and are spared the close reading of all the rest.
    if not (later.figures or later.names or later.negated):
        denials = (other for other in near if _DENIAL.search(log.sentence(other).text))
        if not any(disagreement(one, later) for other in denials for one in statements(log, other)):
            return None
    announced = is_announced(log, ref)
    amended = (
        {one for one in around(log, ref, ref.entry + 1) if one.entry == ref.entry} if announced else set()
    )
    if later.figures and later.terms <= stems("vague") and announced:  # "Sorry, I meant 16."
        amended.update(own_entry(log, ref.entry, log.before(ref.entry)))
    for other in sorted(near | amended, reverse=True):
        if other >= ref or other.entry in log.steps or not log.same_speaker(other.entry, ref.entry):
            continue
        if log.owners[other.entry] == log.owners[ref.entry] and not announced:
            continue  # one message lists cases more often than it drifts
        linked = announced and _amends(log, ref, other, other in amended)
        for earlier in statements(log, other):
            kind = disagreement(earlier, later, linked=linked)
            if kind and is_meant(log, other) and is_meant(log, ref):
                questions = [one for each in (other, ref) if (one := asked(log, each))]
                first, second = quotes_of(log, [other])[0], quotes_of(log, [ref])[0]
                return Conflict(first, second, announced, kind, tuple(quotes_of(log, set(questions))))
            if repeats(earlier, later):
                return None
    return None


def _amends(log: Log, ref: Ref, other: Ref, adjoins: bool) -> bool:
    return owns_up(log.sentence(ref)) and (
        adjoins or any(ref in one for one in changes_to(log, other, ref.entry + 1))
    )


def _same_words(log: Log, ref: Ref, later: Statement) -> Iterator[Ref]:
    terms = later.terms - stems("vague") or later.terms
    terms |= later.topic if len(terms) < 3 else frozenset()
    wanted = {spelling for term in terms for spelling in spellings(term)}
    for entry in mentions(log, terms, ref.entry + 1, _ENTRIES, _REACH):
        if entry not in log.steps and log.same_speaker(entry, ref.entry):
            for at, sentence in enumerate(log.entries[entry].sentences):
                if at == 0 or not wanted.isdisjoint(sentence.terms):
                    yield Ref(entry, at)
