"""Record and notes: the bounded digest of everything that left the window.

Its room is given out in order of worth: lasting instructions, what tools did, a note for each of the newest
turns, and then the most informative statements of all turns. Room that only junk could fill stays empty.
What comes from turns older than the notes is the record, and only there do verified lines replace sentences.
A digest is always made from the originals, never from an earlier digest.
"""

import heapq
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from .analysis import Analysis, Ref, Sentence
from .excerpt import Block, Count, Excerpt
from .exchanges import question_of, questions_in
from .highlights import Highlight, highlights_of
from .links import closure
from .log import Log
from .rendering import MEMORY_FRAME, Line, Quote
from .selection import Scorer, choose
from .shortening import Shortening
from .traces import traces_of

KnownLines = Callable[[Analysis], Sequence[Line] | None]

# Each of the room that is left by then.
_INSTRUCTIONS_SHARE, _TRACES_SHARE, _NOTES_SHARE = 0.6, 0.5, 0.35
_NOTE_SIZES = (30, 100)
_SENTENCES_PER_NOTE = 6
_MOST_NEEDED = 3  # sentences in a group, and more for a statement of more worth
_LEAST_WORTH, _LEAST_NOTED = 2.0, 1.5
_FEWEST_READ = 120  # entries, or else one for every so many tokens of room
_TOKENS_PER_READ = 14
_SMALLEST_GROUP = 8  # tokens
_MOST_EMPTY_TURNS = 50
_MOST_MISFITS = 12  # sentences too long for what is left, before the search for a shorter one ends
_SLACK = 0.1
_ROUTINE = 12  # a sentence whose every word is in this many entries is quoted once, whatever its figures


@dataclass(frozen=True)
class Digest:
    """Record and notes, as one block."""

    block: Block = field(default_factory=Block)
    start: int = 0  # the first message that it does not stand for
    record: tuple[Quote, ...] = ()
    notes: tuple[Quote, ...] = ()
    record_tokens: int = 0  # the block's tokens are divided by the lengths of the two
    record_sources: tuple[Analysis, ...] = ()  # every message whose verified lines could have been used
    questions: Mapping[Analysis, list[Sentence]] = field(default_factory=dict)  # of the quoted sources


