"""The note that a turn leaves: what was asked and answered, in whole sentences. No model writes it."""

from collections.abc import Callable, Iterable

from .archive import Archive, Ref
from .highlights import Highlight

_TRIES_PER_ANSWER = 4
_SENTENCES_PER_NOTE = 12


def note_of(
    archive: Archive, turn: int, end: int, size: int, cost: Callable[[Iterable[Ref]], int]
) -> frozenset[Ref]:
    """About `size` tokens of the turn. Its answers come first, and may take twice that."""
    note: frozenset[Ref] = frozenset()
    ranked: list[Highlight] = []
    for index in archive.history.turn(turn):
        highlights = archive.highlights(index)
        ranked += highlights
        if highlights and (question := archive.question_of(index)):
            groups = (
                archive.closure([question[-1], found.ref], end) for found in highlights[:_TRIES_PER_ANSWER]
            )
            note = next((note | group for group in groups if group and cost(note | group) <= 2 * size), note)
    ranked.sort(key=lambda found: (-found.weight, -min(len(found.sentence.terms), 3)))
    for found in ranked[:_SENTENCES_PER_NOTE]:
        if note and found.weight < 1:
            break
        group = None if found.ref in note else archive.closure([found.ref], end)
        if group and cost(note | group) <= (size if note else 2 * size):
            note |= group
    return note


def open_question(archive: Archive, end: int) -> frozenset[Ref]:
    """The interviewer's last evicted question, whose answer opens the window."""
    if archive.history.messages[end - 1].role != "assistant":
        return frozenset()
    return archive.closure(archive.questions_in(end - 1)[-2:], end) or frozenset()
