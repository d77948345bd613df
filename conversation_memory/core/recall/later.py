"""Later mentions of a recalled fact, which may have changed it without saying so."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from typing import NamedTuple

from .. import cues
from ..archive import Archive, Ref
from ..corrections import announces_change
from ..index import idf
from ..terms import AMENDS, CHANGE, DATE, FIGURE, MONEY, YEAR

_LEAST_SHARED = 0.4  # where a term that only the two sentences hold weighs 1
_MOST_POSTINGS = 30  # the latest, for each term
_MESSAGES_READ = 3
_VALUE_MARKS = frozenset({MONEY, FIGURE, YEAR, DATE})
_CHANGE_MARKS = frozenset({CHANGE, AMENDS})


class Mention(NamedTuple):
    strength: float  # from 1 up, the fact is not quoted without it
    refs: list[Ref]


def later_mentions(archive: Archive, ref: Ref, size: int) -> list[Mention]:
    """The sentences most likely to give a newer value for the same thing, strongest first."""
    index, sentence = archive.index, archive.sentence(ref)
    entry = index.entries_before(ref.message)
    postings = {term: index.postings(term) for term in sorted(archive.corrections.subject(ref))}
    counts = {term: bisect_left(found, size) for term, found in postings.items()}
    rarest = idf(2, size) ** 2
    weights = {term: idf(max(2, count), size) ** 2 / rarest for term, count in counts.items()}
    scores: defaultdict[int, float] = defaultdict(float)
    for term, count in counts.items():
        for later in postings[term][max(bisect_right(postings[term], entry), count - _MOST_POSTINGS) : count]:
            scores[later] += weights[term]
    telling = (sentence.said & _VALUE_MARKS) | _CHANGE_MARKS
    likely = [
        (score * (1 + len(telling & index.marks[later]) / 2) / (index.length(later) + 20) ** 0.5, later)
        for later, score in scores.items()
        if score >= _LEAST_SHARED
    ]
    mentions = []
    for _, later in sorted(likely, reverse=True)[:_MESSAGES_READ]:
        message = index.messages[later]
        refs = archive.statements(message)
        if archive.questions_in(message) and (
            answer := archive.answer_to(message, index.messages[size - 1] + 1)
        ):
            refs += archive.statements(answer)[:2]
        mentions += filter(None, (_mention(archive, ref, other, weights) for other in refs))
    return sorted(mentions, reverse=True)


def _mention(archive: Archive, earlier: Ref, later: Ref, weights: dict[str, float]) -> Mention | None:
    old, new = archive.sentence(earlier), archive.sentence(later)
    if new.terms.isdisjoint(weights) and new.said.isdisjoint(_VALUE_MARKS):
        return None
    shared = archive.corrections.subject(later) & weights.keys()
    weight = sum(sorted(weights[term] for term in shared))
    if weight < _LEAST_SHARED or new.text == old.text:
        return None
    refs = archive.corrections.with_new_value(later)
    alike = old.kinds & new.kinds.union(*(archive.sentence(ref).kinds for ref in refs))
    named = shared & cues.capitalised(old.text) & cues.capitalised(new.text)
    signs = (
        0.7 * bool(alike & cues.CONCRETE)
        + 0.7 * ("money" in alike)
        + 0.6 * announces_change(new)
        + 0.5 * bool(named)
        + 0.3 * ("name" in alike and not cues.names_in(new.text) <= old.terms)
    )
    messages = archive.history.messages
    same_speaker = messages[earlier.message].speaker == messages[later.message].speaker
    return Mention(min(weight, 1.5) * (0.3 + signs) * (1 if same_speaker else 0.6), refs)
