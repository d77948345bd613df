"""Fills the rooms of a plan. What was quoted before is quoted again, so that providers' caches hit."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from ..core.analysis import Ref
from ..core.excerpt import Block
from ..core.plan import Want
from ..core.record import Digest, Evicted, build_digest, lend
from ..core.traces import trace_block
from ..recall import Embed, Search
from .marking import keys_to_look_up, take_up_shelved
from .shelf import Shelf
from .tracks import Track

T = TypeVar("T")

_DIGESTS_KEPT = 4
_TRACES_KEPT = 8


@dataclass
class Quoter:
    """The plan's `Quoting`, for one request."""

    track: Track
    shelf: Shelf
    embed: Embed | None
    evicted: Evicted | None = None  # what the latest digest stood for
    made: list[Evicted] = field(default_factory=list)  # the digests that are new
    looked_up: dict[int, str] = field(default_factory=dict)  # the messages whose marks were sought for them

    def steady(self, room: int) -> int:
        play, known = min(32, max(0, room) // 50), self.track.room
        self.track.room = known if known is not None and known <= room <= known + 2 * play else room - play
        return self.track.room

    def wanted(self, head: int, start: int) -> Want:
        wanted = partial(self._search(head).wanted, self.track.log.first_entries[start])
        return self._latest("wanted", (head, start), 1, wanted)

    def digest(self, evicted: Evicted) -> Digest:
        """Made once per eviction, so that marks which came since then do not disturb the prefix."""
        track, self.evicted = self.track, evicted
        digest = track.digests.pop(evicted, None)
        if digest is None:
            if self.shelf.store or len(self.shelf):
                self.looked_up |= keys_to_look_up(track, evicted.start)
                take_up_shelved(track.log, self.shelf, track.ledger.scope, self.looked_up)
            digest = build_digest(track.log, evicted, track.ledger.count)
            self.made.append(evicted)
        track.digests = {**dict(list(track.digests.items())[1 - _DIGESTS_KEPT :]), evicted: digest}
        return digest

    def lent(self, digest: Digest, evicted: Evicted) -> Digest:
        make = partial(lend, self.track.log, digest, evicted, self.track.ledger.count)
        return self._latest("lent", (digest.block.text, evicted), 1, make)

    def recall(self, head: int, start: int, room: int, carried: frozenset[Ref]) -> Block:
        end, count = self.track.log.first_entries[start], self.track.ledger.count
        make = partial(self._search(head).recall, end, room, count, carried)
        return self._latest("recall", (head, start, room, carried), 1, make)

    def traces(self, start: int, stop: int, room: int, kept: frozenset[int]) -> Block:
        log, count = self.track.log, self.track.ledger.count
        make = partial(trace_block, log, log.entries_of(start, stop), kept, room, count)
        return self._latest("trace blocks", (start, stop, room, kept), _TRACES_KEPT, make)

    def _search(self, head: int) -> Search:
        log = self.track.log
        entries = log.entries_of(head, head + 1)
        text = " ".join(log.entries[entry].body for entry in dict.fromkeys([*entries[:1], *entries[-1:]]))
        return self._latest("search", head, 1, lambda: Search(log, text, entries.start, self.embed))

    def _latest(self, name: str, key: Hashable, most: int, make: Callable[[], T]) -> T:
        """Kept, so that each tool round of a turn repeats the answer, even if an embedder would not."""
        memo = self.track.latest.setdefault(name, {})
        if key not in memo:
            if len(memo) >= most:
                del memo[next(iter(memo))]
            memo[key] = make()
        return memo[key]  # type: ignore[no-any-return]
