"""Turns ranked entries into passages to quote, best first."""

import heapq
from collections.abc import Iterator
from itertools import count, takewhile
from typing import NamedTuple

from ..core.analysis import Ref
from ..core.exchanges import opening_of, question_of, questions_in, reply_to
from ..core.log import Log
from ..core.updates import updates_of
from ..text import marks
from .ranking import Hit, WordRanker
from .weights import WEIGHTS

CHARACTERS_PER_TOKEN = 4.4
_MOST_SENTENCES = 4  # of a long entry, before all of it
_LONGEST_SECTION = 16  # sentences
_MOST_POINTED = 200  # sentences
_MOST_PASTED = 2  # parts of the inside of a very long text, each of which is dear to read

Passage = list[list[Ref]]  # sentences to quote together, and then what will do if those cannot be


class _Reading(NamedTuple):
    """What one entry offers."""

    best: Passage
    others: list[tuple[float, Passage]]  # each with its share of the score
    focus: float = 1  # the share of the entry's match that one spot of it holds


def passages(words: WordRanker, hits: list[Hit], end: int, floor: float, room: int) -> Iterator[Passage]:
    """An entry is read only when it reaches the top, and what else it offers then joins the queue."""
    log, order = words.log, count()
    for entry in (entry for entry in words.query.pointed if entry < end):
        refs = log.refs(entry)[:_MOST_POINTED]
        yield [refs, [*questions_in(log, entry), *refs[:_MOST_SENTENCES]], refs[:1]]
    queue: list[tuple[float, int, Hit | _Reading | Passage]] = [
        (-hit.score, next(order), hit) for hit in hits
    ]
    best, taken, unread = 0.0, 0, _MOST_PASTED if words.looks_back else 0
    while queue and (score := -queue[0][0]) >= floor * best:
        _, _, item = heapq.heappop(queue)
        if isinstance(item, Hit):
            said = log.entries[item.entry]
            pasted = said.pasted and said.call_id is None
            unread -= pasted
            if not (pasted and unread < 0) and said.sentences:
                reading = _read(words, item, room)
                heapq.heappush(
                    queue, (-score * (1 - WEIGHTS.focus * (1 - reading.focus)), next(order), reading)
                )
        elif isinstance(item, _Reading):
            passage, others, _ = item
            best, taken = max(best, score), taken + 1
            if taken <= WEIGHTS.traced:
                updates = [
                    one for ref in _facts(log, passage[-1][0], end) for one in updates_of(log, ref, end)[:3]
                ]
                others += [(min(1, one.strength), [one.refs]) for one in updates]
                # Where there is no room for both, a change is worth more than what it changed.
                if changes := next((one.refs for one in updates if one.strength >= 1), None):
                    passage = [*([*refs, *changes] for refs in passage), changes]
            yield passage
            for share, other in others:
                heapq.heappush(queue, (-score * share, next(order), other))
        else:
            yield item


def _facts(log: Log, ref: Ref, end: int) -> list[Ref]:
    """A question's fact is in its answer."""
    if not log.sentence(ref).asks:
        return [ref] if log.sentence(ref).weight >= 1 else []
    reply = reply_to(log, ref.entry, end)
    return [] if reply is None else [one for one in opening_of(log, reply) if log.sentence(one).weight >= 1]


def _read(words: WordRanker, hit: Hit, room: int) -> _Reading:
    log, entry = words.log, hit.entry
    said, whole = log.entries[entry], log.refs(entry)
    if len(whole) == 1:
        return _Reading([whole], [])
    (best, first), *rest = _scores(words, entry)[:_MOST_SENTENCES]
    main = [Ref(entry, first)]
    size = len(said.body) / CHARACTERS_PER_TOKEN
    asked_for = words.looks_back and log.message_of(entry).speaker in words.query.speakers
    if size <= min(WEIGHTS.short_if_asked if asked_for else WEIGHTS.short, room / 3):
        return _Reading([whole, main], [])
    block = _block(log, words, entry, first)
    others: list[tuple[float, Passage]] = [
        (0.8 * score / best, [_block(log, words, entry, at), [Ref(entry, at)]]) for score, at in rest if score
    ]
    if words.looks_back and size <= room:
        others.append((WEIGHTS.rest * (WEIGHTS.short / size) ** 0.5, [whole]))
    spot = frozenset[str]().union(
        *(sentence.said for sentence in said.sentences[max(0, first - 1) : first + 2])
    )
    near, anywhere = (words.weights[words.weights.mask(terms)] for terms in (spot, set(said.said)))
    focus = near / anywhere if anywhere and not hit.sentences else 1
    return _Reading(
        [[*block, *(Ref(entry, at) for at in hit.sentences)], block[block.index(main[0]) :][:2], main],
        others,
        focus,
    )


def _block(log: Log, words: WordRanker, entry: int, at: int) -> list[Ref]:
    """The sentence with its code, table or list, or with the one that follows it, if that is asked for."""
    said = log.entries[entry]
    found = set(said.block_of(at))
    if said.sentences[at].text.startswith("#"):  # a heading stands for its section
        section = range(at + 1, min(len(said.sentences), at + _LONGEST_SECTION))
        found.update(takewhile(lambda other: not said.sentences[other].text.startswith("#"), section))
    if said.sentences[last := max(found)].text.endswith(":") and last + 1 < len(said.sentences):
        found.update(said.block_of(last + 1))
    if wanted := words.query.wants & marks.LAYOUTS & set(said.said):
        blocks = [block for block in said.layout.blocks if wanted.intersection(said.marks_of(block))]
        found.update(next((block for block in blocks if block.stop > at), blocks[-1] if blocks else ()))
    return [Ref(entry, other) for other in sorted(found)]


def _scores(words: WordRanker, entry: int) -> list[tuple[float, int]]:
    """Each sentence's score and position, best first."""
    log, weights, wants = words.log, words.weights, words.query.wants
    sentences = log.entries[entry].sentences
    masks = [0, *(weights.mask(sentence.said) for sentence in sentences), 0]
    asked = frozenset[str]().union(*(log.sentence(ref).terms for ref in question_of(log, entry)))
    question, scores = weights.mask(asked), []
    for at, sentence in enumerate(sentences):
        mask = masks[at + 1]
        spot = masks[at] | mask | masks[at + 2]
        score = weights[mask] + 0.35 * (weights[spot] - weights[mask])
        if question:  # its answer comes first, or takes up its words
            answers = 0.7 if at == 0 else 0.5 if at == 1 or not asked.isdisjoint(sentence.terms) else 0.25
            score += answers * (weights[spot | question] - weights[spot])
        if not sentence.said.isdisjoint(wants):
            score = 1.5 * score + 0.01
        if score:
            score *= (1 + 0.15 * min(sentence.weight, 5)) * (0.6 if sentence.asks else 1)
        scores.append((-score, at))
    return [(-score, at) for score, at in sorted(scores)]
