"""What a model is given to read for one question: everything, or past a limit what the index chooses."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from ..core.analysis import Count
from ..core.inquiry import Unit, units_of
from ..core.log import Log
from ..core.pointing import Shown
from . import Embed, Search

MOST_PARTS = 64  # of one conversation, for one question

_FILLED = 0.85  # of a part's room, on average
_MOST_HITS = 500
_LONGEST_HIT = 2000  # tokens


class Material(NamedTuple):
    units: list[Unit[Shown]]
    left_out: frozenset[int]  # turns


def material(
    log: Log, entries: Sequence[int], query: str, room: int, count: Count, embed: Embed | None
) -> Material:
    """For parts of `room` tokens. Past the limit: the best matches with their neighbours, then the newest."""
    most = int(MOST_PARTS * room * _FILLED)
    units, whole = up_to(most, units_of(log, entries, count))
    if whole:
        return Material(units, frozenset())
    wanted, end = set(entries), entries[-1] + 1
    hits = Search(log, query, end, embed).best(end, _MOST_HITS, _LONGEST_HIT, wanted.__contains__)
    near = (hit.entry + step for hit in hits for step in (0, 1, -1))
    ranked = (entry for entry in dict.fromkeys(chain(near, reversed(entries))) if entry in wanted)
    units, _ = up_to(most, units_of(log, ranked, count))
    read = {unit[-1].passage.entry for unit in units} - {unit[-1].passage.entry for unit in units[-1:]}
    left_out = frozenset(log.turn_of(log.owners[entry]) + 1 for entry in wanted - read)
    return Material(sorted(units, key=lambda unit: unit[-1].passage), left_out)


def up_to(most: int, units: Iterable[Unit[Shown]]) -> tuple[list[Unit[Shown]], bool]:
    """The first so many tokens, and whether that is all."""
    found = list[Unit[Shown]]()
    for unit in units:
        if (most := most - unit[-1].tokens) < 0:
            return found, False
        found.append(unit)
    return found, True
