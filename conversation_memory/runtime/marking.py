"""Brings judgements to a conversation's log, and says when the condenser has more to read."""

from collections.abc import Iterable
from itertools import islice

from ..core.assignment import STRETCH, Assignment, assign, unread
from ..core.filling import Evicted
from ..core.log import Log
from ..core.marks import take_up
from .shelf import Shelf
from .tracks import Track

_RECHECKED = 256  # unread entries at each end, which another process or branch may have had read by now
_RECORD_SHARE = 0.75  # of the digest, about


def take_up_news(track: Track) -> None:
    log, news = track.log, track.ledger.news
    while news:
        position, key, judgement = news.popleft()
        if position < len(log.messages) and log.key(position) == key:
            take_up(log, position, judgement)


def take_up_shelved(log: Log, shelf: Shelf, scope: str, keys: dict[int, str]) -> None:
    for position, key in keys.items():
        judgement = shelf.get(scope, key)
        if (
            judgement
            and judgement.read >= log.marks.read(position)
            and judgement != log.marks.judgements.get(position)
        ):
            take_up(log, position, judgement)


def keys_of(log: Log, entries: Iterable[int]) -> dict[int, str]:
    return {log.owners[entry]: log.key(log.owners[entry]) for entry in entries}


def keys_to_look_up(track: Track, start: int) -> dict[int, str]:
    """Of the unread messages before `start`: the new ones, and those likeliest to be read next."""
    log = track.log
    end = log.first_entries[start]
    known, track.looked_up = max(0, min(track.looked_up, end) - _RECHECKED), end
    return keys_of(log, [*islice(unread(log, range(known)), _RECHECKED), *unread(log, range(known, end))])


def stretch_of(log: Log, start: int) -> int:
    return log.totals[start] // STRETCH


def done_key(log: Log, start: int) -> str:
    """The same for every request whose window starts in this stretch."""
    first = next(
        at for at in reversed(range(start + 1)) if at == 0 or stretch_of(log, at - 1) < stretch_of(log, start)
    )
    spoken = next(log.before(log.first_entries[first]), None)
    key = log.key(
        first - 1
        if first and log.messages[first - 1].results
        else 0
        if spoken is None
        else log.owners[spoken]
    )
    return f"{key}-done"


def assignment_for(track: Track, evicted: Evicted, budget: int) -> Assignment | None:
    """The notes, which the next eviction pushes into the record, and any backlog."""
    log, ledger = track.log, track.ledger
    entries, room = log.entries_of(0, evicted.start), int(evicted.room * _RECORD_SHARE)
    return assign(log, entries, budget, room, ledger.count, ledger.given_up())
