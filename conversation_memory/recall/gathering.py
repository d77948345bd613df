"""Turns ranked entries into passages to quote, best first."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import count, takewhile
from operator import or_
from typing import NamedTuple

from ..core.analysis import Passage, Ref
from ..core.context import question_of
from ..core.log import Log
from ..core.ranks import ranks
from ..text.terms import terms_in
from .ranking import Hit, WordRanker
from .weights import WEIGHTS

BYTES_PER_TOKEN = 4.4
_MOST_PASSAGES = 4  # of a long entry, before all of it
_LONGEST_SECTION = 16  # sentences
_MOST_PASTED = 2  # parts of the inside of a very long text, each of which is dear to read


class _Reading(NamedTuple):
    """What one entry offers."""

    best: list[Passage]  # the widest first, and then what will do if that does not fit
    others: list[tuple[float, list[Passage]]]  # each with its share of the score
    focus: float = 1  # the share of the entry's match that one spot of it holds


def passages(words: WordRanker, hits: list[Hit], end: int, floor: float, room: int) -> Iterator[Passage]:
    """An entry is read only when it reaches the top, and what else it offers then joins the queue."""
    log, order = words.log, count()
    for entry in (entry for entry in words.query.pointed if entry < end and log.refs(entry)):
        yield from (log.whole(entry), *log.passages(entry)[:_MOST_PASSAGES])
    queue: list[tuple[float, int, Hit | _Reading | list[Passage]]] = [
        (-hit.score, next(order), hit) for hit in hits
    ]
    best, taken, unread = 0.0, 0, _MOST_PASTED if words.backward >= 1 else 0
    while queue and (score := -queue[0][0]) >= floor * best:
        _, _, item = heapq.heappop(queue)
        if isinstance(item, Hit):
            said = log.entries[item.entry]
            pasted = said.pasted and item.entry not in log.steps
            unread -= pasted
            if not (pasted and unread < 0) and log.refs(item.entry):
                reading = _read(words, item, room)
                heapq.heappush(queue, (-score * _discount(words, item, reading), next(order), reading))
        elif isinstance(item, _Reading):
            found, others, _ = item
            best, taken = max(best, score), taken + 1
            yield from found
            if taken <= WEIGHTS.traced and found[-1].entry not in log.steps:
                others += _later_mentions(words, found[-1], end)
            for share, other in others:
                heapq.heappush(queue, (-score * share, next(order), other))
        else:
            yield from item


def _discount(words: WordRanker, hit: Hit, reading: _Reading) -> float:
    """A model can write a list or code again, so that comes back only for a close match."""
    log, factor = words.log, 1 - WEIGHTS.focus * (1 - reading.focus)
    if log.message_of(hit.entry).role == "assistant" and log.entries[hit.entry].has_blocks:
        held = words.weights[words.weights.mask(_terms(log, reading.best[-1]))]
        factor *= WEIGHTS.advice if held < WEIGHTS.close * words.query.whole else 1
    return factor


def _read(words: WordRanker, hit: Hit, room: int) -> _Reading:
    log, entry, looks_back = words.log, hit.entry, words.backward >= 1
    whole, size = log.whole(entry), log.entries[entry].size / BYTES_PER_TOKEN
    if len(found := log.passages(entry)) == 1:
        return _Reading(found, [])
    masks = [words.weights.mask(_terms(log, one)) for one in found]
    (best, first), *rest = _scores(words, found, masks)[:_MOST_PASSAGES]
    own = looks_back and log.message_of(entry).role == "user"
    if size <= min(WEIGHTS.short_of_user if own else WEIGHTS.short, room / 3):
        return _Reading([whole, found[first]], [])
    others = [(0.8 * score / best, _widened(log, found[at])) for score, at in rest if score]
    if looks_back and size <= room:
        others.append((WEIGHTS.rest * (WEIGHTS.short / size) ** 0.5, [whole]))
    if hit.sentences:
        meant = Passage(entry, hit.sentences.start, hit.sentences.stop)
        return _Reading([*_widened(log, found[first]) * bool(best), meant], others)
    near, anywhere = (
        words.weights[reduce(or_, some)] for some in (masks[max(0, first - 1) : first + 2], masks)
    )
    return _Reading(_widened(log, found[first]), others, near / anywhere if anywhere else 1)


def _later_mentions(words: WordRanker, passage: Passage, end: int) -> list[tuple[float, list[Passage]]]:
    """Where its speaker comes back to the rare terms of its best sentence: what was said may have changed."""
    log, weights, shares = words.log, words.weights, defaultdict[Passage, float](float)
    best = max(map(log.sentence, passage.refs), key=lambda sentence: weights[weights.mask(sentence.terms)])
    for term in sorted(best.terms):
        if 1 < (count := log.index.frequency(term, end)) <= WEIGHTS.rare:
            for entry in log.index.postings(term)[:count]:
                spoken = entry > passage.entry and entry not in log.steps and not log.entries[entry].pasted
                if spoken and log.same_speaker(entry, passage.entry):
                    for later in (one for one in log.passages(entry) if term in _terms(log, one)):
                        shares[later] += WEIGHTS.mention / (count - 1) ** 0.5
    return [(min(1, share), [later]) for later, share in shares.items()]


def _terms(log: Log, passage: Passage) -> set[str]:
    mark = log.marks.of.get(passage)
    return terms_in(log.text(passage)).union(mark.words if mark else ())


def _widened(log: Log, passage: Passage) -> list[Passage]:
    """With all of its code, table, list or section, and then alone."""
    said, (entry, first, stop) = log.entries[passage.entry], passage
    sentences = said.sentences
    if any(sentence.text.startswith("#") for sentence in sentences[first:stop]):
        section = range(stop, min(len(sentences), stop + _LONGEST_SECTION))
        stop = (
            max(takewhile(lambda at: not sentences[at].text.startswith("#"), section), default=stop - 1) + 1
        )
    stop += sentences[stop - 1].text.endswith(":") and stop < len(sentences)
    wide = Passage(entry, said.block_of(first).start, said.block_of(stop - 1).stop)
    return list(dict.fromkeys([wide, passage]))


def _scores(words: WordRanker, found: list[Passage], masks: list[int]) -> list[tuple[float, int]]:
    """Each passage's score and position, best first."""
    log, weights, entry = words.log, words.weights, found[0].entry
    asked: list[Ref] = [] if entry in log.steps else question_of(log, entry)
    question, scores = weights.mask(terms_in(" ".join(log.sentence(ref).text for ref in asked))), []
    for at, (worth, passage) in enumerate(ranks(log, entry, words.size)):
        spot = reduce(or_, masks[max(0, at - 1) : at + 2])
        score = weights[masks[at]] + 0.35 * (weights[spot] - weights[masks[at]])
        score += (0.7 if at == 0 else 0.35) * (
            weights[spot | question] - weights[spot]
        )  # an answer comes early
        scores.append((-score * (1 + 0.15 * worth) * (0.6 if log.asks(passage) else 1), at))
    return [(-score, at) for score, at in sorted(scores)]
