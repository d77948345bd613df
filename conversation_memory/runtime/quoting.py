"""Fills the rooms of a plan. What was quoted before is quoted again, so that providers' caches hit."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from ..core.analysis import Count, Passage, Ref
from ..core.excerpt import Block
from ..core.filling import Evicted
from ..core.plan import Want
from ..core.record import Digest, build_digest, build_traces, lend
from ..recall import Embed, Past, Search
from .marking import keys_to_look_up, take_up_shelved
from .shelf import Shelf
from .tracks import Track

T = TypeVar("T")

_DIGESTS_KEPT = 6


@dataclass
class Quoter:
    """The plan's `Quoting`, for one request."""

    track: Track
    shelf: Shelf
    embed: Embed | None
    chosen: tuple[Passage, ...] = ()  # by a model that has read the conversation for this message
    evicted: Evicted | None = None  # what the latest digest stood for
    made: list[Evicted] = field(default_factory=list)  # the digests that are new
    looked_up: dict[int, str] = field(default_factory=dict)  # the messages whose marks were sought for them

    def steady(self, room: int) -> int:
        play, known = min(32, max(0, room) // 50), self.track.room
        self.track.room = known if known is not None and known <= room <= known + 2 * play else room - play
        return self.track.room

    def wanted(self, head: int, start: int, cleared: frozenset[int]) -> Want:
        wanted = partial(self._search(head).wanted, self._past(start, cleared))
        return self._latest("wanted", (head, start, cleared), 1, wanted)

    def digest(self, evicted: Evicted) -> Digest:
        return self._made_once(evicted, partial(build_digest, self.track.log, evicted))

    def traces(self, evicted: Evicted, digest: Digest) -> Block:
        return self._made_once(evicted, partial(build_traces, self.track.log, evicted, digest)).block

    def lent(self, digest: Digest, evicted: Evicted) -> Digest:
        make = partial(lend, self.track.log, digest, evicted, self.track.ledger.count)
        return self._latest("lent", (digest.block.text, evicted), 1, make)

    def recall(
        self, head: int, start: int, cleared: frozenset[int], room: int, carried: frozenset[Ref]
    ) -> Block:
        make = partial(
            self._search(head).recall, self._past(start, cleared), room, self.track.ledger.count, carried
        )
        return self._latest("recall", (head, start, cleared, room, carried), 1, make)

    def _made_once(self, evicted: Evicted, build: Callable[[Count], Digest]) -> Digest:
        """Once per eviction, so that marks which came since then do not disturb the prefix."""
        track, self.evicted = self.track, evicted
        digest = track.digests.pop(evicted, None)
        if digest is None:
            if self.shelf.store or len(self.shelf):
                self.looked_up |= keys_to_look_up(track, evicted.start)
                take_up_shelved(track.log, self.shelf, track.ledger.scope, self.looked_up)
            digest = build(track.ledger.count)
            self.made.append(evicted)
        track.digests = {**dict(list(track.digests.items())[1 - _DIGESTS_KEPT :]), evicted: digest}
        return digest

    def _past(self, start: int, cleared: frozenset[int]) -> Past:
        log = self.track.log
        return Past(
            log.first_entries[start], frozenset(entry for at in cleared for entry in log.step_entries(at))
        )

    def _search(self, head: int) -> Search:
        log = self.track.log
        entries = log.entries_of(head, head + 1)
        text = " ".join(log.entries[entry].body for entry in dict.fromkeys([*entries[:1], *entries[-1:]]))
        return self._latest(
            "search", head, 1, lambda: Search(log, text, entries.start, self.embed, self.chosen)
        )

    def _latest(self, name: str, key: Hashable, most: int, make: Callable[[], T]) -> T:
        """Kept, so that each tool round of a turn repeats the answer, even if an embedder would not."""
        memo = self.track.latest.setdefault(name, {})
        if (key := (key, self.chosen)) not in memo:
            if len(memo) >= most:
                del memo[next(iter(memo))]
            memo[key] = make()
        return memo[key]  # type: ignore[no-any-return]
