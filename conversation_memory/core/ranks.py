"""What a passage is worth: the condenser's weight if it gave one, or else a guess that knows no language."""

import heapq
import math
from collections.abc import Iterable
from typing import Literal

from ..text.sentences import is_question
from ..text.terms import has_digit, terms_in
from .analysis import SHORT, Passage, size_of
from .context import reply_to
from .log import Log
from .marks import IMPORTANT

Judge = Literal["chosen", "passed over", "unread"]  # by the condenser

_ROUTINE = 8  # entries, and one in a hundred more, that hold each of a routine message's words
_OPENING = 6  # entries
_DENSE = 30  # bytes for each rare word, in a passage of worth 1
_LONG = 1.0  # the worth that a long message's best passage is expected to have

# Factors of worth
_PASSED_OVER = 0.4  # the condenser read it and did not choose it
_IN_OPENING = 1.3
_FIGURE = 1.1
_BY_MODEL = 0.8
_QUESTION = 0.7  # or a request, which is known by its long reply
_LAID_OUT = 0.3
_LITERAL = 0.2


def best_first(log: Log, entries: Iterable[int], end: int) -> list[Passage]:
    """The passages of these entries, as judged when `end` entries have left the window."""
    ranked = [pair for entry in entries for pair in ranks(log, entry, end)]
    return [passage for _, passage in sorted(ranked, reverse=True)]


def ranks(log: Log, entry: int, end: int) -> list[tuple[float, Passage]]:
    if entry in log.steps:  # a tool's lines are ranked as traces, unless they were pointed at
        marks = ((log.marks.of.get(one), one) for one in log.passages(entry))
        return [(mark.weight if mark else 0.0, one) for mark, one in marks]
    # Rarity is counted afresh only when the conversation has doubled, which keeps the record steady.
    passages, counted = log.passages(entry), max(entry + 1, min(entry + 2, end), 1 << end.bit_length() - 1)
    if (guesses := log.memo.worths.get((entry, counted - 1))) is None:
        guesses = log.memo.worths[entry, counted - 1] = [_guess(log, one, counted) for one in passages]
    if not (judgement := log.marks.judgements.get(log.owners[entry])):
        return list(zip(guesses, passages, strict=True))
    found, sentences = [], log.entries[entry].sentences
    for guess, passage in zip(guesses, passages, strict=True):
        if (mark := log.marks.of.get(passage)) and mark.weight:
            start, stop = log.span(passage)
            found.append((mark.weight - min(1, (stop - start) / (2 * SHORT)), passage))  # for its room
        else:
            was_read = sentences[passage.first].span[0] < judgement.read
            found.append((guess * (_PASSED_OVER if was_read else 1), passage))
    return found


def judge_of(log: Log, passage: Passage) -> Judge:
    """Whose rank `ranks` gives it."""
    if (mark := log.marks.of.get(passage)) and mark.weight:
        return "chosen"
    return "passed over" if log.span(passage)[0] < log.marks.read(log.owners[passage.entry]) else "unread"


def by_promise(log: Log, end: int) -> list[int]:
    """The entries in the order from which `promising` took the first so many, without those of no promise."""
    promise = log.memo.promise[:end]
    return sorted(filter(promise.__getitem__, range(len(promise))), key=promise.__getitem__, reverse=True)


def promising(log: Log, end: int, most: int, first: int = 0) -> set[int]:
    """The entries worth dividing into passages, so that an eviction's work barely grows with the history."""
    promise, marks = log.memo.promise, log.marks.of
    promise += [_promise(log, entry) for entry in range(len(promise), end)]
    guessed = heapq.nlargest(most, range(first, end), key=promise.__getitem__)
    marked = heapq.nlargest(
        most, ((mark.weight, one.entry) for one, mark in marks.items() if first <= one.entry < end)
    )
    return {*filter(promise.__getitem__, guessed), *(entry for _, entry in marked)}


def _guess(log: Log, passage: Passage, counted: int) -> float:
    """How much it says for its length that the conversation seldom says, and who says it where."""
    said, text = log.entries[passage.entry], log.text(passage)
    worth = _density(log, terms_in(text), size_of(text), counted) * _standing(log, passage.entry)
    worth /= (1 + (log.span(passage)[0] - said.start) / SHORT) ** 0.4  # the point comes early
    reply = reply_to(log, passage.entry, counted) if log.message_of(passage.entry).side == "user" else None
    requests = reply is not None and log.entries[reply].size > max(2 * SHORT, said.size)
    worth *= _QUESTION if requests or log.asks(passage) else 1
    worth *= _FIGURE if has_digit(text) else 1
    worth *= _LITERAL if said.sentences[passage.first].literal else 1
    return float(min(worth, IMPORTANT))


def _density(log: Log, terms: Iterable[str], size: int, counted: int) -> float:
    frequency, ceiling = log.index.frequency, math.log(counted + 4)
    words = (term for term in terms if not term[-1].isdigit())  # a counter is new at every tick
    rare = math.fsum([(1 - math.log(frequency(word, counted) or 1) / ceiling) ** 2 for word in words])
    return _DENSE * (rare + 0.3) / (size + _DENSE)


def _standing(log: Log, entry: int) -> float:
    """A user's few words cannot be had again. A model's long answer, above all a list or code, can."""
    said, by_user = log.entries[entry], log.message_of(entry).side == "user"
    standing = max(1, said.size / SHORT) ** -0.25 if by_user else _BY_MODEL
    standing *= _LAID_OUT if said.has_blocks else 1
    return float(standing * (_IN_OPENING if entry < _OPENING else 1))


def _promise(log: Log, entry: int) -> float:
    said = log.entries[entry]
    if entry in log.steps or said.pasted or not said.size:
        return 0
    if said.size <= SHORT:
        asks = _QUESTION if is_question(said.body) else 1
        return _standing(log, entry) * _density(log, said.said, said.size, entry + 1) * asks
    often = _ROUTINE + entry // 100
    routine = all(term[-1].isdigit() or log.index.frequency(term, entry) > often for term in said.said)
    return _standing(log, entry) * _LONG / (4 if routine else 1)