def build_digest(
    log: Log, start: int, room: int, count: Count, known_lines: KnownLines, kept: frozenset[int]
) -> Digest:
    """Digest the messages before `start`, apart from those in `kept`, which the request carries whole."""
    excerpt, end = Excerpt(log, count, MEMORY_FRAME, room), log.first_entries[start]
    if end == 0 or excerpt.left < _SMALLEST_GROUP:
        return Digest()
    log.read_up_to(end)
    routine: set[frozenset[str]] = set()
    _add_instructions(excerpt, end, kept)
    _add_traces(excerpt, end, kept, _TRACES_SHARE)
    first_noted = _add_notes(
        excerpt, start, min(max(room // 8, _NOTE_SIZES[0]), _NOTE_SIZES[1]), kept, routine
    )
    candidates = _candidates(log, end, max(_FEWEST_READ, room // _TOKENS_PER_READ), kept)
    older = {found.ref.entry for found in candidates} | {ref.entry for ref in excerpt.refs}
    notes_start = (
        log.first_entries[log.turn_starts[first_noted]] if first_noted < len(log.turn_starts) else end
    )
    sources = [entry for entry in sorted(older) if entry < notes_start and log.entries[entry].whole]
    shortening = Shortening(
        excerpt, notes_start, {entry: known_lines(log.entries[entry]) for entry in sources}
    )
    _add_best(excerpt, shortening.sifted(candidates), end, routine, shortening)
    _add_traces(excerpt, end, kept, 1)
    block = excerpt.finish()
    record = tuple(quote for quote in block.quotes if quote.turn <= first_noted)
    share = sum(len(quote.text) for quote in record) / max(1, sum(len(quote.text) for quote in block.quotes))
    analyses = tuple(log.entries[entry] for entry in sources)
    quoted = {ref.entry for ref in block.refs}.intersection(sources)
    asked = {log.entries[entry]: list(map(log.sentence, question_of(log, entry))) for entry in sorted(quoted)}
    return Digest(
        block, start, record, block.quotes[len(record) :], int(block.tokens * share), analyses, asked
    )


def _add_instructions(excerpt: Excerpt, end: int, kept: frozenset[int]) -> None:
    log, keeping, misfits = excerpt.log, excerpt.left * (1 - _INSTRUCTIONS_SHARE), 0
    for ref in log.instructions.standing(end):
        if log.owners[ref.entry] not in kept and misfits <= _MOST_MISFITS:
            misfits += not excerpt.add_if_room(closure(log, [ref], end), keeping)


def _add_traces(excerpt: Excerpt, end: int, kept: frozenset[int], share: float) -> None:
    log, keeping, shown = excerpt.log, excerpt.left * (1 - share), set()
    for trace in traces_of(log, range(end), kept):
        entry = min(trace).entry
        if (call := (*log.calls[entry][1:], log.entries[entry].text)) not in shown:
            shown.add(call)
            if not excerpt.add_if_room(trace, keeping):
                return


def _add_notes(
    excerpt: Excerpt, start: int, size: int, kept: frozenset[int], routine: set[frozenset[str]]
) -> int:
    """Add notes of about `size` tokens, newest first, and return the oldest turn that has its note."""
    log, end = excerpt.log, excerpt.log.first_entries[start]
    last = next(log.before(end), None)
    if last is not None and log.message_of(last).role == "assistant":  # its answer opens the window
        excerpt.add_if_room(closure(log, questions_in(log, last)[-2:], end), max(0, excerpt.left - 2 * size))
    evicted = log.turn_of(start - 1) + 1
    # While every note is sure to fit there is no need for a record.
    all_fit = min(evicted * size, log.tokens(0, start) * 2) < excerpt.left
    keeping, empty = 0 if all_fit else excerpt.left * (1 - _NOTES_SHARE), 0
    for turn in reversed(range(evicted)):
        messages = log.turn(turn)
        entries = [] if kept.issuperset(messages) else log.entries_of(messages.start, messages.stop)
        found = [one for entry in entries[-20:] for one in highlights_of(log, entry)]
        found = found if all_fit else [one for one in found if one.worth >= _LEAST_NOTED]
        note = _note(excerpt, [one for one in found if _shape(log, one, end) not in routine], end, size)
        empty = 0 if note else empty + 1
        if empty > _MOST_EMPTY_TURNS or not excerpt.add_if_room(note, keeping):
            return turn + 1
        routine.update(filter(None, (_shape(log, one, end) for one in found if one.ref in note)))
    return 0


def _note(excerpt: Excerpt, found: list[Highlight], end: int, size: int) -> frozenset[Ref]:
    """The turn's best statement with its question, which may take twice `size`, and then the next best."""
    log, note = excerpt.log, frozenset[Ref]()
    for one in sorted(found, key=lambda one: -one.worth)[:_SENTENCES_PER_NOTE]:
        if note and (one.worth < _LEAST_WORTH or excerpt.cost([*note, one.ref]) > size):
            continue
        group = closure(log, [one.ref, *([] if note else question_of(log, one.ref.entry)[-1:])], end)
        if (group := _untangled(group, one)) and excerpt.cost(note | group) <= (size if note else 2 * size):
            note |= group
    return note


def _candidates(log: Log, end: int, most: int, kept: frozenset[int]) -> list[Highlight]:
    """A bounded pool, so that the work of an eviction barely grows with the conversation."""
    entries = heapq.nlargest(most, range(end), key=log.promise.__getitem__)
    pool = [one for entry in entries if log.owners[entry] not in kept for one in highlights_of(log, entry)]
    pool = [one for one in pool if one.specific and one.worth >= _LEAST_WORTH]
    return sorted(pool, key=lambda one: (-one.worth / (len(one.sentence.text) + 80), one.ref))[
        : most * 3 // 2
    ]


def _add_best(
    excerpt: Excerpt,
    candidates: list[Highlight],
    end: int,
    routine: set[frozenset[str]],
    shortening: Shortening,
) -> None:
    log, sentences = excerpt.log, [one.sentence for one in candidates]
    terms = frozenset[str]().union(*(sentence.terms for sentence in sentences))
    # What is said in every answer tells little.
    importance = {term: (log.index.frequency(term, end) or 1) ** -0.5 for term in terms}
    scorer = Scorer(importance, {one.sentence: one.worth for one in candidates})
    for ref in excerpt.refs:
        scorer.carry(log.sentence(ref))
    groups: dict[int, frozenset[Ref]] = {}
    misfits = 0

    def cost(at: int) -> int | None:
        nonlocal misfits
        if candidates[at].ref in excerpt.refs or _shape(log, candidates[at], end) in routine:
            return None
        if at not in groups:
            groups[at] = _with_subject(log, candidates[at], end) or frozenset()
        price = excerpt.cost(groups[at])
        misfits += price > excerpt.left
        return price if 0 < price <= excerpt.left else None

    def take(at: int) -> None:
        shortening.tidy(groups[at])
        excerpt.add(groups[at])
        routine.update(filter(None, [_shape(log, candidates[at], end)]))

    def full() -> bool:
        return excerpt.left < _SMALLEST_GROUP or misfits > _MOST_MISFITS

    choose(sentences, scorer, cost, take, full=full, slack=_SLACK)


def _shape(log: Log, one: Highlight, end: int) -> frozenset[str] | None:
    """Its words, if they are all routine, as those of a heartbeat are."""
    words = frozenset(filter(str.isalpha, one.sentence.terms))
    return words if all(log.index.frequency(word, end) >= _ROUTINE for word in words) else None


def _with_subject(log: Log, one: Highlight, end: int) -> frozenset[Ref] | None:
    """ "We pay $49." says for what only if the question that named the product comes along."""
    ref, named = one.ref, "name" in one.sentence.kinds
    question = [] if ref.sentence > 1 else question_of(log, ref.entry)[-1:]
    needed = (
        asked for asked in question if one.direct or (not named and "name" in log.sentence(asked).kinds)
    )
    return _untangled(closure(log, [ref, *needed], end), one)


def _untangled(group: frozenset[Ref] | None, one: Highlight) -> frozenset[Ref] | None:
    """A statement that needs many others around it is mostly part of a muddle."""
    return group if group and len(group) <= _MOST_NEEDED + one.worth / 3 else None
