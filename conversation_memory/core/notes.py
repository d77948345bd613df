"""The note that a turn leaves: what was asked and answered, in whole sentences. No model writes it."""

from collections.abc import Callable, Iterable

from .archive import Archive, Ref

_TRIES_PER_ANSWER = 4
_SENTENCES_PER_NOTE = 12


def note_of(
    archive: Archive, turn: int, end: int, size: int, cost: Callable[[Iterable[Ref]], int]
) -> frozenset[Ref]:
    """About `size` tokens of the turn. Its answers come first, and may take twice that."""
    note: frozenset[Ref] = frozenset()
    ranked: list[Ref] = []
    for index in archive.history.turn(turn):
        statements = _by_weight(archive, archive.statements(index))
        ranked.extend(statements)
        if statements and (question := archive.question_of(index)):
            tries = [[*question[-1:], ref] for ref in statements[:_TRIES_PER_ANSWER]]
            groups = (archive.closure(refs, end) for refs in tries)
            note = next((note | group for group in groups if group and cost(note | group) <= 2 * size), note)
    for ref in _by_weight(archive, ranked)[:_SENTENCES_PER_NOTE]:
        if note and archive.sentence(ref).weight < 1:
            break
        group = archive.closure([ref], end)
        if group and cost(note | group) <= (size if note else 2 * size):
            note |= group
    return note


def open_question(archive: Archive, end: int) -> frozenset[Ref]:
    """The interviewer's last evicted question, whose answer opens the window."""
    if archive.history.messages[end - 1].role != "assistant":
        return frozenset()
    return archive.closure(archive.questions_in(end - 1)[-2:], end) or frozenset()


def _by_weight(archive: Archive, refs: list[Ref]) -> list[Ref]:
    """Among equals, a sentence with content comes before a "Good question.", then the earlier one."""

    def rank(ref: Ref) -> tuple[float, int, Ref]:
        sentence = archive.sentence(ref)
        return -sentence.weight, -min(len(sentence.terms), 3), ref

    return sorted(refs, key=rank)
