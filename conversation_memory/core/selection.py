"""The one selector: fills a room from ranked passages, for notes, record, recall and the journal."""

from collections.abc import Callable, Iterable

from .analysis import Passage, Ref
from .context import in_context
from .excerpt import Excerpt

# Gives the sentences to quote in place of those that a passage brings, or None to pass it over.
Vet = Callable[[frozenset[Ref]], frozenset[Ref] | None]

_SMALLEST = 8  # tokens
_MISFITS = 2, 250  # the search ends after so many passages too long for what is left, and one more per tokens


def fill(
    excerpt: Excerpt,
    ranked: Iterable[Passage],
    end: int,
    *,
    keeping: float = 0,
    vet: Vet = frozenset,
    calls_end: int = 0,
) -> list[Passage]:
    """Quote each in its context while `keeping` tokens stay free, and return those that were quoted."""
    taken, patience = [], _MISFITS[0] + excerpt.left // _MISFITS[1]
    for passage in ranked:
        if excerpt.left - keeping < _SMALLEST or patience < 0:
            break
        group = in_context(excerpt.log, passage, max(end, calls_end * (passage.entry in excerpt.log.steps)))
        if group is None or (group := vet(group)) is None:
            excerpt.refused[passage] = "tied"
        elif excerpt.add_if_room(group, keeping):
            taken.append(passage)
        else:
            excerpt.refused[passage] = "long"
            # One huge passage says nothing about how full the room is.
            patience -= excerpt.left - keeping < 25 * _SMALLEST
    return taken
