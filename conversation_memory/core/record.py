"""Record and notes: the bounded digest of everything that left the window.

The newest evicted turns each leave a note. The rest of the room goes to the most informative sentences of
all evicted turns. What comes from turns older than the notes is the record, and only there do verified
lines replace sentences. A digest is always made from the originals, never from an earlier digest.
"""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .archive import Archive, Ref
from .excerpt import Block, Count, Excerpt
from .highlights import Highlight
from .message import Speech
from .notes import note_of, open_question
from .rendering import MEMORY_FRAME, Line
from .selection import Scorer, choose

KnownLines = Callable[[Speech], Sequence[Line] | None]

_NOTES_SHARE = 0.35
_NOTE_SIZES = (30, 100)
_FEWEST_CANDIDATES = 300
_SMALLEST_GROUP = 8
_MOST_EMPTY_TURNS = 50
_SLACK = 0.1
_MOST_MISFITS = 12  # sentences too long for what is left, before the search for a shorter one ends


@dataclass(frozen=True)
class Digest:
    block: Block = field(default_factory=Block)
    first_noted: int = 0  # counted from 0; quotes of earlier turns are the record
    record_sources: tuple[Speech, ...] = ()  # every message whose verified lines could have been used


def build_digest(
    archive: Archive, end: int, room: int, count: Count, known_lines: KnownLines, kept: frozenset[int]
) -> Digest:
    """Digest the messages before `end`, apart from those in `kept`, which the request carries whole."""
    excerpt = Excerpt(archive, count, MEMORY_FRAME, room)
    if end == 0 or excerpt.left < _SMALLEST_GROUP:
        return Digest()
    first_noted = _add_notes(excerpt, end, room, kept)
    candidates = _candidates(archive, end, max(_FEWEST_CANDIDATES, room // 8), kept)
    notes_start = archive.history.turn_starts[first_noted]
    refs = [*(found.ref for found in candidates), *excerpt.refs]
    sources = sorted({ref.message for ref in refs if ref.message < notes_start})
    for index in sources:
        _use_lines(excerpt, index, known_lines(archive.speech(index)) or ())
    _add_best(excerpt, candidates, end)
    return Digest(excerpt.finish(), first_noted, tuple(map(archive.speech, sources)))


def _add_notes(excerpt: Excerpt, end: int, room: int, kept: frozenset[int]) -> int:
    """Add notes, newest first, and return the oldest turn that has its note."""
    archive, history = excerpt.archive, excerpt.archive.history
    size = min(max(room // 8, _NOTE_SIZES[0]), _NOTE_SIZES[1])
    if (question := open_question(archive, end)) and excerpt.cost(question) <= min(2 * size, excerpt.left):
        excerpt.add(question)
    evicted = history.turn_of(end)
    # While every note is sure to fit there is no need for a record.
    share = excerpt.left if min(evicted * size, history.tokens(0, end) * 2) < room else room * _NOTES_SHARE
    empty = 0
    for turn in reversed(range(evicted)):
        whole = kept.issuperset(history.turn(turn))
        note = frozenset() if whole else note_of(archive, turn, end, size, excerpt.cost)
        share -= excerpt.cost(note)
        empty = 0 if note else empty + 1
        if share < 0 or excerpt.cost(note) > excerpt.left or empty > _MOST_EMPTY_TURNS:
            return turn + 1
        excerpt.add(note)
    return 0


def _candidates(archive: Archive, end: int, most: int, kept: frozenset[int]) -> list[Highlight]:
    """A bounded pool, so that the work of an eviction barely grows with the conversation."""
    messages = heapq.nlargest(most * 2 // 3, range(end), key=archive.promise.__getitem__)
    pool = [found for index in messages if index not in kept for found in archive.highlights(index)]
    return sorted(pool, reverse=True)[:most]


def _use_lines(excerpt: Excerpt, message: int, lines: Sequence[Line]) -> None:
    for line in lines:
        for at, sentence in enumerate(excerpt.archive.speech(message).sentences):
            if sentence.span[0] <= line[0][0] < sentence.span[1]:
                excerpt.lines[Ref(message, at)] = line


def _add_best(excerpt: Excerpt, candidates: list[Highlight], end: int) -> None:
    archive, size = excerpt.archive, excerpt.archive.index.entries_before(end)
    sentences = [found.sentence for found in candidates]
    terms = frozenset[str]().union(*(sentence.terms for sentence in sentences))
    # What is said in every answer tells little.
    importance = {term: (archive.index.frequency(term, size) or 1) ** -0.5 for term in terms}
    scorer = Scorer(importance, {found.sentence: found.answers for found in candidates})
    for ref in excerpt.refs:
        scorer.carry(archive.sentence(ref))
    groups: dict[int, frozenset[Ref]] = {}
    misfits = 0

    def cost(at: int) -> int | None:
        nonlocal misfits
        if candidates[at].ref in excerpt.refs:
            return None
        if at not in groups:
            groups[at] = _with_subject(archive, candidates[at], end) or frozenset()
        price = excerpt.cost(groups[at])
        misfits += price > excerpt.left
        return price if 0 < price <= excerpt.left else None

    def full() -> bool:
        return excerpt.left < _SMALLEST_GROUP or misfits > _MOST_MISFITS

    choose(sentences, scorer, cost, lambda at: excerpt.add(groups[at]), full=full, slack=_SLACK)


def _with_subject(archive: Archive, found: Highlight, end: int) -> frozenset[Ref] | None:
    """ "We pay $49." says for what only if the question that named the product comes along."""
    ref, named = found.ref, "name" in found.sentence.kinds
    question = [] if named or ref.sentence > 1 else archive.question_of(ref.message)[-1:]
    return archive.closure(
        [ref, *(asked for asked in question if "name" in archive.sentence(asked).kinds)], end
    )
