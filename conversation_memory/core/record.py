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
from .message import Speech
from .notes import note_of, open_question
from .rendering import MEMORY_FRAME, Line
from .selection import Scorer, choose, rarity

KnownLines = Callable[[Speech], Sequence[Line] | None]

_NOTES_SHARE = 0.35
_NOTE_SIZES = (30, 100)
_FEWEST_CANDIDATES = 300
_SMALLEST_GROUP = 8
_MOST_EMPTY_TURNS = 50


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
    candidates = _candidates(archive, end, max(_FEWEST_CANDIDATES, room // 5), kept)
    notes_start = archive.history.turn_starts[first_noted]
    sources = sorted({ref.message for ref in [*candidates, *excerpt.refs] if ref.message < notes_start})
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


def _candidates(archive: Archive, end: int, most: int, kept: frozenset[int]) -> list[Ref]:
    """A bounded pool, so that the work of an eviction barely grows with the conversation."""
    messages = heapq.nlargest(most, range(end), key=archive.promise.__getitem__)
    refs = [ref for index in sorted(messages) if index not in kept for ref in archive.statements(index)]

    def density(ref: Ref) -> float:
        sentence = archive.sentence(ref)
        return (sentence.weight + 0.3) / (len(sentence.text) + 80) if sentence.terms else 0.0

    return sorted(heapq.nlargest(most, refs, key=density))


def _use_lines(excerpt: Excerpt, message: int, lines: Sequence[Line]) -> None:
    for line in lines:
        for at, sentence in enumerate(excerpt.archive.speech(message).sentences):
            if sentence.span[0] <= line[0][0] < sentence.span[1]:
                excerpt.lines[Ref(message, at)] = line


def _add_best(excerpt: Excerpt, candidates: list[Ref], end: int) -> None:
    archive = excerpt.archive
    sentences = [archive.sentence(ref) for ref in candidates]
    scorer = Scorer(rarity(sentences))
    for ref in excerpt.refs:
        scorer.carry(archive.sentence(ref))
    groups: dict[int, frozenset[Ref]] = {}

    def cost(at: int) -> int | None:
        if excerpt.left < _SMALLEST_GROUP or candidates[at] in excerpt.refs:
            return None
        if at not in groups:
            groups[at] = _with_subject(archive, candidates[at], end) or frozenset()
        price = excerpt.cost(groups[at])
        return price if 0 < price <= excerpt.left else None

    choose(sentences, scorer, cost, lambda at: excerpt.add(groups[at]))


def _with_subject(archive: Archive, ref: Ref, end: int) -> frozenset[Ref] | None:
    """ "We pay $49." says for what only if the question that named the product comes along."""
    question = [] if "name" in archive.sentence(ref).kinds else archive.question_of(ref.message)[-1:]
    naming = [asked for asked in question if ref.sentence < 2 and "name" in archive.sentence(asked).kinds]
    return archive.closure([ref, *naming], end)
